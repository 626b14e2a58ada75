"""Reads the turn log, which `recall/store.py` writes: as single events, or as whole turns."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from indexer import clock
from indexer.errors import NewerFormat
from indexer.recall.ledger import Ledger
from indexer.recall.store import TURN_LOG_VERSION, TurnStore
from indexer.transcripts.tool_calls import Read

NEW_CONVERSATION_AFTER = 0.25  # Days of silence. Some hosts keep one session for ever.

LoggedEvent = dict[str, Any]


@dataclass
class LoggedTurn:
    time: str
    session: str
    text: str
    tokens: int
    key: str  # A hash of the host's id for the turn and of the message, so that a replay does not count it again.
    injected: set[str]  # The topics of the passages that recall added.
    hits: dict[str, list[str]] = field(default_factory=dict)  # Topics, by "message", "reply" and "read".
    reads: list[Read] = field(default_factory=list)  # Where the log has the file and its lines.
    offered: set[str] = field(default_factory=set)  # Also those that were pointed to, or that the model had already.
    quoted_block: str = ""  # The id of the one that the reply was most like.

    @property
    def topics(self) -> set[str]:
        return {topic for topics in self.hits.values() for topic in topics}


def days_between(earlier: str, later: str) -> float:
    return (clock.seconds(later) - clock.seconds(earlier)) / 86400


def logged_events(store: TurnStore) -> Iterator[LoggedEvent]:
    """The lines of the turn log as they were written, each with `event`, `session` and `ts`."""
    oldest_day = clock.stamp(clock.now() - store.layout.settings.turn_log_days * 86400)[:10]
    for path in sorted((store.folder / "turns").glob("*.jsonl")):
        if path.name < oldest_day:
            continue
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
    """The logged turns, oldest first. Topics have their present names, and gone or private ones are left out."""
    view = ledger.view

    def present_names(topics: list[str]) -> list[str]:
        return [topic for stored in topics for topic in view.present_names(stored)]

    turns: list[LoggedTurn] = []
    by_id: dict[tuple[str, int], LoggedTurn] = {}
    for event in logged_events(ledger.store):
        with suppress(ValueError, KeyError, TypeError):  # A prompt that was no turn, or the rest of an expired one.
            turn_id = event["session"], event["turn_id"]
            hits = present_names(event["hits"])
            if event["event"] == "message":
                injected = set(present_names([topic for _, topic in event["injected"]]))
                turn = LoggedTurn(event["ts"], event["session"], event["text"], event["tokens"], event["key"], injected)
                turn.offered = injected.union(present_names([item["topic"] for item in event.get("added", ())]))
                by_id[turn_id] = turn
                turns.append(turn)
            by_id[turn_id].hits.setdefault(event["event"], []).extend(hits)
            if event.get("block"):
                by_id[turn_id].quoted_block = event["block"]
            if event.get("path"):
                by_id[turn_id].reads.append(Read(event["path"], event["first_line"], event["last_line"]))
    return sorted(turns, key=lambda turn: turn.time)
