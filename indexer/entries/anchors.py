"""The text of a workspace file that an entry rests on."""

import os
import posixpath
import re
from functools import lru_cache
from pathlib import Path

from indexer.errors import MemidxError
from indexer.notes.layout import Layout
from indexer.notes.model import short_hash
from indexer.notes.record import Record
from indexer.notes.scan import Signature, is_settled, signature_of
from indexer.text.encoding import decode
from indexer.text.secrets import mask
from indexer.text.size import split_lines

FIELDS = ("rests", "hash", "copies", "above")
_FEW_LINES = 10
_LARGEST = 16 << 20
_LINES_SOUGHT_ELSEWHERE = 200  # A longer passage has to stay where it is.
_SPAN = re.compile(r"(.+?)(?::(\d{1,9})(?:-(\d{1,9}))?)?")


def span(written: str) -> tuple[str, int, int]:
    """The path, and the first and last line. Those are 0 for a whole file."""
    found = _SPAN.fullmatch(written.replace("\\", "/"))
    if not found:
        raise MemidxError("Name the file that it rests on, as PATH or PATH:FIRST-LAST.")
    return posixpath.normpath(found[1]), int(found[2] or 0), int(found[3] or found[2] or 0)


def _lines(layout: Layout, path: str) -> tuple[str, ...]:
    if posixpath.isabs(path) or path.split("/")[0] in ("..", ".git"):
        raise MemidxError(f"{path}: is outside the workspace. An entry can rest only on a file inside it.")
    real = layout.resolve(path)
    if not real.is_file():
        raise MemidxError(f"{path}: there is no file of that name. Give its path from the workspace.")
    if (status := real.stat()).st_size > _LARGEST:
        raise MemidxError(f"{path}: is over {_LARGEST >> 20} MB. Rest the entry on a smaller file.")
    signature = signature_of(status)
    return (_read if is_settled(signature) else _read.__wrapped__)(real, signature)


@lru_cache(maxsize=32)
def _read(path: Path, _signature: Signature) -> tuple[str, ...]:
    """Without line ends and trailing blanks, which git and editors change unasked."""
    return tuple(line.rstrip() for line in split_lines(decode(path.read_bytes()).text.rstrip()))


def _digest(lines: tuple[str, ...]) -> str:
    return short_hash("\n".join(lines))


def anchored(layout: Layout, record: Record, written: str) -> Record:
    if not written:
        return record.changed(**dict.fromkeys(FIELDS, "")) if record.get("rests") else record
    path, first, last = span(written)
    # By its real name, so that a link is no second source.
    if (real := Path(os.path.realpath(layout.root / path))).is_relative_to(layout.root):
        path = real.relative_to(layout.root).as_posix()
    lines = _lines(layout, path)
    if re.search(r":[\d-]+$", written) and not 1 <= first <= last <= len(lines):
        raise MemidxError(f"{path}: has {len(lines)} lines, so there are no lines {first}-{last}. Count from 1.")
    if not first and path in (layout.content_file, layout.audit_file):
        raise MemidxError(f"{path}: changes with every entry. Name the lines that this rests on.")
    chosen = lines[first - 1 : last] if first else lines
    if (first or len(lines) <= _FEW_LINES) and mask("\n".join(chosen)) != "\n".join(chosen):
        raise MemidxError(f"{path}: those lines hold a secret, which could be guessed from their hash. Name others.")
    copies = len(_places(lines, len(chosen), _digest(chosen))) if first else 0
    above = lines[first - 2] if first > 1 else ""
    return record.changed(
        rests=path + f":{first}" * bool(first) + f"-{last}" * (last > first),
        hash=_digest(chosen),
        copies=str(copies) * (copies > 1),
        above=_digest((above,)) * bool(above and mask(above) == above),
    )


def _places(lines: tuple[str, ...], count: int, digest: str) -> list[int]:
    starts = range(len(lines) - count + 1) if count <= _LINES_SOUGHT_ELSEWHERE else ()
    return [start for start in starts if _digest(lines[start : start + count]) == digest]


def where_now(layout: Layout, record: Record) -> str:
    """The lines that have taken the place of its own, found by the line above them. In doubt, the whole file."""
    path, first, last = span(record.get("rests"))
    lines = _lines(layout, path)
    starts = _places(lines, last - first + 1, record.get("hash")) if first and not record.get("copies") else []
    starts = starts or [start + 1 for start in _places(lines, 1, record.get("above"))]
    return f"{path}:{starts[0] + 1}-{starts[0] + 1 + last - first}" if len(starts) == 1 else path


def change_in(layout: Layout, record: Record) -> str:
    """Empty while the text is as it was. Lines that have only moved up or down are."""
    try:
        path, first, last = span(record.get("rests"))
        lines = _lines(layout, path)
    except (OSError, ValueError, MemidxError):
        return f"{record.get('rests')} is gone"
    count, wanted = last - first + 1, record.get("hash")
    if _digest(lines[first - 1 : last] if first else lines) == wanted:
        return ""
    # Where the same text stood in several places, it has moved only if all of them are still there.
    copies = int(record.get("copies")) if record.get("copies").isdecimal() else 1
    return "" if first and len(_places(lines, count, wanted)) >= copies else f"{record.get('rests')} has changed"
