"""A parsed note, its blocks and their kinds, and the dates in its name and headings."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from indexer import clock
from indexer.notes.branches import Branches
from indexer.notes.record import Record, outranked

# Kinds of block. Plain strings, since the search catalog stores them.
WRITTEN = "written"
PROMOTED = "promoted"  # A fragment that a host copied into MEMORY.md.
MACHINE = "machine"  # Heartbeats, dream reports and transcripts.
POINTER = "pointer"  # A hand-written index line.
LABEL = "label"  # A heading with nothing under it, front matter, or text that is struck out or superseded.
RETIRED = "retired"  # An entry that no longer holds. Only its id finds it.

CONTENT_KINDS = (WRITTEN, PROMOTED)  # Only these make a topic worth listing and counting.

BETWEEN_HEADINGS = " › "

_YEAR_FIRST = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:(?:[-_./]| ?年 ?)(\d\d?)(?:[-_./]| ?月 ?)(\d\d?)|(\d\d)(\d\d))(?!\d)"
)
_DATES_TRIED = 10
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR_LAST = re.compile(
    rf"(?<![a-z\d])(?:\d\d?(?:st|nd|rd|th)?[-_ ]{_MONTH}|{_MONTH}[-_ ]\d\d?(?:st|nd|rd|th)?"
    r"|\d\d?[-_./]\d\d?(?=[-_./])),?[-_./ ]"
    r"(?:19|20)\d\d(?!\d)",
    re.IGNORECASE,
)
_BARE_DATE = re.compile(
    r"(?>(?:[\W\d_年月日號号]|(?:星期|週|周)[一二三四五六日天]|(?<=\d)(?:st|nd|rd|th)|"
    r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b|"
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|"
    r"oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|daily|notes?|log|memory|session|utc|[ap]m)\b)+)",
    re.IGNORECASE,
)


class Block(NamedTuple):
    topic: str
    subheadings: str  # The headings between the topic and the text, joined by " › ".
    context: str  # Further words that describe the whole note.
    text: str  # With secrets masked and "\n" line ends.
    start_line: int
    end_line: int
    kind: str
    date: str
    target: str  # What a pointer points to.
    former: str = ""  # The H2 or title that it stands under, if its topic has another name.
    record: Record | None = None  # Of an entry.

    @property
    def id(self) -> str:
        return self.record.id if self.record else short_hash(f"{self.former or self.topic}\0{self.text}")


@dataclass
class Note:
    path: str
    date: str = ""
    private: bool = False
    name: str = ""  # The topic of the text under its title.
    description: str = ""
    tags: str = ""  # Its front matter's tags, aliases and keywords.
    branch: str = ""  # Empty for a note that all branches share.
    imported_from: str = ""
    blocks: list[Block] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def short_hash(text: str) -> str:
    return blake2b(text.encode("utf-8", "replace"), digest_size=6).hexdigest()


def may_recall(kind: str) -> bool:
    """Whether a block of this kind may be put into a prompt. Search finds labels as well."""
    return kind not in (LABEL, RETIRED)


def unshared_blocks(notes: Collection[Note]) -> set[tuple[str, int]]:
    """The path and first line of each block that does not hold on every open branch, or loses to another version."""
    records = {(note.path, block.start_line): block.record for note in notes for block in note.blocks if block.record}
    losers = outranked(list(records.values()))
    winners = {key: record for place, (key, record) in enumerate(records.items()) if place not in losers}
    branches = Branches(winners.values())
    unshared = records.keys() - branches.shared(winners)
    for note in notes:
        if note.branch and not branches.is_shared(note.branch):
            unshared.update((note.path, block.start_line) for block in note.blocks)
    return unshared


def is_bare_date(topic: str) -> bool:
    """Whether a name is only a date, perhaps with a weekday or a word such as "notes", and so has no subject."""
    return bool(re.search(r"\d{4}|\d[-/.月]\d", topic) and _BARE_DATE.fullmatch(topic))


def find_date(text: str) -> str:
    """The first date in a text as ISO 8601, or "". One whose day and month could be swapped is passed over."""
    spelled = [(m.start(), f"{m[1]}-{m[2] or m[4]}-{m[3] or m[5]}") for m in _YEAR_FIRST.finditer(text)]
    spelled += [(m.start(), re.sub("[-_]", " ", m[0])) for m in _YEAR_LAST.finditer(text)]
    for _, candidate in sorted(spelled)[:_DATES_TRIED]:
        if stamp := clock.read_time(candidate):
            return stamp[:10]
    return ""


def without_dates(text: str) -> str:
    return _YEAR_LAST.sub("", _YEAR_FIRST.sub("", text)) if find_date(text) else text


def is_unclear_date(text: str) -> bool:
    """Whether a text seems to give a date, but that is impossible or could mean two days."""
    return (
        not find_date(text)
        and bool(_YEAR_FIRST.search(text) or _YEAR_LAST.search(text))
        and not re.search(r"\d{8}", text)
    )
