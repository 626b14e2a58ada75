"""How topics have been used: by the turn log, the miss counts, and the last hits that other clones recorded."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from indexer import clock
from indexer.reading import read_optional
from indexer.recall.ledger import Ledger
from indexer.review.last_hits import parse_last_hits
from indexer.review.turn_log import NEW_CONVERSATION_AFTER, LoggedTurn, days_between, logged_turns

_TURNS_IN_A_HABIT = 10


class Disuse(NamedTuple):
    days: float
    conversations: int


class Usage:
    def __init__(self, ledger: Ledger) -> None:
        layout = ledger.store.layout
        self.now = clock.stamp()
        self.turns = logged_turns(ledger)
        self.turns_by_topic: dict[str, list[LoggedTurn]] = defaultdict(list)  # The turns that hit each topic.
        self.recalled_in: dict[str, list[LoggedTurn]] = defaultdict(list)  # As a passage or a pointer.
        for turn in self.turns:
            for topic in turn.topics:
                self.turns_by_topic[topic].append(turn)
            for topic in turn.offered:
                self.recalled_in[topic].append(turn)
        self._shared = ledger.shared
        last_hits = read_optional(layout.resolve(layout.last_hits_file))
        self._last_day_in_any_clone = parse_last_hits(last_hits, ledger.view.topics_called)

    @property
    def days(self) -> int:
        """The number of days that the logged turns span."""
        if not self.turns:
            return 0
        return 1 + round(days_between(self.turns[0].time[:10], self.turns[-1].time[:10]))

    def misses(self, topic: str) -> int:
        return self._shared.miss_count.get(topic, 0)

    def last_hit(self, topic: str) -> str | None:
        """When a topic was last hit. Another clone gives only a day, which sorts before any time on that day."""
        times = [self._shared.last_hit.get(topic, ""), self._last_day_in_any_clone.get(topic, "")]
        if turns := self.turns_by_topic[topic]:
            times.append(turns[-1].time)
        return max(times) or None

    def is_hit_since(self, topic: str, time: str) -> bool:
        return (self.last_hit(topic) or "") >= time

    def disuse(self, topic: str) -> Disuse:
        """How long a topic has gone without a hit. One that was never hit counts from its first miss."""
        misses = self.misses(topic)
        missed_turns = self.turns[-misses:] if misses else []
        first_miss = missed_turns[0].time if missed_turns else self.now
        since = self.last_hit(topic) or first_miss
        last_spoke: dict[str, str] = {}
        conversations = 0
        for turn in missed_turns:
            if turn.time < since:
                continue
            before = last_spoke.get(turn.session)
            if before is None or days_between(before, turn.time) > NEW_CONVERSATION_AFTER:
                conversations += 1
            last_spoke[turn.session] = turn.time
        return Disuse(days_between(since, self.now), conversations)

    def is_in_use(self, topic: str, hide_days: int) -> bool:
        """Whether another clone has used a topic lately, or it keeps to its own rhythm of hits, however slow."""
        turns = self.turns_by_topic[topic]
        hit_days = sorted({turn.time[:10] for turn in turns})
        last_day_here = max([self._shared.last_hit.get(topic, "")[:10], *hit_days])
        last_day_anywhere = self._last_day_in_any_clone.get(topic, "")
        if last_day_anywhere > last_day_here and days_between(last_day_anywhere, self.now) < hide_days:
            return True
        gaps = [days_between(earlier, later) for earlier, later in pairwise(hit_days)]
        longest_gap = max([self._shared.hit_gap.get(topic, 0), *gaps])
        days_unused = days_between(self.last_hit(topic) or "", self.now)
        is_habit = longest_gap > 0 or len(turns) >= _TURNS_IN_A_HABIT
        return is_habit and days_unused <= max(hide_days, 1 + 1.5 * longest_gap)
