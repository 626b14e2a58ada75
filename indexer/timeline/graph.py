"""The graph of first-hand entries, and the check of its rules. All of it takes time in proportion to the entries."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from indexer import clock
from indexer.entries import audit
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.notes.record import FORK, JOIN, MAIN, MARK, MERGE, ORIGIN, Record

UNRECORDED_FORK = "unrecorded fork"


@dataclass(frozen=True)
class Fault:
    """A line that breaks a rule of the timeline."""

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
    """The entries of every branch by id, and in `before` the ids that each one of a chain follows."""

    def __init__(self, reader: EntryReader, warn: Callable[[str], None]) -> None:
        self.reader, self._warn = reader, warn
        self.entries = {name: reader.as_written(numbers[0]) for name, numbers in reader.versions.items()}
        self.before = {name: self._before(stored) for name, stored in self.entries.items() if stored.record.is_in_chain}

    @cached_property
    def _logged(self) -> dict[str, str]:
        """Every id that the audit log knows, with what came before it."""
        earlier: dict[str, str] = {}
        for logged in audit.read(self.reader.layout, self._warn):
            event = logged.event
            earlier[event.id] = event.after or earlier.get(event.id, "")
        return earlier

    def _before(self, stored: StoredEntry) -> list[str]:
        """The ids that an entry follows. The audit log leads past those whose lines were deleted by hand."""
        names = stored.record.after
        if all(name in self.entries or name == ORIGIN for name in names):
            return names
        return audit.bridged(names, self.entries.__contains__, self._logged)

    def heads(self) -> dict[str, list[StoredEntry]]:
        """By branch, the entries that nothing on that branch follows."""
        followed = {
            (self.entries[name].record.branch, earlier) for name, names in self.before.items() for earlier in names
        }
        heads = defaultdict(list)
        for name in self.before:
            stored = self.entries[name]
            if (stored.record.branch, name) not in followed:
                heads[stored.record.branch].append(stored)
        return dict(heads)

    def faults(self) -> list[Fault]:
        """Every breach of the rules, in the order of the files."""
        faults: list[Fault] = []
        for stored in self.entries.values():
            faults += self._dangling_references(stored)
            faults += self._chain_faults(stored)
        faults += self._cycles()
        self._warn_of_unknown_branches()
        # A broken link leaves a loose end too, and joining that would only hide it.
        return sorted(faults or self._unrecorded_forks(), key=lambda fault: (fault.path, fault.line))

    def _cycles(self) -> Iterator[Fault]:
        successors = {
            name: [stored.record.superseded_by] for name, stored in self.entries.items() if stored.record.struck
        }
        for field, links in ((Record.after, self.before), (Record.superseded_by, successors)):
            detail = f"its `{field.key}` leads back to itself. Mend that field, or get the line from git."
            for name in _closing_cycles(links):
                yield _fault("cycle", self.entries[name], detail)

    def _warn_of_unknown_branches(self) -> None:
        view = self.reader.view
        if len(view.branches.horizons) <= 1:
            return
        for path, note in view.catalog.notes.items():
            if note.branch and not view.branches.named(note.branch):
                self._warn(f"{path}: no fork made its branch {note.branch!r}, so all branches see it.")

    def _dangling_references(self, stored: StoredEntry) -> Iterator[Fault]:
        record = stored.record
        branches = [record.branch, *record.merged_branches] if record.type == MERGE else [record.branch]
        for name in branches:
            if name not in self.reader.view.branches.horizons:
                detail = f"no fork made the branch {name!r}. Check its letter case, or get the fork's line from git."
                yield _fault("dangling link", stored, detail)
        if record.struck and self._is_unknown(record.superseded_by):
            yield _fault("dangling link", stored, "its `superseded_by` names no entry. Mend or remove that field.")
        if record.type == MARK and self._is_unknown(record.marked_id):
            yield _fault("dangling link", stored, "its `of` names no entry. Mend or remove that field.")

    def _is_unknown(self, name: str) -> bool:
        return bool(name) and name not in self.entries and name not in self._logged

    def _chain_faults(self, stored: StoredEntry) -> Iterator[Fault]:
        record, names = stored.record, self.before.get(stored.id, [])
        if names and record.is_second_hand:
            yield _fault("second chain", stored, "it is imported, and so belongs to no chain. Remove its `after`.")
        if len(record.after) > 1 and record.type not in (MERGE, JOIN):
            detail = "it follows several entries, as only a merge may. Keep one in `after`."
            yield _fault("second chain", stored, detail)
        if names and not clock.seconds(record.recorded_at):
            yield _fault("time order", stored, "its `at` is no time. Write it like 2026-12-25T09:00:00Z.")
        for name in names:
            if fault := self._link_fault(stored, name):
                yield fault

    def _link_fault(self, stored: StoredEntry, name: str) -> Fault | None:
        """What is wrong with an entry's following the one with this id."""
        record = stored.record
        if name == ORIGIN and record.branch != MAIN and record.after == [ORIGIN] and record.type != MERGE:
            return _fault(
                "second origin", stored, f"only {MAIN} starts at the origin. Set its `after` to the fork's id."
            )
        if name not in self.entries:
            if name == ORIGIN:
                return None
            return _fault("dangling link", stored, f"it follows {name}, which is no entry. Get that line from git.")
        earlier = self.entries[name].record
        if earlier.recorded_at > record.recorded_at and clock.seconds(record.recorded_at):
            return _fault("time order", stored, f"it is older than {name}, which it follows. Mend one `at`.")
        follows_its_fork = earlier.type == FORK and record.branch in earlier.new_branches
        if earlier.branch != record.branch and record.type != MERGE and not follows_its_fork:
            return _fault(
                "second chain", stored, f"it follows {name}, of another branch. Mend its `after` or `branch`."
            )
        return None

    def _unrecorded_forks(self) -> Iterator[Fault]:
        for branch, heads in self.heads().items():
            if len(heads) > 1:
                ends = ", ".join(head.id for head in heads[:8])
                detail = f"{branch} has {len(heads)} ends ({ends}), as when two clones extend it."
                yield _fault(UNRECORDED_FORK, heads[-1], f"{detail} Run `memidx timeline mend`.")


def _closing_cycles(links: dict[str, list[str]]) -> Iterator[str]:
    """The ids whose link closes a cycle. It searches depth first, without recursion, as a chain is thousands deep."""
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
