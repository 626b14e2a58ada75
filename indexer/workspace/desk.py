"""The one path by which entries change: lock, plan against the index, splice, snapshot, sync."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from indexer.config import settings
from indexer.entries import audit, changes, trust
from indexer.entries.book import Book
from indexer.entries.draft import Draft
from indexer.entries.model import Forgotten
from indexer.errors import MemidxError
from indexer.notes.layout import Layout
from indexer.notes.model import short_hash
from indexer.notes.record import MARK
from indexer.search.view import View
from indexer.semantic.choice import drop_local_vectors
from indexer.storage import files
from indexer.storage.standing import LEFT, standing
from indexer.sync import losses
from indexer.sync.site import Site
from indexer.sync.undo import Step, steps, undo
from indexer.text.encoding import decode
from indexer.timeline import branching
from indexer.timeline.graph import Graph

if TYPE_CHECKING:
    from indexer.workspace.core import Core

T = TypeVar("T")
_STEPS_WITHOUT_ENTRIES = ("init", "sync", "restore", "eject", "pin")


def _has_imports(view: View) -> bool:
    return bool(view.branches.makers) or any("from" in record.fields for record in view.records.values())


class Desk:
    def __init__(self, core: "Core", site: Site) -> None:
        self.core, self.site = core, site
        self.changed: list[str] = []
        self.removed: list[str] = []

    def read(self, use: Callable[[Book], T]) -> T:
        return self.core.book(self.site.layout, use)

    def change(self, command: str, plan: Callable[[Book, Draft], T]) -> T:
        """Each is a step of `undo`, but for `forget`."""
        with nullcontext() if command == "forget" else self.site.history.operation(command) as step:
            if step and not step.changes and command != "review":
                step.branch = self.core.scope.branch
            result, draft = self._write(command, plan)
            if draft and _has_imports(draft.book.view):
                self._recheck(
                    command, {event.id for event in draft.events} | {one.held.row.id for one in draft.rewrites}
                )
        return result

    def _recheck(self, command: str, changed: set[str]) -> None:
        """On every open branch, oldest first, as each has its own memories to set against an import."""
        for branch in dict.fromkeys([*self.read(lambda book: book.view.branches.open), self.core.scope.branch]):
            with self.core.on_branch(branch):
                _, draft = self._write(command, partial(trust.recheck, changed=changed))
            changed = changed | {event.id for event in draft.events}

    def recheck_arrivals(self) -> list[str]:
        """Git and editors bring in text that no command has checked. Returns the files that this changed."""
        layout, record = self.site.layout, self.site.history.folder / "checked.json"
        if self.site.git.unfinished() or not self.core.index.read(layout, _has_imports):
            return []

        def blocks(view: View) -> dict[str, str]:
            return {short_hash(f"{row.key}{row.record}"): row.id for row in view.catalog.rows if row}

        checked = files.load_record(record, lambda saved: set(saved.get("blocks", ())), self.core.warn)
        arrived = {name for key, name in self.core.index.read(layout, blocks).items() if key not in checked}
        if arrived:
            self._recheck("sync", arrived)
            files.save_record(record, {"blocks": list(self.core.index.read(layout, blocks))})
        return self.changed

    def _write(self, command: str, plan: Callable[[Book, Draft], T]) -> tuple[T, Draft]:
        def planned(book: Book) -> tuple[T, Draft]:
            draft = Draft(book)
            return plan(book, draft), draft

        result, draft = self.read(planned)
        if draft:
            site = self.site
            site.writer.require_writable(site.layout.audit_file)
            losses.take_snapshots(site)
            self.changed += draft.write(site.layout, site.writer)
            audit.append(site.layout, self.core.scope, command, draft.events)
            self.removed += draft.removed
            self.core.warn(*draft.warnings)
            losses.take_snapshots(site, ours=True)
        return result, draft

    def mend(self, command: str) -> list[str]:
        joined = self.change(command, lambda book, draft: branching.mend(book, draft, Graph(book, self.core.warn)))
        self.recheck_arrivals()
        return joined

    def undo(self, step: int | None) -> Step:
        """The audit log is not taken back with the rest. It says that there was an undo."""
        branch, known = self.core.scope.branch, steps(self.site)
        chosen = next((one for one in known if one.id == step or (step is None and one.branch == branch)), None)
        if chosen is None and step is None and known:
            raise MemidxError(f"There is nothing to undo on the branch {branch}. `memidx undo --list` shows all steps.")
        if chosen is None or chosen.command in _STEPS_WITHOUT_ENTRIES:
            return undo(self.site, chosen.id if chosen else step)
        if chosen.command in ("fork", "merge"):
            self._require_no_orphans(chosen)

        def lines() -> dict[str, str]:
            return self.core.index.read(self.site.layout, lambda view: {r.id: r.line() for r in view.records.values()})

        before, undone = lines(), undo(self.site, chosen.id)
        if names := sorted({name for name, _ in before.items() ^ lines().items()}):
            audit.append(
                self.site.layout,
                self.core.scope,
                "undo",
                (audit.Event("undo", name, f"of {undone.command}") for name in names),
            )
            self.changed += undone.files
            self.sync()
        return undone

    def _require_no_orphans(self, step: Step) -> None:
        history = self.site.history
        change = next(op for op in history.journal.operations if op.id == step.id).changes[0]
        before, after = (history.fetch(copy) or b"" for copy in (change.before, change.after))
        before_text, after_text = decode(before).text, decode(after).text

        def check(view: View) -> None:
            for name, maker in view.branches.makers.items():
                later = (
                    r for r in view.records.values() if r.branch == name and r.id not in after_text and r.type != MARK
                )
                if maker.id in after_text and maker.id not in before_text and any(later):
                    raise MemidxError(
                        f"The branch {name} has entries, which would be left without it. Undo those first."
                    )

        self.core.index.read(self.site.layout, check)

    def sync(self) -> None:
        """The entry is stored by now, so a failure here must not look as if it were not."""
        if self.changed and (self.core.root / settings.FILE_NAME).exists() and not self.site.git.unfinished():
            try:
                self.changed += self.core.sync(self.site, "none")[0].changed
                if self.removed:  # The topic's summary may have been that text.
                    self.core.refresh(self.site.layout)
            except MemidxError as error:
                self.core.warn(f"{error} The entry is written, and the next sync will list it.")

    def forget(self, name: str) -> Forgotten:
        from indexer.entries.finding import duplicate
        from indexer.notes.record import Record
        from indexer.recall.store import Store
        from indexer.review.offering import withdraw
        from indexer.sync.purge import Purge
        from indexer.workspace import inbox, verifying

        site, core = self.site, self.core
        was = self.read(lambda book: changes.pick(book, name, None).written)
        kept = self.change("forget", lambda book, draft: changes.forget(book, draft, name)).id
        purge = Purge(kept, self.removed)
        self.sync()
        changed, self.changed = list(dict.fromkeys(self.changed)), []
        core.index.rebuild(site.layout)
        drop_local_vectors(core.root)
        core.refresh(site.layout)
        purge.copies(site.history)
        withdraw(site, purge.tells)
        with Store(site.layout, core.warn).lock():
            purge.conversations(site.history.folder)
        inbox.purge(core.root, purge.tells)
        verifying.purge(core, site.layout, was, purge.tells)
        site.writer.drop_displaced()

        def finish(book: Book) -> list[str]:
            book.uses.purge(kept, purge.tells)
            twins = (duplicate(book, Record(text, {})) for text in sorted(purge.texts))
            return sorted({f"{twin.row.path}:{twin.row.start_line}" for twin in twins if twin})

        return Forgotten(kept, changed, site.git.folder is not None, self.read(finish))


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
def opened(core: "Core", layout: Layout) -> Iterator[Desk]:
    if standing(core.root) == LEFT:
        raise MemidxError(f"{core.root}: memidx has left this workspace. Run `memidx init` to come back.")
    core.read(layout, lambda view: None)  # Before the lock: a first index can take long.
    with core.writing(layout) as site, _without_collection():
        desk = Desk(core, site)
        if desk.read(lambda book: core.scope.branch in book.view.branches.merged):
            core.warn(f"The branch {core.scope.branch} has been merged. What is added to it now needs another merge.")
        try:
            yield desk
        finally:
            desk.sync()
