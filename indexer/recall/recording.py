"""Opens and saves the state of turns. `turn.py` works out the `Update` that is saved."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from indexer.call import Call, read_only
from indexer.errors import MemidxError, Trouble, describe
from indexer.recall.ledger import Ledger
from indexer.recall.store import TurnStore


@dataclass
class Update:
    """What a message, a reply or a read has changed in a ledger, which so far holds it only in memory."""

    ledger: Ledger
    event: dict[str, object] | None = None  # For the turn log.
    counts: bool = True  # False for a prompt that is no turn, which leaves the shared state alone.
    ends_wait: bool = False  # Such a prompt came while the session still waited for a reply.
    recalled_ids: list[str] = field(default_factory=list)  # Entries among them count as accessed.


@dataclass(frozen=True)
class Saved:
    counted: bool = False
    topic_changed: bool = False
    turn: dict[str, object] = field(default_factory=dict)  # The fields that put a line of the log under this turn.


def turn_store_of(call: Call) -> TurnStore:
    return TurnStore(call.layout, call.warn, call.scope.apart)


@read_only
def latest_ledger(call: Call) -> Ledger:
    """The ledger of the session that spoke last."""
    return Ledger(turn_store_of(call), call.view(), None)


def warn_not_recorded(store: TurnStore, error: Exception) -> None:
    store.warn(Trouble(f"{describe(error)} The turn was not recorded."))


@contextmanager
def turn_lock(store: TurnStore) -> Iterator[bool]:
    """Holds the lock on the state of turns, and says whether it could be had. Without it a turn is still answered."""
    with ExitStack() as stack:
        try:
            stack.enter_context(store.lock())
            is_held = True
        except (OSError, MemidxError) as error:
            warn_not_recorded(store, error)
            is_held = False
        yield is_held


def save(update: Update | None) -> Saved:
    """Write an update, under the turn lock that it was made under. A failure is only a warning."""
    if update is None:
        return Saved()
    ledger, store = update.ledger, update.ledger.store
    topic_changed, turn_id = False, None
    try:
        if update.counts:
            topic_changed = ledger.save()
            turn_id = ledger.session.turns[-1].turn_id if ledger.session.turns else None
        elif update.ends_wait:
            store.save_session(ledger.key, ledger.session)
        turn: dict[str, object] = {"session": ledger.key, "turn_id": turn_id}
        if update.event:
            store.log({**turn, **update.event})
    except (OSError, MemidxError) as error:
        warn_not_recorded(store, error)
        return Saved(False, topic_changed)
    return Saved(update.counts, topic_changed, turn)


def save_use(ledger: Ledger, topics: list[str]) -> None:
    """Write that some topics were used outside any turn, under the turn lock. A failure is only a warning."""
    if ledger.view.catalog.is_behind:
        return
    ledger.note_use(topics)
    try:
        ledger.store.save_shared(ledger.shared)
    except (OSError, MemidxError) as error:
        warn_not_recorded(ledger.store, error)
