"""Scores blocks from the message and the conversation, and decides what is a hit and when to stay silent."""

from dataclasses import dataclass, field

from indexer.notes.model import CONTENT_KINDS, may_recall
from indexer.recall.matching import Match
from indexer.recall.message import Message
from indexer.recall.small_talk import SMALL_TALK
from indexer.recall.weights import WEIGHTS
from indexer.search.view import View

_CARRIED_BLOCKS = 20
_CARRIED_TOPICS = 4
_BLOCKS_PER_TOPIC = 8
_TESTED_FOR_RELEVANCE = 3
_MOST_HITS = 3
_WORTH_WEIGHING = 0.3  # Coverage costs a look-up per term, and means little for a weaker match.


@dataclass
class Context:
    """The conversation so far."""

    carried: dict[str, float] = field(default_factory=dict)  # By block id.
    cohesion: float | None = None
    shares: dict[str, float] = field(default_factory=dict)
    topic: str | None = None
    dominant: tuple[str, float] | None = None
    not_minor: set[str] = field(default_factory=set)
    low_priority: set[str] = field(default_factory=set)


@dataclass
class Candidate:
    number: int
    topic: str
    score: float
    signals: dict[str, float]
    clear: bool = False  # The message alone would have chosen it.
    left_out: str = ""

    @property
    def plain_score(self) -> float:
        """That one topic is singled out puts it first, and says nothing against the rest."""
        return self.score - self.signals["singled out"]

    @property
    def reason(self) -> str:
        own = sum(self.signals[name] for name in ("message", "meaning", "coverage", "singled out", "current topic"))
        if own > 0.8 * self.score:
            return "is near the message in meaning" if 2 * self.signals["meaning"] > own else "matches the message"
        return "matches the message and the conversation" if own > 0.2 * self.score else "follows the conversation"


@dataclass
class Ranking:
    candidates: list[Candidate] = field(default_factory=list)
    terms: dict[str, float] = field(default_factory=dict)
    hits: list[str] = field(default_factory=list)
    carried: dict[str, float] = field(default_factory=dict)
    cohesion: float | None = None
    silence: str = ""


class _Scoring:
    """One text, a message or a reply, read in the light of the conversation."""

    def __init__(self, view: View, match: Match, context: Context, refers_back: bool) -> None:
        self.view, self.match, self.context = view, match, context
        known = ((view.by_id.get(block), score) for block, score in context.carried.items())
        carried = {
            number: score for number, score in known if number is not None and may_recall(view.live[number].kind)
        }
        self.strongest = max(carried.values(), default=0)
        self.blocks = {number: score / max(self.strongest, WEIGHTS.faded) for number, score in carried.items()}
        self.topics: dict[str, float] = {}
        for number, score in sorted(self.blocks.items(), key=lambda pair: -pair[1]):
            self.topics.setdefault(view.live[number].topic, score)
        self.relevance = match.relevance(match.best[:_TESTED_FOR_RELEVANCE])
        self.cohesion = WEIGHTS.first_cohesion if context.cohesion is None else context.cohesion
        self.listening = max(self.cohesion, WEIGHTS.least_cohesion) * (WEIGHTS.when_referring if refers_back else 1)
        # The better a text stands alone, the less the conversation counts.
        self.listening /= 1 + (max(0, self.relevance) / WEIGHTS.stands_alone_at) ** 2
        self.first_topic = view.live[match.best[0]].topic if self.relevance > 0 and match.best else None
        self.lead = (1 - match.signal_outside(self.first_topic)) * min(1, max(0, self.relevance) / WEIGHTS.firm_at) ** 2
        candidates = map(self._candidate, self._worth_scoring())
        self.candidates = sorted(candidates, key=lambda candidate: (-candidate.score, view.tie_break(candidate.number)))

    def meaning_counts(self, number: int) -> float:
        """A follow-up means little by itself, so the more the conversation is listened to, the less this is.

        Across scripts nothing else could show a change of subject, so there it counts in full.
        """
        if number in self.match.meaning.across:
            return 1
        if number not in self.match.meaning.sure and self.relevance <= 0:
            return 0
        return 1 - min(1, self.listening * min(1, self.strongest / WEIGHTS.faded))

    def _worth_scoring(self) -> set[int]:
        numbers = {*self.match.best, *self.blocks, *self.match.meaning.signals}
        for topic in {*list(self.topics)[:_CARRIED_TOPICS], self.context.topic or ""}:
            numbers.update(self.view.best(self.match.scores, _BLOCKS_PER_TOPIC, self.view.by_topic.get(topic, ())))
        return numbers - self.match.muted

    def _candidate(self, number: int) -> Candidate:
        topic, own = self.view.live[number].topic, self.match.signal(number)
        covered = own * self.match.coverage(number) if own > _WORTH_WEIGHING else 0
        alive = min(1, self.strongest / WEIGHTS.faded)
        signals = {
            "message": own,
            "meaning": self.match.meaning.signals.get(number, 0) * self.meaning_counts(number),
            "coverage": WEIGHTS.coverage * covered,
            "singled out": WEIGHTS.singled_out * covered * self.lead * (topic == self.first_topic),
            "carried block": self.listening * WEIGHTS.carried_block * self.blocks.get(number, 0),
            "carried topic": self.listening * WEIGHTS.carried_topic * self.topics.get(topic, 0),
            "share": self.listening * WEIGHTS.share * alive * self.context.shares.get(topic, 0),
            "current topic": self.listening * WEIGHTS.current_topic * own * (topic == self.context.topic),
            "low priority": -WEIGHTS.low_priority * own * (topic in self.context.low_priority),
        }
        clear = own >= WEIGHTS.clear_match and self.match.relevance([number]) > 0
        return Candidate(number, topic, sum(signals.values()), signals, clear)

    def carried(self, weight: float, decay: float) -> dict[str, float]:
        """Only a block's own match is carried, so a topic that is no longer spoken of fades."""
        carried = {block: score * decay for block, score in self.context.carried.items()}
        merits = {c.number: c.score * c.signals["message"] for c in self.candidates}
        if top := max(merits.values(), default=0):
            evidence = self.match.evidence(max(merits, key=lambda number: merits[number]))[0]
            sure = evidence / (evidence + WEIGHTS.sure_at)
            for number, merit in merits.items():
                block = self.view.live[number].id
                carried[block] = carried.get(block, 0) + weight * sure * merit / top
        kept = sorted(carried.items(), key=lambda pair: (-pair[1], pair[0]))[:_CARRIED_BLOCKS]
        return {block: round(score, 4) for block, score in kept if score > WEIGHTS.faded / 10}

    def next_cohesion(self) -> float | None:
        """Where clear messages keep changing the subject, the conversation says little about the next."""
        if not self.blocks or self.relevance < WEIGHTS.hit_relevance:
            return self.context.cohesion
        kept_to = max(c.signals["message"] * min(1, 2 * self.topics.get(c.topic, 0)) for c in self.candidates)
        return round(self.cohesion + WEIGHTS.cohesion_rate * (min(1, kept_to / WEIGHTS.clear_match) - self.cohesion), 4)

    def hits(self) -> list[str]:
        """The leading topic, if the text itself matches it clearly; then any that its other words match."""
        content = [c for c in self.candidates if self.view.live[c.number].kind in CONTENT_KINDS]
        if not content or not content[0].clear or self.match.relevance([content[0].number]) < WEIGHTS.hit_relevance:
            return []
        first = content[0]
        hits, match, explained = [first.topic], self.match, [c.number for c in content if c.topic == first.topic]
        while len(hits) < _MOST_HITS and match.evidence(explained[0])[1] > WEIGHTS.second_hit_relevance:
            terms = match.without(explained[:_BLOCKS_PER_TOPIC])
            others = [c for c in content if c.topic not in hits][:_CARRIED_BLOCKS]
            match = Match(self.view, terms, among=[c.number for c in others])
            if not match.best or match.relevance(match.best[:1]) < WEIGHTS.second_hit_relevance:
                break
            hits.append(self.view.live[match.best[0]].topic)
            explained = [match.best[0], *(c.number for c in others if c.topic == hits[-1])]
        rival = max((c.plain_score for c in content if c.topic not in hits), default=0)
        is_decisive = self.match.coverage(first.number) >= WEIGHTS.decisive_coverage
        return hits if rival <= (1 - WEIGHTS.hit_lead) * (first.score if is_decisive else first.plain_score) else []

    def silence(self, refers_back: bool) -> str:
        if not self.candidates or not self.candidates[0].score:
            return "nothing matches the message"
        leading = [candidate.number for candidate in self.candidates[:_TESTED_FOR_RELEVANCE]]
        if max(self.relevance, self.match.relevance(leading)) > 0 or self.match.meaning.sure.intersection(leading):
            return ""
        if self.strongest < WEIGHTS.faded / 2:
            return "the message shares too little with any note"
        matched, unmatched = self.match.evidence(leading[0])
        if not refers_back and unmatched > WEIGHTS.foreign_subject + WEIGHTS.foreign_match_offset * matched:
            return "the message has left the conversation for a subject that no note covers"
        return ""


def _leave_out_the_weak(scoring: _Scoring, hits: list[str]) -> None:
    candidates, context = scoring.candidates, scoring.context
    floor = WEIGHTS.floor * max(candidate.plain_score for candidate in candidates)
    has_turned = bool(hits) and scoring.topics.get(hits[0], 0) < WEIGHTS.floor
    is_decisive = scoring.match.coverage(candidates[0].number) >= WEIGHTS.decisive_coverage
    seen: set[str] = set()
    for candidate in candidates:
        is_first_of_topic = candidate.topic not in seen
        seen.add(candidate.topic)
        candidate.clear |= is_first_of_topic and candidate.topic in hits
        in_conversation = scoring.topics.get(candidate.topic, 0)
        matches = candidate.signals["message"] >= WEIGHTS.floor / 2 or candidate.number in scoring.match.meaning.sure
        is_minor = context.dominant is not None and candidate.topic not in context.not_minor and in_conversation < 0.5
        if candidate.clear:
            continue
        if candidate.score < floor:
            candidate.left_out = "far below the best block"
        elif is_minor and not matches:
            candidate.left_out = "another topic dominates, and the message does not match this one"
        elif has_turned and not (matches or (is_first_of_topic and in_conversation == 1 and not is_decisive)):
            candidate.left_out = "the message has turned to another topic"


def rank(view: View, match: Match, context: Context, message: Message) -> Ranking:
    scoring = _Scoring(view, match, context, message.refers_back)
    if message.is_courtesy and scoring.relevance < WEIGHTS.despite_courtesy:
        return Ranking(silence=SMALL_TALK)
    silence, hits = scoring.silence(message.refers_back), scoring.hits()
    if silence:
        for candidate in scoring.candidates:
            candidate.left_out = silence
    else:
        _leave_out_the_weak(scoring, hits)
    carried = scoring.carried(0 if silence else WEIGHTS.message_carries, WEIGHTS.decay)
    return Ranking(scoring.candidates, match.weights, hits, carried, scoring.next_cohesion(), silence)


def read_reply(view: View, match: Match, context: Context) -> tuple[list[str], dict[str, float]]:
    """The topics that a reply drew on, and what is carried on from it."""
    scoring = _Scoring(view, match, context, refers_back=False)
    return scoring.hits(), scoring.carried(0 if scoring.silence(False) else WEIGHTS.reply_carries, 1)
