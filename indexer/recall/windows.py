"""Shares and dominance: arithmetic on the topics that each turn hit."""

from collections import Counter
from collections.abc import Sequence

WINDOWS = (3, 5, 10)
_DOMINANCE_WINDOW = 5
_HITS_FOR_DOMINANCE = 3

Turns = Sequence[Sequence[str]]  # Oldest first. Within a turn, the strongest hit first.


def shares(turns: Turns, window: int) -> dict[str, float]:
    hits = Counter(topic for turn in turns[-window:] for topic in turn)
    return {topic: count / hits.total() for topic, count in hits.most_common()}


def all_shares(turns: Turns) -> dict[str, dict[str, float]]:
    return {str(size): {topic: round(share, 3) for topic, share in shares(turns, size).items()} for size in WINDOWS}


def mean_shares(turns: Turns) -> dict[str, float]:
    by_window = [shares(turns, size) for size in WINDOWS]
    return {topic: sum(window.get(topic, 0) for window in by_window) / len(WINDOWS) for topic in by_window[-1]}


def dominant(turns: Turns, threshold: float) -> str | None:
    """The topic with this share of the recent hits, if any. It takes several hits: one alone would have it all."""
    for topic, share in shares(turns, _DOMINANCE_WINDOW).items():
        if share >= threshold and sum(topic in turn for turn in turns[-_DOMINANCE_WINDOW:]) >= _HITS_FOR_DOMINANCE:
            return topic
    return None


def last_with_hits(turns: Turns, count: int) -> Turns:
    """The last `count` turns that have hits, or none if there are fewer. "Go on" neither leads nor ends a lead."""
    recent = [turn for turn in turns if turn][-count:]
    return recent if len(recent) == count else []
