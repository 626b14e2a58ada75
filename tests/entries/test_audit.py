import re

from helpers import append, read
from helpers.entries import on_branch

AUDIT = "memory/audit.jsonl"


def test_the_audit_log_says_what_when_who_and_why_and_holds_no_text(ws, root):
    scribe = on_branch(ws, "main", agent="scribe")
    old = scribe.add("fact", "Quince jam sets fast", tags="preserves")
    first = read(root, AUDIT)
    new = scribe.correct(old.id, "Quince jam sets slowly", "Tried quince myself")
    scribe.update(new.id, "tags", "preserves,sweet"), scribe.fork("A", reason="Marmalade season")
    assert read(root, AUDIT).startswith(first) and not re.search("(?i)quince|preserves|marmalade", read(root, AUDIT))
    assert [(c.action, c.agent, c.why) for c in ws.audit()] == [
        ("add", "scribe", "source: user"),
        ("add", "scribe", f"corrects {old.id}"),
        ("supersede", "scribe", f"by {new.id}: Tried quince myself"),
        ("update", "scribe", "tags"),
        ("fork", "scribe", "A: Marmalade season"),
    ]
    ws.forget(old.id)
    append(root, AUDIT, '{"cut short')
    assert "uince" not in repr(ws.audit()) and f"{AUDIT}:7: is damaged" in ws.warnings[0]
