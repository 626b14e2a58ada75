"""Notices that the installed code of this process has been deleted or replaced.

A watcher imports much of it late, so it would fail then, or mix two versions.
"""

import os
import sys

from indexer import version


def _state() -> tuple[object, ...]:
    try:
        status = os.stat(version.__file__)
    except OSError:
        return ()
    return status.st_ino, status.st_mtime_ns, os.path.exists(sys.executable)


_AT_START = _state()


def has_changed() -> bool:
    return _state() != _AT_START
