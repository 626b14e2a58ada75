"""One namespace's results in L1, the process's own memory, and in L2, which is shared and is skipped while down."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

from indexer import clock
from indexer.cache.shared import Shared
from indexer.errors import MemidxError

T = TypeVar("T")
_VERSION = 1
_L1_CHARACTERS = 32 << 20
_TRY_AGAIN_AFTER = 1.0
_LEASE = 3.0  # Seconds. Its holder renews it, so one that dies holds the others up no longer than this.
_POLL = 0.02


class CachedResult(NamedTuple):
    """What a tool has returned, as the tiers keep it."""

    text: str  # JSON, so that no caller can change what another gets.
    fetched: float
    expires: float
    tool: str  # Which may be a fallback.
    masked: bool = False

    @property
    def value(self) -> Any:
        return json.loads(self.text)


class _Outage(NamedTuple):
    until: float  # On the monotonic clock.
    warning: str


class Tiers:
    def __init__(self, shared: Shared, namespace: str, warn: Callable[[str], None]) -> None:
        self._shared, self._prefix, self._warn = shared, f"memidx:{namespace}:", warn
        self._local: LRUCache[str, CachedResult] = LRUCache(
            _L1_CHARACTERS, getsizeof=lambda result: len(result.text) + 200
        )
        self._lock = threading.Lock()
        self._outage = _Outage(until=0, warning="")

    def _use_l2(self, use: Callable[[], T], otherwise: T) -> T:
        """Use L2, unless it has just failed. While it is down, warn and go on without it."""
        if time.monotonic() >= self._outage.until:
            try:
                return use()
            except (OSError, MemidxError) as error:
                warning = f"{error} The shared cache is skipped meanwhile."
                self._outage = _Outage(time.monotonic() + _TRY_AGAIN_AFTER, warning)
        self._warn(self._outage.warning)
        return otherwise

    def _l2_key(self, key: str) -> str:
        return f"{self._prefix}result:{key}"

    def from_l1(self, key: str) -> CachedResult | None:
        with self._lock:
            result = self._local.get(key)
        return result if result and result.expires > clock.now() else None

    def to_l1(self, key: str, result: CachedResult) -> None:
        with self._lock:
            if len(result.text) < _L1_CHARACTERS // 2:
                self._local[key] = result

    def from_l2(self, key: str) -> CachedResult | None:
        """A call's result in L2. Whatever is not ours, or is of another version, is a miss."""
        text = self._use_l2(lambda: self._shared.get(self._l2_key(key)), None)
        try:
            saved = json.loads(text or "{}")
            result = CachedResult(
                json.dumps(saved["value"]),
                float(saved["fetched"]),
                float(saved["expires"]),
                str(saved["tool"]),
                bool(saved["masked"]),
            )
            return result if saved["v"] == _VERSION and result.expires > clock.now() else None
        except (ValueError, KeyError, TypeError, RecursionError):
            return None

    def to_l2(self, key: str, result: CachedResult) -> None:
        saved = {**result._asdict(), "v": _VERSION, "value": result.value}
        del saved["text"]
        self._use_l2(lambda: self._shared.put(self._l2_key(key), json.dumps(saved), result.expires - clock.now()), None)

    def drop(self, key: str = "") -> int:
        """Drop one result, or without a key all of this namespace. Returns how many L2 held."""
        with self._lock:
            if key:
                self._local.pop(key, None)
            else:
                self._local.clear()
        return self._use_l2(lambda: self._shared.clear(self._l2_key(key)), 0)

    def empty(self) -> int:
        """Drop all results of this namespace. Unlike `drop`, it fails if L2 is down."""
        with self._lock:
            self._local.clear()
        return self._shared.clear(self._l2_key(""))

    @contextmanager
    def alone(self, key: str) -> Iterator[None]:
        """Wait until no other process is calling the tool for this key."""
        holder, done = os.urandom(8).hex(), threading.Event()

        def lease(seconds: float) -> bool:
            return self._use_l2(lambda: self._shared.lease(f"{self._prefix}lease:{key}", holder, seconds), True)

        def renew() -> None:
            while not done.wait(_LEASE / 3):
                lease(_LEASE)

        while not lease(_LEASE):
            time.sleep(_POLL)
        renewing = threading.Thread(target=renew, daemon=True)
        renewing.start()
        try:
            yield
        finally:
            done.set()
            renewing.join()
            lease(0)
