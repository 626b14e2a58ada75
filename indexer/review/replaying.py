"""Plays past conversations against today's notes, to have evidence without waiting for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from indexer import clock
from indexer.recall.ledger import Ledger
from indexer.recall.packing import Delivery
from indexer.recall.results import CurrentTopic
from indexer.recall.state import Session, SharedState
from indexer.recall.store import Store
from indexer.recall.turn import Conversation
from indexer.review.usage import logged_turns
from indexer.search.lookup import topics_read
from indexer.search.view import View
from indexer.storage import own_files
from indexer.transcripts.turns import PastTurn

_KEYS_KEPT = 200_000


@dataclass(frozen=True)
class Replayed:
    turns: int
    with_hits: int
    already_counted: int


class _Rehearsal(Store):
    """Keeps everything in memory, so that the live sessions and the current topic are not disturbed."""

    def __init__(self, real: Store) -> None:
        super().__init__(real.layout, real.warn)
        self.events: list[dict[str, Any]] = []
        self._sessions: dict[str, Session] = {}
        self._shared, self._topic = SharedState(), CurrentTopic()

    @contextmanager
    def lock(self) -> Iterator[None]:
        yield

    def session(self, key: str) -> Session:
        return self._sessions.setdefault(key, Session())

    def save_session(self, key: str, session: Session) -> None:
        self._sessions[key] = session

    def shared(self) -> SharedState:
        return self._shared

    def save_shared(self, state: SharedState) -> None:
        self._shared = state

    def topic(self) -> CurrentTopic:
        return self._topic

    def save_topic(self, current: CurrentTopic, sources: list[str]) -> CurrentTopic:
        self._topic = current
        return current

    def log(self, *events: dict[str, object]) -> None:
        self.events += events


def _play(store: Store, view: View, turns: list[PastTurn]) -> Iterator[list[dict[str, Any]]]:
    """The events of each turn that counts."""
    rehearsal = _Rehearsal(store)
    for turn in turns:
        rehearsal.events = []
        conversation = Conversation(rehearsal, view, f"replay/{turn.session}", lambda: None)
        plan = conversation.plan(turn.message, store.layout.settings.budget, False, Delivery(turn.id))
        if conversation.record(plan):
            for read in turn.reads:
                if topics := topics_read(view, store.layout.root, *read):
                    conversation.note_read(topics)
            conversation.observe(turn.reply)
            time = min(turn.time or clock.stamp(), clock.stamp())
            yield [{**event, "ts": time} for event in rehearsal.events]


def replay(store: Store, view: View, turns: list[PastTurn]) -> Replayed:
    """A turn counts once, whether it was replayed before or a hook saw it when it happened."""
    record = store.folder / "replayed.json"
    played = sorted(_play(store, view, turns), key=lambda events: events[0]["ts"])
    with store.lock():
        ledger = Ledger(store, view, None)
        replayed = own_files.load_record(record, lambda saved: list(saved.get("keys", ())), store.warn)
        seen = {*replayed, *(turn.key for turn in logged_turns(ledger))}
        fresh = []
        for events in played:
            if events[0]["key"] not in seen:
                seen.add(events[0]["key"])
                fresh.append(events)
                ledger.count_past_turn(events[0]["ts"], {topic for event in events for topic in event["hits"]})
        if fresh:
            keys = [*replayed, *(events[0]["key"] for events in fresh)][-_KEYS_KEPT:]
            own_files.save_record(record, {"keys": keys})
            store.log(*(event for events in fresh for event in events))
            ledger.save()
    return Replayed(
        len(fresh), sum(any(event["hits"] for event in events) for events in fresh), len(played) - len(fresh)
    )
