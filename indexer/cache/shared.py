"""L2, the tier that processes share: SQLite on one machine, Redis or Valkey between several. It holds JSON."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Protocol

from indexer import clock
from indexer.errors import MemidxError
from indexer.storage.database import transaction

_SCHEMA = "CREATE TABLE IF NOT EXISTS items (key TEXT PRIMARY KEY, text, expires);"
_MOST_ITEMS = 20_000
_REDIS_TIMEOUT = 0.5
# The check and the change are one step, so that a lease which has passed to another holder is left alone.
_EXTEND_IF_HELD = "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('pexpire', KEYS[1], ARGV[2]) end"


class Shared(Protocol):
    """A store of texts that expire, and of leases. Every method raises MemidxError or OSError while it is down."""

    def get(self, key: str) -> str | None: ...

    def put(self, key: str, text: str, seconds: float) -> None: ...

    def lease(self, key: str, holder: str, seconds: float) -> bool:
        """Take or extend a lease, and say whether `holder` has it. With 0 seconds, give it up."""

    def clear(self, prefix: str) -> int: ...


def open_shared(folder: Path, warn: Callable[[str], None]) -> Shared:
    url = os.environ.get("MEMIDX_REDIS_URL")
    return InRedis(url) if url else InSqlite(folder / "results.db", warn)


class InSqlite:
    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self._path, self._warn = path, warn

    @contextmanager
    def _open(self, writing: bool = True) -> Iterator[Connection]:
        with transaction(self._path, _SCHEMA, self._warn, writing) as database:
            yield database

    def get(self, key: str) -> str | None:
        with self._open(writing=False) as database:
            query = "SELECT text FROM items WHERE key = ? AND expires > ?"
            row = database.execute(query, [key, clock.now()]).fetchone()
            return str(row[0]) if row else None

    def put(self, key: str, text: str, seconds: float) -> None:
        with self._open() as database:
            database.execute("REPLACE INTO items VALUES (?, ?, ?)", [key, text, clock.now() + seconds])
            database.execute(
                "DELETE FROM items WHERE expires <= ? OR rowid <= last_insert_rowid() - ?", [clock.now(), _MOST_ITEMS]
            )

    def lease(self, key: str, holder: str, seconds: float) -> bool:
        with self._open() as database:
            held_by_another = "SELECT 1 FROM items WHERE key = ? AND text != ? AND expires > ?"
            if database.execute(held_by_another, [key, holder, clock.now()]).fetchone():
                return False
            expires = clock.now() + seconds if seconds else 0
            database.execute("REPLACE INTO items VALUES (?, ?, ?)", [key, holder, expires])
            return True

    def clear(self, prefix: str) -> int:
        if not self._path.exists():
            return 0
        with self._open() as database:
            return database.execute("DELETE FROM items WHERE substr(key, 1, ?) = ?", [len(prefix), prefix]).rowcount


class InRedis:
    def __init__(self, url: str) -> None:
        self._url = url
        self._client: Any = None

    @contextmanager
    def _open(self) -> Iterator[Any]:
        """The Redis client. No error quotes the URL or the server, since either may hold a password."""
        try:
            import redis
            from redis.backoff import NoBackoff
            from redis.retry import Retry
        except ImportError:
            raise MemidxError("MEMIDX_REDIS_URL is set, and the `redis` extra is not installed. Install it.") from None
        try:
            if self._client is None:
                timeouts = {"socket_timeout": _REDIS_TIMEOUT, "socket_connect_timeout": _REDIS_TIMEOUT}
                # One more try replaces a connection that a restart has closed.
                self._client = redis.Redis.from_url(self._url, retry=Retry(NoBackoff(), 1), **timeouts)
            yield self._client
        except (redis.RedisError, ValueError, TypeError) as error:  # TypeError is an unknown option in the URL.
            raise MemidxError(
                f"Redis failed ({type(error).__name__}). Check the server and MEMIDX_REDIS_URL."
            ) from None

    def get(self, key: str) -> str | None:
        with self._open() as client:
            data = client.get(key)
            return None if data is None else str(data.decode("utf-8", "replace"))

    def put(self, key: str, text: str, seconds: float) -> None:
        with self._open() as client:
            client.set(key, text.encode("utf-8", "replace"), px=max(1, int(1000 * seconds)))

    def lease(self, key: str, holder: str, seconds: float) -> bool:
        with self._open() as client:
            milliseconds = int(1000 * seconds)
            if milliseconds and client.set(key, holder, nx=True, px=milliseconds):
                return True
            return bool(client.eval(_EXTEND_IF_HELD, 1, key, holder, milliseconds))

    def clear(self, prefix: str) -> int:
        with self._open() as client:
            return sum(client.delete(key) for key in client.scan_iter(match=f"{prefix}*", count=1000))
