"""The part of `Workspace` that deals with verified memory and the cache."""

from typing import TYPE_CHECKING, Any

from indexer.call import Core
from indexer.notes.branches import DEFAULT_SESSION

if TYPE_CHECKING:
    from indexer.cache.cache import Cache
    from indexer.verify.judging import Ruling
    from indexer.verify.rechecking import Rechecked
    from indexer.verify.staging import Staged


class VerifyCalls:
    _core: Core

    @property
    def cache(self) -> "Cache":
        """Tiers of cache for tool results, in this workspace's namespace."""
        from indexer.cache.cache import Cache
        from indexer.cache.long_term import CachedMemory

        with self._core.call():
            self._core.cache = self._core.cache or Cache(CachedMemory(self._core))
            return self._core.cache

    def stage(
        self, type: str, content: str, *, session: str = DEFAULT_SESSION, turn: str = "", **details: Any
    ) -> "Staged":
        """Put an unchecked result into short-term memory. Nothing there is searched or recalled."""
        from indexer.verify import staging

        with self._core.call() as layout:
            return staging.stage(self._core, layout, staging.slot_of(self._core, session, turn), type, content, details)

    def staged(self, *, session: str = DEFAULT_SESSION, turn: str = "") -> "list[Staged]":
        from indexer.verify import staging

        with self._core.call() as layout:
            items = staging.short_term_of(self._core, layout).items(staging.slot_of(self._core, session, turn))
            return list(map(staging.described, items.values()))

    def verify(self, *ids: str, session: str = DEFAULT_SESSION, turn: str = "") -> "list[Ruling]":
        """Put staged results to the gate, after what they cite. Without ids, all of this turn's."""
        from indexer.verify import staging

        with self._core.call() as layout:
            return staging.verify(self._core, layout, staging.slot_of(self._core, session, turn), ids)

    def end_turn(self, *, session: str = DEFAULT_SESSION, turn: str = "") -> "list[Ruling]":
        """Put the summaries and decisions to the gate, with what they cite. The rest expires."""
        from indexer.verify import staging

        with self._core.call() as layout:
            return staging.end_turn(self._core, layout, staging.slot_of(self._core, session, turn))

    def revalidate(self, *ids: str) -> "list[Rechecked]":
        """Re-check these entries at their sources, or else those that are due, nearly due or stale."""
        from indexer.cache.revalidating import revalidate

        return revalidate(self._core, self.cache, list(ids))
