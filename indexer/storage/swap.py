"""Exchanging two files in one step, where the system can."""

import ctypes
import os
import sys
from pathlib import Path

_CURRENT_FOLDER = -100
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS.


def swap(first: Path, second: Path) -> bool:
    """Exchange two files. Returns False, with nothing changed, if the system or the file system cannot."""
    if sys.platform == "win32":
        return False
    libc = ctypes.CDLL(None)
    one, other = os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_CURRENT_FOLDER, one, _CURRENT_FOLDER, other, _EXCHANGE) == 0)
    if hasattr(libc, "renamex_np"):
        return bool(libc.renamex_np(one, other, _EXCHANGE) == 0)
    return False
