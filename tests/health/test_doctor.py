from helpers import FULL, append, commit, hook, memidx, memidx_json, payload, write

from indexer.hosts.connecting import connect
from indexer.hosts.doctor import diagnose


def faults(workspace):
    return {check.name: f"{check.detail} {check.fix}" for check in diagnose(workspace) if check.result == "fault"}


def test_doctor_finds_nothing_in_a_healthy_workspace(ws, root):
    memidx(root, "connect", "claude-code")
    hook("claude-code", stdin=payload("claude-code", "UserPromptSubmit", root))
    report = memidx_json(root, "doctor")
    assert report["ok"] and any("last seen" in check["detail"] for check in report["checks"])


def test_doctor_names_each_fault_and_its_fix(ws, root):
    connect(root, "claude-code", None, False, False)
    connect(root, "openclaw", None, False, False)
    write(root, {".claude/settings.local.json": "{}", "memory/ignored.md": "password: hunter3\n"})
    append(root, ".gitignore", "ignored.md\n")
    commit(root)
    append(root, FULL, "\nSee [the plan](plan.md).\n\npassword: hunter2\n")
    table = "| Keywords | Section |\n|---|---|\n| delivery | Couriers |\n| nightly | Backups |\n\n"
    write(root, {"MEMORY.md": table + "## Long\n<!-- memidx:keep -->\n" + "- x\n" * 250})
    found = faults(ws)
    assert "memidx sync" in found["index"] and "200 lines" in found["size"]
    assert f"{FULL}:23 (plan.md)" in found["links"] and found["keywords"].count("MEMORY.md:3 (delivery).") == 1
    assert f": {FULL}:25." in found["secrets"] and "hunter" not in repr(found)
    assert "memidx connect claude-code" in found["claude-code"] and "allowConversationAccess" in found["openclaw"]
