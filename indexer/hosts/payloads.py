"""Reads the JSON that each host gives the hook into one kind of event."""

import json
from dataclasses import dataclass, field
from typing import Any

from indexer.errors import MemidxError
from indexer.hosts import openclaw_settings
from indexer.transcripts.actions import Action, action_of
from indexer.transcripts.openclaw_privacy import is_automated, is_from_owner, may_use_memory
from indexer.transcripts.prompts import THIRD_PARTY, read_prompt
from indexer.transcripts.tool_calls import Read, files_read, record_in, text_in

START, PROMPT, TOOL, REPLY, COMPACTED = "start", "prompt", "tool", "reply", "compacted"

_COMMAND_HOOK_EVENTS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "SubagentStart": START,
    "PostToolUse": TOOL,
    "PostToolUseFailure": TOOL,
    "Stop": REPLY,
    "PreCompact": COMPACTED,
    "PostCompact": COMPACTED,
}
_OPENCLAW_EVENTS = {"before_prompt_build": PROMPT, "after_tool_call": TOOL, "agent_end": REPLY}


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
    is_from_owner: bool = True  # Other people may be allowed to write to the agent, but not to its memory.
    starts_afresh: bool = False  # The model has none of what was injected before.
    is_new_session: bool = False
    is_of_subagent: bool = False
    action: Action = field(default_factory=Action)
    is_fork: bool = False  # A new session that starts with another's history.
    seconds_since_reply: float | None = None
    reads: list[Read] = field(default_factory=list)
    reads_whole_lines: bool = False  # A shell command may have filtered what it read.

    @property
    def needs_nothing(self) -> bool:
        """Whether it is a tool call that only looked around, as most do."""
        return self.kind == TOOL and not (self.action or self.reads)


def read_event(host: str, payload: bytes, root: str) -> Event:
    try:
        record = json.loads(payload.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise MemidxError("The host's input was not a JSON object. Check that the hook's command gets it on stdin.")
    event = openclaw_event(record, root) if host == "openclaw" else _command_hook_event(record)
    if event.kind == PROMPT:
        words, why_none = read_prompt(event.text)
        if why_none:
            event.automated = True  # The text stays, so that recall can say why it was no turn.
        else:
            event.text = words
    return event


def _command_hook_event(record: dict[str, Any]) -> Event:
    """The event in a payload of Claude Code or Codex, which share one shape."""
    name = text_in(record, "hook_event_name")
    agent = text_in(record, "agent_id")
    event = Event(
        kind=_COMMAND_HOOK_EVENTS.get(name, ""),
        name=name,
        session=f"{text_in(record, 'session_id')}/{agent}",  # A sub-agent has a history of its own.
        turn_id=text_in(record, "prompt_id", "turn_id"),
        text=text_in(record, "prompt") or text_in(record, "last_assistant_message"),
        cwd=text_in(record, "cwd").replace("\0", ""),
        transcript=text_in(record, "transcript_path"),
        automated=bool(agent),
        starts_afresh=text_in(record, "source") not in ("resume", "fork"),
        is_fork=text_in(record, "source") == "fork",
        is_new_session=name == "SessionStart" and text_in(record, "source") in ("", "startup", "clear"),
        is_of_subagent=bool(agent),
    )
    seconds = record.get("seconds_since_last_response")
    if isinstance(seconds, int | float) and abs(seconds) < 1e9:
        event.seconds_since_reply = seconds
    if event.kind == TOOL and record.get("is_interrupt") is not True:
        tool, arguments = text_in(record, "tool_name"), record_in(record, "tool_input")
        has_failed = name == "PostToolUseFailure"
        result = record_in(record, "tool_response")
        output = (
            text_in(record, "error", "tool_response") or f"{text_in(result, 'stdout')}\n{text_in(result, 'stderr')}"
        )
        event.action = action_of(tool, arguments, output, has_failed)
        event.reads = [] if has_failed else list(files_read(tool, arguments, event.cwd))
        event.reads_whole_lines = tool == "Read"
    return event


def openclaw_event(record: dict[str, Any], root: str) -> Event:
    name = text_in(record, "hook")
    details = record_in(record, "event")
    context = record_in(record, "ctx")
    # The plugin of an earlier release sends no settings.
    settings = record_in(record, "config") if "config" in record else openclaw_settings.on_disk()
    if not may_use_memory(context, settings, root):
        return Event(name=name)
    history = details.get("messages")
    messages = history if isinstance(history, list) else []
    event = Event(
        kind=_OPENCLAW_EVENTS.get(name, ""),
        name=name,
        session=text_in(context, "sessionId") or text_in(context, "sessionKey"),
        turn_id=text_in(context, "runId"),
        text=text_in(details, "currentUserMessage", "prompt"),
        cwd=text_in(context, "workspaceDir").replace("\0", ""),
        automated=is_automated(context),
        starts_afresh=not messages,
        is_from_owner=is_from_owner(context, settings),
    )
    # Only the whole prompt says that a message was forwarded.
    if event.kind == PROMPT and (event.automated or read_prompt(text_in(details, "prompt")).why_none == THIRD_PARTY):
        event.text = ""
        event.automated = True
    elif event.kind == REPLY and messages and text_in(messages[-1], "role") == "assistant":
        content = messages[-1].get("content")
        parts = content if isinstance(content, list) else [{"text": content}]
        event.text = "\n".join(text_in(part, "text") for part in parts)
    elif event.kind == TOOL:
        tool, arguments, error = text_in(details, "toolName"), record_in(details, "params"), details.get("error")
        event.reads = [] if error else list(files_read(tool, arguments, event.cwd or root))
        # The plugin sends the output only where it can pass an answer on.
        if "output" in details and not event.automated:
            event.action = action_of(tool, arguments, text_in(details, "output"), has_failed=bool(error))
    return event
