"""The manual says what there is, and its commands work."""

import dataclasses
import os
import re
import shutil
import subprocess
import sys

import click
import pytest
from helpers import PROJECT, memidx, read, write
from helpers.work import Session
from releases import record

from indexer import Workspace, cli
from indexer.config.settings import OWN_SETTINGS, Settings
from indexer.notes.links import slug

PAGES = ["README.md", "CONTRIBUTING.md", *(f"docs/{path.name}" for path in sorted(PROJECT.glob("docs/*.md")))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", read(PROJECT, page))


def test_the_readmes_commands_run(private_home):
    write(private_home, {"my-agent/MEMORY.md": "# Memory\n\n## Ollama\n\nOllama listens on port 11434.\n"})
    lines = [line for block in blocks("README.md", "sh") for line in block.splitlines() if line]
    # `make test` is what runs this, `make demo` is played below, and `make test-install` installs.
    setting_up = [line for line in lines if line.startswith(("make ", "pipx "))]
    for line in setting_up:
        assert line.startswith("pipx install") or f"\n{line.split()[1]}:" in read(PROJECT, "Makefile")
    script = "\n".join(line for line in lines if line not in setting_up)
    script = script.replace("memidx setup ", "echo y | memidx setup ")
    # `setup` and `cues write` must find a stand-in, and never the agent that this machine may have.
    write(private_home, {"bin/claude": '#!/bin/sh\ngrep -o \'^{"id": "[^"]*"\' | sed \'s/$/, "cues": ["llm"]}/\'\n'})
    (private_home / "bin/claude").chmod(0o755)
    path = os.pathsep.join([str(private_home / "bin"), os.path.dirname(sys.executable), os.defpath])
    printed = subprocess.check_output(["sh", "-e"], input=script, env={**os.environ, "PATH": path}, encoding="utf-8")
    assert script.count("\nmemidx ") >= 6 and "server is in Frankfurt" in printed and "Added: " in printed


def test_the_readmes_python_runs(root, monkeypatch, capsys):
    example = ["MEMORY.md", "memidx.toml", "memory/MEMORY_FULL.md"]
    write(root, {name: read(PROJECT, name) for name in example})
    monkeypatch.chdir(root)
    (code,) = blocks("README.md", "python")
    exec(code, {})
    assert "11434" in capsys.readouterr().out
    assert blocks("README.md", "markdown")[0] in read(PROJECT)


def test_the_example_workspace_is_in_sync_and_the_demo_plays():
    assert Workspace(PROJECT).sync(check=True).in_sync
    played = subprocess.check_output([sys.executable, PROJECT / "docs/demo.py"], encoding="utf-8")
    assert "> - The timeout is 30 seconds" in played and "$ memidx topic\nOllama fallback\n" in played


def test_every_command_and_flag_is_documented():
    manual = read(PROJECT, "docs/commands.md")
    rows = [row for row in manual.split("\n") if row.startswith("|")]
    everywhere = "\n".join(line for line in manual.split("\n") if not line.startswith("|"))
    for name, command in cli.memidx.commands.items():
        assert f"memidx {name}" in command.help.partition("Example:")[2]
        inner = command.commands.items() if isinstance(command, click.Group) else [("", command)]
        for words, own in ((f"{name} {word}".strip(), own) for word, own in inner):
            described = "\n".join(row for row in rows if re.search(f"`{words}[ `]", row.split(" | ")[0]))
            assert described, words
            described += everywhere
            if name == "stage":
                described += manual.partition("| `stage` takes")[2]
            flags = [one.opts for one in own.params if isinstance(one, click.Option)]
            assert [opts for opts in flags if not any(re.search(f"{flag}\\b", described) for flag in opts)] == [], words


def test_every_setting_variable_call_and_tool_is_documented(ws, root):
    source = "".join(path.read_text("utf-8") for path in PROJECT.glob("indexer/**/*.py"))
    names = [
        *(field.name for field in dataclasses.fields(Settings)),
        *OWN_SETTINGS,
        *re.findall(r"MEMIDX_[A-Z_]+", source),
    ]
    assert [name for name in names if f"`{name}`" not in read(PROJECT, "docs/settings.md")] == []
    commands, hosts = read(PROJECT, "docs/commands.md"), read(PROJECT, "docs/hosts.md")
    for line in record.surface(root):
        if call := re.fullmatch(r"Workspace\.([a-z]\w*)(?:\((\w+).*)?", line):
            assert re.search(
                rf"(?:ws|Workspace)\.{call[1]}\b[^`]*{call[2] or ''}" if call[2] != "progress" else "progress", commands
            ), line
        elif line.startswith("mcp "):
            assert re.search(r"\| [^|]*`{}`.*".format("`.*`".join(line.split()[1:])), hosts), line


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = re.sub(r"(?ms)^```.*?^```", "", read(PROJECT, page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = (PROJECT / page).parent / path if path else PROJECT / page
        assert target.exists(), path
        assert not anchor or anchor in map(slug, re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))), anchor
    assert page == "README.md" or f"]({page})" in read(PROJECT, "README.md")


def test_the_two_agents_example_runs():
    played = subprocess.check_output([sys.executable, PROJECT / "docs/two_agents.py"], text=True)
    assert (
        played.count("from: tool") == played.count("from: l2") == 1 and "(claim, likely, STALE: it rests on" in played
    )


def test_help_has_the_everyday_commands_and_one_more_step_has_all():
    short, whole = (
        set(re.findall(r"(?m)^  ([a-z]+) {2}", memidx(None, flag).stdout)) for flag in ("--help", "--help-all")
    )
    assert {"setup", "why"} < short and len(short) <= 10 and whole == set(cli.memidx.commands)
    assert "--help-all" in memidx(None, "--help").stdout


def test_the_readmes_transcript_is_what_the_example_gives(root):
    write(root, {name: read(PROJECT, name) for name in ("MEMORY.md", "memidx.toml")})
    shutil.copytree(PROJECT / "memory", root / "memory")
    memidx(root, "init")
    session = Session(Workspace(root))
    session.start()
    session.event("UserPromptSubmit", prompt="which port does ollama use?")
    session.event("Stop", last_assistant_message="Ollama runs on the mini PC under the counter, on port 11434.")
    assert blocks("README.md", "console") == [f"$ memidx why\n{memidx(root, 'why').stdout}"]
