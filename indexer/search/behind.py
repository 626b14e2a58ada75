"""What is still true of a search index that is behind the notes. A prompt cannot wait for a long update."""

from dataclasses import replace

from indexer.errors import MemidxError
from indexer.notes.layout import Layout
from indexer.notes.scan import Scan, header_of, line_sums
from indexer.reading import read_within
from indexer.search.catalog import Catalog, FileRecord, Row
from indexer.search.saved_cues import SavedCues

_SUM = 4  # Bytes to a line.
_NOTES_PER_CUE_BYTE = (
    3  # A block whose cues have changed is indexed again, and is about this much longer than its line.
)


def bytes_to_read(catalog: Catalog, layout: Layout, found: Scan) -> int:
    """The size of the notes that an update would parse. That is all of them if one has to be purged from the index."""
    known = {path: record.signature for path, record in catalog.notes.items()}
    changed = [path for path, signature in found.files.items() if known.get(path) != signature]
    indexed = {row.path for row in catalog.rows if row}
    is_purge = not indexed.isdisjoint(found.excluded) or any(
        header_of(layout, path).private for path in indexed & {*changed}
    )
    size = sum(found.files[path][2] for path in (found.files if is_purge else changed))
    cues = SavedCues(layout, found)
    if cues.digest != catalog.cues.digest:
        size += min(_NOTES_PER_CUE_BYTE * cues.size, sum(signature[2] for signature in found.files.values()))
    return size


def still_true(catalog: Catalog, layout: Layout, found: Scan) -> Catalog:
    """The catalog with only the blocks whose lines are still in their file, each at its new place."""
    notes = {path: record for path, record in catalog.notes.items() if path in found.files}
    changed = {
        path: _ChangedNote(record.line_sums, _sums_now(layout, path, record))
        for path, record in notes.items()
        if record.signature != found.files[path]
    }
    rows: list[Row | None] = []
    for row in catalog.rows:
        if row is None or row.path not in notes:
            rows.append(None)
        else:
            rows.append(changed[row.path].follow(row) if row.path in changed else row)
    return replace(catalog, rows=rows, notes=notes, is_behind=True)


def _sums_now(layout: Layout, path: str, record: FileRecord) -> bytes:
    """A note's line sums. Empty if it cannot be read, or if its header now keeps it from those who saw it before."""
    header = header_of(layout, path)
    if header.private or header.values.get("branch", "").strip() != record.branch:
        return b""
    try:
        return line_sums(read_within(layout.resolve(path)))
    except (OSError, MemidxError):
        return b""


class _ChangedNote:
    def __init__(self, before: bytes, now: bytes) -> None:
        self._before, self._now = before, now
        self._shift = 0  # Of the block before, since neighbours mostly move together.
        self._places = {now[place : place + _SUM]: place for place in range(0, len(now), _SUM)}

    def follow(self, row: Row) -> Row | None:
        """The row where its lines now stand, or None if any of them has changed."""
        start = (row.start_line - 1) * _SUM
        sums = self._before[start : row.end_line * _SUM]
        for place in (start + self._shift, self._places.get(sums[:_SUM], -1)):
            if sums and place >= 0 and self._now.startswith(sums, place):
                self._shift = place - start
                lines = self._shift // _SUM
                return row._replace(start_line=row.start_line + lines, end_line=row.end_line + lines)
        return None
