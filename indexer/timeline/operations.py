"""The commands on branches: fork, merge and mend, and the ways of looking at them."""

from collections.abc import Sequence

from indexer.call import Call, read_only
from indexer.entries import trust
from indexer.entries.draft import Draft
from indexer.entries.model import Added, Entry
from indexer.entries.queries import entry_named
from indexer.entries.reader import EntryReader, reader_of
from indexer.entries.transaction import EntryTransaction, transaction
from indexer.notes.record import UNTRUSTED, Record
from indexer.timeline import branching, chart, showing
from indexer.timeline.graph import Fault, Graph


def fork(call: Call, branches: Sequence[str], reason: str) -> Entry:
    with transaction(call) as tx:
        node = tx.change("fork", branches, branching.fork, branches, reason)
        return entry_named(call, node.id)


def merge(call: Call, branches: Sequence[str], into: str, reason: str) -> Added:
    with transaction(call) as tx, tx.step("merge", (branches, into)):
        node = tx.change("merge", None, branching.merge, branches, into, reason)
        with call.on_branch(into):
            known = branching.known_before(reader_of(call), node)
            tx.change("merge", None, trust.check_merged, known)
            return Added(**vars(entry_named(call, node.id)), conflicts=_distrusted_by(call, node, known))


@read_only
def _distrusted_by(call: Call, merge_node: Record, known_before: set[str]) -> list[Entry]:
    """The entries that a merge has brought in and marked as untrusted."""
    reader = reader_of(call)
    marked = {mark.marked_id for mark in reader.view.branches.marks if mark.recorded_at > merge_node.recorded_at}
    arrived = marked - known_before
    return reader.entries(
        stored for stored in reader.all() if stored.record.status == UNTRUSTED and stored.id in arrived
    )


def mend(call: Call) -> list[str]:
    with transaction(call) as tx:
        return mend_within(tx, "mend")


def mend_within(tx: EntryTransaction, command: str) -> list[str]:
    """Join what two clones added to one branch, as a part of some command. Returns those branches."""
    joined = tx.change(command, None, _join_forked_ends, tx.call)
    tx.recheck_arrivals()
    return joined


def _join_forked_ends(reader: EntryReader, draft: Draft, call: Call) -> list[str]:
    return branching.mend(reader, draft, Graph(reader, call.warn))


@read_only
def timeline(call: Call) -> showing.Timeline:
    return showing.timeline(reader_of(call))


@read_only
def mermaid(call: Call) -> str:
    return chart.mermaid(Graph(reader_of(call), call.warn))


@read_only
def faults(call: Call) -> list[Fault]:
    return Graph(reader_of(call), call.warn).faults()


@read_only
def audit(call: Call, id_prefix: str) -> list[showing.LoggedChange]:
    return [change for change in showing.changes(reader_of(call), call.warn) if change.id.startswith(id_prefix.lower())]
