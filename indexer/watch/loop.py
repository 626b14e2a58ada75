"""The watcher's loop: when to sync. What a sync may do is up to the `Job` that it is given."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from enum import Enum
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from indexer.errors import BusyError, describe
from indexer.storage.locks import locked
from indexer.watch import install
from indexer.watch.events import FolderEvents

_SETTLE = 0.12  # Seconds without a change before a save counts as finished.
_LONGEST_SETTLE = 0.6  # A file that never rests is synced all the same.
_RESCAN = 2.0  # Events get lost, so the files are looked at this often without one.
_RETRY_AFTER_ERROR = 10.0
_WAIT_FOR_PREDECESSOR = 2.0  # A watcher that is being replaced needs a moment to leave.


class NextSync(Enum):
    """How a sync ended. Each value is the seconds until the job wants to run again with nothing changed."""

    DONE = float("inf")
    AGAIN_SOON = 0.1
    AGAIN_LATER = _RESCAN
    AFTER_STASH = 30.0  # Dropping a stash changes no file that is watched.
    LEFT = 0  # memidx has left the workspace, so the watcher ends.


class Survey(NamedTuple):
    fingerprint: dict[str, object]  # Changes whenever a sync may have work.
    folders: dict[str, bool]  # The folders to watch, each with whether its subfolders are watched too.


class Job(Protocol):
    root: Path
    lock_file: Path

    def survey(self) -> Survey: ...

    def sync(self) -> tuple[NextSync, list[str], list[str]]:
        """The outcome, the files that were written, and warnings."""


class Watcher:
    def __init__(self, job: Job, stop: threading.Event, report: Callable[[str, str], None]) -> None:
        """`report` gets the kind of an event ("watching", "wrote", "warning" or "stopped") and its detail."""
        self._job = job
        self._stop = stop
        self._report = report
        self._wake = threading.Event()
        self._why_leave = ""
        self._warned: list[str] = []
        self._synced_fingerprint: dict[str, object] | None = None
        self._retry_at = 0.0

    def run(self) -> None:
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._job.lock_file, _WAIT_FOR_PREDECESSOR, ""))
            except BusyError:
                raise BusyError(f"{self._job.root}: a watcher is already running here. One is enough.") from None
            own_lock = stack.enter_context(open(self._job.lock_file, "rb"))
            events = stack.enter_context(closing(FolderEvents(self._wake)))
            threading.Thread(target=self._wake_on_stop, daemon=True).start()
            self._step(events)
            self._report("watching", str(self._job.root))
            while not (self._stop.is_set() or self._why_leave):
                until_retry = self._retry_at - time.monotonic()
                if self._wake.wait(max(0.02, min(_RESCAN, until_retry))):
                    self._settle()
                self._why_leave = self._why_obsolete(own_lock)
                if not (self._stop.is_set() or self._why_leave):
                    self._step(events)
            # With the lock still held, so that what the listener clears away is not the next watcher's.
            self._report("stopped", self._why_leave or "asked to stop")

    def _why_obsolete(self, own_lock: BinaryIO) -> str:
        """Why this watcher must give way to another. Empty if it need not."""
        if install.has_changed():
            return "its install was deleted or replaced"
        if not os.fstat(own_lock.fileno()).st_nlink:  # No hook can reach it, and its lock keeps nobody out.
            return "its state folder was deleted"
        return ""

    def _wake_on_stop(self) -> None:
        self._stop.wait()
        self._wake.set()

    def _settle(self) -> None:
        """Wait until the files have stopped changing."""
        deadline = time.monotonic() + _LONGEST_SETTLE
        self._wake.clear()
        while time.monotonic() < deadline and self._wake.wait(_SETTLE):
            self._wake.clear()

    def _step(self, events: FolderEvents) -> None:
        try:
            self._sync_if_changed(events)
        except BusyError:
            self._retry_at = time.monotonic() + NextSync.AGAIN_SOON.value
        except Exception as error:  # The next save may mend whatever it is, so the watcher lives on.
            self._warn([describe(error)])
            self._retry_at = time.monotonic() + _RETRY_AFTER_ERROR

    def _sync_if_changed(self, events: FolderEvents) -> None:
        survey = self._job.survey()
        watch_warning = events.follow(survey.folders)
        if survey.fingerprint == self._synced_fingerprint and time.monotonic() < self._retry_at:
            return
        # The timer can fire in the middle of a save, when the file is empty or missing.
        if self._wake.wait(0.02):
            self._settle()
            survey = self._job.survey()
        # Taken before the sync, so that a save during it is not missed. Our own write costs one idle pass.
        self._synced_fingerprint = survey.fingerprint
        outcome, written, warnings = self._job.sync()
        if outcome is NextSync.LEFT:
            self._why_leave = "memidx has left the workspace"
        self._retry_at = time.monotonic() + outcome.value
        for path in written:
            self._report("wrote", path)
        if outcome is not NextSync.AGAIN_SOON:
            self._warn([*warnings, watch_warning] if watch_warning else warnings)

    def _warn(self, warnings: list[str]) -> None:
        """Report each warning once, and again only if it has gone away in between."""
        for warning in warnings:
            if warning not in self._warned:
                self._report("warning", warning)
        self._warned = warnings
