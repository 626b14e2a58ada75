"""Finds the dates in a text: "17 April", "last Tuesday", 三天前."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from itertools import islice
from typing import NamedTuple

from indexer.text import calendar_words as words
from indexer.text.chinese import CharacterTable, simplify

_YEARS_BACK = 10
_MOST_READ = 100  # Dates of one text. A pasted log can have thousands.
_SAME_LENGTH = CharacterTable(
    zip(
        map(ord, "ABCDEFGHIJKLMNOPQRSTUVWXYZáàâãäçéèêíìóôõöúûüÁÀÉ’０１２３４５６７８９"),
        "abcdefghijklmnopqrstuvwxyzaaaaaceeeiioooouuuaae'0123456789",
        strict=True,
    )
)
_ALL_MONTHS = words.SHORT_MONTHS | words.MONTHS
_ALSO_VERBS = ("may", "march", "mar", "dec")
_YEAR = r"(?:19|20)\d\d"
_HAN_NUMBER = "[一二两三四五六七八九十]{1,3}"
_HAN_YEAR = rf"(?:(?P<year>{_YEAR}) ?年 ?|(?P<named_year>[今去前])年)?"
_HAN_MONTH = rf"{_HAN_YEAR}(?<![\d一二三四五六七八九十])(?P<month>\d\d?|{_HAN_NUMBER}) ?月"
_HAN_WEEK = "(?:周|星期|礼拜)"
_START, _END = r"(?<![a-z\d_])", r"(?![a-z\d_])"
_ORDINAL = r"(?P<ordinal>st|nd|rd|th|er|º)?"
_THEN_YEAR = rf"(?:,? (?:de )?(?P<year>{_YEAR}))?(?![a-z\d_%]|[.:]\d)"
_WRITTEN_DAYS = (
    rf"(?P<year>{_YEAR})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",
    rf"(?P<day>\d(?<![a-z\d_.:/#-]\d)\d?){_ORDINAL}\.? (?:of |de )?(?P<month>[a-z]{{3,10}}){_THEN_YEAR}",
    rf"{_START}(?P<month>[a-z]{{3,9}})\.? (?:the )?(?P<day>\d\d?){_ORDINAL}{_THEN_YEAR}",
)
_HAN_DAY = rf"{_HAN_MONTH} ?(?P<day>\d\d?(?!\d)|{_HAN_NUMBER}(?=[日号])) ?[日号]?"


class Period(NamedTuple):
    first: date
    last: date  # Inclusive.


class Expression(NamedTuple):
    start: int
    end: int
    readings: list[Period]  # The likeliest first. "17 April" has one for each year.
    is_relative: bool = True  # Its words meant another day when a note was written.
    needs_the_past: bool = False  # "Today" and "on Monday" are mostly said of plans, and ask for no note.


class WrittenDay(NamedTuple):
    start: int
    end: int
    year: int | None
    month: int
    day: int


def _plain(text: str) -> str:
    """The text in lower case, without accents and in Simplified characters. Positions stay the same."""
    return text.lower() if text.isascii() else simplify(text).translate(_SAME_LENGTH)


def _number(written: str) -> int:
    if written.isdigit():
        return int(written)
    tens, ten, ones = written.partition("十")
    if ten:
        return 10 * words.COUNTS.get(tens, 1) + words.COUNTS.get(ones, 0)
    return words.COUNTS.get(written, 0)


def _any_of(names: Iterable[str]) -> str:
    return "|".join(sorted(names, key=len, reverse=True))


def written_days(text: str, this_year: int | None = None) -> Iterator[WrittenDay]:
    """Each day that is given by its month and number."""
    plain = _plain(text)
    patterns = [_HAN_DAY] if "月" in plain else []
    if re.search(r"\d", plain):
        names_a_month = not _ALL_MONTHS.keys().isdisjoint(re.findall("[a-z]+", plain))
        patterns += _WRITTEN_DAYS if names_a_month else _WRITTEN_DAYS[:1]
    for pattern in patterns:
        for found in re.finditer(pattern, plain):
            month, day = _month_number(found["month"]), _number(found["day"])
            if 1 <= month <= 12 and 1 <= day <= 31 and not _is_a_verb(found, text):
                yield WrittenDay(*found.span(), _year(found, this_year), month, day)


def _month_number(written: str) -> int:
    """A month's number, from its name or numeral. 0 for any other word."""
    if written.isascii() and written.isalpha():
        return _ALL_MONTHS.get(written, 0)
    return _number(written)


def _is_a_verb(found: re.Match[str], text: str) -> bool:
    """Whether what looks like a month beside a number is a verb, as in "step 2 may fail"."""
    if found["month"] not in _ALSO_VERBS or text[found.start("month")].isupper():
        return False
    is_marked = found["year"] or found.groupdict().get("ordinal") or found.string.endswith("on ", 0, found.start())
    return not is_marked


def _year(found: re.Match[str], this_year: int | None) -> int | None:
    named = found.groupdict().get("named_year")
    if named and this_year:
        return this_year - "今去前".index(named)
    return int(found["year"]) if found["year"] else None


def _day(today: date, back: int = 0) -> Period:
    return Period(today - timedelta(back), today - timedelta(back))


def _month(year: int, month: int) -> Period:
    """The period of a month. A number beyond 1 to 12 runs over into another year."""
    first, following = (date(count // 12, count % 12 + 1, 1) for count in (12 * year + month - 1, 12 * year + month))
    return Period(first, following - timedelta(1))


def _calendar(unit: str, today: date, back: int) -> Period:
    """The day, week, month or year that lies so many before today's."""
    monday = today - timedelta(today.weekday() + 7 * back)
    if unit in (words.WEEK, words.WEEKEND):
        return Period(monday + timedelta(5 if unit == words.WEEKEND else 0), monday + timedelta(6))
    if unit == words.YEAR:
        return Period(date(today.year - back, 1, 1), date(today.year - back, 12, 31))
    return _month(today.year, today.month - back) if unit == words.MONTH else _day(today, back)


def _each_year(year: int | None, today: date, period_in: Callable[[int], Period]) -> list[Period]:
    """A period in the given year, or in each recent year if none is given. The likeliest comes first."""
    periods = []
    for tried in [year] if year else range(today.year + 1, today.year - _YEARS_BACK, -1):
        with suppress(ValueError):  # 30 February.
            periods.append(period_in(tried))
    return _likeliest_first(periods, today)


def _likeliest_first(periods: list[Period], today: date) -> list[Period]:
    """The periods that have begun, from the latest back, and then those still to come."""
    return sorted(periods, key=lambda period: (period.first > today, abs(today - period.first)))


def _days_numbered(year: int | None, month: int, day: int, today: date) -> list[Period]:
    return _each_year(year, today, lambda tried: _day(date(tried, month, day)))


def _in_figures(found: re.Match[str], today: date) -> Expression:
    one, other, year = int(found["one"]), int(found["other"]), int(found.groupdict().get("year") or 0)
    readings = _days_numbered(year, other, one, today)
    if "." not in found[0]:  # Those who write dots put the day first. With slashes, the month may come first.
        readings = _days_numbered(year, one, other, today) + readings
    return Expression(*found.span(), _likeliest_first(readings, today), is_relative=False)


def _whole_month(found: re.Match[str], today: date) -> Expression:
    month = words.MONTHS.get(found["month"]) or _number(found["month"])
    readings = _each_year(_year(found, today.year), today, lambda year: _month(year, month))
    return Expression(*found.span(), readings if 1 <= month <= 12 else [], is_relative=False)


def _named_day(found: re.Match[str], today: date) -> Expression:
    back = words.NAMED_DAYS[found["name"]]
    return Expression(*found.span(), [_day(today, back)], is_relative=back >= 0, needs_the_past=back == 0)


def _weeks_back(found: re.Match[str]) -> int:
    return 0 if found["this"] else max(1, found[0].count("上"))


def _last_or_this(found: re.Match[str], today: date) -> Expression:
    period = _calendar(words.UNITS[found["unit"]], today, _weeks_back(found))
    return Expression(*found.span(), [period], needs_the_past=bool(found["this"]))


def _day_of_a_week(found: re.Match[str], today: date) -> Expression:
    monday = _calendar(words.WEEK, today, _weeks_back(found)).first
    day = monday + timedelta(words.WEEKDAYS[found["weekday"]])
    return Expression(*found.span(), [_day(day)], needs_the_past=bool(found["this"]))


def _last_weekday(found: re.Match[str], today: date) -> Expression:
    back = (today.weekday() - words.WEEKDAYS[found["weekday"]] - 1) % 7 + 1
    # Said on a Friday, "last Tuesday" is three days back to some and ten to others.
    others = [_day(today, back + 7)] if back <= today.weekday() else []
    return Expression(*found.span(), [_day(today, back), *others])


def _weekday(found: re.Match[str], today: date) -> Expression:
    readings = _last_weekday(found, today).readings[:1]
    return Expression(*found.span(), readings, is_relative=False, needs_the_past=True)


def _ago(found: re.Match[str], today: date) -> Expression:
    count, unit = _number(found["count"]), words.UNITS[found["unit"]]
    if unit == words.WEEK:
        period = Period(today - timedelta(7 * count + 3), today - timedelta(7 * count - 3))
    else:
        period = _calendar(unit, today, count)
    if found["count"] in words.VAGUE_COUNTS:
        period = Period(_calendar(unit, today, 2 * count).first, _calendar(unit, today, 2).last)
    return Expression(*found.span(), [period])


def _up_to_now(found: re.Match[str], today: date) -> Expression:
    count = _number(found["count"] or "1") + (1 if found["count"] in words.VAGUE_COUNTS else 0)
    days = {words.DAY: 1, words.WEEK: 7, words.MONTH: 31}[words.UNITS[found["unit"]]]
    return Expression(*found.span(), [Period(today - timedelta(count * days), today)], needs_the_past=True)


class _Rule(NamedTuple):
    needs: Iterable[str]  # A text with none of these cannot match, so the pattern is not even compiled for it.
    pattern: str
    read: Callable[[re.Match[str], date], Expression]


@cache
def _spaced_rules() -> list[_Rule]:
    """The rules for languages that put spaces between words. Where two overlap, the earlier one wins."""

    def spaced(names: Iterable[str]) -> list[str]:
        return [name for name in names if name.isascii()]

    weekdays, named_days = spaced(words.WEEKDAYS), spaced(words.NAMED_DAYS)
    counted = spaced(name for name, unit in words.UNITS.items() if unit in (words.DAY, words.WEEK, words.MONTH))
    periods = spaced(name for name, unit in words.UNITS.items() if unit != words.DAY)
    weekday, month = f"(?P<weekday>{_any_of(weekdays)})", f"(?P<month>{_any_of(words.MONTHS)})"
    unit, period = f"(?P<unit>{_any_of(counted)})", f"(?P<unit>{_any_of(periods)})"
    count = rf"(?P<count>\d{{1,3}}|{_any_of(spaced(words.COUNTS))})(?: of)?"
    last_or_this = f"(?:{words.LAST_BEFORE}|(?P<this>{words.THIS}))"
    rules = [
        _Rule(("/19", "/20", ".19", ".20"), rf"(?P<one>\d\d?)[./](?P<other>\d\d?)[./](?P<year>{_YEAR})", _in_figures),
        _Rule(("/",), r"(?<=\bon )(?P<one>\d\d?)/(?P<other>\d\d?)", _in_figures),
        _Rule(counted, f"{count} {unit} (?:{words.AGO_AFTER})", _ago),
        _Rule(counted, f"(?:{words.AGO_BEFORE}) {count} {unit}", _ago),
        _Rule(counted, f"(?:past|last) {count} {unit}(?! of)", _up_to_now),
        _Rule(counted, f"past {unit}(?P<count>)", _up_to_now),
        _Rule(weekdays, f"{weekday} (?:of )?{last_or_this} week", _day_of_a_week),
        _Rule(weekdays, f"{last_or_this} week,? (?:on )?{weekday}", _day_of_a_week),
        _Rule(weekdays, f"(?:{words.LAST_BEFORE}) {weekday}(?! of)", _last_weekday),
        _Rule(weekdays, f"{weekday} (?:{words.LAST_AFTER})", _last_weekday),
        _Rule(periods, f"{last_or_this} {period}(?:'s)?(?! of)", _last_or_this),
        _Rule(periods, f"{period} (?:{words.LAST_AFTER})(?P<this>)", _last_or_this),
        _Rule(named_days, f"(?P<name>{_any_of(named_days)})(?:'s)?", _named_day),
        _Rule(words.MONTHS, f"{month},? (?:de |of )?(?P<year>{_YEAR})", _whole_month),
        _Rule(words.MONTHS, f"(?:{words.IN_A_MONTH})[ -]{month}(?P<year>)", _whole_month),
        _Rule(weekdays, f"(?<!every )(?<!next )(?<!each ){weekday}", _weekday),
    ]
    # Next to these signs it is part of a name in code, as in date.today().
    return [rule._replace(pattern=rf"(?<![a-z\d_./-])(?:{rule.pattern})(?![a-z\d_(]|[./-][a-z\d])") for rule in rules]


@cache
def _chinese_rules() -> list[_Rule]:
    """The rules for Chinese. It has no spaces, so each rules out the words that its ends could belong to."""
    weeks, named_days = ("周", "星期", "礼拜"), [name for name in words.NAMED_DAYS if not name.isascii()]
    units = ("天", "个月", *weeks)
    count = rf"(?<![\d第])(?P<count>\d{{1,3}}|{_HAN_NUMBER}|几) ?个?(?P<unit>天|{_HAN_WEEK}|(?<=个)月)"
    last_or_this = "(?:(?<![加线马晚早以网路])上{1,2}|(?P<this>这|(?<![版基成根文脚])本))一?个?"
    weekday = "(?P<weekday>[一二三四五六日天])(?![下些起直共次个])"
    in_another_word = "(?<=[之以目当提从])前|(?<=[然之以最])后|(?<=[说证聪表声])明|(?<=[如至])今"
    return [
        _Rule(("/",), r"(?<![\d/.])(?P<one>\d\d?)/(?P<other>\d\d?)(?= ?(?:那天|当天|日|号))", _in_figures),
        _Rule(units, f"{count}[以之]?前", _ago),
        _Rule(units, f"(?:最近|过去|前(?=几|两)|这(?=几|两)) ?{count}", _up_to_now),
        _Rule(weeks, f"{last_or_this}{_HAN_WEEK}{weekday}", _day_of_a_week),
        _Rule(("月", *weeks), f"{last_or_this}(?P<unit>周末|{_HAN_WEEK}|月)(?![边围期亮饼])", _last_or_this),
        _Rule(named_days, f"(?!{in_another_word})(?P<name>{_any_of(named_days)})", _named_day),
        _Rule(("月",), f"{_HAN_MONTH}份?", _whole_month),
        _Rule(weeks, f"(?<![每下个一]){_HAN_WEEK}{weekday}", _weekday),
    ]


@cache
def _hints_within_words() -> set[str]:
    """Those of the rules' `needs` that are not one spaced word, and so have to be searched for in the text."""
    needs = (hint for rule in (*_spaced_rules(), *_chinese_rules()) for hint in rule.needs)
    return {hint for hint in needs if not (hint.isascii() and hint.isalpha())}


def _candidates(text: str, plain: str, today: date) -> Iterator[Expression]:
    for start, end, year, month, day in written_days(text, today.year):
        # In the middle of a folder's name, a version or a time stamp, it asks for no day.
        if not (re.match(r"[-_/t][a-z\d]", plain[end : end + 2]) or plain.endswith(("-", "_", "="), 0, start)):
            yield Expression(start, end, _days_numbered(year, month, day, today), is_relative=False)
    present = {*re.findall("[a-z]+", plain), *(hint for hint in _hints_within_words() if hint in plain)}
    for rule in _spaced_rules() if plain.isascii() else [*_chinese_rules(), *_spaced_rules()]:
        if not present.isdisjoint(rule.needs):
            found = re.finditer(rule.pattern, plain)
            yield from (rule.read(one, today) for one in found if not _is_the_verb_may(one, text))


def _is_the_verb_may(found: re.Match[str], text: str) -> bool:
    """Whether a match ends in the verb "may", as in "signing in may fail"."""
    is_lower_case = text.endswith(" may", 0, found.end())
    return is_lower_case and bool(re.match(r" \w", text[found.end() : found.end() + 2]))


def find_expressions(text: str, today: date, language: str = "en") -> list[Expression]:
    """The dates and periods that a text names, in its order and without overlaps."""
    plain = _plain(text)
    taken: set[int] = set()
    kept = []
    for found in islice(_candidates(text, plain, today), _MOST_READ):
        if plain[found.start : found.end] == "hier" and language != "fr":  # German and Dutch for "here".
            continue
        if found.readings and taken.isdisjoint(range(found.start, found.end)):
            taken.update(range(found.start, found.end))
            kept.append(found)
    return sorted(kept)


def looks_back(text: str) -> bool:
    """Whether a text speaks or asks of the past."""
    return bool(re.search(words.LOOKING_BACK, _plain(text)))
