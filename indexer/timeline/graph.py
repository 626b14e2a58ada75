"""The graph of self memories, and the check of its rules. All of it takes time in proportion to the entries."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from indexer import clock
from indexer.entries import audit
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.notes.record import FORK, JOIN, MAIN, MARK, MERGE, ORIGIN

UNRECORDED_FORK = "unrecorded fork"


@dataclass(frozen=True)
class Fault:
    kind: str
    path: str
    line: int
    id: str
    detail: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.kind}: {self.detail}"


def _fault(kind: str, stored: StoredEntry, detail: str) -> Fault:
    return Fault(kind, stored.row.path, stored.row.start_line, stored.id, detail)


class Graph:
    def __init__(self, reader: EntryReader, warn: Callable[[str], None]) -> None:
        self.reader, self._warn = reader, warn
        self.entries = {name: reader.as_written(numbers[0]) for name, numbers in reader.versions.items()}
        self.before = {
            name: self._before(stored) for name, stored in self.entries.items() if stored.record.get("after")
        }

    @cached_property
    def _logged(self) -> dict[str, str]:
        """Every id that the audit log knows, with what came before it."""
        events = [logged.event for logged in audit.read(self.reader.layout, self._warn)]
        return {**{event.id: "" for event in events}, **{event.id: event.after for event in events if event.after}}

    def _before(self, stored: StoredEntry) -> list[str]:
        names = stored.record.items("after")
        if all(name in self.entries or name == ORIGIN for name in names):
            return names
        return audit.bridged(names, self.entries.__contains__, self._logged)

    def heads(self) -> dict[str, list[StoredEntry]]:
        """By branch, the entries that nothing on that branch follows."""
        followed = {
            (self.entries[name].record.branch, earlier) for name, names in self.before.items() for earlier in names
        }
        heads = defaultdict(list)
        for stored in map(self.entries.__getitem__, self.before):
            if (stored.record.branch, stored.id) not in followed:
                heads[stored.record.branch].append(stored)
        return dict(heads)

    def faults(self) -> list[Fault]:
        successors = {
            name: [stored.record.get("superseded_by")] for name, stored in self.entries.items() if stored.record.struck
        }
        faults = [
            fault for stored in self.entries.values() for fault in (*self._references(stored), *self._links(stored))
        ]
        for field, links in (("after", self.before), ("superseded_by", successors)):
            detail = f"its `{field}` leads back to itself. Mend that field, or get the line from git."
            faults += [_fault("cycle", self.entries[name], detail) for name in _closing_cycles(links)]
        known = self.reader.view.branches.horizons
        for path, note in self.reader.view.catalog.notes.items() if len(known) > 1 else ():
            if note.branch and not self.reader.view.branches.named(note.branch):
                self._warn(f"{path}: no fork made its branch {note.branch!r}, so all branches see it.")
        # A broken link leaves a loose end too, and joining that would only hide it.
        return sorted(faults or self._forks(), key=lambda fault: (fault.path, fault.line))

    def _references(self, stored: StoredEntry) -> Iterator[Fault]:
        record, branches = stored.record, self.reader.view.branches.horizons
        for name in [record.branch, *record.items("of") * (record.type == MERGE)]:
            if name not in branches:
                yield _fault(
                    "dangling link",
                    stored,
                    f"no fork made the branch {name!r}. Check its letter case, or get the fork's line from git.",
                )
        targets = {"superseded_by": record.struck, "of": record.type == MARK}
        for field in (field for field, counts in targets.items() if counts and record.get(field)):
            if record.get(field) not in self.entries and record.get(field) not in self._logged:
                yield _fault("dangling link", stored, f"its `{field}` names no entry. Mend or remove that field.")

    def _links(self, stored: StoredEntry) -> Iterator[Fault]:
        record, names = stored.record, self.before.get(stored.id, [])
        if names and record.get("from"):
            yield _fault("second chain", stored, "it is imported, and so belongs to no chain. Remove its `after`.")
        if len(record.items("after")) > 1 and record.type not in (MERGE, JOIN):
            yield _fault(
                "second chain", stored, "it follows several entries, as only a merge may. Keep one in `after`."
            )
        if names and not clock.seconds(record.get("at")):
            yield _fault("time order", stored, "its `at` is no time. Write it like 2026-12-25T09:00:00Z.")
        for name in names:
            earlier = self.entries[name].record if name in self.entries else None
            if name == ORIGIN and record.branch != MAIN and record.get("after") == ORIGIN and record.type != MERGE:
                yield _fault(
                    "second origin", stored, f"only {MAIN} starts at the origin. Set its `after` to the fork's id."
                )
            elif earlier is None and name != ORIGIN:
                yield _fault("dangling link", stored, f"it follows {name}, which is no entry. Get that line from git.")
            elif earlier and earlier.get("at") > record.get("at") and clock.seconds(record.get("at")):
                yield _fault("time order", stored, f"it is older than {name}, which it follows. Mend one `at`.")
            elif (
                earlier
                and earlier.branch != record.branch
                and record.type != MERGE
                and not (earlier.type == FORK and record.branch in earlier.items("into"))
            ):
                yield _fault(
                    "second chain", stored, f"it follows {name}, of another branch. Mend its `after` or `branch`."
                )

    def _forks(self) -> Iterator[Fault]:
        for branch, heads in self.heads().items():
            if len(heads) > 1:
                ends = ", ".join(head.id for head in heads[:8])
                detail = f"{branch} has {len(heads)} ends ({ends}), as when two clones extend it."
                yield _fault(UNRECORDED_FORK, heads[-1], f"{detail} Run `memidx timeline mend`.")


def _closing_cycles(links: dict[str, list[str]]) -> Iterator[str]:
    """Without recursion, as a chain is thousands deep."""
    finished: set[str] = set()
    for start in links:
        path = {} if start in finished else {start: iter(links[start])}
        while path:
            name = next(reversed(path))
            following = next(path[name], None)
            if following is None:
                finished.add(path.popitem()[0])
            elif following in path:
                yield name
            elif following in links and following not in finished:
                path[following] = iter(links[following])
