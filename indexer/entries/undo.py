"""`undo` from end to end. The audit log is not taken back with the rest: it says that there was an undo."""

from indexer.call import Call
from indexer.entries.audit import Event
from indexer.entries.transaction import EntryTransaction
from indexer.errors import MemidxError
from indexer.notes.parse import bare_lines
from indexer.notes.record import MARK, find_records
from indexer.search.view import View
from indexer.sync.undo import Step, choose, operation_of, undoing
from indexer.text.encoding import decode
from indexer.workspace_files import WorkspaceFiles

_STEPS_WITHOUT_ENTRIES = ("init", "sync", "restore", "eject", "pin")


def undo(call: Call, wanted: int | None) -> Step:
    with call.writing() as files:
        step = choose(files, wanted, call.scope.branch)
        _undo_step(call, files, step)
        return step


def _undo_step(call: Call, files: WorkspaceFiles, step: Step) -> None:
    before, after = ({}, {}) if step.command in _STEPS_WITHOUT_ENTRIES else _entries_around(files, step)
    if step.command in ("fork", "merge"):
        _require_no_orphans(call.main_view(), set(before), set(after))
    names = sorted({name for name, _ in before.items() ^ after.items()})
    with undoing(files, step) as reverse:
        if not names:
            reverse()
            return
        tx = EntryTransaction(call, files)
        if files.history.has_written(step.changed):
            reverse()  # A second try, and the transaction has caught up with the log.
        else:
            with tx.log.recording("undo", [Event("undo", name, f"of {step.command}") for name in names]):
                reverse()
        tx.sync()


def _entries_around(files: WorkspaceFiles, step: Step) -> tuple[dict[str, str], dict[str, str]]:
    """By id, the lines of the entries in a step's files, before it and after it."""
    changes = operation_of(files, step).changes

    def lines(copies: dict[str, str | None]) -> dict[str, str]:
        texts = (decode(files.history.fetch(copy) or b"").text for copy in copies.values())
        return {found.record.id: found.record.line() for text in texts for found in find_records(bare_lines(text), ())}

    return lines({c.path: c.before for c in reversed(changes)}), lines({c.path: c.after for c in changes})


def _require_no_orphans(view: View, before: set[str], after: set[str]) -> None:
    for name, maker in view.branches.makers.items():
        later = (r for r in view.records.values() if r.branch == name and r.id not in after and r.type != MARK)
        if maker.id in after - before and any(later):
            raise MemidxError(f"The branch {name} has entries, which would be left without it. Undo those first.")
