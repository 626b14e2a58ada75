"""Works out which blocks each line of cues belongs to now.

A line goes to every block with the text that it was written for. If there is none, it goes to the blocks that hold
most of that text and have no line of their own. A line is never rewritten to follow its passage, so many small edits
add up to a rewriting, and the passage then needs new cues.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from indexer.notes.cue_lines import CueLine
from indexer.notes.model import may_recall
from indexer.search.catalog import Row
from indexer.search.cue_marks import (
    TEXT_HASH_LENGTH,
    marks_of,
    name_hash,
    passage_of_line,
    passage_of_row,
    word_pairs,
)
from indexer.search.segments import Document

_FEWEST_MARKS = 3
_FOUND_NEARBY = 0.55  # Of a line's marks, in the same note or topic.
_FOUND_ELSEWHERE = 0.75  # There, a like passage may well be another one, as in notes that follow a template.
_NEIGHBOURS_TRIED = 2  # A small piece of a passage may hold none of its marks.
_LEAST_COVERED = 0.5  # Of a block. With less, most of it was written after its cues.
_COMMONEST_MARK = 200  # Blocks. A pair such as "of the" cannot say where to look.


class Placed(NamedTuple):
    """The two fields of a `Row` that say what cues it has."""

    cue_lines: str = ""
    has_outgrown_cues: bool = False


def place_cues(
    lines: Mapping[str, CueLine],
    seen_before: set[str],
    rows: Sequence[Row],
    first_new: int,
    had_before: Counter[str],
    document_of: Callable[[int], Document],
) -> list[Placed]:
    """The cues of each row. The rows from `first_new` on are new, and the others still say what they had.

    Reading a block is slow, so a line that was `seen_before` is looked for only in its own blocks and in new ones,
    and not at all while it has as many blocks as it `had_before`.
    """
    own_lines = defaultdict(list)
    for line_id, line in lines.items():
        own_lines[passage_of_line(line)].append(line_id)
    takes_cues = [place for place, row in enumerate(rows) if may_recall(row.kind)]
    placed = [Placed()] * len(rows)
    homeless = set(lines)
    free = []
    for place in takes_cues:
        if exact := own_lines.get(passage_of_row(rows[place])):
            placed[place] = Placed(" ".join(sorted(exact)))
            homeless.difference_update(exact)
        else:
            free.append(place)

    holders = defaultdict(list)
    for place in free:
        for line_id in rows[place].cue_lines.split():
            holders[line_id].append(place)
    settled = {line_id for line_id in homeless if len(holders[line_id]) == had_before[line_id] > 0}
    sought = homeless - settled
    if sought <= seen_before:
        searched = {place for line_id in sought for place in holders[line_id]}
        searched.update(place for place in free if place >= first_new)
    else:
        searched = set(free)
    finder = _Finder(rows, document_of, searched if sought else ())
    found: dict[int, list[str]] = defaultdict(list)
    for line_id in sorted(homeless):
        for place in holders[line_id] if line_id in settled else finder.blocks_of(lines[line_id]):
            found[place].append(line_id)
    run_of = defaultdict(list)
    for place, line_ids in found.items():
        for line_id in line_ids:
            run_of[line_id].append(place)
    for place, line_ids in found.items():
        row, joined = rows[place], " ".join(line_ids)
        if joined == row.cue_lines and settled.issuperset(line_ids):
            placed[place] = Placed(joined, row.has_outgrown_cues)
        else:
            covered = sum(finder.share_covered(lines[line_id], run_of[line_id]) for line_id in line_ids)
            placed[place] = Placed(joined, covered < _LEAST_COVERED)
    return placed


class _Finder:
    """Looks among some blocks for the ones that hold most of a line's passage."""

    def __init__(self, rows: Sequence[Row], document_of: Callable[[int], Document], places: Iterable[int]) -> None:
        self._rows, self._document_of = rows, document_of
        self._pairs: dict[int, set[int]] = {}
        self._in_order = sorted(places, key=lambda place: (rows[place].path, rows[place].start_line, rows[place].id))
        self._with_pair = defaultdict(list)  # These three hold positions in that order.
        self._with_text = defaultdict(list)
        self._of_entry = defaultdict(list)
        for position, place in enumerate(self._in_order):
            if rows[place].record:
                self._of_entry[rows[place].id].append(position)
                continue
            self._with_text[rows[place].twin[:TEXT_HASH_LENGTH]].append(position)
            for pair in self._pairs_of(place):
                self._with_pair[pair].append(position)

    def _pairs_of(self, place: int) -> set[int]:
        if place not in self._pairs:
            self._pairs[place] = word_pairs(self._rows[place], self._document_of(place))
        return self._pairs[place]

    def _row_at(self, position: int) -> Row:
        return self._rows[self._in_order[position]]

    def _is_nearby(self, line: CueLine, position: int) -> bool:
        row = self._row_at(position)
        return bool(line.entry) or name_hash(row.path) == line.note or name_hash(row.topic) == line.topic

    def blocks_of(self, line: CueLine) -> list[int]:
        # A short passage is known by its headings too, and one of those may have been renamed.
        same_text = () if line.entry else self._with_text.get(line.passage[:TEXT_HASH_LENGTH], ())
        if renamed := [position for position in same_text if self._is_nearby(line, position)]:
            return [self._in_order[renamed[0]]]
        marks = marks_of(line)
        if len(marks) < _FEWEST_MARKS:
            return []
        if line.entry:
            counts = {position: len(self._held(marks, position)) for position in self._of_entry.get(line.entry, ())}
        else:
            holders = (self._with_pair.get(mark, ()) for mark in marks)
            counts = Counter(position for some in holders if len(some) <= _COMMONEST_MARK for position in some)
        if not counts:
            return []
        most = max(counts.values())
        equals = sorted(position for position, count in counts.items() if count == most)
        best = next((position for position in equals if self._is_nearby(line, position)), equals[0])
        first, last, held = (best, best, self._held(marks, best)) if line.entry else self._run_around(best, marks)
        needed = _FOUND_NEARBY if self._is_nearby(line, best) else _FOUND_ELSEWHERE
        return self._in_order[first : last + 1] if len(held) >= needed * len(marks) else []

    def _held(self, marks: set[int], position: int) -> set[int]:
        return marks & self._pairs_of(self._in_order[position])

    def _run_around(self, best: int, marks: set[int]) -> tuple[int, int, set[int]]:
        """The first and last of the neighbouring blocks that a passage may have been cut into, and their marks."""
        held, middle = self._held(marks, best), self._row_at(best)
        ends = []
        for step in (-1, 1):
            end = position = best
            while abs(position - end) < _NEIGHBOURS_TRIED and 0 <= position + step < len(self._in_order):
                position += step
                row = self._row_at(position)
                if row.record or (row.path, row.topic) != (middle.path, middle.topic):
                    break
                if further := self._held(marks, position) - held:
                    held, end = held | further, position
            ends.append(end)
        return ends[0], ends[1], held

    def share_covered(self, line: CueLine, places: list[int]) -> float:
        """How much of these blocks was there when the line was written."""
        marks, pairs = marks_of(line), set().union(*map(self._pairs_of, places))
        if not marks or not pairs:
            return 1
        return line.size * len(marks & pairs) / len(marks) / len(pairs)
