"""Finding entries: by a query, by likeness, and by contradiction."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

from indexer import clock
from indexer.entries.gate import gist, one_of, sameness
from indexer.entries.model import CLAIM, CLASSES, EVIDENCE, LIKELY, SURE, UNCERTAIN, VERIFIED, Entry
from indexer.entries.reader import EntryReader, StoredEntry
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


def get(reader: EntryReader, query: str, limit: int, classes: Collection[str]) -> list[Entry]:
    terms = query_terms(query)
    # A stray character of a Chinese word is no match.
    telling = {text: term for text, term in terms.items() if term.weight >= 0.7} or terms
    shares = {text: term.words or 0.5 for text, term in telling.items()}
    found = map(reader.stored, _entries_by_score(reader.view, reader.view.weigh(telling), max(_RANKED, limit)))
    entries = [entry for entry in reader.entries(found) if not classes or entry.memory_class in classes]
    most_used = max((entry.access_count for entry in entries), default=0)

    def share(text: str) -> float:
        stored = count_terms(text)[0]
        return sum(part for term, part in shares.items() if term in stored) / sum(shares.values())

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


def listed(reader: EntryReader, kind: str | None, tag: str | None, retired: bool) -> list[StoredEntry]:
    found = reader.all() if retired else reader.live()
    if kind:
        kind = one_of("type", kind, dict.fromkeys([*CLASSES, *(stored.record.type for stored in found)]))
        found = [
            stored
            for stored in found
            if stored.record.type == kind or (kind == "correction" and stored.record.get("corrects"))
        ]
    return [stored for stored in found if not tag or _has_tag(stored.record, tag)]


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


def similar(
    reader: EntryReader, content: str, threshold: float, compared: int = _COMPARED
) -> list[tuple[StoredEntry, float]]:
    mine = vector(reader.view, content)
    found = map(reader.stored, _entries_by_score(reader.view, mine, compared))
    scored = ((stored, _likeness(mine, vector(reader.view, stored.record.content))) for stored in found)
    return sorted((pair for pair in scored if pair[1] >= threshold and pair[1]), key=lambda pair: -pair[1])


def overlap(first: str, second: str) -> float:
    """The share of the shorter text's words that the other has."""
    mine, theirs = ({text for text, term in query_terms(said).items() if term.weight >= 1} for said in (first, second))
    return round(len(mine & theirs) / max(1, min(len(mine), len(theirs))), 4)


def related(reader: EntryReader, record: Record) -> Iterator[StoredEntry]:
    """The entries and hand-written statements that may be about the same thing, likeliest first."""
    from indexer.language.contradiction import rival_words

    view, content = reader.view, record.content
    own, rivals = (view.weigh(query_terms(text)) for text in (content, " ".join(rival_words(content))))
    weights = {**{term: 0.5 * weight for term, weight in rivals.items()}, **own}
    blocks = view.best(view.scores(weights), _COMPARED)
    found = [stored for number in blocks if view.live[number].kind in CONTENT_KINDS for stored in reader.within(number)]
    if len(found) > _STATEMENTS_COMPARED:
        found.sort(key=lambda stored: -sum(weights.get(term, 0) for term in count_terms(stored.record.content)[0]))
    subject = gist(record.get("subject"))
    claimed = [
        reader.stored(n)
        for n, other in view.seen.items()
        if subject and "subject" in other.fields and n in view.live and gist(other.get("subject")) == subject
    ]
    return iter({stored.id: stored for stored in (*claimed, *found[:_STATEMENTS_COMPARED])}.values())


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


def conflicts(reader: EntryReader, record: Record) -> list[tuple[StoredEntry, str]]:
    pairs = (
        (stored, contradicts(record, stored.record)) for stored in related(reader, record) if stored.id != record.id
    )
    return [(stored, why) for stored, why in pairs if why]


def as_conflicts(reader: EntryReader, content: str, found: list[tuple[StoredEntry, str]]) -> list[Entry]:
    entries = reader.entries(stored for stored, _ in found)
    return [
        replace(entry, score=overlap(content, entry.content), why=why)
        for entry, (_, why) in zip(entries, found, strict=True)
    ]


def duplicate(reader: EntryReader, record: Record) -> StoredEntry | None:
    """The same words in the same context: an entry if there is one, else a hand-written statement."""
    view, wanted = reader.view, sameness(record)
    scores = view.scores(view.weigh(query_terms(record.content)))
    found = [stored for number in view.best(scores, _COMPARED) for stored in reader.within(number)]
    # Among many near copies it need not rank first, but it is about as long.
    length = len(record.content)
    found += [
        reader.stored(n)
        for n, other in view.seen.items()
        if abs(len(other.content) - length) < 2
        and other.content.casefold().rstrip(".") == record.content.casefold().rstrip(".")
        and (n in view.live or other.status == UNTRUSTED)
    ]
    # To live through what one had only been told is a new memory.
    same = [
        stored
        for stored in found
        if sameness(stored.record) == wanted and (record.get("from") or not stored.record.get("from"))
    ]
    return min(same, key=lambda stored: stored.statement is not None, default=None)
