"""The review's second part: what to remember, open conflicts, patterns, and entries that a merge left twice."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from indexer.entries import changes, finding, gate, trust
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


class Matter(NamedTuple):
    proposal: Proposal
    settle: Callable[[EntryReader, Draft], object]
    on_dismissal: Callable[[EntryReader, Draft], object] | None = None
    scope: tuple[str, str] = (MAIN, DEFAULT_NAMESPACE)  # The branch and namespace in which it is settled.


def _matter(
    action: str,
    topic: str,
    why: str,
    about: list[str],
    examples: list[str],
    settle: Callable[[EntryReader, Draft], object],
) -> Matter:
    """`about` identifies it. The topic goes into tracked files and the text does not, so the two are kept apart."""
    name, fingerprint = short_hash("\0".join([action, *about]))[:6], short_hash("\0".join([*about, *examples]))[:8]
    basis = f"{name}-{fingerprint[:6]}" if action in (CONFLICT, RECONCILE, TRUST, STALE) else name
    evidence = Evidence(examples=[" ".join(example.split())[:300] for example in examples])
    return Matter(Proposal(name, action, topic, why, " ".join(about), fingerprint, basis, evidence), settle)


def matters(reader: EntryReader, words: dict[str, str]) -> list[Matter]:
    """Of every open branch, since one person reviews them all. What several see is settled on the oldest."""
    found = {matter.proposal.id: matter for matter in _versions(reader, words)}
    spaces = dict.fromkeys(
        [DEFAULT_NAMESPACE, *(record.get("ns") for record in reader.view.records.values() if "ns" in record.fields)]
    )
    # A namespace sees no other, but the person at the usual one reviews them all.
    spaces = spaces if reader.scope.namespace == DEFAULT_NAMESPACE else {reader.scope.namespace: None}
    for branch, space in product(dict.fromkeys([MAIN, *reader.view.branches.open, reader.scope.branch]), spaces):
        own = reader.on(branch, space)
        latest = [
            stored
            for stored in own.live()
            if (stored.record.branch, stored.record.get("ns") or DEFAULT_NAMESPACE) == (branch, space)
        ]
        latest = sorted(latest, key=lambda stored: stored.record.changed_at)[: -_LATEST_CHECKED - 1 : -1]
        doubted = (_trust(own, stored, words) for stored in own.all() if stored.record.status == UNTRUSTED)
        for matter in (
            *doubted,
            *_stale(own, words),
            *_conflicts(own, latest, words),
            *_remembering(own, words),
            *_patterns(own, latest, words),
        ):
            matter.proposal.why += words["on_branch"].format(branch=branch) * (branch != MAIN)
            found.setdefault(matter.proposal.id, matter._replace(scope=(branch, space)))
    return list(found.values())


def _topic(reader: EntryReader, stored: StoredEntry) -> str:
    """Never one of a note, which git may ignore."""
    return stored.row.topic if stored.row.path == reader.layout.content_file else default_topic(reader, stored.record)


def _shown(stored: StoredEntry) -> str:
    return f"{stored.record.content} ({stored.id}, {stored.row.path}:{stored.row.start_line})"


def _versions(reader: EntryReader, words: dict[str, str]) -> Iterator[Matter]:
    for name, numbers in reader.versions.items():
        if any(reader.view.records[number] != reader.view.records[numbers[0]] for number in numbers):
            versions = list(map(reader.stored, numbers))
            is_forgotten = not versions[0].record.content
            examples = [] if is_forgotten else [stored.record.line("") for stored in versions]
            why = words["why_purge" if is_forgotten else "why_reconcile"].format(id=name, count=len(numbers))
            yield _matter(
                RECONCILE, _topic(reader, versions[0]), why, [name], examples, partial(changes.reconcile, name=name)
            )


def _conflicts(reader: EntryReader, latest: list[StoredEntry], words: dict[str, str]) -> Iterator[Matter]:
    seen = set()
    for new in latest:
        seen.add(new.id)
        for old, _ in finding.conflicts(reader, new.record):
            if {new.record.type, old.record.type} & {COUNTERCLAIM, EVIDENCE}:
                continue  # Those are kept for the sake of disagreeing.
            told = [stored for stored in (new, old) if not trust.is_own(stored.record)]
            if len(told) == 1:  # A hand edit has set them against each other. Being newer gives an import no right.
                yield from [_trust(reader, told[0], words)] if told[0].statement is None else []
            elif old.id not in seen and not old.row.date:  # A daily note says what held on its day.
                yield _conflict(reader, new, old, words)


def _conflict(reader: EntryReader, new: StoredEntry, old: StoredEntry, words: dict[str, str]) -> Matter:
    def settle(reader: EntryReader, draft: Draft) -> object:
        # A hand-written statement's id changes with its neighbours, and one of them may just have been struck out.
        now = [
            stored.id
            for stored in finding.related(reader, old.record)
            if (stored.record.content, stored.row.path) == (old.record.content, old.row.path)
        ]
        return changes.supersede(
            reader, draft, old.id if old.statement is None or not now else now[0], new.id, words["chosen_in_review"]
        )

    about = [new.id, old.id if old.statement is None else short_hash(old.record.content)]
    matter = _matter(
        CONFLICT, _topic(reader, new), words["why_conflict"], about, [new.record.content, old.record.content], settle
    )
    matter.proposal.evidence.examples = [_shown(new), _shown(old)]
    return matter


def _trust(reader: EntryReader, stored: StoredEntry, words: dict[str, str]) -> Matter:
    rivals = trust.opponents(reader, stored)
    why = words["why_trust"].format(source=stored.record.get("from"), text=stored.record.content)
    about, settle = (
        [stored.id, *(rival.row.id for rival in rivals)],
        partial(changes.trust_import, name=stored.id, reason=words["chosen_in_review"]),
    )
    examples = [words["contradicts"].format(text=rival.record.content) for rival in rivals]
    return _matter(TRUST, _topic(reader, stored), why, about, examples, settle)._replace(
        on_dismissal=partial(changes.drop, name=stored.id, reason=words["dropped_in_review"])
    )


def _stale(reader: EntryReader, words: dict[str, str]) -> Iterator[Matter]:
    """What went stale itself comes before what only rests on it."""
    doubts = [(stored, doubt) for stored in reader.live() if (doubt := reader.freshness.doubt(stored.record))]
    for stored, doubt in sorted(doubts, key=lambda pair: pair[1].cause != pair[0].id):
        why = words["why_stale"].format(text=stored.record.content, id=stored.id[:8])
        settle = partial(changes.drop, name=stored.id, reason=words["dropped_in_review"])
        yield _matter(
            STALE, _topic(reader, stored), why, [stored.id, stored.record.get("hash")], [doubt.caveat], settle
        )


def _remembering(reader: EntryReader, words: dict[str, str]) -> Iterator[Matter]:
    for key, found in remembering.waiting(reader):
        record = remembering.as_record(found)
        against = [stored.record.content for stored, _ in finding.conflicts(reader, record)]
        why = words["why_remember" if found.explicit else "why_infer"].format(type=found.type, text=found.content)
        examples = [words["contradicts"].format(text=text) for text in against[:3]]
        yield _matter(
            REMEMBER,
            topic_for(reader, record, None),
            why,
            [key],
            examples,
            partial(remembering.store, found=found, approved=True),
        )


def _patterns(reader: EntryReader, latest: list[StoredEntry], words: dict[str, str]) -> Iterator[Matter]:
    covered: set[str] = set()
    for stored in latest:
        if (
            stored.id not in covered
            and stored.record.type not in VERIFIED
            and (found := pattern(reader, stored.record))
        ):
            covered.update(member.id for member in found.members)
            record = gate.new_record("pattern", found.content(reader.layout.settings.language), INFERRED, found.tags)
            if finding.duplicate(reader, record) is None:
                why = words["why_pattern"].format(count=len(found.members), text=record.content)
                topic = _topic(reader, stored)
                yield _matter(
                    PATTERN,
                    topic,
                    why,
                    [short_hash(record.content)],
                    [m.content for m in found.members[-3:]],
                    partial(changes.add, record=record, topic=topic),
                )
