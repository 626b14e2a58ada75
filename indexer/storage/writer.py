"""The one way that a user's text is written. Callers hold the workspace lock; editors and agents do not."""

import json
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from indexer.config.folders import make_private
from indexer.errors import BusyError, MemidxError
from indexer.storage import files
from indexer.storage.history import Change, History
from indexer.storage.swap import swap

ATTEMPTS = 8
# A program that opened a file before we replaced it still writes to the old one, so that is watched for a while.
_DISPLACED_KEPT = 20


class ChangedMeanwhile(BusyError):
    """The file is no longer what the edit was based on. Read it again and redo the edit."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path}: another program keeps changing it. Try again when that has finished.")


class Writer:
    def __init__(self, resolve: Callable[[str], Path], history: History) -> None:
        self.resolve = resolve
        self.history = history
        self._displaced = history.folder / "displaced"

    def read(self, path: str) -> bytes | None:
        return files.read_optional(self.resolve(path))

    def edit(self, path: str, change: Callable[[bytes | None], bytes | None], mode: int = 0o666) -> bool:
        """Apply a function to a file's bytes, again if the file changes meanwhile. None is a missing file."""
        for _ in range(ATTEMPTS):
            before = self.read(path)
            with suppress(ChangedMeanwhile):
                return self.write(path, before, change(before), mode)
        raise ChangedMeanwhile(path)

    def write(self, path: str, before: bytes | None, after: bytes | None, mode: int = 0o666) -> bool:
        """Replace `before` with `after`. The mode is for a new file. Returns whether there was anything to do."""
        if before == after:
            return False
        target = self.resolve(path)
        self.require_writable(path)
        with self.history.recording(Change(path, self.history.keep(before), self.history.keep(after))):
            if after is None:
                self._expect(path, target, before)
                target.unlink()
            elif before is None:
                self._create(path, target, after, mode)
            else:
                self._replace(path, target, before, after)
        files.sync_folder(target.parent)
        return True

    def require_writable(self, path: str) -> None:
        target = self.resolve(path)
        if target.exists() and not target.stat().st_mode & stat.S_IWUSR:
            raise MemidxError(f"{path}: is read-only, so it was left alone. Run `chmod u+w` on it and try again.")

    def late_writes(self) -> Iterator[tuple[str, bytes, bytes]]:
        """Each replaced file that was written to afterwards: its path, what we read, and what it holds now."""
        records = sorted(self._displaced.glob("*.json"))
        for record in records:
            displaced = record.with_suffix(".old")
            now, read = files.read_optional(displaced), files.read_optional(record.with_suffix(".read"))
            if now is not None and read is not None and now != read:
                yield json.loads(record.read_bytes())["path"], read, now
                files.replace(record.with_suffix(".read"), now)
        for record in records[:-_DISPLACED_KEPT]:
            for suffix in (".old", ".read", ".json"):
                record.with_suffix(suffix).unlink(missing_ok=True)

    def drop_displaced(self) -> None:
        """They may hold what must be forgotten. Call it just after a sync, which has saved any late write."""
        for path in self._displaced.glob("*"):
            path.unlink(missing_ok=True)

    def _expect(self, path: str, target: Path, before: bytes | None) -> None:
        if files.read_optional(target) != before:
            raise ChangedMeanwhile(path)

    def _create(self, path: str, target: Path, data: bytes, mode: int) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = files.write_beside(target, data, mode, durable=True)
        try:
            os.link(temporary, target)  # Unlike a rename, this fails if someone has just made the file.
        except OSError:
            self._expect(path, target, None)
            os.replace(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)

    def _replace(self, path: str, target: Path, before: bytes, after: bytes) -> None:
        try:
            status = target.stat()
        except FileNotFoundError:
            raise ChangedMeanwhile(path) from None
        if status.st_nlink > 1:
            self._overwrite(path, target, before, after)
            return
        temporary = files.write_beside(target, after, 0o600, durable=True)
        try:
            os.chmod(temporary, stat.S_IMODE(status.st_mode))
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(temporary, status.st_uid, status.st_gid)
            self._expect(path, target, before)
            if not swap(temporary, target):
                self._expect(path, target, before)
                os.replace(temporary, target)
                return
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
        # From here the temporary name holds the user's file, so an error must not remove it.
        if temporary.read_bytes() != before and swap(temporary, target):
            self._retire(path, temporary, after)
            raise ChangedMeanwhile(path)
        self._retire(path, temporary, before)

    def _overwrite(self, path: str, target: Path, before: bytes, after: bytes) -> None:
        """A rename would part the file from its other hard links. History holds the old bytes meanwhile."""
        with open(target, "r+b") as file:
            if file.read() != before:
                raise ChangedMeanwhile(path)
            file.seek(0)
            file.write(after)
            file.truncate()
            file.flush()
            os.fsync(file.fileno())

    def _retire(self, path: str, displaced: Path, expected: bytes) -> None:
        stem = make_private(self._displaced) / str(time.time_ns())
        files.replace(stem.with_suffix(".read"), expected)
        files.save_record(stem.with_suffix(".json"), {"path": path})
        try:
            os.replace(displaced, stem.with_suffix(".old"))
        except OSError:  # Another file system: only what has been written so far can be saved.
            files.replace(stem.with_suffix(".old"), displaced.read_bytes())
            displaced.unlink()
