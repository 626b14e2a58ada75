import json
import os
import signal
import socket

import pytest
from helpers import eventually, hook, memidx, memidx_json, memidx_process, payload, state
from helpers.hooks import hook_log, prompt, stop

from indexer import Workspace, places
from indexer.config.folders import state_folder
from indexer.hosts.server import ask
from indexer.storage.locks import is_locked
from indexer.wire import framed, receive, request


@pytest.fixture
def watcher(ws, root, monkeypatch):
    monkeypatch.delenv("MEMIDX_AUTOSTART")
    try:
        hook("codex", stdin=payload("codex", "SessionEnd", root))
        assert eventually(lambda: ask(root, "ping"))
        yield int((state_folder(root) / "watch.pid").read_text())
    finally:
        memidx(root, "watch", "--stop")


def test_a_hook_starts_a_watcher_which_then_answers(watcher, root):
    assert "Restic" in hook("claude-code", stdin=prompt(root))
    hook("claude-code", stdin=stop(root))
    assert hook("claude-code", stdin=prompt(root, turn="2")) == ""
    assert "Restic" in hook("codex", stdin=prompt(root, host="codex"))
    assert (state_folder(root) / places.SOCKET).stat().st_mode & 0o077 == state_folder(root).stat().st_mode & 0o077 == 0
    assert memidx_json(root, "watch", "--stop")["event"] == "stopped"
    assert memidx_json(root, "watch", "--stop")["event"] == "absent"


def exchange(root, message):
    with socket.socket(socket.AF_UNIX) as connection, places.SocketAddress(str(root)) as address:
        connection.settimeout(20)
        connection.connect(address)
        connection.sendall(message)
        return receive(connection)


def test_text_that_was_never_printed_is_sent_again(watcher, root):
    assert b"Restic" in exchange(root, request("claude-code", "", json.dumps(prompt(root)).encode()))
    hook("claude-code", stdin=stop(root))
    assert "Restic" in hook("claude-code", stdin=prompt(root)) and len(state(root)["turns"]) == 1


def test_only_a_newer_client_replaces_the_watcher(watcher, root):
    with pytest.raises(ConnectionError):
        exchange(root, framed(b"nonsense"))
    assert b"over 16 MB" in exchange(root, (1 << 30).to_bytes(4))
    assert exchange(root, framed(b"0.0.1\0codex\0\0{}")).startswith(b"declined") and ask(root, "ping")
    assert exchange(root, framed(b"999.0\0codex\0\0{}")) == b"outdated"
    assert eventually(lambda: not is_locked(state_folder(root) / places.WATCHER_LOCK))


def test_a_hung_watcher_is_bypassed_reported_and_stopped(watcher, root, private_home):
    os.kill(watcher, signal.SIGSTOP)
    hook("claude-code", stdin=prompt(root))
    assert (
        "did not answer" in hook_log(private_home)
        and "does not answer" in memidx_process(root, "doctor", code=1).stdout
    )
    memidx_process(root, "watch", "--stop")
    assert not Workspace(root).status().watcher


def test_an_idle_watcher_leaves(ws, root):
    assert "Stopped" in memidx_process(root, "watch", "--idle", "0.3").stdout
