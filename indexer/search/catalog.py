"""What the search index holds and where each block now stands. Whoosh's own documents cannot be edited.

Moving a block thus costs no indexing, and lengths and counts are exact: Whoosh rounds the one and keeps deleted
documents in the other, so an updated index would rank unlike a fresh one.
"""

import marshal
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from indexer.config.settings import Parsing
from indexer.notes.model import BETWEEN_HEADINGS
from indexer.notes.scan import Signature
from indexer.storage import own_files
from indexer.version import __version__

FILE_NAME = "catalog"
# A sync writes these. They lie in the same folder, so that a rebuild purges them too.
PARSED_NOTES, KEYWORDS = FILES_OF_SYNC = ("parsed", "keywords")
# Raise the number when the tokenizer, the cutter, the secret screen or the choice of keywords changes.
FORMAT = f"11 {__version__} {sys.version_info[:2]}"


class Row(NamedTuple):
    key: str  # Of all that is indexed. A block with the same key needs no new document.
    id: str
    twin: str  # Equal for passages that say the same thing.
    topic: str
    former: str  # See `Block`.
    path: str
    start_line: int
    end_line: int
    kind: str
    date: str
    target: str
    record: tuple[str, dict[str, str], bool] | None  # An entry's `Record`, as the plain tuple that marshal takes.
    cue_lines: str = ""  # The ids of the lines that it has its cues from, with spaces between.
    wants_more_cues: bool = False  # Most of it was written after them, or they are only a few.
    body_length: int = 0
    heading_length: int = 0
    cues_length: int = 0

    @property
    def section(self) -> str:
        """Its topic, or the huge section that this was split off."""
        return self.former if self.former and self.topic.startswith(self.former + BETWEEN_HEADINGS) else self.topic


# Where three groups of a row's fields start: those that change when its block moves, its cues, and its lengths.
PLACE_START, CUES_START, LENGTHS_START = map(Row._fields.index, ("path", "cue_lines", "body_length"))


class FileRecord(NamedTuple):
    signature: Signature | None
    digest: str
    warnings: list[str]
    branch: str
    imported_from: str
    line_sums: bytes


class CueRecord(NamedTuple):
    """The files of cues as they were indexed."""

    signatures: dict[str, Signature] | None = None  # None while they cannot be trusted to show the next change.
    digest: str = ""
    warnings: tuple[str, ...] = ()
    unplaced: tuple[str, ...] = ()  # The ids of the lines that belong to no block.


@dataclass
class Catalog:
    parsing: Parsing
    generation: int | None = None
    rows: list[Row | None] = field(default_factory=list)  # By document number. None is a deleted document.
    notes: dict[str, FileRecord] = field(default_factory=dict)
    renames: dict[str, str] = field(default_factory=dict)
    whoosh_files: dict[str, tuple[int, int]] = field(default_factory=dict)
    cues: CueRecord = field(default_factory=CueRecord)
    checksum: bytes = b""  # Of the file that it was read from or saved to.
    is_behind: bool = False  # It lacks the latest edits, and is never saved.

    def save(self, folder: Path) -> None:
        rows = [row[:] if row else None for row in self.rows]  # A slice is a plain tuple.
        notes = {path: tuple(record) for path, record in self.notes.items()}
        data = marshal.dumps(
            (FORMAT, self.parsing, self.generation, rows, notes, self.renames, self.whoosh_files, tuple(self.cues))
        )
        saved = own_files.with_checksum(data)
        self.checksum = saved[:4]
        own_files.replace(folder / FILE_NAME, saved)


def load_catalog(folder: Path, parsing: Parsing, known: Catalog | None = None) -> Catalog | None:
    """The saved catalog, or None if it is missing, damaged, of another format, or at odds with the Whoosh files.

    `known` is returned without any parsing if the file has not changed since it was read.
    """
    try:
        saved = (folder / FILE_NAME).read_bytes()
        data = own_files.checked(saved)
        if known and (known.checksum, known.parsing) == (saved[:4], parsing):
            return known if _is_intact(folder, known.whoosh_files) else None
        made_by, parsed_with, generation, rows, notes, renames, whoosh_files, cues = marshal.loads(data)
        if (made_by, parsed_with) != (FORMAT, parsing) or not _is_intact(folder, whoosh_files):
            return None
    except (OSError, ValueError, EOFError, TypeError):
        return None
    records = {path: FileRecord(*record) for path, record in notes.items()}
    rows = [tuple.__new__(Row, row) if row else None for row in rows]  # Quicker than Row(*row).
    return Catalog(parsed_with, generation, rows, records, renames, whoosh_files, CueRecord(*cues), saved[:4])


def _is_intact(folder: Path, whoosh_files: dict[str, tuple[int, int]]) -> bool:
    found = {name: os.stat(folder / name) for name in whoosh_files}
    return whoosh_files == {name: (status.st_size, status.st_mtime_ns) for name, status in found.items()}
