"""The one path by which entries change: lock, plan against the search index, splice, snapshot, sync."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Concatenate, ParamSpec, TypeVar

from indexer.adoption import has_settings, require_not_left
from indexer.call import Call, read_only
from indexer.collector import without_collection
from indexer.entries.draft import Draft
from indexer.entries.pending_audit import AuditLog
from indexer.entries.reader import EntryReader, reader_of
from indexer.entries.refiling import refile_after_merges
from indexer.entries.waiting import drop_stored
from indexer.errors import MemidxError, describe
from indexer.notes.model import short_hash
from indexer.search.view import View
from indexer.storage import own_files
from indexer.storage.history import Operation
from indexer.sync import losses
from indexer.sync.cue_files import purge_cues
from indexer.sync.refreshing import sync_index, tidy_turn_state
from indexer.sync.stashes import hold_index_for_stash
from indexer.workspace_files import WorkspaceFiles

P = ParamSpec("P")
T = TypeVar("T")
Rule = Callable[Concatenate[EntryReader, Draft, P], T]  # Fills a draft, as those in `changes.py` do. It writes nothing.

_IDS_IN_A_STEP = 3


class EntryTransaction:
    """The changes that one command makes to entries, under the write lock."""

    def __init__(self, call: Call, files: WorkspaceFiles) -> None:
        self.call, self.files = call, files
        self.changed_files: list[str] = []
        self.removed_texts: list[str] = []
        self.log = AuditLog(call, files)
        self.log.catch_up()

    def step(self, command: str, about: object) -> AbstractContextManager[Operation]:
        """One step of `undo`, for all that is changed inside. `about` is what the command was given."""
        return self.files.history.operation(command, (self.call.scope.branch, about))

    def change(self, command: str, about: object, rule: Rule[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Apply a rule, as a step of `undo` or as a part of the open one."""
        with self.step(command, about) as step:
            if not step.changes and command != "review":  # A review spans branches.
                step.branch = self.call.scope.branch
            result, draft = _drafted(self.call, rule, *args, **kwargs)
            self._write(command, draft)
            changed_ids = step.entries + [event.id for event in draft.events]
            step.entries = list(dict.fromkeys(changed_ids))[:_IDS_IN_A_STEP]
            self._recheck_after(command, draft)
        if draft.said:
            drop_stored(self.call, draft.said)
        return result

    def change_for_good(self, command: str, rule: Rule[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Apply a rule and leave no step of `undo`, which would keep a copy of the text."""
        result, draft = _drafted(self.call, rule, *args, **kwargs)
        self._write(command, draft)
        self._recheck_after(command, draft)
        return result

    def _write(self, command: str, draft: Draft) -> None:
        if not draft:
            return
        files = self.files
        files.writer.require_writable(files.layout.audit_file)
        losses.take_snapshots(files)
        if draft.struck_cues:  # They would pass to the rest of the block, and any of them may be about the statement.
            self.changed_files += purge_cues(self.call, draft.struck_cues)
        with self.log.recording(command, draft.events):
            self.changed_files += draft.write(files.layout, files.writer)
        self.removed_texts += draft.removed
        self.call.warn(*draft.warnings)
        losses.take_snapshots(files, ours=True)

    def _recheck_after(self, command: str, draft: Draft) -> None:
        if draft and _has_imports(draft.reader.view):
            changed = {event.id for event in draft.events} | {rewrite.stored.row.id for rewrite in draft.rewrites}
            self._recheck_imports(command, changed)

    def _recheck_imports(self, command: str, changed: set[str]) -> None:
        """Check imports against changed blocks on every open branch, oldest first, as each has its own memories."""
        from indexer.entries import trust

        for branch in dict.fromkeys([*self.call.view().branches.open, self.call.scope.branch]):
            with self.call.on_branch(branch):
                _, draft = _drafted(self.call, trust.recheck, changed)
                self._write(command, draft)
            changed = changed | {event.id for event in draft.events}

    def recheck_arrivals(self) -> list[str]:
        """Look over the text that git or an editor brought in. Returns the files changed so far."""
        if self.files.git.unfinished():
            return []
        self.changed_files += refile_after_merges(self.call, self.files)
        if not _has_imports(self.call.main_view()):
            return self.changed_files
        path = self.call.state_folder / "checked.json"
        checked = own_files.load_record(path, lambda saved: set(saved.get("blocks", ())), self.call.warn)
        arrived = {name for key, name in _ids_by_hash(self.call.main_view()).items() if key not in checked}
        if arrived:
            self._recheck_imports("sync", arrived)
            own_files.save_record(path, {"blocks": list(_ids_by_hash(self.call.main_view()))})
        return self.changed_files

    def sync(self) -> None:
        """Bring MEMORY.md up to date. The entry is stored by now, so a failure must not look as if it were not."""
        try:
            if not hold_index_for_stash(self.call, self.files):
                self.sync_or_fail()
        except (OSError, MemidxError) as error:
            self.call.warn(f"{describe(error)} The change is made, and the next sync will bring the index up to date.")

    def sync_or_fail(self) -> None:
        if not has_settings(self.call.root) or self.files.git.unfinished():
            return
        report, _ = sync_index(self.call)
        self.changed_files += report.changed
        if self.removed_texts:  # The topic's summary may have been that text.
            tidy_turn_state(self.call)


@contextmanager
def transaction(call: Call) -> Iterator[EntryTransaction]:
    """The write lock for a command that changes entries, and a sync when it is done."""
    require_not_left(call.root)
    call.view()  # Before the lock: a first index can take long.
    with call.writing() as files, without_collection():
        tx = EntryTransaction(call, files)
        if call.scope.branch in call.view().branches.merged:
            call.warn(f"The branch {call.scope.branch} has been merged. What is added to it now needs another merge.")
        yield tx
        tx.sync()  # Even if nothing changed: this may be the second try of a command that got no further.


@read_only
def _drafted(call: Call, rule: Rule[P, T], /, *args: P.args, **kwargs: P.kwargs) -> tuple[T, Draft]:
    reader = reader_of(call)
    draft = Draft(reader)
    return rule(reader, draft, *args, **kwargs), draft


def _has_imports(view: View) -> bool:
    """Whether any entry may be second-hand, to some branch."""
    return bool(view.branches.makers) or any(record.is_second_hand for record in view.records.values())


def _ids_by_hash(view: View) -> dict[str, str]:
    return {short_hash(f"{row.key}{row.record}"): row.id for row in view.catalog.rows if row}
