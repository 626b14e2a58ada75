"""The rules of the commands that change entries. Each one only fills a draft, so nothing is written here."""

from collections import Counter
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from indexer import clock
from indexer.entries import admission, finding, trust
from indexer.entries.anchors import anchor_of, anchored, where_now
from indexer.entries.audit import AuditEvent
from indexer.entries.clauses import corrected
from indexer.entries.confidence import is_surer, stated_confidence
from indexer.entries.draft import Draft, later_than
from indexer.entries.filing import topic_for
from indexer.entries.model import CLASSES, CONFIDENCES, HAND_WRITTEN, SURE, USER, VERIFIED, dropped_line
from indexer.entries.patterns import pattern
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.errors import MemidxError
from indexer.notes.branches import DEFAULT_NAMESPACE
from indexer.notes.layout import INDEX_FILE
from indexer.notes.record import FORGOTTEN, MARK, NODES, SUPERSEDED, UNTRUSTED, Fields, Record
from indexer.storage.git import Git
from indexer.storage.openness import is_more_open
from indexer.text.secrets import MASK

_UPDATABLE = (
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
_UPDATABLE_WHEN_VERIFIED = ("tags", "topic", "confidence")
_PLACE_IN_TIMELINE = (Record.branch, Record.namespace, Record.recorded_at, Record.after)
_SHAPE_OF_NODE = (Record.type, Record.new_branches, Record.merged_branches)
_SUCCESSES_TO_BE_SURE = 3
_CORRECTIONS_THAT_ARE_A_PATTERN = 3
_ALIKE, _CLEARLY_MORE_ALIKE = 0.5, 0.25  # Shares of words in common.
_STATEMENTS_NAMED = 12


class Outcome(NamedTuple):
    """What a rule has done, by ids. `commands.as_stored` makes an `Added` of it."""

    id: str
    duplicate: bool = False
    conflicts: tuple[finding.Conflict, ...] = ()
    pattern: str | None = None
    replaced: str | None = None
    dropped: tuple[str, ...] = ()


def add(reader: EntryReader, draft: Draft, record: Record, topic: str | None, ignoring: str = "") -> Outcome:
    """Add an entry, unless one says the same. `ignoring` is the id of one that it is about to replace."""
    admission.admit(record)
    record = draft.stamped(record)
    draft.said.append(record)
    twin = finding.duplicate(reader, record)
    if twin and twin.id == ignoring:
        twin = None
    if twin and not twin.is_hand_written:
        _confirm(draft, twin, record)
        return Outcome(twin.id, duplicate=True)
    conflicts = tuple(conflict for conflict in finding.conflicts(reader, record) if conflict.stored.id != ignoring)
    if record.is_second_hand:
        draft.add(trust.checked(reader, record), topic_for(reader, record, topic))
        return Outcome(record.id, conflicts=conflicts)
    if twin and _may_become_entry(reader, twin, record):
        draft.rewrite(twin, lambda written: Record(written.content, record.fields))
        return Outcome(record.id, duplicate=True, conflicts=conflicts)
    draft.add(record, topic_for(reader, record, topic))
    completed = pattern(reader, record)
    suggestion = completed.content(reader.layout.settings.language) if completed else None
    return Outcome(record.id, conflicts=conflicts, pattern=suggestion)


def _confirm(draft: Draft, twin: StoredEntry, repeated: Record) -> None:
    """Give an entry what its repetition adds to it."""
    # When the user says what we had only inferred, that confirms it.
    if not repeated.is_second_hand and is_surer(repeated, twin.record):
        draft.update(twin, confidence=stated_confidence(repeated))
    # To say it again of a file is to say that it holds for the file as it is now.
    sources = anchor_of(repeated) if repeated.rests_on else Fields()
    if repeated.cites:
        sources["cites"] = repeated.cites
    if twin.record.changed(**sources) != twin.record:
        draft.update(twin, **sources)


def _may_become_entry(reader: EntryReader, statement: StoredEntry, record: Record) -> bool:
    """Whether a hand-written statement may take a new record's fields: only a whole bullet of the content file."""
    if reader.view.branches.makers or record.namespace:  # A bullet that all share would become one branch's.
        return False
    if statement.row.path != reader.layout.content_file:
        return False
    lines = map(str.strip, reader.view.hit(statement.number, 0).text.split("\n"))
    return any(line.startswith(("-", "*", "+")) and line[2:].strip() == statement.record.content for line in lines)


def require_live(reader: EntryReader, stored: StoredEntry) -> StoredEntry:
    """Like `_require_current`, and refuses an untrusted import too."""
    _require_current(reader, stored)
    if stored.record.status == UNTRUSTED:
        raise MemidxError(f"{stored.id} is an untrusted import. Trust or drop it in `memidx review`.")
    return stored


def _require_current(reader: EntryReader, stored: StoredEntry) -> StoredEntry:
    """Refuse a node of the timeline, an entry that this scope does not see, and one that is retired."""
    record = stored.record
    if record.type in NODES:
        raise MemidxError(f"{stored.id} is a {record.type} in the timeline, not a memory.")
    if not stored.is_hand_written:
        reader.require_seen(stored)
    if record.status == FORGOTTEN:
        raise MemidxError(f"{stored.id} has been forgotten. Add a new entry instead.")
    if record.status == SUPERSEDED:
        advice = f"Use {record.superseded_by} instead." if record.superseded_by else "Add a new entry instead."
        raise MemidxError(f"{stored.id} has been superseded. {advice}")
    return stored


def update(reader: EntryReader, draft: Draft, name: str, field: str, value: str) -> Outcome:
    """Set one thing about an entry. `field` is its name on the command line."""
    stored = require_live(reader, reader.resolve(name))
    field = admission.one_of("field", field, _UPDATABLE)
    value = _checked_value(field, value)
    if field in ("content", "topic"):
        draft.require_of_this_branch(stored)
    if stored.record.type in VERIFIED and field not in _UPDATABLE_WHEN_VERIFIED:
        raise MemidxError(f"Not changed: a {stored.record.type} stays as it was verified. Stage and verify a new one.")
    match field:
        case "content":
            return _reword(reader, draft, stored, value)
        case "topic":
            _move(reader, draft, stored, value)
        case "rests_on":
            draft.update(stored, **anchor_of(anchored(reader.layout, stored.record, value)))
        case "type":
            draft.update(stored, type=value, memory_class="")
        case "tags":
            draft.update(stored, tags=admission.tag_list(value))
        case "context":
            draft.update(stored, context=value)
        case "confidence":
            draft.update(stored, confidence=value)
        case "memory_class":
            draft.update(stored, memory_class=value)
        case "source_url":
            draft.update(stored, source_url=value)
        case "happened":
            draft.update(stored, happened_at=admission.time_of(value))
    return Outcome(stored.id)


def _checked_value(field: str, value: str) -> str:
    if field == "type":
        return admission.type_named(value)
    if field == "confidence":
        return admission.one_of(field, value, CONFIDENCES)
    if field == "memory_class":
        return admission.one_of(field, value, dict.fromkeys(CLASSES.values()))
    return admission.clean(value)


def _reword(reader: EntryReader, draft: Draft, stored: StoredEntry, content: str) -> Outcome:
    record = stored.record._replace(content=content)
    admission.admit(record, stored.record)
    twin = finding.duplicate(reader, record)
    if twin and not twin.is_hand_written and twin.id != stored.id:
        raise MemidxError(f"{twin.id} already says that. Run `memidx supersede {stored.id} {twin.id}` instead.")
    draft.said.append(record)
    now = later_than(stored.record.changed_at)
    draft.rewrite(stored, lambda written: written._replace(content=content).changed(edited_at=now, reworded_at=now))
    return Outcome(stored.id, conflicts=tuple(finding.conflicts(reader, record)))


def is_in_closed_note(reader: EntryReader, stored: StoredEntry) -> bool:
    """Whether a memory stands in a note that is less open than the content file, where new entries go."""
    return is_more_open(Git(reader.layout.root), reader.layout.content_file, stored.row.path)


def _move(reader: EntryReader, draft: Draft, stored: StoredEntry, topic: str) -> None:
    if MASK in stored.record.line():
        raise MemidxError(f"{stored.id} holds a secret, so it is not copied. Move its line by hand.")
    if is_in_closed_note(reader, stored):
        raise MemidxError(
            f"{stored.row.path}: is git-ignored or has fewer readers than {reader.layout.content_file}, so {stored.id} "
            "is not moved there. Move its line by hand."
        )
    moved = stored.written.changed(edited_at=later_than(stored.record.changed_at))
    draft.verified.add(stored.id)
    # An empty topic would be chosen for it, where "#" is refused for having no words.
    draft.add(moved, topic_for(reader, stored.record, topic or "#"))
    draft.remove(stored)
    draft.events = [AuditEvent("update", stored.id, "topic")]  # In place of an addition and a removal.


def succeed(reader: EntryReader, draft: Draft, name: str) -> StoredEntry:
    """Make an entry sure if this success is the one that earns it. The caller counts the success."""
    stored = require_live(reader, reader.resolve(name))
    if reader.entry(stored).success_count + 1 >= _SUCCESSES_TO_BE_SURE and stated_confidence(stored.record) != SURE:
        draft.update(stored, confidence=SURE)
    return stored


def pick(reader: EntryReader, name: str, successor: Record | None) -> StoredEntry:
    """The one entry or statement that an id means. Among a passage's statements, its successor may decide."""
    found = reader.resolve_any(name)
    if len(found) == 1:
        return found[0]
    if successor and (meant := _replaced_by(successor, found)):
        return meant
    listed = "".join(f"\n  {stored.id}  {stored.record.content[:100]}" for stored in found[:_STATEMENTS_NAMED])
    raise MemidxError(f"That passage says {len(found)} things, so nothing was changed. Name one:{listed}")


def _replaced_by(successor: Record, statements: list[StoredEntry]) -> StoredEntry | None:
    """The only statement that a record contradicts, or else the one that it is clearly most like."""
    contradicted = [stored for stored in statements if finding.contradicts(successor, stored.record)]
    if len(contradicted) == 1:
        return contradicted[0]
    overlaps = [finding.overlap(successor.content, stored.record.content) for stored in statements]
    best, second = sorted(overlaps, reverse=True)[:2]
    if best >= _ALIKE and best - second >= _CLEARLY_MORE_ALIKE:
        return statements[overlaps.index(best)]
    return None


def _entry_id(stored: StoredEntry) -> str:
    """An entry's own id, or a new one for a hand-written statement that is about to become an entry."""
    return admission.new_id() if stored.is_hand_written else stored.id


def _struck(record: Record, fields: Fields) -> Record:
    return record._replace(struck=True).changed(**fields)


def strike(reader: EntryReader, draft: Draft, old: StoredEntry, successor: str, reason: str) -> str:
    """Strike out an entry or a hand-written statement, and return the id that it has afterwards."""
    name = _entry_id(old)
    _strike_as(name, reader, draft, old, successor, reason)
    return name


def _strike_as(name: str, reader: EntryReader, draft: Draft, old: StoredEntry, successor: str, reason: str) -> None:
    if draft.is_of_another_branch(old):
        draft.mark(old, superseded_by=successor, reason=admission.clean(reason))
        return
    if old.is_hand_written:
        draft.struck_cues += old.row.cue_lines.split()
    fields = Fields(
        id=name,
        superseded_by=successor,
        reason=admission.clean(reason),
        edited_at=later_than(old.record.changed_at),
        contradicts=[],
    )
    if old.is_hand_written:
        fields.update(Fields(type="fact", happened_at=""))
        if reader.view.branches.makers:
            draft.warnings.append(f"{old.row.path}: is shared, so that text is struck out for every branch.")
    for version in reader.versions_of(old):  # Or a copy that a git merge has left would still read as true.
        draft.rewrite(version, partial(_struck, fields=fields))


def supersede(reader: EntryReader, draft: Draft, old_name: str, new_name: str, reason: str) -> Outcome:
    """Strike out a memory in favour of an entry that is already stored."""
    new = reader.resolve(new_name)
    old = pick(reader, old_name, new.record)
    if old.id == new.id or old.id in reader.successors(new.record):
        raise MemidxError(
            f"{old.id} cannot be superseded by {new.id}: that would make a cycle. Add a new entry instead."
        )
    if old.record.struck and old.record.superseded_by == new.id:
        return Outcome(new.id, replaced=old.id)
    _require_current(reader, old)
    require_live(reader, new)
    if dropped := corrected(old.record.content, new.record.content, may_keep_parts=False).dropped:
        draft.warnings.append(dropped_line(dropped))
    return Outcome(new.id, replaced=strike(reader, draft, old, new.id, reason))


def settle_conflict(reader: EntryReader, draft: Draft, old_name: str, new_name: str, reason: str) -> Outcome:
    """Like `supersede`. If the old memory also says things that still hold, one entry with those replaces both."""
    new = reader.resolve(new_name)
    old = pick(reader, old_name, new.record)
    both = corrected(old.record.content, new.record.content, _may_keep_parts(old.record)).content
    if both == new.record.content or old.record.struck or new.record.type in VERIFIED:
        return supersede(reader, draft, old_name, new_name, reason)
    require_live(reader, new)
    outcome = correct(reader, draft, old_name, new.record.content, reason, new.record.tags)
    if outcome.dropped:
        draft.warnings.append(dropped_line(outcome.dropped))
    if outcome.id != new.id:
        strike(reader, draft, new, outcome.id, reason)
    return outcome


def _may_keep_parts(old: Record) -> bool:
    """What a correction stores counts as the user's own word, which a stranger's or a tool's clause must not become."""
    return not (old.is_second_hand or old.type in VERIFIED or MASK in old.content)


def correct(
    reader: EntryReader, draft: Draft, name: str, right: str, reason: str, tags: admission.Tags | None
) -> Outcome:
    """Add an entry that says what is right, and strike out the memory that was wrong."""
    old = _require_current(reader, pick(reader, name, Record.new(right)))
    old_id = _entry_id(old)
    content, dropped = corrected(old.record.content, admission.clean(right), _may_keep_parts(old.record))
    record = admission.new_record(
        "fact", content, USER, tags or old.record.tags, context=old.record.context, corrects=old_id
    )
    if old.record.type not in (HAND_WRITTEN, *VERIFIED):  # Set here, as a type that was typed by hand is not checked.
        record = record.changed(type=old.record.type)
    with suppress(MemidxError):  # The correction rests on the same file as it is now, if that is still there.
        record = anchored(reader.layout, record, where_now(reader.layout, old.record))
    if record.content == old.record.content:
        raise MemidxError(f"{old.id} already says that, so nothing was changed.")
    topic = old.row.topic if old.row.path == reader.layout.content_file else None
    is_kept_closer = is_in_closed_note(reader, old)
    if is_kept_closer:
        draft.require_of_this_branch(old, "Change it there.")
    outcome = add(reader, draft, record, topic, ignoring=old.id)
    _strike_as(old_id, reader, draft, old, outcome.id, reason)
    is_seen_by_all = not reader.view.branches.makers and reader.scope.namespace == DEFAULT_NAMESPACE
    is_in_every_prompt = old.row.path == INDEX_FILE and is_seen_by_all  # And so must what is right be.
    if (is_in_every_prompt or is_kept_closer) and not outcome.duplicate:
        draft.keep_together(in_chain=not is_kept_closer)
    return outcome._replace(replaced=old_id, pattern=_often_corrected(reader, record), dropped=dropped)


def _often_corrected(reader: EntryReader, correction: Record) -> str | None:
    """A tag of this correction that keeps being corrected, and has no anti-pattern yet."""
    if not correction.tags:
        return None
    live = [stored.record for stored in reader.live()]
    counts = Counter(tag for record in (correction, *live) if record.corrects for tag in record.tags)
    noted = {tag for record in live if record.type == "anti-pattern" for tag in record.tags}
    for tag in correction.tags:
        if counts[tag] >= _CORRECTIONS_THAT_ARE_A_PATTERN and tag not in noted:
            return tag
    return None


def forget(reader: EntryReader, draft: Draft, name: str) -> Outcome:
    """Erase a memory's text, and the marks on it. One empty line keeps its place, or the chain would break there."""
    stored = pick(reader, name, None)
    kept_id = _entry_id(stored)
    if stored.record.type == MARK:
        raise MemidxError(f"{stored.id} is a mark in the timeline, not a memory. Delete its line to take it back.")
    tombstone = Record.new("", id=kept_id, forgotten_at=stored.written.forgotten_at or clock.fine_stamp())
    tombstone = tombstone.with_fields_of(stored.written, _PLACE_IN_TIMELINE)
    if stored.record.type in NODES:
        tombstone = tombstone.with_fields_of(stored.written, _SHAPE_OF_NODE)
    for mark in reader.view.branches.marks:
        if mark.marked_id == kept_id:
            draft.remove(reader.resolve(mark.id))
    draft.events.clear()  # The log would call each of those marks a doubled line.
    best, *others = reader.versions_of(stored)
    draft.rewrite(best, lambda _: tombstone)
    if best.written == tombstone:  # It is run again, to finish purging. That is no second event.
        draft.events.clear()
    for version in others:
        draft.remove(version)
    return Outcome(kept_id)


def _renamed(record: Record, name: str) -> Record:
    return record.changed(id=name, after=[])


def reconcile(reader: EntryReader, draft: Draft, name: str) -> None:
    """Leave one line with this id. One with other words gets a new id, and is struck out if it had lost."""
    best, *others = map(reader.stored, reader.versions[name])
    wordings = {best.record.content}
    for stored in others:
        if best.record.status == FORGOTTEN or stored.record.content in wordings:
            draft.remove(stored)
        elif stored.number in reader.view.outranked:
            draft.rewrite(stored, partial(_struck, fields=Fields(id=admission.new_id(), superseded_by=name, after=[])))
        else:
            draft.rewrite(stored, partial(_renamed, name=admission.new_id()))
        wordings.add(stored.record.content)


def trust_import(reader: EntryReader, draft: Draft, name: str, reason: str) -> None:
    """Trust an untrusted import, and strike out what it contradicts."""
    stored = _require_current(reader, reader.resolve(name))
    for opponent in trust.opponents(reader, stored):
        strike(reader, draft, opponent, stored.id, reason)
    draft.update(stored, contradicts=[], trusted_at=clock.stamp())


def drop(reader: EntryReader, draft: Draft, name: str, reason: str) -> None:
    """Strike out an entry with nothing in its place."""
    stored = reader.resolve(name)
    if not stored.record.struck:
        strike(reader, draft, stored, "", reason)
