"""Decides which new cues may be stored for a block."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache

from indexer.errors import MemidxError
from indexer.notes.cue_lines import tidied, why_unfit
from indexer.notes.layout import Layout
from indexer.reading import read_within
from indexer.search.view import View
from indexer.text.encoding import decode
from indexer.text.frequency import RAREST, zipf
from indexer.text.secrets import MASK
from indexer.text.size import split_lines
from indexer.text.terms import split_scripts, term_of

_SHORTEST_SECRET = 4


def screened(cues: Iterable[str], secrets: Iterable[str]) -> tuple[list[str], list[str]]:
    """The cues that may be stored, and for each other one the reason. That never quotes it, as it may be a secret."""
    kept, reasons = [], []
    for number, cue in enumerate(map(tidied, cues), 1):
        why = "repeats a secret" if any(secret in cue.casefold() for secret in secrets) else why_unfit(cue)
        if not why:
            kept.append(cue)
        elif cue:
            reasons.append(f"cue {number} {why}, and was left out.")
    return kept, reasons


class MaskedWords:
    """The words that are masked in blocks. An agent may have read one in the file, and alone it looks harmless."""

    def __init__(self, layout: Layout, view: View) -> None:
        self._layout, self._view = layout, view
        self._lines_of = lru_cache(maxsize=4)(self._read)

    def _read(self, path: str) -> list[str]:
        with suppress(OSError, MemidxError):
            return split_lines(decode(read_within(self._layout.resolve(path))).text)
        return []

    @cached_property
    def anywhere(self) -> set[str]:
        """Those of all blocks that are no word of the language. A passphrase must not bar its words from every cue."""
        numbers = sorted(self._view.holders(term_of(MASK.strip("[]"))), key=self._view.tie_break)
        return {word for number in numbers for word in self.of(number) if zipf(word) == RAREST}

    def of(self, number: int) -> set[str]:
        row, shown = self._view.live[number], self._view.document(number).text
        if MASK not in shown:
            return set()
        written = "".join(self._lines_of(row.path)[row.start_line - 1 : row.end_line])
        if row.record:
            written = written.partition("<!--")[0]
        words, runs = split_scripts(written.casefold())
        shown = shown.casefold()
        return {word for word in (*words, *runs) if len(word) >= _SHORTEST_SECRET and word not in shown}
