"""Snapshots of the two memory files, and getting back text that another program wiped from them."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from indexer import clock
from indexer.call import Call
from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE
from indexer.notes.scan import scan
from indexer.storage import own_files
from indexer.storage.history import Snapshot
from indexer.storage.merge import bring_back
from indexer.sync.moving import line_identity
from indexer.sync.page import take_apart
from indexer.sync.plan import open_page
from indexer.text.encoding import decode, rewritable
from indexer.text.size import line_end, split_lines, terminated
from indexer.workspace_files import WorkspaceFiles

_FILE_CLOCK_LAG_NS = 10_000_000
_LARGE_IN_ANY_FILE = 5000  # Characters.


@dataclass(frozen=True)
class Loss:
    """Lines that a snapshot holds and the workspace no longer does."""

    id: int  # Of the snapshot.
    time: str
    path: str
    lines: int

    def __str__(self) -> str:
        lines = "1 line" if self.lines == 1 else f"{self.lines} lines"
        return (
            f"{self.path}: shrank suddenly or was deleted; {lines} that it held at {self.time} "
            "vanished. Run `memidx restore` to get the text back, or `memidx restore --dismiss` if that was meant."
        )


def written_lines(files: WorkspaceFiles, path: str, data: bytes | None) -> list[str]:
    """The lines of a version of a file, without those that memidx generated."""
    text = decode(data or b"").text
    if path == INDEX_FILE:
        return take_apart(text, lambda: set(files.history.journal.generated)).lines
    return split_lines(text)


def _size(lines: list[str]) -> int:
    return sum(len(line.strip()) for line in lines)


class _Present:
    """What the workspace holds now. Text that was moved to another file, or stashed, has not vanished."""

    def __init__(self, files: WorkspaceFiles) -> None:
        self.files = files
        self._lines: dict[str, Counter[str]] = {}
        self._stashed: dict[str, set[str]] = {}

    @cached_property
    def _changed_at(self) -> dict[str, int]:
        return {path: signature[0] for path, signature in scan(self.files.layout).files.items()}

    def _lines_of(self, path: str) -> Counter[str]:
        if path not in self._lines:
            try:
                text = decode(self.files.writer.read(path) or b"").text
            except (OSError, MemidxError):
                text = ""
            self._lines[path] = Counter(map(line_identity, split_lines(text)))
        return self._lines[path]

    def vanished_from(self, snapshot: Snapshot) -> list[str]:
        own = _home_of(self.files, snapshot)
        still_here = self._lines_of(own).copy()
        # A file that has not changed since cannot have taken the text in, whatever lines it shares with it.
        since = snapshot.taken_ns - _FILE_CLOCK_LAG_NS
        elsewhere = [self._lines_of(path) for path, at in self._changed_at.items() if at >= since and path != own]
        vanished = []
        for line in written_lines(self.files, snapshot.path, self.files.history.fetch(snapshot.copy)):
            identity = line_identity(line)
            still_here[identity] -= 1
            is_gone = still_here[identity] < 0 and not any(identity in lines for lines in elsewhere)
            if is_gone and any(map(str.isalnum, line)):
                vanished.append(line)
        return self._not_stashed(own, vanished) if vanished else []

    def _not_stashed(self, path: str, lines: list[str]) -> list[str]:
        if path not in self._stashed:
            git = self.files.git
            # A stash keeps untracked files in its third parent.
            versions = (git.version(f"{stash}{parent}", path) for stash in git.stashes() for parent in ("", "^3"))
            self._stashed[path] = {line_identity(line) for data in versions for line in split_lines(decode(data).text)}
        return [line for line in lines if line_identity(line) not in self._stashed[path]]


def _home_of(files: WorkspaceFiles, snapshot: Snapshot) -> str:
    return INDEX_FILE if snapshot.path == INDEX_FILE else files.layout.content_file


def _latest(files: WorkspaceFiles, path: str) -> Snapshot | None:
    # The content file may have been moved between the root and memory/, or deleted from either.
    for snapshot in reversed(files.history.journal.snapshots):
        if (snapshot.path == INDEX_FILE) == (path == INDEX_FILE):
            return snapshot
    return None


def _has_shrunk(files: WorkspaceFiles, last: Snapshot, data: bytes) -> bool:
    """Whether so much has vanished from a file since its last snapshot that it looks like an accident."""
    before = files.history.fetch(last.copy) or b""
    if last.branch != files.git.branch and files.git.holds(before) and (not data or files.git.holds(data)):
        return False  # Another branch has other text, and git holds both.
    old, new = written_lines(files, last.path, before), written_lines(files, last.path, data)
    overwritten = last.path == INDEX_FILE and "memidx:end" in decode(before).text and "memidx:" not in decode(data).text
    shrink = _size(old) - _size(new)
    if not overwritten and shrink < min(_LARGE_IN_ANY_FILE, 0.3 * _size(old)):
        return False
    vanished = [line for line in _Present(files).vanished_from(last) if not line.startswith("#")]
    if overwritten:
        return bool(vanished)
    is_much = _size(vanished) >= min(_LARGE_IN_ANY_FILE, 0.4 * _size(old))
    return is_much and (len(vanished) > 1 or _size(vanished) > 200 or not _size(new))


def take_snapshot(files: WorkspaceFiles, path: str, data: bytes | None, ours: bool = False) -> None:
    """Keep a copy if the hand-written text changed. `ours` says that we changed it, so no loss is suspected."""
    history, last = files.history, _latest(files, path)
    if (last is None and data is None) or files.layout.kind == "hermes":
        return
    data = data or b""
    if last is not None:
        if last.copy == own_files.digest(data):
            last.branch = files.git.branch
            return
        if not ours and _has_shrunk(files, last, data):
            last.before_loss = True
        elif written_lines(files, path, history.fetch(last.copy)) == written_lines(files, path, data):
            history.journal.snapshots.remove(last)  # Index refreshes must not push real edits out of the history.
    copy = history.keep(data)
    assert copy is not None
    snapshot = Snapshot(history.journal.next_snapshot(), clock.stamp(), path, copy, files.git.branch, time.time_ns())
    history.journal.snapshots.append(snapshot)


def take_snapshots(files: WorkspaceFiles, ours: bool = False) -> None:
    for path in files.memory_files:
        take_snapshot(files, path, files.writer.read(path), ours)
    present = _Present(files)
    for snapshot in files.history.journal.snapshots:
        if snapshot.before_loss and not snapshot.settled and not present.vanished_from(snapshot):
            snapshot.settled = True
    files.history.save()


def open_losses(files: WorkspaceFiles) -> list[Loss]:
    """Large shrinks that nobody has dealt with, also one that no sync has seen yet."""
    suspects = [
        snapshot for snapshot in files.history.journal.snapshots if snapshot.before_loss and not snapshot.settled
    ]
    for path in files.memory_files:
        last, data = _latest(files, path), files.writer.read(path) or b""
        if last and last.copy != own_files.digest(data) and last not in suspects and _has_shrunk(files, last, data):
            suspects.append(last)
    return _losses(files, suspects)


def require_no_open_loss(files: WorkspaceFiles) -> None:
    """Raise if a loss has not been dealt with. Undoing or ejecting from a wiped file would hide it."""
    if losses := open_losses(files):
        raise MemidxError(f"{losses[0]} Then try again.")


def all_snapshots(files: WorkspaceFiles) -> list[Loss]:
    """Every snapshot that holds text which the workspace no longer does, newest first."""
    return _losses(files, files.history.journal.snapshots[::-1])


def _losses(files: WorkspaceFiles, snapshots: list[Snapshot]) -> list[Loss]:
    present = _Present(files)
    losses = []
    for snapshot in snapshots:
        if vanished := present.vanished_from(snapshot):
            losses.append(Loss(snapshot.id, snapshot.time, snapshot.path, len(vanished)))
    return losses


def to_restore(files: WorkspaceFiles, snapshot: int | None) -> list[Loss]:
    """The losses to restore: the named snapshot's, else the large shrinks, else the latest deletion not dealt with."""
    journal = files.history.journal
    if snapshot is not None:
        named = [kept for kept in journal.snapshots if kept.id == snapshot]
        if not named:
            raise MemidxError(f"There is no snapshot {snapshot}. `memidx restore --list` shows those with lost text.")
        return _losses(files, named)
    if losses := open_losses(files):
        return losses
    for loss in all_snapshots(files):
        kept = next(kept for kept in journal.snapshots if kept.id == loss.id)
        then = written_lines(files, kept.path, files.history.fetch(kept.copy))
        now = written_lines(files, kept.path, files.writer.read(kept.path))
        if kept.id > journal.restored and not kept.settled and len(then) > len(now):
            return [loss]
    return []


def restore(files: WorkspaceFiles, losses: list[Loss]) -> None:
    """Put vanished lines back where they stood. What has been written since stays."""
    snapshots = {snapshot.id: snapshot for snapshot in files.history.journal.snapshots}
    with files.history.operation("restore"):
        for loss in sorted(losses, key=lambda loss: -loss.id):
            _restore_one(files, snapshots[loss.id])
    settle(files, losses)


def settle(files: WorkspaceFiles, losses: list[Loss]) -> None:
    """Mark losses as dealt with, so that they are no longer reported."""
    journal = files.history.journal
    ids = {loss.id for loss in losses}
    for snapshot in journal.snapshots:
        if snapshot.id in ids:
            snapshot.settled = True
    journal.restored = max(ids, default=journal.restored)
    take_snapshots(files, ours=True)


def _restore_one(files: WorkspaceFiles, snapshot: Snapshot) -> None:
    kept = files.history.fetch(snapshot.copy)
    path = _home_of(files, snapshot)

    def merged(data: bytes | None) -> bytes | None:
        if not data:
            return kept
        if doubt := decode(kept or b"").doubt:
            raise MemidxError(
                f"{path}: its version of {snapshot.time} {doubt}, so it cannot be merged into today's. Rename {path}, "
                f"run `memidx restore {snapshot.id}` to get that version back whole, and save it as UTF-8."
            )
        decoded = rewritable(path, data)
        newline = line_end(decoded.text)
        current = open_page(files, decoded.text).lines if path == INDEX_FILE else split_lines(decoded.text)
        lines = bring_back(written_lines(files, path, kept), current, _Present(files).vanished_from(snapshot))
        return decoded.encode("".join(terminated(line, newline) for line in lines))

    files.writer.edit(path, merged, own_files.common_mode(*map(files.layout.resolve, files.memory_files)))


def warn_of_losses(call: Call) -> None:
    """Warn of text that has vanished from the memory files, since that may be why an answer is empty."""
    with suppress(OSError, MemidxError):
        call.warn(*map(str, open_losses(call.files())))
