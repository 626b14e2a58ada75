"""Brings the search index up to date with changed notes, indexing only the blocks that it does not hold."""

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.notes.model import CONTENT_KINDS, Block
from indexer.notes.note_cache import Loaded
from indexer.search import segments as whoosh
from indexer.search.catalog import (
    CUES_START,
    FILE_NAME,
    FILES_OF_SYNC,
    LENGTHS_START,
    PLACE_START,
    Catalog,
    CueRecord,
    FileRecord,
    Row,
)
from indexer.search.documents import documents_of, twin_of
from indexer.search.saved_cues import SavedCues
from indexer.search.segments import Document, Segments
from indexer.storage.locks import is_impatient
from indexer.text.size import width

if TYPE_CHECKING:
    from indexer.search.segment_process import SegmentProcess

Batch = list[tuple[Row, Document]]
Progress = Callable[[int, int], None]  # Blocks done, and blocks in all.

_SEGMENT_WIDTH = 3_200_000  # Bounds the memory that writing one segment takes.
_SEGMENT_DOCUMENTS = 30_000  # Document numbers within a segment are kept in two bytes.
_MOST_PROCESSES = 4
_ALWAYS_MERGED = 8
_LARGEST_MERGE = 256  # Bounds the time that one edit can take.
_RENAMES_KEPT = 200


def update(
    folder: Path,
    old: Catalog,
    segments: Segments,
    changed: dict[str, Loaded],
    gone: set[str],
    cues: SavedCues,
    progress: Progress,
) -> Catalog:
    """Index the changed notes and cues, and drop the notes that are gone. Returns the new catalog, which is saved."""
    notes = {path: record for path, record in old.notes.items() if path not in gone}
    for path, new in changed.items():
        note = new.note
        notes[path] = FileRecord(
            new.signature, new.digest, note.warnings, note.branch, note.imported_from, new.line_sums
        )
    edited = {path for path, new in changed.items() if path not in old.notes or old.notes[path].digest != new.digest}
    catalog = replace(old, notes=notes, cues=old.cues._replace(signatures=cues.signatures))
    if edited or gone or old.generation is None or cues.digest != old.cues.digest:
        # An interrupted update may have taken the next name.
        remove_all_but(folder, {FILE_NAME, *FILES_OF_SYNC, *old.whoosh_files})
        rows, pending = _reuse(old.rows, {path: changed[path].note.blocks for path in edited}, gone)
        catalog.renames = _renames(old, [*filter(None, rows), *(row for row, _ in pending)])
        if cues.digest or old.cues.digest:
            from indexer.search.cue_indexing import give_cues

            unplaced = give_cues(cues, old, notes.keys(), segments, rows, pending)
            catalog.cues = CueRecord(cues.signatures, cues.digest, cues.warnings(), unplaced)
        kept = _segments_to_keep(segments.offsets, rows, len(pending))
        start = segments.offsets[kept]
        pending[:0] = [(row, segments.document(start + n)) for n, row in enumerate(rows[start:]) if row]
        catalog.rows, written = rows[:start], segments.all[:kept]
        for batch, (segment, lengths) in _write_segments(folder, pending, progress):
            measured = zip(batch, lengths, strict=True)
            catalog.rows += [tuple.__new__(Row, (*row[:LENGTHS_START], *sizes)) for (row, _), sizes in measured]
            written.append(segment)
        catalog.generation = (old.generation or 0) + 1
        catalog.whoosh_files = whoosh.commit(folder, written, catalog.generation, catalog.rows)
    catalog.save(folder)
    remove_all_but(folder, {FILE_NAME, *FILES_OF_SYNC, *catalog.whoosh_files})
    return catalog


def remove_all_but(folder: Path, wanted: set[str]) -> None:
    # In a fixed order, so that a fault at one step can be reproduced whatever names Whoosh drew.
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name not in wanted:
            with suppress(OSError):  # Windows refuses while a reader has it open; the next update tries again.
                if entry.is_dir(follow_symlinks=False):
                    shutil.rmtree(entry)
                else:
                    os.unlink(entry)


def _reuse(
    old_rows: list[Row | None], edited: dict[str, list[Block]], gone: set[str]
) -> tuple[list[Row | None], list[tuple[Row, Document]]]:
    """The rows with each unchanged block at its new place, and the blocks that have still to be indexed."""
    rows = list(old_rows)
    free: dict[str, list[tuple[int, Row]]] = defaultdict(list)
    for number, row in enumerate(rows):
        if row and (row.path in edited or row.path in gone):
            free[row.key].append((number, row))
            rows[number] = None
    pending = []
    for path in sorted(edited):
        for block in edited[path]:
            record = (block.record.content, block.record.fields, block.record.struck) if block.record else None
            for key, kind, said, document in documents_of(block):
                target = block.target if kind == block.kind else ""
                place = (path, block.start_line, block.end_line, kind, block.date, target, record)
                if free.get(key):
                    number, was = free[key].pop()
                    if was[PLACE_START:CUES_START] != place:
                        was = tuple.__new__(Row, (*was[:PLACE_START], *place, *was[CUES_START:]))
                    rows[number] = was
                else:
                    pending.append(
                        (Row(key, block.id, twin_of(block, said), block.topic, block.former, *place), document)
                    )
    return rows, pending


def _renames(old: Catalog, rows: list[Row]) -> dict[str, str]:
    """Each renamed topic's new name. A topic was renamed if it is gone and most of it is under one new name."""
    before = {row.topic for row in old.rows if row}
    now = {row.topic for row in rows}
    renames = {source: target for source, target in old.renames.items() if source not in now}
    if before - now and now - before:
        # The first half of a twin is the text alone.
        new_home = {row.twin[:12]: row.topic for row in rows if row.topic not in before}
        homes: dict[str, Counter[str | None]] = defaultdict(Counter)
        for row in old.rows:
            if row and row.topic not in now and row.kind in CONTENT_KINDS:
                homes[row.topic][new_home.get(row.twin[:12])] += 1
        for source, votes in homes.items():
            target = max(filter(None, votes), key=lambda name: votes[name], default=None)
            if target and votes[target] * 2 >= votes.total():
                renames = {earlier: target if later == source else later for earlier, later in renames.items()}
                renames[source] = target
    current = [(source, target) for source, target in renames.items() if target in now]
    return dict(current[-_RENAMES_KEPT:])


def _segments_to_keep(offsets: list[int], rows: list[Row | None], added: int) -> int:
    """How many segments, from the first, stay as they are.

    Small ones at the end are folded into the new one. All are, once a third of the index is deleted.
    """
    live = [sum(map(bool, rows[start:end])) for start, end in pairwise(offsets)]
    if len(rows) - sum(live) > max(_LARGEST_MERGE, len(rows) // 3) or len(live) > 16 + len(rows) // 1000:
        return 0
    kept, merged = len(live), added
    while added and kept:
        last = live[kept - 1]
        if last > max(merged, _ALWAYS_MERGED) or merged + last > _LARGEST_MERGE:
            break
        kept -= 1
        merged += last
    return kept


def _write_segments(folder: Path, pending: Batch, progress: Progress) -> Iterator[tuple[Batch, whoosh.Written]]:
    """Each batch with its segment. Of several at a time, this process writes the first and others the rest."""
    batches = list(_batches(pending))
    at_a_time = 1 if is_impatient() or os.cpu_count() == 1 else _MOST_PROCESSES
    done = 0
    for first in range(0, len(batches), at_a_time):
        own, *others = batches[first : first + at_a_time]
        with ExitStack() as stack:
            processes = [stack.enter_context(closing(_start_process(folder, batch))) for batch in others]
            size = len(own) + sum(map(len, others))
            yield own, whoosh.write_segment(folder, _with_progress(own, done, size, len(pending), progress))
            for batch, process in zip(others, processes, strict=True):
                yield batch, process.result() or whoosh.write_segment(folder, (document for _, document in batch))
            done += size


def _start_process(folder: Path, batch: Batch) -> "SegmentProcess":
    from indexer.search.segment_process import SegmentProcess

    return SegmentProcess(folder, [document for _, document in batch])


def _batches(pending: Batch) -> Iterator[Batch]:
    start = size = 0
    for number, (_, document) in enumerate(pending, 1):
        size += width(document.body) + len(document.cues)
        if size >= _SEGMENT_WIDTH or number - start >= _SEGMENT_DOCUMENTS or number == len(pending):
            yield pending[start:number]
            start, size = number, 0


def _with_progress(batch: Batch, done: int, size: int, total: int, progress: Progress) -> Iterator[Document]:
    """A batch's documents. It stands for `size` of them, with those that other processes write meanwhile."""
    for number, (_, document) in enumerate(batch, 1):
        yield document
        if number % 100 == 0 or number == len(batch):
            progress(done + size * number // len(batch), total)
