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
from indexer.entries.reader import Book, Held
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
    conflicts: tuple[tuple[Held, str], ...] = ()
    pattern: str | None = None
    replaced: str | None = None


def add(book: Book, draft: Draft, record: Record, topic: str | None, ignoring: str = "") -> Outcome:
    gate.admit(record)
    record, is_told = draft.stamped(record), bool(record.get("from"))
    twin = finding.duplicate(book, record)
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
    conflicts = tuple(pair for pair in finding.conflicts(book, record) if pair[0].id != ignoring)
    if is_told:
        draft.add(trust.checked(book, record), topic_for(book, record, topic))
        return Outcome(record.id, False, conflicts)
    if (
        twin
        and not (
            book.view.branches.makers or record.get("ns")
        )  # Or a bullet that all branches share would become one branch's.
        and twin.statement is not None
        and twin.row.path == book.layout.content_file
        and twin.id != ignoring
        and _is_a_bullet(book, twin)
    ):
        draft.rewrite(twin, lambda written: Record(written.content, record.fields))
        return Outcome(record.id, True, conflicts)
    draft.add(record, topic_for(book, record, topic))
    found = pattern(book, record)
    return Outcome(record.id, False, conflicts, found and found.content(book.layout.settings.language))


def _is_a_bullet(book: Book, held: Held) -> bool:
    lines = book.view.hit(held.number, 0).text.split("\n")
    return any(
        line.strip()[2:].strip() == held.record.content and line.lstrip()[0] in "-*+" for line in lines if line.strip()
    )


def require_live(book: Book, held: Held) -> Held:
    if require_standing(book, held).record.status == UNTRUSTED:
        raise MemidxError(f"{held.id} is an untrusted import. Trust or drop it in `memidx review`.")
    return held


def require_standing(book: Book, held: Held) -> Held:
    if held.record.type in NODES:
        raise MemidxError(f"{held.id} is a {held.record.type} in the timeline, not a memory.")
    if held.statement is None and held.number not in book.view.seen:
        raise MemidxError(f"{held.id} is of another branch or namespace. Name that with --branch or --namespace.")
    if held.record.status == FORGOTTEN:
        raise MemidxError(f"{held.id} has been forgotten. Add a new entry instead.")
    if held.record.status == SUPERSEDED:
        successor = held.record.get("superseded_by")
        raise MemidxError(
            f"{held.id} has been superseded. "
            + (f"Use {successor} instead." if successor else "Add a new entry instead.")
        )
    return held


def update(book: Book, draft: Draft, name: str, field: str, value: str) -> Outcome:
    held, field = require_live(book, book.resolve(name)), gate.one_of("field", field, FIELDS)
    value = gate.type_named(value) if field == "type" else value
    choices = {"confidence": CONFIDENCES, "memory_class": dict.fromkeys(CLASSES.values())}
    value = gate.one_of(field, value, choices[field]) if field in choices else gate.clean(value)
    edited = later_than(held.record.changed_at)
    if field in ("content", "topic") and draft.is_foreign(held):
        draft.mark(held, {field: value})  # Which refuses.
    if held.record.type in VERIFIED and field not in ("tags", "topic", "confidence"):
        raise MemidxError(f"Not changed: a {held.record.type} stays as it was verified. Stage and verify a new one.")
    if field == "happened":
        value = gate.time_of(value)
    if field == "content":
        record = held.record._replace(content=value)
        gate.admit(record, held.record)
        if (twin := finding.duplicate(book, record)) and twin.statement is None and twin.id != held.id:
            raise MemidxError(f"{twin.id} already says that. Run `memidx supersede {held.id} {twin.id}` instead.")
        draft.rewrite(held, lambda written: written._replace(content=value).changed(edited=edited, reworded=edited))
        return Outcome(held.id, conflicts=tuple(finding.conflicts(book, record)))
    if field == "topic":
        if MASK in held.record.line():
            raise MemidxError(f"{held.id} holds a secret, so it is not copied. Move its line by hand.")
        draft.verified.add(held.id)
        draft.add(held.written.changed(edited=edited), topic_for(book, held.record, value or "#"))
        draft.rewrite(held, lambda _: None)
        draft.events = [Event("update", held.id, "topic")]
    elif field == "rests_on":
        anchor = anchored(book.layout, held.record, value)
        draft.update(held, **{name: anchor.get(name) for name in anchors.FIELDS})
    elif field == "type":
        draft.update(held, **{"type": value, "class": ""})
    else:
        stored = {"memory_class": "class", "source_url": "url"}.get(field, field)
        draft.update(held, **{stored: gate.joined_tags(value) if field == "tags" else value})
    return Outcome(held.id)


def succeed(book: Book, draft: Draft, name: str) -> Held:
    held = require_live(book, book.resolve(name))
    if book.entry(held).success_count + 1 >= _SUCCESSES_TO_BE_SURE and stated_confidence(held.record) != SURE:
        draft.update(held, confidence=SURE)
    return held


def pick(book: Book, name: str, successor: Record | None) -> Held:
    """Of a search hit with several statements, the one that its successor contradicts or is clearly most like."""
    found = book.resolve_any(name)
    if len(found) > 1 and successor:
        contradicted = [held for held in found if finding.contradicts(successor, held.record)]
        best, second = sorted(
            (finding.overlap(successor.content, held.record.content), n) for n, held in enumerate(found)
        )[:-3:-1]
        if len(contradicted) == 1:
            return contradicted[0]
        if best[0] >= 0.5 and best[0] - second[0] >= _CLEARLY_MORE_ALIKE:
            return found[best[1]]
    if len(found) > 1:
        listed = "".join(f"\n  {held.id}  {held.record.content[:100]}" for held in found[:_STATEMENTS_NAMED])
        raise MemidxError(f"That passage says {len(found)} things, so nothing was changed. Name one:{listed}")
    return found[0]


def own_id(held: Held) -> str:
    """The id that a hand-written statement gets when it becomes an entry."""
    return held.id if held.statement is None else gate.new_id()


def _struck(record: Record, fields: dict[str, str]) -> Record:
    return record._replace(struck=True).changed(**fields)


def strike(book: Book, draft: Draft, old: Held, name: str, successor: str, reason: str) -> None:
    """Every version of it, so that no copy from a merge stays readable as true."""
    if draft.is_foreign(old):
        draft.mark(old, {"superseded_by": successor, "reason": gate.clean(reason)})
        return
    if old.statement is not None and book.view.branches.makers:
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
    for held in [old] if old.statement is not None else map(book.held, book.versions[old.id]):
        draft.rewrite(held, partial(_struck, fields=fields))


def supersede(book: Book, draft: Draft, old_name: str, new_name: str, reason: str) -> Outcome:
    new = book.resolve(new_name)
    old = pick(book, old_name, new.record)
    if old.id == new.id or old.id in book.successors(new.record):
        raise MemidxError(
            f"{old.id} cannot be superseded by {new.id}: that would make a cycle. Add a new entry instead."
        )
    if old.record.struck and old.record.get("superseded_by") == new.id:
        return Outcome(new.id, replaced=old.id)
    require_standing(book, old)
    require_live(book, new)
    strike(book, draft, old, name := own_id(old), new.id, reason)
    return Outcome(new.id, replaced=name)


def correct(book: Book, draft: Draft, name: str, right: str, reason: str, tags: gate.Tags | None) -> Outcome:
    old = require_standing(book, pick(book, name, Record(right, {})))
    kind = "fact" if old.record.type in (HAND_WRITTEN, *VERIFIED) else old.record.type
    old_id = own_id(old)
    record = gate.new_record(
        "fact", right, USER, tags or old.record.get("tags"), context=old.record.get("context"), corrects=old_id
    )
    record = record.changed(type=kind)
    with suppress(MemidxError):  # What is right is so of the file as it is now, if that is still there.
        record = anchored(book.layout, record, where_now(book.layout, old.record))
    if record.content == old.record.content:
        raise MemidxError(f"{old.id} already says that, so nothing was changed.")
    beside = old.row.topic if old.row.path == book.layout.content_file else None
    outcome = add(book, draft, record, beside, ignoring=old.id)
    strike(book, draft, old, old_id, outcome.id, reason)
    is_shared = not (book.view.branches.makers or book.scope.namespace != DEFAULT_NAMESPACE)
    if old.row.path == INDEX_FILE and is_shared and not outcome.duplicate:
        draft.keep_together()  # What was wrong was in every prompt, and so must what is right be.
    return outcome._replace(replaced=old_id, pattern=_often_corrected(book, record))


def _often_corrected(book: Book, record: Record) -> str | None:
    live = [held.record for held in book.live()] if record.get("tags") else []
    counts = Counter(tag for other in (record, *live) if other.get("corrects") for tag in other.items("tags"))
    noted = {tag for other in live if other.type == "anti-pattern" for tag in other.items("tags")}
    return next(
        (tag for tag in record.items("tags") if counts[tag] >= _CORRECTIONS_THAT_ARE_A_PATTERN and tag not in noted),
        None,
    )


def forget(book: Book, draft: Draft, name: str) -> Outcome:
    held = pick(book, name, None)
    kept = own_id(held)
    if held.record.type == MARK:
        raise MemidxError(f"{held.id} is a mark in the timeline, not a memory. Delete its line to take it back.")
    # Its place in the timeline stays, or the chain would break there.
    place_fields = ("branch", "ns", "at", "after", *("type", "into", "of") * (held.record.type in NODES))
    stone = Record("", {"id": kept}).changed(
        forgotten=held.written.get("forgotten") or clock.fine_stamp(),
        **{name: held.written.get(name) for name in place_fields},
    )
    for mark in (mark for mark in book.view.branches.marks if mark.get("of") == kept):
        draft.rewrite(book.resolve(mark.id), lambda _: None)
    draft.events.clear()
    versions = [held] if held.statement is not None else list(map(book.held, book.versions[held.id]))
    for place, version in enumerate(versions):
        draft.rewrite(version, (lambda _: None) if place else (lambda _: stone))
    return Outcome(kept)


def _renamed(record: Record, name: str) -> Record:
    return record.changed(id=name, after="")


def reconcile(book: Book, draft: Draft, name: str) -> None:
    """Leave one line with this id. One with other words gets a new id, and is struck out if it had lost."""
    best, *others = map(book.held, book.versions[name])
    seen = {best.record.content}
    for held in others:
        if best.record.status == FORGOTTEN or held.record.content in seen:
            draft.rewrite(held, lambda _: None)
        elif held.number in book.view.outranked:
            draft.rewrite(held, partial(_struck, fields={"id": gate.new_id(), "superseded_by": name, "after": ""}))
        else:
            draft.rewrite(held, partial(_renamed, name=gate.new_id()))
        seen.add(held.record.content)
