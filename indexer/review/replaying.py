"""The `replay` command: plays past conversations against today's notes, so that a review has evidence at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from indexer import clock
from indexer.adapters.table import all_hosts
from indexer.call import Call, read_only
from indexer.errors import MemidxError
from indexer.recall.ledger import Ledger
from indexer.recall.packing import Delivery
from indexer.recall.recording import latest_ledger, save, turn_store_of
from indexer.recall.results import CurrentTopic
from indexer.recall.state import Session, SharedState
from indexer.recall.store import TurnStore
from indexer.recall.turn import Conversation
from indexer.review.turn_log import LoggedEvent, logged_turns
from indexer.search.lookup import topics_read
from indexer.search.view import View
from indexer.storage import own_files
from indexer.transcripts.databases import is_database
from indexer.transcripts.turns import PastTurn, read_turns

_KEYS_KEPT = 200_000


@dataclass(frozen=True)
class Replayed:
    turns: int
    with_hits: int
    already_counted: int


class _Rehearsal(TurnStore):
    """A store that keeps everything in memory, so that the live sessions and the current topic are not disturbed."""

    def __init__(self, real: TurnStore) -> None:
        super().__init__(real.layout, real.warn)
        self.events: list[LoggedEvent] = []
        self._sessions: dict[str, Session] = {}
        self._shared = SharedState()
        self._topic = CurrentTopic()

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


@read_only
def _play(call: Call, turns: list[PastTurn]) -> list[list[LoggedEvent]]:
    """The events of each turn that counts, oldest first."""
    rehearsal = _Rehearsal(turn_store_of(call))
    view = call.view()
    played = [_play_turn(rehearsal, view, turn) for turn in turns]
    return sorted(filter(None, played), key=lambda events: events[0]["ts"])


def _play_turn(rehearsal: _Rehearsal, view: View, turn: PastTurn) -> list[LoggedEvent]:
    """The events that a turn would have logged, the message's first. Saving to a rehearsal writes no file."""
    layout = rehearsal.layout
    rehearsal.events = []
    conversation = Conversation(rehearsal, view, f"replay/{turn.session}")

    def ledger() -> Ledger:
        return Ledger(rehearsal, view, conversation.key)

    plan = conversation.plan(
        ledger(), turn.message, layout.settings.budget, automated=False, delivery=Delivery(turn.id)
    )
    if not save(conversation.count(ledger(), plan)).counted:
        return []
    for read in turn.reads:
        if topics := topics_read(view, layout.root, *read):
            save(conversation.count_read(ledger(), topics))
    _, update = conversation.count_reply(ledger(), turn.reply)
    save(update)
    time = min(turn.time or clock.stamp(), clock.stamp())
    return [{**event, "ts": time} for event in rehearsal.events]


def _turns_in(call: Call, path: Path) -> list[PastTurn]:
    for host in all_hosts():
        if (turns := host.past_turns(path, call.root, call.warn)) is not None:
            return turns
    if is_database(path):
        usual = "~/.openclaw/agents/main/agent/openclaw-agent.sqlite and ~/.hermes/state.db"
        raise MemidxError(f"{path}: is a database without a host's transcripts. Those are in {usual}.")
    return read_turns(path, call.warn)


def replay(call: Call, transcripts: Iterable[Path]) -> Replayed:
    """Count the turns of transcripts. Each counts once, even if it was replayed before or a hook saw it."""
    turns: list[PastTurn] = []
    for path in transcripts:
        turns += _turns_in(call, path)
    if not turns:
        raise MemidxError(" ".join(call.workspace.warnings) or "Name at least one transcript.")
    store = turn_store_of(call)
    keys_file = store.folder / "replayed.json"
    played = _play(call, turns)
    with store.lock():
        ledger = latest_ledger(call)
        replayed_keys = own_files.load_record(keys_file, lambda saved: list(saved.get("keys", ())), store.warn)
        counted_keys = {*replayed_keys, *(turn.key for turn in logged_turns(ledger))}
        new_turns = []
        for events in played:
            message = events[0]
            if message["key"] not in counted_keys:
                counted_keys.add(message["key"])
                replayed_keys.append(message["key"])
                new_turns.append(events)
                ledger.count_past_turn(message["ts"], _topics_hit(events))
        if new_turns:
            own_files.save_record(keys_file, {"keys": replayed_keys[-_KEYS_KEPT:]})
            store.log(*(event for events in new_turns for event in events))
            ledger.save()
    with_hits = [events for events in new_turns if _topics_hit(events)]
    return Replayed(turns=len(new_turns), with_hits=len(with_hits), already_counted=len(played) - len(new_turns))


def _topics_hit(events: list[LoggedEvent]) -> set[str]:
    return {topic for event in events for topic in event["hits"]}
