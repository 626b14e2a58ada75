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
from indexer.entries.reader import Book, Held
from indexer.learn import remembering
from indexer.notes.branches import DEFAULT_NAMESPACE
from indexer.notes.model import short_hash
from indexer.notes.record import MAIN, UNTRUSTED
from indexer.review.model import CONFLICT, PATTERN, RECONCILE, REMEMBER, STALE, TRUST, Evidence, Proposal

_LATEST_CHECKED = 200  # Entries. Older ones have been through earlier reviews.


class Matter(NamedTuple):
    proposal: Proposal
    settle: Callable[[Book, Draft], object]
    on_dismissal: Callable[[Book, Draft], object] | None = None
    scope: tuple[str, str] = (MAIN, DEFAULT_NAMESPACE)  # The branch and namespace in which it is settled.


def _matter(
    action: str, topic: str, why: str, about: list[str], examples: list[str], settle: Callable[[Book, Draft], object]
) -> Matter:
    """`about` identifies it. The topic goes into tracked files and the text does not, so the two are kept apart."""
    name, fingerprint = short_hash("\0".join([action, *about]))[:6], short_hash("\0".join([*about, *examples]))[:8]
    basis = f"{name}-{fingerprint[:6]}" if action in (CONFLICT, RECONCILE, TRUST, STALE) else name
    evidence = Evidence(examples=[" ".join(example.split())[:300] for example in examples])
    return Matter(Proposal(name, action, topic, why, " ".join(about), fingerprint, basis, evidence), settle)


def matters(book: Book, words: dict[str, str]) -> list[Matter]:
    """Of every open branch, since one person reviews them all. What several see is settled on the oldest."""
    found = {matter.proposal.id: matter for matter in _versions(book, words)}
    spaces = dict.fromkeys(
        [DEFAULT_NAMESPACE, *(record.get("ns") for record in book.view.records.values() if "ns" in record.fields)]
    )
    # A namespace sees no other, but the person at the usual one reviews them all.
    spaces = spaces if book.scope.namespace == DEFAULT_NAMESPACE else {book.scope.namespace: None}
    for branch, space in product(dict.fromkeys([MAIN, *book.view.branches.open, book.scope.branch]), spaces):
        own = book.on(branch, space)
        latest = [
            held
            for held in own.live()
            if (held.record.branch, held.record.get("ns") or DEFAULT_NAMESPACE) == (branch, space)
        ]
        latest = sorted(latest, key=lambda held: held.record.changed_at)[: -_LATEST_CHECKED - 1 : -1]
        doubted = (_trust(own, held, words) for held in own.all() if held.record.status == UNTRUSTED)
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


def _topic(book: Book, held: Held) -> str:
    """Never one of a note, which git may ignore."""
    return held.row.topic if held.row.path == book.layout.content_file else default_topic(book, held.record)


def _shown(held: Held) -> str:
    return f"{held.record.content} ({held.id}, {held.row.path}:{held.row.start_line})"


def _versions(book: Book, words: dict[str, str]) -> Iterator[Matter]:
    for name, numbers in book.versions.items():
        if any(book.view.records[number] != book.view.records[numbers[0]] for number in numbers):
            versions = list(map(book.held, numbers))
            is_forgotten = not versions[0].record.content
            examples = [] if is_forgotten else [held.record.line("") for held in versions]
            why = words["why_purge" if is_forgotten else "why_reconcile"].format(id=name, count=len(numbers))
            yield _matter(
                RECONCILE, _topic(book, versions[0]), why, [name], examples, partial(changes.reconcile, name=name)
            )


def _conflicts(book: Book, latest: list[Held], words: dict[str, str]) -> Iterator[Matter]:
    seen = set()
    for new in latest:
        seen.add(new.id)
        for old, _ in finding.conflicts(book, new.record):
            if {new.record.type, old.record.type} & {COUNTERCLAIM, EVIDENCE}:
                continue  # Those are kept for the sake of disagreeing.
            told = [held for held in (new, old) if not trust.is_own(held.record)]
            if len(told) == 1:  # A hand edit has set them against each other. Being newer gives an import no right.
                yield from [_trust(book, told[0], words)] if told[0].statement is None else []
            elif old.id not in seen and not old.row.date:  # A daily note says what held on its day.
                yield _conflict(book, new, old, words)


def _conflict(book: Book, new: Held, old: Held, words: dict[str, str]) -> Matter:
    def settle(book: Book, draft: Draft) -> object:
        # A hand-written statement's id changes with its neighbours, and one of them may just have been struck out.
        now = [
            held.id
            for held in finding.related(book, old.record)
            if (held.record.content, held.row.path) == (old.record.content, old.row.path)
        ]
        return changes.supersede(
            book, draft, old.id if old.statement is None or not now else now[0], new.id, words["chosen_in_review"]
        )

    about = [new.id, old.id if old.statement is None else short_hash(old.record.content)]
    matter = _matter(
        CONFLICT, _topic(book, new), words["why_conflict"], about, [new.record.content, old.record.content], settle
    )
    matter.proposal.evidence.examples = [_shown(new), _shown(old)]
    return matter


def _trust(book: Book, held: Held, words: dict[str, str]) -> Matter:
    rivals = trust.opponents(book, held)
    why = words["why_trust"].format(source=held.record.get("from"), text=held.record.content)
    about, settle = (
        [held.id, *(rival.row.id for rival in rivals)],
        partial(trust.trust, name=held.id, reason=words["chosen_in_review"]),
    )
    examples = [words["contradicts"].format(text=rival.record.content) for rival in rivals]
    return _matter(TRUST, _topic(book, held), why, about, examples, settle)._replace(
        on_dismissal=partial(trust.drop, name=held.id, reason=words["dropped_in_review"])
    )


def _stale(book: Book, words: dict[str, str]) -> Iterator[Matter]:
    """What went stale itself comes before what only rests on it."""
    doubts = [(held, doubt) for held in book.live() if (doubt := book.freshness.doubt(held.record))]
    for held, doubt in sorted(doubts, key=lambda pair: pair[1].cause != pair[0].id):
        why = words["why_stale"].format(text=held.record.content, id=held.id[:8])
        settle = partial(trust.drop, name=held.id, reason=words["dropped_in_review"])
        yield _matter(STALE, _topic(book, held), why, [held.id, held.record.get("hash")], [doubt.caveat], settle)


def _remembering(book: Book, words: dict[str, str]) -> Iterator[Matter]:
    for key, found in remembering.waiting(book):
        record = remembering.as_record(found)
        against = [held.record.content for held, _ in finding.conflicts(book, record)]
        why = words["why_remember" if found.explicit else "why_infer"].format(type=found.type, text=found.content)
        examples = [words["contradicts"].format(text=text) for text in against[:3]]
        yield _matter(
            REMEMBER,
            topic_for(book, record, None),
            why,
            [key],
            examples,
            partial(remembering.store, found=found, approved=True),
        )


def _patterns(book: Book, latest: list[Held], words: dict[str, str]) -> Iterator[Matter]:
    covered: set[str] = set()
    for held in latest:
        if held.id not in covered and held.record.type not in VERIFIED and (found := pattern(book, held.record)):
            covered.update(member.id for member in found.members)
            record = gate.new_record("pattern", found.content(book.layout.settings.language), INFERRED, found.tags)
            if finding.duplicate(book, record) is None:
                why = words["why_pattern"].format(count=len(found.members), text=record.content)
                topic = _topic(book, held)
                yield _matter(
                    PATTERN,
                    topic,
                    why,
                    [short_hash(record.content)],
                    [m.content for m in found.members[-3:]],
                    partial(changes.add, record=record, topic=topic),
                )
