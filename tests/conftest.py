import compileall
import gc
import os
import signal
import sys

import pytest
from helpers import FIVE_TOPICS, PROJECT, write
from helpers.plugin import kiln, plugin  # noqa: F401 (fixtures)
from helpers.stores import unlisted_files

from indexer import Workspace, clock


def pytest_configure(config):
    # A run that a shell put in the background ignores Ctrl-C, and so would each process that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Under PYTHONDONTWRITEBYTECODE, each process that a test starts would spend half its time compiling.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(PROJECT / "indexer", quiet=2)


def pytest_collection_finish():
    gc.freeze()  # What is loaded by now lasts for the whole run, so the collector need not search it again and again.


@pytest.fixture(scope="session")
def path_without_hosts(tmp_path_factory):
    """A PATH with our commands and every other program but the agent hosts, which `setup` and `cues write` look for."""
    folder = tmp_path_factory.mktemp("programs")
    for source in filter(os.path.isdir, os.get_exec_path()):
        for name in set(os.listdir(source)) - {"claude", "codex", "gemini", "openclaw", "hermes", *os.listdir(folder)}:
            (folder / name).symlink_to(os.path.abspath(os.path.join(source, name)))
    return f"{os.path.dirname(sys.executable)}{os.pathsep}{folder}"


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch, path_without_hosts):
    """No test, nor any process that it starts, can reach the real home folder or git's real settings."""
    home = tmp_path_factory.mktemp("home")
    of_hosts = ("CLAUDE", "CODEX", "GEMINI", "OPENCLAW", "HERMES", "TERMINAL_CWD")
    for name in [name for name in os.environ if name.startswith(("XDG_", "GIT_", "MEMIDX_", *of_hosts))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", path_without_hosts)
    for name in ("LC_ALL", "LC_MESSAGES", "LANG"):
        if os.environ.get(name, "").startswith("zh"):
            monkeypatch.setenv(name, "C.UTF-8")
    monkeypatch.setenv("MEMIDX_AUTOSTART", "0")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    yield home
    assert unlisted_files(home) == [], "`forget` would miss these. Add them to indexer/forget/stores.py."


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "workspace"
    folder.mkdir()
    return folder


@pytest.fixture
def adopt(root):
    def adopt(files, **options):
        write(root, files)
        return Workspace.init(root, **options)

    return adopt


@pytest.fixture
def ws(adopt):
    return adopt({"MEMORY.md": "# Memory\n\n- The shop opens at nine.\n", "memory/MEMORY_FULL.md": FIVE_TOPICS})


@pytest.fixture
def days_pass(monkeypatch):
    def days_pass(days):
        later = clock.now() + days * 86400
        monkeypatch.setattr(clock, "now", lambda: later)

    return days_pass
