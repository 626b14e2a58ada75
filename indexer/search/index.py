"""The search index of one workspace: always fresh, shared between processes, rebuilt when damaged."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.collector import without_collection
from indexer.config.folders import cache_folder, make_private
from indexer.errors import BusyError, MemidxError, describe
from indexer.notes.layout import Layout
from indexer.notes.scan import Scan, scan
from indexer.search.catalog import FILES_OF_SYNC, Catalog, load_catalog
from indexer.search.segments import DamagedIndex, Segments
from indexer.search.view import View
from indexer.storage.locks import is_impatient, locked

if TYPE_CHECKING:
    from indexer.notes.note_cache import NoteCache

_WAIT_FOR_INDEXING = 60.0
_BYTES_A_PROMPT_WAITS_FOR = 500_000  # Of changed notes, which have to be parsed again.


class SearchIndex:
    def __init__(self, root: Path, warn: Callable[[str], None], progress: Callable[[int, int], None] | None) -> None:
        self._home = cache_folder(root)
        self._warn = warn
        self._progress = progress or (lambda done, total: None)
        self._view: View | None = None
        self.was_behind = False  # Whether a prompt has been answered without the latest edits.
        self._temporary_home: tempfile.TemporaryDirectory[str] | None = None

    @cached_property
    def note_cache(self) -> "NoteCache":
        """The parsed notes, which a sync shares. An index that is up to date does not even load the parser."""
        from indexer.notes.note_cache import NoteCache

        return NoteCache()

    def view(self, layout: Layout) -> View:
        """The index of the notes as they are now. Reading from it may still raise `DamagedIndex`: see `recover`."""
        failures = 0
        while True:
            try:
                return self._current_view(layout, rebuild=False)
            except DamagedIndex:
                failures += 1
                self.recover(layout, failures)

    def recover(self, layout: Layout, failures: int) -> None:
        """Get ready for another try, after so many `DamagedIndex` in a row. Raises if nothing is left to try."""
        self._view = None  # The first failure may only be another process merging segments away.
        if failures == 2:
            self.rebuild(layout)
        elif failures > 2:
            raise self._unreadable()

    def rebuild(self, layout: Layout) -> None:
        """Index every note anew. An update leaves a deleted document in its segment, and this does not."""
        try:
            self._current_view(layout, rebuild=True)
        except DamagedIndex:
            raise self._unreadable() from None

    def _unreadable(self) -> MemidxError:
        return MemidxError(f"{self._home}: the search index cannot be read even after a rebuild. Check that disk.")

    def discard(self) -> None:
        import shutil

        self._view = None
        shutil.rmtree(self._folder, ignore_errors=True)

    def _current_view(self, layout: Layout, rebuild: bool) -> View:
        found = scan(layout)
        view = self._update(layout, rebuild=True) if rebuild else self._latest_view(layout, found)
        if not view.catalog.is_behind:
            self._view = view
        view.follow(layout.settings.review)
        view.warnings = found.warnings + [text for record in view.catalog.notes.values() for text in record.warnings]
        view.warnings += view.catalog.cues.warnings
        return view

    def _latest_view(self, layout: Layout, found: Scan) -> View:
        """The view that this process has, or one of the index on disk, or else one that is brought up to date."""
        if self._view and _is_current(self._view.catalog, layout, found):
            return self._view
        old = load_catalog(self._folder, layout.settings.parsing, self._view.catalog if self._view else None)
        if old and not self._view and _is_current(old, layout, found):
            return View(old, Segments(self._folder, old.generation))
        if old and is_impatient():
            return self._view_for_a_prompt(old, layout, found)
        return self._update(layout, rebuild=False, known=old)

    def _view_for_a_prompt(self, old: Catalog, layout: Layout, found: Scan) -> View:
        """A view that is quick to get, if need be without the latest edits."""
        from indexer.search.behind import bytes_to_read, still_true

        if bytes_to_read(old, layout, found) < _BYTES_A_PROMPT_WAITS_FOR:
            with suppress(BusyError):
                return self._update(layout, rebuild=False, known=old)
        self.was_behind = True
        return View(still_true(old, layout, found), Segments(self._folder, old.generation))

    @property
    def _folder(self) -> Path:
        return self._home / "index"

    def _update(self, layout: Layout, rebuild: bool, known: Catalog | None = None) -> View:
        """Bring the index up to date. If the cache folder cannot be written, a temporary one takes its place.

        `known` is a catalog that has just been read, which need not be parsed again if its file is unchanged.
        """
        try:
            return self._update_under_lock(layout, rebuild, known)
        except OSError as error:
            if self._temporary_home:
                raise
            self._warn(f"{describe(error)} Until then the search index is built anew for each command.")
            self._temporary_home = tempfile.TemporaryDirectory(prefix="memidx-")
            self._home = Path(self._temporary_home.name)
            self._view = None
            return self._update_under_lock(layout, rebuild, None)

    def _update_under_lock(self, layout: Layout, rebuild: bool, known: Catalog | None) -> View:
        from indexer.search.saved_cues import SavedCues
        from indexer.search.update import remove_all_but, update

        with locked(self._home / "index.lock", _WAIT_FOR_INDEXING, "building the search index"), without_collection():
            folder = make_private(self._folder)
            note_cache = self.note_cache
            parsing = layout.settings.parsing
            found = scan(layout)  # Again, as time may have passed waiting for the lock.
            old = None if rebuild else load_catalog(folder, parsing, known)
            changed = {
                path: note_cache.load(layout, path, signature)
                for path, signature in found.files.items()
                if not old or path not in old.notes or old.notes[path].signature != signature
            }
            withdrawn = {*found.excluded, *(path for path, loaded in changed.items() if loaded.note.private)}
            # A deleted document lingers in its segment, and a note made private must not.
            if old is None or (withdrawn and any(row and row.path in withdrawn for row in old.rows)):
                remove_all_but(folder, set() if rebuild or withdrawn else {*FILES_OF_SYNC})
                old = Catalog(parsing)
                changed = {path: note_cache.load(layout, path, signature) for path, signature in found.files.items()}
            note_cache.forget_all_but(found)
            gone = old.notes.keys() - found.files.keys()
            cues = SavedCues(layout, found)
            catalog = update(folder, old, Segments(folder, old.generation), changed, gone, cues, self._progress)
            if self._view and self._view.catalog.whoosh_files == catalog.whoosh_files:
                self._view.catalog = catalog  # Only signatures changed, so its caches still hold.
                return self._view
            return View(catalog, Segments(folder, catalog.generation))


def _is_current(catalog: Catalog, layout: Layout, found: Scan) -> bool:
    indexed = {path: record.signature for path, record in catalog.notes.items()}
    is_unchanged = found.files == indexed and found.cue_files == catalog.cues.signatures
    return is_unchanged and catalog.parsing == layout.settings.parsing
