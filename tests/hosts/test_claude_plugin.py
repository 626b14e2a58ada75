"""The Claude Code plugin, started as its manifest says. tests/real_hosts builds it from the real packages."""

import asyncio
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import PROJECT, edit, eventually, memidx, memidx_json, read, write
from helpers.projects import FIRED, event, personal, project

from indexer.adapters import claude_plugin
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


def test_sessions_that_start_together_build_once_and_wait_for_nothing(plugin, kiln, private_home):
    write(plugin.root, {"hold": ""})
    plugin.variables["CLAUDE_ENV_FILE"] = str(private_home / "env.sh")
    with ThreadPoolExecutor(4) as pool:
        notices = list(pool.map(lambda _: plugin.notice(kiln, "SessionStart", source="startup"), range(4)))
    assert "".join(notices).count("in the background") == 1
    assert eventually(plugin.builds, 120)
    assert plugin.hook(kiln, "UserPromptSubmit", prompt=FIRED) == {} and plugin.tools(kiln) == []

    (plugin.root / "hold").unlink()
    assert "is installed" in plugin.build() and len(plugin.builds()) == 1
    assert plugin.recalls(kiln) and "search" in plugin.tools(kiln) and plugin.notice(kiln) == ""
    assert "cone 6" in plugin.run(["/bin/sh", "-c", ". ~/env.sh && memidx search kiln"], kiln)


def test_an_update_keeps_recall_and_the_paths_that_connect_wrote(plugin, kiln):
    plugin.build()
    plugin.run([plugin.data / "bin/memidx", "connect", "codex"], kiln)
    edit(plugin.root, ".claude-plugin/plugin.json", __version__, "99.0")
    write(plugin.root, {"hold": ""})
    assert "[Kiln]" in str(plugin.hook(kiln, "SessionStart", source="startup"))
    assert "updating to 99.0" in plugin.notice(kiln) and plugin.recalls(kiln)
    (plugin.root / "hold").unlink()
    assert "99.0 is installed" in plugin.build() and len(plugin.builds()) == 2
    command = json.loads(read(kiln, ".codex/hooks.json"))["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    assert "cone 6" in plugin.run(["/bin/sh", "-c", command], plugin.root, json.dumps(event(kiln, prompt=FIRED)))


def test_an_interrupted_build_is_told_and_begun_again(plugin, kiln):
    write(plugin.root, {"hold": ""})
    assert "in the background" in plugin.notice(kiln, "UserPromptSubmit", prompt=FIRED)
    assert eventually(plugin.builds, 120) and int(plugin.builds()[0]) != os.getpgid(0)
    os.killpg(int(plugin.builds()[0]), signal.SIGKILL)
    assert eventually(plugin.is_idle)
    told = plugin.notice(kiln, "UserPromptSubmit", prompt=FIRED)
    assert eventually(lambda: len(plugin.builds()) == 2, 120)
    assert (told + plugin.notice(kiln) + plugin.notice(kiln)).count("interrupted") == 1
    (plugin.root / "hold").unlink()
    assert "is installed" in plugin.build() and plugin.recalls(kiln)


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


def test_packages_that_cannot_be_had_are_told_once_and_the_next_session_tries_again(plugin, kiln, private_home):
    write(private_home, {".claude/settings.json": ENABLED})
    edit(plugin.root, "pyproject.toml", "[]", '["hatchling"]')
    plugin.notice(kiln, "SessionStart", source="startup")
    assert eventually(lambda: "Check the network" in plugin.notice(kiln), 120)
    assert "Check the network" in plugin.build() and plugin.notice(kiln) == ""
    assert "Check the network" in memidx(kiln, "doctor", code=1).stdout
    write(plugin.root, {"pyproject.toml": PYPROJECT})
    assert plugin.notice(kiln, "SessionStart", source="startup") == ""
    assert eventually(lambda: plugin.recalls(kiln), 120) and eventually(plugin.is_idle)
    assert memidx_json(kiln, "doctor")["ok"]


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
