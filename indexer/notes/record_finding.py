"""Finds which lines of a file are entries. `record.py` reads what each one says."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from indexer.notes.record import BULLET, Record, read_record

_OPENING = re.compile(r"<!--\s*(?i:memidx):?(?:\s+\w+\s*=|\s*$)")
_LINES_OF_A_COMMENT = 20


class Located(NamedTuple):
    """A record, and the lines of a file that it was read from."""

    record: Record
    start: int
    end: int  # Lines count from 0, and the end is exclusive.
    bullet: str


def may_hold_entries(text: str) -> bool:
    return "memidx" in text or "Memidx" in text or "MEMIDX" in text


def find_records(lines: Sequence[str], verbatim: Collection[int]) -> Iterator[Located]:
    """The entries among lines that are given without their ends. Those numbered in `verbatim` are passed over.

    A formatter may have wrapped an entry anywhere, even inside its comment.
    """
    previous_end = 0
    for number, line in enumerate(lines):
        if not may_hold_entries(line) or number in verbatim or number < previous_end:
            continue
        opening = _OPENING.search(line if "<!--" in line else f"{lines[number - 1][-4:]} {line}")
        if not opening or _is_example(line, opening.start()):
            continue
        start = _first_line(lines, number, previous_end)
        end = _end_line(lines, number, in_comment="-->" not in line[opening.start() :])
        text = line if end - start == 1 else " ".join([lines[start].rstrip(), *map(str.strip, lines[start + 1 : end])])
        if found := read_record(text):
            record, bullet = found
            previous_end = end
            yield Located(record, start, end, bullet)
        else:
            previous_end = number + 1  # A damaged entry is no part of the next.


def _first_line(lines: Sequence[str], number: int, earliest: int) -> int:
    """The line with the bullet of the entry whose comment opens on line `number`. Without a bullet, that line."""
    start = number
    while start > earliest and not BULLET.match(lines[start]) and _is_prose(lines[start - 1]):
        start -= 1
    return start if BULLET.match(lines[start]) else number


def _end_line(lines: Sequence[str], number: int, in_comment: bool) -> int:
    """The line after the entry whose comment opens on line `number`."""
    end = number + 1
    while end < min(len(lines), number + _LINES_OF_A_COMMENT) and _goes_on(lines[end], in_comment):
        if "-->" in lines[end]:
            in_comment = False
        end += 1
    return end


def _goes_on(line: str, in_comment: bool) -> bool:
    if not _is_prose(line) or BULLET.match(line) or "<!--" in line:
        return False
    return in_comment or (line[0].isspace() and line.lstrip()[0] not in "`~>|")


def _is_prose(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _is_example(line: str, opening: int) -> bool:
    """Whether the comment stands in a code span, a quotation, a heading or a table."""
    return line.lstrip()[0] in "#>|" or (line.count("`", 0, opening) % 2 == 1 and "`" in line.rpartition("-->")[2])
