"""The profile's lines in MEMORY.md: who the user is and how they want to be answered. No question matches those."""

import re
from functools import cache
from itertools import dropwhile, takewhile

from indexer.config.templates import LANGUAGES, phrases
from indexer.notes.record import Record
from indexer.notes.region import unstyled
from indexer.text.chinese import simplify

_SAYS_HEALTH = re.compile(r"allerg|intoleran|过敏|不耐", re.IGNORECASE)
OF_THE_USER = re.compile(r"(?:the )?user\b|i\b|my\b|allergic|我|用户|使用者|对", re.IGNORECASE)


@cache
def _headings() -> frozenset[str]:
    return frozenset(phrases(language)["profile"] for language in LANGUAGES)


def is_about_health(text: str) -> bool:
    said = simplify(text)
    return bool(_SAYS_HEALTH.search(said) and OF_THE_USER.match(said))


def line_for(record: Record) -> str:
    """An entry as a line of the profile: whole, and escaped as in its own file."""
    return record.line().rpartition(" <!--")[0]


def profile_in(lines: list[str]) -> list[str]:
    """The profile among the lines of MEMORY.md or of its generated part, with its heading."""
    from_heading = list(dropwhile(lambda line: line not in _headings(), filter(None, map(str.strip, lines))))
    bullets = takewhile(lambda line: unstyled(line).startswith("- "), from_heading[1:])
    return [*from_heading[:1], *bullets]
