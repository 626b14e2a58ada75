"""Lets one hook answer an event that two report: the hook of `setup`, and the one that `connect` gave a project.

Settings cannot tell whether both will run, as a host may skip a project's hooks. So whichever comes first answers.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from indexer import places
from indexer.config.folders import state_folder
from indexer.errors import BusyError
from indexer.storage.locks import locked
from indexer.storage.own_files import digest, replace
from indexer.wire import HookScope

_SAME_EVENT_WITHIN = 5.0  # Seconds. A host starts an event's hooks together, and each is over within two.
_WAIT_FOR_THE_OTHER = 0.2


def is_first_to_answer(root: Path, scope: HookScope, payload: bytes) -> bool:
    """Whether no hook of the other kind has just taken this event. A host's retry reaches the same hook again."""
    if not (scope.is_by_setup or os.path.exists(os.path.join(places.state_home(), places.SETUP))):
        return True
    path, event = state_folder(root) / "answered", digest(payload)
    with suppress(OSError, ValueError, BusyError), locked(path.with_suffix(".lock"), _WAIT_FOR_THE_OTHER, ""):
        lines = places.start_of(str(path)).splitlines()
        recent = [line for line in lines if abs(time.time() - _time_of(line)) < _SAME_EVENT_WITHIN]
        if any(line.endswith(f" {event} {not scope.is_by_setup}") for line in recent):
            return False
        replace(
            path, "\n".join([*recent[-50:], f"{time.time()} {event} {scope.is_by_setup}"]).encode(), under_lock=True
        )
    return True


def _time_of(line: str) -> float:
    try:
        return float(line.partition(" ")[0])
    except ValueError:
        return 0
