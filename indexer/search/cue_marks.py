"""What a line of cues keeps of its passage, to find it again when it has been edited, moved or cut otherwise.

A passage is taken as the set of its pairs of neighbouring words, each as a hash. The line keeps the size of that set
and its smallest few hashes, the marks. They are a fair sample: a text that has most of them has most of the passage.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from operator import add
from zlib import crc32

from indexer.notes.cue_lines import CueLine
from indexer.notes.host_text import without_bookkeeping
from indexer.notes.model import short_hash
from indexer.notes.retired import split_retired
from indexer.search.catalog import Row
from indexer.search.segments import Document
from indexer.text.terms import HAN, KANA

TEXT_HASH_LENGTH = 12  # The start of a twin. What may follow is a hash of a short passage's headings.
_MARKS_KEPT = 16
_DIGITS = 6
_WORD = re.compile(f"[{HAN}{KANA}]|[^\\W_{HAN}{KANA}]+")


def word_pairs(row: Row, document: Document) -> set[int]:
    # An entry's body has its tags and context too, and a change of those is no change of what it says.
    text = document.text if row.record else document.body
    words = [f"{word} ".encode() for word in _WORD.findall(text.lower())]
    return {crc32(pair) >> 8 for pair in map(add, words, words[1:])}


def marks_of(line: CueLine) -> set[int]:
    return {int(line.marks[start : start + _DIGITS], 16) for start in range(0, len(line.marks), _DIGITS)}


@lru_cache(maxsize=1 << 14)
def name_hash(name: str) -> str:
    return short_hash(name)[:_DIGITS]


def withheld_notes(notes: Iterable[str], excluded: Iterable[str], rows: Iterable[Row | None]) -> set[str]:
    """The hashes of the notes that are there, but give no block: the private and excluded ones, and empty ones."""
    return set(map(name_hash, {*notes, *excluded} - {row.path for row in rows if row}))


def struck_hash(row: Row, document: Document) -> str:
    """A hash of the text that is struck out in a block, or "" if none is."""
    retired = "" if row.record else split_retired(without_bookkeeping(document.text))[1]
    return name_hash(" ".join(retired.split())) if retired else ""


def line_for(
    row: Row,
    document: Document,
) -> CueLine:
    """A line for a block, with no cues yet."""
    pairs = word_pairs(row, document)
    return CueLine(
        passage=row.twin,
        cues=(),
        entry=row.id if row.record else "",
        note=name_hash(row.path),
        topic=name_hash(row.topic),
        size=len(pairs),
        marks="".join(f"{mark:0{_DIGITS}x}" for mark in sorted(pairs)[:_MARKS_KEPT]),
        struck=struck_hash(row, document),
    )


def passage_of_row(row: Row) -> tuple[str, str]:
    """A key that equals `passage_of_line` for the lines that were written for this very text."""
    return (row.id, row.twin[:TEXT_HASH_LENGTH]) if row.record else ("", row.twin)


def passage_of_line(line: CueLine) -> tuple[str, str]:
    return (line.entry, line.passage[:TEXT_HASH_LENGTH] if line.entry else line.passage)
