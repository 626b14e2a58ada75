"""Forks and merges, each recorded as an entry."""

from collections.abc import Sequence

from indexer import clock
from indexer.config.templates import phrases
from indexer.entries import gate
from indexer.entries.draft import Draft
from indexer.entries.reader import EntryReader
from indexer.errors import MemidxError
from indexer.notes.branches import NAME, NAME_RULE, Branches
from indexer.notes.model import short_hash
from indexer.notes.record import FORK, JOIN, MAIN, MERGE, ORIGIN, Record
from indexer.timeline.graph import UNRECORDED_FORK, Graph


def _require_new(reader: EntryReader, names: Sequence[str]) -> None:
    taken = {name.casefold() for name in (*reader.view.branches.horizons, ORIGIN)}
    for name in names:
        if not NAME.fullmatch(name):
            raise MemidxError(f"A branch's name is {NAME_RULE}. Choose another.")
        if name.casefold() in taken:
            raise MemidxError(f"The name {name!r} is taken, so nothing was changed. Choose another.")
        taken.add(name.casefold())


def _node(reader: EntryReader, draft: Draft, kind: str, reason: str, **fields: str) -> Record:
    if not any(map(str.isalnum, reason := gate.clean(reason))):
        raise MemidxError(f"A {kind} needs a reason, so that it can be understood later. Give one with --reason.")
    return draft.stamped(Record(reason, {"id": gate.new_id(), "type": kind, **fields}))


def _topic(reader: EntryReader) -> str:
    return phrases(reader.layout.settings.language)["topic_timeline"]


def fork(reader: EntryReader, draft: Draft, names: Sequence[str], reason: str) -> Record:
    if not names:
        raise MemidxError("Name at least one branch to make.")
    _require_new(reader, names)
    draft.add(node := _node(reader, draft, FORK, reason, into=",".join(names)), _topic(reader))
    return node


def merge(reader: EntryReader, draft: Draft, names: Sequence[str], into: str, reason: str) -> Record:
    """Into a new branch, or into one that goes on with what it has lived itself."""
    names, exists = list(dict.fromkeys(names)), into in reader.view.branches.horizons
    reader.view.require_branches(*names)
    if len({*names, *[into] * exists}) < 2:
        raise MemidxError("A merge needs two branches. Name another, or merge into one that exists.")
    if not exists:
        _require_new(reader, [into])
    heads = dict.fromkeys(draft.head(name) for name in [into] * exists + names)
    last = reader.find(draft.head(into)) if exists else None
    # Nothing has happened since this very merge, so it is being tried again, perhaps after an interruption.
    is_same = last and (last.record.type, last.record.items("of"), last.record.content) == (
        MERGE,
        names,
        gate.clean(reason),
    )
    if last and is_same and heads.keys() <= {last.id, *last.record.items("after")}:
        # Imports and marks have no place in the chain, so the heads do not show them.
        theirs = (record for record in reader.view.records.values() if record.branch in names and record.branch != into)
        if all(record.get("at") <= last.record.get("at") for record in theirs):
            return last.written
    node = _node(reader, draft, MERGE, reason, of=",".join(names))
    draft.add(node := node.changed(branch=into * (into != MAIN), after=",".join(heads)), _topic(reader))
    return node


def known_before(reader: EntryReader, node: Record) -> set[str]:
    """The entries that the branch in use would see without a merge into it."""
    records = {n: record for n, record in reader.view.records.items() if record.id != node.id}
    branches = Branches(records.values())
    seen = branches.seen(records, reader.scope) if reader.scope.branch in branches.horizons else {}
    return {record.id for record in seen.values()}


def mend(reader: EntryReader, draft: Draft, graph: Graph) -> list[str]:
    """Join the ends of each unrecorded fork. Two clones that both mend it write the very same line."""
    if broken := [fault for fault in graph.faults() if fault.kind != UNRECORDED_FORK]:
        draft.warnings.append(f"{broken[0]} Nothing is joined until then.")
        return []
    forked = {branch: heads for branch, heads in graph.heads().items() if len(heads) > 1}
    for branch, heads in forked.items():
        after = ",".join(sorted(head.id for head in heads))
        at = clock.fine_stamp(max(clock.seconds(head.record.get("at")) for head in heads) + 0.001)
        fields = {"id": short_hash(after), "type": JOIN, "at": at, "branch": branch * (branch != MAIN), "after": after}
        draft.add(Record(phrases(reader.layout.settings.language)["joined"], {}).changed(**fields), _topic(reader))
    return list(forked)
