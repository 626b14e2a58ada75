"""Finding entries: by a query, by likeness, and by contradiction."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from indexer import clock
from indexer.entries.admission import gist, one_of, sameness
from indexer.entries.model import CLASSES, EVIDENCE, LIKELY, SURE, UNCERTAIN, VERIFIED, Entry
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.notes.model import CONTENT_KINDS
from indexer.notes.record import UNTRUSTED, Record
from indexer.search.query import query_terms
from indexer.search.view import View
from indexer.text.chinese import simplify
from indexer.text.terms import count_terms, fold

_WEIGHTS = {"keywords": 0.40, "tags": 0.25, "confidence": 0.15, "frequency": 0.10, "recency": 0.10}
_WORTH = {SURE: 1.0, LIKELY: 0.7, UNCERTAIN: 0.4}
_DAY, _DAYS_A_YEAR = 86400, 365
_RANKED = 500  # Of the entries that match a query, the best by BM25.
_COMPARED = 40  # Blocks that a statement is checked against.
_STATEMENTS_COMPARED = 120


class Conflict(NamedTuple):
    """A memory that contradicts some record, and in what way."""

    stored: StoredEntry
    why: str


def _entries_by_score(view: View, weights: dict[str, float], count: int) -> list[int]:
    return view.best(view.scores(weights), count, (number for number in view.records if number in view.live))


def get(reader: EntryReader, query: str, limit: int, classes: Collection[str]) -> list[Entry]:
    """The best entries for a query, each with its score and what that is made of."""
    terms = query_terms(query)
    # A stray character of a Chinese word is no match.
    terms = {text: term for text, term in terms.items() if term.weight >= 0.7} or terms
    shares = {text: term.words or 0.5 for text, term in terms.items()}
    found = map(reader.stored, _entries_by_score(reader.view, reader.view.weigh(terms), max(_RANKED, limit)))
    entries = [entry for entry in reader.entries(found) if not classes or entry.memory_class in classes]
    most_accesses = max((entry.access_count for entry in entries), default=0)
    ranked = []
    for entry in entries:
        factors = {
            "keywords": _share_found(shares, f"{entry.content}\n{entry.context or ''}"),
            "tags": _share_found(shares, " ".join([*entry.tags, _cues_of(reader.view, entry.id)])),
            "confidence": _WORTH[entry.confidence],
            "frequency": math.log1p(entry.access_count) / math.log1p(most_accesses) if most_accesses else 0,
            "recency": _recency(entry),
        }
        if factors["keywords"] or factors["tags"]:
            score = round(sum(_WEIGHTS[name] * value for name, value in factors.items()), 4)
            why = ", ".join(f"{name} {value:.2f}" for name, value in factors.items())
            ranked.append(replace(entry, score=score, why=why))
    return sorted(ranked, key=lambda entry: -(entry.score or 0))[:limit]


def _cues_of(view: View, entry_id: str) -> str:
    number = view.by_id.get(entry_id)
    return view.document(number).cues if number is not None and view.live[number].cues_length else ""


def _share_found(shares: dict[str, float], text: str) -> float:
    """How much of a query is in a text, from 0 to 1. `shares` has the part that each of its terms makes up."""
    present = count_terms(text)[0]
    return sum(part for term, part in shares.items() if term in present) / sum(shares.values())


def _recency(entry: Entry) -> float:
    """1 for an entry that was used today, falling to 0 in a year. One without any date counts as half a year old."""
    last_used = entry.last_accessed or entry.created or clock.stamp(clock.now() - _DAYS_A_YEAR * _DAY / 2)
    idle_days = (clock.now() - clock.seconds(last_used)) // _DAY
    return min(1, max(0, 1 - idle_days / _DAYS_A_YEAR))


def listed(reader: EntryReader, kind: str | None, tag: str | None, retired: bool) -> list[StoredEntry]:
    """The entries of a type and with a tag, oldest first."""
    found = reader.all() if retired else reader.live()
    if kind:
        kind = one_of("type", kind, dict.fromkeys([*CLASSES, *(stored.record.type for stored in found)]))
        found = [stored for stored in found if _is_of_type(stored.record, kind)]
    return [stored for stored in found if not tag or _has_tag(stored.record, tag)]


def _is_of_type(record: Record, kind: str) -> bool:
    return record.type == kind or (kind == "correction" and bool(record.corrects))


def _has_tag(record: Record, tag: str) -> bool:
    """Whether a record has this tag or one below it: `code` finds `code.python`."""
    wanted = simplify(fold(tag))
    return any(f"{simplify(fold(own))}.".startswith(f"{wanted}.") for own in record.tags)


def vector(view: View, text: str) -> dict[str, float]:
    """The whole words of a text, each weighed by its rarity."""
    return view.weigh({word: term for word, term in query_terms(text).items() if term.weight >= 1})


def _likeness(first: dict[str, float], second: dict[str, float]) -> float:
    """How alike two vectors are: 0.6 of their cosine, and 0.4 of the share of words in common."""
    shared = first.keys() & second.keys()
    if not shared:
        return 0
    dot_product = sum(first[term] * second[term] for term in shared)
    cosine = dot_product / math.hypot(*first.values()) / math.hypot(*second.values())
    return round(0.6 * cosine + 0.4 * len(shared) / len(first.keys() | second.keys()), 4)


def similar(
    reader: EntryReader, content: str, threshold: float, compared: int = _COMPARED
) -> list[tuple[StoredEntry, float]]:
    """The entries that are like a text, each with its likeness, the most alike first."""
    view = reader.view.without_cues()
    wanted = vector(view, content)
    found = []
    for stored in map(reader.stored, _entries_by_score(view, wanted, compared)):
        likeness = _likeness(wanted, vector(view, stored.record.content))
        if likeness and likeness >= threshold:
            found.append((stored, likeness))
    return sorted(found, key=lambda pair: -pair[1])


def overlap(first: str, second: str) -> float:
    """The share of the shorter text's words that the other has."""
    first_words, second_words = _words(first), _words(second)
    return round(len(first_words & second_words) / max(1, min(len(first_words), len(second_words))), 4)


def _words(text: str) -> set[str]:
    return {word for word, term in query_terms(text).items() if term.weight >= 1}


def related(reader: EntryReader, record: Record) -> list[StoredEntry]:
    """The entries and hand-written statements that may be about the same thing as a record, likeliest first."""
    from indexer.language.contradiction import rival_words

    view = reader.view.without_cues()
    own_words = view.weigh(query_terms(record.content))
    rivals = view.weigh(query_terms(" ".join(rival_words(record.content))))
    weights = {term: 0.5 * weight for term, weight in rivals.items()} | own_words
    blocks = view.best(view.scores(weights), _COMPARED)
    found = [stored for number in blocks if view.live[number].kind in CONTENT_KINDS for stored in reader.within(number)]
    if len(found) > _STATEMENTS_COMPARED:
        found.sort(key=lambda stored: -sum(weights.get(term, 0) for term in count_terms(stored.record.content)[0]))
    candidates = [*_with_same_subject(reader, record), *found[:_STATEMENTS_COMPARED]]
    return list({stored.id: stored for stored in candidates}.values())


def _with_same_subject(reader: EntryReader, record: Record) -> list[StoredEntry]:
    """The live entries whose claim has the subject of this record's."""
    subject = gist(record.subject)
    if not subject:
        return []
    return [
        reader.stored(number)
        for number, other in reader.view.seen.items()
        if other.subject and number in reader.view.live and gist(other.subject) == subject
    ]


def contradicts(first: Record, second: Record) -> str:
    """In what way two records contradict each other. Empty if they do not."""
    from indexer.language.contradiction import contradiction

    types = {first.type, second.type}
    if types.intersection(VERIFIED) == {EVIDENCE}:
        return ""  # Evidence only records what a source said. What is concluded from it is what gets checked.
    if first.context and second.context and gist(first.context) != gist(second.context):
        return ""
    if first.happened_at and second.happened_at and first.happened_at[:10] != second.happened_at[:10]:
        return ""  # Each held on its own day.
    if first.subject and second.subject:
        is_same_question = gist(first.subject) == gist(second.subject) and gist(first.attribute) == gist(
            second.attribute
        )
        return f"another {first.attribute}" if is_same_question and gist(first.value) != gist(second.value) else ""
    for one, other in product(_wordings(first), _wordings(second)):
        if why := contradiction(one, other):
            return why
    return ""


def _wordings(record: Record) -> list[str]:
    """A record's content, and its claim as a sentence if it has one."""
    if record.subject:
        return [record.content, f"{record.subject} {record.attribute} is {record.value}"]
    return [record.content]


def conflicts(reader: EntryReader, record: Record) -> list[Conflict]:
    """The entries and hand-written statements that a record contradicts."""
    found = []
    for stored in related(reader, record):
        if stored.id != record.id and (why := contradicts(record, stored.record)):
            found.append(Conflict(stored, why))
    return found


def as_conflicts(reader: EntryReader, content: str, found: Sequence[Conflict]) -> list[Entry]:
    """Conflicts as callers are shown them: as entries, scored by the words that they share with `content`."""
    entries = reader.entries(conflict.stored for conflict in found)
    return [
        replace(entry, score=overlap(content, entry.content), why=conflict.why)
        for entry, conflict in zip(entries, found, strict=True)
    ]


def duplicate(reader: EntryReader, record: Record) -> StoredEntry | None:
    """What says the same as a record in the same context: an entry if there is one, else a hand-written statement."""
    view = reader.view.without_cues()
    scores = view.scores(view.weigh(query_terms(record.content)))
    found = [stored for number in view.best(scores, _COMPARED) for stored in reader.within(number)]
    found += _with_same_content(reader, record.content)  # Among many near copies, the same text need not rank first.
    wanted = sameness(record)
    same = [stored for stored in found if sameness(stored.record) == wanted]
    if not record.is_second_hand:  # To learn first-hand what was known only second-hand is a new memory.
        same = [stored for stored in same if not stored.record.is_second_hand]
    return min(same, key=lambda stored: stored.is_hand_written, default=None)


def _with_same_content(reader: EntryReader, content: str) -> list[StoredEntry]:
    """The live or untrusted entries with this content, but for letter case and a full stop."""
    length, wanted = len(content), content.casefold().rstrip(".")
    return [
        reader.stored(number)
        for number, other in reader.view.seen.items()
        if abs(len(other.content) - length) < 2
        and other.content.casefold().rstrip(".") == wanted
        and (number in reader.view.live or other.status == UNTRUSTED)
    ]
