"""The `revalidate` command, and the watcher's renewal of evidence that rests on files."""

from math import inf

from indexer import clock
from indexer.cache.answering import Answerer
from indexer.call import Call, OpenWorkspace, read_only
from indexer.entries.reader import reader_of, uses_of
from indexer.notes.record import Record
from indexer.storage.meter import Meter
from indexer.verify import rechecking, sources
from indexer.verify.rechecking import FAILED, FRESH, SKIPPED, STALE, Rechecked, SourceCheck
from indexer.verify.staging import short_term_of

_SOONEST_RECHECK = 5.0


def revalidate(workspace: OpenWorkspace, answerer: Answerer, ids: list[str]) -> list[Rechecked]:
    """Re-check entries at their sources. That happens between two calls, so that no lock is held meanwhile."""
    with workspace.call() as call:
        records, uses = _to_recheck(call, ids), uses_of(call)
        earlier = uses.rechecks()
    checks = []
    for record in records:
        check = rechecking.recheck(call.layout, uses, record, answerer.rerun, was_rechecked=record.id in earlier)
        checks.append((record, check))
    with workspace.call() as call:
        _note_checks(call, answerer, checks)
    return [Rechecked(record.id, check.status, check.detail) for record, check in checks]


@read_only
def _to_recheck(call: Call, ids: list[str]) -> list[Record]:
    """The entries with these ids, or without any, all that are due."""
    reader = reader_of(call)
    if ids:
        return [reader.resolve_seen(name).record for name in ids]
    times = ((stored.record, rechecking.due_at(reader, stored.record)) for stored in reader.live())
    return [record for record, time in times if time is not None and time <= clock.now()]


def _note_checks(call: Call, answerer: Answerer, checks: list[tuple[Record, SourceCheck]]) -> None:
    failed_by_origin = {}  # Once for each origin, or one outage would count as often as there are pages.
    for record, check in checks:
        rechecking.note(uses_of(call), record, check)
        if check.status == STALE and record.input_hash:
            answerer.drop(record.input_hash)
        if record.source_url and check.status != SKIPPED:
            failed_by_origin[sources.names_of(record)[0]] = check.status == FAILED
    for origin, has_failed in failed_by_origin.items():
        short_term_of(call).note_outcome(origin, has_failed)
    answerer.meter.count(*(f"revalidated {check.status}" for _, check in checks))


def renew_file_evidence(call: Call) -> float:
    """Re-check what rests on a file and is due, in every namespace. Returns when more will be due."""
    reader, now = reader_of(call), clock.now()
    next_due = inf
    for record in reader.view.records.values():
        if not (record.rests_on and record.expires_at and record.holds):
            continue
        due = rechecking.due_at(reader, record) or 0
        if due <= now:
            check = rechecking.recheck_file(call.layout, record)
            rechecking.note(reader.uses, record, check)
            if check.status == FRESH:
                namespace = record.namespace or call.scope.namespace
                Meter(call.state_folder, namespace, call.warn).count(f"revalidated {FRESH}")
        next_due = min(next_due, max(due, now + _SOONEST_RECHECK))
    return next_due
