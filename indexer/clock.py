"""The one source of the time of day. Tests replace `now`."""

import time


def now() -> float:
    return time.time()


def stamp(seconds: float | None = None) -> str:
    """UTC in ISO 8601, which sorts as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now() if seconds is None else seconds))
