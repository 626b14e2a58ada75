"""Files that a write has replaced or removed. A program that had one open still writes to it, so they are watched."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from indexer.config.folders import make_private
from indexer.reading import read_optional
from indexer.storage import own_files

_KEPT = 20
_RECORD, _READ, _OLD = ".json", ".read", ".old"
_NO_TEXT = b"\0"  # No file starts so, and so nothing is taken for an addition to it.


class Exchange:
    """One write, with up to three files: its record, the bytes that we read, and the file that it displaced.

    It is on record before its temporary file exists, so that a crash leaves nothing unaccounted for.
    """

    def __init__(self, record: Path, saved: dict[str, Any]) -> None:
        self._record = record
        self._read = record.with_suffix(_READ)
        self._old = record.with_suffix(_OLD)
        self._written_digest = saved.get("written")
        self.path = str(saved.get("path", ""))
        self.temporary = Path(saved.get("temporary") or record.with_suffix(".none"))

    def expect(self, data: bytes) -> None:
        """Note what the user's file was read as. From now on the temporary name may hold that file."""
        own_files.replace(self._read, data)

    def keep(self) -> None:
        """Move the displaced file from its temporary name into the state folder."""
        try:
            os.replace(self.temporary, self._old)
        except OSError:  # Another file system: only what has been written so far can be saved.
            own_files.replace(self._old, self.temporary.read_bytes())
            self.temporary.unlink()

    def tidy(self) -> None:
        """Clear the temporary name, wherever the write stopped: the user's file is kept, and our own is removed."""
        data = read_optional(self.temporary)
        if data is not None:
            if self._read.exists() and own_files.digest(data) != self._written_digest:
                self.keep()
            else:
                self.temporary.unlink()
        if not self._old.exists():
            self.drop()

    def late_write(self) -> tuple[bytes, bytes] | None:
        """What we read of the displaced file and what it holds now, or None if nothing has been added to it."""
        read, now = read_optional(self._read), read_optional(self._old)
        if read is None or now is None:
            return None
        now = now.lstrip(_NO_TEXT)  # The hole that a write leaves past the end of an emptied file.
        return None if read.endswith(now) else (read, now)

    def empty(self) -> None:
        """Wipe the displaced file's text, and go on watching it. One with another hard link is only let go."""
        if self._old.exists() and self._old.stat().st_nlink == 1:
            os.truncate(self._old, 0)  # First, or after a crash its text would look like a late write, and come back.
            os.utime(self._old, (0, 0))  # A file that was just emptied is taken to be in mid-save, and waited for.
            self.expect(_NO_TEXT)
        else:
            self.drop()

    def drop(self) -> None:
        for path in (self._old, self._read, self._record):
            path.unlink(missing_ok=True)


class Displaced:
    """The folder that holds the latest exchanges."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def begin(self, path: str, target: Path, data: bytes | None) -> Exchange:
        record = make_private(self._folder) / f"{time.time_ns()}{_RECORD}"
        saved = {
            "path": path,
            "temporary": str(own_files.temporary_for(target)),
            "written": None if data is None else own_files.digest(data),
        }
        own_files.save_record(record, saved)
        return Exchange(record, saved)

    def _exchanges(self) -> list[Exchange]:
        records = sorted(self._folder.glob(f"*{_RECORD}"))
        return [Exchange(record, own_files.load_record(record, dict, lambda _: None)) for record in records]

    def tidy(self) -> None:
        """Clear up the temporary files that a crash left."""
        for exchange in self._exchanges():
            exchange.tidy()

    def late_writes(self) -> Iterator[tuple[str, bytes, bytes]]:
        """Each replaced file that was written to afterwards: its path, what we read, and what it holds now."""
        exchanges = self._exchanges()
        for exchange in exchanges:
            if exchange.path and (found := exchange.late_write()):
                read, now = found
                yield exchange.path, read.lstrip(_NO_TEXT), now
                # Half of a rewrite must not be kept alone, or its other half would look appended.
                exchange.expect(now if now.startswith(read) else _NO_TEXT + b"\n".join((read, now)))
        for exchange in exchanges[:-_KEPT]:
            exchange.drop()

    def empty_all(self) -> None:
        """Wipe all displaced files, for `forget`. Call it just after a sync, which has saved any late write."""
        for exchange in self._exchanges():
            exchange.empty()
        for path in self._folder.glob("*"):
            if not path.with_suffix(_RECORD).exists():
                path.unlink(missing_ok=True)
