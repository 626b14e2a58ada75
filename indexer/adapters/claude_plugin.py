"""What the commands need to know of the Claude Code plugin, which is in templates/claude-plugin."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from indexer import checkouts, places
from indexer.adapters.host import Fault
from indexer.notes.host_loading import claude_settings, claude_settings_files
from indexer.notes.instruction_files import claude_state_file
from indexer.transcripts.tool_calls import record_in

_NAME = "memidx"
_LARGEST_FILE = 64 << 20


def _json_in(path: Path) -> Any:
    try:
        return json.loads(places.start_of(str(path), _LARGEST_FILE))
    except (ValueError, RecursionError):
        return None


def _data_folder(project: Path | None) -> Path | None:
    """The plugin's CLAUDE_PLUGIN_DATA, if it is enabled. Claude Code merges that setting name by name."""
    files = claude_settings_files(project)
    switches = {name: on for file in files for name, on in record_in(_json_in(file), "enabledPlugins").items()}
    plugins = os.environ.get("CLAUDE_CODE_PLUGIN_CACHE_DIR") or Path(places.claude_home(), "plugins")
    for name, on in switches.items():
        if on is True and name.startswith(f"{_NAME}@"):
            return Path(plugins, "data", re.sub(r"[^A-Za-z0-9_-]", "-", name))
    return None


def is_enabled(project: Path | None) -> bool:
    """Whether Claude Code loads the plugin in a project. With none, whether the user's own settings say so."""
    return _data_folder(project) is not None


def is_working(project: Path | None) -> bool:
    """Whether it is enabled, and has built its environment."""
    data = _data_folder(project)
    return data is not None and all(os.path.exists(data / name) for name in ("env/version", "env/bin/python"))


def build_fault(project: Path | None) -> Fault | None:
    """Why an enabled plugin has no environment."""
    data = _data_folder(project)
    if data is None or is_working(project):
        return None
    failure = places.start_of(str(data / "failure")).strip()
    return Fault(failure or "The plugin has yet to build its environment.", "Run /memidx:setup.")


def has_other_server(folder: Path) -> bool:
    """Whether Claude Code, started in a folder, also runs the MCP server that `setup` or `connect` gave it."""
    state, settings = _json_in(claude_state_file()), claude_settings(folder)
    of_project = record_in(record_in(state, "projects"), checkouts.project_of(str(folder)))

    def is_listed(key: str) -> bool:
        return any(isinstance(names := one.get(key), list) and _NAME in names for one in (settings, of_project))

    sources = [of_project, state]
    is_approved = is_listed("enabledMcpjsonServers") or settings.get("enableAllProjectMcpServers") is True
    if is_approved and not is_listed("disabledMcpjsonServers"):
        sources.insert(1, _json_in(folder / ".mcp.json"))
    servers = (record_in(record_in(source, "mcpServers"), _NAME) for source in sources)
    program = next(filter(None, servers), {}).get("command")
    return isinstance(program, str) and shutil.which(program) is not None and not is_listed("disabledMcpServers")
