"""The one path by which entries change: lock, plan against the index, splice, snapshot, sync."""

import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from indexer.adoption import require_not_left
from indexer.config import settings
from indexer.entries import trust
from indexer.entries.draft import Draft
from indexer.entries.pending_audit import AuditLog
from indexer.entries.reader import EntryReader
from indexer.errors import MemidxError, describe
from indexer.notes.layout import Layout
from indexer.notes.model import short_hash
from indexer.search.view import View
from indexer.storage import own_files
from indexer.storage.history import Operation
from indexer.sync import losses
from indexer.timeline import branching
from indexer.timeline.graph import Graph
from indexer.workspace_files import WorkspaceFiles

if TYPE_CHECKING:
    from indexer.call import Core

T = TypeVar("T")
_IDS_IN_A_STEP = 3


def _has_imports(view: View) -> bool:
    return bool(view.branches.makers) or any("from" in record.fields for record in view.records.values())


class EntryTransaction:
    def __init__(self, core: "Core", files: WorkspaceFiles) -> None:
        self.core, self.files = core, files
        self.changed: list[str] = []
        self.removed: list[str] = []
        self.log = AuditLog(core, files)
        self.log.catch_up()

    def read(self, use: Callable[[EntryReader], T]) -> T:
        return self.core.reader(self.files.layout, use)

    def step(self, command: str, about: object) -> AbstractContextManager[Operation]:
        return self.files.history.operation(command, (self.core.scope.branch, about))

    def change(self, command: str, plan: Callable[[EntryReader, Draft], T], about: object = None) -> T:
        """Each is a step of `undo`, but for `forget`. `about` is what the command was given."""
        with nullcontext() if command == "forget" else self.step(command, about) as step:
            if step and not step.changes and command != "review":
                step.branch = self.core.scope.branch
            result, draft = self._write(command, plan)
            if step:
                step.entries = [*dict.fromkeys([*step.entries, *(event.id for event in draft.events)])][:_IDS_IN_A_STEP]
            if draft and _has_imports(draft.reader.view):
                self._recheck(
                    command, {event.id for event in draft.events} | {one.stored.row.id for one in draft.rewrites}
                )
        return result

    def _recheck(self, command: str, changed: set[str]) -> None:
        """On every open branch, oldest first, as each has its own memories to set against an import."""
        for branch in dict.fromkeys([*self.read(lambda reader: reader.view.branches.open), self.core.scope.branch]):
            with self.core.on_branch(branch):
                _, draft = self._write(command, partial(trust.recheck, changed=changed))
            changed = changed | {event.id for event in draft.events}

    def recheck_arrivals(self) -> list[str]:
        """Git and editors bring in text that no command has checked. Returns the files that this changed."""
        layout, record = self.files.layout, self.files.history.folder / "checked.json"
        if self.files.git.unfinished() or not self.core.index.read(layout, _has_imports):
            return []

        def blocks(view: View) -> dict[str, str]:
            return {short_hash(f"{row.key}{row.record}"): row.id for row in view.catalog.rows if row}

        checked = own_files.load_record(record, lambda saved: set(saved.get("blocks", ())), self.core.warn)
        arrived = {name for key, name in self.core.index.read(layout, blocks).items() if key not in checked}
        if arrived:
            self._recheck("sync", arrived)
            own_files.save_record(record, {"blocks": list(self.core.index.read(layout, blocks))})
        return self.changed

    def _write(self, command: str, plan: Callable[[EntryReader, Draft], T]) -> tuple[T, Draft]:
        def planned(reader: EntryReader) -> tuple[T, Draft]:
            draft = Draft(reader)
            return plan(reader, draft), draft

        result, draft = self.read(planned)
        if draft:
            files = self.files
            files.writer.require_writable(files.layout.audit_file)
            losses.take_snapshots(files)
            with self.log.recording(command, draft.events):
                self.changed += draft.write(files.layout, files.writer)
            self.removed += draft.removed
            self.core.warn(*draft.warnings)
            losses.take_snapshots(files, ours=True)
        return result, draft

    def mend(self, command: str) -> list[str]:
        joined = self.change(
            command, lambda reader, draft: branching.mend(reader, draft, Graph(reader, self.core.warn))
        )
        self.recheck_arrivals()
        return joined

    def sync(self) -> None:
        """The entry is stored by now, so a failure here must not look as if it were not."""
        if (self.core.root / settings.FILE_NAME).exists() and not self.files.git.unfinished():
            try:
                self.changed += self.core.sync(self.files, "none")[0].changed
                if self.removed:  # The topic's summary may have been that text.
                    self.core.refresh(self.files.layout)
            except (OSError, MemidxError) as error:
                self.core.warn(
                    f"{describe(error)} The change is made, and the next sync will bring the index up to date."
                )


@contextmanager
def _without_collection() -> Iterator[None]:
    """A change remakes a tuple for every entry. None is garbage, and scanning them would be half its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def opened(core: "Core", layout: Layout) -> Iterator[EntryTransaction]:
    require_not_left(core.root)
    core.read(layout, lambda view: None)  # Before the lock: a first index can take long.
    with core.writing(layout) as files, _without_collection():
        desk = EntryTransaction(core, files)
        if desk.read(lambda reader: core.scope.branch in reader.view.branches.merged):
            core.warn(f"The branch {core.scope.branch} has been merged. What is added to it now needs another merge.")
        yield desk
        desk.sync()  # Even if nothing changed: this may be the second try of a command that got no further.
