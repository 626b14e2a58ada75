"""OpenClaw, which talks to the hook through our plugin in `templates/openclaw-plugin`."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer import places, whereabouts
from indexer.adapters import events, openclaw_settings
from indexer.adapters.command_hooks import json_in
from indexer.adapters.command_lines import Commands, cannot_start
from indexer.adapters.events import Event
from indexer.adapters.host import Fault, Fits, Host, OwnMemory, Warn
from indexer.adapters.setups import Connection, JsonValue, Setup, tool_command
from indexer.config import templates
from indexer.config.folders import state_folder
from indexer.notes.instruction_files import AGENTS_FILE, text_of
from indexer.notes.layout import Layout
from indexer.text.size import utf16_units
from indexer.transcripts import openclaw_privacy
from indexer.transcripts.actions import action_of
from indexer.transcripts.openclaw_privacy import has_one_sender, is_automated, is_from_owner, may_use_memory
from indexer.transcripts.prompts import THIRD_PARTY, read_prompt
from indexer.transcripts.tool_calls import files_read, record_in, text_in
from indexer.wire import HookScope

if TYPE_CHECKING:
    from indexer.transcripts.turns import PastTurn

_KINDS = {"before_prompt_build": events.PROMPT, "after_tool_call": events.TOOL, "agent_end": events.REPLY}
_LOADED_FILES = (AGENTS_FILE, "SOUL.md", "IDENTITY.md", "USER.md")
_FILES_OF_A_WORKSPACE = ("SOUL.md", "IDENTITY.md", "HEARTBEAT.md")
_LOADED_UNITS = 20_000


class OpenClaw(Host):
    title, program = "OpenClaw", "openclaw"
    keeps_injections = False
    index_cap = "20,000 characters"

    def event(self, record: dict[str, Any], root: str) -> Event:
        name = text_in(record, "hook") or ("before_prompt_build" if record.get("for_tools") else "")
        details = record_in(record, "event")
        context = record_in(record, "ctx")
        # The plugin of an earlier release sends no settings.
        settings = record_in(record, "config") if "config" in record else openclaw_settings.on_disk()
        if not may_use_memory(context, settings, root):
            return Event(name=name)
        history = details.get("messages")
        messages = history if isinstance(history, list) else []
        event = Event(
            kind=_KINDS.get(name, ""),
            name=name,
            session=text_in(context, "sessionId") or text_in(context, "sessionKey"),
            turn_id=text_in(context, "runId"),
            text=text_in(details, "currentUserMessage", "prompt"),
            cwd=text_in(context, "workspaceDir").replace("\0", ""),
            automated=is_automated(context),
            starts_afresh=not messages,
            # That plugin does not name the sender either, who could then be anyone that may write.
            is_from_owner=is_from_owner(context, settings) and ("config" in record or has_one_sender(settings)),
        )
        # Only the whole prompt says that a message was forwarded.
        if event.kind == events.PROMPT and (
            event.automated or read_prompt(text_in(details, "prompt")).why_none == THIRD_PARTY
        ):
            event.text = ""
            event.automated = True
        elif event.kind == events.REPLY and messages and text_in(messages[-1], "role") == "assistant":
            content = messages[-1].get("content")
            parts = content if isinstance(content, list) else [{"text": content}]
            event.text = "\n".join(text_in(part, "text") for part in parts)
        elif event.kind == events.TOOL:
            # Its heartbeats never reach us, and its tool calls do not say whose they are.
            event.turn_of_reads = event.turn_id
            tool, arguments, error = text_in(details, "toolName"), record_in(details, "params"), details.get("error")
            event.reads = [] if error else list(files_read(tool, arguments, event.cwd or root))
            # The plugin sends the output only where it can pass an answer on.
            if "output" in details and not event.automated:
                event.action = action_of(tool, arguments, text_in(details, "output"), has_failed=bool(error))
        return event

    def output(self, event: Event, text: str, notice: str) -> dict[str, object]:
        return {"prependContext": text} if text else {}

    def hook_fits(self, text: str) -> bool:
        return utf16_units(text) <= 50_000

    def loaded_of_index(self, text: str) -> str:
        """Over its cap, three quarters of the room go to the start, and the rest to the end."""
        if utf16_units(text.rstrip()) <= _LOADED_UNITS:
            return text
        data = text.rstrip().encode("utf-16-le", "replace")
        quarter = 2 * _LOADED_UNITS // 4  # Bytes.
        return "\n".join(part.decode("utf-16-le", "ignore") for part in (data[: 3 * quarter], data[-quarter:]))

    def loads_index(self, root: Path, event: Event, scope: HookScope, loaded: Callable[[], str]) -> Fits | None:
        return self.index_fits if event.works_in(root) else None

    def loaded_files(self, start: Path, scope: HookScope) -> dict[Path, str]:
        texts = {start / name: text_of(start / name) for name in _LOADED_FILES}
        return {path: text for path, text in texts.items() if self.index_fits(text)}

    def owns(self, layout: Layout) -> bool:
        return ".openclaw" in layout.root.parts or any((layout.root / name).exists() for name in _FILES_OF_A_WORKSPACE)

    def settings_folder(self) -> Path:
        return openclaw_settings.config_file().parent

    def own_memories(self) -> list[OwnMemory]:
        workspace = openclaw_settings.main_workspace()
        return [OwnMemory(workspace)] if workspace.is_dir() else []

    def setup(self, connection: Connection) -> Setup:
        """No MCP server and no skill: OpenClaw would offer them in group chats too."""
        root = connection.root
        assert root
        plugin = state_folder(root) / places.OPENCLAW_PLUGIN
        setup = Setup(openclaw_settings.config_file(), allows_comments=True)
        for source in sorted((templates.FOLDER / plugin.name).iterdir()):
            setup.files[plugin / source.name] = source.read_text("utf-8")
        setup.files[plugin / "command.json"] = json.dumps(Commands.of_this_install(root).for_hook(self.name))
        setup.files[plugin / "tool-command.json"] = json.dumps(tool_command(self.name, root))
        record = whereabouts.record_of(str(root))
        former = [old for old, _ in record.moves] if record else []
        ours = [os.path.join(places.state_of(path), plugin.name) for path in (str(root), *former)]
        setup.files[setup.hooks_file] = [
            JsonValue(
                ("plugins", "load", "paths"),
                str(plugin),
                lambda path: path in ours,
                rules_out=lambda path: path not in ours and str(path).endswith(plugin.name) and "memidx" in str(path),
            ),
            JsonValue(("plugins", "allow"), "memidx", lambda name: name == "memidx", only_if_present=True),
            JsonValue(("plugins", "entries", "memidx", "enabled"), True, lambda value: value is True, in_list=False),
        ]
        if not openclaw_settings.has_consent():
            setup.steps.append(openclaw_settings.HOW_TO_CONSENT)
        if fix := openclaw_settings.how_to_allow_tools():
            setup.steps.append(fix)
        setup.steps.append("Restart the gateway: openclaw gateway restart")
        return setup

    def fault(self, connection: Connection, setup: Setup, record: dict[str, Any], projects: list[Path]) -> Fault | None:
        values = setup.files[setup.hooks_file]
        assert isinstance(values, list)
        paths = record_in(record_in(openclaw_settings.on_disk(), "plugins"), "load").get("paths")
        plugins = list(filter(values[0].is_ours, paths)) if isinstance(paths, list) else []
        command = json_in(Path(plugins[0], "command.json")) if plugins else None
        if not (isinstance(command, list) and command and os.path.exists(Path(plugins[0], "index.js"))):
            return Fault(f"{setup.hooks_file} lacks our plugin, or the plugin is gone.")
        if cannot_start(str(command[0])):
            return Fault(f"Its plugin runs {command[0]}, which cannot be started.")
        if setting := openclaw_settings.setting_against_us():
            return Fault(f"{setting} keeps the plugin's text from the prompt.", f"Change that in {setup.hooks_file}.")
        if not openclaw_settings.has_consent():
            return Fault("The plugin may not see conversations.", openclaw_settings.HOW_TO_CONSENT)
        return None

    def remarks(self) -> Iterator[Fault]:
        if fix := openclaw_settings.how_to_allow_tools():
            yield Fault("Its tool policy keeps our tools from the agent. Recall does not need them.", fix)
        settings = openclaw_settings.on_disk()
        if openclaw_privacy.routes_rooms_into_main(settings):
            detail = "Rooms share the main session, so a chat there gets recall only if it is known to be a direct one."
            yield Fault(detail, "Give direct chats their own sessions, with session.dmScope.")
        if settings.get("channels") and not openclaw_privacy.named_owners(settings):
            detail = "No owner is named, so a channel's messages are remembered only if it has a single sender."
            yield Fault(detail, "Set commands.ownerAllowFrom in openclaw.json.")

    def past_turns(self, path: Path, root: Path, warn: Warn) -> "list[PastTurn] | None":
        from indexer.transcripts.databases import tables_in
        from indexer.transcripts.turns import read_openclaw_turns

        return (
            read_openclaw_turns(path, root, warn)
            if {"session_windows", "transcript_events"} <= tables_in(path)
            else None
        )


ADAPTER = OpenClaw
