import json
import os
import re
import shlex
import sys
import tomllib

import pytest
from helpers import (
    FIVE_TOPICS,
    FULL,
    append,
    commit,
    edit,
    git,
    hook,
    memidx,
    memidx_process,
    payload,
    read,
    tree,
    write,
)
from helpers.projects import event, run_hooks

from indexer import MemidxError, Workspace
from indexer.hosts.connecting import connect, disconnect

THEIRS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}, "model": "x"}
OPENCLAW = "// Mine.\n{\n  agents: {a: 'b'}, // Keep.\n  plugins: {\n    allow: ['memory-core',],\n  },\n}\n"
every_host = pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "openclaw", "hermes"])


def visible(root, home):
    return tree(root), {name: data for name, data in tree(home).items() if not name.startswith((".local", ".cache"))}


def add_their_settings(root, home):
    text = json.dumps(THEIRS, indent="\t").replace("\n", "\r\n")
    write(root, {".claude/settings.local.json": text, ".mcp.json": "{}", ".codex/hooks.json": text})
    write(root, {".codex/config.toml": '# Mine.\nmodel = "x"'})
    write(root, {".gemini/settings.json": f"// Mine.\r\n{text}"})
    write(home, {".openclaw/openclaw.json": OPENCLAW, ".hermes/config.yaml": "# Mine.\nmemory:\n  nudge: 10\n"})


@every_host
@pytest.mark.parametrize("has_settings", [False, True])
@pytest.mark.parametrize("for_user", [False, True])
def test_connect_twice_then_disconnect_gives_back_the_bytes(ws, root, private_home, host, has_settings, for_user):
    if has_settings:
        add_their_settings(root, private_home)
    before = visible(root, private_home)
    foretold = connect(root, host, None, for_user, dry_run=True)
    assert visible(root, private_home) == before
    assert connect(root, host, None, for_user, dry_run=False).changed == foretold.changed != []
    assert connect(root, host, None, for_user, dry_run=False).changed == []
    assert disconnect(root, host, dry_run=True).changed == disconnect(root, host, dry_run=False).changed
    assert visible(root, private_home) == before and disconnect(root, host, dry_run=False).changed == []


def test_the_written_command_is_absolute_and_works_with_a_space_in_the_path(tmp_path):
    root = tmp_path / "my agent's"
    write(root, {FULL: FIVE_TOPICS, ".claude/settings.local.json": json.dumps(THEIRS)})
    Workspace.init(root)
    memidx_process(None, "connect", "claude-code", cwd=root)
    merged = json.loads(read(root, ".claude/settings.local.json"))
    assert merged["model"] == "x" and merged["hooks"]["Stop"][0] == THEIRS["hooks"]["Stop"][0]
    program, *arguments = shlex.split(merged["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"])
    assert os.path.isabs(program) and os.access(program, os.X_OK)
    assert "30 seconds" in hook(*arguments, stdin=payload("claude-code", "UserPromptSubmit", "/"))


def test_disconnect_keeps_what_was_changed_since(ws, root, private_home):
    add_their_settings(root, private_home)
    for host in ("claude-code", "codex", "openclaw"):
        connect(root, host, None, False, False)
    assert tomllib.loads(read(root, ".codex/config.toml"))["mcp_servers"]["memidx"]["args"][-1] == "mcp"
    edit(root, ".claude/settings.local.json", '"x"', '"y"')
    edit(root, ".codex/config.toml", "# memidx:end\n", "# memidx:end\nrequired = true\n[theirs]\n")
    edit(private_home, ".openclaw/openclaw.json", "a: 'b'", "a: 'c'")
    append(root, ".claude/skills/memidx/SKILL.md", "My own line.\n")
    warnings = [
        warning for host in ("claude-code", "codex", "openclaw") for warning in disconnect(root, host, False).warnings
    ]
    assert json.loads(read(root, ".claude/settings.local.json")) == {**THEIRS, "model": "y"}
    assert read(root, ".codex/config.toml") == '# Mine.\nmodel = "x"\n[theirs]\n'
    assert read(private_home, ".openclaw/openclaw.json") == OPENCLAW.replace("'b'", "'c'")
    assert len(warnings) == 1 and "My own line." in read(root, ".claude/skills/memidx/SKILL.md")


def test_consent_is_left_to_the_user_and_openclaw_gets_no_mcp_server(ws, root, private_home):
    assert "allowConversationAccess true" in memidx(root, "connect", "openclaw").stdout
    assert not re.search("mcp|allow", read(private_home, ".openclaw/openclaw.json"))
    assert "/hooks" in memidx(root, "connect", "codex").stdout and "trust" not in read(root, ".codex/config.toml")


@pytest.mark.parametrize("text", ['{"hooks": ', '{"hooks": []}', '{"hooks": {"Stop": 1}}', "[]", '{"a": 1,}'])
def test_settings_that_cannot_be_merged_are_left_alone(ws, root, text):
    write(root, {".claude/settings.local.json": text})
    before = tree(root)
    with pytest.raises(MemidxError, match=r"settings\.local\.json: .* nothing was changed"):
        connect(root, "claude-code", None, False, False)
    assert tree(root) == before


def test_connect_does_not_write_through_a_link_out_of_the_project(ws, root, tmp_path):
    (tmp_path / "outside").mkdir()
    (root / ".claude").symlink_to(tmp_path / "outside")
    with pytest.raises(MemidxError, match="outside"):
        connect(root, "claude-code", None, False, False)
    assert not tree(tmp_path / "outside")


def test_claude_codes_memory_folder_is_connected_in_its_project(tmp_path, private_home):
    project = tmp_path / "my_app.v2"
    project.mkdir()
    root = private_home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory"
    assert Workspace.init(root).init_report.layout == "flat"
    memidx(None, "connect", "claude-code", cwd=root)
    assert str(root) in read(project, ".claude/settings.local.json") and not (root / ".claude").exists()


def test_connect_keeps_a_refusal_and_allows_one_workspace_per_openclaw(ws, root, private_home, tmp_path):
    refusal = {"enabled": False, "hooks": {"allowPromptInjection": False}}
    write(private_home, {".openclaw/openclaw.json": json.dumps({"plugins": {"entries": {"memidx": refusal}}})})
    assert "left as it is" in connect(root, "openclaw", None, False, False).warnings[0]
    assert json.loads(read(private_home, ".openclaw/openclaw.json"))["plugins"]["entries"]["memidx"] == refusal
    with pytest.raises(MemidxError, match="another workspace"):
        connect(Workspace.init(tmp_path / "second").path, "openclaw", None, False, False)


def test_a_hook_that_shares_its_group_is_not_doubled(ws, root):
    connect(root, "claude-code", None, False, False)
    merged = json.loads(read(root, ".claude/settings.local.json"))
    merged["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "echo mine"})
    write(root, {".claude/settings.local.json": json.dumps(merged)})
    assert connect(root, "claude-code", None, False, False).changed == []
    assert "by hand" in disconnect(root, "claude-code", False).warnings[0]
    assert "echo mine" in read(root, ".claude/settings.local.json")


def test_eject_says_that_a_host_is_still_connected(ws, root):
    connect(root, "codex", None, False, False)
    assert "memidx disconnect codex" in memidx(root, "eject").stderr
    memidx(root, "disconnect", "codex")
    assert not (root / ".codex").exists()


@pytest.mark.parametrize("theirs", ["none", "tracked", "untracked", "unignored"])
def test_no_path_of_this_machine_gets_into_git(tmp_path, theirs):
    top = tmp_path / "shop [1]"
    root = top / "app [2]"
    write(root, {FULL: FIVE_TOPICS})
    Workspace.init(root)
    commit(top)
    if theirs in ("tracked", "untracked"):
        write(
            root, {".mcp.json": '{"mcpServers": {}}', ".codex/config.toml": 'model = "x"\n', ".codex/hooks.json": "{}"}
        )
    if theirs == "unignored":
        append(root, ".gitignore", "!.mcp.json\n!SKILL.md\n")
    if theirs == "tracked":
        commit(top)
    before = tree(root), read(top, ".git/info/exclude")
    for host in ("claude-code", "codex"):
        connect(root, host, None, False, False)
        assert connect(root, host, None, False, False).changed == []
    git(top, "add", "-A")
    assert git(top, "grep", "--cached", "-e", str(tmp_path), "-e", sys.prefix, check=False) == ""
    assert (".mcp.json" in git(top, "ls-files")) == (theirs != "none")
    assert "[Backups]" in run_hooks(event(root, "SessionStart"), root / ".codex/hooks.json")
    for host in ("claude-code", "codex"):
        disconnect(root, host, False)
    assert (tree(root), read(top, ".git/info/exclude")) == before


def test_two_workspaces_can_serve_one_project(ws, root, tmp_path):
    second = Workspace.init(tmp_path / "second").path
    for workspace in (root, second):
        connect(workspace, "claude-code", str(root), False, False)
    assert len(json.loads(read(root, ".claude/settings.local.json"))["hooks"]["Stop"]) == 2
    assert connect(root, "claude-code", None, False, False).changed == []


def test_on_windows_no_command_needs_a_unix_shell(tmp_path, monkeypatch):
    root = Workspace.init(tmp_path / "my notes").path
    monkeypatch.setattr("indexer.adapters.command_lines.IS_WINDOWS", True)
    for host in ("claude-code", "codex"):
        connect(root, host, None, False, False)
        assert connect(root, host, None, False, False).changed == []
    claudes, codexs = (
        json.loads(read(root, name))["hooks"]["Stop"][0]["hooks"][0]
        for name in (".claude/settings.local.json", ".codex/hooks.json")
    )
    assert [claudes["command"], *claudes["args"]] == [
        sys.executable,
        "-P",
        "-m",
        "indexer.hook",
        "claude-code",
        "-w",
        str(root),
    ]
    assert codexs["command"].endswith(f'codex -w "{root}"')
