"""Locks between processes. The system releases one when its holder dies, so none is ever stale.

Written here because importing `filelock` takes as long as a whole recall.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from indexer.config.folders import make_private
from indexer.errors import BusyError

if sys.platform == "win32":
    import msvcrt

    def _acquire(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _acquire(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


_LONG_WAIT = 10.0
_longest_wait: ContextVar[float] = ContextVar("longest_wait", default=float("inf"))


@contextmanager
def impatient(seconds: float) -> Iterator[None]:
    """Limit this thread's wait for any lock, for as long as a prompt is waiting."""
    token = _longest_wait.set(seconds)
    try:
        yield
    finally:
        _longest_wait.reset(token)


def is_impatient() -> bool:
    return _longest_wait.get() < float("inf")


def patience(timeout: float) -> float:
    """How long to wait for a lock: the timeout, or less inside `impatient`."""
    return min(timeout, _longest_wait.get())


@contextmanager
def locked(path: Path, timeout: float, activity: str) -> Iterator[None]:
    """Hold a lock. `activity` says what its holder does, for the error if the wait runs out.

    A long timeout is for each holder, so that the last of a queue does not give up while the queue moves.
    """
    make_private(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        is_queue = patience(timeout) >= _LONG_WAIT
        deadline, holder = time.monotonic() + patience(timeout), os.fstat(descriptor).st_mtime_ns
        while True:
            try:
                _acquire(descriptor)
                break
            except (BlockingIOError, PermissionError):
                if is_queue and holder != (taken_at := os.fstat(descriptor).st_mtime_ns):
                    deadline, holder = time.monotonic() + timeout, taken_at
                if time.monotonic() >= deadline:
                    raise BusyError(f"Another memidx process is {activity}. Try again in a moment.") from None
                time.sleep(0.005)
        if is_queue:
            with suppress(OSError):
                os.utime(path)
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        # Long enough to outwait another caller of this function.
        with locked(path, 0.03, ""):
            return False
    except BusyError:
        return True
