"""What connecting each host consists of."""

import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from indexer import checkouts, places, resolving, whereabouts
from indexer.config import templates
from indexer.config.folders import state_folder
from indexer.errors import MemidxError
from indexer.hosts import command_lines, openclaw_settings
from indexer.hosts.command_lines import Commands, Found, as_line, hook_in, server_in
from indexer.hosts.json_edit import Place
from indexer.hosts.toml_edit import server_table
from indexer.notes import claude_folders
from indexer.notes.host_loading import CLAUDE_CODE, CODEX, OPENCLAW, auto_memory_folder
from indexer.notes.instruction_files import claude_state_file, codex_home
from indexer.notes.layout import confined
from indexer.storage.git import Git

SKILL_FILE = "SKILL.md"
EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")  # Without one of these, recall is broken.
_SKILLS = {"memidx": "SKILL.md", "memidx-cues": "CUES_SKILL.md"}  # Each with its template.
_HOST_TIME_OUT = 10  # Seconds. The hook ends itself long before.
# Both hosts show the model what PreToolUse adds only with the tool's result, so the events after a call lose nothing.
_CLAUDES_TOOLS = {
    "PostToolUse": "Read|Edit|Write|NotebookEdit|Bash|PowerShell",
    "PostToolUseFailure": "Bash|PowerShell",
}
_CODEXS_TOOLS = {"PostToolUse": "Bash|apply_patch"}
_LOCAL_SETTINGS = ".claude/settings.local.json"
# Codex gives an MCP server only the variables that it is told to.
_SERVERS_VARIABLES = [
    *("MEMIDX_BRANCH", "MEMIDX_NAMESPACE", "MEMIDX_AGENT", "MEMIDX_REDIS_URL", "MEMIDX_QDRANT_URL"),
    *("MEMIDX_QDRANT_API_KEY", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR"),
    "MEMIDX_ALL_TOOLS",
]


@dataclass
class JsonValue:
    place: Place
    value: Any
    is_ours: Callable[[Any], bool]  # True also of what an earlier install wrote.
    in_list: bool = True
    only_if_present: bool = False  # The list's absence has a meaning of its own.
    serves: Callable[[Any], bool] = lambda item: False  # An item of the user's that does the job already.
    rules_out: Callable[[Any], bool] = lambda item: False


@dataclass
class Lines:
    """Lines that a file of the user's must have among its own."""

    wanted: list[str]


Content = list[JsonValue] | Lines | str


@dataclass
class Setup:
    """What a host needs, by file: values for JSON, a table for TOML, some lines, or the whole text."""

    hooks_file: Path
    files: dict[Path, Content] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)  # What is left for the user.


class Connection:
    """One memory, as it is connected to one project. No project means all of them, and no root each one's own."""

    def __init__(self, root: Path | None, project: Path | None, language: str) -> None:
        self.root, self.project, self.language = root, project, language
        self._git = Git(project) if project else None
        self.kept_from_git: list[str] = []
        self.shared: list[str] = []

    def commands_for(self, file: Path) -> Commands:
        """How a file gets to name our commands: by whole paths, unless git has it or is about to."""
        own = Commands.of_this_install(self.root)
        if not (self.project and self._git and self._git.folder):
            return own
        name, git = file.relative_to(self.project).as_posix(), self._git
        file = confined(self.project, name)
        # A file that somebody else began is theirs to commit, so we must not hide it from git.
        is_theirs = (
            file.exists() and name != _LOCAL_SETTINGS and not resolving.paths_named_in(places.start_of(str(file)))
        )
        if git.is_tracked(name) or git.is_unignored(name) or (is_theirs and not git.ignored([name])):
            self.shared.append(name)
            return Commands.without_paths()
        self.kept_from_git.append(name)
        return own

    def owns(self, found: Found | None) -> bool:
        """Whether a command in the settings is this connection's, perhaps from before a move or a copy."""
        if found is None or found.is_by_setup != (self.root is None):
            return False
        if not found.named:
            return self.root is None or self.project is not None
        return found.named == str(self.root) or self.is_stale(found.named)

    def is_stale(self, named: str) -> bool:
        """Whether a path in the settings is where this memory used to be, or the original's of a copied project."""
        if self.root is None or named == str(self.root):
            return False
        meant = resolving.named_memory(named, str(self.project or self.root))
        return meant is None or meant == str(self.root) or (self.project is not None and not os.path.isdir(meant))

    def names_stale_memory(self, text: str) -> bool:
        return any(map(self.is_stale, resolving.paths_named_in(text)))

    def finish(self, setup: Setup) -> Setup:
        """Add what keeps this machine's paths out of git."""
        if self._git and self.kept_from_git and (found := self._git.own_ignore_list()):
            file, prefix = found
            setup.files[file] = Lines([re.sub(r"([*?[\\])", r"\\\1", prefix) + name for name in self.kept_from_git])
        if self.shared:
            names = ", ".join(self.shared)
            setup.steps.insert(0, f"Have memidx on your PATH. Git shares {names}, so no path is written there.")
        if not find_spec("mcp"):
            setup.steps.insert(
                0, "For search tools too, install memory-indexer with its `mcp` extra and run this again."
            )
        return setup


def project_for(host: str, root: Path) -> Path:
    """The folder that the agent is started in. Claude Code's own memory folder lies far from that."""
    here = Path(checkouts.project_of(os.getcwd()))
    if host == CLAUDE_CODE and auto_memory_folder(here) == root:
        return here
    if not claude_folders.is_claude_folder(root):
        return root
    record = whereabouts.record_of(str(root))
    known = (Path(project) for project in (record.projects if record else ()) if os.path.isdir(project))
    used = (Path(checkouts.project_of(folder)) for folder in claude_folders.working_folders(root))
    if project := next(known, None) or claude_folders.project_of_folder(root) or next(used, None):
        return project
    raise MemidxError(f"{root}: is Claude Code's memory of a project that cannot be found. Name it with --project DIR.")


def setup_for(host: str, connection: Connection) -> Setup:
    if host == OPENCLAW:
        assert connection.root
        return _openclaw(connection.root)
    return connection.finish(_claude_code(connection) if host == CLAUDE_CODE else _codex(connection))


def handlers_in(group: Any) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _hooks(host: str, connection: Connection, file: Path, matchers: dict[str, str]) -> list[JsonValue]:
    words = connection.commands_for(file).for_hook(host)
    handler: dict[str, Any] = {"type": "command", "command": as_line(words), "timeout": _HOST_TIME_OUT}
    if host == CLAUDE_CODE and command_lines.IS_WINDOWS:  # Its shell there may be any of three. This needs none.
        handler.update(command=words[0], args=words[1:])

    def is_ours(group: Any) -> bool:
        handlers = handlers_in(group)
        return bool(handlers) and all(connection.owns(hook_in(one, host)) for one in handlers)

    def shares(group: Any) -> bool:
        return len(handlers_in(group)) > 1 and handler in handlers_in(group)

    groups = {
        event: {"matcher": matchers[event]} if event in matchers else {}
        for event in (*EVENTS, *matchers, "SubagentStart")
    }
    return [
        JsonValue(("hooks", event), {**group, "hooks": [handler]}, is_ours, serves=shares)
        for event, group in groups.items()
    ]


def _skill_files(connection: Connection, folder: Path) -> dict[Path, Content]:
    files: dict[Path, Content] = {}
    for name, template in _SKILLS.items():
        file = folder / "skills" / name / SKILL_FILE
        memidx = connection.commands_for(file).for_the_agent()
        files[file] = templates.template(connection.language, template).replace("{memidx}", memidx)
    return files


def _claude_code(connection: Connection) -> Setup:
    project = connection.project
    # The local file, because absolute paths are of no use to the rest of a team.
    settings = project / _LOCAL_SETTINGS if project else Path(places.claude_home(), "settings.json")
    hooks = _hooks(CLAUDE_CODE, connection, settings, _CLAUDES_TOOLS)
    setup = Setup(settings, {settings: hooks, **_skill_files(connection, settings.parent)})
    if find_spec("mcp") and connection.root and not project:
        command = as_line([*Commands.of_this_install(connection.root).memidx, "-w", str(connection.root), "mcp"])
        setup.steps.append(f"For search tools too: claude mcp add --scope user memidx -- {command}")
    elif find_spec("mcp"):
        file = project / ".mcp.json" if project else claude_state_file()
        server = {"type": "stdio", **connection.commands_for(file).for_server()}
        place = ("mcpServers", "memidx")
        setup.files[file] = [JsonValue(place, server, lambda value: connection.owns(server_in(value)), in_list=False)]
        if project:
            setup.steps.append(
                "Claude Code will ask whether to use the memidx server in .mcp.json. Say yes for its tools."
            )
    setup.steps.append(f"Start a new Claude Code session{f' in {project}' if project else ''}.")
    return setup


def _codex(connection: Connection) -> Setup:
    project = connection.project
    folder = project / ".codex" if project else codex_home()
    hooks = folder / "hooks.json"
    setup = Setup(hooks, {hooks: _hooks(CODEX, connection, hooks, _CODEXS_TOOLS)})
    setup.files.update(_skill_files(connection, (project or Path.home()) / ".agents"))
    if find_spec("mcp"):
        # Not `required`: Codex would then refuse to start without it.
        server = connection.commands_for(folder / "config.toml").for_server()
        setup.files[folder / "config.toml"] = server_table({**server, "env_vars": _SERVERS_VARIABLES})
    where = f" in {project} and trust that folder" if project else ""
    setup.steps.append(f"Start Codex{where}, then type /hooks and trust the memidx hooks. Until then it skips them.")
    return setup


def _openclaw(root: Path) -> Setup:
    """No MCP server and no skill: OpenClaw would offer them in group chats too, from which it keeps private memory."""
    plugin = state_folder(root) / places.OPENCLAW_PLUGIN
    setup = Setup(openclaw_settings.config_file())
    for source in sorted((templates.FOLDER / plugin.name).iterdir()):
        setup.files[plugin / source.name] = source.read_text("utf-8")
    setup.files[plugin / "command.json"] = json.dumps(Commands.of_this_install(root).for_hook(OPENCLAW))
    # -P, because the gateway's working folder may hold a package of our name.
    tool_command = [sys.executable, "-P", "-m", "indexer.hosts.openclaw_tools", str(root)]
    setup.files[plugin / "tool-command.json"] = json.dumps(tool_command)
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
