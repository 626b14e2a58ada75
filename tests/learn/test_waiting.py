"""What ends the wait of a finding, and who may be told of it meanwhile."""

import pytest
from helpers import FULL, everything_under, memidx, read, write
from helpers.entries import offered
from helpers.hooks import output_for_prompt
from helpers.projects import personal
from helpers.work import Session, quoted

from indexer import Workspace

SAID, WAITS = "I'm allergic to peanuts", "User is allergic to peanuts"
WORDINGS = ["User is allergic to peanuts (severe, carries an EpiPen)", "User has a peanut allergy"]


def recalled_later(ws):
    return quoted(Session(ws, "later").say("recommend a Thai restaurant"))


@pytest.mark.parametrize("wording", [*WORDINGS, "Nobody who is allergic may be served peanuts in the canteen"])
def test_a_forgotten_fact_does_not_come_back(ws, root, private_home, days_pass, wording):
    Session(ws).say(SAID)
    ws.review()
    days_pass(1)
    ws.forget(ws.add("fact", wording).id)
    assert recalled_later(ws) == []
    assert b"peanut" not in everything_under(private_home) + everything_under(root)


def test_nor_from_a_message_that_was_still_to_be_read(ws):
    Session(ws).event("UserPromptSubmit", prompt=SAID)
    ws.forget(ws.add("fact", WORDINGS[0]).id)
    assert offered(ws, "remember") == []


@pytest.mark.parametrize("wording", WORDINGS)
@pytest.mark.parametrize("is_read_first", [True, False])
def test_nor_does_one_that_is_made_private(ws, root, wording, is_read_first):
    if is_read_first:
        Session(ws).say(SAID)
    ws.add("fact", wording)
    if not is_read_first:
        Session(ws).say(SAID)
    write(root, {FULL: f"---\nprivate: true\n---\n{read(root, FULL)}"})
    assert recalled_later(ws) == []


def test_other_entries_leave_it_waiting(ws, days_pass):
    Session(ws).say(SAID)
    days_pass(1)
    ws.add("fact", "User's son is allergic to peanuts")
    ws.add("fact", "User is not allergic to peanuts", imported_from="a colleague")
    ws.forget(ws.add("fact", "User is allergic to shellfish").id)
    assert WAITS in recalled_later(ws)


def test_a_personal_entry_settles_what_waits_in_a_project(ws):
    Session(ws).say(SAID)
    personal(WORDINGS[0])
    assert offered(ws, "remember") == []


def test_forgetting_a_personal_entry_reaches_what_was_said_in_projects(ws, private_home):
    mine = Workspace(personal())
    entry = mine.add("fact", WORDINGS[0])
    Session(ws).say(SAID)
    assert "peanuts" in Session(ws, "two").start().partition("Last session")[2]
    memidx(ws.path, "forget", entry.id)
    assert "peanut" not in Session(ws, "three").start() and b"peanut" not in everything_under(private_home)


def test_only_the_owner_is_told(ws):
    Session(ws).say(SAID)
    guest = {"sessionKey": "agent:main:telegram:direct:9", "senderId": "9", "channel": "telegram"}
    assert "peanuts" not in output_for_prompt(ws, "openclaw", "what about peanuts, any allergies?", "1", guest)
    assert WAITS in output_for_prompt(ws, "openclaw", "recommend a Thai restaurant", "2")


def test_every_allergy_is_recalled(ws):
    foods = ("peanuts", "shellfish", "sesame", "kiwi")
    for food in foods:
        Session(ws).say(f"I'm allergic to {food}")
    assert set(recalled_later(ws)) == {f"User is allergic to {food}" for food in foods}


@pytest.mark.parametrize(
    ("first", "then", "left"),
    [
        (SAID, "Sorry, I'm not allergic to peanuts, that was my son", []),
        (SAID, "Actually I don't have a peanut allergy", []),
        (f"{SAID} and shellfish", "I'm not allergic to shellfish", [f"User said: {SAID}"]),
        ("我对花生过敏", "搞错了，我对花生不过敏", ["用户对花生不过敏"]),
        (SAID, "My son is not allergic to peanuts", [WAITS]),
        (SAID, "I can't have peanuts", [WAITS]),
        (SAID, "What if I'm not allergic to peanuts?", [WAITS]),
        (SAID, "I'm not allergic to shellfish", [WAITS]),
    ],
)
def test_a_later_statement_withdraws_what_it_contradicts(ws, first, then, left):
    Session(ws).say(first)
    Session(ws).say(then)
    assert [*recalled_later(ws), *(entry.content for entry in ws.list_entries())] == left


def test_a_newer_value_replaces_the_one_that_waits(ws):
    Session(ws).say("I live in Lisbon")
    Session(ws).say("I moved to Porto")
    (proposal,) = offered(ws, "remember")
    assert "Porto" in proposal.why
