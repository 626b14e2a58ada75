"""Hermes Agent, which talks to the hook through our memory provider in `templates/hermes-provider`.

Its own hooks are not told whether a chat is a group's.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer import places, resolving, whereabouts
from indexer.adapters import events, yaml_edit
from indexer.adapters.command_hooks import json_in
from indexer.adapters.command_lines import Commands, cannot_start
from indexer.adapters.events import Event
from indexer.adapters.host import Fault, Fits, Host, OwnMemory, Warn
from indexer.adapters.setups import Connection, Setup, YamlValue, tool_command
from indexer.config import templates
from indexer.errors import MemidxError
from indexer.notes.instruction_files import AGENTS_FILE, text_of
from indexer.notes.layout import INDEX_FILE, Layout
from indexer.transcripts.tool_calls import Read, files_read, record_in, text_in
from indexer.wire import HookScope

if TYPE_CHECKING:
    from indexer.transcripts.turns import PastTurn

_KINDS = {"prefetch": events.PROMPT, "sync_turn": events.REPLY, "history_cut": events.COMPACTED}
_OWN_SCREENS = ("cli", "tui", "desktop", "acp")
_TOOLS = {"read_file": "read", "terminal": "bash"}
_PROJECT_FILES = (".hermes.md", "HERMES.md", AGENTS_FILE, "CLAUDE.md")  # It loads the first that it finds.
_LONGEST_PROJECT_FILE = 20_000  # Characters. A longer one may be cut.
_PROVIDER = YamlValue("memory", "provider", "memidx")


def _is_private(platform: str, chat_type: str, chat_id: str) -> bool:
    # Hermes also calls these "dm": a message to several people in Slack, and a whole topic of ntfy.
    if platform == "ntfy" or (platform == "slack" and not chat_id.startswith("D")):
        return False
    return chat_type == "dm" or (not chat_type and platform in _OWN_SCREENS)


def _standing_of(chat: dict[str, Any]) -> tuple[bool, bool]:
    """Whether a chat may have recall, and whether it is the owner's. Any sender can make theirs the home channel."""
    if not _is_private(*(text_in(chat, name) for name in ("platform", "chat_type", "chat_id"))):
        return False, False
    if not text_in(chat, "chat_type"):
        return True, True
    admitted = {_plain_id(name) for name in text_in(chat, "admitted").split(",")} - {""}
    sender = _plain_id(text_in(chat, "user_id"))
    return sender in admitted, admitted == {sender}


def _plain_id(name: str) -> str:
    return name.strip().removeprefix("+").removesuffix("@s.whatsapp.net")


def _reads(calls: Any, folder: str) -> Iterator[Read]:
    """The notes that some tool calls, in the shape of OpenAI's, have read."""
    for call in calls if isinstance(calls, list) else ():
        function = record_in(call, "function")
        with suppress(ValueError, RecursionError):
            arguments = json.loads(text_in(function, "arguments"))
            if isinstance(arguments, dict):
                arguments["path"] = os.path.expanduser(text_in(arguments, "path"))
                yield from files_read(_TOOLS.get(text_in(function, "name"), ""), arguments, folder)


class Hermes(Host):
    title, program = "Hermes", "hermes"
    opens_with_prompt = True

    def event(self, record: dict[str, Any], root: str) -> Event:
        name = "prefetch" if record.get("for_tools") else text_in(record, "hook")
        may_recall, is_owner = _standing_of(record_in(record, "chat"))
        if not may_recall:
            return Event(name=name)
        session, folder = text_in(record, "session_id"), text_in(record, "cwd").replace("\0", "")
        return Event(
            kind=_KINDS.get(name, ""),
            name=name,
            session=session,
            turn_id=session,  # A provider is told of no turn's id. So the same words count once in a session.
            text=text_in(record, "text"),
            cwd=folder,
            is_from_owner=is_owner,
            reads=list(_reads(record.get("tool_calls"), folder or root)),
        )

    def output(self, event: Event, text: str, notice: str) -> dict[str, object]:
        return {"context": text} if text else {}

    def hook_fits(self, text: str) -> bool:
        return len(text) <= 10_000  # The cap of its hooks. A provider has none.

    def _memories_folder(self) -> Path:
        return Path(os.path.realpath(self.settings_folder() / "memories"))

    def loads_index(self, root: Path, event: Event, scope: HookScope, loaded: Callable[[], str]) -> Fits | None:
        return self.index_fits if self.finds_index(root, []) else None

    def finds_index(self, root: Path, projects: list[str]) -> bool:
        return root == self._memories_folder()

    def loaded_files(self, start: Path, scope: HookScope) -> dict[Path, str]:
        own = [self._memories_folder() / name for name in (INDEX_FILE, "USER.md")]
        texts = {path: text_of(path) for path in (*own, self.settings_folder() / "SOUL.md")}
        first = next((start / name for name in _PROJECT_FILES if text_of(start / name)), None)
        if first and len(text_of(first)) <= _LONGEST_PROJECT_FILE:
            texts[first] = text_of(first)
        return texts

    def owns(self, layout: Layout) -> bool:
        return layout.kind == "hermes"

    def settings_folder(self) -> Path:
        usual = Path(os.environ["LOCALAPPDATA"], "hermes") if "LOCALAPPDATA" in os.environ and os.name == "nt" else None
        return Path(os.environ.get("HERMES_HOME", "").strip() or usual or Path.home() / ".hermes")

    def own_memories(self) -> list[OwnMemory]:
        return [OwnMemory(self._memories_folder())] if self._memories_folder().is_dir() else []

    def _commands_file(self) -> Path:
        return self.settings_folder() / "plugins/memidx/commands.json"

    def setup(self, connection: Connection) -> Setup:
        """No MCP server and no skill: Hermes would offer them in group chats too."""
        root, commands_file = connection.root, self._commands_file()
        assert root
        setup = Setup(self.settings_folder() / "config.yaml", own_folder=commands_file.parent)
        if "\0" in text_of(setup.hooks_file):
            setup.obstacle = f"{setup.hooks_file}: is not UTF-8, so Hermes cannot read it. Save it as UTF-8."
        for source in (
            *(templates.FOLDER / "hermes-provider" / name for name in ("__init__.py", "plugin.yaml")),
            templates.FOLDER / places.OPENCLAW_PLUGIN / "tools.json",
        ):
            setup.files[commands_file.parent / source.name] = source.read_text("utf-8")
        commands = {"hook": Commands.of_this_install(root).for_hook(self.name), "tools": tool_command(self.name, root)}
        setup.files[commands_file] = json.dumps(commands, ensure_ascii=False)
        setup.files[setup.hooks_file] = _PROVIDER
        for other in resolving.paths_named_in(places.start_of(str(commands_file))) - {str(root)}:
            if os.path.isdir(other) and whereabouts.is_adopted(other):
                setup.obstacle = f"Hermes has the memory in {other}. First run: memidx -w {other} disconnect hermes"
        setup.steps.append(f"Hermes has one memory, wherever you start it: {root}. A project's is not recalled there.")
        setup.steps.append("Start a new Hermes session. If its gateway runs: hermes gateway restart")
        return setup

    def fault(self, connection: Connection, setup: Setup, record: dict[str, Any], projects: list[Path]) -> Fault | None:
        try:
            provider = yaml_edit.value_in(text_of(setup.hooks_file), _PROVIDER)
        except ValueError as error:
            raise MemidxError(f"{setup.hooks_file}: {error}, so Hermes ignores it. Mend it.") from None
        if provider != _PROVIDER.value:
            return Fault(f"memory.provider in {setup.hooks_file} is not memidx.")
        commands = json_in(self._commands_file())
        hook = commands.get("hook") if isinstance(commands, dict) else None
        if not (isinstance(hook, list) and hook and (self._commands_file().parent / "__init__.py").exists()):
            return Fault(f"Our provider is gone from {self._commands_file().parent}.")
        if connection.root and str(connection.root) not in hook:
            return Fault("Our provider names another folder.")
        return Fault(f"Its provider runs {hook[0]}, which cannot be started.") if cannot_start(str(hook[0])) else None

    def past_turns(self, path: Path, root: Path, warn: Warn) -> "list[PastTurn] | None":
        from indexer.transcripts.databases import opened, rows, tables_in
        from indexer.transcripts.turns import TurnCollector

        if not {"sessions", "messages"} <= tables_in(path):
            return None
        collector, seen = TurnCollector(), set()
        with opened(path) as database:
            for session in rows(database, "SELECT * FROM sessions ORDER BY started_at"):
                if not _is_private(*(text_in(session, name) for name in ("source", "chat_type", "chat_id"))):
                    continue
                name, folder = text_in(session, "id"), text_in(session, "cwd") or str(root)
                for message in rows(database, "SELECT * FROM messages WHERE session_id = ? ORDER BY id", name):
                    text = text_in(message, "content")
                    # A session that is compressed or branched begins with copies of earlier messages.
                    if (copy := (message.get("timestamp"), text, text_in(message, "tool_calls"))) in seen:
                        continue
                    seen.add(copy)
                    if message.get("role") == "user" and not text.startswith("\0"):  # That marks one with images.
                        collector.message(message, name, name, text)
                    elif message.get("role") == "assistant":
                        collector.reply(name, text, _reads(_parsed(text_in(message, "tool_calls")), folder))
        if not collector.turns:
            warn(f"{path}: holds no message of a private chat.")
        return collector.turns


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


ADAPTER = Hermes
