"""The command lines that make a user's agent answer one text, with no screen, no tools and no hooks."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from indexer.config import settings
from indexer.config.folders import config_file
from indexer.cues.running import NoAnswer, answer_of
from indexer.errors import MemidxError

# In place of the agent's own, which is about coding, and would be paid for with every request.
_SYSTEM_PROMPT = "You write search cues for notes. Answer only in the form that is asked for."

_CODEX_FEATURES_OFF = """
    apps browser_use code_mode code_mode_only computer_use goals hooks image_generation js_repl memories multi_agent
    multi_agent_v2 plugins shell_tool sleep_tool tool_suggest unified_exec view_image
"""
_CODEX_SETTINGS = (
    'web_search="disabled"',
    "agents.enabled=false",
    "notify=[]",
    "skills.include_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
)
_CODEX_MODEL_TOOLS = ("apply_patch_tool_type", "tool_mode", "multi_agent_version")


class Agent(NamedTuple):
    command: list[str]  # As the user knows it.
    # Gives the further arguments, from the program and an empty folder to work in. It may run the program.
    arguments: Callable[[str, Path], list[str]] = lambda program, folder: []


def agent_named(name: str) -> Agent:
    """A host, or a command from the user's own config. A workspace can never name one."""
    own = settings.cue_commands()
    if name in own:
        return Agent(own[name])
    if name not in _HOSTS:
        known = ", ".join(dict.fromkeys([*_HOSTS, *own]))
        raise MemidxError(
            f"No command is called {name[:40]!r}, only: {known}. In any other agent, ask it to write memidx cues. "
            f"To add a command, write in {config_file()}: "
            'cue_commands.NAME = ["PROGRAM", "ARGUMENT"]'
        )
    program, arguments = _HOSTS[name]
    return Agent([program], arguments)


def _claude_code(program: str, folder: Path) -> list[str]:
    # Safe mode leaves out hooks, plugins, skills and CLAUDE.md. Unlike --bare, it keeps the user's sign-in.
    without_tools = ["--safe-mode", "--tools", "", "--strict-mcp-config"]
    return ["--print", *without_tools, "--no-session-persistence", "--system-prompt", _SYSTEM_PROMPT]


def _codex(program: str, folder: Path) -> list[str]:
    """Codex has no one switch for tools. Its features, its MCP servers and its list of models each bring some."""
    try:
        # It refuses to disable a feature that this version does not have.
        known = set(answer_of([program, "features", "list"], "", folder).split())
        features = [part for name in _CODEX_FEATURES_OFF.split() if name in known for part in ("--disable", name)]
        servers = json.loads(answer_of([program, "mcp", "list", "--json", *features], "", folder))
        servers_off = ", ".join(f"{json.dumps(server['name'])} = {{ enabled = false }}" for server in servers)
        catalog = json.loads(answer_of([program, "debug", "models"], "", folder))
        for model in catalog["models"]:
            for name in _CODEX_MODEL_TOOLS:
                model.pop(name, None)
            model.update(experimental_supported_tools=[], supports_search_tool=False)
    except (NoAnswer, ValueError, KeyError, TypeError) as error:
        raise MemidxError(
            f"Codex's tools could not be switched off, so nothing was sent ({error}). Update Codex, and check that "
            "`codex exec hello` works."
        ) from None
    overrides = [*_CODEX_SETTINGS, f"mcp_servers={{ {servers_off} }}"]
    for setting, text in (("model_catalog_json", json.dumps(catalog)), ("model_instructions_file", _SYSTEM_PROMPT)):
        (folder / setting).write_text(text, "utf-8")
        overrides.append(f"{setting}={json.dumps(str(folder / setting), ensure_ascii=False)}")
    options = [part for override in overrides for part in ("--config", override)]
    return ["exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only", *features, *options, "-"]


_HOSTS = {"claude-code": ("claude", _claude_code), "codex": ("codex", _codex)}
