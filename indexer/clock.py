"""The one source of the time of day. Tests replace `now`."""

import time


def now() -> float:
    return time.time()


def stamp(seconds: float | None = None) -> str:
    """UTC in ISO 8601, which sorts as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now() if seconds is None else seconds))


def fine_stamp(seconds: float | None = None) -> str:
    """With milliseconds, for what must stay in order within a second."""
    whole, rest = divmod(round(1000 * (now() if seconds is None else seconds)), 1000)
    return f"{stamp(whole)[:-1]}.{rest:03}Z"


def seconds(written: str) -> float:
    """The moment of a stamp, or the start of a day. Anything else counts as long ago."""
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(written)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return 0


def read_time(typed: str) -> str:
    """A year-first date or time in any usual spelling, as a fine stamp. Empty if it is none."""
    import re
    from datetime import UTC, datetime

    if len(typed) == 24 and typed[4:20:3] == "--T::." and typed[-1] == "Z" and typed[20:23].isdigit():
        try:  # Spelled as we write it, so it needs only checking.
            datetime.fromisoformat(typed)
        except ValueError:
            return ""
        return typed
    spelled = re.sub(
        r"^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)[日號号]?",
        lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}",
        typed.strip().upper(),
    )
    try:
        moment = datetime.fromisoformat(spelled)
        return f"{(moment.astimezone(UTC) if moment.tzinfo else moment).isoformat(timespec='milliseconds')[:23]}Z"
    except (ValueError, OverflowError):
        return ""
