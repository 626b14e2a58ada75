"""Works out a turn: what a message needs, and what it, the reply and the agent's reading count for.

Nothing is written here. `recording.py` saves the `Update` that each step gives.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from indexer.errors import MemidxError
from indexer.notes.model import short_hash
from indexer.recall import reporting, windows
from indexer.recall.context import Context, after_message, after_reply
from indexer.recall.ledger import Ledger
from indexer.recall.matching import Match, terms_of
from indexer.recall.message import Message, read_message, read_reply_text
from indexer.recall.muting import muted_blocks
from indexer.recall.need import UNLIKELY, Need, judge_need
from indexer.recall.packing import POINTER, Delivery, Packed, pack
from indexer.recall.ranking import Ranking, rank
from indexer.recall.recording import Update, warn_not_recorded
from indexer.recall.results import Observation, Recall
from indexer.recall.small_talk import SMALL_TALK
from indexer.recall.store import TurnStore, session_key
from indexer.recall.topic_hits import hits_of_message, hits_of_reply
from indexer.recall.weights import BARS
from indexer.search.hits import Hit
from indexer.search.meaning import Ask, meaning_of
from indexer.search.view import View
from indexer.text.secrets import MASK
from indexer.text.size import estimate_tokens
from indexer.transcripts.prompts import BARE_COMMAND
from indexer.transcripts.tool_calls import Read

_LOGGED_CHARACTERS = 1000
_REPLY_READ = 8000  # Characters.
_RETRIES_KNOWN = 10


@dataclass
class TurnPlan:
    """What one message calls for."""

    message: Message
    delivery: Delivery
    automated: bool
    silence: str  # The reason why nothing is recalled, or "".
    ranking: Ranking | None = None  # None for a prompt that is no turn, such as small talk.
    need: Need = field(default_factory=Need)
    packed: Packed = field(default_factory=Packed)
    hits: list[str] = field(default_factory=list)


class Conversation:
    """The steps of one session's turns, against one view of the index."""

    def __init__(
        self,
        store: TurnStore,
        view: View,
        session: str | None,
        label: Callable[[Hit], Hit] | None = None,
        ask: Ask | None = None,
    ) -> None:
        """A session of None is the one that spoke last. `label` adds to an entry what a reader must know of it."""
        self.store = store
        self.view = view
        self.label = label
        self.ask = ask
        self.key = None if session is None else session_key(session)

    def ledger(self) -> Ledger | None:
        """The session's state as it is on disk now, or None with a warning if it cannot be read."""
        try:
            return Ledger(self.store, self.view, self.key)
        except (OSError, MemidxError) as error:
            warn_not_recorded(self.store, error)
            return None

    def context(self, ledger: Ledger | None) -> Context:
        """What the session's earlier turns bring to the ranking of the next."""
        if ledger is None:
            return Context()
        session = ledger.session
        settings = self.store.layout.settings
        recent = windows.shares(session.hits, 5)
        return Context(
            thread=session.thread,
            low_priority=ledger.low_priority,
            shares=windows.mean_shares(session.hits),
            topic=ledger.own_topic,
            dominant=windows.dominant(session.hits, settings.dominant_share),
            not_minor={topic for topic, share in recent.items() if share >= settings.minor_share},
        )

    def plan(self, ledger: Ledger | None, text: str, budget: int, automated: bool, delivery: Delivery) -> TurnPlan:
        message = read_message(text)
        if message.kind:
            return TurnPlan(message, delivery, automated, message.kind)
        context = Context() if automated else self.context(ledger)
        view = self.view
        settings = self.store.layout.settings
        match = Match(
            view,
            terms_of(view, message.said, message.pasted),
            meaning=meaning_of(view, self.ask, message.said),
            muted=muted_blocks(view, settings.review),
        )
        ranking = rank(match, context, message)
        need = judge_need(ranking, context, message)
        if need.silence == SMALL_TALK:
            return TurnPlan(message, delivery, automated, SMALL_TALK)
        bars = BARS[settings.recall]
        plan = TurnPlan(message, delivery, automated, need.silence, ranking, need, hits=hits_of_message(ranking, need))
        if not plan.silence and need.chance < bars.need:
            plan.silence = UNLIKELY
        if plan.silence:
            for candidate in ranking.candidates:
                candidate.left_out = plan.silence
            return plan
        plan.packed = pack(ranking, bars, budget, delivery, self.label)
        if not plan.packed.text:
            plan.silence = reporting.why_silent(plan.packed)
        return plan

    def count(self, ledger: Ledger, plan: TurnPlan) -> Update | None:
        """Count a planned message in a ledger. Gives None for a host's retry of one that is counted already."""
        turn_id = plan.delivery.turn_id
        attempt = short_hash(f"{turn_id}\0{plan.message.text}") if turn_id else None
        if attempt in ledger.session.counted:
            return None
        if plan.ranking is None or plan.automated:
            return self._pass_over(ledger, plan)
        self._begin_turn(ledger, plan, plan.ranking, attempt)
        recalled_ids = [choice.shown.id for choice in plan.packed.choices if choice.form != POINTER]
        return Update(ledger, self._message_event(plan, plan.ranking, attempt), recalled_ids=recalled_ids)

    def with_topic(self, result: Recall, ledger: Ledger) -> Recall:
        """A result with the session's current topic, and the topics' shares of its recent hits."""
        hits = ledger.session.hits
        dominant = windows.dominant(hits, self.store.layout.settings.dominant_share)
        return replace(result, topic=ledger.own_topic, dominant=dominant, shares=windows.all_shares(hits))

    def result(self, plan: TurnPlan, explain: bool = False) -> Recall:
        packed = plan.packed
        explanation = []
        if explain and plan.ranking:
            explanation = reporting.verdicts(plan.ranking, packed, with_meaning=bool(self.ask))
        return Recall(
            packed.text,
            estimate_tokens(packed.text),
            blocks=packed.blocks,
            pointers=packed.pointers,
            need=round(plan.need.chance, 3),
            hits=plan.hits,
            silence=plan.silence or None,
            explanation=explanation,
        )

    def _begin_turn(self, ledger: Ledger, plan: TurnPlan, ranking: Ranking, attempt: str | None) -> None:
        session = ledger.session
        turn_id = plan.delivery.turn_id
        session.host_turn = short_hash(turn_id) if turn_id else ""
        if attempt:
            session.counted = [*session.counted, attempt][-_RETRIES_KNOWN:]
        session.thread = after_message(session.thread, ranking.match, ranking.carried, ranking.merits)
        first_topic = ranking.candidates[0].topic if plan.packed.choices else None
        ledger.begin_turn(plan.hits, first_topic)

    def _message_event(self, plan: TurnPlan, ranking: Ranking, attempt: str | None) -> dict[str, object]:
        packed = plan.packed
        return {
            "event": "message",
            # A review draws on the messages, and what was said in one project must not become part of all.
            "text": "" if plan.delivery.is_personal else plan.message.text[-_LOGGED_CHARACTERS:],
            "hits": plan.hits,
            "injected": [[block.id, block.topic] for block in packed.blocks],
            "tokens": estimate_tokens(packed.text),
            "key": attempt,
            "host": plan.delivery.host,
            "silence": plan.silence or None,
            "added": reporting.logged_choices(ranking, packed, plan.message.said),
        }

    def _pass_over(self, ledger: Ledger, plan: TurnPlan) -> Update:
        """The update for a prompt that is no turn. One that a person typed is logged, for `why` and the cost."""
        was_typed = plan.silence == BARE_COMMAND or (plan.silence == SMALL_TALK and not plan.automated)
        update = Update(ledger, counts=False, ends_wait=ledger.session.awaits_reply)
        ledger.session.awaits_reply = False  # The reply to a heartbeat is not the reply to the turn before it.
        if was_typed:
            update.event = {"event": "skipped", "silence": plan.silence}
        return update

    def count_reply(self, ledger: Ledger, text: str) -> tuple[Observation, Update | None]:
        """Count the topics that the agent's reply drew on as hits of the turn that it ends."""
        reply = read_reply_text(text)
        if reply.kind or not ledger.session.awaits_reply:
            return Observation(topic=ledger.own_topic), None
        words = reply.text.replace(MASK, " ")[:_REPLY_READ] if reply.said else ""
        muted = muted_blocks(self.view, self.store.layout.settings.review)
        match = Match(self.view, terms_of(self.view, words, typed=False), muted=muted)
        ranking = rank(match, self.context(ledger), Message(words, "", words))
        hits = hits_of_reply(ranking)
        ledger.session.thread = after_reply(ledger.session.thread, match, ranking.merits)
        ledger.add_hits(hits)
        event: dict[str, object] = {"event": "reply", "hits": hits}
        if match.best:
            event["block"] = self.view.live[match.best[0]].id
        return Observation(hits, ledger.own_topic), Update(ledger, event)

    def count_read(
        self, ledger: Ledger, topics: list[str], turn_id: str = "", read: Read | None = None
    ) -> Update | None:
        """Count topics that the agent opened itself as hits. A read in a heartbeat or another job is no hit."""
        session = ledger.session
        if turn_id and short_hash(turn_id) != session.host_turn:
            return None
        if self.key is not None and session.turns and not session.awaits_reply:
            return None
        ledger.add_hits(topics)
        event: dict[str, object] = {"event": "read", "hits": topics}
        if read:
            event.update(read._asdict())
        return Update(ledger, event)
