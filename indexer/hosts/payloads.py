"""Each host's JSON, read into one kind of event."""

import json
import os
import re
from dataclasses import dataclass, field
from typing import Any

from indexer.errors import MemidxError
from indexer.transcripts.prompts import THIRD_PARTY, read_prompt
from indexer.transcripts.tool_calls import Read, files_read, record_in, text_in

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


@dataclass
class Event:
    kind: str = ""  # Empty for one that needs nothing done.
    name: str = ""  # As the host calls it.
    session: str = ""
    turn_id: str = ""
    text: str = ""  # The reply, or the person's words in the prompt.
    cwd: str = ""
    transcript: str = ""
    automated: bool = False
    begins: bool = False  # The model has none of what was injected before.
    reads: list[Read] = field(default_factory=list)
    reads_whole_lines: bool = False  # A shell command may have filtered what it read.


def read_event(host: str, payload: bytes, root: str) -> Event:
    try:
        record = json.loads(payload.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise MemidxError("The host's input was not a JSON object. Check that the hook's command gets it on stdin.")
    event = _openclaw_event(record, root) if host == "openclaw" else _command_hook_event(record)
    if event.kind == PROMPT:
        words, why_none = read_prompt(event.text)
        if why_none:
            event.automated = True  # The text stays, so that recall can say why it was no turn.
        else:
            event.text = words
    return event


def _command_hook_event(record: dict[str, Any]) -> Event:
    """Claude Code and Codex share one shape."""
    name, agent, text = text_in(record, "hook_event_name"), text_in(record, "agent_id"), text_in(record, "prompt")
    event = Event(
        kind=_CLAUDE_EVENTS.get(name, ""),
        name=name,
        session=f"{text_in(record, 'session_id')}/{agent}",  # A sub-agent has a history of its own.
        turn_id=text_in(record, "prompt_id", "turn_id"),
        text=text or text_in(record, "last_assistant_message"),
        cwd=text_in(record, "cwd"),
        transcript=text_in(record, "transcript_path"),
        automated=bool(agent),
        begins=text_in(record, "source") != "resume",
    )
    if event.kind == READ:
        event.reads = list(files_read(text_in(record, "tool_name"), record_in(record, "tool_input"), event.cwd))
        event.reads_whole_lines = text_in(record, "tool_name") == "Read"
    return event


def _openclaw_event(record: dict[str, Any], root: str) -> Event:
    name, details, context = text_in(record, "hook"), record_in(record, "event"), record_in(record, "ctx")
    key, trigger, folder = text_in(context, "sessionKey"), text_in(context, "trigger"), text_in(context, "workspaceDir")
    is_shared = not key or _SHARED_SESSION.search(key) or text_in(context, "chatType") in ("group", "channel")
    # One gateway may run several agents, each with a memory of its own.
    belongs_elsewhere = text_in(context, "agentId") not in ("", "main") or os.path.exists(f"{root}/SOUL.md")
    is_another_agent = folder and ("\0" in folder or os.path.realpath(folder) != root) and belongs_elsewhere
    if is_shared or is_another_agent or trigger in ("cron", "heartbeat"):
        return Event(name=name)
    history = details.get("messages")
    messages = history if isinstance(history, list) else []
    event = Event(
        kind=_OPENCLAW_EVENTS.get(name, ""),
        name=name,
        session=text_in(context, "sessionId") or key,
        turn_id=text_in(context, "runId"),
        text=text_in(details, "currentUserMessage", "prompt"),
        cwd=folder,
        automated=trigger not in ("", "user")
        or text_in(context.get("inputProvenance"), "kind") not in ("", "external_user"),
        begins=not messages,
    )
    # Only the whole prompt says that a message was forwarded.
    if event.kind == PROMPT and (event.automated or read_prompt(text_in(details, "prompt")).why_none == THIRD_PARTY):
        event.text, event.automated = "", True
    elif event.kind == REPLY and messages and text_in(messages[-1], "role") == "assistant":
        content = messages[-1].get("content")
        parts = content if isinstance(content, list) else [{"text": content}]
        event.text = "\n".join(text_in(part, "text") for part in parts)
    elif event.kind == READ and not details.get("error"):
        event.reads = list(files_read(text_in(details, "toolName"), record_in(details, "params"), folder or root))
    return event
