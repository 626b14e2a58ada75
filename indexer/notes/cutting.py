"""Cuts the body of one section into passages."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple
from zlib import crc32

from indexer.notes import host_text
from indexer.notes.links import pointer_target
from indexer.notes.model import MACHINE, POINTER, PROMOTED, RETIRED, WRITTEN
from indexer.notes.outline import find_verbatim
from indexer.notes.record import Record, masked
from indexer.notes.record_finding import find_records, may_hold_entries
from indexer.notes.units import CODE, ITEM, PARAGRAPH, ROW, RULE, Unit, units
from indexer.text.secrets import mask
from indexer.text.size import width

_DIVIDER = re.compile(r"^ {0,3}(?:§|(?>(?:[-*_][ \t]*+){3,}))[ \t]*$", re.MULTILINE)
_FINER_CUTS = tuple(map(re.compile, (r"\n(?= {0,4}[-*+\d])", r"\n", r"[.!?] +|[。！？；]", r"[,;] +|[，、]", r"\s+")))
_WRAPPED_ON = re.compile(r"\s++(?![-*+] |\d+[.)] |[`~]{3})")  # A bullet's next line, where a formatter has wrapped it.
_MOST_WRAPS = 4  # A longer bullet is a note that starts with a link.


class Passage(NamedTuple):
    text: str
    start: int  # Lines within the section's body, from 0, inclusive.
    end: int
    kind: str
    target: str = ""
    record: Record | None = None


def cut(body: str, limit: int, with_pointers: bool, label: str = "") -> list[Passage]:
    """The passages of a section's body, with secrets masked. Each entry is one passage, whatever its size.

    `label` is the section's heading, if that announces a secret.
    """
    if not may_hold_entries(body):
        return _cut_prose(body, limit, with_pointers, label)
    lines = body.split("\n")
    passages: list[Passage] = []
    position = 0

    def prose_up_to(end: int) -> None:
        if position < end:
            found = _cut_prose("\n".join(lines[position:end]), limit, with_pointers, label)
            passages.extend(p._replace(start=p.start + position, end=p.end + position) for p in found)

    for written, start, end, _ in find_records(lines, find_verbatim(lines).lines):
        prose_up_to(start)
        record, position = masked(written), end
        # An untrusted entry is indexed, since another branch may trust it. Each view leaves out its own.
        if_trusted = record.changed(contradicts=()) if record.contradicts else record
        kind = WRITTEN if if_trusted.holds else RETIRED
        passages.append(Passage(f"- {' '.join(record.content.split())}", start, end - 1, kind, "", record))
    prose_up_to(len(lines))
    return passages


def _cut_prose(body: str, limit: int, with_pointers: bool, label: str) -> list[Passage]:
    text = mask(f"# {label}\n{body}").partition("\n")[2] if label else mask(body)
    if with_pointers or width(text) > limit or _DIVIDER.search(text) or any(hint in text for hint in host_text.HINTS):
        return list(_Cutter(text, limit, with_pointers).passages())
    start = len(text) - len(text.lstrip())
    first = text.count("\n", 0, start)
    whole = text[text.rfind("\n", 0, start) + 1 :].rstrip()
    return [Passage(whole, first, first + whole.count("\n"), WRITTEN)] if whole else []


class _Cutter:
    """Cuts prose that is too long, or too mixed, to be one passage."""

    def __init__(self, text: str, limit: int, with_pointers: bool) -> None:
        self.text, self.limit, self.with_pointers = text, limit, with_pointers
        self.lines = text.split("\n")
        self.offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.units = units(self.lines)
        self.starts = [self.offsets[unit.start] for unit in self.units]

    def passages(self) -> Iterator[Passage]:
        for (kind, target, _), members in groupby(self._classified(), key=lambda pair: pair[0]):
            group = [unit for _, unit in members]
            for start, end in self._ranges(self.offsets[group[0].start], self.offsets[group[-1].end]):
                yield from self._passage(start, end, kind, target)

    def _classified(self) -> Iterator[tuple[tuple[str, str, int], Unit]]:
        """Each unit with a key. Neighbours with equal keys may share a passage."""
        run = 0  # Raised wherever a new passage must start.
        in_report = False
        for unit in self.units:
            text = self.text[self.offsets[unit.start] : self.offsets[unit.end]]
            if unit.kind == RULE:
                run += 1
                if not any(map(str.isalnum, text)):
                    continue
            kind, target = WRITTEN, ""
            if in_report or any(hint in text for hint in host_text.HINTS):
                promoted = host_text.is_promotion(text)
                if not promoted and "<!-- openclaw:dreaming" in text:
                    in_report = text.rfind(":start -->") > text.rfind(":end -->")
                if in_report or host_text.is_report(text):
                    kind = MACHINE
                elif promoted:
                    kind = PROMOTED
                    run += 1
            if kind == WRITTEN and self.with_pointers and (target := pointer_of(self.lines, unit)):
                kind = POINTER
                run += 1
            yield (kind, target, run), unit

    def _header(self, start: int) -> str:
        """The head of the table that an offset lies in the middle of."""
        unit = self.units[bisect_right(self.starts, start) - 1]
        if unit.kind != ROW or start < self.offsets[unit.header + 2]:
            return ""
        first = self.offsets[unit.header]
        header = self.text[first : min(self.offsets[unit.header + 2], first + self.limit)]
        return header if width(header) < self.limit // 2 else ""

    def _ranges(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        pending = [(start, end)]
        while pending:
            start, end = pending.pop()
            if end - start <= 2 * self.limit:
                size = width(self.text[start:end].strip()) + width(self._header(start))
                if size <= self.limit:
                    yield start, end
                    continue
            middle = self._best_cut(start, end)
            pending += [(middle, end), (start, middle)]

    def _best_cut(self, start: int, end: int) -> int:
        """The offset at which to split a range.

        It is chosen by content, not by counting from the top, so that an edit moves no cut but those next to it.
        """
        low, high = start + (end - start) // 4, end - (end - start) // 4
        first, last = bisect_right(self.starts, start), bisect_left(self.starts, end)
        central = range(max(first, bisect_left(self.starts, low)), min(last, bisect_right(self.starts, high)))
        if central:
            best = max(central, key=lambda number: (self._strength(number), self._tie_breaker(self.starts[number])))
            return self.starts[best]
        outer = [self.starts[n] for n in range(first, last) if self._strength(n)]
        if outer:
            return min(outer, key=lambda offset: abs(2 * offset - start - end))
        for pattern in _FINER_CUTS:
            if offsets := [found.end() for found in pattern.finditer(self.text, low, high)]:
                return max(offsets, key=self._tie_breaker)
        return (start + end) // 2

    def _strength(self, number: int) -> int:
        """How good a place the start of a unit is for a cut, from 0 to 2."""
        previous, unit = self.units[number - 1], self.units[number]
        if previous.kind == PARAGRAPH and unit.kind != PARAGRAPH:
            return 0  # It introduces the list, table or code.
        return 1 if previous.kind == unit.kind and unit.kind in (ITEM, ROW) else 2

    def _tie_breaker(self, offset: int) -> int:
        return crc32(self.text[offset : offset + 32].encode("utf-8", "replace"))

    def _passage(self, start: int, end: int, kind: str, target: str) -> Iterator[Passage]:
        piece = self.text[start:end].rstrip()
        blank = piece.rfind("\n", 0, len(piece) - len(piece.lstrip())) + 1
        if piece:
            first = bisect_right(self.offsets, start + blank) - 1
            piece = piece[blank:]
            yield Passage(self._header(start) + piece, first, first + piece.count("\n"), kind, target)


def pointer_of(lines: list[str], unit: Unit) -> str:
    """What a unit points to if it is a hand-written index line. Empty for any other unit."""
    if unit.kind == CODE:
        return ""
    if unit.kind == ROW:
        row = max(unit.start, unit.header + 2)
        return pointer_target(lines[row], lines[unit.header]) if row < unit.end else ""
    own = [line for line in lines[unit.start : unit.end] if line.strip() and not line.startswith("<!--")]
    if own and all(map(_WRAPPED_ON.match, own[1:])) and (len(own) == 1 or unit.kind == ITEM):
        return pointer_target(" ".join([own[0], *map(str.strip, own[1:])])) if len(own) <= _MOST_WRAPS else ""
    return ""
