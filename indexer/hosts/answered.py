"""Lets one hook answer an event that several report: those of the plugin, of `setup` and of `connect`.

Settings cannot tell which of them will run, as a host may skip a project's hooks. So whichever comes first answers.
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
    """Whether no hook of another kind has just taken this event. A host's retry reaches the same hook again."""
    may_have_plugin = bool(scope.claude_home)  # Only Claude Code's hooks say where its home is.
    if not (may_have_plugin or scope.is_by_setup or os.path.exists(os.path.join(places.state_home(), places.SETUP))):
        return True
    kind = "plugin" if scope.is_by_plugin else "setup" if scope.is_by_setup else "connect"
    path, event = state_folder(root) / "answered", digest(payload)
    with suppress(OSError, ValueError, BusyError), locked(path.with_suffix(".lock"), _WAIT_FOR_THE_OTHER, ""):
        lines = places.start_of(str(path)).splitlines()
        recent = [line for line in lines if abs(time.time() - _time_of(line)) < _SAME_EVENT_WITHIN]
        if any(f" {event} " in line and not line.endswith(f" {kind}") for line in recent):
            return False
        replace(path, "\n".join([*recent[-50:], f"{time.time()} {event} {kind}"]).encode(), under_lock=True)
    return True


def _time_of(line: str) -> float:
    try:
        return float(line.partition(" ")[0])
    except ValueError:
        return 0
