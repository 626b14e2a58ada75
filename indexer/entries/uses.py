"""`entries.db` in the state folder: how entries have been used and re-checked here, and what waits for the review."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from indexer import clock
from indexer.entries.model import CONFIDENCES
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
    """How one entry has been used."""

    accesses: int = 0
    successes: int = 0
    last: float = 0  # When.
    faded: int = 0  # Levels of confidence that it had lost by then. Being read again does not make it truer.


class Recheck(NamedTuple):
    """What going back to an entry's source has last shown."""

    expires: float = 0
    failure: str = ""
    time: float = 0


class Queued(NamedTuple):
    """A finding that waits for the review."""

    time: float
    finding: str  # As JSON.


def fading(record: Record, use: Use) -> int:
    """The levels of confidence that an entry has lost to disuse. Each access lengthens the wait for the next."""
    changed = clock.seconds(record.changed_at)
    lost_earlier = use.faded if use.last >= changed else 0  # An edit makes up for those.
    idle_since = max(use.last, changed)
    if not idle_since:
        return lost_earlier
    period = _DAY * min(_MOST_DAYS, _DAYS_TO_FADE + _DAYS_PER_ACCESS * use.accesses)
    return lost_earlier + int(max(0, clock.now() - idle_since) // period)


def _call_digest(record: Record) -> str:
    return digest(json.dumps([record.tool, record.arguments_json]).encode())


class Uses:
    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self._path, self._warn = folder / "entries.db", warn

    @contextmanager
    def _open(self, writing: bool = True) -> Iterator[Connection]:
        with transaction(self._path, _SCHEMA, self._warn, writing) as database:
            yield database

    def exists(self) -> bool:
        return self._path.exists()

    def of(self, ids: Collection[str]) -> dict[str, Use]:
        """The use of each of these entries that has had any. They can be read without it, so trouble only warns."""
        try:
            with self._open(writing=False) as database:
                query = "SELECT * FROM uses WHERE id IN (SELECT value FROM json_each(?))"
                return {row[0]: Use(*row[1:]) for row in database.execute(query, [json.dumps(list(ids))])}
        except (OSError, MemidxError) as error:
            self._warn(f"{error} Entries are shown without their counts.")
            return {}

    def access(self, records: Collection[Record], success: bool = False) -> None:
        """Count an access to each entry. A success also gives back the confidence that it has lost to disuse."""
        if not records:
            return
        with self._open() as database:
            for record in records:
                row = database.execute("SELECT * FROM uses WHERE id = ?", [record.id]).fetchone()
                use = Use(*row[1:]) if row else Use()
                if success:
                    successes, faded = use.successes + 1, 0
                else:
                    successes, faded = use.successes, min(len(CONFIDENCES), fading(record, use))
                values = (record.id, use.accesses + 1, successes, clock.now(), faded)
                database.execute("REPLACE INTO uses VALUES (?, ?, ?, ?, ?)", values)

    def confirm(self, name: str) -> None:
        """Give an entry back the confidence that it has lost to disuse, without counting an access."""
        with self._open() as database:
            database.execute("INSERT OR IGNORE INTO uses VALUES (?, 0, 0, 0, 0)", [name])
            database.execute("UPDATE uses SET faded = 0, last = ? WHERE id = ?", [clock.now(), name])

    def take_in(self, uses: dict[str, Use]) -> None:
        """Take over the counts from an import, for the entries that have none on this machine."""
        rows = [(name, *use) for name, use in uses.items()]
        with self._open() as database:
            database.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?, ?, ?, ?)", rows)

    def rechecks(self) -> dict[str, Recheck]:
        try:
            with self._open(writing=False) as database:
                return {row[0]: Recheck(*row[1:]) for row in database.execute("SELECT * FROM rechecks")}
        except (OSError, MemidxError) as error:
            self._warn(f"{error} Entries are shown as if none had been re-checked.")
            return {}

    def note_recheck(self, name: str, found: Recheck) -> None:
        with self._open() as database:
            database.execute(
                "INSERT INTO rechecks VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET expires = max(expires, ?2), "
                "failure = ?3, time = ?4",
                [name, found.expires, found.failure, clock.now()],
            )

    def note_call(self, record: Record) -> None:
        """Remember that a record's tool was called with its arguments on this machine."""
        if record.tool:
            with self._open() as database:
                database.execute("INSERT OR IGNORE INTO calls VALUES (?)", [_call_digest(record)])

    def was_called(self, record: Record) -> bool:
        """Whether a record's tool has had its arguments here. A file must not choose what a tool is run with."""
        with self._open(writing=False) as database:
            return bool(database.execute("SELECT 1 FROM calls WHERE digest = ?", [_call_digest(record)]).fetchone())

    def waiting(self) -> dict[str, Queued]:
        """The findings that wait for the review, by key, newest first."""
        with self._open(writing=False) as database:
            query = "SELECT key, time, finding FROM waiting WHERE time > ? ORDER BY time DESC, rowid DESC"
            rows = database.execute(query, [clock.now() - _DAYS_WAITING * _DAY])
            return {row[0]: Queued(*row[1:]) for row in rows}

    def put_waiting(self, key: str, finding: str) -> None:
        with self._open() as database:
            database.execute("REPLACE INTO waiting VALUES (?, ?, ?)", [key, clock.now(), finding])
            database.execute(
                "DELETE FROM waiting WHERE time < ? OR key NOT IN (SELECT key FROM waiting ORDER BY time DESC LIMIT ?)",
                [clock.now() - _DAYS_WAITING * _DAY, _MOST_WAITING],
            )

    def drop_waiting(self, keys: Collection[str]) -> None:
        if keys:
            with self._open() as database:
                database.executemany("DELETE FROM waiting WHERE key = ?", [[key] for key in keys])

    def choose(self, message: str, kind: str, name: str) -> int:
        """Note that a message picked one of a kind. Returns how many messages in a row have picked that one."""
        with self._open() as database:
            database.execute("INSERT OR IGNORE INTO choices VALUES (?, ?, ?)", [message, kind, name])
            database.execute("DELETE FROM choices WHERE rowid <= (SELECT max(rowid) FROM choices) - ?", [_CHOICES_KEPT])
            rows = database.execute("SELECT name FROM choices WHERE kind = ? ORDER BY rowid DESC", [kind])
            latest_first = [row[0] for row in rows]
        return next((count for count, other in enumerate(latest_first) if other != name), len(latest_first))

    def purge(self, name: str, gives_away: Callable[[str], bool]) -> None:
        """Delete a forgotten entry's counts, and every waiting finding that gives its text away."""
        if not self.exists():
            return
        with self._open() as database:
            database.execute("DELETE FROM uses WHERE id = ?", [name])
            rows = database.execute("SELECT key, finding FROM waiting").fetchall()
            keys = [[key] for key, finding in rows if gives_away(json.loads(finding)[0])]
            database.executemany("DELETE FROM waiting WHERE key = ?", keys)
