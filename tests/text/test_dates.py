from datetime import date

import pytest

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
