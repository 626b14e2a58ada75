"""Claude Code."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from indexer import checkouts, places, whereabouts
from indexer.adapters import claude_plugin, command_lines
from indexer.adapters.command_hooks import CommandHookHost
from indexer.adapters.command_lines import Commands, as_line
from indexer.adapters.events import Event
from indexer.adapters.host import Fault, Fits, OwnMemory
from indexer.adapters.setups import Connection, Setup, server_value, skill_files
from indexer.errors import MemidxError
from indexer.host_rows import ROWS
from indexer.notes import claude_folders, host_loading
from indexer.notes.instruction_files import claude_files, claude_imports_index, claude_state_file
from indexer.text.size import utf16_units
from indexer.transcripts.tool_calls import record_in
from indexer.wire import HookScope

# Copilot CLI and Cursor run Claude Code's hooks too, and do not pass on what those add. Their payloads give them away.
_FIELDS_OF_OTHERS = {"timestamp", "cursor_version", "conversation_id"}


class ClaudeCode(CommandHookHost):
    title, program = "Claude Code", "claude"
    index_cap = "200 lines and 25,000 characters"
    # The model sees what PreToolUse adds only with the tool's result, so the events after a call lose nothing.
    matchers = {  # noqa: RUF012
        "PostToolUse": "Read|Edit|Write|NotebookEdit|Bash|PowerShell",
        "PostToolUseFailure": "Bash|PowerShell",
    }

    def event(self, record: dict[str, Any], root: str) -> Event:
        event = super().event(record, root)
        has_its_transcript = Path(event.transcript).parent.parent.name == "projects"
        return event if has_its_transcript or _FIELDS_OF_OTHERS.isdisjoint(record) else Event(name=event.name)

    def hook_fits(self, text: str) -> bool:
        return utf16_units(text) <= 10_000

    def loaded_of_index(self, text: str) -> str:
        return host_loading.loaded_by_claude(text)

    def index_fits(self, text: str) -> bool:
        return host_loading.claude_loads_whole(text)

    def loads_index(self, root: Path, event: Event, scope: HookScope, loaded: Callable[[], str]) -> Fits | None:
        folder = scope.started_in or event.cwd
        if scope.has_auto_memory and host_loading.is_auto_memory(root, folder, event.transcript, scope.claude_home):
            return self.index_fits
        if claude_imports_index(root, folder, scope.claude_home):
            return lambda index: index in loaded()  # In a worktree it may be another version of the file.
        return None

    def finds_index(self, root: Path, projects: list[str]) -> bool:
        """It does only in its own memory folder, or where a CLAUDE.md imports the file."""
        return claude_folders.is_claude_folder(root) or any(
            host_loading.is_auto_memory(root, folder) or claude_imports_index(root, folder) for folder in projects
        )

    def loaded_files(self, start: Path, scope: HookScope) -> dict[Path, str]:
        return claude_files(start, Path(scope.claude_home or places.claude_home()))

    def settings_folder(self) -> Path:
        return Path(places.claude_home())

    def own_memories(self) -> list[OwnMemory]:
        folders = claude_folders.folders_with_memory()
        return [OwnMemory(folder, claude_folders.project_of_folder(folder)) for folder in folders]

    def project_for(self, root: Path) -> Path | None:
        here = Path(checkouts.project_of(os.getcwd()))
        if host_loading.auto_memory_folder(here) == root:
            return here
        if not claude_folders.is_claude_folder(root):
            return None
        record = whereabouts.record_of(str(root))
        known = (Path(project) for project in (record.projects if record else ()) if os.path.isdir(project))
        used = (Path(checkouts.project_of(folder)) for folder in claude_folders.working_folders(root))
        if project := next(known, None) or claude_folders.project_of_folder(root) or next(used, None):
            return project
        cause = "is Claude Code's memory of a project that cannot be found"
        raise MemidxError(f"{root}: {cause}. Name it with --project DIR.")

    def handler(self, words: list[str]) -> dict[str, Any]:
        handler = super().handler(words)
        if command_lines.IS_WINDOWS:  # Its shell there may be any of three. This needs none.
            handler.update(command=words[0], args=words[1:])
        return handler

    def setup(self, connection: Connection) -> Setup:
        project = connection.project
        # The local file, because absolute paths are of no use to the rest of a team.
        settings = project / ROWS[self.name].project_hooks if project else self.settings_folder() / "settings.json"
        hooks = self.hooks(connection, settings)
        setup = Setup(settings, {settings: hooks, **skill_files(connection, settings.parent)})
        if find_spec("mcp") and connection.root and not project:
            command = as_line([*Commands.of_this_install(connection.root).memidx, "-w", str(connection.root), "mcp"])
            setup.steps.append(f"For search tools too: claude mcp add --scope user memidx -- {command}")
        elif find_spec("mcp"):
            file = project / ".mcp.json" if project else claude_state_file()
            setup.files[file] = [server_value(connection, file, type="stdio")]
            if project:
                setup.steps.append(
                    "Claude Code will ask whether to use the memidx server in .mcp.json. Say yes for its tools."
                )
        setup.steps.append(f"Start a new Claude Code session{f' in {project}' if project else ''}.")
        return connection.finish(setup)

    def fault(self, connection: Connection, setup: Setup, record: dict[str, Any], projects: list[Path]) -> Fault | None:
        return super().fault(connection, setup, record, projects) or _switched_off_in(projects)

    def has_plugin(self, project: Path | None) -> bool:
        return claude_plugin.is_enabled(project)

    def plugin_fault(self, project: Path | None) -> Fault | None:
        return _switched_off_in([project] if project else []) or claude_plugin.build_fault(project)


def _switched_off_in(projects: list[Path]) -> Fault | None:
    fix = "Take that out of Claude Code's settings."
    for project in projects:
        settings = host_loading.claude_settings(project)
        if settings.get("disableAllHooks") is True:
            return Fault(f"disableAllHooks is set for {project}.", fix)
        if record_in(settings, "env").get(places.HOOKS_SWITCH) == "off":
            return Fault(f"{places.HOOKS_SWITCH}=off is set for {project}.", fix)
    return None


ADAPTER = ClaudeCode
