"""Finds a topic that says most of what another says, so that one index line can serve both."""

from typing import NamedTuple

from indexer.notes.host_text import prose
from indexer.notes.model import CONTENT_KINDS
from indexer.search.hits import Hit
from indexer.search.query import query_terms
from indexer.search.view import View

_COVERED_SHARE = 0.6
_BLOCKS_READ = 40
_CHARACTERS_READ = 3000
_QUERY_TERMS = 25
_RIVALS = 3
_FEWEST_TERMS = 4
_CHARACTERS_QUOTED = 240


class Overlap(NamedTuple):
    topic: str  # The one that covers the other.
    share: float
    passages: list[str]  # One of each topic, the covered one first.


def covering_topic(view: View, topic: str, among: set[str]) -> Overlap | None:
    """A topic that holds most of this one's words, weighed by their rarity."""
    view = view.without_cues()
    numbers = sorted(view.by_topic[topic], key=view.tie_break)[:_BLOCKS_READ]
    passages = [view.hit(number, 0) for number in numbers]
    # Some of every block, so that a long topic is not judged by its beginning.
    length = max(200, _CHARACTERS_READ // len(passages))
    weights = view.weigh(query_terms("\n".join(prose(passage.text)[:length] for passage in passages)))
    if len(weights) < _FEWEST_TERMS:
        return None
    heaviest = sorted(weights, key=lambda term: -weights[term])[:_QUERY_TERMS]
    scores = view.scores({term: weights[term] for term in heaviest})
    best_block_of: dict[str, int] = {}
    for number in view.best(scores, len(passages) + 10):
        row = view.live[number]
        if row.topic != topic and row.topic in among and row.kind in CONTENT_KINDS:
            best_block_of.setdefault(row.topic, number)
    overlaps = []
    for rival, number in list(best_block_of.items())[:_RIVALS]:
        blocks = set(view.by_topic[rival])
        covered = sum(weight for term, weight in weights.items() if not blocks.isdisjoint(view.postings(term)[0]))
        share = covered / sum(weights.values())
        if share >= _COVERED_SHARE:
            theirs = view.hit(number, 0)
            overlaps.append(Overlap(rival, share, [_quoted(_most_alike(passages, theirs)), _quoted(theirs)]))
    return max(overlaps, key=lambda overlap: overlap.share, default=None)


def _most_alike(passages: list[Hit], other: Hit) -> Hit:
    terms = query_terms(other.text).keys()
    return max(passages, key=lambda passage: len(query_terms(passage.text).keys() & terms))


def _quoted(passage: Hit) -> str:
    text = " ".join(prose(passage.text).split())
    return f"{passage.path}:{passage.start_line} {text[:_CHARACTERS_QUOTED]}"
