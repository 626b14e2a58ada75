"""The Claude Code plugin, started as its manifest says, with a stand-in for its packages."""

import asyncio
import fcntl
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from helpers import PROJECT, read, write
from helpers.projects import FIRED, event, project
from indexer.version import __version__

MANIFEST = json.loads(read(PROJECT, ".claude-plugin/plugin.json"))
HOOKS = json.loads(read(PROJECT, MANIFEST["hooks"]))["hooks"]
SERVER = json.loads(read(PROJECT, MANIFEST["mcpServers"]))["mcpServers"]["memidx"]
ENABLED = '{"enabledPlugins": {"memidx@memidx": true}}'
# Stands in for hatchling. It waits while there is a file named `hold`, so that a test can look at a build under way.
BACKEND = """import os, shutil, time
def build_wheel(folder, *arguments, **options):
    print(os.getpgid(0), file=open("builds", "a"), flush=True)
    while os.path.exists("hold"):
        time.sleep(0.05)
    return os.path.basename(shutil.copy("stand_in-1-py3-none-any.whl", folder))
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
WHEEL = {  # It leads to this checkout and to the packages that the tests run with.
    "stand_in.pth": f"{PROJECT}\n{sysconfig.get_path('purelib')}\n",
    "stand_in-1.data/scripts/memidx-hook": read(PROJECT, "indexer/memidx-hook"),
    "stand_in-1.dist-info/entry_points.txt": "[console_scripts]\nmemidx = indexer.__main__:run\n",
    "stand_in-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: stand_in\nVersion: 1\nProvides-Extra: mcp\n",
    "stand_in-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "stand_in-1.dist-info/RECORD": "",
}


class Plugin:
    def __init__(self, folder):
        self.root, self.programs = folder / "the user's plugin", folder / "programs"
        self.data = Path.home() / ".claude/plugins/data/memidx-memidx"
        for name in (".claude-plugin", "templates/claude-plugin"):
            shutil.copytree(PROJECT / name, self.root / name)
        write(self.root, {"backend.py": BACKEND, "pyproject.toml": PYPROJECT})
        with zipfile.ZipFile(self.root / "stand_in-1-py3-none-any.whl", "w") as wheel:
            for name, text in WHEEL.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o100755 << 16
                wheel.writestr(entry, text)
        self.programs.mkdir()
        for name in ("cat", "git", "mkdir", "mv", "rm", "sed"):
            (self.programs / name).symlink_to(shutil.which(name))
        (self.programs / "python3").symlink_to(os.path.realpath(sys.executable))
        self.variables = {"HOME": str(Path.home()), "PATH": f".:{self.programs}", "PYTHONPATH": "."}
        self.variables |= {"CLAUDE_PLUGIN_DATA": str(self.data), "MEMIDX_AUTOSTART": "0", "PIP_NO_INDEX": "1"}

    def command(self, entry):
        return [entry["command"], *(word.replace("${CLAUDE_PLUGIN_ROOT}", str(self.root)) for word in entry["args"])]

    def run(self, command, folder, stdin=""):
        options = {"cwd": folder, "env": self.variables, "capture_output": True, "text": True, "timeout": 120}
        done = subprocess.run(command, input=stdin, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def hook(self, folder, name, **fields):
        command = self.command(HOOKS[name][0]["hooks"][0])
        return json.loads(self.run(command, folder, json.dumps(event(folder, name, **fields))) or "{}")

    def notice(self, folder, name="Stop", **fields):
        return self.hook(folder, name, **fields).get("systemMessage", "")

    def recalls(self, folder):
        return "cone 6" in str(self.hook(folder, "UserPromptSubmit", prompt=FIRED, session=os.urandom(4).hex()))

    def build(self):
        return self.run([*self.command(SERVER)[:-1], "build"], self.root)

    def builds(self):
        """The process group of each build so far."""
        return read(self.root, "builds").split()

    def is_idle(self):
        with open(self.data / "build.lock") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    def tools(self, folder):
        from mcp import Client, StdioServerParameters

        program, *words = self.command(SERVER)

        async def listed():
            server = StdioServerParameters(command=program, args=words, env=self.variables, cwd=folder)
            async with Client(server) as client:
                return [tool.name for tool in (await client.list_tools()).tools]

        return asyncio.run(listed())

    def borrow_environment(self):
        """Quicker than a build, for tests of what comes after it."""
        python = f'#!/bin/sh\nexec {sys.executable} "$@"\n'
        hook = read(PROJECT, "indexer/memidx-hook")
        write(self.data, {"env/bin/python": python, "env/bin/memidx-hook": hook, "env/version": f"{__version__}\n"})
        (self.data / "env/bin/python").chmod(0o755)


@pytest.fixture
def plugin(tmp_path):
    plugin = Plugin(tmp_path)
    yield plugin
    (plugin.root / "hold").unlink(missing_ok=True)


@pytest.fixture
def kiln(tmp_path):
    """A project with programs and packages of the names that the plugin uses, none of which may be run."""
    folder, ran = project(tmp_path / "kiln"), tmp_path / "ran"
    for name in ("python3", "mkdir", "cat", "sed"):
        write(folder, {name: f"#!/bin/sh\n: >{ran}\n"})
        (folder / name).chmod(0o755)
    write(folder, {f"{name}/__init__.py": f"open({str(ran)!r}, 'w')\n" for name in ("indexer", "venv", "pip")})
    yield folder
    assert not ran.exists()
