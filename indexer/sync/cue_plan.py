"""Works out which lines of cues there should be, and which of them git may have. Nothing is written here.

Git has the lines of the passages that still hold, in the notes that it does not ignore. Every other line is in the
user's state folder: for as long as its passage is there, and else for a month, since that may be on its way elsewhere.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from indexer import clock
from indexer.call import Call, read_only
from indexer.notes.cue_lines import CueLine, fit_cues, parse_cue_file, standing_lines
from indexer.notes.layout import LOCAL_CUES
from indexer.notes.model import may_recall
from indexer.notes.record import FORGOTTEN
from indexer.notes.scan import scan
from indexer.search.catalog import Row
from indexer.search.cue_marks import line_for, name_hash, passage_of_row, withheld_notes
from indexer.search.view import View
from indexer.storage.writer import ChangedMeanwhile

_DAYS_KEPT_WITHOUT_A_PASSAGE = 30


@dataclass(frozen=True)
class CueChange:
    """What a command wants of the cues. Blocks are named by their ids."""

    add: Mapping[str, list[str]] = field(default_factory=dict)
    is_partial: bool = False  # What is added does not make a block covered.
    remove: Mapping[str, list[str] | None] = field(default_factory=dict)  # None is all of a block's cues.
    remove_all: bool = False
    withdraw: Collection[str] = ()  # The ids of lines that must go for good.
    drop_unplaced: bool = False  # The lines whose passage is gone no longer wait for it.
    is_unasked: bool = False


@dataclass
class CuePlan:
    before: dict[str, bytes | None]  # Both files, by name.
    shared: list[CueLine] = field(default_factory=list)
    local: list[CueLine] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)  # The notes that the shared lines are about.
    leaving_git: int = 0  # Lines.


@read_only
def plan_cues(call: Call, change: CueChange) -> CuePlan:
    files, view = call.files(), call.main_view()
    plan = CuePlan({name: files.writer.read(name) for name in (LOCAL_CUES, call.layout.cues_file)})
    local_file, shared_file = (parse_cue_file(data or b"") for data in plan.before.values())
    lines, blocks = standing_lines(local_file, shared_file), _blocks_by_line(view)
    if lines.keys() != {*blocks, *view.catalog.cues.unplaced}:
        call.drop_view()
        raise ChangedMeanwhile(call.layout.cues_file)
    plan.leaving_git = len(shared_file.lines.keys() - lines.keys())
    _withdraw(change, lines, shared_file.lines)
    if change.add or change.remove:
        _change_blocks(view, change, lines, blocks)
    _Sorter(call, change, plan, shared_file.lines).sort_out(lines, blocks)
    return plan


def _blocks_by_line(view: View) -> dict[str, set[int]]:
    """The blocks that each line belongs to, on any branch."""
    blocks = defaultdict(set)
    for number, row in enumerate(view.catalog.rows):
        for line_id in row.cue_lines.split() if row else ():
            blocks[line_id].add(number)
    return dict(blocks)


def _withdraw(change: CueChange, lines: dict[str, CueLine], in_git: Collection[str]) -> None:
    for line_id in [line_id for line_id in lines if not lines[line_id].void] if change.remove_all else ():
        del lines[line_id]
    for line_id in lines.keys() & change.withdraw:
        # An entry's line is known for what it is by the entry. Any other would pass to the rest of its block.
        if not lines.pop(line_id).entry and line_id in in_git:
            void = CueLine("", (), void=line_id)
            lines[void.id] = void


def _change_blocks(view: View, change: CueChange, lines: dict[str, CueLine], blocks: dict[str, set[int]]) -> None:
    """Replace the lines of the changed blocks, in both dictionaries."""
    rows = {number: row for number, row in enumerate(view.catalog.rows) if row and may_recall(row.kind)}
    # Several blocks share a line if they are copies, or the pieces of one passage. Each then gets a line of its own.
    affected: set[int] = set()
    waiting = {number for number, row in rows.items() if row.id in change.add or row.id in change.remove}
    while waiting:
        affected.add(number := waiting.pop())
        for line_id in rows[number].cue_lines.split():
            waiting |= blocks.pop(line_id, set()) - affected
            lines.pop(line_id, None)
    copies = defaultdict(list)
    for number in sorted(affected, key=lambda number: (rows[number].path, rows[number].start_line)):
        copies[passage_of_row(rows[number])].append(number)
    for numbers in copies.values():
        if line := _changed_line(view, change, numbers[0], [rows[number] for number in numbers]):
            lines[line.id], blocks[line.id] = line, set(numbers)
            lines.pop(CueLine("", (), void=line.id).id, None)


def _changed_line(view: View, change: CueChange, number: int, copies: list[Row]) -> CueLine | None:
    """The line that a block and its copies should have, or None if they should be pending again."""
    row, document = copies[0], view.document(number)
    added = [change.add[copy.id] for copy in copies if copy.id in change.add]
    removed = [change.remove[copy.id] for copy in copies if copy.id in change.remove]
    unwanted = {cue.casefold() for cues in removed for cue in cues or ()}
    offered = [*(cue for cues in added for cue in cues), *document.cues.splitlines()]
    cues = [cue for cue in fit_cues(offered) if cue.casefold() not in unwanted]
    if None in removed or (removed and not cues):
        return None
    is_covered = (added and not change.is_partial) or (row.cue_lines and not row.wants_more_cues)
    return line_for(row, document)._replace(cues=tuple(cues), partial=not is_covered)


class _Sorter:
    """Puts each line into the plan's shared or local ones, or neither."""

    def __init__(self, call: Call, change: CueChange, plan: CuePlan, in_git: Collection[str]) -> None:
        self.layout, self.git, self.view = call.layout, call.files().git, call.main_view()
        self.change, self.plan, self.in_git = change, plan, in_git
        self.forgotten = {record.id for record in self.view.records.values() if record.status == FORGOTTEN}
        self.today = clock.stamp()[:10]
        self.oldest = clock.stamp(clock.now() - _DAYS_KEPT_WITHOUT_A_PASSAGE * 86400)[:10]

    def sort_out(self, lines: dict[str, CueLine], blocks: dict[str, set[int]]) -> None:
        rows, path = self.view.catalog.rows, self.layout.cues_file
        ignored = self.git.ignored([path, *self.view.catalog.notes])
        if path in ignored:
            ignored = set()
        for line_id, line in lines.items():
            holders = [row for n in blocks.get(line_id, ()) if n not in self.view.outranked and (row := rows[n])]
            public = [row for row in holders if row.path not in ignored]
            if holders:
                line = _with_its_place(line, public or holders)
            if line.void or (public and self._may_enter_git(line_id, line)):
                self.plan.shared.append(line._replace(since="", checkout="", confined=False) if line.since else line)
                self.plan.sources.update(row.path for row in public)
            else:
                self.plan.leaving_git += line_id in self.in_git
                self._keep_aside(line, has_passage=bool(holders), is_ignored=bool(holders) and not public)

    def _may_enter_git(self, line_id: str, line: CueLine) -> bool:
        """On another git branch, a line that came back unasked would keep git from switching to the first again."""
        if line_id in self.in_git or not self.change.is_unasked:
            return True
        return line.checkout == self.git.branch

    def _keep_aside(self, line: CueLine, has_passage: bool, is_ignored: bool) -> None:
        if not line.since:
            line = line._replace(since=self.today, checkout=self.git.branch)
        if is_ignored or (not has_passage and line.note in self._withheld_notes):
            line = line._replace(confined=True)
        if has_passage:
            self.plan.local.append(line._replace(since=self.today) if line.since < self.oldest else line)
        elif line.since >= self.oldest and line.entry not in self.forgotten and not self.change.drop_unplaced:
            self.plan.local.append(line)

    @cached_property
    def _withheld_notes(self) -> set[str]:
        return withheld_notes(self.view.catalog.notes, scan(self.layout).excluded, self.view.catalog.rows)


def _with_its_place(line: CueLine, holders: list[Row]) -> CueLine:
    """A line with the note and topic that its passage has now, since that is where it is sought after an edit."""
    if any((name_hash(row.path), name_hash(row.topic)) == (line.note, line.topic) for row in holders):
        return line
    row = min(holders, key=lambda row: (row.path, row.start_line))
    return line._replace(note=name_hash(row.path), topic=name_hash(row.topic))
