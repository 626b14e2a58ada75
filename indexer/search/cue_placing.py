"""Works out which blocks each line of cues belongs to now.

A line goes to every block with the text that it was written for. If there is none, it goes to the blocks that hold
most of that text and have no line of their own. Its marks are never renewed, so many small edits add up to a
rewriting, and the passage then needs new cues.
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
    struck_hash,
    word_pairs,
)
from indexer.search.segments import Document

_FEWEST_MARKS = 3
_FOUND_NEARBY = 0.5  # Of a line's marks, in the same note or topic.
_FOUND_ELSEWHERE = 0.75  # There, a like passage may well be another one, as in notes that follow a template.
_NEIGHBOURS_TRIED = 2  # A small piece of a passage may hold none of its marks.
_LEAST_COVERED = 0.5  # Of a block. With less, most of it was written after its cues.
_COMMONEST_MARK = 200  # Blocks. A pair such as "of the" cannot say where to look.


class Placed(NamedTuple):
    """The two fields of a `Row` that say what cues it has."""

    cue_lines: str = ""
    wants_more_cues: bool = False


class Blocks(NamedTuple):
    """The blocks to place cues on, each known by its place in `rows`."""

    rows: Sequence[Row]
    first_new: int  # The rows from here on are new. The others still say what cues they had.
    document_of: Callable[[int], Document]


def place_cues(
    lines: Mapping[str, CueLine], blocks: Blocks, had_before: Mapping[str, int], withheld_notes: set[str]
) -> list[Placed]:
    """The cues of each row. `had_before` has the number of blocks of each line that the last update knew."""
    own_lines = defaultdict(list)
    for line_id, line in lines.items():
        if not line.void:
            own_lines[passage_of_line(line)].append(line_id)
    placed = [Placed()] * len(blocks.rows)
    homeless = {line_id: lines[line_id] for line_ids in own_lines.values() for line_id in line_ids}
    free = []
    for place, row in enumerate(blocks.rows):
        exact = own_lines.get(passage_of_row(row)) if may_recall(row.kind) else None
        if exact:
            placed[place] = Placed(" ".join(sorted(exact)), all(lines[line_id].partial for line_id in exact))
            for line_id in exact:
                homeless.pop(line_id, None)
        elif may_recall(row.kind) or not row.record:  # Struck-out text is searched too, for the lines that end there.
            free.append(place)
    if homeless:
        for place, by_likeness in _place_by_likeness(homeless, blocks, free, had_before, withheld_notes).items():
            placed[place] = by_likeness
    return placed


def _place_by_likeness(
    lines: dict[str, CueLine], blocks: Blocks, free: list[int], had_before: Mapping[str, int], withheld_notes: set[str]
) -> dict[int, Placed]:
    """Reading a block is slow. So a line stays while all its blocks do, and only a new line is sought everywhere."""
    runs: dict[str, list[int]] = {line_id: [] for line_id in sorted(lines)}
    for place in free:
        for line_id in runs.keys() & blocks.rows[place].cue_lines.split():
            runs[line_id].append(place)
    sought = {
        line_id
        for line_id, run in runs.items()
        if not run or len(run) != had_before[line_id] or not all(may_recall(blocks.rows[n].kind) for n in run)
    }
    searched = {place for line_id in sought for place in runs[line_id]}
    if sought:
        any_is_new = not sought <= had_before.keys()
        searched.update(place for place in free if any_is_new or place >= blocks.first_new)
    finder = _Finder(blocks.rows, blocks.document_of, searched)
    found = defaultdict(list)
    for line_id, line in ((line_id, lines[line_id]) for line_id in runs):
        if line_id in sought:
            runs[line_id] = finder.blocks_of(line, own_note_only=line.confined or line.note in withheld_notes)
        for place in runs[line_id]:
            found[place].append(line_id)
    placed = {}
    for place, line_ids in found.items():
        row, joined = blocks.rows[place], " ".join(line_ids)
        wants_more = row.wants_more_cues
        if joined != row.cue_lines or not sought.isdisjoint(line_ids):
            whole = (line_id for line_id in line_ids if not lines[line_id].partial)
            wants_more = sum(finder.share_covered(lines[line_id], runs[line_id]) for line_id in whole) < _LEAST_COVERED
        placed[place] = Placed(joined, wants_more)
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

    def blocks_of(self, line: CueLine, own_note_only: bool) -> list[int]:
        """The blocks that a line's passage has become. None if more of it is struck out, as its cues may say what."""
        positions = self._renamed(line) or self._edited(line)
        if own_note_only and not line.entry and any(name_hash(self._row_at(n).path) != line.note for n in positions):
            return []
        places = [self._in_order[position] for position in positions if may_recall(self._row_at(position).kind)]
        struck = {struck_hash(self._rows[place], self._document_of(place)) for place in places}
        return places if struck <= {"", line.struck} else []

    def _renamed(self, line: CueLine) -> list[int]:
        """A short passage is known by its headings too, and one of those may have changed."""
        same_text = () if line.entry else self._with_text.get(line.passage[:TEXT_HASH_LENGTH], ())
        return [position for position in same_text if self._is_nearby(line, position)][:1]

    def _edited(self, line: CueLine) -> list[int]:
        marks = marks_of(line)
        if line.entry:
            counts = {position: len(self._held(marks, position)) for position in self._of_entry.get(line.entry, ())}
        else:
            holders = (self._with_pair.get(mark, ()) for mark in marks)
            counts = Counter(position for some in holders if len(some) <= _COMMONEST_MARK for position in some)
        if len(marks) < _FEWEST_MARKS or not counts:
            return []
        most = max(counts.values())
        equals = sorted(position for position, count in counts.items() if count == most)
        best = next((position for position in equals if self._is_nearby(line, position)), equals[0])
        if not may_recall(self._row_at(best).kind):
            return []
        first, last, held = (best, best, self._held(marks, best)) if line.entry else self._run_around(best, marks)
        needed = _FOUND_NEARBY if self._is_nearby(line, best) else _FOUND_ELSEWHERE
        return list(range(first, last + 1)) if len(held) >= needed * len(marks) else []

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
