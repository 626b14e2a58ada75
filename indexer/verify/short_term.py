"""The short-term store in the state folder: staged results, sources' recent failures, and series of numbers."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from indexer import clock
from indexer.config.settings import Settings
from indexer.errors import MemidxError
from indexer.places import SHORT_TERM
from indexer.storage.database import transaction
from indexer.verify.artifacts import Artifact

_SCHEMA = """
CREATE TABLE IF NOT EXISTS staged (
    namespace, session, turn, id, branch, key, artifact, expires, used, PRIMARY KEY (namespace, session, turn, id));
CREATE TABLE IF NOT EXISTS outcomes (origin, time, failed);
CREATE INDEX IF NOT EXISTS by_origin ON outcomes (origin);
CREATE TABLE IF NOT EXISTS series (name, sample, numbers, time, PRIMARY KEY (name, sample));
"""
_SLOT = "namespace = ? AND session = ? AND turn = ? AND branch = ?"
_LARGEST_ITEM, _LARGEST_NAMESPACE = 1 << 20, 32 << 20  # Characters.
_OUTCOMES_WEIGHED, _FAILURES_THAT_COUNT, _OUTCOME_SECONDS = 10, 3, 86400
_SAMPLES_KEPT, _SAMPLE_SECONDS = 15, 30 * 86400


class Slot(NamedTuple):
    """The turn that a result is staged for. No other sees it."""

    namespace: str
    session: str
    turn: str
    branch: str


class Sample(NamedTuple):
    """The numbers in one result, which later results of its series are compared with."""

    series: str
    id: str
    numbers: dict[str, float]


def _texts(artifact: Artifact) -> tuple[str, str]:
    return artifact.record.content, json.dumps(artifact.data, ensure_ascii=False)


class ShortTermStore:
    def __init__(self, folder: Path, settings: Settings, warn: Callable[[str], None]) -> None:
        self._path, self._settings, self._warn = folder / SHORT_TERM, settings, warn

    @contextmanager
    def _open(self, writing: bool = True) -> Iterator[Connection]:
        with transaction(self._path, _SCHEMA, self._warn, writing) as database:
            yield database

    def put(self, slot: Slot, artifact: Artifact, key: str = "") -> None:
        """Stage a result. With a key, it can answer a cached call. Past the bounds, the least recently used go."""
        text, now = artifact.encode(), clock.now()
        if len(text) > _LARGEST_ITEM:
            raise MemidxError(f"A result of over {_LARGEST_ITEM >> 20} MB is too large to keep. Keep a part of it.")
        expires = now + 60 * self._settings.short_term_minutes
        with self._open() as database:
            database.execute("DELETE FROM staged WHERE expires <= ?", [now])
            row = (slot.namespace, slot.session, slot.turn, artifact.record.id, slot.branch, key, text, expires, now)
            database.execute("REPLACE INTO staged VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            database.execute(
                """DELETE FROM staged WHERE rowid IN (SELECT own FROM (
                    SELECT rowid AS own, row_number() OVER recent AS place, sum(length(artifact)) OVER recent AS size
                    FROM staged WHERE namespace = ? WINDOW recent AS (ORDER BY used DESC, rowid DESC)
                ) WHERE place > ? OR size > ?)""",
                [slot.namespace, self._settings.short_term_items, _LARGEST_NAMESPACE],
            )

    def items(self, slot: Slot, before: float = float("inf")) -> dict[str, Artifact]:
        """A slot's results by id, oldest first, without those that were staged or used after `before`."""
        with self._open(writing=False) as database:
            rows = database.execute(
                f"SELECT id, artifact FROM staged WHERE {_SLOT} AND expires > ? AND used <= ? ORDER BY rowid",
                [*slot, clock.now(), before],
            )
            return {name: Artifact.decode(text) for name, text in rows}

    def answer(self, slot: Slot, key: str) -> Artifact | None:
        """The latest staged result of a cached call. Asking for it counts as a use."""
        with self._open() as database:
            query = f"SELECT rowid, artifact FROM staged WHERE {_SLOT} AND key = ? AND expires > ? ORDER BY rowid DESC"
            row = database.execute(query, [*slot, key, clock.now()]).fetchone()
            if row is None:
                return None
            rowid, text = row
            database.execute("UPDATE staged SET used = ? WHERE rowid = ?", [clock.now(), rowid])
            return Artifact.decode(text)

    def slots(self, session: str) -> list[Slot]:
        with self._open(writing=False) as database:
            rows = database.execute(
                "SELECT DISTINCT namespace, session, turn, branch FROM staged WHERE session = ?", [session]
            )
            return [Slot(*row) for row in rows]

    def remove(self, slot: Slot, names: list[str]) -> None:
        if names:
            with self._open() as database:
                database.executemany(f"DELETE FROM staged WHERE {_SLOT} AND id = ?", [(*slot, name) for name in names])

    def drop_answers(self, namespace: str, key: str | None = None) -> None:
        """Stop the results of one call, or of all, from answering it again. They stay staged, for citing."""
        with self._open() as database:
            database.execute(
                "UPDATE staged SET key = '' WHERE namespace = ? AND key = coalesce(?, key)", [namespace, key]
            )

    def purge(self, name: str, gives_away: Callable[[str], bool]) -> None:
        """Delete a forgotten entry's staged copies and samples, and every result that gives its text away."""
        if not self._path.exists():
            return
        with self._open() as database:
            for rowid, staged_id, text in database.execute("SELECT rowid, id, artifact FROM staged").fetchall():
                if staged_id == name or any(map(gives_away, _texts(Artifact.decode(text)))):
                    database.execute("DELETE FROM staged WHERE rowid = ?", [rowid])
            database.execute("DELETE FROM series WHERE sample = ?", [name])

    def note_outcome(self, origin: str, failed: bool) -> None:
        with self._open() as database:
            database.execute("INSERT INTO outcomes VALUES (?, ?, ?)", [origin, clock.now(), failed])
            database.execute(
                """DELETE FROM outcomes WHERE time < ?1 OR (origin = ?2 AND rowid NOT IN (
                    SELECT rowid FROM outcomes WHERE origin = ?2 ORDER BY rowid DESC LIMIT ?3))""",
                [clock.now() - _OUTCOME_SECONDS, origin, _OUTCOMES_WEIGHED],
            )

    def fails_often(self, origin: str) -> bool:
        """Whether a source has failed several times in the last day, and in at least half of its latest tries."""
        with self._open(writing=False) as database:
            query = "SELECT count(*), total(failed) FROM outcomes WHERE origin = ? AND time >= ?"
            tried, failed = database.execute(query, [origin, clock.now() - _OUTCOME_SECONDS]).fetchone()
        return bool(failed >= _FAILURES_THAT_COUNT and 2 * failed >= tried)

    def earlier_numbers(self, sample: Sample, unsaved: Sequence[Sample] = ()) -> list[dict[str, float]]:
        """The numbers of a series' other samples, newest first. `unsaved` are later than all that is stored."""
        numbers = {other.id: other.numbers for other in reversed(unsaved) if other.series == sample.series}
        with self._open(writing=False) as database:
            query = "SELECT sample, numbers FROM series WHERE name = ? AND time >= ? ORDER BY time DESC, rowid DESC"
            for name, saved in database.execute(query, [sample.series, clock.now() - _SAMPLE_SECONDS]):
                numbers.setdefault(name, json.loads(saved))
        numbers.pop(sample.id, None)
        return list(numbers.values())[:_SAMPLES_KEPT]

    def add_sample(self, sample: Sample) -> None:
        """Add a sample to its series. An outlier joins it too, so that a real jump is accepted in time."""
        with self._open() as database:
            database.execute("DELETE FROM series WHERE time < ?", [clock.now() - _SAMPLE_SECONDS])
            query = "SELECT name, sample FROM series WHERE name = ? AND sample != ? ORDER BY time DESC, rowid DESC"
            others = database.execute(query, [sample.series, sample.id]).fetchall()
            database.executemany("DELETE FROM series WHERE name = ? AND sample = ?", others[_SAMPLES_KEPT:])
            row = [sample.series, sample.id, json.dumps(sample.numbers), clock.now()]
            database.execute("REPLACE INTO series VALUES (?, ?, ?, ?)", row)
