"""Small SQLite databases in the user's own folders, for what many processes count and queue."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from indexer import clock
from indexer.config.folders import make_private
from indexer.errors import BusyError, MemidxError, NewerFormat
from indexer.storage.locks import patience

_VERSION = 1
_WAIT_FOR_LOCK = 10.0


@contextmanager
def transaction(
    path: Path, schema: str, warn: Callable[[str], None], writing: bool = True
) -> Iterator[sqlite3.Connection]:
    """A connection inside a transaction. A missing database reads as an empty one, and reading does not create it."""
    try:
        with closing(_open(path, schema, warn, writing)) as connection, connection:
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield connection
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise BusyError(f"Another memidx process is using {path.name}. Try again in a moment.") from None
        if _is_damage(error):  # Of an inner page, which shows only when that is read.
            raise MemidxError(f"{_set_aside(path, error)} Try again.") from None
        raise MemidxError(f"{path}: {error}. Check its disk and permissions, or delete it.") from None


def _open(path: Path, schema: str, warn: Callable[[str], None], writing: bool) -> sqlite3.Connection:
    if not path.exists():
        if not writing:
            return _connect(":memory:", schema)
        os.close(os.open(make_private(path.parent) / path.name, os.O_CREAT | os.O_WRONLY, 0o600))
    try:
        return _connect(str(path), schema)
    except sqlite3.DatabaseError as error:
        if not _is_damage(error):
            raise
        warn(_set_aside(path, error))
        return _open(path, schema, warn, writing)


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)


def _set_aside(path: Path, error: sqlite3.Error) -> str:
    """Rename a damaged database, and return a message that says so."""
    kept = f"{path}.damaged-{int(clock.now())}"
    with suppress(FileNotFoundError):  # Another process was quicker.
        path.rename(kept)
    return f"{path}: damaged ({error}); set aside as {kept} and started afresh."


def _connect(name: str, schema: str) -> sqlite3.Connection:
    connection = sqlite3.connect(name, timeout=patience(_WAIT_FOR_LOCK), isolation_level=None)
    try:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > _VERSION:
            raise NewerFormat(name, version)
        # A prompt may be waiting, so no fsync. Deleted rows are overwritten, as they may have been forgotten.
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;")
        if not version:
            connection.executescript(f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {_VERSION}; COMMIT;")
    except BaseException:
        connection.close()
        raise
    return connection
