"""The steps of a turn: the message, what the agent reads, and its reply. Each is worked out first, and then saved."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import NamedTuple

from indexer.call import Call, read_only
from indexer.conversation.labels import labeller
from indexer.conversation.unconfirmed import add_unconfirmed
from indexer.errors import LONGEST_MESSAGE, MemidxError, Trouble, describe, require_positive, within_length
from indexer.recall.packing import Delivery
from indexer.recall.recording import (
    Saved,
    Update,
    latest_ledger,
    save,
    save_use,
    turn_lock,
    turn_store_of,
    warn_not_recorded,
)
from indexer.recall.results import Observation, Recall
from indexer.recall.store import session_key
from indexer.recall.turn import Conversation, TurnPlan
from indexer.search.hits import Hit
from indexer.sync.refreshing import copy_topic_to_index
from indexer.text.frames import REQUEST_TO_ADD
from indexer.transcripts.tool_calls import Read


class PlannedTurn(NamedTuple):
    """A hook's prompt that has been answered, and is still to be recorded."""

    prompt: str
    session: str
    conversation: Conversation
    plan: TurnPlan
    result: Recall


def recall(
    call: Call,
    message: str,
    session: str,
    budget: int | None,
    automated: bool,
    dry_run: bool,
    explain: bool,
    delivery: Delivery | None = None,
) -> Recall:
    within_length("message", message, LONGEST_MESSAGE)
    if budget is None:
        budget = call.layout.settings.budget
    if budget != 0:
        require_positive("budget", budget)
    call.view()  # Before the lock: a first index can take long.
    with nullcontext(True) if dry_run else turn_lock(turn_store_of(call)) as has_state:
        result, update = _answer(call, message, session, budget, automated, explain, has_state, delivery or Delivery())
        if dry_run:
            return result
        return replace(result, counted=_save(call, update).counted)


@read_only
def _answer(
    call: Call,
    message: str,
    session: str,
    budget: int,
    automated: bool,
    explain: bool,
    has_state: bool,
    delivery: Delivery,
) -> tuple[Recall, Update | None]:
    conversation = _conversation(call, session)
    ledger = conversation.ledger() if has_state else None
    plan = conversation.plan(ledger, message, budget, automated, delivery)
    add_unconfirmed(call, plan, budget)
    result = conversation.result(plan, explain)
    if ledger is None:
        return result, None
    update = conversation.count(ledger, plan)
    return conversation.with_topic(result, ledger), update


@read_only
def plan_turn(call: Call, message: str, session: str, automated: bool, delivery: Delivery) -> PlannedTurn:
    """The first half of `recall`. It takes no lock, so a host can have its answer before the turn is recorded."""
    conversation = _conversation(call, session)
    budget = call.layout.settings.budget
    plan = conversation.plan(conversation.ledger(), message, budget, automated, delivery)
    add_unconfirmed(call, plan, budget)
    return PlannedTurn(message, session, conversation, plan, conversation.result(plan))


def record_turn(call: Call, turn: PlannedTurn) -> Saved:
    """The second half of `recall`."""
    with turn_lock(turn_store_of(call)) as has_state:
        if not has_state:
            return Saved()
        return _save(call, _count_planned(call, turn))


@read_only
def _count_planned(call: Call, turn: PlannedTurn) -> Update | None:
    if turn.conversation.view is not call.view():  # The index has failed since, and the plan refers to it.
        turn = plan_turn(call, turn.prompt, turn.session, turn.plan.automated, turn.plan.delivery)
    ledger = turn.conversation.ledger()
    return turn.conversation.count(ledger, turn.plan) if ledger else None


def observe(call: Call, reply: str, session: str) -> Observation:
    """End a turn: verify what the agent has staged in it, and count the reply."""
    within_length("reply", reply, LONGEST_MESSAGE)
    if call.has_short_term_store:
        from indexer.verify.staging import end_turns

        end_turns(call, session)
    return record_reply(call, reply, session)


def record_reply(call: Call, reply: str, session: str) -> Observation:
    call.view()
    with turn_lock(turn_store_of(call)) as has_state:
        if not has_state:
            return Observation()
        observation, update = _count_reply(call, reply, session)
        return replace(observation, counted=_save(call, update).counted)


@read_only
def _count_reply(call: Call, reply: str, session: str) -> tuple[Observation, Update | None]:
    conversation = _conversation(call, session)
    ledger = conversation.ledger()
    return conversation.count_reply(ledger, reply) if ledger else (Observation(), None)


def record_read(
    call: Call, topics: list[str], session: str | None, turn_id: str = "", read: Read | None = None
) -> None:
    """Count topics that the agent opened itself. A session of None is the one that spoke last."""
    with turn_lock(turn_store_of(call)) as has_state:
        if has_state:
            _save(call, _count_read(call, topics, session, turn_id, read))


@read_only
def _count_read(call: Call, topics: list[str], session: str | None, turn_id: str, read: Read | None) -> Update | None:
    conversation = _conversation(call, session)
    ledger = conversation.ledger()
    return conversation.count_read(ledger, topics, turn_id, read) if ledger else None


def record_use(call: Call, topics: list[str]) -> None:
    """Count topics as used, for the review, and leave every session's windows and the current topic as they are."""
    with turn_lock(turn_store_of(call)) as has_state:
        if has_state:
            save_use(latest_ledger(call), topics)


def record_request(call: Call, line: str, tokens: int, turn: dict[str, object]) -> None:
    """Log with a saved turn that the agent was asked to store or correct something."""
    asked = "add" if line == REQUEST_TO_ADD else "correct"
    with suppress(OSError, MemidxError):
        turn_store_of(call).log({**turn, "event": "request", "hits": [], "asked": asked, "tokens": tokens})


def record_lessons(call: Call, added: list[tuple[Hit, str]], tokens: int, session: str | None) -> None:
    """Count what a tool call has brought, each with its reason, and log it with the session's turn if one is named."""
    topics = [hit.topic for hit, _ in added]
    record_use(call, topics)
    if session is None:
        return
    store, key = turn_store_of(call), session_key(f"{call.scope.apart}{session}")
    with suppress(OSError, MemidxError):
        if counted := store.session(key).turns:
            items = [{"id": hit.id, "topic": hit.topic, "path": hit.path, "reason": why} for hit, why in added]
            event = {"event": "tool", "hits": topics, "added": items, "tokens": tokens}
            store.log({"session": key, "turn_id": counted[-1].turn_id, **event})


def _conversation(call: Call, session: str | None) -> Conversation:
    scoped_session = None if session is None else f"{call.scope.apart}{session}"
    return Conversation(turn_store_of(call), call.view(), scoped_session, labeller(call), call.ask_model)


def _save(call: Call, update: Update | None) -> Saved:
    """Write all that an update calls for."""
    if update and update.recalled_ids and update.ledger.view.records:
        from indexer.entries.reader import count_access

        try:
            count_access(call, update.recalled_ids)
        except (OSError, MemidxError) as error:
            warn_not_recorded(update.ledger.store, error)
    saved = save(update)
    if saved.topic_changed:
        try:
            copy_topic_to_index(call)
        except (OSError, MemidxError) as error:
            call.warn(Trouble(f"{describe(error)} The new topic was not copied into the index."))
    return saved
