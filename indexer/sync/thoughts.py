"""Joins the pieces of a file into whole thoughts: a procedure, a table with its caption, a list with its lead-in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from unicodedata import numeric

from indexer.notes.units import CODE, ITEM, PARAGRAPH, ROW, RULE
from indexer.sync.overflow import INSTRUCTION, POINTER, STANDING, Overflow, Piece
from indexer.text.spans import COMMENT, without_spans

_NUMERALS = "一二三四五六七八九十"
_NAMED_STEP = rf"(?:step|步[驟骤]) ?(\d+|[{_NUMERALS}])|第 ?(\d+|[{_NUMERALS}]) ?步"
_STEP = re.compile(
    rf"[\s*_-]*(?:{_NAMED_STEP}|[(（]?(\d{{1,3}}|[{_NUMERALS}])(?:[.．](?!\d)|[)）、])|([①-⑳]))", re.IGNORECASE
)
_STEP_HEADING = re.compile(rf"\W*(?:{_NAMED_STEP})", re.IGNORECASE)
_PROCEDURE_HEADING = re.compile(r"\b(?:procedure|runbook|checklist|steps|how to)\b|流程|步[驟骤]", re.IGNORECASE)
_LONGEST_CAPTION = 100
_MOST_STEPS = 20  # A longer numbered list of nothing but links is an index.


@dataclass
class Thought:
    """Pieces that belong together. A list of bullets or index lines, and a short topic, can be parted at need."""

    parts: list[list[Piece]]
    lead_in: list[Piece]  # Stays while any part does.

    @property
    def pieces(self) -> list[Piece]:
        return [*self.lead_in, *(piece for part in self.parts for piece in part)]


def thoughts(source: Overflow, short: float) -> list[Thought]:
    """All the pieces of a file, in its order. A topic of at most `short` characters is one thought."""
    found = []
    procedures = _procedures(source)
    for (procedure, _), members in groupby(source.pieces, key=lambda piece: _run_of(piece, procedures)):
        pieces = list(members)
        if procedure:
            found.append(Thought([pieces], []))
        else:
            found += [_divided(source, group) for group in _groups(source, pieces)]
    joined = []
    for outermost, of_topic in groupby(found, key=lambda thought: source.ancestry(thought.parts[0][0].section)[:1]):
        run = list(of_topic)
        pieces = [piece for thought in run for piece in thought.pieces]
        if outermost and len(run) > 1 and chars_in(source, pieces) <= short and POINTER not in {p.rank for p in pieces}:
            joined.append(Thought([part for one in run for part in ([one.pieces] if one.lead_in else one.parts)], []))
        else:
            joined += run
    return joined


def chars_in(source: Overflow, pieces: Iterable[Piece]) -> int:
    return sum(len(line) for piece in pieces for line in source.bare[piece.start : piece.end])


def has_words(source: Overflow, piece: Piece) -> bool:
    return any(map(str.isalnum, without_spans(source.said(piece), COMMENT)))


def _procedures(source: Overflow) -> dict[int, int]:
    """For each section of a procedure whose steps are headings, the number of the procedure's first section."""
    firsts: dict[int, int] = {}
    for number, spot in enumerate(source.placed):
        parent, heading = source.parents[number], spot.section.heading
        if parent in firsts:
            firsts[number] = firsts[parent]
        elif _PROCEDURE_HEADING.search(heading) and source.parents[number + 1 : number + 2] == [number]:
            firsts[number] = number
        elif _STEP_HEADING.match(heading) or (spot.subheadings and _STEP.match(heading)):
            firsts[number] = firsts.get(number - 1, number)
    return firsts


def _run_of(piece: Piece, procedures: dict[int, int]) -> tuple[bool, int]:
    return piece.section in procedures, procedures.get(piece.section, piece.section)


def _step_of(source: Overflow, piece: Piece) -> int | None:
    """The number that a piece starts with, if it is a step or a numbered item."""
    found = (
        _STEP.match(source.bare[piece.start]) if piece.kind in (ITEM, PARAGRAPH) and piece.end > piece.start else None
    )
    if not found:
        return None
    written = next(filter(None, found.groups()))
    return int(written[:9]) if written.isdecimal() else int(numeric(written))


def _groups(source: Overflow, pieces: list[Piece]) -> list[list[Piece]]:
    """One section's pieces, cut wherever a new thought starts."""
    groups: list[list[Piece]] = []
    group_with_steps = None
    for piece in pieces:
        step = _step_of(source, piece)
        if groups and _goes_on(source, groups[-1], piece):
            groups[-1].append(piece)
        elif step is not None and step > 1 and group_with_steps is not None:
            # What stands between two steps belongs to the earlier one.
            between = [one for group in groups[group_with_steps + 1 :] for one in group]
            del groups[group_with_steps + 1 :]
            groups[-1] += [*between, piece]
        else:
            groups.append([piece])
        if step is not None:
            group_with_steps = len(groups) - 1
    return groups


def _goes_on(source: Overflow, group: list[Piece], piece: Piece) -> bool:
    """Whether a piece continues the thought that a group has begun."""
    last = group[-1]
    if piece.kind in (CODE, RULE):
        return True
    if last.kind == piece.kind == ROW:
        return last.header == piece.header
    if last.kind == piece.kind == ITEM:
        return _is_numbered(source, last) == _is_numbered(source, piece)
    return last.kind == PARAGRAPH and _leads_into(source, last, piece)


def _is_numbered(source: Overflow, item: Piece) -> bool:
    return source.bare[item.start].lstrip()[:1].isdigit()


def _leads_into(source: Overflow, paragraph: Piece, piece: Piece) -> bool:
    """Whether a paragraph announces what follows: by a colon, as a caption, or as a step above its details."""
    text = source.said(paragraph).rstrip("*_ ")
    if text.endswith((":", "：")):
        return True
    is_caption = len(text) <= _LONGEST_CAPTION and not text.endswith((".", "。", "!", "！", "-->"))
    return piece.kind in (ITEM, ROW) and (is_caption or _step_of(source, paragraph) is not None)


def _divided(source: Overflow, group: list[Piece]) -> Thought:
    """A group as a thought: with a part for each item if those stand alone, and else with one part."""
    first = next((place for place, piece in enumerate(group) if piece.kind in (ITEM, ROW)), len(group))
    lead_in, rest = group[:first], group[first:]
    items = [piece for piece in rest if piece.kind in (ITEM, ROW)]
    pointers = sum(piece.rank == POINTER for piece in items)
    is_index = pointers * 2 > len(items)
    is_procedure = any(_step_of(source, piece) is not None for piece in group) and not (
        is_index and len(items) > _MOST_STEPS
    )
    is_table = any(piece.kind == ROW for piece in items) and not is_index
    is_one_rule = not is_index and any(piece.rank in (INSTRUCTION, STANDING) for piece in lead_in)
    if not items or is_procedure or is_table or (is_one_rule and len(items) <= _MOST_STEPS):
        return Thought([group], [])
    parts: list[list[Piece]] = []
    for piece in rest:
        if piece.kind in (ITEM, ROW):
            parts.append([piece])
        else:
            parts[-1].append(piece)
    return Thought(parts, lead_in)
