"""The `pin` and `mute` commands: decisions that a person makes outside a review."""

from indexer import clock
from indexer.adoption import require_settings
from indexer.call import Call, read_only
from indexer.config.decisions import PIN, UNPIN, Decision
from indexer.entries.transaction import EntryTransaction
from indexer.errors import MemidxError, within_length
from indexer.review import mutes
from indexer.review.context import ReviewContext
from indexer.review.decision_log import record_decisions
from indexer.review.mutes import Muted, NewMute
from indexer.search.lookup import suggestion
from indexer.sync.refreshing import sync_index, tidy_turn_state
from indexer.text.size import well_formed


def pin(call: Call, name: str | None, remove: bool) -> list[str]:
    """Pin or unpin a topic, if one is named. Returns all pinned topics."""
    require_settings(call.root)
    tidy_turn_state(call)  # Before the lock: a first index can take long.
    with call.writing() as files:
        topics = [] if name is None else _topics_to_change(call, name, remove)
        if topics:
            with files.history.operation("pin", (*topics, remove)):
                action = UNPIN if remove else PIN
                record_decisions(files, [(Decision(clock.stamp(), action, topic), "") for topic in topics])
                sync_index(call)
        return _pinned(call)


@read_only
def _pinned(call: Call) -> list[str]:
    return sorted(call.view().decided(call.files().layout.settings.review).pinned)


@read_only
def _topics_to_change(call: Call, name: str, remove: bool) -> list[str]:
    """The topics to pin or unpin. A heading that is no topic itself stands for those that have its text."""
    context = ReviewContext(call)
    pinned = context.decided.pinned
    topics = [name] if name in pinned else context.view.topics_called(name)
    if not topics:
        raise MemidxError(f"No topic is called {name!r}.{suggestion(context.view, name)} Try `memidx search`.")
    if remove:
        return [topic for topic in topics if topic in pinned]
    for topic in topics:
        if topic not in context.topics:
            call.warn(f"{topic}: has no index line to keep, as it is in MEMORY.md itself or in a git-ignored note.")
    return [topic for topic in topics if topic in context.topics and topic not in pinned]


def mute(call: Call, name: str | None, remove: bool) -> list[Muted]:
    """Mute or unmute a block, a topic or a note, if one is named. Returns all that is muted."""
    if name is not None:
        require_settings(call.root)
        name = well_formed(within_length("name", name))
        tidy_turn_state(call)  # Before the lock: a first index can take long.
        with call.writing() as files:
            if remove:
                mutes.save_as_step(files, _to_unmute(call, name))
            else:
                mutes.add_mutes(files, _to_mute(call, name))
            EntryTransaction(call, files).sync()  # The profile may have lost or regained a line.
    return _all_muted(call)


@read_only
def _to_mute(call: Call, name: str) -> list[NewMute]:
    return mutes.to_mute(call.files(), call.view(), name)


@read_only
def _to_unmute(call: Call, name: str) -> list[Decision]:
    return mutes.to_unmute(call.files(), call.view(), name)


@read_only
def _all_muted(call: Call) -> list[Muted]:
    files, view = call.files(), call.view()
    call.warn(*mutes.lapsed(files, view))
    return mutes.muted(files, view)
