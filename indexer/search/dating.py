"""Days and periods as index terms. These start with "@", as no word of a text does."""

from collections.abc import Iterator

from indexer import clock
from indexer.notes.record import Record

_MARK = "@"


def date_term(first: str, last: str) -> str:
    return f"{_MARK}{first}/{last}"


def is_date(term: str) -> bool:
    return term.startswith(_MARK)


def is_day(term: str) -> bool:
    """Whether it is a date term for a single day, and not for a longer period."""
    return is_date(term) and len(set(period_of(term))) == 1


def period_of(term: str) -> tuple[str, str]:
    """The first and the last day of a date term, in ISO 8601."""
    first, _, last = term.removeprefix(_MARK).partition("/")
    return first, last


def mentions_in(text: str) -> Iterator[str]:
    """What is indexed for the days that a text names."""
    from indexer.text.dates import written_days

    for found in written_days(text):
        yield f"{_MARK}{found.year or ''}-{found.month:02}-{found.day:02}"


def mentions_of(day: str) -> tuple[str, str]:
    """What is indexed where a text names this day, with its year and without."""
    return f"{_MARK}{day}", f"{_MARK}{day[4:]}"


def day_of_entry(record: Record) -> str:
    """The day on which an entry happened, or else was stored, or "" if it says neither."""
    stamp = record.happened_at or record.recorded_at
    if not clock.is_fine_stamp(stamp):
        return ""
    # A date that was given without a time is stored as midnight in UTC, and is that day everywhere.
    return stamp[:10] if stamp.endswith("T00:00:00.000Z") else clock.local_day(clock.seconds(stamp))
