"""Brings the index up to date with changed notes, indexing only the blocks that it does not hold."""

import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from indexer.notes.machine import without_bookkeeping
from indexer.notes.model import CONTENT_KINDS, LABEL, RETIRED, Block, short_hash
from indexer.notes.note_cache import Loaded
from indexer.notes.retired import split_retired
from indexer.search import segments as whoosh
from indexer.search.catalog import FILE_NAME, Catalog, FileRecord, Row
from indexer.search.segments import Document, Segments
from indexer.text.size import width
from indexer.text.spans import STRUCK, without_spans

Progress = Callable[[int, int], None]  # Blocks done, and blocks in all.

_SEGMENT_WIDTH = 3_200_000  # Bounds the memory that writing one segment takes.
_SEGMENT_DOCUMENTS = 30_000  # Document numbers within a segment are kept in two bytes.
_ALWAYS_MERGED = 8
_LARGEST_MERGE = 256  # Bounds the time that one edit can take.
_SELF_CONTAINED = 40  # A shorter passage, such as "Status: done", means something else under each topic.
_RENAMES_KEPT = 200
_STOCK_SUBJECT = re.compile(
    r"^- (?:(?:The )?(?:[Uu]ser|Team)(?:'s)? |用[户戶]|使用者|团队|團隊)"
)  # Most entries start so.


def update(
    folder: Path, old: Catalog, segments: Segments, changed: dict[str, Loaded], gone: set[str], progress: Progress
) -> Catalog:
    notes = {path: record for path, record in old.notes.items() if path not in gone}
    notes.update(
        {
            path: FileRecord(new.signature, new.digest, new.note.warnings, new.note.branch, new.note.imported_from)
            for path, new in changed.items()
        }
    )
    edited = {path for path, new in changed.items() if path not in old.notes or old.notes[path].digest != new.digest}
    catalog = replace(old, notes=notes)
    if edited or gone or old.generation is None:
        remove_all_but(folder, {FILE_NAME, *old.whoosh_files})  # An interrupted update may have taken the next name.
        rows, pending = _reuse(old.rows, {path: changed[path].note.blocks for path in edited}, gone)
        catalog.renames = _renames(old, [*filter(None, rows), *(row for row, _ in pending)])
        kept = _segments_to_keep(segments.offsets, rows, len(pending))
        start = segments.offsets[kept]
        pending[:0] = [(row, segments.document(start + n)) for n, row in enumerate(rows[start:]) if row]
        catalog.rows, written = rows[:start], segments.all[:kept]
        for batch in _batches(pending):
            done = len(catalog.rows) - start
            segment, lengths = whoosh.write_segment(folder, _reporting(batch, done, len(pending), progress))
            catalog.rows += [Row(*row[:-2], *sizes) for (row, _), sizes in zip(batch, lengths, strict=True)]
            written.append(segment)
        catalog.generation = (old.generation or 0) + 1
        catalog.whoosh_files = whoosh.commit(folder, written, catalog.generation, catalog.rows)
    catalog.save(folder)
    remove_all_but(folder, {FILE_NAME, *catalog.whoosh_files})
    return catalog


def remove_all_but(folder: Path, wanted: set[str]) -> None:
    # In a fixed order, so that a fault at one step can be reproduced whatever names Whoosh drew.
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name not in wanted:
            with suppress(OSError):  # Windows refuses while a reader has it open; the next update tries again.
                shutil.rmtree(entry) if entry.is_dir(follow_symlinks=False) else os.unlink(entry)


def _reuse(
    old_rows: list[Row | None], edited: dict[str, list[Block]], gone: set[str]
) -> tuple[list[Row | None], list[tuple[Row, Document]]]:
    rows = list(old_rows)
    free: dict[str, list[tuple[int, Row]]] = defaultdict(list)
    for number, row in enumerate(rows):
        if row and (row.path in edited or row.path in gone):
            free[row.key].append((number, row))
            rows[number] = None
    pending = []
    for path in sorted(edited):
        for block in edited[path]:
            record = block.record and (block.record.content, block.record.fields, block.record.struck)
            for key, kind, said, document in _documents(block):
                target = block.target if kind == block.kind else ""
                place = (path, block.start_line, block.end_line, kind, block.date, target, record)
                if free.get(key):
                    number, was = free[key].pop()
                    rows[number] = was if was[4:-2] == place else tuple.__new__(Row, (*was[:4], *place, *was[-2:]))
                else:
                    pending.append((Row(key, block.id, _twin(block, said), block.topic, *place), document))
    return rows, pending


def _documents(block: Block) -> Iterator[tuple[str, str, str, Document]]:
    """Each document of a block, after its key, its kind and what the block says."""
    heading = f"{block.topic}\n{block.subheadings}\n{block.context}"
    if "~~" in heading:
        heading = without_spans(heading, STRUCK)
    if block.record:
        body = _searched(block)
        key = short_hash(f"{heading}\0{block.text}\0{block.id}\0{body}")
        yield key, block.kind, block.text, Document(block.text, block.subheadings, body, heading)
        return
    key, whole = short_hash(f"{heading}\0{block.text}"), without_bookkeeping(block.text)
    live, retired = split_retired(whole)
    if retired and not any(map(str.isalnum, live)):
        live, retired = whole, ""  # All of it is retired, so it is a label already.
    yield key, block.kind, live, Document(block.text, block.subheadings, live, heading)
    if retired:  # As a label, search finds these words and recall does not.
        yield short_hash(f"{key}\0retired"), LABEL, live, Document(block.text, block.subheadings, retired, "")


def _searched(block: Block) -> str:
    """An entry is found by its tags and context too."""
    if block.record is None or block.kind == RETIRED:
        return ""
    return "\n".join((_STOCK_SUBJECT.sub("", block.text), block.record.get("tags"), block.record.get("context")))


def _twin(block: Block, body: str) -> str:
    said = " ".join(body.lower().split()).lstrip("-*+ ")
    own_topic = len(said) < _SELF_CONTAINED and width(said) < _SELF_CONTAINED and not block.date
    return short_hash(said) + (short_hash(f"{block.topic}\0{block.subheadings}") if own_topic else "")


def _renames(old: Catalog, rows: list[Row]) -> dict[str, str]:
    """A topic was renamed if it is gone and most of its passages stand under one new name."""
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
    return dict([pair for pair in renames.items() if pair[1] in now][-_RENAMES_KEPT:])


def _segments_to_keep(offsets: list[int], rows: list[Row | None], added: int) -> int:
    """Small segments at the end are folded into the new one. All are, once a third of the index is deleted."""
    live = [sum(map(bool, rows[start:end])) for start, end in pairwise(offsets)]
    if len(rows) - sum(live) > max(_LARGEST_MERGE, len(rows) // 3) or len(live) > 16 + len(rows) // 1000:
        return 0
    kept, merged = len(live), added
    while (
        added and kept and live[kept - 1] <= max(merged, _ALWAYS_MERGED) and merged + live[kept - 1] <= _LARGEST_MERGE
    ):
        kept -= 1
        merged += live[kept]
    return kept


def _batches(pending: list[tuple[Row, Document]]) -> Iterator[list[tuple[Row, Document]]]:
    start = size = 0
    for number, (_, document) in enumerate(pending, 1):
        size += width(document.body)
        if size >= _SEGMENT_WIDTH or number - start >= _SEGMENT_DOCUMENTS or number == len(pending):
            yield pending[start:number]
            start, size = number, 0


def _reporting(batch: list[tuple[Row, Document]], done: int, total: int, progress: Progress) -> Iterator[Document]:
    for number, (_, document) in enumerate(batch, done + 1):
        yield document
        if number % 100 == 0 or number == total:
            progress(number, total)
