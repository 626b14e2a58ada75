"""Scores blocks from the message and the conversation."""

from dataclasses import dataclass, field

from indexer.notes.model import CONTENT_KINDS, may_recall
from indexer.recall.message import Message
from indexer.search.query import query_terms
from indexer.search.view import View


@dataclass
class Context:
    carried: dict[str, float] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)
    topic: str | None = None
    dominant: tuple[str, float] | None = None
    not_minor: set[str] = field(default_factory=set)


@dataclass
class Candidate:
    number: int
    score: float
    signals: dict[str, float]
    reason: str
    clear: bool = False
    left_out: str = ""


@dataclass
class Ranking:
    candidates: list[Candidate] = field(default_factory=list)
    terms: dict[str, float] = field(default_factory=dict)
    hits: list[str] = field(default_factory=list)
    carried: dict[str, float] = field(default_factory=dict)
    silence: str = ""


def rank(view: View, message: Message, context: Context) -> Ranking:
    terms = {} if message.is_assent else view.weigh(query_terms(message.words))
    scores = view.scores(terms)
    best = [number for number in view.best(scores, 30) if may_recall(view.live[number].kind)]
    carried = {view.by_id[block]: 0.3 * score for block, score in context.carried.items() if block in view.by_id}
    top = scores[best[0]] if best else 1
    candidates = []
    for number in {*best, *carried}:
        signals = {"message": scores[number] / top, "carried": carried.get(number, 0)}
        signals["topic"] = 0.2 * (view.live[number].topic == context.topic and scores[number] > 0)
        reason = "matches the message" if signals["message"] > signals["carried"] else "follows the conversation"
        candidates.append(Candidate(number, sum(signals.values()), signals, reason, signals["message"] > 0.8))
    candidates.sort(key=lambda candidate: (-candidate.score, view.tie_break(candidate.number)))
    for candidate in candidates:
        if candidate.score < 0.3 * candidates[0].score:
            candidate.left_out = "far below the best block"
    hits = [view.live[c.number].topic for c in candidates if c.clear and view.live[c.number].kind in CONTENT_KINDS]
    kept = {view.live[c.number].id: round(c.score, 4) for c in candidates[:30]}
    return Ranking(candidates, terms, list(dict.fromkeys(hits)), kept, "" if candidates else "nothing matches")


def read_reply(view: View, reply: Message, context: Context) -> tuple[list[str], dict[str, float]]:
    ranking = rank(view, reply, context)
    return ranking.hits, ranking.carried
