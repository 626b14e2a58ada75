"""Chooses the hand-written text that stays in MEMORY.md. All else is marked as moving.

Whether the text fits depends on the text alone, so that every clone agrees on any day. Only when it does not fit do the
ages and hits of lines decide what gives way.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from indexer.config.settings import Settings
from indexer.sync.overflow import INSTRUCTION, KEPT, ORDINARY, POINTER, PROMOTED, STANDING, Holder, Overflow, Piece
from indexer.sync.thoughts import Thought, chars_in, has_words, thoughts
from indexer.sync.warmth import Warmth
from indexer.text.size import utf16_units

_LONG_THOUGHT = 1000  # Characters. One rule in so long a procedure or table does not make all of it a rule.
_SHORT_LIST = 1 / 4  # Of the allowance. Such a list or topic stays whole for the sake of a rule in it.
_FOR_RULES_AND_THEIR_LISTS = 3 / 4  # Of the budget.
_LEFT_BY_RULES = 1 / 4  # Of the allowance, however many rules there are, so that a new line need not move at once.

# What a part is charged to.
_INDEX_LINE, _RULE, _BESIDE_A_RULE, _TEXT = range(4)


class Size(NamedTuple):
    chars: float = 0  # Without line ends, so that clones with LF and with CRLF decide alike.
    lines: float = 0

    def plus(self, other: "Size") -> "Size":
        return Size(self.chars + other.chars, self.lines + other.lines)


class _Part(NamedTuple):
    """The least that can stay."""

    thought: int
    pieces: list[Piece]
    rank: int
    account: int

    @property
    def start(self) -> int:
        return self.pieces[0].start


def choose(source: Overflow, settings: Settings, budget: Size, warmth: Warmth) -> list[Piece]:
    """Mark the pieces that must move, and return them. `budget` is what the file's hand-written text may fill."""
    found = thoughts(source, _SHORT_LIST * settings.inline_chars)
    parts = [part for number, thought in enumerate(found) for part in _parts(source, settings, number, thought)]
    if _Kept(source, found, settings, budget).admit(parts):
        return []
    kept = _Kept(source, found, settings, budget)
    claimants = [part for whole in _grouped(parts) for part in _not_moved_yet(source, whole, warmth)]
    _keep_by_claim(kept, [part for part in claimants if _says_something(source, part)], warmth)
    kept.admit_each([part] for part in parts if not _says_something(source, part) and kept.has_heading_of(part))
    for thought, own in zip(found, _grouped(parts), strict=True):
        for part in own:
            for piece in (*thought.lead_in, *part.pieces):
                if id(piece) not in kept.pieces and not piece.moving:
                    piece.left_as = part.rank
                    source.take(piece)
    return [piece for piece in source.pieces if piece.moving]


def _not_moved_yet(source: Overflow, whole: list[_Part], warmth: Warmth) -> list[_Part]:
    """A thought's parts, less the plain text that an interrupted move has copied, which would else stand twice."""

    def is_copied(part: _Part) -> bool:
        lines = [line for piece in part.pieces for line in source.bare[piece.start : piece.end] if line.strip()]
        return part.account == _TEXT and bool(lines) and all(map(warmth.is_stored, lines))

    rest = [part for part in whole if not is_copied(part)]
    return rest if 2 * len(rest) <= len(whole) else whole


def _says_something(source: Overflow, part: _Part) -> bool:
    """Whether a part is worth its heading. An empty section is not, nor is a lone divider or comment."""
    return part.rank == KEPT or any(
        has_words(source, piece) or (piece.start == piece.end and piece.rank == STANDING) for piece in part.pieces
    )


def _parts(source: Overflow, settings: Settings, number: int, thought: Thought) -> Iterator[_Part]:
    ranks = [_rank(source, pieces) for pieces in thought.parts]
    is_short = chars_in(source, thought.pieces) <= _SHORT_LIST * settings.inline_chars
    for pieces, rank in zip(thought.parts, ranks, strict=True):
        if rank == POINTER:
            yield _Part(number, pieces, rank, _INDEX_LINE)
        elif rank > POINTER:
            yield _Part(number, pieces, rank, _RULE)
        else:
            yield _Part(number, pieces, rank, _BESIDE_A_RULE if is_short and STANDING in ranks else _TEXT)


def _rank(source: Overflow, pieces: list[Piece]) -> int:
    best = max(piece.rank for piece in pieces)
    size = chars_in(source, pieces)
    if best in (POINTER, STANDING) and size > _LONG_THOUGHT:
        is_mostly_other = 4 * chars_in(source, (piece for piece in pieces if piece.rank >= POINTER)) < size
        return INSTRUCTION if is_mostly_other else best
    return best


class _Kept:
    """The text that stays so far, and what it is charged to."""

    def __init__(self, source: Overflow, found: list[Thought], settings: Settings, budget: Size) -> None:
        self.source, self.thoughts, self._budget = source, found, budget
        self.allowance = Size(
            settings.inline_chars, settings.index_lines * settings.inline_chars // settings.index_chars
        )
        self.pieces: set[int] = set()  # By `id`.
        self._holders: set[Holder] = set()
        self._holders_of_text: set[Holder] = set()
        self._accounts = [Size()] * 4
        holders = {holder for piece in source.pieces for holder in source.holders(piece)}
        movable = {number for holder in holders for number in source.lines_of(holder)}
        movable.update(number for piece in source.pieces for number in range(piece.start, piece.end))
        self._total = self._size(number for number in range(len(source.lines)) if number not in movable)

    def _size(self, numbers: Iterable[int]) -> Size:
        lines = [self.source.bare[number] for number in numbers]
        return Size(utf16_units("".join(lines)), len(lines))

    def _size_of_holders(self, holders: set[Holder]) -> Size:
        return self._size(number for holder in holders for number in self.source.lines_of(holder))

    def lacks(self, part: _Part) -> bool:
        return id(part.pieces[0]) not in self.pieces

    def admit(self, parts: list[_Part], share_of_allowance: float = 1, by_force: bool = False) -> bool:
        """Keep all of these parts, or none if they do not fit."""
        total, accounts = self._total, list(self._accounts)
        pieces, holders, holders_of_text = set[int](), set[Holder](), set[Holder]()
        parts = list(filter(self.lacks, parts))
        for part in parts:
            lead_in = [
                one
                for one in self.thoughts[part.thought].lead_in
                if id(one) not in pieces and id(one) not in self.pieces
            ]
            pieces.update(map(id, lead_in + part.pieces))
            own = self._size(number for piece in part.pieces for number in range(piece.start, piece.end))
            total = total.plus(own).plus(self._size(n for piece in lead_in for n in range(piece.start, piece.end)))
            accounts[part.account] = accounts[part.account].plus(own)
            its_holders = {holder for piece in part.pieces for holder in self.source.holders(piece)}
            holders |= its_holders
            if part.account == _TEXT:
                holders_of_text |= its_holders
        total = total.plus(self._size_of_holders(holders - self._holders))
        accounts[_TEXT] = accounts[_TEXT].plus(self._size_of_holders(holders_of_text - self._holders_of_text))
        charged = {part.account for part in parts}
        if not (by_force or not parts or self._fits(total, accounts, charged, share_of_allowance)):
            return False
        self._total, self._accounts = total, accounts
        self.pieces |= pieces
        self._holders |= holders
        self._holders_of_text |= holders_of_text
        return True

    def _fits(self, total: Size, accounts: list[Size], charged: set[int], share_of_allowance: float) -> bool:
        rules, text = accounts[_RULE].plus(accounts[_BESIDE_A_RULE]), accounts[_TEXT]
        if not self._is_within_budget(total, 1):
            return False
        if _BESIDE_A_RULE in charged and not self._is_within_budget(rules, _FOR_RULES_AND_THEIR_LISTS):
            return False
        if _TEXT not in charged:
            return True

        def left(allowed: float, taken_by_rules: float) -> float:
            return min(share_of_allowance * allowed, max(allowed - taken_by_rules, _LEFT_BY_RULES * allowed))

        has_chars = text.chars + text.lines <= left(self.allowance.chars, rules.chars + rules.lines)
        return has_chars and text.lines <= left(self.allowance.lines, rules.lines)

    def _is_within_budget(self, size: Size, share: float) -> bool:
        return size.chars + 2 * size.lines <= share * self._budget.chars and size.lines <= share * self._budget.lines

    def admit_each(self, groups: Iterable[list[_Part]], share_of_allowance: float = 1) -> None:
        for group in groups:
            self.admit(group, share_of_allowance)

    def admit_until_full(self, parts: Iterable[_Part]) -> None:
        for part in parts:
            if not self.admit([part]) and chars_in(self.source, part.pieces) <= _LONG_THOUGHT:
                return

    def has_heading_of(self, part: _Part) -> bool:
        return self._holders.issuperset(self.source.holders(part.pieces[0]))


def _keep_by_claim(kept: _Kept, parts: list[_Part], warmth: Warmth) -> None:
    """Keep text in the order of its claim to stay. Once a rule or an index line must go, no old plain text stays."""
    source = kept.source
    lists: dict[int, list[_Part]] = defaultdict(list)
    for part in parts:
        lists[part.thought].append(part)

    kept.admit([part for part in parts if part.rank == KEPT], by_force=True)
    rules = [part for part in parts if part.rank == STANDING]
    # Short lists of rules first and whole, so that one endless list does not push them out.
    kept.admit_each(sorted(_grouped(rules), key=lambda group: sum(chars_in(source, part.pieces) for part in group)))
    kept.admit_each([part] for part in rules)
    if not _is_crowded_out(kept, rules):
        kept.admit_each(_grouped(part for part in parts if part.account == _BESIDE_A_RULE))

    pointers = [part for part in parts if part.rank == POINTER]
    pointers.sort(key=lambda part: (warmth.of_pointer(source.bare[part.start]), part.start), reverse=True)
    fresh = _fresh(source, parts, warmth)
    kept.admit_until_full(part for part in pointers if warmth.just_added(source.bare[part.start]))
    kept.admit_each(fresh, _LEFT_BY_RULES)
    kept.admit_until_full(pointers)
    if _is_crowded_out(kept, rules + pointers):
        return
    kept.admit_each(fresh)

    kept.admit_each([whole for whole in lists.values() if not all(map(kept.lacks, whole))])
    for instructions in _grouped(part for part in parts if part.rank == INSTRUCTION):
        whole = lists[instructions[0].thought]
        size = sum(chars_in(source, part.pieces) + 1 for part in whole)
        is_too_long_ever = size > kept.allowance.chars or len(whole) > kept.allowance.lines
        is_divided_already = not all(map(kept.lacks, whole))
        kept.admit(instructions if is_too_long_ever or is_divided_already else whole)
    for rank in (ORDINARY, PROMOTED):
        rest = [whole for whole in lists.values() if min(ORDINARY, max(part.rank for part in whole)) == rank]
        _keep_topics(kept, [whole for whole in rest if any(map(kept.lacks, whole))], warmth)


def _is_crowded_out(kept: _Kept, parts: list[_Part]) -> bool:
    """Whether any of these had to go, other than for its own great size."""
    return any(kept.lacks(part) and chars_in(kept.source, part.pieces) <= _LONG_THOUGHT for part in parts)


def _grouped(parts: Iterable[_Part]) -> list[list[_Part]]:
    by_thought = defaultdict(list)
    for part in parts:
        by_thought[part.thought].append(part)
    return list(by_thought.values())


def _fresh(source: Overflow, parts: list[_Part], warmth: Warmth) -> list[list[_Part]]:
    """The plain text that was just added, newest first. What was added to one list at one time is one group."""
    groups = defaultdict(list)
    for part in parts:
        if part.rank in (ORDINARY, INSTRUCTION):
            lines = (source.bare[piece.start] for piece in part.pieces if has_words(source, piece))
            if time := max(map(warmth.just_added, lines), default=""):
                groups[time, part.thought].append(part)
    return [groups[key] for key in sorted(groups, reverse=True)]


def _keep_topics(kept: _Kept, lists: list[list[_Part]], warmth: Warmth) -> None:
    """Keep whole topics, the warm and the small first. Text under no heading loses only its end."""
    source = kept.source
    topics = defaultdict(list)
    for whole in lists:
        topics[source.topic_of(whole[0].pieces[0])].append(whole)
    for whole in topics.pop("", []):
        if not kept.admit(whole):
            break

    def claim(topic: str) -> tuple[str, int]:
        pieces = [piece for whole in topics[topic] for part in whole for piece in part.pieces]
        return warmth.of_topic(
            topic, [source.bare[piece.start] for piece in pieces if piece.start < piece.end]
        ), -chars_in(source, pieces)

    for topic in sorted(topics, key=claim, reverse=True):
        kept.admit([part for whole in topics[topic] for part in whole])
