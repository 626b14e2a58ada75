"""The lines of the index: a pure function of the notes, the settings and the room there is.

The lines are first laid out as if no review had pruned any, and the pruned ones are then taken out. So a line that a
review frees stays free.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from indexer.config.decisions import DEMOTE
from indexer.config.settings import Settings
from indexer.config.templates import phrases
from indexer.notes.layout import Layout
from indexer.sync.claims_to_a_line import by_claim, empty_days
from indexer.sync.index_line import Fit, joined, own_line, shown
from indexer.sync.job_logs import job_logs
from indexer.sync.line_words import Keywords
from indexer.sync.listed_topics import PINNED, Topic
from indexer.sync.roll_ups import RollUps
from indexer.text.size import estimate_tokens, utf16_units

_MOST_TOKENS = 600  # That the index adds to MEMORY.md, at the default `index_chars`.
_FRAME_TOKENS = 20  # The markers, and the title of a MEMORY.md that was not there.
_AVERAGE = 25  # Tokens a line.
_FITS = (Fit(36, 120), Fit(30, 120), Fit(27, 120), Fit(25, 120), Fit(23, 120), Fit(23, 90))
_BESIDE_ROLL_UPS = Fit(21, 70)
_SHARE_OF_OWN_LINES = 0.72
_FEWEST_TOKENS_A_LINE = 8


class Room(NamedTuple):
    chars: float
    lines: float
    tokens: float = float("inf")

    def less(self, lines: list[str]) -> "Room":
        # Two for each line end, so that clones with LF and with CRLF list the same topics.
        chars = sum(utf16_units(line) + 2 for line in lines)
        tokens = estimate_tokens("\n".join([*lines, ""]))
        return Room(self.chars - chars, self.lines - len(lines), self.tokens - tokens)

    def holds(self, lines: list[str]) -> bool:
        return min(self.less(lines)) >= 0


def index_lines(layout: Layout, topics: list[Topic], keywords: Keywords, room: Room) -> list[str]:
    """The index in the room that there is. Topics lose keywords first, and then their own lines."""
    words = phrases(layout.settings.language)
    if not topics:
        return [words["index_empty"].format(content=layout.content_file)]
    tokens = _MOST_TOKENS * max(1, layout.settings.index_chars / Settings.index_chars) - _FRAME_TOKENS
    room = room._replace(tokens=tokens).less([words["index_intro"]])
    lines = _Listing(layout, topics, keywords, room).lines()
    if lines is None:
        return [words["index_rest"].format(count=len(topics))]
    return [words["index_intro"], *lines]


def _most(fewest: int, most: int, is_possible: Callable[[int], bool]) -> int:
    """The largest number up to `most` that is possible, or else `fewest`.

    It halves the range, so where a larger number is possible and a smaller one is not, it may stop early.
    """
    return fewest + bisect_left(range(fewest + 1, most + 1), True, key=lambda number: not is_possible(number))


class _Listing:
    def __init__(self, layout: Layout, topics: list[Topic], keywords: Keywords, room: Room) -> None:
        self._content_file, self._words = layout.content_file, phrases(layout.settings.language)
        self._topics, self._keywords = topics, keywords
        # What a review took from a hand-written line frees no generated one.
        laid_out = [topic for topic in topics if not topic.had_written_line]
        self._jobs = job_logs(laid_out)
        always_rolled_up = empty_days(laid_out) | self._jobs.keys()
        self._by_claim = by_claim(laid_out, layout.content_file, always_rolled_up)
        self._deserving = len(laid_out) - len(always_rolled_up)
        most_lines = min(self._deserving, max(0, int(room.lines)))
        self._pinned = min(sum(topic.rank == PINNED for topic in laid_out), most_lines)
        # The user asked for these lines, so they may take more than the usual tokens.
        for_pins = estimate_tokens("\n".join(self._own_lines(self._pinned, _BESIDE_ROLL_UPS).values()))
        self._room = room._replace(tokens=room.tokens + max(0, for_pins - _SHARE_OF_OWN_LINES * room.tokens))
        self._most_own = min(most_lines, int(self._room.tokens) // _FEWEST_TOKENS_A_LINE + self._pinned)

    def lines(self) -> list[str] | None:
        """The bullets of the index, or None if nothing worth a line fits."""
        if self._most_own == self._deserving:
            rest = self._roll_ups(self._deserving)
            for fit in _FITS:
                own, rolled_up = self._own_lines(self._deserving, fit), rest.lines(rest.first_names)
                is_terse_enough = fit == _FITS[-1] or _spare_tokens(own, rolled_up) >= 0
                if is_terse_enough and self._room.holds([*own.values(), *rolled_up]):
                    return self._as_pruned(self._deserving, fit)
        return self._with_roll_ups()

    def _with_roll_ups(self) -> list[str] | None:
        room = self._room
        share = Room(room.chars * _SHARE_OF_OWN_LINES, room.lines, room.tokens * _SHARE_OF_OWN_LINES)
        count = _most(
            self._pinned, self._most_own, lambda n: share.holds([*self._own_lines(n, _BESIDE_ROLL_UPS).values()])
        )
        names = self._names_beside(count)
        if names is None:
            count = _most(0, count, lambda n: self._names_beside(n) is not None)
        else:  # More topics get a line of their own for as long as no other goes unnamed for it.
            covered = count + names
            count = _most(
                count, self._most_own, lambda n: (k := self._names_beside(n)) is not None and n + k >= covered
            )
        return self._as_pruned(count, _BESIDE_ROLL_UPS) if count or self._names_beside(0) else None

    def _names_beside(self, count: int, fit: Fit = _BESIDE_ROLL_UPS) -> int | None:
        """How many topics the roll-ups can name beside this many own lines. None if they do not fit at all."""
        own, rest = self._own_lines(count, fit), self._roll_ups(count)
        room = self._room.less([*own.values()])
        if not room.holds(rest.lines(0)):
            return None

        def is_possible(names: int) -> bool:
            lines = rest.lines(names)
            return room.holds(lines) and (names <= rest.first_names or _spare_tokens(own, lines) >= 0)

        return _most(0, min(rest.most_names, int(room.tokens)), is_possible)

    def _roll_ups(self, own_lines: int) -> RollUps:
        return RollUps(self._by_claim[own_lines:], self._jobs, self._content_file, self._words, self._keywords)

    def _own_lines(self, count: int, fit: Fit, as_pruned: bool = False) -> dict[Topic, str]:
        topics = self._by_claim[:count]
        keywords = self._keywords.shared_out(topics)
        lines = {}
        for topic in topics:
            head, said = own_line(topic, keywords.get(topic, []), fit, self._words["index_more_notes"])
            if as_pruned:
                said = [word for word in said if word not in topic.dropped] + list(map(shown, topic.added))
            lines[topic] = joined(head, said)
        return lines

    def _as_pruned(self, count: int, fit: Fit) -> list[str]:
        roll_ups = self._roll_ups(count).lines(self._names_beside(count, fit) or 0, as_pruned=True)
        own = self._own_lines(count, fit, as_pruned=True)
        lines = [own[topic] for topic in self._topics if topic in own and not topic.pruned] + roll_ups
        room = Room(self._room.chars, self._room.lines)  # What reviews have added may go past the tokens.
        if not room.holds(lines):
            plain = self._own_lines(count, fit)
            lines = [plain[topic] for topic in self._topics if topic in own and not topic.pruned] + roll_ups
        had_lines = (topic for topic in self._topics if topic in own or topic.had_written_line)
        demoted = [shown(topic.name) for topic in had_lines if topic.pruned == DEMOTE]

        def with_also(names: int) -> list[str]:
            return [*lines, f"- {self._words['index_also']}: {', '.join(demoted[:names])}"] if names else lines

        return with_also(_most(0, len(demoted), lambda names: self._room.holds(with_also(names))))


def _spare_tokens(own: dict[Topic, str], roll_ups: list[str]) -> int:
    """How far some lines are below the average. An author's description is not cut for that, so it does not count."""
    lines = [line for topic, line in own.items() if not topic.description] + roll_ups
    return sum(_AVERAGE - estimate_tokens(line) for line in lines)
