"""Brings what is derived from the notes up to date: MEMORY.md, and the state of conversations."""

from contextlib import suppress
from typing import TYPE_CHECKING

from indexer.call import Call
from indexer.errors import BusyError
from indexer.notes.branches import DEFAULT_NAMESPACE
from indexer.notes.layout import INDEX_FILE
from indexer.notes.record import MAIN
from indexer.recall.recording import latest_ledger, turn_store_of
from indexer.recall.store import TurnStore
from indexer.recall.topic_file import summary_lines

if TYPE_CHECKING:
    from indexer.sync.plan import Moves, Plan
    from indexer.sync.run import SyncReport

_WAIT_TO_WRITE_TOPIC = 0.2


def sync_index(call: Call, moves: "Moves" = "none") -> tuple["SyncReport", "Plan"]:
    """Rewrite the generated part of MEMORY.md, and take out of git the cues that may not be there."""
    from indexer.sync.cue_files import settle_cues
    from indexer.sync.profile import muted_entries
    from indexer.sync.run import sync

    with call.writing() as files:
        report, plan = sync(files, moves, topic_lines(call), muted_entries(call))
        report.changed.extend(settle_cues(call, is_unasked=moves != "allowed"))
    call.warn(*report.warnings)
    return report, plan


def topic_lines(call: Call) -> list[str]:
    """The lines on the current topic that MEMORY.md should hold. It is main's topic, as every branch reads them."""
    settings = call.layout.settings
    if not settings.summary_in_index:
        return []
    # As bullets, which a Markdown formatter does not run together.
    return [f"- {line}" for line in summary_lines(TurnStore(call.layout, call.warn).topic(), settings.language)]


def copy_topic_to_index(call: Call) -> None:
    """Copy a new topic to the top of MEMORY.md, if that is wanted. When busy, the sync at work will do it."""
    if call.layout.settings.summary_in_index and call.layout.kind != "hermes":
        with suppress(BusyError), call.writing(_WAIT_TO_WRITE_TOPIC) as files:
            if not files.git.unfinished() and not files.git.would_block_a_stash(INDEX_FILE):
                sync_index(call)


def tidy_turn_state(call: Call) -> None:
    """Update the search index, and take out of the files on turns what is no longer in the notes."""
    with call.on_branch(MAIN, DEFAULT_NAMESPACE):
        call.view()
        if not (call.root / call.layout.state_file).exists() or not latest_ledger(call).names_what_is_gone:
            return
        with turn_store_of(call).lock():
            topic_changed = latest_ledger(call).save()
    if topic_changed:
        copy_topic_to_index(call)
