"""Whether an entry is stale. It is worked out on reading, so it shows at once and recovers by itself."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from indexer import clock
from indexer.entries.anchors import change_in
from indexer.entries.uses import Recheck, Uses
from indexer.notes.layout import Layout
from indexer.notes.record import Record

# An entry that has none of these cannot go stale.
_PERISHABLE_KEYS = frozenset(
    field.key for field in (Record.rests_on, Record.expires_at, Record.cites, Record.source_url, Record.tool)
)


class Doubt(NamedTuple):
    """Why an entry is stale."""

    caveat: str
    cause: str  # The id of the entry that went stale first: itself, or one beneath it.


class Freshness:
    """Judges the entries of one view. `find` gives a cited entry by its id, or None if that is not seen."""

    def __init__(self, layout: Layout, uses: Uses, find: Callable[[str], Record | None]) -> None:
        self._layout, self._uses, self._find = layout, uses, find
        self._own_caveats: dict[str, str] = {}

    @cached_property
    def _rechecks(self) -> dict[str, Recheck]:
        return self._uses.rechecks()

    def last_recheck(self, record: Record) -> Recheck:
        return self._rechecks.get(record.id, Recheck())

    def expires(self, record: Record) -> float | None:
        """When an entry expires, or None if it never does. A re-check puts that off, and reading it does not."""
        if not record.expires_at:
            return None
        return max(clock.seconds(record.expires_at), self.last_recheck(record).expires)

    def own_caveat(self, record: Record) -> str:
        """Why an entry itself is stale, whatever it cites. Empty if it is not."""
        if record.id not in self._own_caveats:
            self._own_caveats[record.id] = self._find_own_caveat(record)
        return self._own_caveats[record.id]

    def _find_own_caveat(self, record: Record) -> str:
        if record.rests_on and (change := change_in(self._layout, record)):
            return change
        if failure := self.last_recheck(record).failure:
            return failure
        expires = self.expires(record)
        if expires == 0:
            return "its `expires` cannot be read"
        if expires is not None and expires <= clock.now():
            return f"it expired at {clock.stamp(expires)}"
        return ""

    def doubt(self, record: Record) -> Doubt | None:
        """Why an entry is stale, by itself or through the nearest one beneath it. None if it is fresh."""
        if _PERISHABLE_KEYS.isdisjoint(record.fields):
            return None
        if why := self.own_caveat(record):
            return Doubt(why, record.id)
        pending = record.cites
        seen = {record.id}
        while pending:
            name = pending.pop(0)
            if name in seen:
                continue
            seen.add(name)
            cited = self._find(name)
            if cited is None:
                return Doubt(f"it rests on {name}, and it is gone", name)
            why = self.own_caveat(cited) if cited.holds else f"it is {cited.status}"
            if why:
                return Doubt(f"it rests on {name}, and {why}", name)
            pending += cited.cites
        return None
