"""Which blocks a text is about: each block's signals, and its share of the odds against the others."""

import math
from dataclasses import dataclass, field

from indexer.notes.model import may_recall
from indexer.recall.context import Carried, Context, blocks_of, subject_of, word_mark
from indexer.recall.matching import Match
from indexer.recall.message import Message
from indexer.recall.weights import CHOSEN_SIGNALS, FITTED_SIGNALS, WEIGHTS
from indexer.recall.wording import phrases_of, wording_of
from indexer.search.recency import later_first

_CARRIED_TOPICS = 4
_BLOCKS_PER_TOPIC = 8
_WEIGHED = 24  # Blocks that are read and weighed in full. That is most of what a turn costs.
_SIZEABLE_WORKSPACE = 50  # Blocks.
_WORTH_WEIGHING = 0.3  # Of the best match.
_FROM_THE_CONVERSATION = ("carried block", "carried topic", "share")


@dataclass
class Candidate:
    number: int
    topic: str
    values: dict[str, float]  # Of each signal, before it is weighted.
    score: float = 0.0  # In log-odds.
    share: float = 0.0  # Of the odds of all candidates.
    chance: float = 0.0  # That the turn needs this block.
    left_out: str = ""

    @property
    def signals(self) -> dict[str, float]:
        weights = FITTED_SIGNALS | CHOSEN_SIGNALS
        return {name: weights[name] * value for name, value in self.values.items()}

    @property
    def own_score(self) -> float:
        """The part of the score that does not come from the conversation."""
        signals = self.signals
        return self.score - sum(signals[name] for name in _FROM_THE_CONVERSATION)

    @property
    def reason(self) -> str:
        signals, own = self.signals, self.own_score
        if own <= 0.2 * self.score:
            return "follows the conversation"
        if own <= 0.8 * self.score:
            return "matches the message and the conversation"
        return "is near the message in meaning" if 2 * signals["meaning"] > own else "matches the message"


@dataclass
class Ranking:
    """One text, a message or a reply, read in the light of the conversation."""

    match: Match
    carried: Carried
    candidates: list[Candidate] = field(default_factory=list)  # Best first.
    merits: dict[int, float] = field(default_factory=dict)  # How far the text itself is about each block.
    new_terms: set[str] = field(default_factory=set)  # Those that no finished turn has had.
    leader_is_muted: bool = False
    cued_share: float = 0.0  # Of the candidates, those that have been looked at for cues.


def rank(match: Match, context: Context, message: Message) -> Ranking:
    view = match.view
    carried = Carried(match, context.thread, message)
    weigher = _Weigher(match, context, carried, message)
    rough = {number: weigher.rough_score(number) for number in _worth_scoring(match, context, carried)}
    shortlist = view.in_order((number for number in rough if rough[number] > 0), rough)[:_WEIGHED]
    candidates = [weigher.candidate(number) for number in shortlist]
    cued_share = _even_out_cues(match, candidates)
    candidates = weighed(match, candidates)
    # A muted block keeps its share of the odds, or whatever came second would be added in its place.
    leader_is_muted = bool(candidates) and candidates[0].number in match.muted
    candidates = [candidate for candidate in candidates if candidate.number not in match.muted]
    merits = {
        number: rough[number] * match.signal(number)
        for number in sorted(rough, key=view.tie_break)
        if match.scores[number] and number not in match.muted
    }
    return Ranking(match, carried, candidates, merits, weigher.new_terms, leader_is_muted, cued_share)


def _even_out_cues(match: Match, candidates: list[Candidate]) -> float:
    """Keep a block from falling behind only because it has no cues yet. Returns the share that has them."""
    rows = match.view.live
    cued = [one for one in candidates if rows[one.number].cue_lines and not rows[one.number].wants_more_cues]
    if not cued:
        return 0
    usual = sum(one.values["cues"] for one in cued) / max(1e-9, sum(one.values["message"] for one in cued))
    for candidate in candidates:
        if candidate not in cued:
            candidate.values["cues"] = max(candidate.values["cues"], usual * candidate.values["message"])
    return len(cued) / len(candidates)


def weighed(match: Match, candidates: list[Candidate]) -> list[Candidate]:
    """The candidates, best first, each with its score and share set."""
    view, weights = match.view, FITTED_SIGNALS | CHOSEN_SIGNALS
    for candidate in candidates:
        candidate.score = sum(weights[name] * value for name, value in candidate.values.items())
    _put_later_notes_first(match, candidates)
    best = max((candidate.score for candidate in candidates), default=0)
    all_odds = sum(math.exp(candidate.score - best) for candidate in candidates)
    for candidate in candidates:
        candidate.share = math.exp(candidate.score - best) / all_odds
    return sorted(candidates, key=lambda candidate: (-candidate.score, view.tie_break(candidate.number)))


def _put_later_notes_first(match: Match, candidates: list[Candidate]) -> None:
    if sum(bool(match.view.live[candidate.number].date) for candidate in candidates) < 2:
        return
    scores = [0.0] * len(match.scores)
    # Only what the text itself gave them is traded: a follow-up on the earlier note still means that one.
    for candidate in candidates:
        scores[candidate.number] = candidate.own_score
    before = {candidate.number: scores[candidate.number] for candidate in candidates}
    later_first(match.view, scores, match.terms, among=before)
    for candidate in candidates:
        candidate.score += scores[candidate.number] - before[candidate.number]


def _worth_scoring(match: Match, context: Context, carried: Carried) -> set[int]:
    view = match.view
    numbers = {*match.best, *carried.blocks, *match.meaning.signals}
    for subject in {*list(carried.subjects)[:_CARRIED_TOPICS], context.topic or ""}:
        numbers.update(view.best(match.scores, _BLOCKS_PER_TOPIC, blocks_of(view, subject)))
    # A follow-up in other words may be about any part of a small subject.
    if carried.subjects:
        blocks = blocks_of(view, next(iter(carried.subjects)))
        if len(blocks) <= _BLOCKS_PER_TOPIC:
            numbers.update(blocks)
    return {number for number in numbers if may_recall(view.live[number].kind)}


class _Weigher:
    def __init__(self, match: Match, context: Context, carried: Carried, message: Message) -> None:
        self.view, self.match, self.context, self.carried = match.view, match, context, carried
        heard = set(context.thread.heard)
        self.new_terms = {term for term in match.terms if word_mark(term) not in heard}
        self.phrases = sorted(phrases_of(message.said))
        self.first_topic = self.view.live[match.best[0]].section if match.best else None
        firmness = min(1, max(0, match.best_relevance) / WEIGHTS.firm_at)
        self.lead = (1 - match.signal_outside(self.first_topic)) * firmness**2

    def rough_score(self, number: int) -> float:
        """A block's score from what is known without reading it."""
        carried, subject = self.carried, subject_of(self.view.live[number])
        conversation = carried.listening * (0.8 * carried.blocks.get(number, 0) + carried.subjects.get(subject, 0))
        own = self.match.signal(number)
        # Coverage costs a look-up for each term, and means little for a weak match.
        if own > _WORTH_WEIGHING:
            own += 0.4 * own * self.match.coverage(number) + 1.5 * self._singled_out(number)
        return own + self._meaning(number) + conversation

    def candidate(self, number: int) -> Candidate:
        match, carried, context = self.match, self.carried, self.context
        topic, own = self.view.live[number].topic, match.signal(number)
        subject = subject_of(self.view.live[number])
        evidence, wording = match.evidence(number), wording_of(self.view, number)
        # Finding a block's phrases is slow, so it is done only where the block has both words of one.
        possible = (pair for pair in self.phrases if pair[0] in evidence.terms and pair[1] in evidence.terms)
        phrases = (pair for pair in possible if pair in phrases_of(wording.text))
        values = {
            # A strong best match sets the others further back than a weak one.
            "message": own * math.log1p(match.top),
            "meaning": self._meaning(number),
            "coverage": math.log1p(match.known_evidence) - math.log1p(max(0, match.known_evidence - evidence.held)),
            "heading": len(wording.heading.intersection(evidence.terms)) / (1 + len(wording.heading)),
            "cues": math.log1p(match.evidence_in(match.cued_terms(number))),
            "phrase": math.log1p(sum(min(match.weights[term] for term in pair) for pair in phrases)),
            "new words": math.log1p(sum(score for term, score in evidence.terms.items() if term in self.new_terms)),
            "singled out": self._singled_out(number),
            "carried block": carried.listening * carried.blocks.get(number, 0),
            "carried topic": carried.listening * carried.subjects.get(subject, 0) * self._narrowness(subject),
            "share": carried.listening * carried.aliveness * context.shares.get(topic, 0),
            "current topic": carried.listening * own if topic == context.topic else 0,
            "low priority": own if topic in context.low_priority else 0,
        }
        return Candidate(number, topic, values)

    def _singled_out(self, number: int) -> float:
        """How far the text matches this block's topic and no other."""
        if self.view.live[number].section != self.first_topic:
            return 0
        return self.match.signal(number) * self.match.coverage(number) * self.lead

    def _narrowness(self, subject: str) -> float:
        """How much a subject says about which block is meant: little, if it is a third of a sizeable workspace."""
        return (1 - len(blocks_of(self.view, subject)) / max(len(self.view.live), _SIZEABLE_WORKSPACE)) ** 4

    def _meaning(self, number: int) -> float:
        """A block's nearness in meaning, as a signal.

        A follow-up means little by itself, so the more the conversation is listened to, the less this counts.
        Across scripts nothing else could show a change of subject, so there it counts in full.
        """
        meaning = self.match.meaning
        signal = meaning.signals.get(number, 0)
        if not signal or number in meaning.across:
            return signal
        if number not in meaning.sure and self.match.best_relevance <= 0:
            return 0
        return signal * (1 - min(1, self.carried.listening * self.carried.aliveness))
