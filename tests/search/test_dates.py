"""A date in a question finds the notes of that time, and a later note goes before the one that it updates."""

import time
from datetime import UTC, date, datetime

import pytest
from helpers import FULL

from indexer import clock
from indexer.search.dating import date_term, is_date, is_day
from indexer.text.dates import find_expressions

TODAY = date(2025, 6, 12)  # A Thursday.
PERIODS = {
    ("06-11", "06-11"): "yesterday|last night|Yesterday's|昨天|gestern|ayer|ieri|ontem|gisteren|a day ago",
    ("06-10", "06-10"): "last Tuesday|the day before yesterday|前天|兩天前|vorgestern|mardi dernier|hace dos días",
    ("06-09", "06-09"): "3 days ago|三天前|vor drei Tagen|il y a 3 jours|tre giorni fa|這週一|9.6.2025",
    ("06-05", "06-05"): "last Thursday|Thursday last week|上星期四|上個禮拜四",
    ("06-02", "06-08"): "last week|上週|上周|letzte Woche|la semaine dernière|la semana pasada|vorige week",
    ("06-07", "06-08"): "last weekend|上週末",
    ("05-26", "06-01"): "two weeks ago|上上週|兩週前",
    ("06-05", "06-12"): "the past week|the last 7 days|最近一週",
    ("05-01", "05-31"): "last month|上個月|in May|in may?|May 2025|五月|im Mai|a maggio|a month ago",
    (
        "02-23",
        "02-23",
    ): "23 February|Feb 23rd|the 23rd of feb|2025-02-23|2025/2/23|2月23日|二月二十三號|23. Februar|on 2/23",
}


@pytest.mark.parametrize(("period", "spellings"), PERIODS.items(), ids=[first for first, _ in PERIODS])
def test_a_date_is_read_in_its_usual_spellings(period, spellings):
    for spelling in spellings.split("|"):
        (found,) = find_expressions(spelling, TODAY)
        assert tuple(map(str, found.readings[0])) == tuple(f"2025-{day}" for day in period), spelling


def test_a_date_without_a_year_is_the_latest_that_has_come():
    (found,) = find_expressions("on 3 November", TODAY)
    assert found.readings[0].first == date(2024, 11, 3)


@pytest.mark.parametrize(
    "text",
    [
        *("step 2 may fail", "signing in may fail", "they march 5 miles", "upgrade to 3.11.9", "about 1/2 of it"),
        *("call date.today() here", "is_yesterday", "the last week of the term", "every Monday", "31 February"),
        *("Hier ist es", "目前天氣很好", "加上周邊設備", "每週三", "說明天數", "13月", "2025-13-01"),
        *("cd src/2025-03-04-parser", "api-version=2024-05-01", "2025-03-04T10:00:00Z"),
    ],
)
def test_other_text_is_no_date(text):
    assert find_expressions(text, TODAY) == []


def test_a_term_tells_a_day_from_a_longer_period():
    day, week = date_term("2025-06-02", "2025-06-02"), date_term("2025-06-02", "2025-06-08")
    assert [(is_date(term), is_day(term)) for term in (day, week, "2025-06-02")] == [(1, 1), (1, 0), (0, 0)]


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


@pytest.fixture
def updated(adopt):
    return adopt(
        {
            "memory/2025-01-06.md": "## Choir\n\nChoir practice is at seven.\n\n## 停車\n\n停車費是三百元。\n",
            "memory/2025-04-02.md": "## Calls\n\nIda rang to say that choir practice has moved to eight, in the hall.\n"
            "\n## 管委會\n\n今天開會決定，停車費從下個月起調成五百元。\n",
            "memory/2025-05-09.md": "## Errands\n\n- Bought a folder for the choir.\n- The dental practice is shut.\n",
        }
    )


def test_a_later_note_goes_before_the_one_that_it_updates(updated):
    assert [hit.topic for hit in updated.search("when is choir practice?")] == ["Calls", "Choir", "Errands"]
    assert updated.search("停車費是多少")[0].topic == "管委會"


def test_a_question_that_names_a_date_gets_the_note_of_that_date(updated):
    assert updated.search("when was choir practice in January 2025?")[0].topic == "Choir"
