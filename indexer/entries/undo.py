"""The `undo` command. The audit log is not taken back with the rest: it says that there was an undo."""

from collections.abc import Iterable

from indexer.adoption import has_left
from indexer.call import Call
from indexer.config.decisions import MUTE, UNMUTE
from indexer.entries.audit import AuditEvent
from indexer.entries.transaction import EntryTransaction
from indexer.errors import MemidxError
from indexer.notes.layout import load_layout
from indexer.notes.parse import bare_lines
from indexer.notes.record import MARK
from indexer.notes.record_finding import find_records
from indexer.search.view import View
from indexer.sync.cue_files import settle_cues
from indexer.sync.undo import Step, choose, operation_of, undoing
from indexer.text.encoding import decode
from indexer.workspace_files import WorkspaceFiles

_STEPS_WITHOUT_ENTRIES = ("init", "sync", "restore", "eject", "pin", "cues add", "cues write", "cues clear")


def undo(call: Call, wanted: int | None) -> Step:
    with call.writing() as files:
        step = choose(files, wanted, call.scope.branch)
        _undo_step(call, files, step)
        if not has_left(call.root):
            settle_cues(call)  # Some may have come back whose passage is private by now.
        return step


def _undo_step(call: Call, files: WorkspaceFiles, step: Step) -> None:
    before, after = _entries_around(files, step)
    if step.command in ("fork", "merge"):
        _require_no_orphans(call.main_view(), set(before), set(after))
    names = sorted({name for name, _ in before.items() ^ after.items()})
    with undoing(files, step) as reverse:
        if not names:
            reverse()
            if step.command in (MUTE, UNMUTE):  # The profile follows the mutes.
                call.layout = load_layout(call.root)
                EntryTransaction(call, files).sync()
            return
        tx = EntryTransaction(call, files)
        if files.history.has_written(step.changed):
            reverse()  # A second try, and the transaction has caught up with the log.
        else:
            with tx.log.recording("undo", [AuditEvent("undo", name, f"of {step.command}") for name in names]):
                reverse()
        tx.sync()


def _entries_around(files: WorkspaceFiles, step: Step) -> tuple[dict[str, str], dict[str, str]]:
    """By id, the lines of the entries in a step's files, before it and after it."""
    if step.command in _STEPS_WITHOUT_ENTRIES:
        return {}, {}
    changes = operation_of(files, step).changes
    first_copies = {change.path: change.before for change in reversed(changes)}
    last_copies = {change.path: change.after for change in changes}
    return _lines_by_id(files, first_copies.values()), _lines_by_id(files, last_copies.values())


def _lines_by_id(files: WorkspaceFiles, copies: Iterable[str | None]) -> dict[str, str]:
    texts = (decode(files.history.fetch(copy) or b"").text for copy in copies)
    return {found.record.id: found.record.line() for text in texts for found in find_records(bare_lines(text), ())}


def _require_no_orphans(view: View, ids_before: set[str], ids_after: set[str]) -> None:
    """Refuse to undo the making of a branch that has gained entries since."""
    made = ids_after - ids_before
    for branch, maker in view.branches.makers.items():
        if maker.id in made and any(
            record.branch == branch and record.id not in ids_after and record.type != MARK
            for record in view.records.values()
        ):
            raise MemidxError(f"The branch {branch} has entries, which would be left without it. Undo those first.")
