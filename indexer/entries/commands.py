"""The commands that change entries, each in its transaction. Their rules are in `changes.py`."""

from collections.abc import Iterator
from dataclasses import replace

from indexer.call import Call, read_only
from indexer.entries import admission, changes
from indexer.entries.anchors import anchored
from indexer.entries.changes import Outcome
from indexer.entries.cues import give_cues, screened_cues
from indexer.entries.draft import Draft
from indexer.entries.finding import as_conflicts
from indexer.entries.model import Added, NewEntry
from indexer.entries.queries import entry_named
from indexer.entries.reader import EntryReader, reader_of, uses_of
from indexer.entries.transaction import transaction
from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE
from indexer.notes.profile import line_for, profile_in
from indexer.notes.record import Record
from indexer.sync.profile import belongs_in_profile
from indexer.text.encoding import decode


def record_of(new: NewEntry) -> Record:
    """The record for what `add` was given. Refuses a type, source, date or claim that makes no sense."""
    record = admission.new_record(
        new.type,
        new.content,
        new.source,
        new.tags,
        new.confidence or "",
        source_url=new.source_url or "",
        context=new.context or "",
    )
    return admission.with_origin(record, new.imported_from or "", new.happened or "", new.claim)


def add(call: Call, new: NewEntry) -> Added:
    record = record_of(new)
    cited = list(filter(None, new.cites.split(",") if isinstance(new.cites, str) else new.cites))
    cues = screened_cues(call, new.cues)
    with transaction(call) as tx:
        with tx.step("add", new.content):
            outcome = tx.change("add", new.content, _add_with_sources, record, new, cited)
            give_cues(call, outcome.id, cues)
        is_said_by_user = not record.source and not record.is_second_hand
        if outcome.duplicate and is_said_by_user:
            uses_of(call).confirm(outcome.id)
        added = as_stored(call, outcome)
    return replace(added, in_profile=_is_in_profile(call, added.id))


@read_only
def _is_in_profile(call: Call, name: str) -> bool | None:
    stored = reader_of(call).find(name)
    if stored is None or not belongs_in_profile(stored.record):
        return None
    index = decode(call.files().writer.read(INDEX_FILE) or b"").text
    return line_for(stored.record) in profile_in(index.splitlines())


def _add_with_sources(reader: EntryReader, draft: Draft, record: Record, new: NewEntry, cited: list[str]) -> Outcome:
    record = anchored(reader.layout, record, new.rests_on or "")
    record = record.changed(cites=[reader.resolve_seen(name).id for name in cited])
    return changes.add(reader, draft, record, new.topic)


def update(call: Call, name: str, field: str, value: str) -> Added:
    with transaction(call) as tx:
        outcome = tx.change("update", (name, field, value), changes.update, name, field, value)
        if field.lower() in ("confidence", "content"):
            uses_of(call).confirm(outcome.id)
        return as_stored(call, outcome)


def success(call: Call, name: str) -> Added:
    with transaction(call) as tx:
        before = entry_named(call, name)
        stored = tx.change("success", name, changes.succeed, name)
        uses_of(call).access([stored.record], success=True)
        after = as_stored(call, Outcome(stored.id))
        return replace(after, replaced=before) if after.confidence != before.confidence else after


def supersede(call: Call, old_name: str, new_name: str, reason: str) -> Added:
    with transaction(call) as tx:
        outcome = tx.change("supersede", (old_name, new_name), changes.supersede, old_name, new_name, reason)
        return as_stored(call, outcome)


def correct(
    call: Call, name: str, right: str, reason: str, tags: admission.Tags | None, given_cues: admission.Tags = ()
) -> Added:
    if isinstance(tags, Iterator):  # It would be used up if the rule had to be run again.
        tags = list(tags)
    cues = screened_cues(call, given_cues)
    with transaction(call) as tx:
        with tx.step("correct", (name, right)):
            outcome = tx.change("correct", (name, right), changes.correct, name, right, reason, tags)
            give_cues(call, outcome.id, cues)
        return as_stored(call, outcome)


@read_only
def as_stored(call: Call, outcome: Outcome) -> Added:
    """The entry that a change has left, read back from the files."""
    reader = reader_of(call)
    stored = reader.find(outcome.id)
    replaced = reader.find(outcome.replaced or "")
    if stored is None:
        raise MemidxError(
            f"{outcome.id} was written but cannot be read back. Look for an open code fence or comment above it."
        )
    return Added(
        **vars(reader.entry(stored)),
        duplicate=outcome.duplicate,
        conflicts=as_conflicts(reader, stored.record.content, outcome.conflicts),
        pattern=outcome.pattern,
        replaced=reader.entry(replaced) if replaced else None,
        dropped=list(outcome.dropped),
    )
