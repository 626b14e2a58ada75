"""Fills the token budget, best first."""

import re
from collections.abc import Callable
from dataclasses import replace

from indexer.notes.machine import prose
from indexer.recall.ranking import Candidate
from indexer.recall.results import RecalledBlock
from indexer.search.hits import Hit
from indexer.search.view import View
from indexer.text import frames
from indexer.text.size import estimate_tokens
from indexer.text.terms import count_terms

_MOST_BLOCKS = 12
_TOKENS_PER_BLOCK = 250  # A larger budget may hold more than _MOST_BLOCKS.
_SMALLEST_LABEL = 8  # Tokens of the line that gives a block's source.
_SMALLEST_EXCERPT = 60  # Tokens. With less room than this, only the best block is worth cutting down.
_PIECE = re.compile(r"[^\n。！？]*?(?:[.!?] +|[。！？]|\n|$)")


def _quote(hit: Hit) -> str:
    label = " › ".join(filter(None, (hit.topic, hit.subheadings)))[:160]
    dated = f"{label} ({hit.date})" if hit.date and hit.date not in label else label
    described = f"{dated} ({hit.label}; id {hit.id[:8]})" if hit.label else dated
    return frames.quote(hit.path, hit.start_line, hit.end_line, described, hit.text)


def _cost(hit: Hit) -> int:
    return estimate_tokens(_quote(hit) + "\n")


def pack(
    view: View,
    candidates: list[Candidate],
    budget: int,
    terms: dict[str, float],
    dominant: tuple[str, float] | None,
    labelled: Callable[[Hit], Hit] | None = None,
) -> list[RecalledBlock]:
    """Each candidate that is left out gets the reason."""
    packer = _Packer(view, budget, terms, labelled)
    waiting = [candidate for candidate in candidates if not candidate.left_out]
    if dominant:
        # Its share of the room is kept for the dominant topic, as far as it has blocks. A clear match gets in anyway.
        topic, share = dominant
        kept = min(int(packer.room * share), sum(packer.guess(c) for c in waiting if c.topic == topic))
        for candidate in waiting:
            if candidate.topic == topic:
                kept = max(0, kept - packer.offer(candidate, packer.room))
            else:
                packer.offer(candidate, packer.room - (0 if candidate.clear or candidate is waiting[0] else kept))
    for candidate in waiting:
        packer.offer(candidate, packer.room)
    return [
        RecalledBlock(**vars(packer.chosen[c.number]), reason=c.reason, excerpt=c.number in packer.excerpts)
        for c in waiting
        if not c.left_out
    ]


def as_text(blocks: list[RecalledBlock]) -> str:
    return frames.frame(list(map(_quote, blocks)))


class _Packer:
    def __init__(self, view: View, budget: int, terms: dict[str, float], labelled: Callable[[Hit], Hit] | None) -> None:
        self.view, self.terms, self.labelled = view, terms, labelled
        self.room = budget - estimate_tokens(frames.frame([""]))
        self.most = max(_MOST_BLOCKS, budget // _TOKENS_PER_BLOCK)
        self.chosen: dict[int, Hit] = {}
        self.excerpts: set[int] = set()
        self._twins: set[str] = set()

    def guess(self, candidate: Candidate) -> int:
        """The least that a block can cost, without reading it: a word is at least about a token."""
        return self.view.live[candidate.number].body_length + _SMALLEST_LABEL

    def offer(self, candidate: Candidate, room: int) -> int:
        """Take a block if it fits this much room. Returns the tokens that it took."""
        row = self.view.live[candidate.number]
        if candidate.number in self.chosen:
            return 0
        if row.twin in self._twins:
            candidate.left_out = "says the same as a block above"
            return 0
        candidate.left_out = "no room left in the budget"
        may_be_cut = not self.chosen or (candidate.clear and room >= _SMALLEST_EXCERPT)
        if len(self.chosen) >= self.most or (self.guess(candidate) > room and not may_be_cut):
            return 0
        hit = self.view.hit(candidate.number, candidate.score)
        hit = self.labelled(hit) if self.labelled else hit
        shown: Hit | None = replace(hit, text=frames.printable(hit.text if row.record else prose(hit.text)))
        if is_cut := shown is not None and _cost(shown) > room:
            shown = _excerpt(hit, self.terms, room) if may_be_cut else None
        if shown is None or not shown.text.strip():
            return 0
        candidate.left_out, self.chosen[candidate.number] = "", shown
        self.excerpts.update([candidate.number] * is_cut)
        self._twins.add(row.twin)
        self.room -= (cost := _cost(shown))
        return cost


def _excerpt(hit: Hit, terms: dict[str, float], room: int) -> Hit | None:
    """The sentence or line that matches best, with as much around it as fits."""
    pieces = list(filter(None, _PIECE.findall(hit.text)))
    worth = [sum(terms.get(term, 0) for term in count_terms(piece)[0]) for piece in pieces]
    # A piece of a table starts with header lines that stand elsewhere in the file.
    header_lines = max(0, hit.text.count("\n") - (hit.end_line - hit.start_line))

    def between(first: int, last: int) -> Hit:
        text = "".join(pieces[first:last]).rstrip()
        line = hit.start_line + "".join(pieces[:first]).count("\n") - header_lines
        start, end = max(hit.start_line, line), max(hit.start_line, line + text.count("\n"))
        return replace(hit, text=frames.printable(prose(text)), start_line=start, end_line=end)

    first = worth.index(max(worth))
    last = first + 1
    spare = room - _cost(between(first, last))
    if spare < 0:
        return None
    costs = [estimate_tokens(piece) + 1 for piece in pieces]  # One more for the quote mark of a line.
    while fitting := [n for n in (last, first - 1) if 0 <= n < len(pieces) and costs[n] <= spare]:
        added = max(fitting, key=lambda number: worth[number])
        first, last, spare = min(first, added), max(last, added + 1), spare - costs[added]
    excerpt = between(first, last)
    return excerpt if _cost(excerpt) <= room else None
