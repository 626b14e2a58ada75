"""Re-checking evidence from end to end: on request, and by the watcher."""

from math import inf
from typing import TYPE_CHECKING

from indexer import clock
from indexer.call import Core
from indexer.config.folders import state_folder
from indexer.entries.reader import EntryReader
from indexer.entries.uses import Uses
from indexer.notes.layout import Layout
from indexer.notes.record import Record
from indexer.storage.meter import Meter
from indexer.verify import rechecking, sources
from indexer.verify.rechecking import FAILED, FRESH, SKIPPED, STALE, Rechecked
from indexer.verify.staging import short_term_of

if TYPE_CHECKING:
    from indexer.cache.cache import Cache

_SOONEST_RECHECK = 5.0


def revalidate(core: Core, cache: "Cache", ids: list[str]) -> list[Rechecked]:
    """No lock is held while a source is asked."""

    def due(reader: EntryReader) -> list[Record]:
        if ids:
            return [reader.resolve_seen(name).record for name in ids]
        times = ((stored.record, rechecking.due_at(reader, stored.record)) for stored in reader.live())
        return [record for record, time in times if time is not None and time <= clock.now()]

    with core.call() as layout:
        records, uses = core.reader(layout, due), Uses(state_folder(core.root), core.warn)
        earlier = uses.rechecks()
    found = [
        (record, rechecking.recheck(layout, uses, record, cache._rerun, record.id in earlier)) for record in records
    ]
    with core.call() as layout:
        for record, finding in found:
            rechecking.note(uses, record, finding)
            if finding.status == STALE and record.get("in"):
                cache._drop(record.get("in"))
        # Once for each origin, or one outage would count as often as there are pages.
        failed = {sources.names_of(r)[0]: f.status == FAILED for r, f in found if r.get("url") and f.status != SKIPPED}
        for origin, has_failed in failed.items():
            short_term_of(core, layout).note_outcome(origin, has_failed)
        cache._meter.count(*(f"revalidated {finding.status}" for _, finding in found))
    return [Rechecked(record.id, *finding) for record, finding in found]


def renew_local(core: Core, layout: Layout) -> float:
    """The watcher's part: evidence that rests on a file, in every namespace. Returns when more will be due."""

    def renewed(reader: EntryReader) -> float:
        times, now = [inf], clock.now()
        for record in (
            r for r in reader.view.records.values() if "rests" in r.fields and "expires" in r.fields and r.holds
        ):
            time = rechecking.due_at(reader, record) or 0
            if time <= now:
                rechecking.note(
                    reader.uses, record, finding := rechecking.recheck(layout, reader.uses, record, lambda *_: None)
                )
                if finding.status == FRESH:
                    Meter(state_folder(core.root), record.get("ns") or core.scope.namespace, core.warn).count(
                        f"revalidated {FRESH}"
                    )
            times.append(max(time, now + _SOONEST_RECHECK))
        return min(times)

    return core.reader(layout, renewed)
