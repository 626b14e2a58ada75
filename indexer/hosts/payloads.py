"""Each host's JSON, read into one kind of event."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from indexer.errors import MemidxError

START, PROMPT, READ, REPLY, FORGOT = "start", "prompt", "read", "reply", "forgot"

_CLAUDE_EVENTS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PostToolUse": READ,
    "Stop": REPLY,
    "PreCompact": FORGOT,
    "PostCompact": FORGOT,
}
_OPENCLAW_EVENTS = {"before_prompt_build": PROMPT, "after_tool_call": READ, "agent_end": REPLY}
# OpenClaw withholds MEMORY.md from these. The plugin has the same rule, so that their text never leaves the host.
_SHARED_SESSION = re.compile(r"(?:^|:)(?:group|channel|cron|subagent):|@g\.us$|:guild-[^:]+:channel-", re.IGNORECASE)
_PRINTING_COMMANDS = ("cat", "bat", "less", "more", "nl", "head", "tail", "sed")


class Read(NamedTuple):
    path: str
    first_line: int = 1
    last_line: int | None = None


@dataclass
class Event:
    kind: str = ""  # Empty for one that needs nothing done.
    name: str = ""  # As the host calls it.
    session: str = ""
    turn_id: str = ""
    text: str = ""
    cwd: str = ""
    transcript: str = ""
    automated: bool = False
    begins: bool = False  # The model has none of what was injected before.
    reads: list[Read] = field(default_factory=list)


def _text(record: Any, *names: str) -> str:
    values = (record.get(name) for name in names) if isinstance(record, dict) else ()
    return next((value for value in values if isinstance(value, str)), "")


def _record(record: dict[str, Any], name: str) -> dict[str, Any]:
    value = record.get(name)
    return value if isinstance(value, dict) else {}


def read_event(host: str, payload: bytes, root: str) -> Event:
    try:
        record = json.loads(payload.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise MemidxError("The host's input was not a JSON object. Check that the hook's command gets it on stdin.")
    return _openclaw_event(record, root) if host == "openclaw" else _command_hook_event(record)


def _command_hook_event(record: dict[str, Any]) -> Event:
    """Claude Code and Codex share one shape."""
    name, agent, text = _text(record, "hook_event_name"), _text(record, "agent_id"), _text(record, "prompt")
    event = Event(
        kind=_CLAUDE_EVENTS.get(name, ""),
        name=name,
        session=f"{_text(record, 'session_id')}/{agent}",  # A sub-agent has a history of its own.
        turn_id=_text(record, "prompt_id", "turn_id"),
        text=text or _text(record, "last_assistant_message"),
        cwd=_text(record, "cwd"),
        transcript=_text(record, "transcript_path"),
        automated=bool(agent) or text.lstrip().startswith(("<task-notification>", "<scheduled-task")),
        begins=_text(record, "source") != "resume",
    )
    if event.kind == READ:
        event.reads = list(_reads(_text(record, "tool_name"), _record(record, "tool_input"), event.cwd))
    return event


def _openclaw_event(record: dict[str, Any], root: str) -> Event:
    name, details, context = _text(record, "hook"), _record(record, "event"), _record(record, "ctx")
    key, trigger, folder = _text(context, "sessionKey"), _text(context, "trigger"), _text(context, "workspaceDir")
    is_shared = not key or _SHARED_SESSION.search(key) or _text(context, "chatType") in ("group", "channel")
    # One gateway may run several agents, each with a memory of its own.
    is_another_agent = folder and _text(context, "agentId") not in ("", "main") and os.path.realpath(folder) != root
    if is_shared or is_another_agent or trigger in ("cron", "heartbeat"):
        return Event(name=name)
    history = details.get("messages")
    messages = history if isinstance(history, list) else []
    event = Event(
        kind=_OPENCLAW_EVENTS.get(name, ""),
        name=name,
        session=_text(context, "sessionId") or key,
        turn_id=_text(context, "runId"),
        text=_text(details, "currentUserMessage", "prompt"),
        cwd=folder,
        automated=trigger not in ("", "user")
        or _text(context.get("inputProvenance"), "kind") not in ("", "external_user"),
        begins=not messages,
    )
    if event.kind == REPLY and messages and _text(messages[-1], "role") == "assistant":
        content = messages[-1].get("content")
        parts = content if isinstance(content, list) else [{"text": content}]
        event.text = "\n".join(_text(part, "text") for part in parts)
    elif event.kind == READ and not details.get("error"):
        event.reads = list(_reads(_text(details, "toolName"), _record(details, "params"), folder or root))
    return event


def _reads(tool: str, arguments: dict[str, Any], cwd: str) -> Iterator[Read]:
    if tool.lower() in ("read", "memory_get"):
        first, count = (
            next((value for name in names if type(value := arguments.get(name)) is int), 0)
            for names in (("offset", "from"), ("limit", "lines"))
        )
        first = max(1, first)
        yield Read(
            os.path.join(cwd, _text(arguments, "file_path", "path")), first, first + count - 1 if count else None
        )
    elif tool.lower() in ("bash", "exec"):
        yield from _shell_reads(_text(arguments, "command")[:4000], cwd)


def _shell_reads(command: str, cwd: str) -> Iterator[Read]:
    """Files that a command line prints. It is only read, never run."""
    for part in re.split(r"&&|\|\||[;|\n]", command.partition("<<")[0]):
        try:
            program, *words = shlex.split(part) or [""]
        except ValueError:
            continue
        if program == "cd" and words:
            cwd = os.path.join(cwd, os.path.expanduser(words[0]))
        if os.path.basename(program) not in _PRINTING_COMMANDS or ">" in part.replace("2>", "") or " -i" in part:
            continue
        lines: tuple[int, int | None] = (1, None)
        if found := re.search(r"\b(\d{1,9}),(\d{1,9})p\b", part):
            lines = int(found[1]), int(found[2])
        elif program == "head":
            lines = 1, int(found[1]) if (found := re.search(r"-n? ?(\d{1,9})\b", part)) else 10
        yield from (Read(os.path.join(cwd, os.path.expanduser(w)), *lines) for w in words if w.lower().endswith(".md"))
