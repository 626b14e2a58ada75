"""Keeps the parsed notes and their keywords in the cache folder, so that a sync in a new process need not redo them."""

import marshal
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from indexer.config.folders import cache_folder, make_private
from indexer.notes.model import Block, Note
from indexer.notes.note_cache import Loaded
from indexer.notes.record import Record
from indexer.notes.scan import Scan
from indexer.search.catalog import FORMAT, KEYWORDS, PARSED_NOTES
from indexer.storage import own_files
from indexer.workspace_files import WorkspaceFiles

# The notes are saved in one file, so small changes are left to be parsed again until they add up.
_BYTES_WORTH_SAVING = 50_000


def _path(files: WorkspaceFiles, name: str) -> Path:
    return cache_folder(files.layout.root) / "index" / name


def _read(files: WorkspaceFiles, name: str) -> dict[str, Any]:
    """What was saved under a name. Empty if that is missing, damaged, or made by other code or settings."""
    with suppress(OSError, ValueError, EOFError, TypeError):
        made_by, parsing, saved = marshal.loads(own_files.checked(_path(files, name).read_bytes()))
        if (made_by, parsing) == (FORMAT, files.layout.settings.parsing):
            return dict(saved)
    return {}


def _write(files: WorkspaceFiles, name: str, saved: dict[str, Any]) -> None:
    data = marshal.dumps((FORMAT, files.layout.settings.parsing, saved))
    with suppress(OSError):
        make_private(_path(files, name).parent)
        own_files.replace(_path(files, name), own_files.with_checksum(data), under_lock=True)


def parsed(files: WorkspaceFiles, found: Scan) -> dict[str, Note]:
    """The notes that a scan found. The first call in a process gives the note cache what was saved."""
    cache = files.note_cache
    if cache.on_disk is None:
        cache.on_disk = {path: _unpacked(*packed) for path, packed in _read(files, PARSED_NOTES).items()}
        cache.take_over(files.layout, cache.on_disk)
        cache.keywords = _read(files, KEYWORDS)
    return cache.notes(files.layout, found)


def save(files: WorkspaceFiles) -> None:
    """Save what a sync has just worked out, if that is worth it. Call it under the write lock, which `forget` holds."""
    cache = files.note_cache
    notes, on_disk = cache.loaded(), cache.on_disk or {}
    sizes = {path: loaded.signature[2] for path, loaded in notes.items() if loaded.signature}
    if sum(sizes.values()) < _BYTES_WORTH_SAVING and not os.path.exists(_path(files, PARSED_NOTES)):
        return
    if cache.keywords != _read(files, KEYWORDS):
        _write(files, KEYWORDS, cache.keywords)
    unsaved = [path for path in sizes if path not in on_disk or on_disk[path].digest != notes[path].digest]
    # The text of a note that has been deleted, excluded or made private must not linger.
    is_withdrawn = any(
        path not in notes or (notes[path].note.private and not saved.note.private) for path, saved in on_disk.items()
    )
    if is_withdrawn or not on_disk or sum(sizes[path] for path in unsaved) >= _BYTES_WORTH_SAVING:
        _write(files, PARSED_NOTES, {path: _packed(loaded) for path, loaded in notes.items()})
        cache.on_disk = dict(notes)


def _packed(loaded: Loaded) -> tuple[Any, ...]:
    """A note as the plain values that marshal takes."""
    blocks = [(*block[:-1], block.record and block.record[:]) for block in loaded.note.blocks]
    return loaded.signature, loaded.digest, {**vars(loaded.note), "blocks": blocks}, loaded.line_sums


def _unpacked(signature: Any, digest: str, fields: dict[str, Any], line_sums: bytes) -> Loaded:
    note = Note(**fields)
    note.blocks = [Block._make((*block[:-1], block[-1] and Record(*block[-1]))) for block in fields["blocks"]]
    return Loaded(signature, digest, note, line_sums)
