"""Cuts a block down to the part that matters for a message."""

import re
from dataclasses import replace

from indexer.search.hits import Hit
from indexer.text.frames import printable
from indexer.text.size import estimate_tokens
from indexer.text.spellings import indexed_terms

_PIECE = re.compile(r"[^\n。！？]*?(?:(?<!\d)[.!?] +|[。！？]|\n|$)")


class Pieces:
    """A block's sentences and lines, each with its worth for some weighted terms."""

    def __init__(self, hit: Hit, terms: dict[str, float]) -> None:
        self._hit = hit
        self._pieces = list(filter(None, _PIECE.findall(hit.text)))
        self._worth = [sum(terms.get(term, 0) for term in indexed_terms(piece)[0]) for piece in self._pieces]
        self.best = self._worth.index(max(self._worth))

    def around_best(self, tokens: int) -> range:
        """The best piece, with as much on either side as fits. Empty if that piece alone does not."""
        # A line costs one more for its quote mark.
        costs = [estimate_tokens(piece) + piece.count("\n") for piece in self._pieces]
        first, last, spare = self.best, self.best + 1, tokens - costs[self.best]
        if spare < 0:
            return range(0)
        while fitting := [n for n in (last, first - 1) if 0 <= n < len(costs) and costs[n] <= spare]:
            added = max(fitting, key=self._worth.__getitem__)
            first, last, spare = min(first, added), max(last, added + 1), spare - costs[added]
        while first < self.best and not self._pieces[first].strip():
            first += 1
        return range(first, last)

    def excerpt(self, chosen: range) -> Hit:
        hit = self._hit
        text = "".join(self._pieces[chosen.start : chosen.stop]).rstrip()
        # A piece of a table starts with header lines that stand elsewhere in the file.
        header_lines = max(0, hit.text.count("\n") - (hit.end_line - hit.start_line))
        line = hit.start_line + "".join(self._pieces[: chosen.start]).count("\n") - header_lines
        start, end = max(hit.start_line, line), max(hit.start_line, line + text.count("\n"))
        return replace(hit, text=printable(text), start_line=start, end_line=end)


def pieces_within(text: str, start: int, end: int) -> list[int]:
    """The numbers of the pieces that a stretch of a block's text has words of."""
    pieces = (found for found in _PIECE.finditer(text) if found[0])
    return [n for n, piece in enumerate(pieces) if text[max(start, piece.start()) : min(end, piece.end())].strip()]
