"""Staging, verifying and re-checking from end to end."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields
from math import inf
from typing import TYPE_CHECKING, Any

from indexer import clock
from indexer.cache.meter import Meter
from indexer.cache.shared import open_shared
from indexer.cache.tiers import Tiers
from indexer.config.folders import cache_folder, state_folder
from indexer.config.settings import Settings
from indexer.entries import gate
from indexer.entries.book import Book
from indexer.entries.draft import Draft
from indexer.entries.model import CONCLUSIONS, EVIDENCE, PROVENANCE
from indexer.entries.uses import Uses
from indexer.errors import MemidxError
from indexer.notes.layout import Layout, load_layout
from indexer.notes.record import Record
from indexer.search import lookup
from indexer.verify import rechecking, sources
from indexer.verify.artifacts import Artifact, Details, build, is_withdrawn
from indexer.verify.judging import NEEDS_REVISION, REJECTED, Gate, Ruling
from indexer.verify.rechecking import FAILED, FRESH, SKIPPED, STALE, Rechecked
from indexer.verify.scratch import Scratch, Slot
from indexer.workspace import desk
from indexer.workspace.core import Core

if TYPE_CHECKING:
    from indexer.cache.cache import Cache

_WARMED_BY_SEARCH = 200
_SOONEST_RECHECK = 5.0


@dataclass(frozen=True)
class Staged:
    id: str
    type: str
    content: str
    cites: list[str]
    expires: str | None  # When it would go stale as an entry.


def described(artifact: Artifact) -> Staged:
    record = artifact.record
    return Staged(record.id, record.type, record.content, record.items("cites"), record.get("expires") or None)


def scratch_of(core: Core, layout: Layout) -> Scratch:
    return Scratch(state_folder(core.root), layout.settings, core.warn)


def slot_of(core: Core, session: str, turn: str) -> Slot:
    return Slot(core.scope.namespace, str(session), str(turn), core.scope.branch)


def _whole_id(book: Book, staged: Collection[str], name: str) -> str:
    if not isinstance(name, str):
        raise MemidxError("An id is text. A cached answer has none if short-term memory could not be written.")
    found = [own for own in staged if name.strip() and own.startswith(name.strip().lower())]
    if len(found) > 1:
        raise MemidxError(f"{name!r} is the start of several staged ids: {', '.join(found[:8])}. Give more of it.")
    if not found and not any(known.startswith(name.strip().lower()) for known in book.versions):
        raise MemidxError("That id is neither staged in this turn nor stored. `memidx stage` lists what is staged.")
    return found[0] if found else book.resolve_seen(name).id


def artifact_of(book: Book, staged: Collection[str], kind: str, content: str, given: dict[str, Any]) -> Artifact:
    given = {name: value for name, value in given.items() if value is not None}
    provenance = {name: str(given.pop(name)) for name in PROVENANCE if name in given}
    if unknown := given.keys() - {field.name for field in fields(Details)}:
        raise MemidxError(f"A result has no {', '.join(sorted(unknown))}. See docs/verification.md for what it has.")
    cites = given.get("cites", ())
    given["cites"] = [
        _whole_id(book, staged, name) for name in (filter(None, cites.split(",")) if isinstance(cites, str) else cites)
    ]
    given["against"] = (given.get("against") and _whole_id(book, staged, given["against"])) or ""
    return build(book, kind, content, Details(**{**given, "provenance": provenance}))


def stage(core: Core, layout: Layout, slot: Slot, kind: str, content: str, given: dict[str, Any]) -> Staged:
    scratch = scratch_of(core, layout)
    artifact = core.book(layout, lambda book: artifact_of(book, scratch.items(slot), kind, content, given))
    gate.admit(artifact.record)
    scratch.put(slot, artifact)
    return described(artifact)


def judge(
    core: Core, layout: Layout, staged: dict[str, Artifact], names: list[str], command: str = "verify"
) -> list[Ruling]:
    if not names:
        return []
    scratch = scratch_of(core, layout)

    def sitting(book: Book, draft: Draft) -> list[Ruling]:
        return Gate(book, draft, scratch, staged).judge(names)

    with desk.opened(core, layout) as at:
        rulings = at.change(command, sitting)
    causes = [ruling.reasons[0].partition(":")[0].lower() for ruling in rulings if ruling.status == REJECTED]
    Meter(state_folder(core.root), core.scope.namespace, core.warn).count(*(f"rejected {cause}" for cause in causes))
    return rulings


def verify(core: Core, layout: Layout, slot: Slot, ids: Iterable[str]) -> list[Ruling]:
    scratch = scratch_of(core, layout)
    staged = scratch.items(slot)
    names = core.book(layout, lambda book: [_whole_id(book, staged, name) for name in ids]) or list(staged)
    if stored := [name for name in names if name not in staged]:
        raise MemidxError(
            f"{stored[0]} is stored already, and not staged in this turn. `memidx revalidate` re-checks it."
        )
    rulings = judge(core, layout, staged, names)
    scratch.remove(slot, [ruling.id for ruling in rulings if ruling.status != NEEDS_REVISION])
    return rulings


def add_verified(core: Core, layout: Layout, kind: str, content: str, given: dict[str, Any]) -> Ruling:
    """`add` goes through the gate like anything else, and may cite what this turn has staged."""
    staged = scratch_of(core, layout).items(slot_of(core, "default", ""))
    artifact = core.book(layout, lambda book: artifact_of(book, staged, kind, content, given))
    ruling = judge(core, layout, {**staged, artifact.record.id: artifact}, [artifact.record.id], "add")[-1]
    if ruling.reasons:
        raise gate.Refused(
            f"Not stored ({ruling.status}): {' '.join(ruling.reasons)} For a plain note, use the type fact."
        )
    return ruling


def purge(core: Core, layout: Layout, record: Record, tells: Callable[[str], bool]) -> None:
    """Take a forgotten entry out of short-term memory. Any cached result may repeat it, so its namespace's all go."""
    scratch_of(core, layout).purge(record.id, tells)
    if core.cache is not None:
        core.cache._tiers.drop()
    try:
        Tiers(
            open_shared(cache_folder(core.root), core.warn), record.get("ns") or core.scope.namespace, core.warn
        ).empty()
    except (OSError, MemidxError) as error:
        core.warn(f"{error} The shared cache may still hold the text. Run `memidx cache clear` when it is back.")


def end_turn(core: Core, layout: Layout, slot: Slot, staged_before: float = inf) -> list[Ruling]:
    scratch = scratch_of(core, layout)
    staged = scratch.items(slot, staged_before)
    rulings = judge(core, layout, staged, [name for name, one in staged.items() if one.record.type in CONCLUSIONS])
    scratch.remove(slot, list(staged))
    return rulings


def end_turns(core: Core, layout: Layout, session: str, staged_before: float = inf) -> None:
    """A reply has ended this session's turn."""
    try:
        slots = [slot for slot in scratch_of(core, layout).slots(session) if slot == slot_of(core, session, slot.turn)]
        for ruling in (
            ruling for slot in slots for ruling in end_turn(core, layout, slot, staged_before) if ruling.reasons
        ):
            core.warn(f"{ruling.id}: was not stored. {ruling.reasons[0]}")
    except (OSError, MemidxError) as error:  # The reply is still to be recorded.
        core.warn(f"{error} What was staged has not been verified.")


def revalidate(core: Core, cache: "Cache", ids: list[str]) -> list[Rechecked]:
    """No lock is held while a source is asked."""

    def due(book: Book) -> list[Record]:
        if ids:
            return [book.resolve_seen(name).record for name in ids]
        times = ((held.record, rechecking.due_at(book, held.record)) for held in book.live())
        return [record for record, time in times if time is not None and time <= clock.now()]

    with core.call() as layout:
        records, earlier = core.book(layout, due), core.book(layout, lambda book: book.freshness.rechecks)
    found = [(record, rechecking.recheck(layout, record, cache._rerun, record.id in earlier)) for record in records]
    with core.call() as layout:
        uses = Uses(state_folder(core.root), core.warn)
        for record, finding in found:
            rechecking.note(uses, record, finding)
            if finding.status == STALE and record.get("in"):
                cache._drop(record.get("in"))
        # Once for each origin, or one outage would count as often as there are pages.
        failed = {sources.names_of(r)[0]: f.status == FAILED for r, f in found if r.get("url") and f.status != SKIPPED}
        for origin, has_failed in failed.items():
            scratch_of(core, layout).note_outcome(origin, has_failed)
        cache._meter.count(*(f"revalidated {finding.status}" for _, finding in found))
    return [Rechecked(record.id, *finding) for record, finding in found]


def renew_local(core: Core, layout: Layout) -> float:
    """The watcher's part: evidence that rests on a file, in every namespace. Returns when more will be due."""

    def renewed(book: Book) -> float:
        times = [inf]
        for record in (
            r for r in book.view.records.values() if "rests" in r.fields and "expires" in r.fields and r.holds
        ):
            time = rechecking.due_at(book, record) or 0
            if time <= clock.now():
                rechecking.note(book.uses, record, finding := rechecking.recheck(layout, record, lambda *_: None))
                if finding.status == FRESH:
                    Meter(state_folder(core.root), record.get("ns") or core.scope.namespace, core.warn).count(
                        f"revalidated {FRESH}"
                    )
            times.append(max(time, clock.now() + _SOONEST_RECHECK))
        return min(times)

    return core.book(layout, renewed)


class CachedMemory:
    def __init__(self, core: Core) -> None:
        self._core, self.root, self.scope = core, core.root, core.scope

    def settings(self) -> Settings:
        return load_layout(self.root).settings

    def evidence(self, key: str = "", topic: str = "") -> list[tuple[Artifact, float]]:
        def fresh(book: Book) -> list[tuple[Artifact, float]]:
            view = book.view
            numbers = [
                n
                for n, record in view.seen.items()
                if "in" in record.fields and key in ("", record.fields["in"]) and n in view.live
            ]
            if topic and (named := view.topic_named(topic)):
                numbers = [number for number in numbers if view.live[number].topic == named]
            elif topic:
                found = {hit.id for hit in lookup.search(view, topic, _WARMED_BY_SEARCH)}
                numbers = [number for number in numbers if view.live[number].id in found]
            records = (view.seen[number] for number in numbers)
            usable = [
                r
                for r in records
                if r.type == EVIDENCE and r.get("data") and r.get("expires") and not book.freshness.doubt(r)
            ]
            return [
                (Artifact.of(r), book.freshness.expires(r) or 0) for r in sorted(usable, key=lambda r: r.get("fetched"))
            ]

        with self._core.call() as layout:
            return self._core.book(layout, fresh)

    def artifact(self, content: str, details: Details, key: str) -> tuple[Artifact, bool]:
        def built(book: Book) -> tuple[Artifact, bool]:
            artifact = build(book, EVIDENCE, content, details, key)
            return artifact, is_withdrawn(book, artifact.record)

        with self._core.call() as layout:
            return self._core.book(layout, built)
