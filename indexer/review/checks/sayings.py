"""What the notes say, statement by statement, and since when."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from indexer import clock
from indexer.notes.host_text import prose
from indexer.notes.model import POINTER, WRITTEN
from indexer.notes.statements import TABLE_HEAD, Statement, statements
from indexer.review.context import ReviewContext
from indexer.review.model import Quoted
from indexer.search.catalog import Row
from indexer.search.query import query_terms
from indexer.storage.git import Git, OutOfTime
from indexer.text.secrets import MASK

_BLOCKS_COMPARED = 1000
_CODE_OR_ADDRESS = re.compile(r"`[^`]*`|\w+://\S+")
_SECONDS_FOR_GIT = 10
_QUOTED = 300  # Characters.


class Saying(NamedTuple):
    """A sentence, a table's row, or an entry."""

    id: str  # As `correct` takes it.
    text: str
    row: Row
    number: int  # Its block's.
    line: int
    lead_in: str = ""  # The line that opens the list that it is in, or the head of its table.

    @property
    def place(self) -> str:
        return f"{self.row.path}:{self.line} [{self.row.topic[:60]}]"

    @property
    def shown(self) -> str:
        return f"{self.place} {self.text[:_QUOTED]}"


class Age(NamedTuple):
    stated: str  # By the note's date or the entry's own time.
    committed: str  # When git first had it. Now, if git has its file without it.
    saved: str  # Its file's time.

    @property
    def time(self) -> str:
        return self.stated or self.committed or self.saved


def _head(block: str, statement: Statement) -> str:
    is_row = block[statement.unit_start :].lstrip().startswith("|")
    heads = TABLE_HEAD.findall(block, 0, statement.start) if is_row else ()
    return heads[-1] if heads else ""


class Sayings:
    """Those of the notes that a review may name. What is struck out, second-hand or a host's is not among them."""

    def __init__(self, context: ReviewContext) -> None:
        self._context, self.view = context, context.view.without_cues()
        self._by_block: dict[int, list[Saying]] = {}
        self._ages: dict[str, Age] = {}
        self._terms: dict[str, dict[str, float]] = {}

    @cached_property
    def blocks(self) -> list[int]:
        """The undated first, and then the newest."""
        view, paths = self.view, self._context.nameable_paths - self.view.second_hand_notes.keys()
        numbers = (n for n, row in view.live.items() if row.kind in (WRITTEN, POINTER) and row.path in paths)
        return sorted((n for n in numbers if n not in view.seen or not view.seen[n].is_second_hand), key=view.tie_break)

    @property
    def compared_blocks(self) -> list[int]:
        """As many as can be compared with each other in a few seconds."""
        return [number for number in self.blocks if self.view.live[number].kind == WRITTEN][:_BLOCKS_COMPARED]

    def text_of(self, number: int) -> str:
        return prose(self.view.document(number).text)

    def of(self, number: int) -> list[Saying]:
        if number not in self._by_block:
            self._by_block[number] = [saying for saying in self._read(number) if MASK not in saying.text]
        return self._by_block[number]

    def _read(self, number: int) -> Iterator[Saying]:
        row, text = self.view.live[number], self.view.document(number).text
        if row.record:
            yield Saying(row.id, " ".join(self.view.records[number].content.split()), row, number, row.start_line)
            return
        found, live = statements(text), prose(text)
        still_said = {statement.text for statement in (found if live == text else statements(live))}
        lead_in = ""
        for place, statement in enumerate(found, 1):
            if not statement.bullet:
                lead_in = statement.text
            if statement.text in still_said:
                # From the end, as a piece of a table starts with a head that stands further up.
                line = row.end_line - text.rstrip("\n").count("\n", statement.start)
                name = row.id if len(found) == 1 else f"{row.id}.{place}"
                yield Saying(
                    name, statement.text, row, number, line, lead_in if statement.bullet else _head(text, statement)
                )
            if statement.text.rstrip("*_").endswith((":", "：")):
                lead_in = statement.text

    def terms(self, text: str) -> dict[str, float]:
        """The whole words of a text, each weighed by how rare it is in its language."""
        if text not in self._terms:
            found = query_terms(text, or_function_words=False)
            self._terms[text] = {word: max(0.5, 7 - term.zipf) for word, term in found.items() if term.weight >= 1}
        return self._terms[text]

    def prose_words(self, text: str) -> int:
        """How many words a text has besides code and addresses."""
        return len(self.terms(_CODE_OR_ADDRESS.sub(" ", text)))

    def quoted(self, saying: Saying) -> Quoted:
        age = self.age(saying)
        day = (age.stated or age.committed)[:10] or None
        return Quoted(saying.id, saying.text, saying.row.topic, saying.row.path, saying.line, day)

    def age(self, saying: Saying) -> Age:
        if saying.id not in self._ages:
            row, files = saying.row, self._context.files
            stated = (self.view.records[saying.number].changed_at if row.record else "") or row.date
            saved = clock.stamp(files.layout.resolve(row.path).stat().st_mtime)
            self._ages[saying.id] = Age(stated, self._committed(saying), saved)
        return self._ages[saying.id]

    @cached_property
    def _git(self) -> Git:
        return Git(self._context.files.layout.root, time.monotonic() + _SECONDS_FOR_GIT)

    def _committed(self, saying: Saying) -> str:
        """By its words and not by its line, which a move or a fix beside it writes anew."""
        block = self.view.document(saying.number).text
        # Where it is wrapped or is a row, a part of it has to do.
        parts = [saying.text, *sorted(re.split(r"[\n|]", block), key=len, reverse=True)]
        sought = next((part.strip() for part in parts if part in block and part.strip(" -*+") in saying.text), "")
        with suppress(OutOfTime, ValueError):
            if sought and self._git.is_tracked(saying.row.path):
                seconds = self._git.first_written(sought[:200], [saying.row.path, *self._context.files.memory_files])
                return clock.stamp(seconds or clock.now())
        return ""
