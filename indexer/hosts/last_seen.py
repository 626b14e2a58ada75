"""When each host's hook last worked in a workspace."""

import os
from contextlib import suppress
from pathlib import Path

from indexer import clock
from indexer.config.folders import state_folder


def _marker(root: Path, host: str) -> Path:
    return state_folder(root) / f"seen-{host}"


def mark_seen(root: Path, host: str) -> None:
    with suppress(OSError):
        _marker(root, host).touch(0o600)
        os.utime(_marker(root, host), (clock.now(), clock.now()))


def last_seen(root: Path, host: str) -> float | None:
    try:
        return _marker(root, host).stat().st_mtime
    except OSError:
        return None
