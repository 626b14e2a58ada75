"""How entries have been used on this machine, and what waits for the review. None of it is in the workspace."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from indexer import clock
from indexer.entries.model import CONFIDENCES, LIKELY, STARTING_CONFIDENCE, UNCERTAIN, USER
from indexer.errors import MemidxError
from indexer.notes.record import Record
from indexer.storage.database import transaction
from indexer.storage.own_files import digest

_SCHEMA = """
CREATE TABLE IF NOT EXISTS uses (id TEXT PRIMARY KEY, accesses INTEGER, successes INTEGER, last REAL, faded INTEGER);
CREATE TABLE IF NOT EXISTS rechecks (id TEXT PRIMARY KEY, expires REAL, failure TEXT, time REAL);
CREATE TABLE IF NOT EXISTS calls (digest TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS waiting (key TEXT PRIMARY KEY, time REAL, finding TEXT);
CREATE TABLE IF NOT EXISTS choices (message TEXT, kind TEXT, name TEXT, PRIMARY KEY (message, kind));
"""
_DAY = 86400
_DAYS_TO_FADE, _DAYS_PER_ACCESS, _MOST_DAYS = 60, 30, 360
_MOST_WAITING, _DAYS_WAITING = 200, 60
_CHOICES_KEPT = 500


class Use(NamedTuple):
    accesses: int = 0
    successes: int = 0
    last: float = 0
    faded: int = 0  # Levels that it had lost by then. Being read again does not make it truer.


class Recheck(NamedTuple):
    expires: float = 0
    failure: str = ""
    time: float = 0


def stated_confidence(record: Record) -> str:
    written = record.get("confidence") or STARTING_CONFIDENCE.get(record.get("source") or USER, LIKELY)
    return written if written in CONFIDENCES else UNCERTAIN


def fading(record: Record, use: Use) -> int:
    """Levels of confidence lost to disuse. Each access lengthens the wait for the next."""
    changed = clock.seconds(record.changed_at)
    since = max(use.last, changed)
    period = _DAY * min(_MOST_DAYS, _DAYS_TO_FADE + _DAYS_PER_ACCESS * use.accesses)
    return use.faded * (use.last >= changed) + (int(max(0, clock.now() - since) // period) if since else 0)


def lowered(confidence: str, levels: int) -> str:
    return CONFIDENCES[min(len(CONFIDENCES) - 1, CONFIDENCES.index(confidence) + levels)]


def _call_of(record: Record) -> str:
    return digest(json.dumps([record.get("tool"), record.get("args")]).encode())


class Uses:
    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self._path, self._warn = folder / "entries.db", warn

    @contextmanager
    def _open(self, writing: bool = True) -> Iterator[Connection]:
        with transaction(self._path, _SCHEMA, self._warn, writing) as database:
            yield database

    def of(self, ids: Collection[str]) -> dict[str, Use]:
        """Entries can be read without their counts, so trouble here is only a warning."""
        try:
            with self._open(writing=False) as database:
                query = "SELECT * FROM uses WHERE id IN (SELECT value FROM json_each(?))"
                return {row[0]: Use(*row[1:]) for row in database.execute(query, [json.dumps(list(ids))])}
        except (OSError, MemidxError) as error:
            self._warn(f"{error} Entries are shown without their counts.")
            return {}

    def access(self, records: Collection[Record], success: bool = False) -> None:
        if records:
            with self._open() as database:
                for record in records:
                    row = database.execute("SELECT * FROM uses WHERE id = ?", [record.id]).fetchone()
                    use = Use(*row[1:]) if row else Use()
                    faded = 0 if success else min(len(CONFIDENCES), fading(record, use))
                    values = (record.id, use.accesses + 1, use.successes + success, clock.now(), faded)
                    database.execute("REPLACE INTO uses VALUES (?, ?, ?, ?, ?)", values)

    def confirm(self, name: str) -> None:
        with self._open() as database:
            database.execute("INSERT OR IGNORE INTO uses VALUES (?, 0, 0, 0, 0)", [name])
            database.execute("UPDATE uses SET faded = 0, last = ? WHERE id = ?", [clock.now(), name])

    def adopt(self, uses: dict[str, Use]) -> None:
        """Counts from an import. Those that this machine has are kept."""
        with self._open() as database:
            database.executemany(
                "INSERT OR IGNORE INTO uses VALUES (?, ?, ?, ?, ?)", [(k, *use) for k, use in uses.items()]
            )

    def rechecks(self) -> dict[str, Recheck]:
        try:
            with self._open(writing=False) as database:
                return {row[0]: Recheck(*row[1:]) for row in database.execute("SELECT * FROM rechecks")}
        except (OSError, MemidxError) as error:
            self._warn(f"{error} Entries are shown as if none had been re-checked.")
            return {}

    def recheck(self, name: str, found: Recheck) -> None:
        with self._open() as database:
            database.execute(
                "INSERT INTO rechecks VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET expires = max(expires, ?2), "
                "failure = ?3, time = ?4",
                [name, found.expires, found.failure, clock.now()],
            )

    def note_call(self, record: Record) -> None:
        if record.get("tool"):
            with self._open() as database:
                database.execute("INSERT OR IGNORE INTO calls VALUES (?)", [_call_of(record)])

    def was_called(self, record: Record) -> bool:
        """Whether its tool has had these arguments on this machine. A file must not choose what a tool is run with."""
        with self._open(writing=False) as database:
            return bool(database.execute("SELECT 1 FROM calls WHERE digest = ?", [_call_of(record)]).fetchone())

    def waiting(self) -> dict[str, str]:
        """Findings as JSON, newest first."""
        with self._open(writing=False) as database:
            oldest = clock.now() - _DAYS_WAITING * _DAY
            return dict(
                database.execute(
                    "SELECT key, finding FROM waiting WHERE time > ? ORDER BY time DESC, rowid DESC", [oldest]
                )
            )

    def put_waiting(self, key: str, finding: str) -> None:
        with self._open() as database:
            database.execute("REPLACE INTO waiting VALUES (?, ?, ?)", [key, clock.now(), finding])
            database.execute(
                "DELETE FROM waiting WHERE time < ? OR key NOT IN (SELECT key FROM waiting ORDER BY time DESC LIMIT ?)",
                [clock.now() - _DAYS_WAITING * _DAY, _MOST_WAITING],
            )

    def choose(self, message: str, kind: str, name: str) -> int:
        """Note that a message picked one of a kind. Returns how many messages in a row have picked that one."""
        with self._open() as database:
            database.execute("INSERT OR IGNORE INTO choices VALUES (?, ?, ?)", [message, kind, name])
            database.execute("DELETE FROM choices WHERE rowid <= (SELECT max(rowid) FROM choices) - ?", [_CHOICES_KEPT])
            names = [
                row[0]
                for row in database.execute("SELECT name FROM choices WHERE kind = ? ORDER BY rowid DESC", [kind])
            ]
        return next((count for count, other in enumerate(names) if other != name), len(names))

    def purge(self, name: str, tells: Callable[[str], bool]) -> None:
        if self._path.exists():
            with self._open() as database:
                database.execute("DELETE FROM uses WHERE id = ?", [name])
                rows = database.execute("SELECT key, finding FROM waiting").fetchall()
                database.executemany(
                    "DELETE FROM waiting WHERE key = ?", [[key] for key, finding in rows if tells(finding)]
                )
