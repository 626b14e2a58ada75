"""The one source of the time of day. Tests replace `now`."""

import time


def now() -> float:
    return time.time()


def stamp(seconds: float | None = None) -> str:
    """UTC in ISO 8601, which sorts as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now() if seconds is None else seconds))


def seconds(written: str) -> float:
    """The moment of a stamp, or the start of a day. Anything else counts as long ago."""
    from datetime import UTC, datetime

    try:
        return datetime.fromisoformat(written).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return 0
