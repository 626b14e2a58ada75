"""What each command changes. These functions only fill a draft; nothing is written here."""

from collections import Counter
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from indexer import clock
from indexer.entries import anchors, finding, gate, trust
from indexer.entries.anchors import anchored, where_now
from indexer.entries.audit import Event
from indexer.entries.draft import Draft, later_than
from indexer.entries.filing import topic_for
from indexer.entries.model import CLASSES, CONFIDENCES, HAND_WRITTEN, SURE, USER, VERIFIED
from indexer.entries.patterns import pattern
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.entries.uses import stated_confidence
from indexer.errors import MemidxError
from indexer.notes.branches import DEFAULT_NAMESPACE
from indexer.notes.layout import INDEX_FILE
from indexer.notes.record import FORGOTTEN, MARK, NODES, SUPERSEDED, UNTRUSTED, Record
from indexer.text.secrets import MASK

FIELDS = (
    "content",
    "type",
    "tags",
    "context",
    "confidence",
    "memory_class",
    "source_url",
    "topic",
    "happened",
    "rests_on",
)
_SUCCESSES_TO_BE_SURE = 3
_CORRECTIONS_THAT_ARE_A_PATTERN = 3
_CLEARLY_MORE_ALIKE = 0.25
_STATEMENTS_NAMED = 12


class Outcome(NamedTuple):
    id: str
    duplicate: bool = False
    conflicts: tuple[tuple[StoredEntry, str], ...] = ()
    pattern: str | None = None
    replaced: str | None = None


def add(reader: EntryReader, draft: Draft, record: Record, topic: str | None, ignoring: str = "") -> Outcome:
    gate.admit(record)
    record, is_told = draft.stamped(record), bool(record.get("from"))
    twin = finding.duplicate(reader, record)
    if twin and twin.statement is None and twin.id != ignoring:
        # To be told again by the user what we had only inferred is confirmation.
        if not is_told and CONFIDENCES.index(stated_confidence(record)) < CONFIDENCES.index(
            stated_confidence(twin.record)
        ):
            draft.update(twin, confidence=stated_confidence(record))
        # To say it again of a file is to say that it holds for the file as it is now.
        given = [*anchors.FIELDS * bool(record.get("rests")), *["cites"] * bool(record.get("cites"))]
        if anchor := {name: record.get(name) for name in given if record.get(name) != twin.record.get(name)}:
            draft.update(twin, **anchor)
        return Outcome(twin.id, duplicate=True)
    conflicts = tuple(pair for pair in finding.conflicts(reader, record) if pair[0].id != ignoring)
    if is_told:
        draft.add(trust.checked(reader, record), topic_for(reader, record, topic))
        return Outcome(record.id, False, conflicts)
    if (
        twin
        and not (
            reader.view.branches.makers or record.get("ns")
        )  # Or a bullet that all branches share would become one branch's.
        and twin.statement is not None
        and twin.row.path == reader.layout.content_file
        and twin.id != ignoring
        and _is_a_bullet(reader, twin)
    ):
        draft.rewrite(twin, lambda written: Record(written.content, record.fields))
        return Outcome(record.id, True, conflicts)
    draft.add(record, topic_for(reader, record, topic))
    found = pattern(reader, record)
    return Outcome(record.id, False, conflicts, found and found.content(reader.layout.settings.language))


def _is_a_bullet(reader: EntryReader, stored: StoredEntry) -> bool:
    lines = reader.view.hit(stored.number, 0).text.split("\n")
    return any(
        line.strip()[2:].strip() == stored.record.content and line.lstrip()[0] in "-*+"
        for line in lines
        if line.strip()
    )


def require_live(reader: EntryReader, stored: StoredEntry) -> StoredEntry:
    if require_standing(reader, stored).record.status == UNTRUSTED:
        raise MemidxError(f"{stored.id} is an untrusted import. Trust or drop it in `memidx review`.")
    return stored


def require_standing(reader: EntryReader, stored: StoredEntry) -> StoredEntry:
    if stored.record.type in NODES:
        raise MemidxError(f"{stored.id} is a {stored.record.type} in the timeline, not a memory.")
    if stored.statement is None and stored.number not in reader.view.seen:
        raise MemidxError(f"{stored.id} is of another branch or namespace. Name that with --branch or --namespace.")
    if stored.record.status == FORGOTTEN:
        raise MemidxError(f"{stored.id} has been forgotten. Add a new entry instead.")
    if stored.record.status == SUPERSEDED:
        successor = stored.record.get("superseded_by")
        raise MemidxError(
            f"{stored.id} has been superseded. "
            + (f"Use {successor} instead." if successor else "Add a new entry instead.")
        )
    return stored


def update(reader: EntryReader, draft: Draft, name: str, field: str, value: str) -> Outcome:
    stored, field = require_live(reader, reader.resolve(name)), gate.one_of("field", field, FIELDS)
    value = gate.type_named(value) if field == "type" else value
    choices = {"confidence": CONFIDENCES, "memory_class": dict.fromkeys(CLASSES.values())}
    value = gate.one_of(field, value, choices[field]) if field in choices else gate.clean(value)
    edited = later_than(stored.record.changed_at)
    if field in ("content", "topic") and draft.is_foreign(stored):
        draft.mark(stored, {field: value})  # Which refuses.
    if stored.record.type in VERIFIED and field not in ("tags", "topic", "confidence"):
        raise MemidxError(f"Not changed: a {stored.record.type} stays as it was verified. Stage and verify a new one.")
    if field == "happened":
        value = gate.time_of(value)
    if field == "content":
        record = stored.record._replace(content=value)
        gate.admit(record, stored.record)
        if (twin := finding.duplicate(reader, record)) and twin.statement is None and twin.id != stored.id:
            raise MemidxError(f"{twin.id} already says that. Run `memidx supersede {stored.id} {twin.id}` instead.")
        draft.rewrite(stored, lambda written: written._replace(content=value).changed(edited=edited, reworded=edited))
        return Outcome(stored.id, conflicts=tuple(finding.conflicts(reader, record)))
    if field == "topic":
        if MASK in stored.record.line():
            raise MemidxError(f"{stored.id} holds a secret, so it is not copied. Move its line by hand.")
        draft.verified.add(stored.id)
        draft.add(stored.written.changed(edited=edited), topic_for(reader, stored.record, value or "#"))
        draft.rewrite(stored, lambda _: None)
        draft.events = [Event("update", stored.id, "topic")]
    elif field == "rests_on":
        anchor = anchored(reader.layout, stored.record, value)
        draft.update(stored, **{name: anchor.get(name) for name in anchors.FIELDS})
    elif field == "type":
        draft.update(stored, **{"type": value, "class": ""})
    else:
        key = {"memory_class": "class", "source_url": "url"}.get(field, field)
        draft.update(stored, **{key: gate.joined_tags(value) if field == "tags" else value})
    return Outcome(stored.id)


def succeed(reader: EntryReader, draft: Draft, name: str) -> StoredEntry:
    stored = require_live(reader, reader.resolve(name))
    if reader.entry(stored).success_count + 1 >= _SUCCESSES_TO_BE_SURE and stated_confidence(stored.record) != SURE:
        draft.update(stored, confidence=SURE)
    return stored


def pick(reader: EntryReader, name: str, successor: Record | None) -> StoredEntry:
    """Of a search hit with several statements, the one that its successor contradicts or is clearly most like."""
    found = reader.resolve_any(name)
    if len(found) > 1 and successor:
        contradicted = [stored for stored in found if finding.contradicts(successor, stored.record)]
        best, second = sorted(
            (finding.overlap(successor.content, stored.record.content), n) for n, stored in enumerate(found)
        )[:-3:-1]
        if len(contradicted) == 1:
            return contradicted[0]
        if best[0] >= 0.5 and best[0] - second[0] >= _CLEARLY_MORE_ALIKE:
            return found[best[1]]
    if len(found) > 1:
        listed = "".join(f"\n  {stored.id}  {stored.record.content[:100]}" for stored in found[:_STATEMENTS_NAMED])
        raise MemidxError(f"That passage says {len(found)} things, so nothing was changed. Name one:{listed}")
    return found[0]


def own_id(stored: StoredEntry) -> str:
    """The id that a hand-written statement gets when it becomes an entry."""
    return stored.id if stored.statement is None else gate.new_id()


def _struck(record: Record, fields: dict[str, str]) -> Record:
    return record._replace(struck=True).changed(**fields)


def strike(reader: EntryReader, draft: Draft, old: StoredEntry, name: str, successor: str, reason: str) -> None:
    """Every version of it, so that no copy from a merge stays readable as true."""
    if draft.is_foreign(old):
        draft.mark(old, {"superseded_by": successor, "reason": gate.clean(reason)})
        return
    if old.statement is not None and reader.view.branches.makers:
        draft.warnings.append(f"{old.row.path}: is shared, so that text is struck out for every branch.")
    fields = {
        "id": name,
        "superseded_by": successor,
        "reason": gate.clean(reason),
        "edited": later_than(old.record.changed_at),
        "untrusted": "",
    }
    if old.statement is not None:
        fields.update(type="fact", happened="")
    for stored in [old] if old.statement is not None else map(reader.stored, reader.versions[old.id]):
        draft.rewrite(stored, partial(_struck, fields=fields))


def supersede(reader: EntryReader, draft: Draft, old_name: str, new_name: str, reason: str) -> Outcome:
    new = reader.resolve(new_name)
    old = pick(reader, old_name, new.record)
    if old.id == new.id or old.id in reader.successors(new.record):
        raise MemidxError(
            f"{old.id} cannot be superseded by {new.id}: that would make a cycle. Add a new entry instead."
        )
    if old.record.struck and old.record.get("superseded_by") == new.id:
        return Outcome(new.id, replaced=old.id)
    require_standing(reader, old)
    require_live(reader, new)
    strike(reader, draft, old, name := own_id(old), new.id, reason)
    return Outcome(new.id, replaced=name)


def correct(reader: EntryReader, draft: Draft, name: str, right: str, reason: str, tags: gate.Tags | None) -> Outcome:
    old = require_standing(reader, pick(reader, name, Record(right, {})))
    kind = "fact" if old.record.type in (HAND_WRITTEN, *VERIFIED) else old.record.type
    old_id = own_id(old)
    record = gate.new_record(
        "fact", right, USER, tags or old.record.get("tags"), context=old.record.get("context"), corrects=old_id
    )
    record = record.changed(type=kind)
    with suppress(MemidxError):  # What is right is so of the file as it is now, if that is still there.
        record = anchored(reader.layout, record, where_now(reader.layout, old.record))
    if record.content == old.record.content:
        raise MemidxError(f"{old.id} already says that, so nothing was changed.")
    beside = old.row.topic if old.row.path == reader.layout.content_file else None
    outcome = add(reader, draft, record, beside, ignoring=old.id)
    strike(reader, draft, old, old_id, outcome.id, reason)
    is_shared = not (reader.view.branches.makers or reader.scope.namespace != DEFAULT_NAMESPACE)
    if old.row.path == INDEX_FILE and is_shared and not outcome.duplicate:
        draft.keep_together()  # What was wrong was in every prompt, and so must what is right be.
    return outcome._replace(replaced=old_id, pattern=_often_corrected(reader, record))


def _often_corrected(reader: EntryReader, record: Record) -> str | None:
    live = [stored.record for stored in reader.live()] if record.get("tags") else []
    counts = Counter(tag for other in (record, *live) if other.get("corrects") for tag in other.items("tags"))
    noted = {tag for other in live if other.type == "anti-pattern" for tag in other.items("tags")}
    return next(
        (tag for tag in record.items("tags") if counts[tag] >= _CORRECTIONS_THAT_ARE_A_PATTERN and tag not in noted),
        None,
    )


def forget(reader: EntryReader, draft: Draft, name: str) -> Outcome:
    stored = pick(reader, name, None)
    kept = own_id(stored)
    if stored.record.type == MARK:
        raise MemidxError(f"{stored.id} is a mark in the timeline, not a memory. Delete its line to take it back.")
    # Its place in the timeline stays, or the chain would break there.
    place_fields = ("branch", "ns", "at", "after", *("type", "into", "of") * (stored.record.type in NODES))
    stone = Record("", {"id": kept}).changed(
        forgotten=stored.written.get("forgotten") or clock.fine_stamp(),
        **{name: stored.written.get(name) for name in place_fields},
    )
    for mark in (mark for mark in reader.view.branches.marks if mark.get("of") == kept):
        draft.rewrite(reader.resolve(mark.id), lambda _: None)
    draft.events.clear()
    versions = [stored] if stored.statement is not None else list(map(reader.stored, reader.versions[stored.id]))
    for place, version in enumerate(versions):
        draft.rewrite(version, (lambda _: None) if place else (lambda _: stone))
    return Outcome(kept)


def _renamed(record: Record, name: str) -> Record:
    return record.changed(id=name, after="")


def reconcile(reader: EntryReader, draft: Draft, name: str) -> None:
    """Leave one line with this id. One with other words gets a new id, and is struck out if it had lost."""
    best, *others = map(reader.stored, reader.versions[name])
    seen = {best.record.content}
    for stored in others:
        if best.record.status == FORGOTTEN or stored.record.content in seen:
            draft.rewrite(stored, lambda _: None)
        elif stored.number in reader.view.outranked:
            draft.rewrite(stored, partial(_struck, fields={"id": gate.new_id(), "superseded_by": name, "after": ""}))
        else:
            draft.rewrite(stored, partial(_renamed, name=gate.new_id()))
        seen.add(stored.record.content)


def trust_import(reader: EntryReader, draft: Draft, name: str, reason: str) -> None:
    """Trust an untrusted import, and strike out what it contradicts."""
    stored = require_standing(reader, reader.resolve(name))
    for other in trust.opponents(reader, stored):
        strike(reader, draft, other, own_id(other), stored.id, reason)
    draft.update(stored, untrusted="", trusted=clock.stamp())


def drop(reader: EntryReader, draft: Draft, name: str, reason: str) -> None:
    """Strike out an entry with nothing in its place."""
    stored = reader.resolve(name)
    if not stored.record.struck:
        strike(reader, draft, stored, stored.id, "", reason)
