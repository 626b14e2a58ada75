"""The one way that a user's text is written. Callers hold the workspace lock; editors and agents do not."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from indexer.errors import BusyError, MemidxError
from indexer.reading import read_optional, require_size
from indexer.storage import own_files
from indexer.storage.displaced import Displaced, Exchange
from indexer.storage.history import FileChange, History
from indexer.storage.swap import swap
from indexer.text.encoding import decode, rewritable
from indexer.text.size import line_end, split_lines, terminated

T = TypeVar("T")
_ATTEMPTS = 8


class ChangedMeanwhile(BusyError):
    """The file is no longer what the edit was based on. Read it again and redo the edit."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path}: another program keeps changing it. Try again when that has finished.")


def redone_if_changed(attempt: Callable[[], T]) -> T:
    """Call a function that reads and then writes, again if another program changes the file between the two."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(ChangedMeanwhile):
            return attempt()
    return attempt()


class Writer:
    def __init__(self, resolve: Callable[[str], Path], history: History) -> None:
        self.resolve = resolve
        self.history = history
        self.displaced = Displaced(history.folder / "displaced")

    def read(self, path: str) -> bytes | None:
        return read_optional(self.resolve(path))

    def edit(self, path: str, change: Callable[[bytes | None], bytes | None], mode: int = 0o666) -> bool:
        """Apply a function to a file's bytes, again if the file changes meanwhile. None is a missing file."""

        def attempt() -> bool:
            before = self.read(path)
            return self.write(path, before, change(before), mode)

        return redone_if_changed(attempt)

    def write(self, path: str, before: bytes | None, after: bytes | None, mode: int = 0o666) -> bool:
        """Replace `before` with `after`. The mode is for a new file. Returns whether there was anything to do."""
        if before == after:
            return False
        target = self.resolve(path)
        self.require_writable(path)
        require_size(path, len(after or b""))
        with self.history.recording(FileChange(path, self.history.keep(before), self.history.keep(after))):
            exchange = self.displaced.begin(path, target, after)
            try:
                if after is None:
                    _remove(exchange, target, before or b"")
                elif before is None:
                    _create(exchange, target, after, mode)
                else:
                    _replace(exchange, target, before, after)
            except BaseException as error:
                with suppress(OSError):  # `recover` tries again.
                    exchange.tidy()
                if isinstance(error, OSError):
                    error.filename = str(target)
                raise
        own_files.sync_folder(target.parent)
        exchange.tidy()
        return True

    def require_writable(self, path: str) -> None:
        target = self.resolve(path)
        if target.exists() and not target.stat().st_mode & stat.S_IWUSR:
            raise MemidxError(f"{path}: is read-only, so it was left alone. Run `chmod u+w` on it and try again.")

    def narrow(self, path: str, mode: int) -> bool:
        """Narrow a file's permissions to `mode`, before text with so few readers goes into it. True if it had to."""
        target = self.resolve(path)
        current = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0
        if not current & ~mode & (stat.S_IRGRP | stat.S_IROTH):
            return False
        target.chmod(current & (mode | stat.S_IRWXU))
        return True

    def recover(self) -> None:
        """Clear up after a process that failed or died in mid-write."""
        self.displaced.tidy()
        self.history.drop_unmade_change(self.read)

    def save_late_writes(self) -> list[str]:
        """Carry over what programs wrote to files that we replaced while they had them open. Returns those paths."""
        with self.history.unrecorded():
            return [
                path
                for path, read, written in self.displaced.late_writes()
                if self.edit(path, partial(_with_late_lines, path, read, written))
            ]


def _with_late_lines(path: str, read: bytes, written: bytes, data: bytes | None) -> bytes | None:
    """The file's data, with the lines that another program wrote to its old version after we had read that.

    Nothing is ever taken out: the other program may be only halfway through its save.
    """
    if written.startswith(read) and decode(written).doubt:
        # Text in an unknown encoding survives only as bytes. This is what the append would have done without us.
        appended, current = written[len(read) :], data or b""
        return data if current.count(appended) > read.count(appended) else current + appended
    old, new, now = (decode(version or b"").text.replace("\r\n", "\n") for version in (read, written, data))
    if old.endswith("\n") and new.startswith(old):  # Appended, so a line that repeats an earlier one is new too.
        late = new[len(old) :]
        is_saved = f"\n{now}".count(f"\n{late}") > f"\n{old}".count(f"\n{late}")
    else:
        late, is_saved = _unknown_lines(new, f"{old}\n{now}"), False
    if is_saved or not late.strip():
        return data
    decoded = rewritable(path, data)
    newline = line_end(decoded.text)
    return decoded.encode(terminated(decoded.text, newline) + terminated(late.replace("\n", newline), newline))


def _unknown_lines(text: str, known: str) -> str:
    """The lines of a text that `known` lacks, with single blank lines between them."""
    held = {line.strip() for line in split_lines(known)}
    found: list[str] = []
    for line in split_lines(text):
        if line.strip():
            if line.strip() not in held:
                found.append(line)
        elif found and found[-1].strip():
            found.append(line)
    return "".join(found)


def _expect(exchange: Exchange, target: Path, before: bytes | None) -> None:
    if read_optional(target) != before:
        raise ChangedMeanwhile(exchange.path)


def _create(exchange: Exchange, target: Path, data: bytes, mode: int) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    own_files.write_new(exchange.temporary, data, mode, durable=True)
    _put_in_place(exchange, target)


def _put_in_place(exchange: Exchange, target: Path) -> None:
    try:
        os.link(exchange.temporary, target)  # Unlike a rename, this fails if someone has just made the file.
    except OSError:
        _expect(exchange, target, None)
        os.replace(exchange.temporary, target)
    exchange.temporary.unlink(missing_ok=True)


def _remove(exchange: Exchange, target: Path, before: bytes) -> None:
    exchange.expect(before)
    _expect(exchange, target, before)
    os.replace(target, exchange.temporary)
    if exchange.temporary.read_bytes() != before:
        _put_in_place(exchange, target)
        raise ChangedMeanwhile(exchange.path)


def _replace(exchange: Exchange, target: Path, before: bytes, after: bytes) -> None:
    try:
        status = target.stat()
    except FileNotFoundError:
        raise ChangedMeanwhile(exchange.path) from None
    if status.st_nlink > 1:
        _overwrite(exchange, target, before, after)
        return
    temporary = exchange.temporary
    own_files.write_new(temporary, after, 0o600, durable=True)
    os.chmod(temporary, stat.S_IMODE(status.st_mode))
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(temporary, status.st_uid, status.st_gid)
    exchange.expect(before)
    _expect(exchange, target, before)
    if not swap(temporary, target):
        _expect(exchange, target, before)
        os.replace(temporary, target)
    elif temporary.read_bytes() != before and swap(temporary, target):
        exchange.expect(after)
        exchange.keep()
        raise ChangedMeanwhile(exchange.path)


def _overwrite(exchange: Exchange, target: Path, before: bytes, after: bytes) -> None:
    """Write a file in place, as a rename would part it from its other hard links. History holds the old bytes."""
    with open(target, "r+b", buffering=0) as file:

        def write(data: bytes) -> None:
            while data:
                data = data[file.write(data) :]

        if file.read() != before:
            raise ChangedMeanwhile(exchange.path)
        try:  # The room first, so that a full disk stops it before any old byte is gone.
            write(after[len(before) :])
        except OSError:
            file.truncate(len(before))
            raise
        file.seek(0)
        write(after)
        file.truncate()
        os.fsync(file.fileno())
