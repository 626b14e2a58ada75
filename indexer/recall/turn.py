"""Runs a turn: recall for the message, then the reply and what the agent read."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple, Protocol

from indexer.errors import MemidxError, describe
from indexer.notes.model import short_hash
from indexer.recall import windows
from indexer.recall.ledger import Ledger
from indexer.recall.matching import Match, terms_of
from indexer.recall.message import Message, read_message
from indexer.recall.muting import muted_blocks
from indexer.recall.packing import as_text, pack
from indexer.recall.ranking import Candidate, Context, Ranking, rank, read_reply
from indexer.recall.results import Observation, Recall, RecalledBlock, Verdict
from indexer.recall.small_talk import SMALL_TALK
from indexer.recall.store import Store, session_key
from indexer.search.hits import Hit
from indexer.search.meaning import Ask, meaning_of
from indexer.search.view import View
from indexer.text.secrets import MASK
from indexer.text.size import estimate_tokens

NOT_RECORDED = "The turn was not recorded."
_LOGGED_CHARACTERS = 1000
_REPLY_READ = 8000  # Characters.
_EXPLAINED = 20
_RETRIES_KNOWN = 10


class Delivery(NamedTuple):
    """What a host adds to a turn."""

    turn_id: str = ""  # The same again when it retries.
    known: Collection[str] = ()  # Keys of what the model has already.
    fits: Callable[[str], bool] = lambda text: True


class Entries(Protocol):
    def labelled(self, hit: Hit) -> Hit: ...

    def access(self, ids: Iterable[str]) -> None: ...


def sent_key(block: RecalledBlock) -> str:
    """An entry keeps its id when it changes, and must then be sent again."""
    return short_hash(block.text + block.label) if block.excerpt or block.label else block.id


def _deliverable(blocks: list[RecalledBlock], delivery: Delivery) -> list[RecalledBlock]:
    """The room that a known block leaves is not filled: worse blocks would trickle in, turn after turn."""
    kept: list[RecalledBlock] = []
    for block in blocks:
        if not {block.id, sent_key(block)}.intersection(delivery.known) and delivery.fits(as_text([*kept, block])):
            kept.append(block)
    return kept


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
        dominant = windows.dominant(session.hits, settings.dominant_share)
        recent = windows.shares(session.hits, 5)
        return Context(
            carried=session.carried,
            cohesion=session.cohesion,
            low_priority=ledger.low_priority,
            shares=windows.mean_shares(session.hits),
            topic=ledger.own_topic,
            dominant=(dominant, recent[dominant]) if dominant else None,
            not_minor={topic for topic, share in recent.items() if share >= settings.minor_share},
        )

    def recall(
        self, text: str, budget: int, automated: bool, dry_run: bool, explain: bool, delivery: Delivery | None = None
    ) -> Recall:
        message = read_message(text)
        with self._ledger(writing=not dry_run) as ledger:
            context = Context() if automated else self._context(ledger)
            ranking = Ranking(silence=message.kind)
            if not message.kind:
                meaning = meaning_of(self.view, self.ask, message.said)
                muted = muted_blocks(self.view, self.store.layout.settings.review)
                match = Match(self.view, terms_of(self.view, message.said, message.pasted), None, meaning, muted)
                ranking = rank(self.view, match, context, message)
            counts = not (automated or message.kind or ranking.silence == SMALL_TALK)
            blocks = pack(
                self.view,
                ranking.candidates,
                budget,
                ranking.terms,
                context.dominant,
                self.entries.labelled if self.entries else None,
            )
            if self.entries and counts and not dry_run:
                try:
                    self.entries.access(block.id for block in blocks)
                except (OSError, MemidxError) as error:
                    self._not_recorded(error)
            blocks = _deliverable(blocks, delivery) if delivery else blocks
            recalled = as_text(blocks)
            silence = None if blocks else ranking.silence or "nothing fits the budget"
            result = Recall(recalled, estimate_tokens(recalled), blocks=blocks, hits=ranking.hits, silence=silence)
            if explain:
                result = replace(result, explanation=self._explain(ranking.candidates))
            if ledger is None:
                return result
            attempt = short_hash(f"{delivery.turn_id}\0{message.text}") if delivery and delivery.turn_id else None
            if attempt in ledger.session.counted:
                return result
            if counts:
                ledger.session.host_turn = short_hash(delivery.turn_id) if delivery else ""
                ledger.session.counted = [*ledger.session.counted, *filter(None, [attempt])][-_RETRIES_KNOWN:]
                ledger.session.carried, ledger.session.cohesion = ranking.carried, ranking.cohesion
                ledger.begin_turn(ranking.hits, None if ranking.silence else ranking.candidates[0].topic)
            counted = not dry_run and self._record(ledger, message, result, counts, attempt)
            hits = ledger.session.hits
            dominant = windows.dominant(hits, self.store.layout.settings.dominant_share)
            return replace(
                result, topic=ledger.own_topic, dominant=dominant, shares=windows.all_shares(hits), counted=counted
            )

    def _record(self, ledger: Ledger, message: Message, result: Recall, counts: bool, attempt: str | None) -> bool:
        if counts:
            injected = [[block.id, block.topic] for block in result.blocks]
            said = message.text[-_LOGGED_CHARACTERS:]
            event = {"event": "message", "text": said, "hits": result.hits, "injected": injected}
            return self._save(ledger, {**event, "tokens": result.tokens, "key": attempt})
        if ledger.session.awaits_reply:  # The reply to a heartbeat is not the reply to the turn before it.
            ledger.session.awaits_reply = False
            try:
                self.store.save_session(ledger.key, ledger.session)
            except OSError as error:
                self._not_recorded(error)
        return False

    def _explain(self, candidates: list[Candidate]) -> list[Verdict]:
        verdicts = []
        for place, candidate in enumerate(candidates):
            if place < _EXPLAINED or not candidate.left_out:
                row = self.view.live[candidate.number]
                signals = {
                    name: round(value, 3) for name, value in candidate.signals.items() if self.ask or name != "meaning"
                }
                where = (row.id, row.topic, row.path, row.start_line)
                reason = candidate.left_out or candidate.reason
                verdicts.append(Verdict(*where, round(candidate.score, 3), signals, not candidate.left_out, reason))
        return verdicts

    def observe(self, text: str) -> Observation:
        reply = read_message(text)
        with self._ledger(writing=True) as ledger:
            if ledger is None or not ledger.session.awaits_reply or reply.kind:
                return Observation(topic=ledger.own_topic if ledger else None)
            match = Match(self.view, terms_of(self.view, reply.said and reply.text.replace(MASK, " ")[:_REPLY_READ]))
            hits, ledger.session.carried = read_reply(self.view, match, self._context(ledger))
            ledger.add_hits(hits)
            counted = self._save(ledger, {"event": "reply", "hits": hits})
            return Observation(hits, ledger.own_topic, counted)

    def note_read(self, topics: list[str], turn_id: str = "") -> None:
        """The agent opened these topics itself. That counts for nothing during a heartbeat or another job."""
        with self._ledger(writing=True) as ledger:
            if ledger is None or (turn_id and short_hash(turn_id) != ledger.session.host_turn):
                return
            if self.key is None or ledger.session.awaits_reply or not ledger.session.turns:
                ledger.add_hits(topics)
                self._save(ledger, {"event": "read", "hits": topics})
