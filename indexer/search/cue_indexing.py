"""The part of an update that gives each block its cues."""

from collections import Counter
from collections.abc import Iterable

from indexer.notes.cue_lines import fit_cues
from indexer.search.catalog import Catalog, Row
from indexer.search.cue_marks import withheld_notes
from indexer.search.cue_placing import Blocks, place_cues
from indexer.search.saved_cues import SavedCues
from indexer.search.segments import Document, Segments


def give_cues(
    saved: SavedCues,
    old: Catalog,
    notes: Iterable[str],
    segments: Segments,
    rows: list[Row | None],
    pending: list[tuple[Row, Document]],
) -> tuple[str, ...]:
    """An indexed block whose cues have changed moves from `rows` to `pending`. Returns the lines that no block has."""
    lines = saved.lines()
    indexed = [number for number, row in enumerate(rows) if row]
    all_rows = [*filter(None, rows), *(row for row, _ in pending)]

    def document_of(place: int) -> Document:
        return segments.document(indexed[place]) if place < len(indexed) else pending[place - len(indexed)][1]

    had_before = dict.fromkeys(old.cues.unplaced, 0)
    had_before.update(Counter(line_id for row in old.rows if row for line_id in row.cue_lines.split()))
    withheld = withheld_notes(notes, saved.excluded_notes, all_rows)
    placed = place_cues(lines, Blocks(all_rows, len(indexed), document_of), had_before, withheld)
    for place, (row, now) in enumerate(zip(all_rows, placed, strict=True)):
        if (row.cue_lines, row.wants_more_cues) == now:
            continue
        cues = fit_cues(cue for line_id in now.cue_lines.split() for cue in lines[line_id].cues)
        block = (
            row._replace(cue_lines=now.cue_lines, wants_more_cues=now.wants_more_cues),
            document_of(place)._replace(cues="\n".join(cues)),
        )
        if place < len(indexed):
            rows[indexed[place]] = None
            pending.append(block)
        else:
            pending[place - len(indexed)] = block
    return tuple(sorted(lines.keys() - {line_id for now in placed for line_id in now.cue_lines.split()}))
