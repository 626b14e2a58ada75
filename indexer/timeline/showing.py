"""History as callers are shown it: a branch's chain as a list, and the audit log with its reasons."""

from collections.abc import Callable
from dataclasses import dataclass

from indexer import clock
from indexer.entries import audit
from indexer.entries.model import USER, Entry
from indexer.entries.reader import EntryReader
from indexer.notes.record import MARK, NODES, Record


@dataclass(frozen=True)
class Timeline:
    """One branch's first-hand entries in order, and the names of all branches."""

    branch: str
    events: list[Entry]  # From the origin to now.
    count: int
    elapsed_seconds: float
    branches: list[str]
    merged: list[str]


@dataclass(frozen=True)
class LoggedChange:
    """One line of the audit log, with its reason."""

    time: str
    action: str
    id: str
    command: str
    branch: str
    agent: str
    why: str


def timeline(reader: EntryReader) -> Timeline:
    branches = reader.view.branches
    events = reader.entries(stored for stored in reader.all(nodes=True) if _is_event(stored.record))
    times = [time for event in events if (time := clock.seconds(event.created or ""))]
    elapsed = round(max(times) - min(times), 3) if times else 0
    return Timeline(reader.scope.branch, events, len(events), elapsed, list(branches.horizons), sorted(branches.merged))


def _is_event(record: Record) -> bool:
    """Whether a record is shown in a timeline. A forgotten one is, if the chain runs through it."""
    if not record.recorded_at or record.is_second_hand or record.type == MARK:
        return False
    return record.is_in_chain or bool(record.content)


def changes(reader: EntryReader, warn: Callable[[str], None]) -> list[LoggedChange]:
    """The audit log. Reasons and sources are read from the entries, so one that is forgotten takes its own along."""
    reasons_of_marks = {
        (mark.marked_id, mark.branch): mark.reason for mark in reader.view.branches.marks if mark.reason
    }
    found = []
    for time, command, branch, agent, event in audit.read(reader.layout, warn):
        stored = reader.find(event.id)
        record = stored.written if stored else Record.new("")
        reason = _reason(event, record, reasons_of_marks.get((event.id, branch), ""))
        why = ": ".join(filter(None, (event.why, reason))) or command
        found.append(LoggedChange(time, event.action, event.id, command, branch, agent, why))
    return found


def _reason(event: audit.AuditEvent, record: Record, reason_of_mark: str) -> str:
    """What an entry itself says of an event that happened to it."""
    if event.action in NODES:
        return record.content
    if event.action in ("supersede", "drop"):
        return reason_of_mark or record.reason
    if event.action == "import" and record.is_second_hand:
        return f"from {record.imported_from}"
    if event.action == "add" and record.content and not event.why:
        return f"source: {record.source or USER}"
    return ""
