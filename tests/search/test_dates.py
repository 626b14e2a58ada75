"""A date in a question finds the notes of that time."""

import time
from datetime import UTC, datetime

import pytest
from helpers import FULL

from indexer import clock
from indexer.search.dating import date_term, is_date, is_day


def test_a_term_tells_a_day_from_a_longer_period():
    day, week = date_term("2025-06-02", "2025-06-02"), date_term("2025-06-02", "2025-06-08")
    assert [(is_date(term), is_day(term)) for term in (day, week, "2025-06-02")] == [
        (True, True),
        (True, False),
        (False, False),
    ]


@pytest.fixture
def diary(adopt, monkeypatch):
    monkeypatch.setattr(clock, "now", datetime(2025, 6, 12, 12).timestamp)
    return adopt(
        {
            "memory/2025-06-12.md": "## Bees\n\nThe swarm settled.\n",
            "memory/2025-06-11.md": "## Fence\n\nThe posts were creosoted.\n",
            "memory/2025-06-04.md": "## Pond\n\nThe pump was descaled.\n",
            "memory/2025-01-20.md": "## Hens\n\nYesterday a fox came, and last week too. Tomorrow we buy wire.\n",
            FULL: "## Vet\n\nThe next visit is on 13 June.\n\n## Tax\n\nThe return is due in October.\n",
        }
    )


def test_a_date_finds_the_notes_of_that_time_and_not_its_own_words(diary):
    for question, topics in {
        "what did I do yesterday?": ["Fence"],
        "上週做了什麼": ["Pond"],
        "what was done today?": ["Bees"],
        "2025-06-04": ["Pond"],
        "anything in January?": ["Hens"],
        "what is due in October?": ["Tax"],
        "6月13日": ["Vet"],
        "what is on tomorrow?": ["Vet", "Hens"],
        "sort the imports today": [],
        "print `yesterday` for 2025-06-04, 2025-06-05, 2025-06-06 and 2025-06-11": ["Hens"],
    }.items():
        assert [hit.topic for hit in diary.search(question)] == topics, question
    assert [block.topic for block in diary.recall("what did I do yesterday?").blocks] == ["Fence"]


def test_an_entry_without_a_date_is_of_the_day_that_it_was_stored(diary, days_pass):
    diary.add("fact", "The barn has a new roof")
    days_pass(30)
    assert "roof" in diary.search("12 June")[0].text


def test_an_entry_is_of_the_day_that_it_happened(diary):
    diary.add("event", "The barn was reroofed", happened="2025-03-08")
    assert "reroofed" in diary.search("8 March")[0].text


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="The time zone cannot be set here")
def test_yesterday_is_by_the_users_own_clock(diary, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", datetime(2025, 6, 12, 20, tzinfo=UTC).timestamp)
        patch.setenv("TZ", "CST-8")
        time.tzset()
        found = [hit.topic for hit in diary.search("昨天")]
    time.tzset()
    assert found == ["Bees"]
