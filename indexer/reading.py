"""Reads a whole file, within a limit that is checked before any of it is in memory."""

import stat
import time
from pathlib import Path

from indexer.errors import MemidxError

LARGEST_FILE = 64 << 20
_LONGEST_SAVE = 0.1  # Seconds.


def require_size(name: object, size: int, largest: int = LARGEST_FILE) -> None:
    if size > largest:
        raise MemidxError(f"{name}: is over the limit of {largest >> 20} MB. Split it, or take text out of it.")


def read_within(path: Path, largest: int = LARGEST_FILE) -> bytes:
    """The bytes of a regular file. Raises if it is larger than the limit."""
    status = path.stat()
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):  # A pipe would block for ever.
        raise MemidxError(f"{path}: is not a regular file. Put one in its place.")
    require_size(path, status.st_size, largest)
    # An editor empties a file before it writes it, and that moment must not be taken for its content.
    while not (data := path.read_bytes()) and _is_being_saved(path):
        time.sleep(0.01)
    return data


def _is_being_saved(path: Path) -> bool:
    return 0 <= time.time() - path.stat().st_mtime < _LONGEST_SAVE


def read_stream(path: Path, largest: int = LARGEST_FILE) -> bytes:
    """The bytes of a file that the user has named. It may be a pipe, whose size shows only by reading it."""
    require_size(path, path.stat().st_size, largest)
    data = bytearray()
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            data += chunk
            require_size(path, len(data), largest)
    return bytes(data)


def read_optional(path: Path, largest: int = LARGEST_FILE) -> bytes | None:
    """The bytes of a regular file, or None if it is missing."""
    try:
        return read_within(path, largest)
    except (FileNotFoundError, NotADirectoryError):
        return None
