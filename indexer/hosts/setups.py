"""What connecting each host consists of."""

import json
import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from indexer.config import templates
from indexer.config.folders import state_folder
from indexer.errors import MemidxError
from indexer.hosts import json_edit
from indexer.hosts.json_edit import Place
from indexer.hosts.toml_edit import server_table
from indexer.notes.host_loading import auto_memory_folder, claude_home, project_of

SKILL_FILE = "SKILL.md"
_SKILLS = {"memidx": "SKILL.md", "memidx-cues": "CUES_SKILL.md"}  # Each with its template.
_LONGEST_INTERPRETER = 120
_HOST_TIME_OUT = 10  # Seconds. The hook ends itself long before.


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
class Setup:
    """What a host needs, by file: values for JSON, a table for TOML, or the whole text."""

    files: dict[Path, list[JsonValue] | str] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)  # What is left for the user.


def program(name: str) -> str:
    """The full path of one of our commands, since a host's PATH is often not the shell's."""
    folders = (sysconfig.get_path("scripts"), os.path.dirname(os.path.abspath(sys.argv[0])))
    for path in (os.path.join(folder, name + suffix) for folder in folders for suffix in ("", ".exe")):
        if os.path.isfile(path):
            return path
    raise MemidxError(f"{name} is not installed in {folders[0]}. Install memory-indexer again.")


def hook_command() -> list[str]:
    # The script starts by its #! line, which Windows ignores and which cannot hold a long path or one with a space.
    if os.name != "posix" or " " in sys.executable or len(sys.executable) > _LONGEST_INTERPRETER:
        return [sys.executable, "-P", "-m", "indexer.hook"]
    return [program("memidx-hook")]


def project_for(host: str, root: Path) -> Path:
    """The folder that the agent is started in. Claude Code's own memory folder lies far from that."""
    here = project_of(Path.cwd())
    if host != "claude-code":
        return root
    if (
        auto_memory_folder(here, claude_home() / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(here)) / "memory")
        == root
    ):
        return here
    if root.name != "memory" or root.parent.parent.name != "projects":
        return root
    for transcript in root.parent.glob("*.jsonl"):
        with suppress(OSError, ValueError), open(transcript, encoding="utf-8") as file:
            found = re.search(r'"cwd": ?("(?:[^"\\]|\\.)*")', file.read(200_000))
            if found and os.path.isdir(json.loads(found[1])):
                return project_of(Path(json.loads(found[1])))
    if decoded := _folder_with_slug(Path(root.anchor), root.parent.name):
        return decoded
    raise MemidxError(f"{root}: is Claude Code's memory of a project that cannot be found. Name it with --project DIR.")


def _folder_with_slug(above: Path, slug: str) -> Path | None:
    """A slug has a dash for every other character too, so it is matched against the folders that exist."""
    with suppress(OSError):
        for child in sorted(above.iterdir()):
            own = "-" + re.sub(r"[^A-Za-z0-9]", "-", child.name)
            if f"{slug}-".startswith(f"{own}-") and child.is_dir():
                found = child if slug == own else _folder_with_slug(child, slug[len(own) :])
                if found:
                    return found
    return None


def setup_for(host: str, root: Path, project: Path | None, language: str) -> Setup:
    """A project of None means all of the user's projects."""
    memidx = shlex.join([program("memidx"), "-w", str(root)])
    skills = {
        name: templates.template(language, file).replace("{memidx}", memidx).replace("{workspace}", str(root))
        for name, file in _SKILLS.items()
    }
    if host == "openclaw":
        return _openclaw(root)
    server = {"command": program("memidx"), "args": ["-w", str(root), "mcp"]}
    setup = (_claude_code if host == "claude-code" else _codex)(
        root, project, skills, server if find_spec("mcp") else None
    )
    if not find_spec("mcp"):
        setup.steps.append("For search tools too, install memory-indexer with its `mcp` extra and connect again.")
    return setup


def _hooks(host: str, root: Path, tools: str) -> list[JsonValue]:
    arguments = shlex.join([host, "-w", str(root)])
    handler = {
        "type": "command",
        "command": f"{shlex.join(hook_command())} {arguments}",
        "timeout": _HOST_TIME_OUT,
    }

    def is_ours(group: Any) -> bool:
        handlers = group.get("hooks") if isinstance(group, dict) else None
        commands = (
            [str(h.get("command")) for h in handlers if isinstance(h, dict)] if isinstance(handlers, list) else []
        )
        return bool(commands) and all(
            line.endswith((f"-hook {arguments}", f"indexer.hook {arguments}")) for line in commands
        )

    def shares(group: Any) -> bool:
        handlers = group.get("hooks") if isinstance(group, dict) else None
        return isinstance(handlers, list) and len(handlers) > 1 and handler in handlers

    groups = {event: {"hooks": [handler]} for event in ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")}
    return [
        JsonValue(
            ("hooks", event), {"matcher": tools, **group} if event == "PostToolUse" else group, is_ours, serves=shares
        )
        for event, group in groups.items()
    ]


def _skill_files(folder: Path, skills: dict[str, str]) -> dict[Path, str]:
    return {folder / "skills" / name / SKILL_FILE: text for name, text in skills.items()}


def _claude_code(root: Path, project: Path | None, skills: dict[str, str], server: dict[str, Any] | None) -> Setup:
    # The local file, because absolute paths are of no use to the rest of a team.
    settings = project / ".claude/settings.local.json" if project else claude_home() / "settings.json"
    setup = Setup({settings: _hooks("claude-code", root, "Read|Bash"), **_skill_files(settings.parent, skills)})
    if server and project:
        setup.files[project / ".mcp.json"] = [
            JsonValue(
                ("mcpServers", "memidx"),
                {"type": "stdio", **server},
                lambda value: isinstance(value, dict) and value.get("args") == ["-w", str(root), "mcp"],
                in_list=False,
            )
        ]
        setup.steps.append("Claude Code will ask whether to use the memidx server in .mcp.json. Say yes for its tools.")
    elif server:
        command = shlex.join([server["command"], *server["args"]])
        setup.steps.append(f"For search tools too: claude mcp add --scope user memidx -- {command}")
    setup.steps.append(f"Start a new Claude Code session{f' in {project}' if project else ''}.")
    return setup


def _codex(root: Path, project: Path | None, skills: dict[str, str], server: dict[str, Any] | None) -> Setup:
    folder = project / ".codex" if project else Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    skill_files = _skill_files((project or Path.home()) / ".agents", skills)
    setup = Setup({folder / "hooks.json": _hooks("codex", root, "Bash"), **skill_files})
    if server:
        # Not `required`: Codex would then refuse to start without it.
        setup.files[folder / "config.toml"] = server_table(server)
    where = f" in {project} and trust that folder" if project else ""
    setup.steps.append(
        f"Start Codex{where}, then type /hooks and trust the four memidx hooks. Until then it skips them."
    )
    return setup


def openclaw_config() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "default")
    folder = os.environ.get("OPENCLAW_STATE_DIR") or f"~/.openclaw{'' if profile == 'default' else '-' + profile}"
    return Path(os.environ.get("OPENCLAW_CONFIG_PATH") or f"{folder}/openclaw.json").expanduser()


def openclaw_has_consent() -> bool:
    place = ("plugins", "entries", "memidx", "hooks", "allowConversationAccess")
    try:
        return json_edit.value_at(openclaw_config().read_text("utf-8-sig"), place) is True
    except (OSError, ValueError):
        return False


def _openclaw(root: Path) -> Setup:
    """No MCP server and no skill: OpenClaw would offer them in group chats too, from which it keeps private memory."""
    plugin = state_folder(root) / "openclaw-plugin"
    setup = Setup(
        {
            plugin / source.name: source.read_text("utf-8")
            for source in sorted((templates.FOLDER / plugin.name).iterdir())
        }
    )
    setup.files[plugin / "command.json"] = json.dumps([*hook_command(), "openclaw", "-w", str(root)])
    setup.files[openclaw_config()] = [
        JsonValue(
            ("plugins", "load", "paths"),
            str(plugin),
            lambda path: path == str(plugin),
            rules_out=lambda path: path != str(plugin) and str(path).endswith(plugin.name) and "memidx" in str(path),
        ),
        JsonValue(("plugins", "allow"), "memidx", lambda name: name == "memidx", only_if_present=True),
        JsonValue(("plugins", "entries", "memidx", "enabled"), True, lambda value: value is True, in_list=False),
    ]
    if not openclaw_has_consent():
        setup.steps.append(
            "Allow the plugin to see conversations; until then it does nothing:\n"
            "    openclaw config set plugins.entries.memidx.hooks.allowConversationAccess true"
        )
    setup.steps.append("Restart the gateway: openclaw gateway restart")
    return setup
