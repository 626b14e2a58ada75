"""The two records of a conversation: the session's own, and index_state.json, which all sessions share."""

import json
from dataclasses import dataclass, field
from typing import Any

from indexer import clock
from indexer.recall import windows


@dataclass
class CountedTurn:
    turn_id: int
    ts: str
    sections_hit: list[str]


@dataclass
class Thread:
    """What a session has been about, as far as the next turn's ranking needs it."""

    carried: dict[str, float] = field(default_factory=dict)  # Block ids, with decayed scores of what was said.
    cohesion: float | None = None  # How often clear messages have kept to the subject.
    earlier: dict[str, float] = field(default_factory=dict)  # The best block of each past turn, fading slowly.
    footing: float = 0.0  # How firmly a recent message stood on one block.
    replies_from_notes: float = 0.0  # How much of the latest replies one block accounted for.
    replies: int = 0
    asked: list[int] = field(default_factory=list)  # Marks of the words of the turn that has not ended.
    heard: list[int] = field(default_factory=list)  # Marks of the words of those that have, latest first.


@dataclass
class Session:
    """One session's record, kept in the user's state folder. It holds names and ids, and no text of a message."""

    turns: list[CountedTurn] = field(default_factory=list)
    firsts: list[str | None] = field(default_factory=list)  # For each turn, the topic that was ranked first.
    counted: list[str] = field(default_factory=list)  # Hashes of the host's latest turns, to know a retry.
    host_turn: str = ""  # A hash of the host's id for the latest turn.
    awaits_reply: bool = False
    thread: Thread = field(default_factory=Thread)
    topic: str | None = None
    summary: str = ""
    topic_source: str = ""  # "led", "hand", or "inherited" from the session before.
    topic_since: int = 0  # Only later turns can replace a topic that was set by hand.
    hand_serial: int = 0

    @property
    def hits(self) -> list[list[str]]:
        return [turn.sections_hit for turn in self.turns]

    def record(self) -> dict[str, Any]:
        """The session as it is saved, with the thread's fields among its own."""
        own = {name: value for name, value in vars(self).items() if name != "thread"}
        return {**own, **vars(self.thread), "turns": [vars(turn) for turn in self.turns]}


@dataclass
class SharedState:
    """What index_state.json holds."""

    last_updated: str = ""
    session: str = ""  # A hash of the name of the one that spoke last.
    last_turn_id: int = 0
    current_topic: str | None = None
    topic_summary: str = ""
    set_by_hand: dict[str, Any] = field(default_factory=lambda: {"serial": 0, "topic": None, "summary": ""})
    summary_sources: dict[str, str] = field(default_factory=dict)  # A summary's hash, and the block it came from.
    counting_since: str = ""
    last_hit: dict[str, str] = field(default_factory=dict)
    hit_gap: dict[str, int] = field(default_factory=dict)  # Days between the last two days with a hit.
    turns: list[CountedTurn] = field(default_factory=list)
    miss_count: dict[str, int] = field(default_factory=dict)

    def encode(self) -> bytes:
        """The file's bytes, with a field or a topic to a line, for readable diffs.

        JSON's own `indent` would switch to the slow pure-Python encoder.
        """

        def compact(value: object, between: str = ", ") -> str:
            return json.dumps(value, ensure_ascii=False, separators=(between, ": "))

        fields = {"version": 1, **vars(self), "turns": [vars(turn) for turn in self.turns]}
        fields["topic_share"] = windows.all_shares([turn.sections_hit for turn in self.turns])
        misses = compact(fields.pop("miss_count"), ",\n  ")
        lines = [f' "{name}": {compact(value)},' for name, value in fields.items()]
        text = "\n".join(["{", *lines, ' "miss_count": {', f"  {misses[1:-1]}", " }", "}", ""])
        return text.encode("utf-8", "replace")


def _checked(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError(f"{str(value)[:40]!r} should be of type {kinds[0].__name__}")
    return value


def _turns(records: Any) -> list[CountedTurn]:
    return [
        CountedTurn(
            _checked(record["turn_id"], int),
            _checked(record.get("ts", ""), str),
            [_checked(topic, str) for topic in _checked(record["sections_hit"], list)],
        )
        for record in _checked(records, list)
    ]


def _values(record: Any, *kinds: type) -> Any:
    if not set(map(type, _checked(record, dict).values())) <= set(kinds):
        raise TypeError(f"a value should be of type {kinds[0].__name__}")
    return record


def _time(written: str) -> str:
    """A time in the one spelling that we write, since times are compared as text."""
    if not written or (len(written) == 20 and written[10] + written[-1] == "TZ"):
        return written
    if not (time := clock.read_time(written)):
        raise ValueError(f"{written[:40]!r} is no clear date")
    return f"{time[:19]}Z"


def build_session(record: dict[str, Any]) -> Session:
    own = dict(record)
    thread = Thread(**{name: own.pop(name) for name in vars(Thread()) if name in own})
    _values(thread.carried, float, int)
    _values(thread.earlier, float, int)
    return Session(**{**own, "thread": thread, "turns": _turns(own.get("turns", []))})


def build_shared(record: dict[str, Any]) -> SharedState:
    """The shared state from its JSON. Others write that too, so known fields are checked and the rest ignored."""
    record = {name.lower(): value for name, value in record.items()}
    turns = _turns(record.get("turns", []))
    hand = _checked(record.get("set_by_hand", {}), dict)
    return SharedState(
        last_updated=_checked(record.get("last_updated") or "", str),
        session=_checked(record.get("session", ""), str),
        last_turn_id=max([_checked(record.get("last_turn_id", 0), int), *(turn.turn_id for turn in turns)]),
        current_topic=_checked(record.get("current_topic"), str, type(None)) or None,
        topic_summary=_checked(record.get("topic_summary") or "", str),
        set_by_hand={
            "serial": _checked(hand.get("serial", 0), int),
            "topic": _checked(hand.get("topic"), str, type(None)),
            "summary": _checked(hand.get("summary", ""), str),
        },
        summary_sources=_values(record.get("summary_sources", {}), str),
        counting_since=_time(_checked(record.get("counting_since", ""), str)),
        last_hit={topic: _time(time) for topic, time in _values(record.get("last_hit", {}), str).items()},
        hit_gap=_values(record.get("hit_gap", {}), int),
        turns=turns,
        miss_count=_values(record.get("miss_count", {}), int),
    )
