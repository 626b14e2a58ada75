"""Finds the topic that covers another."""

from typing import NamedTuple

from indexer.notes.machine import prose
from indexer.notes.model import CONTENT_KINDS
from indexer.search.query import query_terms
from indexer.search.view import View

_COVERED = 0.6
_READ = 3000  # Characters of a topic.
_QUERY_TERMS = 25
_RIVALS = 3
_FEWEST_TERMS = 4
_QUOTED = 240


class Overlap(NamedTuple):
    topic: str
    share: float
    passages: list[str]


def covering_topic(view: View, topic: str, among: set[str]) -> Overlap | None:
    """A topic that holds most of this one's words, weighed by their rarity."""
    own = [view.hit(number, 0) for number in sorted(view.by_topic[topic], key=view.tie_break)[:40]]
    # From every block, so that a long topic is not judged by its beginning.
    weights = view.weigh(query_terms("\n".join(prose(hit.text)[: max(200, _READ // len(own))] for hit in own)))
    if len(weights) < _FEWEST_TERMS:
        return None
    scores = view.scores(dict(sorted(weights.items(), key=lambda pair: -pair[1])[:_QUERY_TERMS]))
    others: dict[str, int] = {}
    for number in view.best(scores, len(own) + 10):
        row = view.live[number]
        if row.topic != topic and row.topic in among and row.kind in CONTENT_KINDS:
            others.setdefault(row.topic, number)
    found = []
    for other, number in list(others.items())[:_RIVALS]:
        blocks = set(view.by_topic[other])
        held = sum(weight for term, weight in weights.items() if not blocks.isdisjoint(view.postings(term)[0]))
        if (share := held / sum(weights.values())) >= _COVERED:
            theirs = view.hit(number, 0)
            ours = max(own, key=lambda hit: len(query_terms(hit.text).keys() & query_terms(theirs.text).keys()))
            quotes = [
                f"{hit.path}:{hit.start_line} {' '.join(prose(hit.text).split())[:_QUOTED]}" for hit in (ours, theirs)
            ]
            found.append(Overlap(other, share, quotes))
    return max(found, key=lambda overlap: overlap.share, default=None)
