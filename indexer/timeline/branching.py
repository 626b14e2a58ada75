"""The rules that fork, merge and mend branches. Each is recorded as an entry: a node of the timeline."""

from collections.abc import Sequence

from indexer import clock
from indexer.config.templates import phrases
from indexer.entries import admission
from indexer.entries.draft import Draft, branch_field
from indexer.entries.reader import EntryReader
from indexer.errors import MemidxError
from indexer.notes.branches import NAME, NAME_RULE, Branches
from indexer.notes.model import short_hash
from indexer.notes.record import FORK, JOIN, MERGE, ORIGIN, Record
from indexer.timeline.graph import UNRECORDED_FORK, Graph


def _require_new(reader: EntryReader, names: Sequence[str]) -> None:
    taken = {name.casefold() for name in (*reader.view.branches.horizons, ORIGIN)}
    for name in names:
        if not NAME.fullmatch(name):
            raise MemidxError(f"A branch's name is {NAME_RULE}. Choose another.")
        if name.casefold() in taken:
            raise MemidxError(f"The name {name!r} is taken, so nothing was changed. Choose another.")
        taken.add(name.casefold())


def _node(kind: str, reason: str) -> Record:
    reason = admission.clean(reason)
    if not any(map(str.isalnum, reason)):
        raise MemidxError(f"A {kind} needs a reason, so that it can be understood later. Give one with --reason.")
    return Record.new(reason, id=admission.new_id(), type=kind)


def fork(reader: EntryReader, draft: Draft, names: Sequence[str], reason: str) -> Record:
    """Start new branches from the one in use. Returns the fork's node."""
    if not names:
        raise MemidxError("Name at least one branch to make.")
    _require_new(reader, names)
    node = draft.stamped(_node(FORK, reason).changed(new_branches=names))
    draft.add(node, draft.timeline_topic)
    return node


def merge(reader: EntryReader, draft: Draft, names: Sequence[str], into: str, reason: str) -> Record:
    """Merge branches into a new one, or into one that exists and keeps its own chain. Returns the merge's node."""
    names = list(dict.fromkeys(names))
    reader.view.require_branches(*names)
    exists = into in reader.view.branches.horizons
    parents = [into, *names] if exists else names
    if len(set(parents)) < 2:
        raise MemidxError("A merge needs two branches. Name another, or merge into one that exists.")
    if not exists:
        _require_new(reader, [into])
    heads = list(dict.fromkeys(map(draft.head, parents)))
    last = reader.find(draft.head(into)) if exists else None
    if last and _is_same_merge(last.record, names, reason) and _has_no_news(reader, last.record, into, heads):
        return last.written  # The command is being tried again, perhaps after an interruption.
    node = draft.stamped(_node(MERGE, reason).changed(merged_branches=names))
    node = node.changed(branch=branch_field(into), after=heads)
    draft.add(node, draft.timeline_topic)
    return node


def _is_same_merge(record: Record, names: list[str], reason: str) -> bool:
    content = admission.clean(reason)
    return record.type == MERGE and record.merged_branches == names and record.content == content


def _has_no_news(reader: EntryReader, node: Record, into: str, heads: list[str]) -> bool:
    """Whether nothing has been added to the merged branches since a merge."""
    if not set(heads) <= {node.id, *node.after}:
        return False
    # Imports and marks have no place in the chain, so the heads do not show them.
    merged = set(node.merged_branches) - {into}
    records = reader.view.records.values()
    return all(record.recorded_at <= node.recorded_at for record in records if record.branch in merged)


def known_before(reader: EntryReader, node: Record) -> set[str]:
    """The ids of the entries that the branch in use would see without this merge into it."""
    records = {number: record for number, record in reader.view.records.items() if record.id != node.id}
    branches = Branches(records.values())
    seen = branches.seen(records, reader.scope) if reader.scope.branch in branches.horizons else {}
    return {record.id for record in seen.values()}


def mend(reader: EntryReader, draft: Draft, graph: Graph) -> list[str]:
    """Join the ends of each unrecorded fork, and return the branches that had one."""
    broken = [fault for fault in graph.faults() if fault.kind != UNRECORDED_FORK]
    if broken:
        draft.warnings.append(f"{broken[0]} Nothing is joined until then.")
        return []
    forked = {branch: heads for branch, heads in graph.heads().items() if len(heads) > 1}
    for branch, heads in forked.items():
        # The id and the time come from the ends alone, so two clones that both mend write the very same line.
        ends = sorted(head.id for head in heads)
        latest = max(clock.seconds(head.record.recorded_at) for head in heads)
        join = Record.new(
            phrases(reader.layout.settings.language)["joined"],
            id=short_hash(",".join(ends)),
            type=JOIN,
            recorded_at=clock.fine_stamp(latest + 0.001),
            branch=branch_field(branch),
            after=ends,
        )
        draft.add(join, draft.timeline_topic)
    return list(forked)
