"""The profile's lines in MEMORY.md: who the user is and how they want to be answered. No question matches those."""

from functools import cache
from itertools import dropwhile, takewhile

from indexer.config.templates import LANGUAGES, phrases
from indexer.notes.record import Record
from indexer.notes.region import unstyled


@cache
def _headings() -> frozenset[str]:
    return frozenset(phrases(language)["profile"] for language in LANGUAGES)


def line_for(record: Record) -> str:
    """An entry as a line of the profile: whole, and escaped as in its own file."""
    return record.line().rpartition(" <!--")[0]


def profile_in(lines: list[str]) -> list[str]:
    """The profile among the lines of MEMORY.md or of its generated part, with its heading."""
    from_heading = list(dropwhile(lambda line: line not in _headings(), filter(None, map(str.strip, lines))))
    bullets = takewhile(lambda line: unstyled(line).startswith("- "), from_heading[1:])
    return [*from_heading[:1], *bullets]
