"""The one path by which entries change: lock, plan against the index, splice, snapshot, sync."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, TypeVar

from indexer.config import settings
from indexer.entries import audit, changes, trust
from indexer.entries.book import Book
from indexer.entries.draft import Draft
from indexer.entries.model import Forgotten
from indexer.errors import MemidxError
from indexer.notes.layout import Layout
from indexer.storage.standing import LEFT, standing
from indexer.sync import losses
from indexer.sync.site import Site
from indexer.sync.undo import Step, steps, undo
from indexer.timeline import branching
from indexer.timeline.graph import Graph

if TYPE_CHECKING:
    from indexer.workspace.core import Core

T = TypeVar("T")
_STEPS_WITHOUT_ENTRIES = ("init", "sync", "restore", "eject", "pin")


class Desk:
    def __init__(self, core: "Core", site: Site) -> None:
        self.core, self.site = core, site
        self.changed: list[str] = []
        self.removed: list[str] = []

    def read(self, use: Callable[[Book], T]) -> T:
        return self.core.book(self.site.layout, use)

    def change(self, command: str, plan: Callable[[Book, Draft], T]) -> T:
        """Each is a step of `undo`, but for `forget`."""
        with nullcontext() if command == "forget" else self.site.history.operation(command):
            result, draft = self._write(command, plan)
            if draft and any("from" in record.fields for record in draft.book.view.seen.values()):
                changed = {event.id for event in draft.events} | {rewrite.held.row.id for rewrite in draft.rewrites}
                self._write(command, lambda book, second: trust.recheck(book, second, changed))
        return result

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
        return self.change(command, lambda book, draft: branching.mend(book, draft, Graph(book, self.core.warn)))

    def undo(self, step: int | None) -> Step:
        """The audit log is not taken back with the rest. It says that there was an undo."""
        chosen = next((known for known in steps(self.site) if step in (None, known.id)), None)
        if chosen is None or chosen.command in _STEPS_WITHOUT_ENTRIES:
            return undo(self.site, step)

        def lines() -> dict[str, str]:
            return self.core.index.read(self.site.layout, lambda view: {r.id: r.line() for r in view.records.values()})

        before, undone = lines(), undo(self.site, step)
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
        from indexer.workspace import inbox

        site, core = self.site, self.core
        kept = self.change("forget", lambda book, draft: changes.forget(book, draft, name)).id
        purge = Purge(kept, self.removed)
        self.sync()
        changed, self.changed = list(dict.fromkeys(self.changed)), []
        core.index.rebuild(site.layout)
        core.refresh(site.layout)
        purge.copies(site.history)
        withdraw(site, purge.tells)
        with Store(site.layout, core.warn).lock():
            purge.conversations(site.history.folder)
        inbox.purge(core.root, purge.tells)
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
        try:
            yield desk
        finally:
            desk.sync()
