"""One state of the search index, for reading: BM25F scores, ranked blocks and topics."""

import heapq
import math
import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property

from indexer.config.decisions import Decided, Decision, decided
from indexer.errors import UnknownBranch
from indexer.notes.branches import Branches, Scope
from indexer.notes.lineage import Lineage
from indexer.notes.model import CONTENT_KINDS, LABEL, MACHINE, POINTER, PROMOTED, WRITTEN
from indexer.notes.record import Record, outranked
from indexer.search import dating
from indexer.search.catalog import Catalog, Row
from indexer.search.hits import Hit
from indexer.search.query import Term
from indexer.search.segments import BODY, CUES, HEADING, Document, Segments
from indexer.search.weights import MATCHING
from indexer.text.chinese import simplify
from indexer.text.spellings import indexed_terms
from indexer.text.terms import fold

KIND_WEIGHTS = {WRITTEN: 1.0, PROMOTED: 0.8, POINTER: 0.6, LABEL: 0.3, MACHINE: 0.25}

_WORDS_IN_A_BLOCK = 100
_CACHED_POSTINGS_PER_BLOCK = 300  # About all that a block has, at 8 bytes each.

_MAIN = Scope()

Postings = tuple["array[int]", "array[float]"]


def loose_name(name: str) -> str:
    """A topic's name without case, accents or punctuation, to compare with what someone typed."""
    return "".join(filter(str.isalnum, simplify(fold(name)))) or name


@cache
def _age(date: str) -> int:
    """A sort key that puts newer dates first. Undated notes are kept up by hand, and so count as the newest."""
    return -int(date.replace("-", "") or 99999999)


class View:
    """The index as one branch and namespace see it. Blocks are known by their document numbers."""

    def __init__(self, catalog: Catalog, segments: Segments, scope: Scope = _MAIN, cues: bool = True) -> None:
        self.catalog = catalog
        self.warnings: list[str] = []
        self._segments = segments
        self.scope = scope
        self._matches_cues = cues and bool(catalog.cues.digest)
        self._others: dict[tuple[Scope, bool], View] = {}
        # Every version of every entry, as written and in file order.
        found = sorted(
            (row.path, row.start_line, n, row.record) for n, row in enumerate(catalog.rows) if row and row.record
        )
        self.records = {number: tuple.__new__(Record, record) for _, _, number, record in found}
        self.outranked = {found[place][2] for place in outranked(list(self.records.values()))}
        in_force = self.records
        if self.outranked:
            in_force = {number: record for number, record in self.records.items() if number not in self.outranked}
        self.branches = Branches(in_force.values())
        self.seen = self.branches.seen(in_force, scope)  # As this branch sees them.
        self.second_hand_notes: dict[str, str] = {}  # Second-hand notes: by path, whom each is from.
        self._rows = self._visible_rows()
        self.live = {number: row for number, row in enumerate(self._rows) if row}
        self._postings: dict[str, Postings] = {}
        self._in_cues: dict[str, dict[int, int]] = {}
        self._cached = 0
        self._decisions: tuple[Decision, ...] = ()
        self._decided: dict[tuple[Decision, ...], Decided] = {}
        self._aliases: dict[str, set[str]] = {}

    def _visible_rows(self) -> list[Row | None]:
        """The catalog's rows, with None for what does not hold on this branch, as if it were deleted."""
        horizon, hidden = self.branches.horizon(self.scope), set()
        for path, note in self.catalog.notes.items():
            branch = self.branches.named(note.branch) if note.branch else ""
            source = self.branches.source_of(branch, horizon) if branch else ""
            if source is None:
                hidden.add(path)
            elif source or note.imported_from:
                self.second_hand_notes[path] = note.imported_from or source
        rows = list(self.catalog.rows)
        if hidden or self.second_hand_notes:
            for number, row in enumerate(rows):
                if row is None:
                    continue
                if row.path in hidden:
                    rows[number] = None
                    self.seen.pop(number, None)
                elif row.path in self.second_hand_notes and number in self.seen and not self.seen[number].imported_from:
                    self.seen[number] = self.seen[number].changed(imported_from=self.second_hand_notes[row.path])
        for number in self.records:
            if number not in self.seen or not self.seen[number].holds:
                rows[number] = None
        return rows

    def require_branches(self, *names: str) -> None:
        for name in names:
            if name not in self.branches.horizons:
                known = ", ".join(self.branches.horizons)
                raise UnknownBranch(
                    f"There is no branch {name[:40]!r}, only: {known}. Make it with `memidx timeline fork`."
                )

    def on(self, scope: Scope) -> "View":
        """The same index as another branch sees it."""
        scope = scope._replace(agent="")
        return self._other(scope, self._matches_cues)

    def without_cues(self) -> "View":
        """The same blocks, matched by their own words alone. What is filed, merged or distrusted must rest on those."""
        return self._other(self.scope, False)

    def _other(self, scope: Scope, cues: bool) -> "View":
        if (scope, cues) == (self.scope, self._matches_cues):
            return self
        if (scope, cues) not in self._others:
            self._others[scope, cues] = View(self.catalog, self._segments, scope, cues)
        other = self._others[scope, cues]
        other.catalog, other.warnings = self.catalog, self.warnings
        other.follow(self._decisions)
        return other

    def follow(self, decisions: tuple[Decision, ...]) -> None:
        """Take up a review's decisions. An approved alias matches as if it were in its topic's heading."""
        if decisions != self._decisions:
            self._decisions, self._aliases, self._postings, self._cached = decisions, {}, {}, 0
            in_force = self.decided(decisions)
            for topic, words in (*in_force.aliases.items(), *in_force.retired_words.items()):
                for term in indexed_terms(" ".join(words))[0]:
                    self._aliases.setdefault(term, set()).add(topic)

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage((row.former, row.topic, row.path) for row in self.live.values() if row.kind in CONTENT_KINDS)

    def decided(self, decisions: tuple[Decision, ...]) -> Decided:
        """What decisions add up to for the topics as they are now."""
        if decisions not in self._decided:
            self._decided = {decisions: decided(self.lineage.carried(decisions) if decisions else decisions)}
        return self._decided[decisions]

    def present_names(self, stored: str) -> list[str]:
        """The topics that a name from a log or a count stands for. There are none if its text is gone or private."""
        name = self.catalog.renames.get(stored, stored)
        return [name] if name in self.by_topic else self.lineage.present(stored)

    def topics_called(self, typed: str) -> list[str]:
        """The topic of a typed name, or else those that have the text under a heading of that name."""
        if topic := self.topic_named(typed):
            return [topic]
        wanted = loose_name(typed)
        return sorted(
            {heir for name, heirs in self.lineage.heirs.items() if loose_name(name) == wanted for heir in heirs}
        )

    @cached_property
    def by_topic(self) -> dict[str, list[int]]:
        """The blocks of each topic that has content."""
        topics = defaultdict(list)
        for number, row in self.live.items():
            if row.kind in CONTENT_KINDS:
                topics[row.topic].append(number)
        return dict(sorted(topics.items()))

    @cached_property
    def by_section(self) -> dict[str, list[int]]:
        """The blocks of each section that was split into topics."""
        sections = defaultdict(list)
        for number, row in self.live.items():
            if row.former and row.section != row.topic and row.kind in CONTENT_KINDS:
                sections[row.section].append(number)
        return {name: self.by_topic.get(name, []) + numbers for name, numbers in sections.items()}

    @cached_property
    def by_key(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, row in self.live.items():
            numbers[row.key].append(number)
        return dict(numbers)

    def document(self, number: int) -> Document:
        return self._segments.document(number)

    @cached_property
    def by_path(self) -> dict[str, list[int]]:
        paths = defaultdict(list)
        for number, row in self.live.items():
            paths[row.path].append(number)
        return dict(paths)

    @property
    def block_count(self) -> int:
        return sum(row.kind != LABEL for row in self.live.values())

    @cached_property
    def by_id(self) -> dict[str, int]:
        numbers: dict[str, int] = {}
        for number, row in self.live.items():
            if row.id not in numbers or self._claim_to_id(number) < self._claim_to_id(numbers[row.id]):
                numbers[row.id] = number
        return numbers

    def _claim_to_id(self, number: int) -> tuple[bool, tuple[int, str, int, str]]:
        """A sort key among documents with one id. A block comes before the label that holds its retired words."""
        return self.live[number].kind == LABEL, self.tie_break(number)

    @cached_property
    def _loose_names(self) -> dict[str, str]:
        return {loose_name(topic): topic for topic in self.by_topic}

    def topic_named(self, name: str) -> str | None:
        return name if name in self.by_topic else self._loose_names.get(loose_name(name))

    @cached_property
    def pointers(self) -> dict[int, str]:
        """For each hand-written index line that leads to a topic, that topic."""
        lines = {number: row.target for number, row in self.live.items() if row.kind == POINTER}
        if not lines:
            return {}
        from indexer.notes.links import Follower

        in_file = defaultdict(set)
        for row in self.live.values():
            if row.kind in CONTENT_KINDS:
                in_file[row.path].add((row.former, row.topic))
        follow = Follower(in_file.__getitem__, self.topics_called).follow
        return {number: topic for number in sorted(lines, key=self.tie_break) if (topic := follow(lines[number]))}

    @cached_property
    def _scales(self) -> tuple[list[float], list[float], list[float]]:
        """Per document: what one occurrence counts for in its body and in its heading, and its kind's weight."""
        count = max(1, len(self.live))
        body = MATCHING.body_length_effect * count / max(1, sum(row.body_length for row in self.live.values()))
        heading = MATCHING.heading_length_effect * count / max(1, sum(row.heading_length for row in self.live.values()))
        rows = self._rows
        return (
            [1 / (1 - MATCHING.body_length_effect + body * row.body_length) if row else 0 for row in rows],
            [
                MATCHING.heading / (1 - MATCHING.heading_length_effect + heading * row.heading_length) if row else 0
                for row in rows
            ],
            [KIND_WEIGHTS[row.kind] * (MATCHING.saturation + 1) if row else 0 for row in rows],
        )

    @cached_property
    def _cue_scales(self) -> list[float]:
        """Per document: what one occurrence counts for in its cues."""
        lengths = [row.cues_length for row in self.live.values() if row.cues_length]
        per_term = MATCHING.cues_length_effect * len(lengths) / max(1, sum(lengths))
        base = 1 - MATCHING.cues_length_effect
        return [MATCHING.cue / (base + per_term * row.cues_length) if row else 0 for row in self._rows]

    def postings(self, term: str) -> Postings:
        """The live blocks that hold a term, and how strongly: 1 is one use in a block of average length."""
        if term in self._postings:
            return self._postings[term]
        uses = self._uses_of_date(term) if dating.is_date(term) else self._uses(term)
        worth = self._scales[2]
        live, half = sorted(filter(uses.get, uses)), MATCHING.saturation
        numbers = array("I", live)
        strengths = array("f", [worth[number] * (use := uses[number]) / (half + use) for number in live])
        if self._cached > _CACHED_POSTINGS_PER_BLOCK * max(10_000, len(self.live)):
            self._postings, self._in_cues, self._cached = {}, {}, 0
        self._cached += len(numbers) + 30  # An entry's own size, in postings.
        self._postings[term] = numbers, strengths
        return numbers, strengths

    def _uses(self, term: str) -> dict[int, float]:
        in_body, in_heading, _ = self._scales
        uses: dict[int, float] = {}
        for offset, documents, counts in self._segments.postings(BODY, term):
            uses.update({offset + n: count * in_body[offset + n] for n, count in zip(documents, counts, strict=True)})
        for offset, documents, counts in self._segments.postings(HEADING, term):
            for document, count in zip(documents, counts, strict=True):
                document += offset
                uses[document] = uses.get(document, 0) + count * in_heading[document]
        for number, count in self.in_cues(term).items():
            uses[number] = uses.get(number, 0) + count * self._cue_scales[number]
        for topic in self._aliases.get(term, ()):
            uses.update({number: uses.get(number) or in_heading[number] for number in self.by_topic.get(topic, ())})
        return uses

    def in_cues(self, term: str) -> dict[int, int]:
        """The blocks whose cues hold a term, and how often. Some may be gone or out of sight."""
        if not self._matches_cues:
            return {}
        if term not in self._in_cues:
            found = self._segments.postings(CUES, term)
            self._in_cues[term] = {
                offset + number: count
                for offset, documents, counts in found
                for number, count in zip(documents, counts, strict=True)
            }
            self._cached += 8 * len(self._in_cues[term]) + 30  # A dictionary takes about 8 times the room.
        return self._in_cues[term]

    def _uses_of_date(self, term: str) -> dict[int, float]:
        """The blocks of a period. A single day also finds the blocks that name it."""
        first, last = dating.period_of(term)
        uses: dict[int, float] = {}
        if first == last:
            for mention in dating.mentions_of(first):
                uses.update({number: min(1, use) for number, use in self._uses(mention).items()})
        uses.update(dict.fromkeys(self.dated(first, last), MATCHING.dated))
        return uses

    @cached_property
    def _by_day(self) -> dict[str, list[int]]:
        days = defaultdict(list)
        for number, row in self.live.items():
            entry_day = dating.day_of_entry(self.records[number]) if row.record else ""
            days[entry_day or row.date].append(number)
        return dict(days)

    def dated(self, first: str, last: str) -> list[int]:
        """The blocks from one day to another, both included."""
        return [number for day, numbers in self._by_day.items() if first <= day <= last for number in numbers]

    def holders(self, term: str) -> "array[int]":
        """The live blocks that hold a term."""
        return self.postings(term)[0]

    def holds(self, term: str) -> bool:
        return bool(self.postings(term)[0])

    def alike(self, terms: Iterable[str], count: int) -> list[int]:
        """The live blocks that Whoosh's own searcher finds best for the rarer of these terms."""
        return [number for number in self._segments.search(terms) if number in self.live][:count]

    def words_starting(self, start: str) -> set[str]:
        """Folded words of the notes, before stemming. Some may be of blocks that are gone or out of sight."""
        return set(re.findall(f"\n({re.escape(start)}.*)", self._segments.words))

    def words_ending(self, end: str) -> set[str]:
        words = self._segments.words
        places = (found.end() - 1 for found in re.finditer(f"{re.escape(end)}\n", words))
        return {words[words.rfind("\n", 0, place) + 1 : place] for place in places}

    def strength(self, term: str, number: int) -> float:
        """How strongly one block holds a term, or 0 if it does not."""
        numbers, strengths = self.postings(term)
        place = bisect_left(numbers, number)
        return strengths[place] if place < len(numbers) and numbers[place] == number else 0

    def rarity(self, term: str, zipf: float) -> float:
        """Inverse document frequency, as if some blocks of everyday text stood beside the workspace's own.

        In a few notes "day" is as rare as "rye". In many, the workspace's own counts take over.
        """
        everyday_share = 1 - math.exp(-_WORDS_IN_A_BLOCK * 10 ** (zipf - 9))
        holders = len(self.holders(term)) + MATCHING.everyday_blocks * everyday_share
        return math.log((len(self.live) + MATCHING.everyday_blocks + 1) / (holders + 0.5))

    def weigh(self, terms: Mapping[str, Term]) -> dict[str, float]:
        return {text: term.weight * self.rarity(text, term.zipf) for text, term in terms.items()}

    def scores(self, weights: Mapping[str, float], among: Iterable[int] | None = None) -> list[float]:
        """By document number: the sum over terms of weight times strength."""
        scores = [0.0] * len(self._rows)
        if among is not None:
            for number in among:
                scores[number] = sum(weight * self.strength(term, number) for term, weight in weights.items())
            return scores
        for term, weight in weights.items():
            for number, strength in zip(*self.postings(term), strict=True):
                scores[number] += weight * strength
        for number, topic in self.pointers.items():
            if scores[number]:
                best = self.in_order(self.by_topic[topic], scores)[0]
                scores[best] = max(scores[best], MATCHING.alias * scores[number] / KIND_WEIGHTS[POINTER])
        return scores

    def tie_break(self, number: int) -> tuple[int, str, int, str]:
        """A sort key for equal scores: newer first, and never by document number, which depends on past edits."""
        row = self.live[number]
        return _age(row.date), row.path, row.start_line, row.id

    def in_order(self, numbers: Iterable[int], scores: list[float] | Mapping[int, float]) -> list[int]:
        return sorted(numbers, key=lambda number: (-scores[number], self.tie_break(number)))

    def best(self, scores: list[float], count: int, among: Iterable[int] | None = None) -> list[int]:
        """The documents with the highest scores above zero, in order."""
        if among is not None:
            numbers = [number for number in among if scores[number] > 0]
        else:
            # The best of every eighth score set a floor that only a few hundred reach, at an eighth of the cost.
            sampled = min(heapq.nlargest(count, scores[::8])) if len(scores) > 8 * count else 0
            floor = max(sampled, 1e-12)
            numbers = [number for number, score in enumerate(scores) if score >= floor]
        if len(numbers) > count:
            floor = sorted([scores[number] for number in numbers])[-count]
            numbers = [number for number in numbers if scores[number] >= floor]
        return self.in_order(numbers, scores)[:count]

    def distinct(self, numbers: Iterable[int]) -> Iterator[int]:
        """These blocks, without any that says the same as one before it."""
        seen = set()
        for number in numbers:
            if (twin := self.live[number].twin) not in seen:
                seen.add(twin)
                yield number

    def hit(self, number: int, score: float) -> Hit:
        row: Row = self.live[number]
        document = self._segments.document(number)
        place = (row.path, row.start_line, row.end_line)
        return Hit(row.id, row.topic, *place, document.text, round(score, 4), document.subheadings, row.date or None)
