"""What the notes say, statement by statement, and since when."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from indexer import clock
from indexer.notes.host_text import prose
from indexer.notes.model import POINTER, WRITTEN
from indexer.notes.statements import statements
from indexer.review.context import ReviewContext
from indexer.review.model import Quoted
from indexer.search.catalog import Row
from indexer.search.query import query_terms
from indexer.text.secrets import MASK

_BLOCKS_COMPARED = 2000
_CODE_OR_ADDRESS = re.compile(r"`[^`]*`|\w+://\S+")
_QUOTED = 300  # Characters.


class Saying(NamedTuple):
    """A sentence, a table's row, or an entry."""

    id: str  # As `correct` takes it.
    text: str
    row: Row
    number: int  # Its block's.
    line: int
    lead_in: str = ""  # The line that opens the list that it is in.

    @property
    def shown(self) -> str:
        return f"{self.row.path}:{self.line} {self.text[:_QUOTED]}"

    @property
    def quoted(self) -> Quoted:
        return Quoted(self.id, self.text, self.row.topic, self.row.path, self.line, self.row.date or None)


class Sayings:
    """Those of the notes that a review may name. What is struck out, second-hand or a host's is not among them."""

    def __init__(self, context: ReviewContext) -> None:
        self._context, self.view = context, context.view.without_cues()
        self._by_block: dict[int, list[Saying]] = {}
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
                yield Saying(name, statement.text, row, number, line, lead_in if statement.bullet else "")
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

    def written_at(self, saying: Saying) -> str:
        """When a statement was written: by its own date, or else by git, or else by its file's time."""
        if saying.row.record:
            return self.view.records[saying.number].changed_at or saying.row.date
        if saying.row.date:
            return saying.row.date
        files = self._context.files
        committed = files.git.time_of_line(saying.row.path, saying.line)
        return clock.stamp(committed or files.layout.resolve(saying.row.path).stat().st_mtime)
