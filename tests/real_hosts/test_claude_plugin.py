"""The real Claude Code installs the plugin from a copy of this repository. Run by `make test-hosts`."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from helpers import PROJECT, commit, edit, eventually, git, memidx_process, read
from helpers.projects import FIRED, personal, with_claudes_memory
from real_hosts.mock_model import ToolCall
from real_hosts.test_real_hosts import INSTALL, claude_variables, finish, model, start  # noqa: F401

from indexer.version import __version__

WHEELS = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(PROJECT / ".venv/wheels")}
SEARCH = "mcp__plugin_memidx_memidx__search"


@pytest.fixture
def marketplace(tmp_path, start):  # noqa: F811
    folder = tmp_path / "marketplace"
    for name in git(PROJECT, "ls-files", "-zco", "--exclude-standard", ":!tests").split("\0"):
        if (PROJECT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, folder / name)
    commit(folder)
    for words in (["validate", folder], ["marketplace", "add", folder], ["install", "memidx@memidx"]):
        finish(start("claude", "plugin", *words))
    return folder


def test_the_plugin(marketplace, root, private_home, model, start):  # noqa: F811
    data = private_home / ".claude/plugins/data/memidx-memidx"
    (private_home / "bin").mkdir()
    (private_home / "bin/python3").symlink_to(os.path.realpath(sys.executable))  # The wheels are for this one.
    variables = {**claude_variables(model), **WHEELS, "PATH": f"{private_home}/bin:{INSTALL}/node/bin:/usr/bin:/bin"}

    def session(prompt, *arguments):
        """Returns what Claude Code printed, and its last request."""
        model.requests.clear()
        words = ["-p", prompt, "--output-format", "stream-json", "--verbose", *arguments]
        with start("claude", *words, **variables) as process:
            printed = process.communicate(timeout=300)[0]
        assert process.returncode == 0, printed
        opening = next(line for line in map(json.loads, printed.splitlines()) if line.get("subtype") == "init")
        assert {server["status"] for server in opening["mcp_servers"]} == {"connected"}
        return printed, max(model.requests, key=len)

    with_claudes_memory(root)
    printed, request = session(FIRED)
    assert "installing itself in the background" in printed and "cone 6" not in request and SEARCH not in request
    assert not (data / "env").exists(), "the session waited for the build"
    assert eventually(lambda: (data / "env/version").exists(), 600), read(data, "build.log")

    model.play(ToolCall("Bash", {"command": "memidx init"}))
    printed, request = session("/memidx:setup", "--allowedTools", "Bash")
    assert f"{data}/bin/memidx" in request and "in the background" not in printed
    personal("My dentist is Dr Okonkwo in Leeds.")
    model.play(ToolCall(SEARCH, {"query": "dentist"}))
    request = session(FIRED, "--allowedTools", SEARCH)[1]
    assert request.count("cone 6") == 1 and "Okonkwo" in request
    assert "memidx:memidx-cues" in request and "memidx:setup" not in request

    # What a user has who ran `setup` before they installed the plugin.
    finish(start("claude", "plugin", "disable", "memidx@memidx"))
    memidx_process(None, "setup", "--yes")
    finish(start("claude", "plugin", "enable", "memidx@memidx"))
    request = session(FIRED)[1]
    assert request.count("cone 6") == 1 and "mcp__memidx__search" in request and SEARCH not in request
    assert session("who is my dentist?")[1].count("Okonkwo") == 1
    memidx_process(None, "setup", "--undo", "--yes")

    edit(marketplace, ".claude-plugin/plugin.json", __version__, "99.0.0")
    finish(start("claude", "plugin", "update", "memidx@memidx"))
    assert session(FIRED)[1].count("cone 6") == 1
    assert eventually(lambda: read(data, "env/version") == "99.0.0\n", 600), read(data, "build.log")
    assert session(FIRED)[1].count("cone 6") == 1
    subprocess.run([data / "env/bin/memidx", "--version"], check=True)
