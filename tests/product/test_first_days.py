"""What a new user meets in the first days."""

import pytest
from helpers import FULL, append, hook_output, memidx, payload, read, write
from helpers.projects import personal
from helpers.work import Session

from indexer import Workspace


@pytest.mark.parametrize(
    ("old", "new", "kept", "gone"),
    [
        ("Postgres listens on port 5544 and is backed up to the NAS.", "Postgres listens on port 5545", "NAS", "5544"),
        ("咖啡豆从云南进货，每公斤八十六元，每周二送到。", "咖啡豆每周四送到", "云南", "周二"),
    ],
)
def test_settling_a_conflict_keeps_what_else_the_older_note_says(adopt, old, new, kept, gone):
    ws = adopt({"MEMORY.md": "# Memory\n", FULL: f"## Shop\n\n- {old}\n"})
    ws.add("fact", new)
    (conflict,) = [one.id for one in ws.review().proposals if one.action == "conflict"]
    assert ws.apply_review([conflict]).applied
    (entry,) = ws.list_entries()
    assert kept in entry.content and gone not in entry.content and new[-4:] in entry.content


def test_supersede_says_what_else_is_gone(ws):
    old, new = ws.add("fact", "Ana lives in Rome and works at Acme"), ws.add("fact", "Ana lives in Milan")
    ws.supersede(old.id, new.id)
    assert "Acme" in ws.warnings[0]


@pytest.mark.parametrize(("locale", "language"), [("zh_CN.UTF-8", "zh-Hans"), ("zh_TW.UTF-8", "zh-Hant"), ("C", "en")])
def test_an_empty_workspace_takes_the_systems_language(root, monkeypatch, locale, language):
    monkeypatch.setenv("LC_ALL", locale)
    Workspace.init(root)
    assert f'language = "{language}"' in read(root, "memidx.toml")


def test_setup_names_notes_that_it_does_not_adopt_and_doctor_runs_anywhere(root, private_home):
    write(private_home, {".claude/settings.json": "{}"})
    assert "memidx projects" in memidx(None, "doctor", cwd=root, code=1).stdout
    write(root, {"MEMORY.md": "# Memory\n"})
    assert f"{root} has notes" in memidx(None, "setup", "--yes", cwd=root).stderr


def test_why_shows_a_request_to_the_agent(ws, root):
    append(root, FULL, "\n## Database\n\n- Postgres listens on port 5544.\n")
    added = Session(ws).event("UserPromptSubmit", prompt="I always take my tea without sugar")
    (turn,) = ws.why().turns
    assert "`add`" in added and turn.asked == "add" and turn.tokens > 0 and "Asked" in memidx(root, "why").stdout


@pytest.mark.parametrize(("senders", "is_owner"), [('["7"]', True), ('["7", "9"]', False)])
def test_the_plugin_of_the_first_release_gets_personal_memory_only_with_one_sender(
    ws, root, private_home, senders, is_owner
):
    personal("My dentist is Dr Okonkwo in Leeds.")
    write(private_home, {".openclaw/openclaw.json": f"{{channels: {{telegram: {{allowFrom: {senders}}}}}}}"})
    record = payload("openclaw", "before_prompt_build.local", root, prompt="who is my dentist?")
    record.pop("config", None)
    assert ("Okonkwo" in str(hook_output(ws, "openclaw", record))) == is_owner
