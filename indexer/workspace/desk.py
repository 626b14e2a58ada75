"""The one path by which entries change: lock, plan against the index, splice, snapshot, sync."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, TypeVar

from indexer.config import settings
from indexer.entries import changes
from indexer.entries.book import Book
from indexer.entries.draft import Draft
from indexer.entries.model import Forgotten
from indexer.errors import MemidxError
from indexer.notes.layout import Layout
from indexer.storage.standing import LEFT, standing
from indexer.sync import losses
from indexer.sync.site import Site

if TYPE_CHECKING:
    from indexer.workspace.core import Core

T = TypeVar("T")
COMMANDS = ("add", "update", "success", "supersede", "correct", "import", "extract")  # As steps of `undo`.


class Desk:
    def __init__(self, core: "Core", site: Site, changed: Iterable[str] = ()) -> None:
        self.core, self.site, self.changed = core, site, list(changed)
        self.removed: list[str] = []

    def read(self, use: Callable[[Book], T]) -> T:
        return self.core.book(self.site.layout, use)

    def change(self, command: str, plan: Callable[[Book, Draft], T]) -> T:
        """A command with a name is a step of `undo`."""

        def planned(book: Book) -> tuple[T, Draft]:
            draft = Draft()
            return plan(book, draft), draft

        result, draft = self.read(planned)
        if draft:
            losses.take_snapshots(self.site)
            with self.site.history.operation(command) if command else nullcontext():
                self.changed += draft.write(self.site.layout, self.site.writer)
            self.removed += draft.removed
            losses.take_snapshots(self.site, ours=True)
        return result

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
        kept = self.change("", lambda book, draft: changes.forget(book, draft, name)).id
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
