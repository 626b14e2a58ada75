"""Numbers, times and dates in either language, in a form that compares: 30 s is half a minute, and 3 pm is 15:00."""

import re
from collections.abc import Iterator
from typing import NamedTuple

NUMBER, CLOCK, DATE, PERIOD = "number", "clock", "date", "period"

_ENGLISH = "zero one two three four five six seven eight nine ten eleven twelve".split()
_WORDS = {
    **{word: n for n, word in enumerate(_ENGLISH)},
    "once": 1,
    "twice": 2,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "sixty": 60,
}
_DIGITS = {**{digit: n for n, digit in enumerate("零一二三四五六七八九")}, "两": 2}
_POWERS = {
    "十": 10,
    "百": 100,
    "千": 1000,
    "k": 1000,
    "m": 10**6,
    "bn": 10**9,
    "billion": 10**9,
    "亿": 10**8,
    "万": 10_000,
    "million": 1_000_000,
}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_DAY = 86400
_UNITS = {
    spelling: (group, size)
    for group, size, spellings in (
        ("duration", 0.001, "ms millisecond 毫秒"),
        ("duration", 1, "s sec second 秒 秒钟"),
        ("duration", 60, "min minute 分钟"),
        ("duration", 3600, "h hr hour 小时 钟头"),
        ("duration", _DAY, "day 天 日"),
        ("duration", 7 * _DAY, "week 周 星期 礼拜"),
        ("duration", 30 * _DAY, "month 个月"),
        ("duration", 360 * _DAY, "year 年 岁"),
        ("size", 1, "kb kib"),
        ("size", 1 << 10, "mb mib"),
        ("size", 1 << 20, "gb gib"),
        ("size", 1 << 30, "tb tib"),
        ("percent", 1, "% percent"),
        ("discount", 1, "折"),
        ("money", 1, "dollar euro usd eur 元 块 美元"),
    )
    for spelling in spellings.split()
}
_PERIODS = {
    **dict.fromkeys(("hourly", "每小时"), 3600),
    **dict.fromkeys(("daily", "nightly", "a day", "per day", "every day", "every night", "每天", "每日", "每晚"), _DAY),
    **dict.fromkeys(("weekly", "every week", "once a week", "a week", "per week", "每周", "每星期"), 7 * _DAY),
    **dict.fromkeys(("biweekly", "fortnightly", "every other week", "隔周", "双周"), 14 * _DAY),
    **dict.fromkeys(("monthly", "every month", "once a month", "a month", "per month", "每月", "每个月"), 30 * _DAY),
    **dict.fromkeys(("quarterly", "every quarter", "每季度", "每季"), 90 * _DAY),
    **dict.fromkeys(("yearly", "annually", "a year", "per year", "every year", "once a year", "每年"), 360 * _DAY),
}

_HAN = "[零一二两三四五六七八九十百千]{1,8}"
_COUNT = rf"(?:\d{{1,9}}(?:,\d{{3}}){{0,4}}(?:\.\d{{1,9}}){{0,3}}|(?:{'|'.join(_WORDS)})\b|{_HAN})"
_SMALL = rf"(?:\d\d?|{_HAN})"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?= \d)|(?<=\d )may|(?<=in )may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_UNIT = "|".join(sorted(_UNITS, key=len, reverse=True))
_QUANTITY = re.compile(
    r"(?<![a-z0-9_./周期拜-])(?:"
    r"(?P<iso>\d{4}-\d\d-\d\d)|(?P<quarter>q[1-4])\b"
    rf"|(?:(?P<day_first>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})(?: (?P<day>\d\d?)(?:st|nd|rd|th)?\b)?"
    rf"|(?P<han_month>{_SMALL}) ?月(?: ?(?P<han_day>{_SMALL}) ?[日号])?|(?P<ordinal>\d\d?)(?:st|nd|rd|th)\b"
    rf"|(?:(?P<part>凌晨|早上|上午|中午|下午|傍晚|晚上) ?)?(?P<han_hour>{_SMALL}) ?点(?: ?(?P<past>半|{_SMALL})分?)?"
    r"|(?:(?P<daypart>凌晨|早上|上午|下午|晚上) ?)?(?P<hour>\d\d?)(?::(?P<minute>\d\d)|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b)?"
    r"|(?P<noon>noon|midnight)\b"
    rf"|(?P<period>{'|'.join(_PERIODS)})(?![a-z]|(?<=[周期])[一二三四五六日天])"
    rf"|(?P<every>every |每隔? ?)?(?P<sign>[$€£¥]|nt\$)?v?(?P<count>-?{_COUNT})(?:\.x|x\d+)?"
    r"(?: ?(?P<power>(?:k|m|bn)\b|万|亿|[mb]illion))?"
    rf"(?:[ -]?个?(?P<unit>{_UNIT})s?(?![a-z级])|(?![a-z0-9_])|(?=(?:px|fps|mg|kg|g|ml|km|cm|hz|dpi|rps|qps|p)\b))"
    r")"
)
_MEASURE_WORD = re.compile(" ?[个次人位名台条只杯份行层楼号岁页张间件本家]")


class Quantity(NamedTuple):
    start: int
    end: int
    group: str
    value: str


def _number(written: str) -> float:
    if written in _WORDS:
        return _WORDS[written]
    if written[-1].isdecimal():
        return float(written.replace(",", ""))
    total = digit = 0
    for character in written:
        if character in _POWERS:
            total, digit = total + (digit or 1) * _POWERS[character], 0
        else:
            digit = _DIGITS[character]
    spoken_short = len(written) > 2 and written[-2] in "百千"  # 五千二 is 5,200.
    return total + digit * (_POWERS[written[-2]] // 10 if spoken_short else 1)


def quantities(text: str) -> Iterator[Quantity]:
    """The quantities in a text, which must be in lower case and Simplified characters."""
    for found in _QUANTITY.finditer(text):
        if value := _date(found) or _time(found) or _amount(found):
            yield Quantity(found.start(), found.end(), *value)


def _date(found: re.Match[str]) -> tuple[str, str] | None:
    if found["month"] or found["han_month"]:
        month = _MONTHS.index(found["month"][:3]) + 1 if found["month"] else int(_number(found["han_month"]))
        day = found["day"] or found["day_first"] or found["han_day"]
        return DATE, f"{month}.{_number(day):g}" if day else str(month)
    if found["iso"]:
        return DATE, f"{int(found['iso'][5:7])}.{int(found['iso'][8:])}.{found['iso'][:4]}"
    if found["quarter"]:
        return "quarter", found["quarter"]
    return (NUMBER, found["ordinal"]) if found["ordinal"] else None


def _time(found: re.Match[str]) -> tuple[str, str] | None:
    if found["period"]:
        return PERIOD, str(_PERIODS[found["period"]])
    if found["noon"]:
        return CLOCK, "0.0.p" if found["noon"] == "noon" else "0.0.a"
    if not (found["hour"] or found["han_hour"]) or (found["han_hour"] == "一" and not found["part"]):
        return None
    hour = int(_number(found["hour"] or found["han_hour"]))
    minute = 30 if found["past"] == "半" else int(_number(found["minute"] or found["past"] or "0"))
    part = found["part"] or found["daypart"]
    if found["half"]:
        half = found["half"]
    elif part:
        half = "p" if part in ("中午", "下午", "傍晚", "晚上") else "a"
    else:
        half = "p" if hour > 12 else ""
    # Without the half of the day it is the start of both readings, and so contradicts neither.
    return CLOCK, f"{hour % 12}.{minute}.{half}".rstrip(".")


def _amount(found: re.Match[str]) -> tuple[str, str] | None:
    written = found["count"]
    if not written or (written[0] == "-" and not written[1].isdigit()):
        return None
    is_counted = found["unit"] or found["power"] or _MEASURE_WORD.match(found.string, found.end())
    if not written.isascii() and not is_counted and not re.search(".[十百千]", written):
        return None  # Part of a word.
    if not (found["unit"] or found["sign"] or found["power"]) and written[-1].isdigit():
        return NUMBER, written.replace(",", "")  # As written, since version 3.10 is not 3.1.
    if written.count(".") > 1:
        return None
    if written == "一" and not (found["unit"] or found.string.startswith(("个人", "次"), found.end())):
        return None  # It is only the article, "a".
    group, size = _UNITS.get(found["unit"], ("money" if found["sign"] else NUMBER, 1))
    amount = _number(written) * _POWERS.get(found["power"], 1) * size
    if found["every"]:
        group = PERIOD
    return group, f"{amount:.12g}".replace(".", ",")
