"""The part of `Workspace` that deals with verified memory and the cache."""

from typing import TYPE_CHECKING, Any

from indexer.notes.branches import DEFAULT_SESSION
from indexer.workspace.core import Core

if TYPE_CHECKING:
    from indexer.cache.cache import Cache
    from indexer.verify.judging import Ruling
    from indexer.verify.rechecking import Rechecked
    from indexer.workspace.verifying import Staged


class VerifyCalls:
    _core: Core

    @property
    def cache(self) -> "Cache":
        """Tiers of cache for tool results, in this workspace's namespace."""
        from indexer.cache.cache import Cache
        from indexer.workspace.cached_memory import CachedMemory

        with self._core.call():
            self._core.cache = self._core.cache or Cache(CachedMemory(self._core))
            return self._core.cache

    def stage(
        self, type: str, content: str, *, session: str = DEFAULT_SESSION, turn: str = "", **details: Any
    ) -> "Staged":
        """Put an unchecked result into short-term memory. Nothing there is searched or recalled."""
        from indexer.workspace import verifying

        with self._core.call() as layout:
            return verifying.stage(
                self._core, layout, verifying.slot_of(self._core, session, turn), type, content, details
            )

    def staged(self, *, session: str = DEFAULT_SESSION, turn: str = "") -> "list[Staged]":
        from indexer.workspace import verifying

        with self._core.call() as layout:
            items = verifying.short_term_of(self._core, layout).items(verifying.slot_of(self._core, session, turn))
            return list(map(verifying.described, items.values()))

    def verify(self, *ids: str, session: str = DEFAULT_SESSION, turn: str = "") -> "list[Ruling]":
        """Put staged results to the gate, after what they cite. Without ids, all of this turn's."""
        from indexer.workspace import verifying

        with self._core.call() as layout:
            return verifying.verify(self._core, layout, verifying.slot_of(self._core, session, turn), ids)

    def end_turn(self, *, session: str = DEFAULT_SESSION, turn: str = "") -> "list[Ruling]":
        """Put the summaries and decisions to the gate, with what they cite. The rest expires."""
        from indexer.workspace import verifying

        with self._core.call() as layout:
            return verifying.end_turn(self._core, layout, verifying.slot_of(self._core, session, turn))

    def revalidate(self, *ids: str) -> "list[Rechecked]":
        """Re-check these entries at their sources, or else those that are due, nearly due or stale."""
        from indexer.workspace.revalidating import revalidate

        return revalidate(self._core, self.cache, list(ids))
