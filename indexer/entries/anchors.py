"""An entry's anchor: the lines of a workspace file that it rests on, and whether they have changed."""

import os
import posixpath
import re
from functools import lru_cache
from pathlib import Path

from indexer.errors import MemidxError
from indexer.notes.layout import Layout
from indexer.notes.model import short_hash
from indexer.notes.record import Fields, Record
from indexer.notes.scan import Signature, is_settled, signature_of
from indexer.text.encoding import decode
from indexer.text.secrets import mask
from indexer.text.size import split_lines

_NO_ANCHOR = Fields(rests_on="", source_hash="", copies="", line_above_hash="")
_FEW_LINES = 10
_LARGEST = 16 << 20
_LINES_SOUGHT_ELSEWHERE = 200  # A longer passage has to stay where it is.
_SPAN = re.compile(r"(.+?)(?::(\d{1,9})(?:-(\d{1,9}))?)?")


def span(written: str) -> tuple[str, int, int]:
    """The path, first line and last line of PATH:FIRST-LAST. The lines are 0 for a whole file."""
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
    status = real.stat()
    if status.st_size > _LARGEST:
        raise MemidxError(f"{path}: is over {_LARGEST >> 20} MB. Rest the entry on a smaller file.")
    signature = signature_of(status)
    # A file that has only just changed may change again and keep its signature.
    return _read_cached(real, signature) if is_settled(signature) else _read(real)


@lru_cache(maxsize=32)
def _read_cached(path: Path, _signature: Signature) -> tuple[str, ...]:
    return _read(path)


def _read(path: Path) -> tuple[str, ...]:
    """A file's lines, without line ends and trailing blanks, which git and editors change unasked."""
    return tuple(line.rstrip() for line in split_lines(decode(path.read_bytes()).text.rstrip()))


def _digest(lines: tuple[str, ...]) -> str:
    return short_hash("\n".join(lines))


def anchor_of(record: Record) -> Fields:
    """The fields that make up a record's anchor, to be set on another."""
    return Fields(
        rests_on=record.rests_on,
        source_hash=record.source_hash,
        copies=record.copies,
        line_above_hash=record.line_above_hash,
    )


def anchored(layout: Layout, record: Record, written: str) -> Record:
    """The record, resting on the lines that PATH:FIRST-LAST names as they are now. Empty takes its anchor away."""
    if not written:
        return record.changed(**_NO_ANCHOR) if record.rests_on else record
    path, first, last = span(written)
    # By its real name, so that a link is no second source.
    real = Path(os.path.realpath(layout.root / path))
    if real.is_relative_to(layout.root):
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
        rests_on=_written_span(path, first, last),
        source_hash=_digest(chosen),
        copies=str(copies) if copies > 1 else "",
        line_above_hash=_digest((above,)) if above and mask(above) == above else "",
    )


def _written_span(path: str, first: int, last: int) -> str:
    if not first:
        return path
    return f"{path}:{first}-{last}" if last > first else f"{path}:{first}"


def _places(lines: tuple[str, ...], count: int, digest: str) -> list[int]:
    """Where a passage of `count` lines with this digest starts, counting from 0."""
    starts = range(len(lines) - count + 1) if count <= _LINES_SOUGHT_ELSEWHERE else ()
    return [start for start in starts if _digest(lines[start : start + count]) == digest]


def where_now(layout: Layout, record: Record) -> str:
    """The span of a record's lines now, or of those that have taken their place. In doubt, the whole file."""
    path, first, last = span(record.rests_on)
    lines = _lines(layout, path)
    count = last - first + 1
    starts = _places(lines, count, record.source_hash) if first and not record.copies else []
    if not starts:
        starts = [above + 1 for above in _places(lines, 1, record.line_above_hash)]
    return f"{path}:{starts[0] + 1}-{starts[0] + count}" if len(starts) == 1 else path


def change_in(layout: Layout, record: Record) -> str:
    """What has happened to the text that a record rests on. Empty if it is unchanged, or has only moved."""
    try:
        path, first, last = span(record.rests_on)
        lines = _lines(layout, path)
    except (OSError, ValueError, MemidxError):
        return f"{record.rests_on} is gone"
    if _digest(lines[first - 1 : last] if first else lines) == record.source_hash:
        return ""
    # Where the same text stood in several places, it has moved only if all of them are still there.
    copies = int(record.copies) if record.copies.isdecimal() else 1
    has_moved = first and len(_places(lines, last - first + 1, record.source_hash)) >= copies
    return "" if has_moved else f"{record.rests_on} has changed"
