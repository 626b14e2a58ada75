"""Runs a turn: recall for the message, then the reply and what the agent read."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Protocol

from indexer.errors import MemidxError, describe
from indexer.notes.model import short_hash
from indexer.recall import reporting, windows
from indexer.recall.context import Context, after_message, after_reply
from indexer.recall.hits import hits_of_message, hits_of_reply
from indexer.recall.ledger import Ledger
from indexer.recall.matching import Match, terms_of
from indexer.recall.message import Message, read_message, read_reply_text
from indexer.recall.muting import muted_blocks
from indexer.recall.need import UNLIKELY, Need, judge_need
from indexer.recall.packing import POINTER, Delivery, Packed, pack
from indexer.recall.ranking import Ranking, rank
from indexer.recall.results import Observation, Recall
from indexer.recall.small_talk import SMALL_TALK
from indexer.recall.store import Store, session_key
from indexer.recall.weights import BARS
from indexer.search.hits import Hit
from indexer.search.meaning import Ask, meaning_of
from indexer.search.view import View
from indexer.text.secrets import MASK
from indexer.text.size import estimate_tokens
from indexer.transcripts.prompts import BARE_COMMAND
from indexer.transcripts.tool_calls import Read

NOT_RECORDED = "The turn was not recorded."
_LOGGED_CHARACTERS = 1000
_REPLY_READ = 8000  # Characters.
_RETRIES_KNOWN = 10


class Entries(Protocol):
    def labelled(self, hit: Hit) -> Hit: ...

    def access(self, ids: Iterable[str]) -> None: ...


@dataclass
class Plan:
    """What one message calls for. Making it writes nothing."""

    message: Message
    delivery: Delivery
    automated: bool
    silence: str
    ranking: Ranking | None = None  # None for what is no turn.
    need: Need = field(default_factory=Need)
    packed: Packed = field(default_factory=Packed)
    hits: list[str] = field(default_factory=list)


class Conversation:
    def __init__(
        self,
        store: Store,
        view: View,
        session: str | None,
        topic_changed: Callable[[], None],
        entries: Entries | None = None,
        ask: Ask | None = None,
    ) -> None:
        """A session of None is the one that spoke last."""
        self.store, self.view, self.topic_changed, self.entries = store, view, topic_changed, entries
        self.ask = ask
        self.key = None if session is None else session_key(session)

    @contextmanager
    def _ledger(self, writing: bool) -> Iterator[Ledger | None]:
        """None if the state cannot be had. A turn that cannot be recorded is still answered."""
        with ExitStack() as stack:
            try:
                if writing:
                    stack.enter_context(self.store.lock())
                ledger = Ledger(self.store, self.view, self.key)
            except (OSError, MemidxError) as error:
                self._not_recorded(error)
                ledger = None
            yield ledger

    def _not_recorded(self, error: Exception) -> None:
        self.store.warn(f"{describe(error)} {NOT_RECORDED}")

    def _save(self, ledger: Ledger, event: dict[str, object]) -> bool:
        try:
            if ledger.save():
                self.topic_changed()
            turn = ledger.session.turns[-1].turn_id if ledger.session.turns else None
            self.store.log({"session": ledger.key, "turn_id": turn, **event})
        except (OSError, MemidxError) as error:
            self._not_recorded(error)
            return False
        return True

    def _context(self, ledger: Ledger | None) -> Context:
        settings = self.store.layout.settings
        if ledger is None:
            return Context()
        session = ledger.session
        recent = windows.shares(session.hits, 5)
        return Context(
            thread=session.thread,
            low_priority=ledger.low_priority,
            shares=windows.mean_shares(session.hits),
            topic=ledger.own_topic,
            dominant=windows.dominant(session.hits, settings.dominant_share),
            not_minor={topic for topic, share in recent.items() if share >= settings.minor_share},
        )

    def _plan(self, ledger: Ledger | None, text: str, budget: int, automated: bool, delivery: Delivery) -> Plan:
        message = read_message(text)
        if message.kind:
            return Plan(message, delivery, automated, message.kind)
        context = Context() if automated else self._context(ledger)
        view, settings = self.view, self.store.layout.settings
        match = Match(
            view,
            terms_of(view, message.said, message.pasted),
            meaning=meaning_of(view, self.ask, message.said),
            muted=muted_blocks(view, settings.review),
        )
        ranking = rank(match, context, message)
        need = judge_need(ranking, context, message)
        if need.silence == SMALL_TALK:
            return Plan(message, delivery, automated, SMALL_TALK)
        bars = BARS[settings.recall]
        plan = Plan(message, delivery, automated, need.silence, ranking, need, hits=hits_of_message(ranking, need))
        if not plan.silence and need.chance < bars.need:
            plan.silence = UNLIKELY
        if plan.silence:
            for candidate in ranking.candidates:
                candidate.left_out = plan.silence
            return plan
        plan.packed = pack(ranking, bars, budget, delivery, self.entries.labelled if self.entries else None)
        if not plan.packed.text:
            plan.silence = reporting.why_silent(plan.packed)
        return plan

    def recall(self, text: str, budget: int, automated: bool, dry_run: bool, explain: bool) -> Recall:
        with self._ledger(writing=not dry_run) as ledger:
            plan = self._plan(ledger, text, budget, automated, Delivery())
            result = self.result(plan, explain)
            if ledger is None:
                return result
            counted = self._count(ledger, plan, dry_run)
            hits = ledger.session.hits
            dominant = windows.dominant(hits, self.store.layout.settings.dominant_share)
            return replace(
                result, topic=ledger.own_topic, dominant=dominant, shares=windows.all_shares(hits), counted=counted
            )

    def plan(self, text: str, budget: int, automated: bool, delivery: Delivery) -> Plan:
        """The first half of `recall`. It takes no lock, so a host can have its answer before the turn is recorded."""
        with self._ledger(writing=False) as ledger:
            return self._plan(ledger, text, budget, automated, delivery)

    def record(self, plan: Plan) -> bool:
        """The second half of `recall`. Returns whether the message was counted as a turn."""
        with self._ledger(writing=True) as ledger:
            return ledger is not None and self._count(ledger, plan, dry_run=False)

    def _count(self, ledger: Ledger, plan: Plan, dry_run: bool) -> bool:
        """In a dry run, the ledger changes only in memory."""
        turn_id = plan.delivery.turn_id
        attempt = short_hash(f"{turn_id}\0{plan.message.text}") if turn_id else None
        if attempt in ledger.session.counted:
            return False
        if plan.ranking is None or plan.automated:
            if not dry_run:
                self._pass_over(ledger, plan)
            return False
        self._begin_turn(ledger, plan, plan.ranking, turn_id, attempt)
        return not dry_run and self._record(ledger, plan, plan.ranking, plan.delivery.host, attempt)

    def result(self, plan: Plan, explain: bool = False) -> Recall:
        packed = plan.packed
        return Recall(
            packed.text,
            estimate_tokens(packed.text),
            blocks=packed.blocks,
            pointers=packed.pointers,
            need=round(plan.need.chance, 3),
            hits=plan.hits,
            silence=plan.silence or None,
            explanation=reporting.verdicts(plan.ranking, packed, bool(self.ask)) if explain and plan.ranking else [],
        )

    def _begin_turn(self, ledger: Ledger, plan: Plan, ranking: Ranking, turn_id: str, attempt: str | None) -> None:
        session = ledger.session
        session.host_turn = short_hash(turn_id) if turn_id else ""
        if attempt:
            session.counted = [*session.counted, attempt][-_RETRIES_KNOWN:]
        session.thread = after_message(session.thread, ranking.match, ranking.carried, ranking.merits)
        ledger.begin_turn(plan.hits, ranking.candidates[0].topic if plan.packed.choices else None)

    def _record(self, ledger: Ledger, plan: Plan, ranking: Ranking, host: str, attempt: str | None) -> bool:
        packed = plan.packed
        if self.entries:
            try:
                self.entries.access(choice.shown.id for choice in packed.choices if choice.form != POINTER)
            except (OSError, MemidxError) as error:
                self._not_recorded(error)
        event: dict[str, object] = {
            "event": "message",
            "text": plan.message.text[-_LOGGED_CHARACTERS:],
            "hits": plan.hits,
            "injected": [[block.id, block.topic] for block in packed.blocks],
            "tokens": estimate_tokens(packed.text),
            "key": attempt,
            "host": host,
            "silence": plan.silence or None,
            "added": reporting.logged_choices(ranking, packed, plan.message.said),
        }
        return self._save(ledger, event)

    def _pass_over(self, ledger: Ledger, plan: Plan) -> None:
        """For a prompt that is no turn. One that a person typed is logged, as `why` and the cost count it."""
        why = plan.silence
        was_typed = why == BARE_COMMAND or (why == SMALL_TALK and not plan.automated)
        try:
            if ledger.session.awaits_reply:  # The reply to a heartbeat is not the reply to the turn before it.
                ledger.session.awaits_reply = False
                self.store.save_session(ledger.key, ledger.session)
            if was_typed:
                self.store.log({"session": ledger.key, "turn_id": None, "event": "skipped", "silence": why})
        except OSError as error:
            self._not_recorded(error)

    def observe(self, text: str) -> Observation:
        reply = read_reply_text(text)
        with self._ledger(writing=True) as ledger:
            if ledger is None or not ledger.session.awaits_reply or reply.kind:
                return Observation(topic=ledger.own_topic if ledger else None)
            words = reply.text.replace(MASK, " ")[:_REPLY_READ] if reply.said else ""
            muted = muted_blocks(self.view, self.store.layout.settings.review)
            match = Match(self.view, terms_of(self.view, words, typed=False), muted=muted)
            ranking = rank(match, self._context(ledger), Message(words, "", words))
            hits = hits_of_reply(ranking)
            ledger.session.thread = after_reply(ledger.session.thread, match, ranking.merits)
            ledger.add_hits(hits)
            counted = self._save(ledger, {"event": "reply", "hits": hits})
            return Observation(hits, ledger.own_topic, counted)

    def note_read(self, topics: list[str], turn_id: str = "", read: Read | None = None) -> None:
        """The agent opened these topics itself. That counts for nothing during a heartbeat or another job."""
        with self._ledger(writing=True) as ledger:
            if ledger is None or (turn_id and short_hash(turn_id) != ledger.session.host_turn):
                return
            if self.key is None or ledger.session.awaits_reply or not ledger.session.turns:
                ledger.add_hits(topics)
                self._save(ledger, {"event": "read", "hits": topics, **(read._asdict() if read else {})})
