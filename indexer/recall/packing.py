"""Fills the token budget, best first."""

import re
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
_SMALLEST_EXCERPT = 60  # Tokens. With less room than this, only the best block is worth cutting down.
_PIECE = re.compile(r"[^\n。！？]*?(?:[.!?] +|[。！？]|\n|$)")


def _quote(hit: Hit) -> str:
    label = " › ".join(filter(None, (hit.topic, hit.subheadings)))[:160]
    dated = f"{label} ({hit.date})" if hit.date and hit.date not in label else label
    return frames.quote(hit.path, hit.start_line, hit.end_line, dated, hit.text)


def _cost(hit: Hit) -> int:
    return estimate_tokens(_quote(hit) + "\n")


def pack(
    view: View, candidates: list[Candidate], budget: int, terms: dict[str, float], dominant: tuple[str, float] | None
) -> tuple[str, list[RecalledBlock]]:
    """The text and its blocks. Each candidate that is left out gets the reason."""
    room = whole = budget - estimate_tokens(frames.frame([""]))
    # What other topics may take while one dominates. A clear match gets in regardless.
    for_others = whole * (1 - dominant[1]) if dominant else whole
    chosen: dict[int, Hit] = {}
    twins: set[str] = set()
    waiting = [candidate for candidate in candidates if not candidate.left_out]
    for keep_shares in (True, False) if dominant else (False,):
        for candidate in waiting:
            row = view.live[candidate.number]
            is_other = keep_shares and dominant is not None and row.topic != dominant[0] and not candidate.clear
            if candidate.number in chosen:
                continue
            if row.twin in twins:
                candidate.left_out = "says the same as a block above"
                continue
            candidate.left_out = "no room left in the budget"
            if len(chosen) >= max(_MOST_BLOCKS, budget // _TOKENS_PER_BLOCK) or (
                chosen and room < _SMALLEST_EXCERPT / 3
            ):
                continue
            hit = view.hit(candidate.number, candidate.score)
            shown: Hit | None = replace(hit, text=frames.printable(prose(hit.text)))
            assert shown is not None
            if _cost(shown) > room:
                shown = (
                    _excerpt(hit, terms, room)
                    if not chosen or (candidate.clear and room >= _SMALLEST_EXCERPT)
                    else None
                )
            if shown is None or not shown.text.strip() or (is_other and _cost(shown) > for_others):
                continue
            room -= _cost(shown)
            for_others -= _cost(shown) * is_other
            candidate.left_out, chosen[candidate.number] = "", shown
            twins.add(row.twin)
    blocks = [
        RecalledBlock(**vars(chosen[candidate.number]), reason=candidate.reason)
        for candidate in waiting
        if candidate.number in chosen
    ]
    return frames.frame(list(map(_quote, blocks))), blocks


def _excerpt(hit: Hit, terms: dict[str, float], room: int) -> Hit | None:
    """The sentence or line that matches best, with as much around it as fits."""
    pieces = list(filter(None, _PIECE.findall(hit.text)))
    worth = [sum(terms.get(term, 0) for term in count_terms(piece)[0]) for piece in pieces]
    # A piece of a table starts with header lines that stand elsewhere in the file.
    header_lines = hit.text.count("\n") - (hit.end_line - hit.start_line)

    def between(first: int, last: int) -> Hit:
        text = "".join(pieces[first:last]).rstrip()
        line = hit.start_line + "".join(pieces[:first]).count("\n") - header_lines
        start, end = max(hit.start_line, line), max(hit.start_line, line + text.count("\n"))
        return replace(hit, text=frames.printable(prose(text)), start_line=start, end_line=end)

    first = worth.index(max(worth))
    last = first + 1
    if _cost(between(first, last)) > room:
        return None
    while True:
        wider = [(a, b) for a, b in ((first, last + 1), (first - 1, last)) if a >= 0 and b <= len(pieces)]
        fitting = [span for span in wider if _cost(between(*span)) <= room]
        if not fitting:
            return between(first, last)
        first, last = max(fitting, key=lambda span: sum(worth[span[0] : span[1]]))
