"""Checks what an agent was told against what it has lived. An import never overwrites the latter."""

from collections.abc import Iterable

from indexer.entries import finding
from indexer.entries.draft import Draft
from indexer.entries.gate import gist
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.notes.record import UNTRUSTED, Record

_RELATED_FROM = 0.5  # Of the shorter text's words.
_RELATIONS_KEPT = 5


def _ids(found: Iterable[StoredEntry]) -> str:
    """A hand-written statement goes by its block's id, which `show` takes."""
    return ",".join(dict.fromkeys(stored.row.id for stored in found))


def is_own(record: Record) -> bool:
    """What a person has chosen to trust stands against later imports as a self memory does."""
    return not record.get("from") or "trusted" in record.fields


def own_conflicts(reader: EntryReader, record: Record) -> list[StoredEntry]:
    return [stored for stored, _ in finding.conflicts(reader, record) if is_own(stored.record)]


def checked(reader: EntryReader, record: Record) -> Record:
    """An import with its relations, and untrusted if it contradicts a self memory."""
    own = [stored for stored in finding.related(reader, record) if is_own(stored.record)]
    against = [stored for stored in own if finding.contradicts(record, stored.record)]
    subject = gist(record.get("subject"))
    alike = [
        stored
        for stored in own[: 4 * _RELATIONS_KEPT]
        if stored not in against
        and (
            (subject and subject == gist(stored.record.get("subject")))
            or finding.overlap(record.content, stored.record.content) >= _RELATED_FROM
        )
    ]
    return record.changed(relates=_ids(alike[:_RELATIONS_KEPT]), untrusted=_ids(against))


def recheck(reader: EntryReader, draft: Draft, changed: set[str]) -> None:
    """After some entries or blocks have changed: distrust what they contradict, and free what they no longer do."""
    standing = (stored for stored in reader.all() if stored.record.holds or stored.record.status == UNTRUSTED)
    told = {stored.id: stored for stored in standing if stored.record.get("from")}
    affected = {name for name, stored in told.items() if changed.intersection(stored.record.items("untrusted"))}
    numbers = [number for name in changed if (number := reader.view.by_id.get(name)) is not None]
    if len(numbers) >= len(told):
        affected = set(told)
    for stored in (stored for number in numbers if len(affected) < len(told) for stored in reader.within(number)):
        if is_own(stored.record):
            affected.update(other.id for other, _ in finding.conflicts(reader, stored.record) if other.id in told)
        elif stored.id in told:
            affected.add(stored.id)
    replaced = {mark.get("superseded_by"): mark.get("of") for mark in reader.view.branches.marks}
    for stored in (told[name] for name in sorted(affected)):
        # What it was set against in a merge stands for as long as that entry does.
        named = (
            reader.find(name)
            for name in stored.record.items("untrusted")
            if name in told or name == replaced.get(stored.id)
        )
        rivals = [other for other in named if other and (other.id in told or other.record.holds)]
        own = [
            other
            for other in own_conflicts(reader, stored.record)
            if not (is_own(stored.record) and other.record.get("from"))
        ]
        against = _ids([*own, *rivals])
        if set(against.split(",")) != set(stored.record.get("untrusted").split(",")):
            draft.update(stored, untrusted=against)


def check_merged(reader: EntryReader, draft: Draft, known: set[str]) -> None:
    """What a merge has newly told this branch, against what it has lived, and each side against the other."""
    news = [stored for stored in reader.live() if stored.id not in known and stored.record.get("from")]
    arrived = {stored.id for stored in news}
    replaced = {mark.get("superseded_by"): mark.get("of") for mark in reader.view.branches.marks}
    for stored in news:
        against = [
            other
            for other, _ in finding.conflicts(reader, stored.record)
            if not other.record.get("from") or (other.id in arrived and other.record.branch != stored.record.branch)
        ]
        corrected = reader.find(replaced.get(stored.id, ""))
        if against := against + ([corrected] if corrected and corrected.number in reader.view.live else []):
            draft.update(stored, untrusted=_ids(against))


def opponents(reader: EntryReader, stored: StoredEntry) -> list[StoredEntry]:
    """What trusting an import would supersede."""
    named = (reader.find(name) for name in stored.record.items("untrusted"))
    standing = [other for other in named if other and (other.record.holds or other.record.status == UNTRUSTED)]
    return list({other.id: other for other in (*standing, *own_conflicts(reader, stored.record))}.values())
