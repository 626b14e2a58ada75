"""What a line of cues keeps of its passage, to find it again when it has been edited, moved or cut otherwise.

A passage is taken as the set of its pairs of neighbouring words, each as a hash. The line keeps the size of that set
and its smallest few hashes, the marks. They are a fair sample: a text that has most of them has most of the passage.
"""

import re
from collections.abc import Iterable
from operator import add
from zlib import crc32

from indexer.notes.cue_lines import CueLine
from indexer.notes.model import short_hash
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


def name_hash(name: str) -> str:
    return short_hash(name)[:_DIGITS]


def line_for(row: Row, document: Document, cues: Iterable[str]) -> CueLine:
    """The line that gives a block these cues."""
    pairs = word_pairs(row, document)
    return CueLine(
        passage=row.twin,
        cues=tuple(cues),
        entry=row.id if row.record else "",
        note=name_hash(row.path),
        topic=name_hash(row.topic),
        size=len(pairs),
        marks="".join(f"{mark:0{_DIGITS}x}" for mark in sorted(pairs)[:_MARKS_KEPT]),
    )


def passage_of_row(row: Row) -> tuple[str, str]:
    """A key that equals `passage_of_line` for the lines that were written for this very text."""
    return (row.id, row.twin[:TEXT_HASH_LENGTH]) if row.record else ("", row.twin)


def passage_of_line(line: CueLine) -> tuple[str, str]:
    return (line.entry, line.passage[:TEXT_HASH_LENGTH] if line.entry else line.passage)
