"""The time of day, and writing and reading dates. Tests replace `now`."""

import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import re
    from datetime import datetime

_MONTHS = "JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC"


def now() -> float:
    return time.time()


def stamp(seconds: float | None = None) -> str:
    """A moment, by default now, as UTC in ISO 8601, which sorts as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now() if seconds is None else seconds))


def local_day(seconds: float | None = None) -> str:
    """The date on the user's own calendar, which is what names a daily note."""
    try:
        return time.strftime("%Y-%m-%d", time.localtime(now() if seconds is None else seconds))
    except (OverflowError, OSError):  # Windows has no local time before 1970.
        return ""


def fine_stamp(seconds: float | None = None) -> str:
    """A stamp with milliseconds, for what must stay in order within a second."""
    whole, rest = divmod(round(1000 * (now() if seconds is None else seconds)), 1000)
    return f"{stamp(whole)[:-1]}.{rest:03}Z"


def seconds(written: str) -> float:
    """A stamp, or the start of a day, in seconds since 1970. Any other text gives 0, and so counts as long ago."""
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(written)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return 0


def is_fine_stamp(text: str) -> bool:
    return len(text) == 24 and text[4:20:3] == "--T::." and text[-1] == "Z" and text[20:23].isdigit()


def read_time(typed: str) -> str:
    """A date or time in any usual spelling, as a fine stamp. Empty if it is no date, or could mean two."""
    import re
    from datetime import UTC, datetime

    if is_fine_stamp(typed):
        try:  # Spelled as we write it, so it needs only checking.
            datetime.fromisoformat(typed)
        except ValueError:
            return ""
        return typed
    spelled = re.sub(
        r"^(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?: ?[日號号] ?(?=(\d)?))?",
        _as_iso_date,
        typed.strip().upper().replace(" ON ", " "),
    )
    try:
        moment = _parsed(spelled)
        if moment.tzinfo:
            moment = moment.astimezone(UTC)
    except (ValueError, OverflowError):
        return ""
    return f"{moment.isoformat(timespec='milliseconds')[:23]}Z"


def _as_iso_date(found: "re.Match[str]") -> str:
    year, month, day, digit_after = found.groups()
    date = f"{year}-{month:0>2}-{day:0>2}"
    return f"{date} " if digit_after else date  # In 28日9:05, only the 日 parted the day from the time.


def _parsed(text: str) -> "datetime":
    import re
    from datetime import datetime

    try:
        return datetime.fromisoformat(text)
    except ValueError:
        # Without a whole year it is no date, and a zone's name such as CST can mean several.
        if (
            len(text) > 60
            or not re.search(r"(?<!\d)\d{4}(?!\d)", text)
            or re.search(rf"(?::\d\d(?:[.,]\d+)?|\d ?[AP]M)\s*\(?(?!UTC|GMT|[AP]M\b|Z\b|{_MONTHS})[A-Z]+", text)
        ):
            raise
    from dateutil import parser

    text = re.sub(r"(?:UTC|GMT) ?(?=[-+]\d)", "", text)  # dateutil would read GMT+8 as POSIX does, eight hours west.

    # Read twice with opposite guesses. What is left to guess makes the two differ.
    is_year_first = text[:4].isdigit()
    one = parser.parse(text, default=datetime(2000, 1, 1), dayfirst=False)
    other = parser.parse(text, default=datetime(2004, 3, 3), dayfirst=not is_year_first)
    if one != other or (is_year_first and text[5:7].isdigit() and int(text[5:7]) > 12):
        raise ValueError("unclear")
    return one
