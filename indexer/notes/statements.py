"""The single statements in hand-written text: a sentence of a bullet or paragraph, or a row of a table."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from indexer.notes.outline import find_verbatim
from indexer.text.spans import COMMENT, STRUCK, without_spans

_OPENER = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+")
_NO_PROSE = re.compile(r"\s*+(?:$|#|<!--|§|[-*_=]{3}|\|?[ :|-]+$)")
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\be\.g)(?<!\bi\.e)(?<!\bDr)(?<!\bvs)[.!?](?=\s+[^\sa-z])|[。！？](?![」』”）)])"
)
_STRUCK = re.compile(r"~~(?>(?:[^~]|~(?!~))+)~~")
TABLE_HEAD = re.compile(r"^[ \t]*(\|.*)\n[ :|-]+$", re.MULTILINE)
_FARTHEST_HEAD = 20_000
_LINE_BREAK = re.compile(r"(?<!\s)\s*\n[\s>]*")


class Statement(NamedTuple):
    text: str  # On one line.
    start: int  # Offsets into the lines, joined by "\n".
    end: int
    unit_start: int  # Of the bullet, paragraph or row that it is in.
    unit_end: int
    bullet: str  # Empty unless the unit is a bullet.
    is_whole: bool  # It is the only statement of its unit.
    verbatim: str  # With what is struck out or commented, and only its line breaks gone.


def statements(text: str) -> list[Statement]:
    found = []
    for start, end in _units(text.split("\n")):
        unit = text[start:end]
        opener = _OPENER.match(unit)
        bullet = opener[0] if opener else ""
        lead = len(bullet or unit[: len(unit) - len(unit.lstrip("> "))])
        is_row = unit.lstrip().startswith("|")
        ends = [] if is_row else [stop.end() for stop in _SENTENCE_END.finditer(_blanked(unit), lead)]
        spans = [(first, last) for first, last in pairwise([lead, *ends, len(unit)]) if unit[first:last].strip()]
        for first, last in spans:
            said = " ".join(without_spans(unit[first:last], STRUCK, COMMENT).split())
            if is_row:
                said = ": ".join(filter(None, map(str.strip, said.split("|"))))
            if any(map(str.isalnum, said)):
                verbatim = said if is_row else _LINE_BREAK.sub(" ", unit[first:last].strip())
                found.append(
                    Statement(said, start + first, start + last, start, end, bullet, len(spans) == 1, verbatim)
                )
    return found


def _blanked(unit: str) -> str:
    """A unit with capitals in place of what is struck out, so that no sentence ends between two marks."""
    return _STRUCK.sub(lambda struck: "X" * len(struck[0]), unit) if "~~" in unit else unit


def _units(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The offsets at which each bullet, paragraph and table row starts and ends."""
    verbatim = find_verbatim(lines).lines
    start, offset = None, 0
    for number, line in enumerate(lines):
        is_header = "|" in line and bool(re.fullmatch(r"[ :-]*\|[ :|-]+", "".join(lines[number + 1 : number + 2])))
        is_prose = not (number in verbatim or is_header or _NO_PROSE.match(line))
        if start is not None and (not is_prose or _starts_unit(line, lines[number - 1])):
            yield start, offset - 1
            start = None
        if is_prose and start is None:
            start = offset
        offset += len(line) + 1
    if start is not None:
        yield start, offset - 1


def _starts_unit(line: str, above: str) -> bool:
    """Whether a line of prose is a bullet or a row, or follows a row."""
    return bool(_OPENER.match(line)) or line.lstrip().startswith("|") or above.lstrip().startswith("|")


def whole_units(text: str) -> list[str]:
    """Each paragraph, each bullet with those under it, and each row with its table's column names, on one line."""
    units: list[list[str]] = []  # What each says, and then what the bullets under it say.
    heads = list(TABLE_HEAD.finditer(text))
    depth = None
    for start, group in groupby(statements(text), key=lambda statement: statement.unit_start):
        own = list(group)
        bullet, written = own[0].bullet, text[start : own[0].unit_end]
        said = " ".join(statement.verbatim for statement in own)
        if bullet.lstrip()[:1].isdigit():  # A step keeps its number.
            said = bullet.lstrip() + said
        indent = len(bullet) - len(bullet.lstrip())
        if bullet and depth is not None and indent > depth:
            units[-1].append(said)
            continue
        depth = indent if bullet else None
        if written.lstrip().startswith("|"):
            said = _with_column_names(written, start, heads) or said
        units.append([said])
    return [_with_children(*unit) for unit in units]


def _with_column_names(row: str, offset: int, heads: list[re.Match[str]]) -> str:
    """A table's row as "name: cell; name: cell". Empty if no head stands near enough above it."""
    above = bisect_right(heads, offset, key=re.Match.end)
    if not above or heads[above - 1].start() < offset - _FARTHEST_HEAD:
        return ""
    cells = zip(_cells(heads[above - 1][1]), _cells(row), strict=False)
    return "; ".join(f"{name}: {cell}" for name, cell in cells if cell)


def _with_children(parent: str, *children: str) -> str:
    if not children:
        return parent
    return f"{parent.rstrip(':：')}: " + "; ".join([*(child.rstrip(":：") for child in children[:-1]), children[-1]])


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip().strip("|").split("|")]
