"""The single statements in hand-written text: a sentence of a bullet or paragraph, or a row of a table."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from indexer.notes.outline import find_verbatim

_OPENER = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+")
_NO_PROSE = re.compile(r"\s*(?:$|#|<!--|§|[-*_=]{3}|\|?[ :|-]+$)")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\be\.g)(?<!\bi\.e)(?<!\bDr)(?<!\bvs)[.!?](?=\s+[^\sa-z])|[。！？](?![」』”）)])"
)
_STRUCK = re.compile(r"~~.*?~~|<!--.*?-->", re.DOTALL)


class Statement(NamedTuple):
    text: str  # On one line.
    start: int  # Offsets into the lines, joined by "\n".
    end: int
    unit_start: int  # Of the bullet, paragraph or row that it is in.
    unit_end: int
    bullet: str  # Empty unless the unit is a bullet.
    is_whole: bool
    verbatim: str  # With what is struck out or commented, and only its line breaks gone.


def statements(text: str) -> list[Statement]:
    found = []
    for start, end in _units(text.split("\n")):
        unit = text[start:end]
        opener = _OPENER.match(unit)
        bullet = opener[0] if opener else ""
        lead = len(bullet or unit[: len(unit) - len(unit.lstrip("> "))])
        is_row = unit.lstrip().startswith("|")
        ends = [] if is_row else [stop.end() for stop in _SENTENCE_END.finditer(unit, lead)]
        spans = [(a, b) for a, b in zip([lead, *ends], [*ends, len(unit)], strict=True) if unit[a:b].strip()]
        for first, last in spans:
            said = " ".join(_STRUCK.sub("", unit[first:last]).split())
            said = ": ".join(filter(None, map(str.strip, said.split("|")))) if is_row else said
            if any(map(str.isalnum, said)):
                verbatim = said if is_row else re.sub(r"\s*\n[\s>]*", " ", unit[first:last].strip())
                found.append(
                    Statement(said, start + first, start + last, start, end, bullet, len(spans) == 1, verbatim)
                )
    return found


def _units(lines: list[str]) -> Iterator[tuple[int, int]]:
    verbatim = find_verbatim(lines).lines
    start, offset = None, 0
    for number, line in enumerate(lines):
        is_header = "|" in line and bool(re.fullmatch(r"[ :|-]*\|[ :|-]+", "".join(lines[number + 1 : number + 2])))
        is_prose = not (number in verbatim or is_header or _NO_PROSE.match(line))
        if start is not None and (
            not is_prose or _OPENER.match(line) or "|" in (line.lstrip()[0], lines[number - 1].lstrip()[0])
        ):
            yield start, offset - 1
            start = None
        if is_prose and start is None:
            start = offset
        offset += len(line) + 1
    if start is not None:
        yield start, offset - 1


def whole_units(text: str) -> list[str]:
    """Each bullet, paragraph and row, on one line."""
    found = groupby(statements(text), key=lambda statement: statement.unit_start)
    return [" ".join(statement.verbatim for statement in own) for _, own in found]
