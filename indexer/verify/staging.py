"""The commands that stage results, verify them and end a turn."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from math import inf
from typing import Any

from indexer import clock
from indexer.call import Call, read_only
from indexer.entries import admission, commands
from indexer.entries.changes import Outcome
from indexer.entries.cues import give_cues, screened_cues
from indexer.entries.draft import Draft
from indexer.entries.model import CONCLUSIONS, PROVENANCE, Added, NewEntry
from indexer.entries.reader import EntryReader, reader_of, uses_of
from indexer.entries.transaction import transaction
from indexer.entries.uses import Recheck
from indexer.errors import MemidxError
from indexer.notes.branches import DEFAULT_SESSION
from indexer.storage.meter import Meter
from indexer.verify.artifacts import Artifact, Details, build
from indexer.verify.judging import NEEDS_REVISION, REJECTED, Ruling, Verifier
from indexer.verify.short_term import ShortTermStore, Slot


@dataclass(frozen=True)
class Staged:
    """A result in short-term memory, as callers are shown it."""

    id: str
    type: str
    content: str
    cites: list[str]
    expires: str | None  # When it would go stale as an entry.


def _described(artifact: Artifact) -> Staged:
    record = artifact.record
    return Staged(record.id, record.type, record.content, record.cites, record.expires_at or None)


def short_term_of(call: Call) -> ShortTermStore:
    return ShortTermStore(call.state_folder, call.layout.settings, call.warn)


def _slot(call: Call, session: str, turn: str) -> Slot:
    return Slot(call.scope.namespace, str(session), str(turn), call.scope.branch)


def _whole_id(reader: EntryReader, staged: Collection[str], name: str) -> str:
    """The id that starts like this: of a staged result if there is one, or else of an entry."""
    if not isinstance(name, str):
        raise MemidxError("An id is text. A cached answer has none if short-term memory could not be written.")
    start = name.strip().lower()
    found = [known for known in staged if start and known.startswith(start)]
    if len(found) > 1:
        raise MemidxError(f"{name!r} is the start of several staged ids: {', '.join(found[:8])}. Give more of it.")
    if found:
        return found[0]
    if not any(known.startswith(start) for known in reader.versions):
        raise MemidxError("That id is neither staged in this turn nor stored. `memidx stage` lists what is staged.")
    return reader.resolve_seen(name).id


@read_only
def _whole_ids(call: Call, staged: Collection[str], names: Iterable[str]) -> list[str]:
    reader = reader_of(call)
    return [_whole_id(reader, staged, name) for name in names]


@read_only
def _artifact_of(call: Call, staged: Collection[str], kind: str, content: str, given: dict[str, Any]) -> Artifact:
    reader = reader_of(call)
    given = {name: value for name, value in given.items() if value is not None}
    provenance = {name: str(given.pop(name)) for name in PROVENANCE if name in given}
    if unknown := given.keys() - {field.name for field in fields(Details)}:
        raise MemidxError(f"A result has no {', '.join(sorted(unknown))}. See docs/verification.md for what it has.")
    cites = given.get("cites", ())
    if isinstance(cites, str):
        cites = filter(None, cites.split(","))
    given["cites"] = [_whole_id(reader, staged, name) for name in cites]
    given["against"] = _whole_id(reader, staged, given["against"]) if given.get("against") else ""
    return build(reader, kind, content, Details(**{**given, "provenance": provenance}))


def stage(call: Call, session: str, turn: str, kind: str, content: str, given: dict[str, Any]) -> Staged:
    short_term, slot = short_term_of(call), _slot(call, session, turn)
    # An iterator would be used up if the reading had to be tried again.
    given = {name: list(value) if isinstance(value, Iterator) else value for name, value in given.items()}
    artifact = _artifact_of(call, short_term.items(slot), kind, content, given)
    admission.admit(artifact.record)
    short_term.put(slot, artifact)
    return _described(artifact)


def list_staged(call: Call, session: str, turn: str) -> list[Staged]:
    return [_described(artifact) for artifact in short_term_of(call).items(_slot(call, session, turn)).values()]


def _judge(call: Call, staged: dict[str, Artifact], names: list[str], command: str = "verify") -> list[Ruling]:
    """Judge staged results, store those that pass, and keep what the judging has shown."""
    if not names:
        return []
    short_term, uses = short_term_of(call), uses_of(call)
    with transaction(call) as tx:
        verifier = tx.change(command, names, _draft_rulings, short_term, staged, names)
        for sample in verifier.samples:
            short_term.add_sample(sample)
        for record in verifier.passed.values():
            uses.note_call(record)
            # To see a stored result again is as good as a re-check.
            if verifier.rulings[record.id].duplicate and record.expires_at:
                uses.note_recheck(record.id, Recheck(clock.seconds(record.expires_at)))
    rulings = list(verifier.rulings.values())
    causes = [ruling.reasons[0].partition(":")[0].lower() for ruling in rulings if ruling.status == REJECTED]
    Meter(call.state_folder, call.scope.namespace, call.warn).count(*(f"rejected {cause}" for cause in causes))
    return rulings


def _draft_rulings(
    reader: EntryReader, draft: Draft, short_term: ShortTermStore, staged: dict[str, Artifact], names: list[str]
) -> Verifier:
    verifier = Verifier(reader, draft, short_term, staged)
    verifier.judge(names)
    return verifier


def verify(call: Call, session: str, turn: str, ids: Collection[str]) -> list[Ruling]:
    """Judge some of a turn's results, or all if none is named. Only those that need revision stay staged."""
    short_term, slot = short_term_of(call), _slot(call, session, turn)
    staged = short_term.items(slot)
    names = _whole_ids(call, staged, ids) or list(staged)
    if stored := [name for name in names if name not in staged]:
        raise MemidxError(
            f"{stored[0]} is stored already, and not staged in this turn. `memidx revalidate` re-checks it."
        )
    rulings = _judge(call, staged, names)
    short_term.remove(slot, [ruling.id for ruling in rulings if ruling.status != NEEDS_REVISION])
    return rulings


def add_verified(call: Call, new: NewEntry) -> Added:
    """`add` for the types that need verifying. The entry is judged at once, and may cite what this turn has staged."""
    if not isinstance(new.tags, str):  # They are read twice, which would use up an iterator.
        new = replace(new, tags=list(new.tags))
    kind = commands.record_of(new).type
    if new.imported_from or new.happened or new.context:
        raise MemidxError(f"A {kind} has sources in place of a teller, date or context. Leave those out.")
    given = {
        "tags": new.tags,
        "url": new.source_url,
        "topic": new.topic,
        "claim": new.claim,
        "rests_on": new.rests_on,
        "cites": new.cites if isinstance(new.cites, str) else list(filter(None, new.cites)),
    }
    staged = short_term_of(call).items(_slot(call, DEFAULT_SESSION, ""))
    artifact = _artifact_of(call, staged, kind, new.content, given)
    ruling = _judge(call, {**staged, artifact.record.id: artifact}, [artifact.record.id], "add")[-1]
    if ruling.reasons:
        raise admission.Refused(
            f"Not stored ({ruling.status}): {' '.join(ruling.reasons)} For a plain note, use the type fact."
        )
    give_cues(call, ruling.id, screened_cues(call, new.cues))
    return commands.as_stored(call, Outcome(ruling.id, ruling.duplicate))


def end_turn(call: Call, session: str, turn: str, staged_before: float = inf) -> list[Ruling]:
    """Judge a turn's conclusions along with what they cite, and drop all that it has staged."""
    short_term, slot = short_term_of(call), _slot(call, session, turn)
    staged = short_term.items(slot, staged_before)
    rulings = _judge(call, staged, [name for name, artifact in staged.items() if artifact.record.type in CONCLUSIONS])
    short_term.remove(slot, list(staged))
    return rulings


def end_turns(call: Call, session: str, staged_before: float = inf) -> None:
    """End every turn of a session that has staged something on this branch, since the agent has replied."""
    try:
        for slot in short_term_of(call).slots(session):
            if slot != _slot(call, session, slot.turn):
                continue
            for ruling in end_turn(call, session, slot.turn, staged_before):
                if ruling.reasons:
                    call.warn(f"{ruling.id}: was not stored. {ruling.reasons[0]}")
    except (OSError, MemidxError) as error:  # The reply is still to be recorded.
        call.warn(f"{error} What was staged has not been verified.")
