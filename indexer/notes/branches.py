"""What each branch has lived and what it has been told, worked out from the entries alone.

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
VERDICTS = ("superseded_by", "reason", "untrusted", "trusted", "confidence")
_FOREVER = "~"  # Sorts after every time.

Times = dict[str, str]  # Each branch, and the time up to which its entries count.


class Scope(NamedTuple):
    """Who is reading or writing."""

    branch: str = MAIN
    also: tuple[str, ...] = ()  # Other branches to see, as second-hand.
    agent: str = ""
    namespace: str = DEFAULT_NAMESPACE

    @property
    def apart(self) -> str:
        """Keeps its conversations from those of other scopes. Empty for the usual one."""
        return (
            "" if (self.branch, self.namespace) == (MAIN, DEFAULT_NAMESPACE) else f"{self.branch}\0{self.namespace}\0"
        )


class Horizon(NamedTuple):
    lived: Times
    told: Times

    def until(self, time: str) -> "Horizon":
        return Horizon(*({branch: min(last, time) for branch, last in times.items()} for times in self))


def _latest(*all_times: Times) -> Times:
    return {branch: max(times.get(branch, "") for times in all_times) for some in all_times for branch in some}


def _covers(times: Times, branch: str, at: str) -> bool:
    return branch in times and at <= times[branch]


class Branches:
    def __init__(self, records: Collection[Record]) -> None:
        self.horizons = {MAIN: Horizon({MAIN: _FOREVER}, {})}
        self.makers: dict[str, Record] = {}  # The fork or merge that each branch starts from.
        self._ended: Times = {}  # Up to when another branch has taken over what each has lived.
        nodes = [record for record in records if record.fields.get("type") in (FORK, MERGE, MARK)]
        nodes.sort(key=lambda node: (node.get("at"), node.id))
        self.marks = [node for node in nodes if node.type == MARK]
        for node in nodes:
            if node.type == FORK:
                self._fork(node)
            elif node.type == MERGE:
                self._merge(node)
        going_on = (
            {r.branch for r in records if r.get("at") > self._ended.get(r.branch, _FOREVER)} if self._ended else ()
        )
        self.merged = self._ended.keys() - going_on

    def _start(self, name: str, node: Record, inherited: Horizon) -> None:
        """Two clones may each have started a branch of this name. It then inherits from both."""
        known = self.horizons.get(name, Horizon({}, {}))
        self.horizons[name] = Horizon(
            _latest(known.lived, inherited.lived, {name: _FOREVER}), _latest(known.told, inherited.told)
        )
        if name != MAIN:
            self.makers.setdefault(name, node)

    def _fork(self, node: Record) -> None:
        if parent := self.horizons.get(node.branch):
            for name in node.items("into"):
                self._start(name, node, parent.until(node.get("at")))

    def _merge(self, node: Record) -> None:
        names = [name for name in node.items("of") if name in self.horizons]
        if sources := [self.horizons[name].until(node.get("at")) for name in names]:
            common = {
                branch: min(one.lived[branch] for one in sources)
                for branch in sources[0].lived
                if all(branch in one.lived for one in sources)
            }
            known = _latest(*(times for one in sources for times in one))
            is_new = node.branch not in self.horizons
            self._start(node.branch, node, Horizon(common if is_new else {}, known))
            # A new branch also takes the place of an ancestor that has been idle since the fork.
            ended = {name: node.get("at") for name in names if is_new or name != MAIN}
            self._ended = _latest(self._ended, ended, common if is_new else {})
            self._ended.pop(node.branch, None)

    @property
    def open(self) -> list[str]:
        return [name for name in self.horizons if name not in self.merged]

    def horizon(self, scope: Scope) -> Horizon:
        own = self.horizons.get(scope.branch, self.horizons[MAIN])
        others = (times for name in scope.also for times in self.horizons.get(name, ()))
        return Horizon(own.lived, _latest(own.told, *others))

    def source_of(self, branch: str, horizon: Horizon, at: str = "") -> str | None:
        """Empty for what was lived, the branch for what was told, and None for what is not seen."""
        if _covers(horizon.lived, branch, at):
            return ""
        return f"branch {branch}" if _covers(horizon.told, branch, at) else None

    def seen(self, records: Mapping[K, Record], scope: Scope) -> dict[K, Record]:
        """The entries that a branch sees, as it sees them: what it was told has a `from`, and its marks are applied."""
        records = {key: r for key, r in records.items() if r.fields.get("ns", scope.namespace) == scope.namespace}
        if len(self.horizons) == 1 and not any("branch" in record.fields for record in records.values()):
            return records
        horizon, verdicts = self.horizon(scope), dict[str, list[tuple[Record, bool]]]()
        for mark in self.marks:
            if (source := self.source_of(mark.branch, horizon, mark.get("at"))) is not None:
                verdicts.setdefault(mark.get("of"), []).append((mark, not source))
        found = {}
        for key, record in records.items():
            if (source := self.source_of(record.branch, horizon, record.get("at"))) is not None:
                record = record.changed(**{"from": source}) if source and not record.get("from") else record
                for mark, is_ours in verdicts.get(record.id, ()):
                    # Another branch's verdict counts only as news that what it told us no longer holds.
                    if is_ours or (source and mark.get("superseded_by")):
                        record = marked(record, mark)
                found[key] = record
        if pending := [record for record in found.values() if record.struck]:
            # A line that is struck out is so for all, and none may be left without what replaced it.
            unseen = {record.id: key for key, record in records.items() if key not in found}
            while pending:
                if (successor := unseen.pop(pending.pop().get("superseded_by"), None)) is not None:
                    record = records[successor]
                    found[successor] = record.changed(**{"from": record.get("from") or f"branch {record.branch}"})
                    for mark in (mark for mark, is_ours in verdicts.get(record.id, ()) if is_ours):
                        found[successor] = marked(found[successor], mark)
                    pending += [found[successor]] * found[successor].struck
        return found

    def shared(self, records: Mapping[K, Record]) -> set[K]:
        """Those that hold on every open branch. Only their words may stand in the index."""
        views = (self.seen(records, Scope(name)) for name in self.open)
        return set.intersection(*({key for key, record in view.items() if record.holds} for view in views))

    def is_shared(self, branch: str) -> bool:
        """A name that no fork has made may mean something else, such as a git branch, and hides nothing."""
        known = self.named(branch)
        return known is None or all(self.source_of(known, self.horizons[name]) is not None for name in self.open)

    def named(self, typed: str) -> str | None:
        """No two branches differ only in letter case."""
        return next((name for name in self.horizons if name.casefold() == typed.casefold()), None)


def marked(record: Record, mark: Record) -> Record:
    fields = {name: mark.get(name) * (mark.get(name) != UNSET) for name in VERDICTS if name in mark.fields}
    return record._replace(struck=record.struck or "superseded_by" in fields).changed(**fields)
