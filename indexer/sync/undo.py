"""Reverses a command or a move, keeping what has been written since."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from indexer.adoption import record_adoption
from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE, LOCAL_CUES, TOPIC_FILE
from indexer.places import BY_INIT, LEFT
from indexer.storage import own_files
from indexer.storage.history import FileChange, Operation
from indexer.storage.merge import revert
from indexer.storage.writer import redone_if_changed
from indexer.sync import losses
from indexer.sync.cue_files import reverted_cues
from indexer.sync.page import Page, index_region
from indexer.sync.plan import open_page
from indexer.text.encoding import decode
from indexer.text.size import line_end, split_lines, terminated
from indexer.workspace_files import WorkspaceFiles

_UNDO = "undo "  # The command of an undo, before the id of its step.


class EditedSince(MemidxError):
    """A change cannot be reversed without losing a later edit."""


@dataclass(frozen=True)
class Step:
    """One entry of the undo history."""

    id: int
    command: str
    time: str
    changed: list[str]
    moved: list[str] = field(default_factory=list)
    branch: str = "main"
    entries: list[str] = field(default_factory=list)


class PlannedFiles:
    """Files as they will be, so that a refusal comes before the first write."""

    def __init__(self, files: WorkspaceFiles) -> None:
        self.files = files
        self.read: dict[str, bytes | None] = {}
        self.planned: dict[str, bytes | None] = {}

    def __getitem__(self, path: str) -> bytes | None:
        self._load(path)
        return self.planned[path]

    def __setitem__(self, path: str, data: bytes | None) -> None:
        self._load(path)
        self.planned[path] = data

    def _load(self, path: str) -> None:
        if path not in self.read:
            self.planned[path] = self.read[path] = self.files.writer.read(path)

    def reverse(self, changes: list[FileChange]) -> None:
        """Plan to reverse these changes: all of them or, if one cannot be reversed, none."""
        reverted: dict[str, bytes | None] = {}
        cue_files = (self.files.layout.cues_file, LOCAL_CUES)
        for change in reversed(changes):
            if change.path in cue_files:
                before, after = map(self.files.history.fetch, (change.before, change.after))
                current = {path: reverted.get(path, self[path]) for path in cue_files}
                reverted.update(reverted_cues(change.path, before, after, current))
            else:
                reverted[change.path] = _reverted(self.files, change, reverted.get(change.path, self[change.path]))
        self.planned.update(reverted)

    def _changed(self) -> list[str]:
        return [path for path, data in self.planned.items() if data != self.read[path]]

    def require_writable(self) -> None:
        for path in self._changed():
            self.files.writer.require_writable(path)

    def write(self) -> list[str]:
        """Write the planned files, and return the paths of those that changed."""
        mode = own_files.common_mode(*map(self.files.layout.resolve, self.files.memory_files))
        # Files that grow come first, so that text on its way between two is never in neither.
        order = sorted(self._changed(), key=self._growth, reverse=True)
        if {*self.files.memory_files} <= {*order}:
            for path in self.files.memory_files:
                if self._growth(path) > 0:
                    self.files.writer.narrow(path, mode)
        written = [path for path in order if self.files.writer.write(path, self.read[path], self.planned[path], mode)]
        written += self.files.writer.save_late_writes()  # No sync may follow.
        emptied = (self.files.layout.root / path for path, data in self.planned.items() if data is None and "/" in path)
        for folder in {path.parent for path in emptied}:
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()
        return list(dict.fromkeys(written))

    def _growth(self, path: str) -> int:
        """How many hand-written lines a file gains."""
        after = losses.written_lines(self.files, path, self.planned[path])
        before = losses.written_lines(self.files, path, self.read[path])
        return len(after) - len(before)

    def drop_turn_files(self) -> None:
        """Plan to delete the files that turns have made since `init`. Git would show them without the ignore lines."""
        for path in (TOPIC_FILE, self.files.layout.state_file, self.files.layout.review_file):
            if path in self.files.history.journal.absent_at_init and not self.files.git.is_tracked(path):
                self[path] = None


def _step(operation: Operation) -> Step:
    paths = list(dict.fromkeys(change.path for change in operation.changes))
    return Step(
        operation.id, operation.command, operation.time, paths, operation.moved, operation.branch, operation.entries
    )


def steps(files: WorkspaceFiles) -> list[Step]:
    """What can be undone, newest first."""
    return [
        _step(operation)
        for operation in reversed(files.history.journal.operations)
        if not operation.undone and not operation.command.startswith(_UNDO)
    ]


def operation_of(files: WorkspaceFiles, step: Step) -> Operation:
    return next(operation for operation in files.history.journal.operations if operation.id == step.id)


def choose(files: WorkspaceFiles, step: int | None, branch: str) -> Step:
    """The step to undo: the one with this id, or else the branch's latest."""
    known = steps(files)
    if chosen := next((one for one in known if one.id == step or (step is None and one.branch == branch)), None):
        losses.require_no_open_loss(files)
        if step is None and chosen.id <= files.history.journal.last_forget:
            raise MemidxError(
                "The last change was a `forget`, which cannot be undone. To undo an earlier step, give its id from "
                "`memidx undo --list`."
            )
        return chosen
    if step is not None:
        raise MemidxError(f"There is no step {step} to undo. `memidx undo --list` shows the steps.")
    if known:
        raise MemidxError(f"There is nothing to undo on the branch {branch}. `memidx undo --list` shows all steps.")
    raise MemidxError("There is nothing to undo. To get back text that another program wiped, run `memidx restore`.")


@contextmanager
def undoing(files: WorkspaceFiles, step: Step) -> Iterator[Callable[[], None]]:
    """Gives the function that reverses the files. The step stays listed until all inside is done, for a second try."""
    operation = operation_of(files, step)

    def reverse_the_rest() -> None:
        planned, done = PlannedFiles(files), {change.path for change in own.changes}
        planned.reverse([change for change in operation.changes if change.path not in done])
        planned.require_writable()
        # Set first: a watcher that woke after a crash here would redo what was half undone.
        if operation.moved:
            files.history.journal.moves_paused = True
        if operation.command == "init":
            planned.drop_turn_files()
            record_adoption(files.layout.root, LEFT)
        planned.write()

    def reverse() -> None:
        losses.take_snapshots(files)
        redone_if_changed(reverse_the_rest)
        if operation.command == "eject":
            record_adoption(files.layout.root, BY_INIT)
        losses.take_snapshots(files, ours=True)

    with files.history.operation(f"{_UNDO}{step.id}") as own:
        yield reverse
        operation.undone = True


def _reverted(files: WorkspaceFiles, change: FileChange, current: bytes | None) -> bytes | None:
    """A file with one change taken back and later edits kept. None is a missing file."""
    before, after = files.history.fetch(change.before), files.history.fetch(change.after)
    if current in (before, after):
        return before
    decoded = decode(current or b"")
    old, new, now = (decode(data or b"").text for data in (before, after, current))
    if change.path == INDEX_FILE:
        old_lines, new_lines, current_lines = (open_page(files, text).lines for text in (old, new, now))
        if new_lines == current_lines:
            return before
    else:
        old_lines, new_lines, current_lines = map(split_lines, (old, new, now))
    lines = None if decoded.doubt else revert(old_lines, new_lines, current_lines)
    if lines is None:
        raise EditedSince(
            f"{change.path}: has been edited where this step changed it, so undoing would lose that edit. "
            "Nothing was changed. Take the edit back first, name another step, or run `memidx eject`, which keeps it."
        )
    newline = line_end(now)
    lines = [terminated(line, newline) for line in lines[:-1]] + lines[-1:]
    index = index_region(old) if change.path == INDEX_FILE else None
    text = "".join(lines) if index is None else Page(lines, newline).text(index, [])
    return decoded.encode(text) if text.strip() or before is not None else None
