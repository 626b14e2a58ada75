"""`why` shows what the hook wrote to the notes, for as long as that may be shown."""

import json

import pytest
from helpers import FULL, append, memidx, read, write
from helpers.entries import contents
from helpers.work import Session

from indexer.config.folders import state_folder
from indexer.learn import inbox
from indexer.workspace import open_workspace_of

REQUEST = "Remember that the greenhouse key hangs behind the boiler"


@pytest.mark.parametrize(("message", "word"), [(REQUEST, "boiler"), ("记住：温室的钥匙挂在锅炉后面", "锅炉")])
def test_a_stored_entry_is_shown_with_its_place(ws, root, message, word):
    Session(ws).say(message)
    (entry,) = ws.list_entries()
    (turn,) = ws.why().turns
    (stored,) = turn.stored
    assert (stored.id, stored.content, turn.struck) == (entry.id, entry.content, [])
    assert word in read(root, stored.path).splitlines()[stored.start_line - 1]
    assert f"Stored       “{entry.content}”" in memidx(root, "why").stdout


def test_a_correction_shows_what_it_struck_out_until_it_is_undone(ws, root):
    append(root, FULL, "\n## Database\n\n- Postgres listens on port 5544.\n")
    Session(ws).say("No, Postgres listens on port 5545.")
    (turn,) = ws.why().turns
    assert "5545" in turn.stored[0].content and contents(turn.struck) == ["Postgres listens on port 5544."]
    assert "Struck out   “Postgres listens on port 5544.”" in memidx(root, "why").stdout
    ws.undo()
    (turn,) = ws.why().turns
    assert turn.stored == turn.struck == []


def test_a_corrected_entry_is_not_called_struck_out_after_an_undo(ws):
    ws.add("fact", "Postgres listens on port 5544")
    Session(ws).say("No, Postgres listens on port 5545.")
    assert contents(ws.why().turns[0].struck) == ["Postgres listens on port 5544"]
    ws.undo()
    assert ws.why().turns[0].struck == []


def test_an_entry_is_shown_under_its_own_turn_when_the_inbox_is_read_later(ws):
    session = Session(ws)
    session.event("UserPromptSubmit", prompt=REQUEST)
    session.say("Now tidy the invoice template")
    assert [len(turn.stored) for turn in ws.why(whole_session=True).turns] == [1, 0]


@pytest.mark.parametrize("message", [REQUEST, "I prefer tabs to spaces"])
def test_what_is_known_already_or_waits_for_the_review_is_not_called_stored(ws, message):
    Session(ws, "earlier").say(REQUEST)
    Session(ws, "later").say(message)
    assert len(ws.list_entries()) == 1 and ws.why().turns[0].stored == []


@pytest.mark.parametrize("how", ["forgotten", "private"])
def test_an_entry_that_is_withdrawn_takes_its_message_with_it(ws, root, how):
    Session(ws).say(REQUEST)
    (entry,) = ws.list_entries()
    if how == "forgotten":
        ws.forget(entry.id)
    else:
        (line,) = [line for line in read(root, FULL).splitlines() if "boiler" in line]
        write(root, {FULL: read(root, FULL).replace(line, ""), "memory/own.md": f"---\nprivate: true\n---\n{line}\n"})
    shown = memidx(root, "why").stdout
    assert "Not shown" in shown and "boiler" not in shown + memidx(root, "why", "--json").stdout


def test_a_message_that_the_first_release_left_in_the_inbox_is_still_stored(ws, root):
    left = {"version": 1, "text": REQUEST, "attempt": "a1", "scope": ["main", "default"]}
    write(state_folder(root), {"inbox/1.json": json.dumps(left)})
    inbox.read_all(open_workspace_of(ws))
    assert "boiler" in ws.list_entries()[0].content
