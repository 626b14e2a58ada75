"""Reads Claude Code transcripts, Codex rollouts, OpenClaw's database and plain JSON Lines of messages."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import Any

from indexer import clock
from indexer.errors import MemidxError
from indexer.reading import read_stream
from indexer.text.encoding import decode
from indexer.text.size import split_lines
from indexer.transcripts import openclaw_database
from indexer.transcripts.prompts import read_prompt
from indexer.transcripts.tool_calls import Read, files_read, record_in, text_in

_EARLIEST = 1e9  # In 2001. Anything before is a counter or a mistake.
_LARGEST = 256 << 20
_TIME_FIELDS = ("timestamp", "ts", "time")


@dataclass
class PastTurn:
    id: str  # The same each time that it is read, and the one that the host gave its hook.
    session: str
    time: str  # Empty if unknown.
    message: str  # The person's words.
    reply: str = ""
    reads: list[Read] = field(default_factory=list)


@dataclass
class _Rollout:
    """What earlier rows of a Codex rollout said, and its legacy events do not repeat."""

    session: str = ""
    turn_id: str = ""
    cwd: str = ""
    is_legacy: bool = False
    is_subagent: bool = False


def text_of_parts(content: Any) -> str:
    """The text of a message's content, which is a string or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, (part if isinstance(part, str) else text_in(part, "text") for part in parts)))


def _time(record: dict[str, Any]) -> str:
    """A row's time as a stamp. Empty if it has none, or none that is clear."""
    value = next((record[name] for name in _TIME_FIELDS if record.get(name)), None)
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, int | float) and value > _EARLIEST:
            return clock.stamp(value / 1000 if value > 1e11 else value)
        if isinstance(value, str):
            seconds = clock.seconds(clock.read_time(value))
            return clock.stamp(seconds) if seconds > _EARLIEST else ""
    return ""


def _legacy_reads(call: dict[str, Any], cwd: str) -> Iterator[Read]:
    """The files that a shell call in a legacy Codex rollout printed."""
    if call.get("name") not in ("shell", "shell_command", "exec_command"):
        return
    try:
        arguments = json.loads(text_in(call, "arguments"))
    except (ValueError, RecursionError):
        return
    if isinstance(arguments, dict):
        if isinstance(arguments.get("command"), list):  # A shell, its flags, and then the command line.
            arguments["command"] = text_of_parts(arguments["command"][-1:])
        yield from files_read("bash", arguments, text_in(arguments, "workdir") or cwd)


class TurnCollector:
    """Builds turns from the rows of a transcript, in whichever host's format each row is."""

    def __init__(self) -> None:
        self.turns: list[PastTurn] = []
        self.has_unclear_time = False
        self.odd_roles: set[str] = set()
        self._latest: dict[str, PastTurn] = {}
        self._so_far = blake2b(digest_size=8)  # Names a turn that has no id, by all the messages up to it.
        self._first = ""
        self._rollout = _Rollout()

    def message(self, record: dict[str, Any], session: str, turn_id: str, text: str) -> None:
        if not text.strip():
            return
        time = _time(record)
        if time:  # Then the turn is known by itself, also in a file that has been trimmed.
            self._so_far = blake2b(digest_size=8)
        self._so_far.update(json.dumps([session, time, text]).encode())
        self._first = self._first or self._so_far.hexdigest()
        words = read_prompt(text).words
        if not words:
            self._no_turn(session, turn_id)
            return
        turn = PastTurn(turn_id or self._so_far.hexdigest(), session or self._first, time, words)
        if not time and any(record.get(name) for name in _TIME_FIELDS):
            self.has_unclear_time = True
        self.turns.append(turn)
        self._latest[session] = turn

    def _no_turn(self, session: str, turn_id: str) -> None:
        """End the session's turn at a prompt that the host made, unless that came within the person's turn."""
        if session in self._latest and self._latest[session].id != turn_id:
            del self._latest[session]

    def reply(self, session: str, text: str, reads: Iterator[Read] | None = None) -> None:
        if turn := self._latest.get(session):
            turn.reply = text or turn.reply  # The last one, as a hook gets it.
            turn.reads += reads or ()

    def row(self, record: dict[str, Any]) -> None:
        if "payload" in record:
            self._codex(record)
        elif isinstance(record.get("message"), dict) and "sessionId" in record:
            self._claude_code(record)
        elif "type" not in record or "role" in record or record["type"] == "message":
            self._plain({name.lower(): value for name, value in {**record, **record_in(record, "message")}.items()})

    def _claude_code(self, record: dict[str, Any]) -> None:
        session, content = text_in(record, "sessionId"), record["message"].get("content")
        if record.get("isSidechain"):
            return
        if record.get("type") == "user" and "toolUseResult" not in record:
            turn_id = text_in(record, "promptId", "uuid")
            if text_in(record.get("origin"), "kind") not in ("", "human"):
                self._no_turn(session, turn_id)
            elif not (record.get("isMeta") or record.get("isCompactSummary")):
                self.message(record, session, turn_id, text_of_parts(content))
        elif record.get("type") == "assistant" and not record.get("isMeta"):
            self.reply(session, text_of_parts(content))
            for part in content if isinstance(content, list) else ():
                reads = files_read(text_in(part, "name"), record_in(part, "input"), text_in(record, "cwd"))
                self.reply(session, "", reads)

    def _codex(self, record: dict[str, Any]) -> None:
        payload, rollout = record_in(record, "payload"), self._rollout
        if record.get("type") == "session_meta":
            is_subagent = "subagent" in record_in(payload, "source")  # Its prompts were written by another agent.
            self._rollout = _Rollout(text_in(payload, "id"), cwd=text_in(payload, "cwd"), is_subagent=is_subagent)
        elif rollout.is_subagent:
            return
        elif record.get("type") == "turn_context":
            rollout.cwd = text_in(payload, "cwd")
        elif record.get("type") == "event_msg" and "item" in payload:
            self._codex_item(record, payload)
        elif record.get("type") == "event_msg":
            self._codex_legacy_event(record, payload)
        # Other response_item rows are left alone: those with the role "user" also hold AGENTS.md.
        elif rollout.is_legacy and payload.get("type") == "function_call":
            self.reply(rollout.session, "", _legacy_reads(payload, rollout.cwd))

    def _codex_legacy_event(self, record: dict[str, Any], payload: dict[str, Any]) -> None:
        kind, rollout = payload.get("type"), self._rollout
        if kind == "task_started":
            rollout.turn_id = text_in(payload, "turn_id")
        elif kind == "user_message":
            rollout.is_legacy = True
            self.message(record, rollout.session, rollout.turn_id, text_in(payload, "message"))
        elif kind == "agent_message":
            self.reply(rollout.session, text_in(payload, "message"))

    def _codex_item(self, record: dict[str, Any], payload: dict[str, Any]) -> None:
        item, session = record_in(payload, "item"), text_in(payload, "thread_id")
        if item.get("type") == "UserMessage":
            self.message(record, session, text_in(payload, "turn_id"), text_of_parts(item.get("content")))
        elif item.get("type") == "AgentMessage":
            self.reply(session, text_of_parts(item.get("content")))
        elif item.get("type") == "CommandExecution" and isinstance(item.get("command"), list):
            command = {"command": text_of_parts(item["command"][-1:])}
            self.reply(session, "", files_read("bash", command, text_in(item, "cwd").removeprefix("file://")))

    def openclaw(self, message: openclaw_database.Message) -> None:
        session, said = message.session, record_in(message.event, "message")
        content = said.get("content")
        if said.get("role") == "user":
            self._latest.pop(session, None)
            if message.counts:
                self.message(message.event, session, text_in(message.event, "id"), text_of_parts(content))
        elif said.get("role") == "assistant" and (turn := self._latest.get(session)):
            # The hook knew the turn by its run, which only the replies name.
            if not (turn.reply or turn.reads):
                turn.id = text_in(record_in(said, "__openclaw"), "runId") or turn.id
            self.reply(session, text_of_parts(content))
            for part in content if isinstance(content, list) else ():
                tool, arguments = text_in(part, "name"), record_in(part, "arguments")
                if tool == "tool_call":  # Most tools are reached through this one.
                    tool, arguments = text_in(arguments, "id").rpartition(":")[2], record_in(arguments, "args")
                self.reply(session, "", files_read(tool, arguments, message.folder))

    def _plain(self, record: dict[str, Any]) -> None:
        session = str(next((record[name] for name in ("session", "session_id", "conversation") if name in record), ""))
        text = text_of_parts(next((record[name] for name in ("content", "text", "message") if name in record), ""))
        role = text_in(record, "role").strip().lower()
        if role in ("", "user", "human"):
            self.message(record, session, "", text)
            self.reply(session, text_in(record, "reply"))
        elif role in ("assistant", "ai", "model"):
            self.reply(session, text)
        elif role not in ("system", "developer", "tool", "toolresult", "function", "custom"):
            self.odd_roles.add(role)


def read_openclaw_turns(path: Path, root: Path, warn: Callable[[str], None]) -> list[PastTurn]:
    """The turns in an OpenClaw agent's database for which the hook would have used the memory at `root`."""
    collector = TurnCollector()
    for message in openclaw_database.messages(path, root, warn):
        collector.openclaw(message)
    if not collector.turns:
        warn(f"{path}: holds no message of a private chat with this memory's agent. Name that agent's database.")
    return collector.turns


def read_turns(path: Path, warn: Callable[[str], None]) -> list[PastTurn]:
    """The turns of a transcript, which is JSON Lines or one JSON list."""
    decoded = decode(read_stream(path, _LARGEST))
    collector = TurnCollector()
    bad = []
    is_one_list = decoded.text.lstrip().partition("\n")[0].strip() == "["
    for number, line in enumerate([decoded.text] if is_one_list else split_lines(decoded.text), 1):
        try:
            parsed = json.loads(line) if line.strip() else {}
        except (ValueError, RecursionError):
            bad.append(number)
            continue
        for row in parsed if isinstance(parsed, list) else [parsed]:
            if isinstance(row, dict):
                collector.row(row)
            elif isinstance(row, str):
                collector.row({"text": row})
        if collector.has_unclear_time:
            raise MemidxError(
                f"{path}:{number}: has an unclear time, so nothing was counted. Write it as 2026-03-08T09:00Z."
            )
    if not collector.turns:
        warn(
            f'{path}: holds no message. Give a host\'s transcript, or lines such as {{"role": "user", "content": "…"}}.'
        )
    elif bad:
        warn(f"{path}:{bad[0]}: is not JSON; {len(bad)} such line(s) were skipped. Mend them and replay it again.")
    if collector.odd_roles:
        warn(f"{path}: lines with the role {min(collector.odd_roles)[:30]!r} were skipped. Use user or assistant.")
    if decoded.doubt:
        warn(f"{path}: {decoded.doubt}. Save it as UTF-8 if the result looks wrong.")
    return collector.turns
