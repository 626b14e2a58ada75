"""The review's proposals about entries: doubled lines, untrusted imports, staleness, conflicts, findings, patterns."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from indexer.entries import admission, changes, finding, trust
from indexer.entries.draft import Draft
from indexer.entries.filing import default_topic, topic_for
from indexer.entries.model import COUNTERCLAIM, EVIDENCE, INFERRED, VERIFIED
from indexer.entries.patterns import pattern
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.learn import remembering
from indexer.notes.branches import DEFAULT_NAMESPACE
from indexer.notes.model import short_hash
from indexer.notes.record import MAIN, UNTRUSTED
from indexer.review.model import CONFLICT, PATTERN, RECONCILE, REMEMBER, STALE, TRUST, Evidence, Proposal

_LATEST_CHECKED = 200  # Entries. Older ones have been through earlier reviews.


_Rule = Callable[[EntryReader, Draft], object]


class EntryProposal(NamedTuple):
    """A proposal about entries, with the rules that carry out its acceptance and its dismissal."""

    proposal: Proposal
    settle: _Rule
    on_dismissal: _Rule | None = None
    scope: tuple[str, str] = (MAIN, DEFAULT_NAMESPACE)  # The branch and namespace in which it is settled.


def entry_proposal(
    action: str, topic: str, why: str, about: list[str], examples: list[str], settle: _Rule
) -> EntryProposal:
    """A proposal whose id comes from `action` and `about`. `topic` and `about` reach tracked files, so hold no text."""
    name = short_hash("\0".join([action, *about]))[:6]
    fingerprint = short_hash("\0".join([*about, *examples]))[:8]
    basis = f"{name}-{fingerprint[:6]}" if action in (CONFLICT, RECONCILE, TRUST, STALE) else name
    evidence = Evidence(examples=[" ".join(example.split())[:300] for example in examples])
    return EntryProposal(Proposal(name, action, topic, why, " ".join(about), fingerprint, basis, evidence), settle)


def entry_proposals(reader: EntryReader, words: dict[str, str]) -> list[EntryProposal]:
    """The proposals for every open branch, as one person reviews them all. One that several see is the oldest's."""
    found = {offer.proposal.id: offer for offer in _doubled_lines(reader, words)}
    branches = dict.fromkeys([MAIN, *reader.view.branches.open, reader.scope.branch])
    for branch, namespace in product(branches, _namespaces_to_review(reader)):
        for offer in _in_scope(reader.on(branch, namespace), words):
            if branch != MAIN:
                offer.proposal.why += words["on_branch"].format(branch=branch)
            found.setdefault(offer.proposal.id, offer._replace(scope=(branch, namespace)))
    return list(found.values())


def _namespaces_to_review(reader: EntryReader) -> list[str]:
    """The namespace in use. None sees another, but the person at the default one reviews them all."""
    if reader.scope.namespace != DEFAULT_NAMESPACE:
        return [reader.scope.namespace]
    named = (record.namespace for record in reader.view.records.values() if record.namespace)
    return list(dict.fromkeys([DEFAULT_NAMESPACE, *named]))


def _in_scope(reader: EntryReader, words: dict[str, str]) -> Iterator[EntryProposal]:
    """The proposals for the reader's own branch and namespace."""
    for stored in reader.all():
        if stored.record.status == UNTRUSTED:
            yield _trust(reader, stored, words)
    latest = _latest_changed(reader)
    yield from _stale(reader, words)
    yield from _conflicts(reader, latest, words)
    yield from _remembering(reader, words)
    yield from _patterns(reader, latest, words)


def _latest_changed(reader: EntryReader) -> list[StoredEntry]:
    """The live entries that were last changed in the reader's own branch and namespace, newest first."""
    own = [
        stored
        for stored in reader.live()
        if stored.record.branch == reader.scope.branch
        and (stored.record.namespace or DEFAULT_NAMESPACE) == reader.scope.namespace
    ]
    own.sort(key=lambda stored: stored.record.changed_at)
    return own[-_LATEST_CHECKED:][::-1]


def topic_of(reader: EntryReader, stored: StoredEntry) -> str:
    """The topic to list an entry's proposal under. It is never one of a note, which git may ignore."""
    return stored.row.topic if stored.row.path == reader.layout.content_file else default_topic(reader, stored.record)


def _shown(stored: StoredEntry) -> str:
    return f"{stored.record.content} ({stored.id}, {stored.row.path}:{stored.row.start_line})"


def _doubled_lines(reader: EntryReader, words: dict[str, str]) -> Iterator[EntryProposal]:
    """A proposal for each id that a git merge has left on lines that differ."""
    records = reader.view.records
    for name, numbers in reader.versions.items():
        if all(records[number] == records[numbers[0]] for number in numbers):
            continue
        versions = list(map(reader.stored, numbers))
        is_forgotten = not versions[0].record.content
        examples = [] if is_forgotten else [stored.record.line("") for stored in versions]
        why = words["why_purge" if is_forgotten else "why_reconcile"].format(id=name, count=len(numbers))
        settle = partial(changes.reconcile, name=name)
        yield entry_proposal(RECONCILE, topic_of(reader, versions[0]), why, [name], examples, settle)


def _conflicts(reader: EntryReader, latest: list[StoredEntry], words: dict[str, str]) -> Iterator[EntryProposal]:
    checked = set()
    for new in latest:
        checked.add(new.id)
        for old, _ in finding.conflicts(reader, new.record):
            if {new.record.type, old.record.type} & {COUNTERCLAIM, EVIDENCE}:
                continue  # Those are kept for the sake of disagreeing.
            second_hand = [stored for stored in (new, old) if not trust.counts_as_first_hand(stored.record)]
            if len(second_hand) == 1:
                # A hand edit has set them against each other. Being newer gives an import no right.
                if not second_hand[0].is_hand_written:
                    yield _trust(reader, second_hand[0], words)
            elif old.id not in checked and not old.row.date:  # A daily note says what held on its day.
                yield _conflict(reader, new, old, words)


def _conflict(reader: EntryReader, new: StoredEntry, old: StoredEntry, words: dict[str, str]) -> EntryProposal:
    about = [new.id, short_hash(old.record.content) if old.is_hand_written else old.id]
    contents = [new.record.content, old.record.content]
    settle = partial(_supersede, old=old, new_id=new.id, reason=words["chosen_in_review"])
    offer = entry_proposal(CONFLICT, topic_of(reader, new), words["why_conflict"], about, contents, settle)
    # Set afterwards, so that the fingerprint holds when a line merely moves.
    offer.proposal.evidence.examples = [_shown(new), _shown(old)]
    return offer


def _supersede(reader: EntryReader, draft: Draft, old: StoredEntry, new_id: str, reason: str) -> changes.Outcome:
    return changes.settle_conflict(reader, draft, _id_now(reader, old), new_id, reason)


def _id_now(reader: EntryReader, old: StoredEntry) -> str:
    """A memory's id as it is now. A hand-written statement's changes when a neighbour has just been struck out."""
    if old.is_hand_written:
        for stored in finding.related(reader, old.record):
            if stored.record.content == old.record.content and stored.row.path == old.row.path:
                return stored.id
    return old.id


def _trust(reader: EntryReader, stored: StoredEntry, words: dict[str, str]) -> EntryProposal:
    rivals = trust.opponents(reader, stored)
    why = words["why_trust"].format(source=stored.record.imported_from, text=stored.record.content)
    about = [stored.id, *(rival.row.id for rival in rivals)]
    examples = [words["contradicts"].format(text=rival.record.content) for rival in rivals]
    settle = partial(changes.trust_import, name=stored.id, reason=words["chosen_in_review"])
    drop = partial(changes.drop, name=stored.id, reason=words["dropped_in_review"])
    return entry_proposal(TRUST, topic_of(reader, stored), why, about, examples, settle)._replace(on_dismissal=drop)


def _stale(reader: EntryReader, words: dict[str, str]) -> Iterator[EntryProposal]:
    """A proposal for each stale entry. Those that went stale themselves come before those that only rest on one."""
    doubts = [(stored, doubt) for stored in reader.live() if (doubt := reader.freshness.doubt(stored.record))]
    causes = [(stored, doubt) for stored, doubt in doubts if doubt.cause == stored.id]
    dependants = [(stored, doubt) for stored, doubt in doubts if doubt.cause != stored.id]
    for stored, doubt in causes + dependants:
        why = words["why_stale"].format(text=stored.record.content, id=stored.id[:8])
        about = [stored.id, stored.record.source_hash]
        settle = partial(changes.drop, name=stored.id, reason=words["dropped_in_review"])
        yield entry_proposal(STALE, topic_of(reader, stored), why, about, [_in_words(doubt.caveat, words)], settle)


def _in_words(caveat: str, words: dict[str, str]) -> str:
    """A caveat, which is English as models are shown it, in the language of a review."""
    for key, phrase in words.items():
        if key.startswith("caveat: "):
            caveat = caveat.replace(key.removeprefix("caveat: "), phrase)
    return caveat


def _remembering(reader: EntryReader, words: dict[str, str]) -> Iterator[EntryProposal]:
    """A proposal for each finding that waits to be stored."""
    for key, found in remembering.waiting(reader):
        record = remembering.as_record(found)
        against = [stored.record.content for stored, _ in finding.conflicts(reader, record)]
        why = words["why_remember" if found.explicit else "why_infer"].format(
            type=words.get(f"type_{found.type}", found.type), text=found.content
        )
        examples = [words["contradicts"].format(text=text) for text in against[:3]]
        settle = partial(remembering.store, found=found, approved=True)
        yield entry_proposal(REMEMBER, topic_for(reader, record, None), why, [key], examples, settle)


def _patterns(reader: EntryReader, latest: list[StoredEntry], words: dict[str, str]) -> Iterator[EntryProposal]:
    covered: set[str] = set()
    for stored in latest:
        if stored.id in covered or stored.record.type in VERIFIED:
            continue
        found = pattern(reader, stored.record)
        if found is None:
            continue
        covered.update(member.id for member in found.members)
        record = admission.new_record("pattern", found.content(reader.layout.settings.language), INFERRED, found.tags)
        if finding.duplicate(reader, record) is None:
            why = words["why_pattern"].format(count=len(found.members), text=record.content)
            topic = topic_of(reader, stored)
            examples = [member.content for member in found.members[-3:]]
            settle = partial(changes.add, record=record, topic=topic)
            yield entry_proposal(PATTERN, topic, why, [short_hash(record.content)], examples, settle)
