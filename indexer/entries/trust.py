"""Checks what an agent was told against what it has lived. An import never overwrites the latter."""

from collections.abc import Iterable

from indexer import clock
from indexer.entries import finding
from indexer.entries.draft import Draft
from indexer.entries.gate import gist
from indexer.entries.reader import Book, Held
from indexer.notes.record import UNTRUSTED, Record

_RELATED_FROM = 0.5  # Of the shorter text's words.
_RELATIONS_KEPT = 5


def _ids(found: Iterable[Held]) -> str:
    """A hand-written statement goes by its block's id, which `show` takes."""
    return ",".join(dict.fromkeys(held.row.id for held in found))


def is_own(record: Record) -> bool:
    """What a person has chosen to trust stands against later imports as a self memory does."""
    return not record.get("from") or "trusted" in record.fields


def own_conflicts(book: Book, record: Record) -> list[Held]:
    return [held for held, _ in finding.conflicts(book, record) if is_own(held.record)]


def checked(book: Book, record: Record) -> Record:
    """An import with its relations, and untrusted if it contradicts a self memory."""
    own = [held for held in finding.related(book, record) if is_own(held.record)]
    against = [held for held in own if finding.contradicts(record, held.record)]
    subject = gist(record.get("subject"))
    alike = [
        held
        for held in own[: 4 * _RELATIONS_KEPT]
        if held not in against
        and (
            (subject and subject == gist(held.record.get("subject")))
            or finding.overlap(record.content, held.record.content) >= _RELATED_FROM
        )
    ]
    return record.changed(relates=_ids(alike[:_RELATIONS_KEPT]), untrusted=_ids(against))


def recheck(book: Book, draft: Draft, changed: set[str]) -> None:
    """After some entries or blocks have changed: distrust what they contradict, and free what they no longer do."""
    standing = (held for held in book.all() if held.record.holds or held.record.status == UNTRUSTED)
    told = {held.id: held for held in standing if held.record.get("from")}
    affected = {name for name, held in told.items() if changed.intersection(held.record.items("untrusted"))}
    numbers = [number for name in changed if (number := book.view.by_id.get(name)) is not None]
    if len(numbers) >= len(told):
        affected = set(told)
    for held in (held for number in numbers if len(affected) < len(told) for held in book.within(number)):
        if is_own(held.record):
            affected.update(other.id for other, _ in finding.conflicts(book, held.record) if other.id in told)
        elif held.id in told:
            affected.add(held.id)
    replaced = {mark.get("superseded_by"): mark.get("of") for mark in book.view.branches.marks}
    for held in (told[name] for name in sorted(affected)):
        # What it was set against in a merge stands for as long as that entry does.
        named = (
            book.find(name) for name in held.record.items("untrusted") if name in told or name == replaced.get(held.id)
        )
        rivals = [other for other in named if other and (other.id in told or other.record.holds)]
        own = [
            other
            for other in own_conflicts(book, held.record)
            if not (is_own(held.record) and other.record.get("from"))
        ]
        against = _ids([*own, *rivals])
        if set(against.split(",")) != set(held.record.get("untrusted").split(",")):
            draft.update(held, untrusted=against)


def check_merged(book: Book, draft: Draft, known: set[str]) -> None:
    """What a merge has newly told this branch, against what it has lived, and each side against the other."""
    news = [held for held in book.live() if held.id not in known and held.record.get("from")]
    arrived = {held.id for held in news}
    replaced = {mark.get("superseded_by"): mark.get("of") for mark in book.view.branches.marks}
    for held in news:
        against = [
            other
            for other, _ in finding.conflicts(book, held.record)
            if not other.record.get("from") or (other.id in arrived and other.record.branch != held.record.branch)
        ]
        corrected = book.find(replaced.get(held.id, ""))
        if against := against + ([corrected] if corrected and corrected.number in book.view.live else []):
            draft.update(held, untrusted=_ids(against))


def opponents(book: Book, held: Held) -> list[Held]:
    """What trusting an import would supersede."""
    named = (book.find(name) for name in held.record.items("untrusted"))
    standing = [other for other in named if other and (other.record.holds or other.record.status == UNTRUSTED)]
    return list({other.id: other for other in (*standing, *own_conflicts(book, held.record))}.values())


def trust(book: Book, draft: Draft, name: str, reason: str) -> None:
    from indexer.entries.changes import own_id, require_standing, strike

    held = require_standing(book, book.resolve(name))
    for other in opponents(book, held):
        strike(book, draft, other, own_id(other), held.id, reason)
    draft.update(held, untrusted="", trusted=clock.stamp())


def drop(book: Book, draft: Draft, name: str, reason: str) -> None:
    from indexer.entries.changes import strike

    if not (held := book.resolve(name)).record.struck:
        strike(book, draft, held, held.id, "", reason)
