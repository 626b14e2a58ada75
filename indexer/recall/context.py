"""What a conversation carries from turn to turn, and how much the next text listens to it."""

from dataclasses import dataclass, field
from functools import lru_cache
from zlib import crc32

from indexer.notes.model import find_date, is_bare_date, may_recall
from indexer.recall.matching import Match
from indexer.recall.message import Message
from indexer.recall.state import Thread
from indexer.recall.weights import WEIGHTS
from indexer.search.catalog import Row
from indexer.search.view import View

_CARRIED_BLOCKS = 20
_EARLIER_SUBJECTS = 12
_WORDS_REMEMBERED = 600
_LATEST_WHEN_EARLIER_IS_MEANT = 0.3
_FOOTING_DECAY = 0.7


@dataclass
class Context:
    """The conversation so far, and what the user has decided about the notes."""

    thread: Thread = field(default_factory=Thread)
    shares: dict[str, float] = field(default_factory=dict)
    topic: str | None = None
    dominant: str | None = None
    not_minor: set[str] = field(default_factory=set)
    low_priority: set[str] = field(default_factory=set)


def word_mark(term: str) -> int:
    """A hash of a term that is enough to know it again, and too short to tell which it was."""
    return crc32(term.encode("utf-8", "replace")) & 0x1FFF


def subject_of(row: Row) -> str:
    """What a conversation about a block is about: its topic, as a rule.

    The parts of a section that was split belong together. So do the sections of a note that is named for a day and a
    subject, as 2026-03-08-boiler.md is.
    """
    return row.path if row.date and _is_named_for_a_subject(row.path) else row.section


@lru_cache(maxsize=4096)
def _is_named_for_a_subject(path: str) -> bool:
    name = path.rpartition("/")[2].rpartition(".")[0]
    return bool(find_date(name)) and not is_bare_date(name)


def blocks_of(view: View, subject: str) -> list[int]:
    return view.by_section.get(subject) or view.by_topic.get(subject) or view.by_path.get(subject, [])


class Carried:
    """The blocks and subjects that the conversation was about, each from 0 to 1, as one text sees them."""

    def __init__(self, match: Match, thread: Thread, message: Message) -> None:
        view = match.view
        scores = _by_number(match, thread.carried)
        self.cohesion = WEIGHTS.first_cohesion if thread.cohesion is None else thread.cohesion
        self.listening = max(self.cohesion, WEIGHTS.least_cohesion)
        if message.means_earlier and thread.earlier:
            scores = _earlier_first(view, _by_number(match, thread.earlier), scores)
            self.listening = 1.0
        if message.refers_back:
            self.listening = max(self.listening, WEIGHTS.first_cohesion) * WEIGHTS.when_referring
        # The better a text stands alone, the less the conversation counts.
        self.listening /= 1 + (max(0, match.best_relevance) / WEIGHTS.stands_alone_at) ** 2
        strongest = max(scores.values(), default=0)
        self.aliveness = min(1, strongest / WEIGHTS.faded)
        self.blocks = {number: score / max(strongest, WEIGHTS.faded) for number, score in scores.items()}
        self.subjects: dict[str, float] = {}  # Strongest first.
        for number, score in sorted(self.blocks.items(), key=lambda pair: -pair[1]):
            self.subjects.setdefault(subject_of(view.live[number]), score)


def _by_number(match: Match, by_id: dict[str, float]) -> dict[int, float]:
    """Scores by block id as scores by document number, for the blocks that may still be recalled."""
    view = match.view
    known = {view.by_id[block]: score for block, score in by_id.items() if block in view.by_id}
    return {
        number: score
        for number, score in known.items()
        if may_recall(view.live[number].kind) and number not in match.muted
    }


def _earlier_first(view: View, earlier: dict[int, float], latest: dict[int, float]) -> dict[int, float]:
    """The earlier blocks, with the latest subject's set back: "the one from before" more likely means an older one."""
    last = subject_of(view.live[max(latest, key=latest.__getitem__)]) if latest else None
    return {
        number: score * _LATEST_WHEN_EARLIER_IS_MEANT if subject_of(view.live[number]) == last else score
        for number, score in earlier.items()
    }


def after_message(thread: Thread, match: Match, carried: Carried, merits: dict[int, float]) -> Thread:
    """The thread after a message. `merits` says how far the message itself was about each block."""
    after = Thread(**vars(thread))
    after.carried = _carried_on(thread.carried, WEIGHTS.decay, match, merits, 1)
    after.cohesion = _next_cohesion(thread, match, carried)
    after.footing = round(max(thread.footing * _FOOTING_DECAY, match.firmness), 3)
    after.asked = _marks(match)
    earlier = {block: round(score * WEIGHTS.slow_decay, 4) for block, score in thread.earlier.items()}
    if merits and match.best_relevance > 0:
        earlier[match.view.live[max(merits, key=merits.__getitem__)].id] = 1.0
    after.earlier = _strongest(earlier, _EARLIER_SUBJECTS)
    return after


def after_reply(thread: Thread, match: Match, merits: dict[int, float]) -> Thread:
    """The thread after a reply.

    The message's words count as heard only now, so that an interrupted prompt is as new when it is sent again.
    """
    after = Thread(**vars(thread))
    after.carried = _carried_on(thread.carried, 1, match, merits, WEIGHTS.reply_carries)
    coverage = match.coverage(match.best[0]) if match.best else 0
    after.replies_from_notes = round((thread.replies_from_notes + coverage) / 2, 3)
    after.heard = list(dict.fromkeys([*thread.asked, *_marks(match), *thread.heard]))[:_WORDS_REMEMBERED]
    after.replies += 1
    return after


def _marks(match: Match) -> list[int]:
    return [word_mark(term) for term in match.terms if match.view.holds(term)]


def _carried_on(
    before: dict[str, float], decay: float, match: Match, merits: dict[int, float], weight: float
) -> dict[str, float]:
    """The blocks carried to the next turn. Only a block's own match adds to it, so a dropped topic fades."""
    carried = {block: score * decay for block, score in before.items()}
    if merits:
        best = max(merits, key=merits.__getitem__)
        evidence = match.evidence(best).matched
        sureness = evidence / (evidence + WEIGHTS.sure_at)
        for number, merit in merits.items():
            block = match.view.live[number].id
            carried[block] = carried.get(block, 0) + weight * sureness * merit / merits[best]
    return _strongest(carried, _CARRIED_BLOCKS)


def _strongest(scores: dict[str, float], count: int) -> dict[str, float]:
    kept = sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))[:count]
    return {block: round(score, 4) for block, score in kept if score > WEIGHTS.faded / 10}


def _next_cohesion(thread: Thread, match: Match, carried: Carried) -> float | None:
    """The cohesion after this message. It falls where clear messages keep changing the subject."""
    if not carried.blocks or not match.best or match.best_relevance < WEIGHTS.hit_relevance:
        return thread.cohesion
    live = match.view.live
    kept_to = max(match.signal(n) * min(1, 2 * carried.subjects.get(subject_of(live[n]), 0)) for n in match.best)
    stayed = min(1, kept_to / WEIGHTS.clear_match)
    return round(carried.cohesion + WEIGHTS.cohesion_rate * (stayed - carried.cohesion), 4)
