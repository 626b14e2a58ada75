"""The part of `Workspace` that deals with branches."""

from typing import TYPE_CHECKING

from indexer.call import Core

if TYPE_CHECKING:
    from indexer.entries.model import Added, Entry
    from indexer.entries.reader import EntryReader
    from indexer.timeline.graph import Fault
    from indexer.timeline.showing import Change, Timeline


class TimelineCalls:
    _core: Core

    def timeline(self) -> "Timeline":
        """What the branch in use has lived, from the origin to now."""
        from indexer.timeline.showing import timeline

        with self._core.call() as layout:
            return self._core.reader(layout, timeline)

    def timeline_mermaid(self) -> str:
        """Every branch, with its forks, merges, relations and conflicts, as a Mermaid chart."""
        from indexer.timeline.graph import Graph
        from indexer.timeline.showing import mermaid

        with self._core.call() as layout:
            return self._core.reader(layout, lambda reader: mermaid(Graph(reader, self._core.warn)))

    def fork(self, *branches: str, reason: str) -> "Entry":
        """Make branches from the one in use, which can go on too."""
        from indexer.entries import transaction
        from indexer.timeline.branching import fork

        with self._core.call() as layout, transaction.opened(self._core, layout) as at:
            node = at.change("fork", lambda reader, draft: fork(reader, draft, branches, reason), branches)
            return at.read(lambda reader: reader.entry(reader.resolve(node.id)))

    def merge(self, *branches: str, into: str, reason: str) -> "Added":
        """Tell a new or existing branch what these have lived. What it does not trust is in `conflicts`."""
        from indexer.entries import transaction, trust
        from indexer.entries.model import Added
        from indexer.notes.record import UNTRUSTED
        from indexer.timeline.branching import known_before, merge

        def marked(reader: "EntryReader") -> set[str]:
            return {mark.get("of") for mark in reader.view.branches.marks if mark.get("at") > node.get("at")}

        core = self._core
        with core.call() as layout, transaction.opened(core, layout) as at, at.step("merge", (branches, into)):
            node = at.change("merge", lambda reader, draft: merge(reader, draft, branches, into, reason))
            with core.on_branch(into):
                known = at.read(lambda reader: known_before(reader, node))
                at.change("merge", lambda reader, draft: trust.check_merged(reader, draft, known))
                doubted = at.read(
                    lambda reader: reader.entries(
                        h
                        for h in reader.all()
                        if h.record.status == UNTRUSTED and h.id not in known and h.id in marked(reader)
                    )
                )
                return Added(**vars(at.read(lambda reader: reader.entry(reader.resolve(node.id)))), conflicts=doubted)

    def check_timeline(self) -> "list[Fault]":
        from indexer.timeline.graph import Graph

        with self._core.call() as layout:
            return self._core.reader(layout, lambda reader: Graph(reader, self._core.warn).faults())

    def mend_timeline(self) -> list[str]:
        """Join what two clones added to one branch. Returns those branches."""
        from indexer.entries import transaction

        with self._core.call() as layout, transaction.opened(self._core, layout) as at:
            return at.mend("mend")

    def audit(self, id: str | None = None) -> "list[Change]":
        """Every change to entries and branches, oldest first, or those to the entry whose id starts so."""
        from indexer.timeline.showing import changes

        with self._core.call() as layout:
            found = self._core.reader(layout, lambda reader: changes(reader, self._core.warn))
            return [change for change in found if change.id.startswith((id or "").lower())]
