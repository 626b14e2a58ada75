"""What the hosts share whose hooks are commands in JSON settings, in the shape that Claude Code began."""

import json
import os
from pathlib import Path
from typing import Any

from indexer.adapters import events, json_edit
from indexer.adapters.command_lines import Found, as_line, cannot_start, hook_in
from indexer.adapters.events import Event
from indexer.adapters.host import Fault, Host
from indexer.adapters.setups import Connection, JsonValue, Setup
from indexer.errors import MemidxError
from indexer.reading import read_optional
from indexer.transcripts.actions import action_of
from indexer.transcripts.tool_calls import files_read, record_in, text_in

TIME_OUT = 10  # Seconds. The hook ends itself long before.
_KINDS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "SubagentStart": events.START,
    "PostToolUse": events.TOOL,
    "PostToolUseFailure": events.TOOL,
    "Stop": events.REPLY,
    "PreCompact": events.COMPACTED,
    "PostCompact": events.COMPACTED,
}


class CommandHookHost(Host):
    needed_events: tuple[str, ...] = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")  # For recall to work.
    further_events: tuple[str, ...] = ("SubagentStart",)
    matchers: dict[str, str]  # By event.

    def event(self, record: dict[str, Any], root: str) -> Event:
        name = text_in(record, "hook_event_name")
        agent = text_in(record, "agent_id")
        event = Event(
            kind=_KINDS.get(name, ""),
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
        if event.kind == events.TOOL and record.get("is_interrupt") is not True:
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

    def output(self, event: Event, text: str, notice: str) -> dict[str, object]:
        # Codex drops the whole answer if it has a key that Codex does not know.
        output: dict[str, object] = {}
        if text:
            output["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": text}
        if notice:
            output["systemMessage"] = notice
        return output

    def handler(self, words: list[str]) -> dict[str, Any]:
        return {"type": "command", "command": as_line(words), "timeout": TIME_OUT}

    def hooks(self, connection: Connection, file: Path) -> list[JsonValue]:
        handler = self.handler(connection.commands_for(file).for_hook(self.name))

        def is_ours(group: Any) -> bool:
            handlers = _handlers_in(group)
            return bool(handlers) and all(connection.owns(hook_in(one, self.name)) for one in handlers)

        def shares(group: Any) -> bool:
            return len(_handlers_in(group)) > 1 and handler in _handlers_in(group)

        groups = {
            event: {"matcher": self.matchers[event]} if event in self.matchers else {}
            for event in (*self.needed_events, *self.matchers, *self.further_events)
        }
        return [
            JsonValue(("hooks", event), {**group, "hooks": [handler]}, is_ours, serves=shares)
            for event, group in groups.items()
        ]

    def our_hooks(self, connection: Connection, setup: Setup) -> dict[tuple[str, int, int], Found]:
        """Each of a connection's hooks in the settings, by its event, its group and its place in that."""
        found = {}
        for event, groups in record_in(json_in(setup.hooks_file, setup.allows_comments), "hooks").items():
            for group_number, group in enumerate(groups if isinstance(groups, list) else ()):
                for number, handler in enumerate(_handlers_in(group)):
                    if (hook := hook_in(handler, self.name)) and connection.owns(hook):
                        found[event, group_number, number] = hook
        return found

    def fault(self, connection: Connection, setup: Setup, record: dict[str, Any], projects: list[Path]) -> Fault | None:
        hooks = self.our_hooks(connection, setup)
        if missing := set(self.needed_events) - {event for event, _, _ in hooks}:
            return Fault(f"{setup.hooks_file} lacks our hook for {', '.join(sorted(missing))}.")
        for program in filter(cannot_start, {hook.program for hook in hooks.values()}):
            fix = "" if os.path.isabs(program) else "Put it on PATH."
            return Fault(f"Its hook runs {program}, which cannot be started.", fix)
        return None


def _handlers_in(group: Any) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def json_in(path: Path, allows_comments: bool = False) -> Any:
    data = read_optional(path) or b"{}"
    try:
        return json_edit.value_at(data.decode("utf-8-sig"), ()) if allows_comments else json.loads(data)
    except (ValueError, RecursionError) as error:
        raise MemidxError(f"{path}: is not valid JSON ({error}), so the host ignores it. Mend it.") from None
