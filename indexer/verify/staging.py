"""Staging and verifying from end to end."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields
from math import inf
from typing import Any

from indexer.cache.shared import open_shared
from indexer.cache.tiers import Tiers
from indexer.call import Core
from indexer.config.folders import cache_folder, state_folder
from indexer.entries import gate, transaction
from indexer.entries.draft import Draft
from indexer.entries.model import CONCLUSIONS, PROVENANCE
from indexer.entries.reader import EntryReader
from indexer.errors import MemidxError
from indexer.notes.branches import DEFAULT_SESSION
from indexer.notes.layout import Layout
from indexer.notes.record import Record
from indexer.storage.meter import Meter
from indexer.verify.artifacts import Artifact, Details, build
from indexer.verify.judging import NEEDS_REVISION, REJECTED, Gate, Ruling
from indexer.verify.short_term import ShortTermStore, Slot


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


def short_term_of(core: Core, layout: Layout) -> ShortTermStore:
    return ShortTermStore(state_folder(core.root), layout.settings, core.warn)


def slot_of(core: Core, session: str, turn: str) -> Slot:
    return Slot(core.scope.namespace, str(session), str(turn), core.scope.branch)


def _whole_id(reader: EntryReader, staged: Collection[str], name: str) -> str:
    if not isinstance(name, str):
        raise MemidxError("An id is text. A cached answer has none if short-term memory could not be written.")
    found = [own for own in staged if name.strip() and own.startswith(name.strip().lower())]
    if len(found) > 1:
        raise MemidxError(f"{name!r} is the start of several staged ids: {', '.join(found[:8])}. Give more of it.")
    if not found and not any(known.startswith(name.strip().lower()) for known in reader.versions):
        raise MemidxError("That id is neither staged in this turn nor stored. `memidx stage` lists what is staged.")
    return found[0] if found else reader.resolve_seen(name).id


def artifact_of(
    reader: EntryReader, staged: Collection[str], kind: str, content: str, given: dict[str, Any]
) -> Artifact:
    given = {name: value for name, value in given.items() if value is not None}
    provenance = {name: str(given.pop(name)) for name in PROVENANCE if name in given}
    if unknown := given.keys() - {field.name for field in fields(Details)}:
        raise MemidxError(f"A result has no {', '.join(sorted(unknown))}. See docs/verification.md for what it has.")
    cites = given.get("cites", ())
    given["cites"] = [
        _whole_id(reader, staged, name)
        for name in (filter(None, cites.split(",")) if isinstance(cites, str) else cites)
    ]
    given["against"] = (given.get("against") and _whole_id(reader, staged, given["against"])) or ""
    return build(reader, kind, content, Details(**{**given, "provenance": provenance}))


def stage(core: Core, layout: Layout, slot: Slot, kind: str, content: str, given: dict[str, Any]) -> Staged:
    short_term = short_term_of(core, layout)
    artifact = core.reader(layout, lambda reader: artifact_of(reader, short_term.items(slot), kind, content, given))
    gate.admit(artifact.record)
    short_term.put(slot, artifact)
    return described(artifact)


def judge(
    core: Core, layout: Layout, staged: dict[str, Artifact], names: list[str], command: str = "verify"
) -> list[Ruling]:
    if not names:
        return []
    short_term = short_term_of(core, layout)

    def sitting(reader: EntryReader, draft: Draft) -> list[Ruling]:
        return Gate(reader, draft, short_term, staged).judge(names)

    with transaction.opened(core, layout) as at:
        rulings = at.change(command, sitting, names)
    causes = [ruling.reasons[0].partition(":")[0].lower() for ruling in rulings if ruling.status == REJECTED]
    Meter(state_folder(core.root), core.scope.namespace, core.warn).count(*(f"rejected {cause}" for cause in causes))
    return rulings


def verify(core: Core, layout: Layout, slot: Slot, ids: Iterable[str]) -> list[Ruling]:
    short_term = short_term_of(core, layout)
    staged = short_term.items(slot)
    names = core.reader(layout, lambda reader: [_whole_id(reader, staged, name) for name in ids]) or list(staged)
    if stored := [name for name in names if name not in staged]:
        raise MemidxError(
            f"{stored[0]} is stored already, and not staged in this turn. `memidx revalidate` re-checks it."
        )
    rulings = judge(core, layout, staged, names)
    short_term.remove(slot, [ruling.id for ruling in rulings if ruling.status != NEEDS_REVISION])
    return rulings


def add_verified(core: Core, layout: Layout, kind: str, content: str, given: dict[str, Any]) -> Ruling:
    """`add` goes through the gate like anything else, and may cite what this turn has staged."""
    staged = short_term_of(core, layout).items(slot_of(core, DEFAULT_SESSION, ""))
    artifact = core.reader(layout, lambda reader: artifact_of(reader, staged, kind, content, given))
    ruling = judge(core, layout, {**staged, artifact.record.id: artifact}, [artifact.record.id], "add")[-1]
    if ruling.reasons:
        raise gate.Refused(
            f"Not stored ({ruling.status}): {' '.join(ruling.reasons)} For a plain note, use the type fact."
        )
    return ruling


def purge(core: Core, layout: Layout, record: Record, tells: Callable[[str], bool]) -> None:
    """Take a forgotten entry out of short-term memory. Any cached result may repeat it, so its namespace's all go."""
    short_term_of(core, layout).purge(record.id, tells)
    if core.cache is not None:
        core.cache._tiers.drop()
    try:
        Tiers(
            open_shared(cache_folder(core.root), core.warn), record.get("ns") or core.scope.namespace, core.warn
        ).empty()
    except (OSError, MemidxError) as error:
        core.warn(f"{error} The shared cache may still hold the text. Run `memidx cache clear` when it is back.")


def end_turn(core: Core, layout: Layout, slot: Slot, staged_before: float = inf) -> list[Ruling]:
    short_term = short_term_of(core, layout)
    staged = short_term.items(slot, staged_before)
    rulings = judge(core, layout, staged, [name for name, one in staged.items() if one.record.type in CONCLUSIONS])
    short_term.remove(slot, list(staged))
    return rulings


def end_turns(core: Core, layout: Layout, session: str, staged_before: float = inf) -> None:
    """A reply has ended this session's turn."""
    try:
        slots = [
            slot for slot in short_term_of(core, layout).slots(session) if slot == slot_of(core, session, slot.turn)
        ]
        for ruling in (
            ruling for slot in slots for ruling in end_turn(core, layout, slot, staged_before) if ruling.reasons
        ):
            core.warn(f"{ruling.id}: was not stored. {ruling.reasons[0]}")
    except (OSError, MemidxError) as error:  # The reply is still to be recorded.
        core.warn(f"{error} What was staged has not been verified.")
