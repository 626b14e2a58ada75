"""Reading and atomically replacing memidx's own files. A user's text goes through `writer` instead."""

import json
import os
import stat
import zlib
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeVar

from indexer import clock
from indexer.config.folders import make_private
from indexer.errors import NewerFormat
from indexer.reading import read_optional

T = TypeVar("T")
TEMPORARY_SUFFIX = ".memidx-tmp"


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()


def with_checksum(data: bytes) -> bytes:
    """The bytes for a cache file whose damage must be noticed. The first four are the checksum."""
    return zlib.crc32(data).to_bytes(4) + data


def checked(saved: bytes) -> memoryview:
    """What `with_checksum` was given. Raises ValueError if it has been damaged since."""
    data = memoryview(saved)[4:]
    if zlib.crc32(data).to_bytes(4) != saved[:4]:
        raise ValueError("wrong checksum")
    return data


def common_mode(*paths: Path) -> int:
    """The permissions that all of these files grant, so that a copy is no more readable than its sources."""
    mode = 0o666
    for path in paths:
        with suppress(OSError):
            mode &= stat.S_IMODE(path.stat().st_mode)
    return mode | 0o600


def temporary_for(target: Path, mark: str = "") -> Path:
    return target.with_name(f".{target.name[:60]}.{mark or os.urandom(4).hex()}{TEMPORARY_SUFFIX}")


def open_with_mode(path: Path, how: Literal["ab", "a+b", "xb"], mode: int = 0o600) -> BinaryIO:
    """Open a file, which gets these permissions if it is new."""
    return open(path, how, opener=lambda name, flags: os.open(name, flags, mode))


def write_new(path: Path, data: bytes, mode: int, durable: bool) -> None:
    with open_with_mode(path, "xb", mode) as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def replace(path: Path, data: bytes, mode: int = 0o600, durable: bool = False, under_lock: bool = False) -> None:
    """Replace a file's content in one step."""
    # Under a lock the temporary file has one name, so what a killed process left goes with the next write.
    temporary = temporary_for(path, "new" if under_lock else "")
    try:
        if under_lock:
            temporary.unlink(missing_ok=True)
        write_new(temporary, data, mode, durable)
        os.replace(temporary, path)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError):
            error.filename = str(path)
        raise
    if durable:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def save_record(path: Path, record: dict[str, Any], durable: bool = False) -> None:
    make_private(path.parent)
    replace(path, json.dumps({"version": 1, **record}).encode(), durable=durable)


def load_record(
    path: Path, build: Callable[[dict[str, Any]], T], warn: Callable[[str], None], aside: Path | None = None
) -> T:
    """Build a value from a JSON object, or from an empty one if the file is missing or had to be set aside."""
    data = read_optional(path)
    if data is None:
        return build({})
    try:
        record = json.loads(data)  # From bytes it accepts a byte order mark, and UTF-16.
        version = record.pop("version", 1)
        if version > 1:
            raise NewerFormat(path, version)
        return build(record)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        kept = make_private(aside or path.parent) / f"{path.name}.damaged-{int(clock.now())}"
        replace(kept, data)
        if read_optional(path) == data:  # A reader holds no lock, and another process may have saved a good one.
            path.unlink(missing_ok=True)
        warn(f"{path}: damaged ({error}); set aside as {kept} and started afresh.")
        return build({})
