"""The Claude Code plugin. tests/install builds its environment."""

import json
import os
import sys

import pytest
from helpers import PROJECT, eventually, memidx, memidx_json, read, write
from helpers.plugin import ENABLED, HOOKS, MANIFEST
from helpers.projects import FIRED, event, personal, project

from indexer.adapters import claude_plugin
from indexer.version import __version__


def test_its_version_is_the_packages():
    assert MANIFEST["version"] == __version__, "Change it in .claude-plugin/plugin.json."


def test_its_events_are_those_of_connect(ws, root):
    def shape(hooks):
        return {
            name: [(group.get("matcher"), [handler["timeout"] for handler in group["hooks"]]) for group in groups]
            for name, groups in hooks.items()
        }

    memidx(root, "connect", "claude-code")
    assert shape(HOOKS) == shape(json.loads(read(root, ".claude/settings.local.json"))["hooks"])


@pytest.mark.parametrize(("name", "template"), [("memidx", "SKILL.md"), ("memidx-cues", "CUES_SKILL.md")])
def test_its_skills_are_the_templates(name, template):
    wanted = read(PROJECT, f"templates/en/{template}").replace("{memidx}", '"${CLAUDE_PLUGIN_DATA}/bin/memidx"')
    assert read(PROJECT / MANIFEST["skills"], f"{name}/SKILL.md") == wanted, "Run `make plugin-skills`."


@pytest.mark.parametrize(
    ("python", "cause"),
    [
        ("", "Python 3.11 or later"),
        ("exit 1", "Python 3.11 or later"),
        ('case "$*" in *ensurepip*) exit 1; esac', "python3-venv"),
    ],
)
def test_an_unfit_python_is_told_once(plugin, kiln, python, cause):
    (plugin.programs / "python3").unlink()
    if python:
        write(plugin.programs, {"python3": f"#!/bin/sh\n{python}\n"})
        (plugin.programs / "python3").chmod(0o755)
    told = plugin.notice(kiln, "SessionStart", source="startup")
    assert eventually(lambda: cause in told + plugin.notice(kiln))
    assert cause in plugin.build() and plugin.tools(kiln) == []
    assert plugin.notice(kiln, "SessionStart", source="startup") + plugin.notice(kiln) == ""


def test_an_environment_that_has_lost_its_python_counts_as_unbuilt(plugin, kiln):
    plugin.borrow_environment()
    for folder in (plugin.data / "env/bin", plugin.programs):
        next(folder.glob("python*")).unlink()
    assert plugin.tools(kiln) == [] and not plugin.recalls(kiln)
    assert "memidx" in plugin.notice(kiln, "UserPromptSubmit", prompt=FIRED)


def test_nothing_is_built_with_hooks_off_or_by_a_session_from_before_an_update(plugin, kiln):
    plugin.borrow_environment()
    write(plugin.data, {"env/version": "99.0\n"})
    assert "[Kiln]" in str(plugin.hook(kiln, "SessionStart", source="compact"))
    plugin.variables["MEMIDX_HOOKS"] = "off"
    assert plugin.hook(kiln, "SessionStart", source="startup") == {} and os.listdir(plugin.data) == ["env"]


@pytest.mark.parametrize("others", ["setup", "connect", "setup connect"])
@pytest.mark.parametrize("order", [1, -1])
def test_each_passage_arrives_once_beside_other_hooks(plugin, tmp_path, private_home, others, order):
    plugin.borrow_environment()
    root, commands = project(tmp_path / "both"), [plugin.command(HOOKS["UserPromptSubmit"][0]["hooks"][0])]
    personal("The kiln is fired by Okonkwo at my studio.")
    for other in others.split():
        memidx(*((None, "setup", "--yes") if other == "setup" else (root, "connect", "claude-code")))
        file = private_home / ".claude/settings.json" if other == "setup" else root / ".claude/settings.local.json"
        handler = json.loads(file.read_text())["hooks"]["UserPromptSubmit"][0]["hooks"][0]
        commands.append(["/bin/sh", "-c", handler["command"]])

    def added(folder):
        record = json.dumps(event(folder, session=folder.name, prompt=FIRED))
        return "".join(plugin.run(command, folder, record) for command in commands[::order])

    (tmp_path / "bare").mkdir()
    in_project = added(root)
    assert in_project.count("cone 6") == 1 and in_project.count("Okonkwo") == 1
    if "connect" not in others:
        assert added(tmp_path / "bare").count("Okonkwo") == 1


def test_its_server_gives_way_to_another_that_claude_code_runs(plugin, kiln, private_home):
    plugin.borrow_environment()
    memidx(kiln, "connect", "claude-code")
    assert not claude_plugin.has_other_server(kiln)  # The user has yet to approve it.
    write(kiln, {".claude/settings.json": '{"enabledMcpjsonServers": ["memidx"]}'})
    assert plugin.tools(kiln) == []
    for program, counts in ((sys.executable, True), ("/gone/memidx", False)):
        write(private_home, {".claude.json": json.dumps({"mcpServers": {"memidx": {"command": program}}})})
        assert claude_plugin.has_other_server(private_home) == counts


def test_a_projects_settings_switch_it_by_name(root, private_home):
    assert not claude_plugin.is_enabled(root)
    write(private_home, {".claude/settings.json": ENABLED})
    write(root, {".claude/settings.json": '{"enabledPlugins": {"other@x": true}}', ".claude/settings.local.json": "["})
    assert claude_plugin.is_enabled(root) and not claude_plugin.is_working(root)
    write(root, {".claude/settings.local.json": ENABLED.replace("true", "false")})
    assert not claude_plugin.is_enabled(root) and claude_plugin.is_enabled(None)


@pytest.mark.parametrize("was_set_up", [False, True])
def test_setup_leaves_claude_code_to_it_and_doctor_is_content(plugin, tmp_path, private_home, was_set_up):
    root, settings = project(tmp_path / "shop"), private_home / ".claude/settings.json"
    write(private_home, {".claude/settings.json": ENABLED})
    if was_set_up:
        memidx(None, "setup", "--yes")
        assert "memidx-hook" in settings.read_text()
    plugin.borrow_environment()
    memidx(None, "setup", "--yes")
    assert settings.read_text() == ENABLED and not (private_home / ".claude/skills/memidx").exists()
    assert plugin.recalls(root) and "The plugin is enabled" in str(memidx_json(root, "doctor"))
