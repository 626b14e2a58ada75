"""The search index of one workspace: always fresh, shared between processes, rebuilt when damaged."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from indexer.config.folders import cache_folder, make_private
from indexer.errors import MemidxError, describe
from indexer.notes.layout import Layout
from indexer.notes.scan import Scan, scan
from indexer.search.catalog import Catalog, load_catalog
from indexer.search.segments import DamagedIndex, Segments
from indexer.search.view import View
from indexer.storage.locks import locked

if TYPE_CHECKING:
    from indexer.notes.note_cache import NoteCache

T = TypeVar("T")
_WAIT_FOR_INDEXING = 60.0


class SearchIndex:
    def __init__(
        self,
        root: Path,
        note_cache: Callable[[], "NoteCache"],
        warn: Callable[[str], None],
        progress: Callable[[int, int], None],
    ) -> None:
        self._home = cache_folder(root)
        self._note_cache, self._warn, self._progress = note_cache, warn, progress
        self._view: View | None = None
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def read(self, layout: Layout, use: Callable[[View], T]) -> T:
        """Call a function with a fresh view. It is called again if the index fails it, so it must not write."""
        # The first failure may only be another process merging segments away.
        for rebuild in (False, False, True):
            try:
                return use(self._fresh(layout, rebuild))
            except DamagedIndex:
                self._view = None
        raise MemidxError(f"{self._home}: the search index cannot be read even after a rebuild. Check that disk.")

    def rebuild(self, layout: Layout) -> None:
        """A deleted document lingers in its segment, and a forgotten one must not."""
        self._fresh(layout, rebuild=True)

    def discard(self) -> None:
        import shutil

        self._view = None
        shutil.rmtree(self._folder, ignore_errors=True)

    def _fresh(self, layout: Layout, rebuild: bool) -> View:
        found = scan(layout)
        view = self._view
        if rebuild or not (view and _is_current(view.catalog, layout, found)):
            catalog = None if rebuild or view else load_catalog(self._folder, layout.settings.block_chars)
            if catalog and _is_current(catalog, layout, found):
                view = View(catalog, Segments(self._folder, catalog.generation))
            else:
                view = self._update(layout, rebuild)
            self._view = view
        view.follow(layout.settings.review)
        view.warnings = found.warnings + [text for record in view.catalog.notes.values() for text in record.warnings]
        return view

    @property
    def _folder(self) -> Path:
        return self._home / "index"

    def _update(self, layout: Layout, rebuild: bool) -> View:
        try:
            return self._update_here(layout, rebuild)
        except OSError as error:
            if self._scratch:
                raise
            self._warn(f"{describe(error)} Until then the search index is built anew for each command.")
            self._scratch = tempfile.TemporaryDirectory(prefix="memidx-")
            self._home, self._view = Path(self._scratch.name), None
            return self._update_here(layout, rebuild)

    def _update_here(self, layout: Layout, rebuild: bool) -> View:
        from indexer.search.update import remove_all_but, update

        with locked(self._home / "index.lock", _WAIT_FOR_INDEXING, "building the search index"):
            folder, note_cache, limit = make_private(self._folder), self._note_cache(), layout.settings.block_chars
            found = scan(layout)  # Again, as time may have passed waiting for the lock.
            old = None if rebuild else load_catalog(folder, limit, self._view.catalog if self._view else None)
            changed = {
                path: note_cache.load(layout, path, signature)
                for path, signature in found.files.items()
                if not old or path not in old.notes or old.notes[path].signature != signature
            }
            withdrawn = {*found.excluded, *(path for path, loaded in changed.items() if loaded.note.private)}
            # A deleted document lingers in its segment, and a note made private must not.
            if old is None or (withdrawn and any(row and row.path in withdrawn for row in old.rows)):
                remove_all_but(folder, set())
                old = Catalog(limit)
                changed = {path: note_cache.load(layout, path, signature) for path, signature in found.files.items()}
            note_cache.forget_all_but(found)
            gone = old.notes.keys() - found.files.keys()
            catalog = update(folder, old, Segments(folder, old.generation), changed, gone, self._progress)
            if self._view and self._view.catalog.whoosh_files == catalog.whoosh_files:
                self._view.catalog = catalog  # Only signatures changed, so its caches still hold.
                return self._view
            return View(catalog, Segments(folder, catalog.generation))


def _is_current(catalog: Catalog, layout: Layout, found: Scan) -> bool:
    return catalog.block_chars == layout.settings.block_chars and found.files == {
        path: record.signature for path, record in catalog.notes.items()
    }
