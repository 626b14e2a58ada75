"""Codex."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from indexer import checkouts
from indexer.adapters import codex_trust
from indexer.adapters.command_hooks import CommandHookHost
from indexer.adapters.host import Fault
from indexer.adapters.setups import Connection, Setup, skill_files
from indexer.adapters.toml_edit import server_table
from indexer.notes.instruction_files import AGENTS_FILE, text_of
from indexer.wire import HookScope

_LOADED_BYTES = 32_768
# Codex gives an MCP server only the variables that it is told to.
_SERVERS_VARIABLES = [
    *("MEMIDX_BRANCH", "MEMIDX_NAMESPACE", "MEMIDX_AGENT", "MEMIDX_REDIS_URL", "MEMIDX_QDRANT_URL"),
    *("MEMIDX_QDRANT_API_KEY", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR"),
    "MEMIDX_ALL_TOOLS",
]


class Codex(CommandHookHost):
    title, program = "Codex", "codex"
    index_cap = "10,000 bytes"
    matchers = {"PostToolUse": "Bash|apply_patch"}  # noqa: RUF012

    def hook_fits(self, text: str) -> bool:
        return len(text.encode("utf-8", "replace")) <= 10_000

    def loaded_of_index(self, text: str) -> str:
        return ""

    def index_fits(self, text: str) -> bool:
        """It has no memory file, so the index reaches it through the hook."""
        return self.hook_fits(text)

    def loaded_files(self, start: Path, scope: HookScope) -> dict[Path, str]:
        def file_in(folder: Path) -> Path:
            return folder / "AGENTS.override.md" if text_of(folder / "AGENTS.override.md") else folder / AGENTS_FILE

        texts = {file_in(self.settings_folder()): text_of(file_in(self.settings_folder()))}
        top = checkouts.top_of(str(start)) or start
        room = _LOADED_BYTES
        for path in (file_in(folder) for folder in (*reversed(start.parents), start) if folder.is_relative_to(top)):
            data = text_of(path).encode()[:room]
            texts[path], room = data.decode("utf-8", "ignore"), room - len(data)
        return texts

    def settings_folder(self) -> Path:
        return codex_trust.codex_home()

    def setup(self, connection: Connection) -> Setup:
        project = connection.project
        folder = project / ".codex" if project else self.settings_folder()
        hooks = folder / "hooks.json"
        setup = Setup(hooks, {hooks: self.hooks(connection, hooks)})
        setup.files.update(skill_files(connection, (project or Path.home()) / ".agents"))
        if find_spec("mcp"):
            # Not `required`: Codex would then refuse to start without it.
            server = connection.commands_for(folder / "config.toml").for_server()
            setup.files[folder / "config.toml"] = server_table({**server, "env_vars": _SERVERS_VARIABLES})
        where = f" in {project} and trust that folder" if project else ""
        setup.steps.append(
            f"Start Codex{where}, then type /hooks and trust the memidx hooks. Until then it skips them."
        )
        return connection.finish(setup)

    def note_new_hooks(self, record: dict[str, Any], file: Path, before: bytes | None, after: bytes | None) -> None:
        codex_trust.note_voided(record, file, before, after)

    def fault(self, connection: Connection, setup: Setup, record: dict[str, Any], projects: list[Path]) -> Fault | None:
        if fault := super().fault(connection, setup, record, projects):
            return fault
        if codex_trust.has_hooks_switched_off():
            return Fault("Codex has hooks switched off.", "Take features.hooks out of its config.toml.")
        for place in self.our_hooks(connection, setup):
            if not codex_trust.is_trusted(setup.hooks_file, *place, record.get("voided", [])):
                return Fault("Codex does not trust our hooks as they now read, and skips them.", setup.steps[-1])
        return None


ADAPTER = Codex
