"""Finding entries: by a query, by likeness, and by contradiction."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

from indexer import clock
from indexer.entries.gate import gist, one_of, sameness
from indexer.entries.model import CLAIM, CLASSES, EVIDENCE, LIKELY, SURE, UNCERTAIN, VERIFIED, Entry
from indexer.entries.reader import Book, Held
from indexer.notes.model import CONTENT_KINDS
from indexer.notes.record import UNTRUSTED, Record
from indexer.search.query import query_terms
from indexer.search.view import View
from indexer.text.chinese import simplify
from indexer.text.terms import count_terms, fold

WEIGHTS = {"keywords": 0.40, "tags": 0.25, "confidence": 0.15, "frequency": 0.10, "recency": 0.10}
_WORTH = {SURE: 1.0, LIKELY: 0.7, UNCERTAIN: 0.4}
_YEAR = 365 * 86400
_RANKED = 500  # Of the entries that match a query, the best by BM25.
_COMPARED = 40  # Blocks that a statement is checked against.
_STATEMENTS_COMPARED = 120


def _entries_by_score(view: View, weights: dict[str, float], count: int) -> list[int]:
    return view.best(view.scores(weights), count, (number for number in view.records if number in view.live))


def get(book: Book, query: str, limit: int, classes: Collection[str]) -> list[Entry]:
    terms = query_terms(query)
    # A stray character of a Chinese word is no match.
    telling = {text: term for text, term in terms.items() if term.weight >= 0.7} or terms
    shares = {text: term.words or 0.5 for text, term in telling.items()}
    found = map(book.held, _entries_by_score(book.view, book.view.weigh(telling), max(_RANKED, limit)))
    entries = [entry for entry in book.entries(found) if not classes or entry.memory_class in classes]
    most_used = max((entry.access_count for entry in entries), default=0)

    def share(text: str) -> float:
        held = count_terms(text)[0]
        return sum(part for term, part in shares.items() if term in held) / sum(shares.values())

    ranked = []
    for entry in entries:
        idle = clock.now() - clock.seconds(entry.last_accessed or entry.created or clock.stamp(clock.now() - _YEAR / 2))
        factors = {
            "keywords": share(f"{entry.content}\n{entry.context or ''}"),
            "tags": share(" ".join(entry.tags)),
            "confidence": _WORTH[entry.confidence],
            "frequency": math.log1p(entry.access_count) / math.log1p(most_used) if most_used else 0,
            "recency": min(1, max(0, 1 - idle // 86400 / 365)),
        }
        if factors["keywords"] or factors["tags"]:
            score = round(sum(WEIGHTS[name] * value for name, value in factors.items()), 4)
            ranked.append(
                replace(entry, score=score, why=", ".join(f"{name} {value:.2f}" for name, value in factors.items()))
            )
    return sorted(ranked, key=lambda entry: -(entry.score or 0))[:limit]


def listed(book: Book, kind: str | None, tag: str | None, retired: bool) -> list[Held]:
    found = book.all() if retired else book.live()
    if kind:
        kind = one_of("type", kind, dict.fromkeys([*CLASSES, *(held.record.type for held in found)]))
        found = [
            held for held in found if held.record.type == kind or (kind == "correction" and held.record.get("corrects"))
        ]
    return [held for held in found if not tag or _has_tag(held.record, tag)]


def _has_tag(record: Record, tag: str) -> bool:
    """`code` finds `code.python`."""
    wanted = simplify(fold(tag))
    return any(f"{simplify(fold(own))}.".startswith(f"{wanted}.") for own in record.items("tags"))


def vector(view: View, text: str) -> dict[str, float]:
    return view.weigh({term: it for term, it in query_terms(text).items() if it.weight >= 1})


def _likeness(mine: dict[str, float], theirs: dict[str, float]) -> float:
    """0.6 of the cosine of the words weighed by rarity, and 0.4 of the share of words in common."""
    shared = mine.keys() & theirs.keys()
    if not shared:
        return 0
    cosine = (
        sum(mine[term] * theirs[term] for term in shared) / math.hypot(*mine.values()) / math.hypot(*theirs.values())
    )
    return round(0.6 * cosine + 0.4 * len(shared) / len(mine.keys() | theirs.keys()), 4)


def similar(book: Book, content: str, threshold: float, compared: int = _COMPARED) -> list[tuple[Held, float]]:
    mine = vector(book.view, content)
    found = map(book.held, _entries_by_score(book.view, mine, compared))
    scored = ((held, _likeness(mine, vector(book.view, held.record.content))) for held in found)
    return sorted((pair for pair in scored if pair[1] >= threshold and pair[1]), key=lambda pair: -pair[1])


def overlap(first: str, second: str) -> float:
    """The share of the shorter text's words that the other has."""
    mine, theirs = ({text for text, term in query_terms(said).items() if term.weight >= 1} for said in (first, second))
    return round(len(mine & theirs) / max(1, min(len(mine), len(theirs))), 4)


def related(book: Book, record: Record) -> Iterator[Held]:
    """The entries and hand-written statements that may be about the same thing, likeliest first."""
    from indexer.language.contradiction import rival_words

    view, content = book.view, record.content
    own, rivals = (view.weigh(query_terms(text)) for text in (content, " ".join(rival_words(content))))
    weights = {**{term: 0.5 * weight for term, weight in rivals.items()}, **own}
    blocks = view.best(view.scores(weights), _COMPARED)
    found = [held for number in blocks if view.live[number].kind in CONTENT_KINDS for held in book.within(number)]
    if len(found) > _STATEMENTS_COMPARED:
        found.sort(key=lambda held: -sum(weights.get(term, 0) for term in count_terms(held.record.content)[0]))
    subject = gist(record.get("subject"))
    claimed = [
        book.held(n)
        for n, other in view.seen.items()
        if subject and "subject" in other.fields and n in view.live and gist(other.get("subject")) == subject
    ]
    return iter({held.id: held for held in (*claimed, *found[:_STATEMENTS_COMPARED])}.values())


def contradicts(first: Record, second: Record) -> str:
    from indexer.language.contradiction import contradiction

    if EVIDENCE in (first.type, second.type) and not {first.type, second.type} & {*VERIFIED} - {EVIDENCE}:
        return ""  # It only records what a source said. What is concluded from it is what gets checked.
    if first.get("context") and second.get("context") and gist(first.get("context")) != gist(second.get("context")):
        return ""
    days = {one.get("happened")[:10] for one in (first, second)}
    if len(days) == 2 and all(days):
        return ""  # It changed.
    if first.get("subject") and second.get("subject"):
        differing = [name for name in CLAIM if gist(first.get(name)) != gist(second.get(name))]
        return f"another {first.get('attribute')}" * (differing == ["value"])
    return next(filter(None, (contradiction(a, b) for a in _wordings(first) for b in _wordings(second))), "")


def _wordings(record: Record) -> list[str]:
    claim = "{} {} is {}".format(*map(record.get, CLAIM))
    return [record.content, claim] if record.get("subject") else [record.content]


def conflicts(book: Book, record: Record) -> list[tuple[Held, str]]:
    pairs = ((held, contradicts(record, held.record)) for held in related(book, record) if held.id != record.id)
    return [(held, why) for held, why in pairs if why]


def as_conflicts(book: Book, content: str, found: list[tuple[Held, str]]) -> list[Entry]:
    entries = book.entries(held for held, _ in found)
    return [
        replace(entry, score=overlap(content, entry.content), why=why)
        for entry, (_, why) in zip(entries, found, strict=True)
    ]


def duplicate(book: Book, record: Record) -> Held | None:
    """The same words in the same context: an entry if there is one, else a hand-written statement."""
    view, wanted = book.view, sameness(record)
    scores = view.scores(view.weigh(query_terms(record.content)))
    found = [held for number in view.best(scores, _COMPARED) for held in book.within(number)]
    # Among many near copies it need not rank first, but it is about as long.
    length = len(record.content)
    found += [
        book.held(n)
        for n, other in view.seen.items()
        if abs(len(other.content) - length) < 2
        and other.content.casefold().rstrip(".") == record.content.casefold().rstrip(".")
        and (n in view.live or other.status == UNTRUSTED)
    ]
    # To live through what one had only been told is a new memory.
    same = [
        held
        for held in found
        if sameness(held.record) == wanted and (record.get("from") or not held.record.get("from"))
    ]
    return min(same, key=lambda held: held.statement is not None, default=None)
