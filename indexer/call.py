"""An open workspace, and one call to it. A use case gets the search index and the files from a `Call`.

The few that span several calls, such as `init`, `watch` and `review`, take the `OpenWorkspace`.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from indexer.adoption import require_settings_intact
from indexer.config.folders import state_folder
from indexer.errors import BusyError, MemidxError, readable_errors
from indexer.notes.branches import Scope
from indexer.notes.layout import Layout, load_layout
from indexer.places import SEMANTIC, SHORT_TERM
from indexer.search.index import SearchIndex
from indexer.search.meaning import Ask
from indexer.search.segments import DamagedIndex
from indexer.search.view import View
from indexer.storage.locks import patience
from indexer.text import secrets

if TYPE_CHECKING:
    from indexer.semantic.service import ModelService
    from indexer.workspace_files import WorkspaceFiles

P = ParamSpec("P")
T = TypeVar("T")


class OpenWorkspace:
    """What a process keeps of a workspace from one call to the next."""

    def __init__(self, root: Path, scope: Scope, progress: Callable[[int, int], None] | None = None) -> None:
        self.root = root
        self.scope = scope
        self.progress = progress
        self.index = SearchIndex(root, self.warn, progress)
        self.warnings: list[str] = []  # Of the latest call.
        self.model_service: ModelService | None = None  # Set if this process holds the model for recall by meaning.
        self.asks_watcher = True  # Whether the watcher's model may be asked instead.
        self._lock = threading.RLock()

    def warn(self, *messages: str) -> None:
        for message in messages:
            if message not in self.warnings:
                self.warnings.append(message)

    @contextmanager
    def call(self, adopting: bool = False) -> Iterator["Call"]:
        """One call from outside. The settings are read anew for each, since an exclusion must hold at once."""
        if not self._lock.acquire(timeout=patience(threading.TIMEOUT_MAX)):
            raise BusyError("Another thread is using this workspace. Try again in a moment.")
        try:
            with readable_errors():
                self.warnings = []
                call = Call(self, self._layout(adopting))
                try:
                    with secrets.allowing(call.layout.settings.not_secrets):
                        yield call
                except DamagedIndex:
                    # Outside a `read_only` function something may have been written, so it is not simply run again.
                    self.index.rebuild(call.layout)
                    raise MemidxError("The search index was damaged, and has been rebuilt. Try again.") from None
        finally:
            self._lock.release()

    def _layout(self, adopting: bool) -> Layout:
        if not self.root.is_dir():
            raise MemidxError(f"{self.root}: is not a folder. Check the path, or run `memidx init` to make one.")
        layout = load_layout(self.root)
        if not adopting:
            require_settings_intact(layout)
        return layout


class Call:
    """One call's settings, scope and warnings, with a view of the search index that holds until the next write."""

    def __init__(self, workspace: OpenWorkspace, layout: Layout) -> None:
        self.workspace = workspace
        self.root = workspace.root
        self.scope = workspace.scope
        self.warn = workspace.warn
        self.is_reading = False  # Inside a `read_only` function.
        self._layout = layout
        self._locked_files: WorkspaceFiles | None = None
        self._view: View | None = None
        self._writes_in_view = 0

    @property
    def layout(self) -> Layout:
        """The settings and the places of the files. They follow what this call writes to the settings."""
        return self._locked_files.layout if self._locked_files else self._layout

    @layout.setter
    def layout(self, layout: Layout) -> None:
        self._layout = layout
        if self._locked_files:
            self._locked_files.layout = layout
        self.drop_view()

    @property
    def state_folder(self) -> Path:
        return state_folder(self.root)

    def view(self) -> View:
        """The search index as the branch and namespace in use see it. Its warnings become the call's."""
        view = self.main_view()
        self.warn(*view.warnings)
        view.require_branches(self.scope.branch, *self.scope.also)
        return view.on(self.scope)

    def main_view(self) -> View:
        """The search index as the main branch sees it. Its `records` and `catalog` are those of every branch."""
        writes = self._locked_files.writer.writes if self._locked_files else 0
        if self._view is None or writes != self._writes_in_view:
            self._view, self._writes_in_view = self.workspace.index.view(self.layout), writes
        return self._view

    def drop_view(self) -> None:
        self._view = None

    @contextmanager
    def on_branch(self, branch: str, namespace: str = "") -> Iterator[None]:
        outer = self.scope
        self.scope = Scope(branch, (), outer.agent, namespace or outer.namespace)
        try:
            yield
        finally:
            self.scope = outer

    def files(self) -> "WorkspaceFiles":
        """The workspace's files, their history and git, for reading."""
        from indexer import workspace_files

        return self._locked_files or workspace_files.reading(self.layout, self.workspace.index.note_cache, self.warn)

    @contextmanager
    def writing(self, wait: float | None = None) -> Iterator["WorkspaceFiles"]:
        """The workspace's files, under the write lock. One `writing` may stand inside another."""
        from indexer import workspace_files

        assert not self.is_reading, "A read_only function may be run twice, so it must not write."
        if self._locked_files:
            yield self._locked_files
            return
        with workspace_files.writing(self.layout, self.workspace.index.note_cache, self.warn, wait) as files:
            self._locked_files = files
            self.drop_view()  # Whoever had the lock before us may have written.
            try:
                yield files
            finally:
                self._locked_files = None
                self.layout = files.layout

    @property
    def has_short_term_store(self) -> bool:
        """Whether short-term memory has ever been used here. Those who never use it load none of its code."""
        return os.path.exists(self.state_folder / SHORT_TERM)

    @property
    def ask_model(self) -> Ask | None:
        """What gives a text's nearness in meaning, or None if recall by meaning is off."""
        own = self.workspace.model_service
        if not (own or self.workspace.asks_watcher) or not os.path.exists(self.state_folder / SEMANTIC):
            return None
        from indexer.semantic.service import nearest

        return partial(nearest, self.root, own)


def read_only(function: Callable[Concatenate[Call, P], T]) -> Callable[Concatenate[Call, P], T]:
    """Marks a function that reads the search index and writes nothing. If the index fails it, it is run again.

    Damage shows only when a term or a passage is read, so whatever reads those belongs in such a function. It may
    come upon a damaged state file, which is then set aside: that is a repair, and a second run does not repeat it.
    """

    @wraps(function)
    def retried(call: Call, /, *args: P.args, **kwargs: P.kwargs) -> T:
        if call.is_reading:  # The outer function holds the failed view too, so it is the one to start over.
            return function(call, *args, **kwargs)
        call.is_reading = True
        failures = 0
        try:
            while True:
                try:
                    return function(call, *args, **kwargs)
                except DamagedIndex:
                    failures += 1
                    call.workspace.index.recover(call.layout, failures)
                    call.drop_view()
        finally:
            call.is_reading = False

    return retried
