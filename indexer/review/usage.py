"""How topics have been used: the turn log, the miss counts, and the dates that other clones recorded."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from indexer import clock
from indexer.errors import MemidxError, NewerFormat
from indexer.notes.layout import LAST_HITS_NAME
from indexer.notes.model import find_date
from indexer.notes.outline import CONFLICT_STARTS
from indexer.reading import read_optional
from indexer.recall.ledger import Ledger
from indexer.recall.store import TURN_LOG_VERSION, Store
from indexer.text.encoding import decode
from indexer.text.size import split_lines

NEW_CONVERSATION_AFTER = 0.25  # Days of silence. Some hosts keep one session for ever.
_OFTEN = 10
_LAST_HITS_VERSION = 1
_LAST_HITS_HEADER = f"# memidx {_LAST_HITS_VERSION}: the day on which each topic was last hit, in any clone\n"

Event = dict[str, Any]


@dataclass
class LoggedTurn:
    time: str
    session: str
    text: str
    tokens: int
    key: str
    injected: set[str]
    hits: dict[str, list[str]] = field(default_factory=dict)  # By "message", "reply" and "read".

    @property
    def topics(self) -> set[str]:
        return {topic for topics in self.hits.values() for topic in topics}


def days_between(earlier: str, later: str) -> float:
    return (clock.seconds(later) - clock.seconds(earlier)) / 86400


def logged_events(store: Store) -> Iterator[Event]:
    """The lines of the turn log as they were written, each with `event`, `session` and `ts`."""
    oldest = clock.stamp(clock.now() - store.layout.settings.turn_log_days * 86400)[:10]
    for path in sorted(path for path in (store.folder / "turns").glob("*.jsonl") if path.name >= oldest):
        for line in path.read_bytes().splitlines():
            try:
                event = json.loads(line)
                if event["version"] > TURN_LOG_VERSION:
                    raise NewerFormat(path, event["version"])
            except (ValueError, KeyError, TypeError):  # A line that a crash cut short.
                continue
            if all(isinstance(event.get(name), str) for name in ("event", "session", "ts")):
                yield event


def logged_turns(ledger: Ledger) -> list[LoggedTurn]:
    """Oldest first, with topics under their present names. Those that are gone or private are left out."""
    view = ledger.view

    def live(names: list[str]) -> list[str]:
        return [now for name in names if (now := view.catalog.renames.get(name, name)) in view.by_topic]

    turns: list[LoggedTurn] = []
    latest: dict[tuple[str, int], LoggedTurn] = {}
    for event in logged_events(ledger.store):
        with suppress(ValueError, KeyError, TypeError):  # A prompt that was no turn, or the rest of an expired one.
            place, hits = (event["session"], event["turn_id"]), live(event["hits"])
            if event["event"] == "message":
                injected = set(live([topic for _, topic in event["injected"]]))
                latest[place] = LoggedTurn(
                    event["ts"], place[0], event["text"], event["tokens"], event["key"], injected
                )
                turns.append(latest[place])
            latest[place].hits.setdefault(event["event"], []).extend(hits)
    return sorted(turns, key=lambda turn: turn.time)


def read_last_hits(data: bytes | None, named: Callable[[str], str | None]) -> dict[str, str]:
    """After a merge a topic can have two lines. The later day counts."""
    days: dict[str, str] = {}
    for line in filter(None, map(str.strip, split_lines(decode(data or b"").text))):
        if (version := re.match(r"# memidx (\d{1,9}):", line)) and int(version[1]) > _LAST_HITS_VERSION:
            raise NewerFormat(LAST_HITS_NAME, version[1])
        if line.startswith(("#", *CONFLICT_STARTS)):
            continue
        words = line.split(None, 3)
        # A date is one word, or three if it names its month.
        length = next((count for count in (1, 3) if find_date(" ".join(words[:count]))), 0)
        if not length:
            raise MemidxError(f"{LAST_HITS_NAME}: a line starts with no clear date. Write 2026-12-25, or delete it.")
        written = "".join(line.split(None, length)[length:])
        topic = named(written) or written
        days[topic] = max(find_date(" ".join(words[:length])), days.get(topic, ""))
    return days


def write_last_hits(days: dict[str, str]) -> bytes:
    return (_LAST_HITS_HEADER + "".join(f"{day} {topic}\n" for topic, day in sorted(days.items()))).encode()


class Usage:
    def __init__(self, ledger: Ledger) -> None:
        layout = ledger.store.layout
        self.shared = ledger.shared
        self.now = clock.stamp()
        self.turns = logged_turns(ledger)
        self.elsewhere = read_last_hits(read_optional(layout.resolve(layout.last_hits_file)), ledger.view.topic_named)
        self.by_topic: dict[str, list[LoggedTurn]] = defaultdict(list)
        for turn in self.turns:
            for topic in turn.topics:
                self.by_topic[topic].append(turn)

    @property
    def days(self) -> int:
        """That the turns span."""
        return 1 + round(days_between(self.turns[0].time[:10], self.turns[-1].time[:10])) if self.turns else 0

    def misses(self, topic: str) -> int:
        return self.shared.miss_count.get(topic, 0)

    def last_hit(self, topic: str) -> str | None:
        """A day from another clone sorts before any time on that day."""
        logged = [turn.time for turn in self.by_topic[topic][-1:]]
        return max([self.shared.last_hit.get(topic, ""), self.elsewhere.get(topic, ""), *logged]) or None

    def is_hit_since(self, topic: str, time: str) -> bool:
        return (self.last_hit(topic) or "") >= time

    def unused(self, topic: str) -> tuple[float, int]:
        """For how many days and conversations. A topic that was never hit counts from its first miss."""
        missed = self.turns[-self.misses(topic) :] if self.misses(topic) else []
        since = self.last_hit(topic) or (missed[0].time if missed else self.now)
        last_spoke: dict[str, str] = {}
        conversations = 0
        for turn in (turn for turn in missed if turn.time >= since):
            before = last_spoke.get(turn.session)
            conversations += before is None or days_between(before, turn.time) > NEW_CONVERSATION_AFTER
            last_spoke[turn.session] = turn.time
        return days_between(since, self.now), conversations

    def is_in_use(self, topic: str, hide_days: int) -> bool:
        """Used in another clone, or on a rhythm that it has not broken, however slow."""
        days = sorted({turn.time[:10] for turn in self.by_topic[topic]})
        other = self.elsewhere.get(topic, "")
        if other > max([self.shared.last_hit.get(topic, "")[:10], *days]) and days_between(other, self.now) < hide_days:
            return True
        longest_gap = max([self.shared.hit_gap.get(topic, 0), *(days_between(*pair) for pair in pairwise(days))])
        unused = days_between(self.last_hit(topic) or "", self.now)
        is_habit = longest_gap > 0 or len(self.by_topic[topic]) >= _OFTEN
        return is_habit and unused <= max(hide_days, 1 + 1.5 * longest_gap)
