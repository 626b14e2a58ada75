"""Whether an entry is stale. It is worked out on reading, so it shows at once and recovers by itself."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from indexer import clock
from indexer.entries.anchors import change_in
from indexer.entries.uses import Recheck, Uses
from indexer.notes.layout import Layout
from indexer.notes.record import Record

_FIELDS = frozenset(("rests", "expires", "cites", "url", "tool"))


class Doubt(NamedTuple):
    caveat: str
    cause: str  # The id of the entry where it starts.


class Freshness:
    def __init__(self, layout: Layout, uses: Uses, find: Callable[[str], Record | None]) -> None:
        self._layout, self._uses, self._find = layout, uses, find
        self._own: dict[str, str] = {}

    @cached_property
    def rechecks(self) -> dict[str, Recheck]:
        return self._uses.rechecks()

    def expires(self, record: Record) -> float | None:
        """Only a re-check moves it. Reading never does."""
        if not record.get("expires"):
            return None
        return max(clock.seconds(record.get("expires")), self.rechecks.get(record.id, Recheck()).expires)

    def own(self, record: Record) -> str:
        """Why this entry itself is stale, whatever it cites."""
        if record.id not in self._own:
            expires = self.expires(record)
            self._own[record.id] = (
                (record.get("rests") and change_in(self._layout, record))
                or self.rechecks.get(record.id, Recheck()).failure
                or ("its `expires` cannot be read" if expires == 0 else "")
                or (f"it expired at {clock.stamp(expires)}" if expires is not None and expires <= clock.now() else "")
            )
        return self._own[record.id]

    def doubt(self, record: Record) -> Doubt | None:
        if _FIELDS.isdisjoint(record.fields):
            return None
        if why := self.own(record):
            return Doubt(why, record.id)
        pending, seen = record.items("cites"), {record.id}
        while pending:
            if (name := pending.pop(0)) not in seen:
                seen.add(name)
                cited = self._find(name)
                why = "it is gone" if cited is None else self.own(cited) if cited.holds else f"it is {cited.status}"
                if why or cited is None:
                    return Doubt(f"it rests on {name}, and {why}", name)
                pending += cited.items("cites")
        return None
