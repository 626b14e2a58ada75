"""Which entries each branch sees, first-hand or second-hand, worked out from the entries alone.

A fork, a merge and a mark are entries too. A mark holds one branch's verdict on another's entry, such as that it is
superseded or untrusted, so that the other branches go on seeing that entry as it was.
"""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeVar

from indexer.notes.record import FORK, MAIN, MARK, MERGE, Record

K = TypeVar("K")
NAME, NAME_RULE = re.compile(r"\w[\w./-]{0,39}"), "up to 40 letters, digits, dots, dashes and slashes"
DEFAULT_NAMESPACE = DEFAULT_SESSION = "default"
UNSET = "-"  # In a mark, takes a field away.
VERDICTS = (Record.superseded_by, Record.reason, Record.contradicts, Record.trusted_at, Record.confidence)
_FOREVER = "~"  # Sorts after every time.

Times = dict[str, str]  # Each branch, and the time up to which its entries count.
_Marks = dict[str, list[tuple[Record, bool]]]  # By the id of their entry, each with whether it is first-hand.


class Scope(NamedTuple):
    """Who is reading or writing."""

    branch: str = MAIN
    also: tuple[str, ...] = ()  # Other branches to see, as second-hand.
    agent: str = ""
    namespace: str = DEFAULT_NAMESPACE

    @property
    def apart(self) -> str:
        """A prefix that keeps this scope's conversations apart from those of others. Empty for the default scope."""
        if (self.branch, self.namespace) == (MAIN, DEFAULT_NAMESPACE):
            return ""
        return f"{self.branch}\0{self.namespace}\0"


class Horizon(NamedTuple):
    """How far one branch sees into each branch."""

    first_hand: Times  # Its own entries, and those that it inherited.
    second_hand: Times  # Those that it has only heard of, through a merge or `Scope.also`.

    def until(self, time: str) -> "Horizon":
        return Horizon(_no_later(self.first_hand, time), _no_later(self.second_hand, time))


def _no_later(times: Times, time: str) -> Times:
    return {branch: min(last, time) for branch, last in times.items()}


def _latest(*all_times: Times) -> Times:
    """Each branch in any of these, with its latest time."""
    latest: Times = {}
    for times in all_times:
        for branch, time in times.items():
            latest[branch] = max(time, latest.get(branch, ""))
    return latest


def _covers(times: Times, branch: str, at: str) -> bool:
    return branch in times and at <= times[branch]


class Branches:
    """The branches that a workspace's forks and merges have made."""

    def __init__(self, records: Collection[Record]) -> None:
        self.horizons = {MAIN: Horizon({MAIN: _FOREVER}, {})}
        self.makers: dict[str, Record] = {}  # The fork or merge that each branch starts from.
        self._ended: Times = {}  # Up to when another branch has taken over each one's entries.
        nodes = [record for record in records if record.type in (FORK, MERGE, MARK)]
        nodes.sort(key=lambda node: (node.recorded_at, node.id))
        self.marks = [node for node in nodes if node.type == MARK]
        for node in nodes:
            if node.type == FORK:
                self._fork(node)
            elif node.type == MERGE:
                self._merge(node)
        going_on = set()  # Merged, but written to since.
        if self._ended:
            going_on = {r.branch for r in records if r.recorded_at > self._ended.get(r.branch, _FOREVER)}
        self.merged = self._ended.keys() - going_on

    def _start(self, name: str, node: Record, inherited: Horizon) -> None:
        """Start a branch. If two clones have each started one of this name, it inherits from both."""
        known = self.horizons.get(name, Horizon({}, {}))
        self.horizons[name] = Horizon(
            _latest(known.first_hand, inherited.first_hand, {name: _FOREVER}),
            _latest(known.second_hand, inherited.second_hand),
        )
        if name != MAIN:
            self.makers.setdefault(name, node)

    def _fork(self, node: Record) -> None:
        if parent := self.horizons.get(node.branch):
            for name in node.new_branches:
                self._start(name, node, parent.until(node.recorded_at))

    def _merge(self, node: Record) -> None:
        names = [name for name in node.merged_branches if name in self.horizons]
        if not names:
            return
        sources = [self.horizons[name].until(node.recorded_at) for name in names]
        is_new = node.branch not in self.horizons
        # A new branch has first-hand what all of its sources have, and takes the place of an ancestor that has been
        # idle since the fork.
        common: Times = {}
        if is_new:
            common = {
                branch: min(source.first_hand[branch] for source in sources)
                for branch in sources[0].first_hand
                if all(branch in source.first_hand for source in sources)
            }
        known = _latest(*(times for source in sources for times in source))
        self._start(node.branch, node, Horizon(common, known))
        ended = {name: node.recorded_at for name in names if is_new or name != MAIN}
        self._ended = _latest(self._ended, ended, common)
        self._ended.pop(node.branch, None)

    @property
    def open(self) -> list[str]:
        return [name for name in self.horizons if name not in self.merged]

    def horizon(self, scope: Scope) -> Horizon:
        own = self.horizons.get(scope.branch, self.horizons[MAIN])
        others = (times for name in scope.also for times in self.horizons.get(name, ()))
        return Horizon(own.first_hand, _latest(own.second_hand, *others))

    def source_of(self, branch: str, horizon: Horizon, at: str = "") -> str | None:
        """The `from` of what a branch wrote at a time: "branch NAME" if second-hand, "" if not, None if unseen."""
        if _covers(horizon.first_hand, branch, at):
            return ""
        return f"branch {branch}" if _covers(horizon.second_hand, branch, at) else None

    def seen(self, records: Mapping[K, Record], scope: Scope) -> dict[K, Record]:
        """The entries that a branch sees, as it sees them: second-hand ones have a `from`, and marks are applied."""
        records = {key: r for key, r in records.items() if r.namespace in ("", scope.namespace)}
        if len(self.horizons) == 1 and not any(record.text(Record.branch) for record in records.values()):
            return records
        horizon = self.horizon(scope)
        marks = self._marks_within(horizon)
        found = {}
        for key, record in records.items():
            source = self.source_of(record.branch, horizon, record.recorded_at)
            if source is None:
                continue
            if source and not record.imported_from:
                record = record.changed(imported_from=source)
            for mark, is_ours in marks.get(record.id, ()):
                # Another branch's verdict counts only as news that a second-hand entry no longer holds.
                if is_ours or (source and mark.superseded_by):
                    record = marked(record, mark)
            found[key] = record
        _add_successors(found, records, marks)
        return found

    def _marks_within(self, horizon: Horizon) -> _Marks:
        marks: _Marks = {}
        for mark in self.marks:
            source = self.source_of(mark.branch, horizon, mark.recorded_at)
            if source is not None:
                marks.setdefault(mark.marked_id, []).append((mark, not source))
        return marks

    def shared(self, records: Mapping[K, Record]) -> set[K]:
        """The keys of the entries that hold on every open branch. Only their words may appear in the index."""
        return set.intersection(*(self.holding(records, name) for name in self.open))

    def holding(self, records: Mapping[K, Record], branch: str) -> set[K]:
        """The keys of the entries that hold on one branch."""
        return {key for key, record in self.seen(records, Scope(branch)).items() if record.holds}

    def is_shared(self, branch: str) -> bool:
        """Whether every open branch sees this one's notes. A name that no fork has made, such as git's, hides none."""
        known = self.named(branch)
        return known is None or all(self.source_of(known, self.horizons[name]) is not None for name in self.open)

    def named(self, typed: str) -> str | None:
        """The branch of this name in any letter case, or None. No two branches differ only in case."""
        return next((name for name in self.horizons if name.casefold() == typed.casefold()), None)


def _add_successors(seen: dict[K, Record], records: Mapping[K, Record], marks: _Marks) -> None:
    """Add to what a branch sees the entries that replaced its struck-out ones.

    A line that is struck out is so for every branch, and none may be left without what replaced it.
    """
    struck = [record for record in seen.values() if record.struck]
    if not struck:
        return
    unseen = {record.id: key for key, record in records.items() if key not in seen}
    while struck:
        key = unseen.pop(struck.pop().superseded_by, None)
        if key is None:
            continue
        successor = records[key]
        successor = successor.changed(imported_from=successor.imported_from or f"branch {successor.branch}")
        for mark, is_ours in marks.get(successor.id, ()):
            if is_ours:
                successor = marked(successor, mark)
        seen[key] = successor
        if successor.struck:
            struck.append(successor)


def marked(record: Record, mark: Record) -> Record:
    """An entry with a mark's verdicts applied to it."""
    verdicts = {field.key: mark.text(field) for field in VERDICTS if mark.text(field)}
    texts = {key: "" if text == UNSET else text for key, text in verdicts.items()}
    return record._replace(struck=record.struck or bool(mark.superseded_by)).with_texts(texts)
