"""Where OpenClaw keeps its settings and its main agent's workspace, and what those settings say of our plugin."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from indexer.transcripts.tool_calls import record_in, text_in

HOW_TO_CONSENT = (
    "Allow the plugin to see conversations; until then it does nothing:\n"
    "    openclaw config set plugins.entries.memidx.hooks.allowConversationAccess true"
)


def _expanded(path: str) -> Path:
    """A path as OpenClaw reads it: for it, OPENCLAW_HOME stands in for the home folder."""
    home = os.environ.get("OPENCLAW_HOME", "").strip() or "~"
    return Path(home + path[1:] if path == "~" or path.startswith("~/") else path).expanduser()


def _own_folder() -> str:
    profile = os.environ.get("OPENCLAW_PROFILE", "default")
    return os.environ.get("OPENCLAW_STATE_DIR") or f"~/.openclaw{'' if profile == 'default' else '-' + profile}"


def config_file() -> Path:
    return _expanded(os.environ.get("OPENCLAW_CONFIG_PATH") or f"{_own_folder()}/openclaw.json")


def on_disk() -> dict[str, Any]:
    """openclaw.json. Empty if it cannot be read."""
    from indexer.adapters import json_edit

    try:
        return dict(json_edit.value_at(config_file().read_text("utf-8-sig"), ()))
    except (OSError, ValueError):
        return {}


def main_workspace() -> Path:
    agents = record_in(on_disk(), "agents")
    named = (
        text_in(record_in(record_in(agents, "entries"), "main"), "workspace")
        or text_in(record_in(agents, "defaults"), "workspace")
        or os.environ.get("OPENCLAW_WORKSPACE_DIR")
    )
    return Path(os.path.realpath(_expanded(named or f"{_own_folder()}/workspace")))


def _our_entry(settings: dict[str, Any]) -> dict[str, Any]:
    return record_in(record_in(record_in(settings, "plugins"), "entries"), "memidx")


def has_consent() -> bool:
    return record_in(_our_entry(on_disk()), "hooks").get("allowConversationAccess") is True


def setting_against_us() -> str:
    """The name of a setting that keeps our plugin's text from the prompt, or nothing."""
    settings = on_disk()
    plugins, ours = record_in(settings, "plugins"), _our_entry(settings)
    allowed, denied = plugins.get("allow"), plugins.get("deny")
    against = {
        "plugins.enabled": plugins.get("enabled") is False,
        "plugins.allow": isinstance(allowed, list) and bool(allowed) and "memidx" not in allowed,
        "plugins.deny": isinstance(denied, list) and "memidx" in denied,
        "plugins.entries.memidx.enabled": ours.get("enabled") is False,
        "plugins.entries.memidx.hooks.allowPromptInjection": record_in(ours, "hooks").get("allowPromptInjection")
        is False,
    }
    return next((name for name, is_against in against.items() if is_against), "")


def how_to_allow_tools() -> str:
    """What to change if OpenClaw's tool policy keeps our tools from the main agent, or nothing."""
    settings = on_disk()
    agents = record_in(settings, "agents")
    main = record_in(record_in(agents, "entries"), "main")
    scopes = {"agents.entries.main.tools": record_in(main, "tools"), "tools": record_in(settings, "tools")}

    def in_force(*path: str) -> tuple[str, Any]:
        """A setting's scope and value. The agent's own takes the place of the one for all agents."""
        for name, policy in scopes.items():
            for key in path[:-1]:
                policy = record_in(policy, key)
            if path[-1] in policy:
                return name, policy[path[-1]]
        return "tools", None

    def change(what: str) -> str:
        return f"For the memidx tools, {what} in {config_file()}."

    for name, policy in scopes.items():
        if _names_our_tools(policy.get("deny")):
            return change(f"take them out of {name}.deny")
        if policy.get("allow") and not _names_our_tools(policy["allow"]):
            return change(f'add "memidx" to {name}.allow')
    name, also_allowed = in_force("alsoAllow")
    if in_force("profile")[1] not in (None, "full") and not _names_our_tools(also_allowed):
        return change(f'add "memidx" to {name}.alsoAllow')
    sandboxes = (record_in(owner, "sandbox") for owner in (main, record_in(agents, "defaults")))
    if next(filter(None, (text_in(sandbox, "mode") for sandbox in sandboxes)), "off") != "off":
        name, also_allowed = in_force("sandbox", "tools", "alsoAllow")
        if not (_names_our_tools(also_allowed) or _names_our_tools(in_force("sandbox", "tools", "allow")[1])):
            return change(f'add "memidx" to {name}.sandbox.tools.alsoAllow')
    return ""


def _names_our_tools(patterns: Any) -> bool:
    names = ("memidx", "memidx_search", "group:plugins")
    return isinstance(patterns, list) and any(fnmatchcase(name, str(one).lower()) for one in patterns for name in names)
