"""What memidx changed and what it saw: the undo history and the snapshots, in the user's state folder."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from indexer import clock
from indexer.config.folders import make_private
from indexer.errors import BusyError, MemidxError
from indexer.storage import own_files

SLIM = "init --slim"  # The command of a step that only moves text out of the files that hosts load.
_OPERATIONS_KEPT = 50
_MOVES_KEPT = 200
_SNAPSHOTS_KEPT = 40
_LOSSES_KEPT = 20


@dataclass
class FileChange:
    path: str
    before: str | None  # Names of kept copies. None is a missing file.
    after: str | None


@dataclass
class Operation:
    """The writes of one command, which one `undo` takes back."""

    id: int
    command: str
    time: str
    changes: list[FileChange] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)  # Topics that left MEMORY.md.
    entries: list[str] = field(default_factory=list)  # The ids of the first few that it changed.
    undone: bool = False
    branch: str = "main"  # Of memory, not of git.
    finished: bool = False  # If not, the same command goes on with it, so that one `undo` takes all of it back.
    about: str = ""  # Until it is finished, a hash of its arguments.


@dataclass
class Snapshot:
    """A saved version of a memory file, from which `restore` gets back what another program wiped."""

    id: int
    time: str
    path: str
    copy: str
    branch: str = ""
    taken_ns: int = 0  # By the file system's clock, to tell which notes changed afterwards.
    before_loss: bool = False  # Much of it vanished next, so it outlives rotation.
    settled: bool = False  # The user restored or dismissed that loss.


@dataclass
class Journal:
    """The content of history.json."""

    moves_paused: bool = False  # A move was undone, and the watcher must not redo it.
    announced: int = 0  # The last move that `bootstrap` has reported.
    restored: int = 0  # Snapshots up to this one have been dealt with.
    last_step: int = 0
    last_forget: int = 0  # The id of the last step before the latest `forget`.
    last_snapshot: int = 0
    absent_at_init: list[str] = field(default_factory=list)  # Turn files that leaving should take away again.
    generated: list[str] = field(default_factory=list)  # Checksums of index lines that we wrote.
    operations: list[Operation] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)

    def next_snapshot(self) -> int:
        self.last_snapshot += 1
        return self.last_snapshot


def _journal(record: dict[str, Any]) -> Journal:
    journal = Journal(**record)
    journal.snapshots = [Snapshot(**item) for item in record.get("snapshots", [])]
    journal.operations = [
        Operation(**{**item, "changes": [FileChange(**change) for change in item["changes"]]})
        for item in record.get("operations", [])
    ]
    return journal


class History:
    """The journal, and the saved copies that it names. Read it at any time; change it only under the workspace lock."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.folder = folder
        self._copies = folder / "copies"
        self.journal = own_files.load_record(folder / "history.json", _journal, warn)
        self._saved = asdict(self.journal)
        self._open: Operation | None = None

    def keep(self, data: bytes | None) -> str | None:
        """Save a copy of a file's bytes, and return its name. None stands for a missing file."""
        if data is None:
            return None
        name = own_files.digest(data)
        if not (self._copies / name).exists():
            own_files.replace(make_private(self._copies) / name, zlib.compress(data, 3), durable=True)
        return name

    def discard(self, data: bytes) -> None:
        """Delete the saved copy of these bytes, which nothing may name."""
        (self._copies / own_files.digest(data)).unlink(missing_ok=True)

    def fetch(self, name: str | None) -> bytes | None:
        if name is None:
            return None
        try:
            return zlib.decompress((self._copies / name).read_bytes())
        except (FileNotFoundError, zlib.error):
            raise MemidxError(f"{self._copies / name}: this saved copy is missing or damaged. Try git.") from None

    @contextmanager
    def operation(self, command: str, about: object = None) -> Iterator[Operation]:
        """Group the writes made inside into one step of `undo`. `about` tells a second try from another call."""
        if self._open:
            yield self._open
            return
        new = Operation(0, command, clock.stamp(), about=own_files.digest(ascii(about).encode())[:4])
        earlier = self.interrupted(command)
        operation = self._open = earlier if earlier and earlier.about == new.about else new
        try:
            yield operation
            operation.finished = True
        except MemidxError as error:  # After a refusal there is nothing to go on with.
            operation.finished = not isinstance(error, BusyError) and not isinstance(error.__cause__, OSError)
            raise
        finally:
            self._open = None
            if operation.finished:
                operation.about = ""
            self.save()

    @property
    def is_recording(self) -> bool:
        return self._open is not None

    def join_last_steps(self, command: str) -> None:
        """Make one step of the last two, if both are of this command.

        A long job that saves after each batch would otherwise push every other step out of the history.
        """
        operations = self.journal.operations
        if len(operations) < 2 or any(step.command != command or step.undone for step in operations[-2:]):
            return
        later = operations.pop()
        for change in later.changes:
            last = next((earlier for earlier in reversed(operations[-1].changes) if earlier.path == change.path), None)
            if last and last.after == change.before:
                last.after = change.after  # So that the version between the two need not be kept.
            else:
                operations[-1].changes.append(change)

    @contextmanager
    def unrecorded(self) -> Iterator[None]:
        """Keep the writes made inside out of the open operation. They are another program's, and not to be undone."""
        operation, self._open = self._open, None
        try:
            yield
        finally:
            self._open = operation

    def interrupted(self, command: str) -> Operation | None:
        """The last operation, if it is one of this command that was cut short."""
        operation = self._unfinished()
        return operation if operation and operation.command == command else None

    def _unfinished(self) -> Operation | None:
        if not self.journal.operations:
            return None
        last = self.journal.operations[-1]
        return None if last.finished or last.undone else last

    def has_written(self, paths: list[str]) -> bool:
        """Whether the open operation has changed all of these, perhaps in an earlier try."""
        return self._open is not None and {*paths} <= {change.path for change in self._open.changes}

    def drop_unmade_change(self, read: Callable[[str], bytes | None]) -> None:
        """Take the last change out of the journal if an interruption came after it was noted, but before it was made.

        The file may have been edited since, so what counts is which of the two versions it is more like.
        """
        operation = self._unfinished()
        if operation is None:
            return
        change = operation.changes[-1]
        data = read(change.path)
        name = None if data is None else own_files.digest(data)
        if name == change.before or (
            name != change.after and self._distance(data, change.before) < self._distance(data, change.after)
        ):
            self._drop_last_change(operation)

    def _distance(self, data: bytes | None, copy: str | None) -> int:
        """The number of lines that are in a file or in a saved copy, but not in both."""
        lines = Counter((data or b"").splitlines())
        with suppress(MemidxError):
            lines.subtract((self.fetch(copy) or b"").splitlines())
        return sum(map(abs, lines.values()))

    def _drop_last_change(self, operation: Operation) -> None:
        operation.changes.pop()
        if not operation.changes:
            self.journal.operations.remove(operation)

    @contextmanager
    def recording(self, change: FileChange) -> Iterator[None]:
        """Note a change before it is made, so that it can be undone after a crash."""
        operation = self._open
        if operation is None:
            yield
            return
        if not operation.changes:
            operation.id = self.journal.last_step = self.journal.last_step + 1
            self.journal.operations.append(operation)
        operation.changes.append(change)
        self.save()
        try:
            yield
        except BusyError:
            self._drop_last_change(operation)
            raise

    def save(self) -> None:
        self._drop_old_operations()
        self._drop_old_snapshots()
        record = asdict(self.journal)
        if record != self._saved:
            own_files.save_record(self.folder / "history.json", record, durable=True)
            self._saved = record

    def drop_unused_copies(self) -> None:
        used: set[str | None] = {snapshot.copy for snapshot in self.journal.snapshots}
        for operation in self.journal.operations:
            used.update(name for change in operation.changes for name in (change.before, change.after))
        # After a damaged journal the copies are all that is left of the old one.
        if any(self.folder.glob("history.json.damaged-*")):
            return
        for copy in (*self._copies.glob("*"), *self.folder.glob(f".history.json.*{own_files.TEMPORARY_SUFFIX}")):
            if copy.name not in used:
                with suppress(OSError):
                    copy.unlink()

    def _drop_old_operations(self) -> None:
        operations = self.journal.operations
        # `eject` reverses these, so they are kept for longer.
        lasting = [step for step in operations if (step.moved or step.command in ("init", SLIM)) and not step.undone]
        kept = {step.id for step in operations[-_OPERATIONS_KEPT:] + lasting[:1] + lasting[-_MOVES_KEPT:]}
        operations[:] = [step for step in operations if step.id in kept]

    def _drop_old_snapshots(self) -> None:
        snapshots = self.journal.snapshots
        kept: set[int] = set()
        for path in {snapshot.path for snapshot in snapshots}:
            own = [snapshot for snapshot in snapshots if snapshot.path == path]
            losses = [snapshot for snapshot in own if snapshot.before_loss]
            unsettled = [snapshot for snapshot in losses if not snapshot.settled]
            staying = own[-_SNAPSHOTS_KEPT:] + losses[-_LOSSES_KEPT:] + unsettled[:_LOSSES_KEPT]
            kept.update(snapshot.id for snapshot in staying)
        snapshots[:] = [snapshot for snapshot in snapshots if snapshot.id in kept]
