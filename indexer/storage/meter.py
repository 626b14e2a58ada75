"""Counts and times what the cache does, and keeps each tool's circuit breaker, across processes."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from indexer import clock
from indexer.errors import MemidxError
from indexer.storage.database import transaction

SHORT_TERM, L1, L2, LONG_TERM = TIERS = ("stm", "l1", "l2", "ltm")
TOOL, MISS = "tool", "miss"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS counts (namespace, name, count, PRIMARY KEY (namespace, name));
CREATE TABLE IF NOT EXISTS times (namespace, tier, seconds);
CREATE TABLE IF NOT EXISTS breakers (tool TEXT PRIMARY KEY, failures, open_until);
"""
_TIMES_KEPT = 10_000


@dataclass(frozen=True)
class Stats:
    lookups: int
    hit_rate: float
    tiers: dict[str, dict[str, float]]  # Each with `hits`, and `hit_rate` over the lookups that reached it.
    outside_calls: int
    failures: int
    retries: int
    breaker_trips: int
    fallbacks: int
    rejections: dict[str, int]  # By cause.
    revalidations: dict[str, int]  # By outcome.
    latency_ms: dict[str, dict[str, float]]  # For "all" and each tier: p50, p95 and p99.


def _percentiles(seconds: list[float]) -> dict[str, float]:
    ordered = sorted(seconds)
    return {f"p{rank}": round(1000 * ordered[math.ceil(len(ordered) * rank / 100) - 1], 3) for rank in (50, 95, 99)}


class Meter:
    """The counts, times and breakers in meter.db. Errors in writing them are ignored, so that they fail no call."""

    def __init__(self, folder: Path, namespace: str, warn: Callable[[str], None]) -> None:
        self._path, self._namespace, self._warn = folder / "meter.db", namespace, warn

    @contextmanager
    def _open(self, writing: bool = True) -> Iterator[Connection]:
        with transaction(self._path, _SCHEMA, self._warn, writing) as database:
            yield database

    def count(self, *names: str, seconds: float | None = None) -> None:
        """Add one to each count. `seconds` is recorded under the first name."""
        with suppress(OSError, MemidxError), self._open() as database:
            rows = [(self._namespace, name) for name in names]
            database.executemany(
                "INSERT INTO counts VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1", rows
            )
            if seconds is not None:
                database.execute("INSERT INTO times VALUES (?, ?, ?)", [self._namespace, names[0], seconds])
                database.execute("DELETE FROM times WHERE rowid <= last_insert_rowid() - ?", [_TIMES_KEPT])

    def may_call(self, tool: str, pause: float) -> bool:
        """Whether a tool's breaker lets a call through. After a pause, one caller gets a trial and the rest wait."""
        with suppress(OSError, MemidxError), self._open() as database:
            row = database.execute("SELECT open_until FROM breakers WHERE tool = ?", [tool]).fetchone()
            until = row[0] if row else 0
            if until > clock.now():
                return False
            if until:
                database.execute("UPDATE breakers SET open_until = ? WHERE tool = ?", [clock.now() + pause, tool])
        return True

    def note_success(self, tool: str) -> None:
        with suppress(OSError, MemidxError), self._open() as database:
            database.execute("DELETE FROM breakers WHERE tool = ?", [tool])

    def note_failure(self, tool: str, most: int, pause: float) -> bool:
        """Count a tool's failure, and return whether its breaker is now open."""
        failures = 0
        with suppress(OSError, MemidxError), self._open() as database:
            row = database.execute("SELECT failures FROM breakers WHERE tool = ?", [tool]).fetchone()
            failures = row[0] + 1 if row else 1
            open_until = clock.now() + pause if failures >= most else 0.0
            database.execute("REPLACE INTO breakers VALUES (?, ?, ?)", [tool, failures, open_until])
        if failures == most:
            self.count("failures", "breaker_trips")
        else:
            self.count("failures")
        return failures >= most

    def stats(self) -> Stats:
        with self._open(writing=False) as database:
            counts = Counter(
                dict(database.execute("SELECT name, count FROM counts WHERE namespace = ?", [self._namespace]))
            )
            times = database.execute(
                "SELECT tier, seconds FROM times WHERE namespace = ?", [self._namespace]
            ).fetchall()
        lookups = reached = sum(counts[name] for name in (*TIERS, TOOL, MISS))
        tiers = {}
        for tier in TIERS:
            tiers[tier] = {"hits": counts[tier], "hit_rate": round(counts[tier] / max(1, reached), 4)}
            reached -= counts[tier]
        groups = {name: [seconds for tier, seconds in times if name in ("all", tier)] for name in ("all", *TIERS, TOOL)}

        def counts_under(kind: str) -> dict[str, int]:
            return {name.removeprefix(kind): count for name, count in sorted(counts.items()) if name.startswith(kind)}

        return Stats(
            lookups,
            round((lookups - reached) / max(1, lookups), 4),
            tiers,
            outside_calls=counts["outside_calls"],
            failures=counts["failures"],
            retries=counts["retries"],
            breaker_trips=counts["breaker_trips"],
            fallbacks=counts["fallbacks"],
            rejections=counts_under("rejected "),
            revalidations=counts_under("revalidated "),
            latency_ms={name: _percentiles(seconds) for name, seconds in groups.items() if seconds},
        )
