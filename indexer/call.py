"""The parts of one open workspace, made when first needed and kept for the life of the process."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from indexer.adoption import ADOPTED, standing
from indexer.config.folders import state_folder
from indexer.config.settings import FILE_NAME, Settings
from indexer.errors import BusyError, MemidxError, readable_errors
from indexer.notes.branches import DEFAULT_NAMESPACE, Scope
from indexer.notes.layout import Layout, load_layout
from indexer.notes.record import MAIN
from indexer.places import SEMANTIC, SHORT_TERM
from indexer.recall.ledger import Ledger
from indexer.recall.results import CurrentTopic
from indexer.recall.store import Store
from indexer.recall.topic_file import summary_lines
from indexer.recall.turn import Conversation
from indexer.search.hits import Hit
from indexer.search.index import SearchIndex
from indexer.search.meaning import Ask
from indexer.search.view import View
from indexer.storage.locks import patience

if TYPE_CHECKING:
    from indexer.cache.cache import Cache
    from indexer.entries.reader import EntryReader
    from indexer.notes.note_cache import NoteCache
    from indexer.semantic.service import ModelService
    from indexer.sync.plan import Moves, Plan
    from indexer.sync.run import SyncReport
    from indexer.workspace_files import WorkspaceFiles

T = TypeVar("T")
_WAIT_TO_WRITE_SUMMARY = 0.2


class Core:
    def __init__(self, root: Path, progress: Callable[[int, int], None], scope: Scope) -> None:
        self.root, self.scope = root, scope
        self._lock = threading.RLock()
        self.warnings: list[str] = []
        self.cache: Cache | None = None
        self.holder: ModelService | None = None
        self.asks_watcher = True
        self.progress = progress
        self.index = SearchIndex(root, lambda: self.note_cache, self.warn, progress)

    @cached_property
    def note_cache(self) -> "NoteCache":
        from indexer.notes.note_cache import NoteCache

        return NoteCache()

    def warn(self, *messages: str) -> None:
        self.warnings += [message for message in dict.fromkeys(messages) if message not in self.warnings]

    @contextmanager
    def call(self, adopting: bool = False) -> Iterator[Layout]:
        """One call from outside. The settings are read anew for each, since an exclusion must hold at once."""
        if not self._lock.acquire(timeout=patience(threading.TIMEOUT_MAX)):
            raise BusyError("Another thread is using this workspace. Try again in a moment.")
        with ExitStack() as stack, readable_errors():
            stack.callback(self._lock.release)
            self.warnings = []
            if not self.root.is_dir():
                raise MemidxError(f"{self.root}: is not a folder. Check the path, or run `memidx init` to make one.")
            layout = load_layout(self.root)
            # An editor empties a file while saving it, and the defaults would expose excluded notes.
            if not adopting and layout.settings == Settings() and standing(self.root) == ADOPTED:
                raise MemidxError(
                    f"{FILE_NAME}: is missing or empty, so nothing is read. Get it from git, or run `memidx init`."
                )
            yield layout

    def read(self, layout: Layout, use: Callable[[View], T]) -> T:
        def with_warnings(view: View) -> T:
            self.warn(*view.warnings)
            view.require_branches(self.scope.branch, *self.scope.also)
            return use(view.on(self.scope))

        return self.index.read(layout, with_warnings)

    @contextmanager
    def on_branch(self, branch: str, namespace: str = "") -> Iterator[None]:
        """Only inside a call, whose lock keeps other threads out."""
        outer, self.scope = self.scope, Scope(branch, (), self.scope.agent, namespace or self.scope.namespace)
        try:
            yield
        finally:
            self.scope = outer

    @property
    def has_staged(self) -> bool:
        """Whether short-term memory has ever been used here. Those who never use it load none of it."""
        return os.path.exists(state_folder(self.root) / SHORT_TERM)

    @property
    def ask(self) -> Ask | None:
        """For nearness in meaning, if that is switched on."""
        if not (self.holder or self.asks_watcher) or not os.path.exists(state_folder(self.root) / SEMANTIC):
            return None
        from indexer.semantic.service import nearest

        return partial(nearest, self)

    def warn_of_losses(self, layout: Layout) -> None:
        """For an empty answer, which a wiped file may explain."""
        from indexer.sync.losses import open_losses

        with suppress(OSError, MemidxError):
            self.warn(*map(str, open_losses(self.reading(layout))))

    def explain_no_hits(self, layout: Layout) -> None:
        from indexer.semantic.service import status

        self.warn_of_losses(layout)
        with suppress(OSError, MemidxError):
            if self.asks_watcher and (semantic := status(self)).detail:
                self.warn(f"Recall by meaning: {semantic.state}. {semantic.detail}")

    def store(self, layout: Layout) -> Store:
        return Store(layout, self.warn, self.scope.apart)

    def converse(self, layout: Layout, session: str | None, use: Callable[[Conversation], T]) -> T:
        store = self.store(layout)

        def in_conversation(view: View) -> T:
            reader = self.book_of(layout, view) if view.records or view.told_notes else None
            named = session if session is None else f"{self.scope.apart}{session}"
            return use(Conversation(store, view, named, lambda: self.show_topic(layout), reader, self.ask))

        return self.read(layout, in_conversation)

    def book_of(self, layout: Layout, view: View) -> "EntryReader":
        from indexer.entries.reader import EntryReader
        from indexer.entries.uses import Uses

        return EntryReader(
            layout, view, Uses(state_folder(self.root), self.warn), view.scope._replace(agent=self.scope.agent)
        )

    def reader(self, layout: Layout, use: "Callable[[EntryReader], T]") -> T:
        return self.read(layout, lambda view: use(self.book_of(layout, view)))

    def labelled(self, layout: Layout, view: View, hits: list[Hit]) -> list[Hit]:
        return list(map(self.book_of(layout, view).labelled, hits)) if view.records or view.told_notes else hits

    def ledger(self, layout: Layout, use: Callable[[Ledger], T]) -> T:
        """With the state of the session that spoke last."""
        store = self.store(layout)
        return self.read(layout, lambda view: use(Ledger(store, view, None)))

    def reading(self, layout: Layout) -> "WorkspaceFiles":
        from indexer import workspace_files

        return workspace_files.reading(layout, self.note_cache, self.warn)

    def writing(self, layout: Layout, wait: float | None = None) -> AbstractContextManager["WorkspaceFiles"]:
        from indexer import workspace_files

        return workspace_files.writing(
            layout, self.note_cache, self.warn, workspace_files.WAIT_FOR_LOCK if wait is None else wait
        )

    def summary(self, layout: Layout) -> list[str]:
        current = Store(layout, self.warn).topic() if layout.settings.summary_in_index else CurrentTopic()
        return summary_lines(current, layout.settings.language)

    def show_topic(self, layout: Layout) -> None:
        """Copy a new topic to the top of MEMORY.md, if that is wanted. When busy, the sync at work will do it."""
        if layout.settings.summary_in_index and layout.kind != "hermes":
            with suppress(BusyError), self.writing(layout, _WAIT_TO_WRITE_SUMMARY) as files:
                if not files.git.unfinished():
                    self.sync(files, "none")

    def sync(self, files: "WorkspaceFiles", moves: "Moves") -> tuple["SyncReport", "Plan"]:
        from indexer.sync.run import sync

        report, plan = sync(files, moves, self.summary(files.layout))
        self.warn(*report.warnings)
        return report, plan

    def refresh(self, layout: Layout) -> None:
        """Update the search index, and take out of the turn files what is no longer in the notes."""
        store = Store(layout, self.warn)

        def tidy(view: View) -> None:
            if (layout.root / layout.state_file).exists() and Ledger(store, view, None).names_what_is_gone:
                with store.lock():
                    if Ledger(store, view, None).save():
                        self.show_topic(layout)

        with self.on_branch(MAIN, DEFAULT_NAMESPACE):
            self.read(layout, tidy)
