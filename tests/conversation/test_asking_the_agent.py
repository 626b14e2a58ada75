"""The line that asks the agent to correct or add, and what is recalled while it waits for the review."""

import re

import pytest
from helpers import FULL, append, read
from helpers.entries import offered
from helpers.hooks import output_for_prompt
from helpers.projects import personal
from helpers.work import Session, quoted

from indexer.text.frames import CLOSE, REQUEST, REQUEST_TO_ADD, without_echo

NOTES = """# Full memory

## Tools

- Crash reports go to Bugsnag.
- The nightly export runs at 02:30.
- The staging server is in Frankfurt.

## 团队

- 周会在每周三下午三点。
- 测试服务器在法兰克福机房。

## 生活

- 使用者住在台中，在宏碁工作。
- 健身房是世界健身的會員。
"""


@pytest.fixture
def notes(adopt):
    return adopt({"MEMORY.md": "# Memory\n", FULL: NOTES})


def request(added):
    return "".join(line for line in added.splitlines() if line.startswith(REQUEST))


@pytest.mark.parametrize(
    ("message", "wrong", "right"),
    [
        ("we dropped Bugsnag months ago, wire this to Glitchtip", "Crash reports go to Bugsnag.", "We use Glitchtip"),
        ("the nightly export runs at 04:00, so schedule around it", "The nightly export runs at 02:30.", "It is 04:00"),
        ("周会改到周四了", "周会在每周三下午三点。", "周会在每周四"),
        ("The staging server is no longer in Frankfurt", "The staging server is in Frankfurt.", "It is in Dublin"),
        ("世界健身那邊我早就退掉了", "健身房是世界健身的會員。", "沒有健身房會員"),
        ("我从台中搬走了，帮我找新竹的牙医", "使用者住在台中，在宏碁工作。", "使用者住在新竹"),
    ],
)
def test_a_likely_correction_names_a_passage_that_the_agent_can_correct(notes, root, message, wrong, right):
    added = Session(notes).say(message)
    name = re.search(r"note (\S+)", request(added))[1]
    assert f"(id {name})\n> {wrong}" in added and added.index(CLOSE) < added.index(REQUEST)
    assert f"~~{wrong}" not in read(root, FULL) and without_echo(added).strip() == ""
    assert notes.correct(name, right).replaced.content == wrong


@pytest.mark.parametrize(
    "message",
    [
        "I'm usually on the train until ten",
        "我們一向是週四上版",
        "I work at Northwind",
        "I no longer eat meat",
        "I have type 1 diabetes",
        "我不吃辣",
    ],
)
def test_a_likely_lasting_fact_asks_for_add_but_not_at_every_turn(notes, message):
    session = Session(notes)
    assert request(session.say(message)) == REQUEST_TO_ADD
    assert request(session.say("I'm never in on Fridays")) == ""
    for _ in range(5):
        session.say("rename the widget")
    assert request(session.say("I'm never in on Mondays")) == REQUEST_TO_ADD


@pytest.mark.parametrize(
    "message",
    [
        "send this crash report to Bugsnag",
        "did we ever think of dropping Bugsnag?",
        "if we switched from Bugsnag, what would break",
        'he wrote "we dropped Bugsnag months ago and we always meant to"',
        "Remember that the office closes at six",  # The rules store this one themselves.
        "测试服务器重启好了",
        "The staging server is no longer responding",
        "For this task, don't use tabs",
        "Remember to always use the v2 client for this ticket",
        "I have a question",
        "I don't understand",
        "I can't find the config file",
        "I'm getting a segfault",
        "I'm a bit confused",
        "我不懂",
        "台中明天天氣怎麼樣",
    ],
)
def test_other_messages_ask_nothing(notes, message):
    assert request(Session(notes).say(message)) == ""


def test_a_stored_conflict_reaches_the_agent(notes, root):
    assert "no longer holds" in request(Session(notes).say("Remember that the nightly export runs at 04:00"))
    assert "04:00" in read(root, FULL)


def test_it_is_asked_once_and_not_of_what_is_muted_or_switched_off(notes, root):
    message, session = "we dropped Bugsnag months ago", Session(notes)
    assert request(session.say(message)) and not request(session.say(message))
    assert not request(Session(notes, "two", agent="a1").say(message))
    notes.mute("Tools")
    assert "Crash reports" not in Session(notes, "three").say(message)
    append(root, "memidx.toml", '\nremember = "off"\n')
    assert Session(notes, "four").say("I'm usually on the train until ten") == ""


def test_only_an_owner_can_set_it_off(notes):
    guest = {"sessionKey": "agent:main:telegram:direct:9", "senderId": "9", "channel": "telegram"}
    message = "I'm usually on the train until ten"
    assert "memidx `add`" in output_for_prompt(notes, "openclaw", message)
    assert "memidx `add`" not in output_for_prompt(notes, "openclaw", message, "2", guest)


def test_a_personal_note_is_named_as_such(notes):
    personal("My dentist is Dr Okonkwo in Leeds.")
    added = Session(notes).say("Dr Okonkwo retired, so I no longer go there")
    assert "in personal memory" in request(added) and added.count("Okonkwo") == added.count(CLOSE) == 1


def test_what_waits_for_the_review_is_recalled_as_unconfirmed(notes, root):
    first = Session(notes)
    first.say("I work at Northwind")
    assert "unconfirmed" not in first.say("draft an out-of-office for Northwind") and "Northwind" not in read(
        root, FULL
    )
    later = Session(notes, "two")
    assert later.say("rename the widget") == ""
    added = later.say("draft an out-of-office for Northwind")
    assert "unconfirmed" in added and quoted(added) == ["User works at Northwind"] and without_echo(added).strip() == ""
    assert later.say("what does Northwind sell?") == ""
    assert "unconfirmed" in notes.recall("what does Northwind sell?").text
    assert notes.recall("what does Northwind sell?", budget=10).text == ""


def test_a_waiting_allergy_needs_no_matching_word(notes):
    Session(notes).say("I'm allergic to peanuts")
    assert quoted(Session(notes, "two").say("recommend a Thai restaurant")) == ["User is allergic to peanuts"]


@pytest.mark.parametrize("fate", ["accepted", "dismissed", "added by the agent"])
def test_it_is_unconfirmed_only_while_it_waits(notes, fate):
    Session(notes).say("I work at Northwind")
    (proposal,) = offered(notes, "remember")
    if fate == "added by the agent":
        notes.add("fact", "The user works at Northwind as a buyer")
    elif fate == "accepted":
        notes.apply_review([proposal.id])
    else:
        notes.apply_review([], dismiss=[proposal.id])
    assert "unconfirmed" not in Session(notes, "two").say("what does Northwind sell?")
    assert offered(notes, "remember") == []
