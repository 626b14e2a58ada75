"""`sync` as a command. Unlike the syncs that follow other commands, it may move text out of MEMORY.md."""

from dataclasses import replace

from indexer.adoption import require_not_left
from indexer.call import Call
from indexer.entries.transaction import EntryTransaction
from indexer.sync import merge_warnings, run
from indexer.sync.cue_files import misplaced_cues
from indexer.sync.profile import muted_entries
from indexer.sync.refreshing import sync_index, tidy_turn_state
from indexer.sync.run import SyncReport


def sync(call: Call) -> SyncReport:
    with call.writing() as files:
        require_not_left(call.root)
        files.history.journal.moves_paused = False
        rechecked = EntryTransaction(call, files).recheck_arrivals()
        report, _ = sync_index(call, "allowed")
        call.warn(*merge_warnings.warnings(files))
    tidy_turn_state(call)
    return replace(report, changed=list(dict.fromkeys(rechecked + report.changed)))


def check(call: Call) -> SyncReport:
    report = run.check(call.files(), muted_entries(call))
    if misplaced := misplaced_cues(call):
        changed = [*report.changed, call.layout.cues_file]
        report = replace(report, in_sync=False, changed=changed, warnings=report.warnings + misplaced)
    call.warn(*report.warnings)
    return report
