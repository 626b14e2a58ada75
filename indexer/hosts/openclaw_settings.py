"""Where OpenClaw keeps its settings and its main agent's workspace, and what those settings say of our plugin."""

import os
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
    from indexer.hosts import json_edit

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
