"""The Claude Code plugin builds its environment. tests/real_hosts does so from the real packages."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

from helpers import edit, eventually, memidx, memidx_json, read, write
from helpers.plugin import ENABLED, PYPROJECT
from helpers.projects import FIRED, event

from indexer.version import __version__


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
