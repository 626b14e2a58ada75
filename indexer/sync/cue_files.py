"""Changes the two files of cues, and keeps each line in the one where it may be.

Git has the lines of the passages that git has and that still hold. Every other line is in the user's state folder:
for good if git ignores its note, and for a month if its passage is gone, since that may only be on its way elsewhere.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial

from indexer import clock
from indexer.call import Call, read_only
from indexer.config.folders import make_private
from indexer.errors import MemidxError, describe
from indexer.notes.cue_lines import CueFile, CueLine, cue_file_text, fit_cues, parse_cue_file
from indexer.notes.layout import CUES_NAME, Layout
from indexer.notes.model import may_recall
from indexer.notes.record import FORGOTTEN
from indexer.reading import read_optional
from indexer.search.cue_marks import line_for, passage_of_line
from indexer.search.view import View
from indexer.storage import own_files
from indexer.storage.openness import shared_mode
from indexer.storage.writer import ChangedMeanwhile, redone_if_changed
from indexer.sync import git_files
from indexer.text.encoding import rewritable
from indexer.text.size import line_end
from indexer.workspace_files import WorkspaceFiles

_DAYS_KEPT_WITHOUT_A_PASSAGE = 30

NewCues = Mapping[str, list[str] | None]  # By a block's id: cues to add to its own, or None to take those away.


@dataclass
class CuePlan:
    """Both files as they were read, and the lines that each should have."""

    before: bytes | None
    local_before: bytes | None
    shared: list[CueLine] = field(default_factory=list)
    local: list[CueLine] = field(default_factory=list)
    sources: set[str] = field(default_factory=set)  # The notes that the shared lines are about.
    must_leave_git: int = 0  # Lines.

    @property
    def shared_before(self) -> CueFile:
        return parse_cue_file(self.before or b"")

    @property
    def changes_shared(self) -> bool:
        return set(self.shared) != set(self.shared_before.lines.values()) or self.shared_before.is_untidy


def has_cues(layout: Layout) -> bool:
    return (layout.root / layout.cues_file).exists() or layout.local_cues_file.exists()


def require_writable(files: WorkspaceFiles) -> None:
    """Raise if cues could not be stored, before a model is paid to write them."""
    path = files.layout.cues_file
    rewritable(path, files.writer.read(path))
    files.writer.require_writable(path)


def change_cues(call: Call, changes: NewCues, command: str = "", drop_unplaced: bool = False) -> list[str]:
    """Add and take away cues. With a `command`, that is a step of `undo`. Returns the workspace's changed files.

    `drop_unplaced` also takes away the lines whose passage is gone, which would otherwise wait for it.
    """
    with call.writing() as files, files.history.operation(command, changes) if command else nullcontext():
        return redone_if_changed(lambda: _write(call, files, plan_cues(call, changes, drop_unplaced)))


def settle_cues(call: Call) -> list[str]:
    """Move each line to the file where it may be. The notes are in order without this, so a failure only warns."""
    if not has_cues(call.layout):
        return []
    try:
        with call.writing() as files, files.history.unrecorded():
            # In mid-merge, a passage may be missing or doubled.
            return [] if files.git.unfinished() else change_cues(call, {})
    except (OSError, MemidxError) as error:
        call.warn(f"{describe(error)} Until then the cues of private or deleted passages may stay in git.")
        return []


def misplaced_cues(call: Call) -> list[str]:
    """A warning if the file in git has lines that may not be there."""
    path = call.layout.cues_file
    # A file that cannot be read has its own warning, from the search index.
    with suppress(OSError, MemidxError):
        if (call.root / path).exists() and plan_cues(call, {}).must_leave_git:
            return [f"{path}: has cues of passages that are gone, struck out, private or ignored. Run `memidx sync`."]
    return []


@read_only
def plan_cues(call: Call, changes: NewCues, drop_unplaced: bool = False) -> CuePlan:
    files, layout, view = call.files(), call.layout, call.main_view()
    plan = CuePlan(files.writer.read(layout.cues_file), read_optional(layout.local_cues_file))
    in_git = plan.shared_before.lines
    lines = {**parse_cue_file(plan.local_before or b"").lines, **in_git}
    blocks = _blocks_by_line(view)
    if not lines.keys() <= {*blocks, *view.catalog.cues.unplaced} or not blocks.keys() <= lines.keys():
        call.drop_view()
        raise ChangedMeanwhile(layout.cues_file)
    _apply(view, changes, lines, blocks)

    rows = view.catalog.rows
    paths = {line_id: {row.path for n in numbers if (row := rows[n])} for line_id, numbers in blocks.items()}
    ignored = files.git.ignored([layout.cues_file, *set().union(*paths.values())])
    if layout.cues_file in ignored:
        ignored = set()
    forgotten = {record.id for record in view.records.values() if record.status == FORGOTTEN}
    today, oldest = (clock.stamp(clock.now() - days * 86400)[:10] for days in (0, _DAYS_KEPT_WITHOUT_A_PASSAGE))
    for line_id, line in lines.items():
        holds = not view.outranked.issuperset(blocks.get(line_id, ()))
        public = paths[line_id] - ignored if holds else set()
        # On another git branch, a line that came back unasked would keep git from switching to the first again.
        may_return = line_id in in_git or changes or not line.since or line.checkout == files.git.branch
        if public and may_return:
            plan.shared.append(line._replace(since="", checkout="") if line.since else line)
            plan.sources |= public
            continue
        plan.must_leave_git += line_id in in_git
        if line.entry in forgotten or (drop_unplaced and not holds):
            continue
        if not line.since or line_id in in_git:
            line = line._replace(since=today, checkout=files.git.branch)
        if holds:
            plan.local.append(line._replace(since=today) if line.since < oldest else line)
        elif line.since >= oldest:
            plan.local.append(line)
    return plan


def _blocks_by_line(view: View) -> dict[str, set[int]]:
    """The blocks that each line belongs to, on any branch."""
    blocks = defaultdict(set)
    for number, row in enumerate(view.catalog.rows):
        for line_id in row.cue_lines.split() if row else ():
            blocks[line_id].add(number)
    return dict(blocks)


def _apply(view: View, changes: NewCues, lines: dict[str, CueLine], blocks: dict[str, set[int]]) -> None:
    """Replace the lines of the changed blocks, in both dictionaries."""
    rows = {number: row for number, row in enumerate(view.catalog.rows) if row and may_recall(row.kind)}
    changed = {number: changes[row.id] for number, row in rows.items() if row.id in changes}
    # Several blocks share a line if they are copies, or the pieces of one passage. Each then gets a line of its own.
    affected: set[int] = set()
    waiting = set(changed)
    while waiting:
        affected.add(number := waiting.pop())
        for line_id in rows[number].cue_lines.split():
            waiting |= blocks.pop(line_id, set()) - affected
            lines.pop(line_id, None)
    copies = defaultdict(list)
    for number in sorted(affected, key=lambda number: (rows[number].path, rows[number].start_line)):
        line = line_for(rows[number], view.document(number), ())
        copies[passage_of_line(line)].append((number, line))
    for same in copies.values():
        numbers = [number for number, _ in same]
        given = [changed[number] for number in numbers if number in changed]
        if None not in given:
            new = (cue for cues in given for cue in cues or ())
            line = same[0][1]._replace(cues=tuple(fit_cues([*new, *view.document(numbers[0]).cues.split("\n")])))
            lines[line.id], blocks[line.id] = line, set(numbers)


def _write(call: Call, files: WorkspaceFiles, plan: CuePlan) -> list[str]:
    path = files.layout.cues_file
    local_before = parse_cue_file(plan.local_before or b"")
    changed = []
    if plan.changes_shared:
        decoded = rewritable(path, plan.before)
        files.writer.require_writable(path)
        # A line on its way between the two files is never in neither.
        _save_local(files.layout, plan, {*plan.local, *local_before.lines.values()}, local_before.unread)
        if plan.before is None:
            changed += _merge_by_union(files)
        mode = shared_mode(files.layout.root, plan.sources)
        files.writer.narrow(path, mode)
        text = cue_file_text(plan.shared, plan.shared_before.unread, line_end(decoded.text))
        files.writer.write(path, plan.before, decoded.encode(text) if text else None, mode)
        changed.append(path)
    elif plan.shared:
        files.writer.narrow(path, shared_mode(files.layout.root, plan.sources))
    if _save_local(files.layout, plan, plan.local, local_before.unread) or changed:
        call.drop_view()
    return changed


def _save_local(layout: Layout, plan: CuePlan, lines: Iterable[CueLine], unread: Iterable[str]) -> bool:
    """Write the state folder's file, unless it has these lines already. Returns whether it was written."""
    data = cue_file_text(lines, unread, "\n").encode() or None
    if data == plan.local_before:
        return False
    if data:
        make_private(layout.local_cues_file.parent)
        own_files.replace(layout.local_cues_file, data, durable=True, under_lock=True)
    else:
        layout.local_cues_file.unlink(missing_ok=True)
    plan.local_before = data
    return True


def _merge_by_union(files: WorkspaceFiles) -> list[str]:
    """Add the file's line to .gitattributes, which an `init` of an earlier release did not write."""
    add_line = partial(git_files.with_further_line, line=git_files.union_line(files.layout.cues_file))
    return [git_files.ATTRIBUTES] if files.writer.edit(git_files.ATTRIBUTES, add_line) else []


def reverted_cues(before: bytes | None, after: bytes | None, current: bytes | None) -> bytes | None:
    """The file with one change taken back. Its lines stand alone, so no later change is in the way."""
    old, new, now = (parse_cue_file(data or b"") for data in (before, after, current))
    added = new.lines.keys() - old.lines.keys()
    lines = [line for line_id, line in now.lines.items() if line_id not in added]
    lines += [line for line_id, line in old.lines.items() if line_id not in new.lines]
    decoded = rewritable(CUES_NAME, current)
    text = cue_file_text(lines, now.unread, line_end(decoded.text))
    return decoded.encode(text) if text else None
