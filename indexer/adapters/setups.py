"""What connecting a host consists of."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from indexer import places, resolving
from indexer.adapters.command_lines import Commands, Found, server_in
from indexer.adapters.json_edit import Place
from indexer.config import templates
from indexer.notes.layout import confined
from indexer.storage.git import Git

SKILL_FILE = "SKILL.md"
_SKILLS = {"memidx": "SKILL.md", "memidx-cues": "CUES_SKILL.md"}  # Each with its template.
_ONLY_FOR_THIS_MACHINE = ".local.json"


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


@dataclass
class YamlValue:
    """A setting within a section, which has room for one value."""

    section: str
    key: str
    value: str


Content = list[JsonValue] | YamlValue | Lines | str


@dataclass
class Setup:
    """What a host needs, by file: values for JSON or YAML, a table for TOML, some lines, or the whole text."""

    hooks_file: Path
    files: dict[Path, Content] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)  # What is left for the user.
    allows_comments: bool = False  # In the JSON of `hooks_file`.
    own_folder: Path | None = None  # What is in it is ours, whoever wrote it.
    obstacle: str = ""  # Why the host cannot be connected, with the fix.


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
            file.exists()
            and not name.endswith(_ONLY_FOR_THIS_MACHINE)
            and not resolving.paths_named_in(places.start_of(str(file)))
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


def skill_files(connection: Connection, folder: Path) -> dict[Path, Content]:
    files: dict[Path, Content] = {}
    for name, template in _SKILLS.items():
        file = folder / "skills" / name / SKILL_FILE
        memidx = connection.commands_for(file).for_the_agent()
        files[file] = templates.template(connection.language, template).replace("{memidx}", memidx)
    return files


def server_value(connection: Connection, file: Path, **fields: str) -> JsonValue:
    """Our MCP server, as the JSON settings of most hosts name one."""
    server = {**fields, **connection.commands_for(file).for_server()}
    return JsonValue(("mcpServers", "memidx"), server, lambda value: connection.owns(server_in(value)), in_list=False)


def tool_command(host: str, root: Path) -> list[str]:
    """The program behind the tools of a host that cannot be trusted with an MCP server."""
    # -P, because the host's working folder may hold a package of our name.
    return [sys.executable, "-P", "-m", "indexer.hosts.chat_tools", host, str(root)]
