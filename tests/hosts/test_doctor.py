"""`doctor` fails whenever recall cannot reach the prompt."""

import json
import socket

import pytest
from helpers import edit, hook, memidx, memidx_json, read, write
from helpers.hooks import prompt

from indexer.adapters.command_lines import Commands
from indexer.config.folders import state_folder
from indexer.storage.locks import locked

SETTINGS = ".claude/settings.local.json"


def faults(root):
    return " ".join(one["detail"] for one in memidx_json(root, "doctor", code=1)["checks"] if one["result"] == "fault")


def trust(root, home, digest="sha256:1"):
    events = ("session_start", "user_prompt_submit", "post_tool_use", "subagent_start", "stop")
    tables = (f'[hooks.state."{root}/.codex/hooks.json:{event}:0:0"]\ntrusted_hash = "{digest}"\n' for event in events)
    write(home, {".codex/config.toml": "".join(tables)})


def test_a_host_that_is_installed_and_not_connected(ws, root, private_home):
    memidx(root, "doctor")
    (private_home / ".codex").mkdir()
    assert faults(root) == "No host is connected."


@pytest.mark.parametrize("command", [["connect", "claude-code"], ["setup", "--yes"]], ids=["connect", "setup"])
@pytest.mark.parametrize("harm", ["disabled", "invalid", "removed", "uninstalled", "ejected", "switched off"])
def test_claude_codes_hooks_that_once_ran(ws, root, private_home, monkeypatch, command, harm):
    (private_home / ".claude").mkdir()
    memidx(root, *command)
    folder, name = (root, SETTINGS) if command[0] == "connect" else (private_home, ".claude/settings.json")
    hook("claude-code", stdin=prompt(root))
    assert "last seen" in memidx(root, "doctor").stdout
    harms = {
        "disabled": (lambda: write(root, {".claude/settings.json": '{"disableAllHooks": true}'}), "disableAllHooks"),
        "invalid": (lambda: edit(folder, name, '"Stop"', "Stop"), "not valid JSON"),
        "removed": (lambda: edit(folder, name, "UserPromptSubmit", "Other"), "lacks our hook for UserPromptSubmit"),
        "uninstalled": (lambda: edit(folder, name, "/memidx-hook", "/gone/memidx-hook"), "cannot be started"),
        "ejected": (ws.eject, "has not been adopted"),
        "switched off": (lambda: monkeypatch.setenv("MEMIDX_HOOKS", "off"), "MEMIDX_HOOKS"),
    }
    do_harm, cause = harms[harm]
    do_harm()
    assert cause in faults(root)


def test_the_hooks_of_the_first_release_still_pass(ws, root):
    memidx(root, "connect", "claude-code")
    edit(root, SETTINGS, "|PowerShell", "")
    assert "out of date: settings.local.json" in memidx(root, "doctor").stdout


def test_codex_must_trust_our_hooks_as_they_now_read(ws, root, private_home, monkeypatch, tmp_path):
    memidx(root, "connect", "codex")
    trust(tmp_path / "another project", private_home)
    assert "does not trust" in faults(root)
    trust(root, private_home)
    hook("codex", stdin=prompt(root, host="codex"))
    memidx(root, "doctor")
    (tmp_path / "memidx-hook").symlink_to(Commands.of_this_install(root).hook[0])
    monkeypatch.setattr("indexer.adapters.command_lines._hook_command", lambda: [str(tmp_path / "memidx-hook")])
    memidx(root, "connect", "codex")
    assert "does not trust" in faults(root)
    trust(root, private_home, "sha256:2")
    assert "never run" in memidx(root, "doctor").stdout
    write(private_home, {".codex/config.toml": "features.hooks = false\n" + read(private_home, ".codex/config.toml")})
    assert "switched off" in faults(root)


@pytest.mark.parametrize(
    ("change", "setting"),
    [
        (lambda plugins: plugins["entries"]["memidx"]["hooks"].update(allowPromptInjection=False), "allowPromptInj"),
        (lambda plugins: plugins.update(enabled=False), "plugins.enabled"),
        (lambda plugins: plugins.update(deny=["memidx"]), "plugins.deny"),
        (lambda plugins: plugins.pop("load"), "lacks our plugin"),
    ],
    ids=range(4),
)
def test_openclaws_settings_that_silence_the_plugin(ws, root, private_home, change, setting):
    memidx(root, "connect", "openclaw")
    settings = json.loads(read(private_home, ".openclaw/openclaw.json"))
    settings["plugins"]["entries"]["memidx"]["hooks"] = {"allowConversationAccess": True}
    write(private_home, {".openclaw/openclaw.json": json.dumps(settings)})
    memidx(root, "doctor")
    change(settings["plugins"])
    write(private_home, {".openclaw/openclaw.json": json.dumps(settings)})
    assert setting in faults(root)


def test_a_watcher_on_a_system_without_sockets_is_no_fault(ws, root, monkeypatch):
    monkeypatch.delattr(socket, "AF_UNIX")
    with locked(state_folder(root) / "watch.lock", 0, ""):
        assert "no Unix sockets" in memidx(root, "doctor").stdout
