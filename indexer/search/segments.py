"""All contact with Whoosh. The folder is an ordinary Whoosh index, which `whoosh.index.open_dir` can open.

Whoosh's own writer sorts every posting through Python objects, and its `search(limit=N)` returns the wrong top N for
nested ORs. So segments are written term by term through its codec, and postings are read whole for `View` to score.
Its searcher finds the candidates for a review's merges, where one flat OR with no limit will do.
"""

import os
import pickle
import warnings
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from struct import Struct, pack
from typing import Any, NamedTuple
from zlib import crc32

from indexer.search.dating import mentions_in
from indexer.text.spellings import indexed_terms, plain_words

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # Its source has escapes and comparisons that newer Pythons warn of.
    from whoosh import analysis, fields, formats, index, query
    from whoosh.codec.whoosh3 import W3Codec, W3Segment, W3TermInfo
    from whoosh.filedb.filestore import FileStorage
    from whoosh.reading import MultiReader, SegmentReader, TermNotFound
    from whoosh.searching import Searcher

BODY, HEADING, CUES = FIELDS = ("body", "heading", "cues")
_NAME = "MAIN"
_WORDS = ".words"  # Beside each segment: its words before stemming, one a line.
_MOST_HOLDERS, _FEWEST_SHARED, _MOST_SOUGHT = 40, 3, 4
_PLACE_OF_HASH_TYPE, _CRC32 = 4, 1
_SUMMARY, _LENGTHS = W3TermInfo._struct, Struct("!ii")

Postings = dict[str, list[int]]  # By term, each document's number and its count, in two bytes each.


class DamagedIndex(Exception):
    """The index cannot be read. Whoosh never fsyncs and has no checksums, so damage shows as any exception."""


class Document(NamedTuple):
    text: str  # As shown.
    subheadings: str
    body: str  # As searched.
    heading: str
    cues: str = ""  # One to a line. They are searched, and never shown to a model.


class Written(NamedTuple):
    segment: Any
    lengths: list[list[int]]  # Of each document's fields.


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise DamagedIndex(repr(error)) from error


def _storage(folder: Path) -> Any:
    # With mmap, Whoosh copies each file into memory, and a truncated one kills the process.
    return FileStorage(str(folder), supports_mmap=False)


def _schema() -> Any:
    # Terms are made by our tokenizer. The schema is pickled, so it names only Whoosh's own classes.
    def terms() -> Any:
        return fields.FieldType(formats.Frequency(), analysis.SpaceSeparatedTokenizer(), scorable=True)

    return fields.Schema(body=terms(), heading=terms(), cues=terms(), document=fields.STORED)


class Segments:
    """One generation of the index, open for reading. Documents are numbered through all its segments."""

    def __init__(self, folder: Path, generation: int | None) -> None:
        self._folder, storage = folder, _storage(folder)
        with _reading():
            self.all: list[Any] = [] if generation is None else index.TOC.read(storage, _NAME, generation).segments
            self._terms = [segment.codec().terms_reader(storage, segment) for segment in self.all]
        self._stored = [segment.codec().per_document_reader(storage, segment) for segment in self.all]
        self.offsets = [0, *accumulate(segment.doc_count_all() for segment in self.all)]

    def postings(self, field: str, term: str) -> list[tuple[int, Sequence[int], Sequence[int]]]:
        """For each segment with the term: its offset, documents and counts. Deleted documents are among them."""
        found = []
        key = term.encode("utf-8", "replace")
        with _reading():
            for offset, reader in zip(self.offsets, self._terms, strict=False):
                try:
                    documents, counts, _ = reader.term_info(field, key).inlined_postings()
                except TermNotFound:
                    continue
                found.append((offset, documents, counts))
        return found

    @cached_property
    def _searcher(self) -> Any:
        storage, schema = _storage(self._folder), _schema()
        return Searcher(MultiReader([SegmentReader(storage, schema, segment) for segment in self.all]))

    def search(self, terms: Iterable[str]) -> list[int]:
        """The documents that have some of the terms, best first. Only terms that a few share are looked for."""
        with _reading():
            holders = sorted((self._searcher.doc_frequency(BODY, term), term) for term in terms)
            shared = [term for count, term in holders if 1 < count <= _MOST_HOLDERS][:_MOST_SOUGHT]
            if len(shared) < _FEWEST_SHARED:
                return []
            results = self._searcher.search(query.Or([query.Term(BODY, term) for term in shared]), limit=None)
            return [number for number, _ in results.items()]

    @cached_property
    def words(self) -> str:
        """Every segment's words, with a line break on either side of each. Those of deleted documents too."""
        with _reading():
            lists = [(self._folder / segment.make_filename(_WORDS)).read_text("utf-8") for segment in self.all]
        return "\n".join(["", *lists, ""])

    def document(self, number: int) -> Document:
        place = max(n for n, offset in enumerate(self.offsets[:-1]) if offset <= number)
        with _reading():
            stored = self._stored[place].stored_fields(number - self.offsets[place])
            text, subheadings, body, heading, cues = stored["document"]
        return Document(text, subheadings, text if body is None else body, heading, cues)

    def close(self) -> None:
        for reader in (*self._terms, *self._stored):
            reader.close()
        if searcher := self.__dict__.pop("_searcher", None):
            searcher.close()
        self._terms, self._stored = [], []

    def __del__(self) -> None:
        if hasattr(self, "_stored"):
            self.close()


def write_segment(folder: Path, documents: Iterator[Document]) -> Written:
    storage, codec = _storage(folder), W3Codec()
    # Whoosh would draw the name from `random`, which the calling program may have seeded.
    segment = W3Segment(codec, _NAME, segid=os.urandom(8).hex())
    stored = codec.per_document_writer(storage, segment)
    postings: dict[str, Postings] = {field: defaultdict(list) for field in FIELDS}
    lengths = []
    vocabulary: set[str] = set()
    for number, document in enumerate(documents):
        stored.start_doc(number)
        body = None if document.body == document.text else document.body
        values = (document.text, document.subheadings, body, document.heading, document.cues)
        stored.add_field("document", None, values, 0)
        sizes = []
        for field, text in zip(FIELDS, (document.body, document.heading, document.cues), strict=True):
            if not text:
                sizes.append(0)
                continue
            counts, length = indexed_terms(text, vocabulary)
            if field == BODY:
                counts.update(mentions_in(text))
            _add_postings(postings[field], number, counts)
            stored.add_field(field, None, None, length)
            sizes.append(length)
        stored.finish_doc()
        lengths.append(sizes)
    stored.close()
    segment.set_doc_count(len(lengths))
    _write_terms(codec.field_writer(storage, segment), postings)
    (folder / segment.make_filename(_WORDS)).write_text("\n".join(plain_words(vocabulary)), "utf-8")
    return Written(segment, lengths)


def _add_postings(postings: Postings, document: int, counts: Counter[str]) -> None:
    # There are hundreds of terms to a document, so the loop is left to `map`. Most counts are equal, so they share one
    # number.
    packed = {count: document << 16 | count for count in set(counts.values())}
    deque(map(list.append, map(postings.__getitem__, counts), map(packed.__getitem__, counts.values())), maxlen=0)


def _term_info(packed: list[int]) -> bytes:
    """A term's entry with its postings inline, as `W3TermInfo.to_bytes` lays them out."""
    documents, counts = [posting >> 16 for posting in packed], [posting & 0xFFFF for posting in packed]
    summary = _SUMMARY.pack(1, sum(counts), len(counts), 1, 255, max(counts), documents[0], documents[-1])
    return bytes(summary + pickle.dumps((documents, counts, ()), 2))


def _write_terms(writer: Any, postings: dict[str, Postings]) -> None:
    """Write the table of terms as `OrderedHashWriter.add` would, without its dozen calls for each."""
    table, schema = writer._tindex, _schema()
    file = table.dbfile.file
    table.dbfile.write = file.write
    # Whoosh's field writer offers no choice of hash, and its MD5 is the slowest. Readers go by this byte.
    file.seek(_PLACE_OF_HASH_TYPE)
    file.write(bytes([_CRC32]))
    position = file.seek(0, os.SEEK_END)
    positions = array("q")
    of_one_posting = cache(lambda posting: _term_info([posting]))  # Most terms are in one document only.
    for number, (field, terms) in enumerate(postings.items()):
        writer.start_field(field, schema[field])
        prefix = pack("!H", number)
        for term in sorted(terms):
            packed = terms.pop(term)
            key, info = prefix + term.encode(), _term_info(packed) if len(packed) > 1 else of_one_posting(packed[0])
            key_hash = crc32(key)
            table.buckets[key_hash & 255].append((key_hash, position))
            positions.append(position)
            position += file.write(_LENGTHS.pack(len(key), len(info)) + key + info)
        writer.finish_field()
    table.index.array = positions
    writer.close()


def commit(folder: Path, segments: list[Any], generation: int, is_live: Sequence[object]) -> dict[str, tuple[int, int]]:
    """Write a table of contents. Returns the size and time of each file that this generation needs."""
    offset = 0
    for segment in segments:
        for number in range(segment.doc_count_all()):
            if not is_live[offset + number]:
                segment.delete_document(number)
        offset += segment.doc_count_all()
    index.TOC(_schema(), segments, generation).write(_storage(folder), _NAME)
    wanted = (f"_{_NAME}_{generation}.toc", *(f"{segment.segment_id()}." for segment in segments))
    return {
        entry.name: (entry.stat().st_size, entry.stat().st_mtime_ns)
        for entry in os.scandir(folder)
        if entry.name.startswith(wanted)
    }
