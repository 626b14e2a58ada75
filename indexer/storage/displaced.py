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
    """One write. It is on record before its temporary file exists, so that a crash leaves nothing unaccounted for."""

    def __init__(self, record: Path, saved: dict[str, Any]) -> None:
        self._record, self._written = record, saved.get("written")
        self.path, self.temporary = (
            str(saved.get("path", "")),
            Path(saved.get("temporary") or record.with_suffix(".none")),
        )

    def expect(self, data: bytes) -> None:
        """From now on the temporary name may hold the user's file, which was read as this."""
        own_files.replace(self._record.with_suffix(_READ), data)

    def keep(self) -> None:
        try:
            os.replace(self.temporary, self._record.with_suffix(_OLD))
        except OSError:  # Another file system: only what has been written so far can be saved.
            own_files.replace(self._record.with_suffix(_OLD), self.temporary.read_bytes())
            self.temporary.unlink()

    def tidy(self) -> None:
        """Wherever it stopped: the user's file is kept, and one of our own is removed."""
        if (data := read_optional(self.temporary)) is not None:
            is_theirs = self._record.with_suffix(_READ).exists() and own_files.digest(data) != self._written
            self.keep() if is_theirs else self.temporary.unlink()
        if not self._record.with_suffix(_OLD).exists():
            self.drop()

    def late_write(self) -> tuple[bytes, bytes] | None:
        read, now = (read_optional(self._record.with_suffix(suffix)) for suffix in (_READ, _OLD))
        now = now and now.lstrip(_NO_TEXT)  # The hole that a write leaves past the end of an emptied file.
        return None if read is None or now is None or read.endswith(now) else (read, now)

    def empty(self) -> None:
        old = self._record.with_suffix(_OLD)
        if old.exists() and old.stat().st_nlink == 1:
            self.expect(_NO_TEXT)
            os.truncate(old, 0)
        else:
            self.drop()

    def drop(self) -> None:
        for suffix in (_OLD, _READ, _RECORD):
            self._record.with_suffix(suffix).unlink(missing_ok=True)


class Displaced:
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
        """After a crash."""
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
        """They may hold what must be forgotten. Call it just after a sync, which has saved any late write."""
        for exchange in self._exchanges():
            exchange.empty()
        for path in self._folder.glob("*"):
            if not path.with_suffix(_RECORD).exists():
                path.unlink(missing_ok=True)
