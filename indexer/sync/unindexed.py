"""MEMORY.md as it would read without memidx: no generated index, and the text that moved out of it back in.

`eject` makes that file for real, by merging step after step. This is for counting, and reads at most two saved copies.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import Block
from indexer.notes.parse import retired_headings
from indexer.notes.scan import scan
from indexer.storage.history import Operation
from indexer.sync.moving import line_identity
from indexer.sync.plan import open_page
from indexer.text.encoding import decode
from indexer.text.size import split_lines, terminated
from indexer.workspace_files import WorkspaceFiles


def unindexed_text(files: WorkspaceFiles, renames: Mapping[str, str]) -> str:
    """The lines that stood there before the first move and still exist, in their order, and then those written since.

    Like `eject`, it knows only the moves that were made on this machine.
    """
    by_hand = open_page(files, decode(files.writer.read(INDEX_FILE) or b"").text).lines
    content = split_lines(decode(files.writer.read(files.layout.content_file) or b"").text)
    moves = _moves(files)
    topics = {renames.get(topic, topic) for move in moves for topic in move.moved}.union(retired_headings())
    note = files.note_cache.notes(files.layout, scan(files.layout)).get(files.layout.content_file)
    under_topics = _lines_under(content, note.blocks if note else [], topics)
    if not moves and not under_topics:
        return _joined(by_hand)
    original = open_page(files, _text_before(files, moves[:1], INDEX_FILE)).lines
    never_moved = split_lines(_text_before(files, moves[:1], files.layout.content_file))
    existing = set(map(line_identity, by_hand + content))
    kept = _without_gaps(line for line in original if not line.strip() or line_identity(line) in existing)
    moved = _without(under_topics, never_moved)
    since = _without_gaps(_without(by_hand + moved, kept))
    return _joined(kept + since)


def _joined(lines: list[str]) -> str:
    """The lines as one text, without the blank line at the end that stood above the index."""
    return "".join(terminated(line, "\n") for line in lines).rstrip()


def _moves(files: WorkspaceFiles) -> list[Operation]:
    """The operations that moved text out of MEMORY.md since the last `eject`, oldest first."""
    moves: list[Operation] = []
    for operation in files.history.journal.operations:
        if operation.command == "eject" and operation.finished and not operation.undone:
            moves = []
        elif operation.moved and not operation.undone:
            moves.append(operation)
    return moves


def _text_before(files: WorkspaceFiles, operations: list[Operation], path: str) -> str:
    copies = (change.before for operation in operations for change in operation.changes if change.path == path)
    with suppress(MemidxError):  # A damaged copy makes the count rougher, and no more.
        return decode(files.history.fetch(next(copies, None)) or b"").text
    return ""


def _lines_under(lines: list[str], blocks: list[Block], topics: set[str]) -> list[str]:
    """The blocks of these topics, each with the headings and blank lines since the block before."""
    found: list[str] = []
    start = blocks[0].start_line - 1 if blocks else 0  # Not the file's title.
    for block in sorted(blocks, key=lambda block: block.end_line):
        if block.topic in topics or block.former in topics:
            found += lines[start : block.end_line]
        start = block.end_line
    return found


def _without(lines: list[str], others: list[str]) -> list[str]:
    """The lines, less one equal line for each of the others. Blank lines stay."""
    left = Counter(map(line_identity, others))
    remaining = []
    for line in lines:
        if line.strip() and left[line_identity(line)] > 0:
            left[line_identity(line)] -= 1
        else:
            remaining.append(line)
    return remaining


def _without_gaps(lines: Iterable[str]) -> list[str]:
    """The lines without the runs of blank ones that are left where text was taken out."""
    kept: list[str] = []
    for line in lines:
        if line.strip() or (kept and kept[-1].strip()):
            kept.append(line)
    return kept
