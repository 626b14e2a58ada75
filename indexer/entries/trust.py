"""Checks second-hand entries against first-hand memories. One that contradicts them is untrusted, and replaces none."""

from collections.abc import Iterable

from indexer.entries import finding
from indexer.entries.admission import gist
from indexer.entries.draft import Draft
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.notes.record import UNTRUSTED, Record

_RELATED_FROM = 0.5  # Of the shorter text's words.
_RELATIONS_KEPT = 5


def _ids(found: Iterable[StoredEntry]) -> list[str]:
    """The ids to link to. A hand-written statement goes by its block's id, which `show` takes."""
    return list(dict.fromkeys(stored.row.id for stored in found))


def counts_as_first_hand(record: Record) -> bool:
    """Whether a record weighs against imports: a first-hand one does, and so does one that a person has trusted."""
    return not record.is_second_hand or bool(record.trusted_at)


def _is_current(record: Record) -> bool:
    """Whether a record is a memory that has not been retired, though it may be untrusted."""
    return record.holds or record.status == UNTRUSTED


def _first_hand_conflicts(reader: EntryReader, record: Record) -> list[StoredEntry]:
    return [stored for stored, _ in finding.conflicts(reader, record) if counts_as_first_hand(stored.record)]


def _replaced_by_marks(reader: EntryReader) -> dict[str, str]:
    """For each entry that has superseded another branch's, the id of that one."""
    return {mark.superseded_by: mark.marked_id for mark in reader.view.branches.marks}


def checked(reader: EntryReader, record: Record) -> Record:
    """A second-hand record, with links to the first-hand memories that it relates to and that it contradicts."""
    first_hand = [stored for stored in finding.related(reader, record) if counts_as_first_hand(stored.record)]
    against = [stored for stored in first_hand if finding.contradicts(record, stored.record)]
    likeliest = first_hand[: 4 * _RELATIONS_KEPT]
    alike = [stored for stored in likeliest if stored not in against and _is_about_the_same(record, stored.record)]
    return record.changed(relates=_ids(alike[:_RELATIONS_KEPT]), contradicts=_ids(against))


def _is_about_the_same(record: Record, other: Record) -> bool:
    subject = gist(record.subject)
    if subject and subject == gist(other.subject):
        return True
    return finding.overlap(record.content, other.content) >= _RELATED_FROM


def recheck(reader: EntryReader, draft: Draft, changed: set[str]) -> None:
    """Distrust the imports that some changed entries or blocks contradict, and free those that they no longer do."""
    second_hand = {
        stored.id: stored for stored in reader.all() if stored.record.is_second_hand and _is_current(stored.record)
    }
    replaced = _replaced_by_marks(reader)
    for name in sorted(_affected(reader, second_hand, changed)):
        stored = second_hand[name]
        rivals = _first_hand_conflicts(reader, stored.record)
        if counts_as_first_hand(stored.record):  # Once trusted, it yields only to what really is first-hand.
            rivals = [rival for rival in rivals if not rival.record.is_second_hand]
        # What it was set against in a merge counts for as long as that entry does.
        for rival_id in stored.record.contradicts:
            rival = reader.find(rival_id)
            if rival and (rival_id in second_hand or (rival_id == replaced.get(name) and rival.record.holds)):
                rivals.append(rival)
        if set(_ids(rivals)) != set(stored.record.contradicts):
            draft.update(stored, contradicts=_ids(rivals))


def _affected(reader: EntryReader, second_hand: dict[str, StoredEntry], changed: set[str]) -> set[str]:
    """The ids of the second-hand entries whose trust may depend on the changed entries and blocks."""
    numbers = [reader.view.by_id[name] for name in changed if name in reader.view.by_id]
    if len(numbers) >= len(second_hand):  # Checking them all is then less work.
        return set(second_hand)
    affected = {name for name, stored in second_hand.items() if changed.intersection(stored.record.contradicts)}
    for number in numbers:
        if len(affected) == len(second_hand):
            break
        for stored in reader.within(number):
            if counts_as_first_hand(stored.record):
                contradicted = {other.id for other, _ in finding.conflicts(reader, stored.record)}
                affected |= contradicted & second_hand.keys()
            elif stored.id in second_hand:
                affected.add(stored.id)
    return affected


def check_merged(reader: EntryReader, draft: Draft, known_before: set[str]) -> None:
    """Check what a merge has brought in against this branch's first-hand memories, and each side against the other."""
    arrivals = [stored for stored in reader.live() if stored.id not in known_before and stored.record.is_second_hand]
    arrived_ids = {stored.id for stored in arrivals}
    replaced = _replaced_by_marks(reader)
    for stored in arrivals:
        rivals = []
        for other, _ in finding.conflicts(reader, stored.record):
            is_of_other_side = other.id in arrived_ids and other.record.branch != stored.record.branch
            if is_of_other_side or not other.record.is_second_hand:
                rivals.append(other)
        corrected = reader.find(replaced.get(stored.id, ""))
        if corrected and corrected.number in reader.view.live:
            rivals.append(corrected)
        if rivals:
            draft.update(stored, contradicts=_ids(rivals))


def opponents(reader: EntryReader, stored: StoredEntry) -> list[StoredEntry]:
    """The memories that trusting an import would supersede."""
    named = (reader.find(name) for name in stored.record.contradicts)
    found = [other for other in named if other and _is_current(other.record)]
    found += _first_hand_conflicts(reader, stored.record)
    return list({other.id: other for other in found}.values())
