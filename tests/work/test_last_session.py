"""The line on where the last session left off."""

import pytest
from helpers import BACKUPS, append, everything_under, write
from helpers.work import Session

from indexer.text.size import estimate_tokens


def left_off(ws, name="new", source="startup"):
    return "".join(line for line in Session(ws, name).start(source).splitlines() if line.startswith("Last session"))


def test_a_new_session_learns_of_the_last(ws):
    assert left_off(ws) == ""
    first = Session(ws)
    first.say("why does irrigation valve 3 stick?")
    first.say(BACKUPS)
    first.use("Edit", "jobs/nightly.sh")
    first.use("Read", "jobs/weekly.sh")
    Session(ws, agent="a1").use("Write", "jobs/restore.sh")
    first.say("Looks good, commit it")
    line = left_off(ws, "two")
    assert f"“{BACKUPS}”" in line and "Changed: jobs/restore.sh, jobs/nightly.sh" in line and "weekly" not in line
    assert "Subjects: Backups, Greenhouse." in line
    assert left_off(ws, "four", "resume") == left_off(ws, "five", "compact") == ""


@pytest.mark.parametrize("words", ["rework the quarterly reconciliation ", "重新整理每季對帳的流程與欄位"])
def test_it_has_at_most_100_tokens(ws, words):
    session = Session(ws)
    session.say(words * 30)
    for number in range(9):
        session.use("Edit", f"services/reconciliation/handlers/quarterly_report_{number}.py")
    line = left_off(ws)
    assert "…”" in line and "report_8" in line and estimate_tokens(line) <= 100


def test_it_holds_no_secret(ws, private_home):
    Session(ws).say("point restic at the new bucket, the password is Tulip99xQ")
    assert "restic" in left_off(ws) and b"Tulip99xQ" not in everything_under(private_home)


def test_it_lapses(ws, days_pass):
    Session(ws).say(BACKUPS)
    days_pass(2)
    assert left_off(ws, "two")
    days_pass(2)
    assert left_off(ws, "three") == ""


@pytest.mark.parametrize("setting", ["last_session", "turn_log"])
def test_it_can_be_switched_off(ws, root, private_home, setting):
    Session(ws).say(BACKUPS)
    append(root, "memidx.toml", f"\n{setting} = false\n")
    assert left_off(ws) == ""
    Session(ws).say(BACKUPS)
    assert not list(private_home.rglob("last/*.json"))


def test_it_names_nothing_that_is_now_private_or_forgotten(ws, root):
    write(root, {"memory/kiln.md": "# Kiln\n\nThe kiln is fired to cone 6 on alternate Saturdays.\n"})
    entry = ws.add("fact", "The quokka sanctuary opens on Tuesdays")
    session = Session(ws)
    session.say("when is the kiln fired to cone 6?")
    session.say(BACKUPS)
    write(root, {"memory/kiln.md": "---\nprivate: true\n---\n# Kiln\n\nThe kiln is fired to cone 6.\n"})
    assert "Kiln" not in left_off(ws) and "restic" in left_off(ws, "two")
    session.say("so the quokka sanctuary opens on Tuesdays?")
    ws.forget(entry.id)
    assert "quokka" not in left_off(ws, "three")
