import json
import os
import shutil
import signal
import subprocess
import threading
import time
from itertools import count

import pytest
from helpers import (
    FIVE_TOPICS,
    FULL,
    MEMIDX,
    PROJECT,
    append,
    commit,
    edit,
    eventually,
    everything_under,
    fits_budget,
    git,
    hook,
    memidx_process,
    obey_permissions,
    read,
    sections,
    write,
)
from helpers.evidence import CONFIG, stale_types
from helpers.hooks import prompt

from indexer import Workspace
from indexer.config.folders import state_folder
from indexer.hosts.server import ask


class Running:
    def __init__(self, root):
        command = [*MEMIDX, "-w", str(root), "watch", "--json"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=obey_permissions)
        self.root, self.events, self.probes = root, [], count()
        self.reader = threading.Thread(target=lambda: self.events.extend(map(json.loads, self.process.stdout)))
        self.reader.start()

    def details(self, kind):
        return [event["detail"] for event in self.events if event["event"] == kind]

    def wait_for_a_round(self):
        """Returns once the watcher has begun and finished a sync since this call.

        It names an unreadable note at the end of a sync, and lists it nowhere. The sync that names the first such note
        may have begun before the call, so there is a second.
        """
        for _ in range(2):
            probe = self.root / f"memory/probe-{next(self.probes)}.md"
            probe.touch(0)
            assert eventually(lambda name=probe.name: any(name in warning for warning in self.details("warning")))
            probe.unlink()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        code = self.process.wait(20)
        self.reader.join()
        return code


@pytest.fixture
def watcher(ws, root):
    commit(root)
    running = Running(root)
    try:
        assert eventually(lambda: running.details("watching"))
        yield running
        assert not any("Unexpected" in warning for warning in running.details("warning"))
    finally:
        running.stop(signal.SIGKILL)


def test_one_edit_makes_one_rewrite_and_then_quiet(watcher, root):
    edit(root, FULL, "Restic", "Kopia")
    assert eventually(lambda: "Kopia" in read(root))
    watcher.wait_for_a_round()
    assert watcher.details("wrote") == ["MEMORY.md"]


def test_saves_by_rename_are_never_rewritten_and_the_last_is_indexed(watcher, root):
    for n in range(5):
        write(root, {"memory/.save": FIVE_TOPICS.replace("Restic", f"Kopia{n}")})
        os.replace(root / "memory/.save", root / FULL)
        saved = (root / FULL).stat()
        time.sleep(0.05)
    assert eventually(lambda: "Kopia4" in read(root))
    watcher.wait_for_a_round()
    assert (root / FULL).stat().st_ctime_ns == saved.st_ctime_ns and FULL not in watcher.details("wrote")


def test_it_follows_a_replaced_folder_and_outlives_bad_files(watcher, root):
    shutil.rmtree(root / "memory")
    write(root, {FULL: FIVE_TOPICS, "memory/locked.md": "x"})
    (root / "memory/locked.md").chmod(0)
    (root / "memory/dangling.md").symlink_to("nowhere.md")
    assert eventually(
        lambda: len([w for w in watcher.details("warning") if "locked.md" in w or "dangling.md" in w]) == 2
    )
    write(root, {"memory/new/🌿.md": "# Mint\n\nWater it.\n"})
    assert eventually(lambda: "[Mint]" in read(root))


def test_it_waits_out_a_broken_settings_file(watcher, root):
    append(root, "memidx.toml", "exclude = [\n")
    assert eventually(lambda: watcher.details("warning"))
    edit(root, FULL, "Restic", "Kopia")
    append(root, "memidx.toml", "]\n")
    assert eventually(lambda: "Kopia" in read(root))


def test_checkouts_stay_clean_and_a_merge_is_left_alone(watcher, root):
    write(root, {".git/info/attributes": "MEMORY.md merge=text\n"})
    for branch, word in (("left", "Kopia"), ("right", "Borg")):
        git(root, "checkout", "-q", "-b", branch, "main")
        edit(root, FULL, "Restic", word)
        assert eventually(lambda word=word: word in read(root))
        commit(root)
    git(root, "checkout", "-q", "left")
    watcher.wait_for_a_round()
    assert git(root, "status", "--porcelain") == ""
    git(root, "merge", "right", check=False)
    watcher.wait_for_a_round()
    assert "<<<<<<<" in read(root)
    commit(root)
    assert eventually(lambda: "<<<<<<<" not in read(root))


def test_it_moves_text_only_from_a_crowded_quiet_file_and_never_redoes_an_undo(watcher, ws, root):
    append(root, "MEMORY.md", "\n" + sections(60))
    watcher.wait_for_a_round()
    assert "widget" not in read(root, FULL)
    for name in ("MEMORY.md", FULL):
        os.utime(root / name, (0, 0))
    assert eventually(lambda: fits_budget(root))
    ws.undo()
    watcher.wait_for_a_round()
    for name in ("MEMORY.md", FULL):
        os.utime(root / name, (0, 0))
    watcher.wait_for_a_round()
    assert sections(60) in read(root) and read(root, FULL) == FIVE_TOPICS


def test_it_leaves_when_init_is_undone(watcher, ws, root):
    ws.undo()
    assert watcher.process.wait(20) == 0 and "memidx" not in read(root)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_only_one_watcher_runs_and_status_knows_when_it_has_gone(watcher, ws, root, how):
    assert "already running" in memidx_process(root, "watch", code=75).stderr
    assert ws.status().watcher and ws.sync().in_sync
    append(root, FULL, "\n## Last\n\nquokka\n")
    assert watcher.stop(how) == (-9 if how == signal.SIGKILL else 0)
    assert not ws.status().watcher and ws.search("quokka")


def test_the_watcher_renews_local_evidence(ws, root, days_pass):
    write(root, {"api.toml": CONFIG})
    ws.verify(ws.stage("evidence", "The port is 8080", rests_on="api.toml", kind="news").id)
    stop = threading.Event()
    watcher = threading.Thread(target=Workspace(root).watch, args=(stop,))
    watcher.start()
    try:
        for _ in range(2):
            days_pass(4)
            assert eventually(lambda: not stale_types(ws))
    finally:
        stop.set()
        watcher.join()


def test_a_stash_can_be_popped(watcher, root):
    write(root, {"memory/mint.md": "# Mint\n\nWater it.\n"})
    assert eventually(lambda: "Mint" in read(root))
    git(root, "stash")
    assert eventually(lambda: any("git stash pop" in warning for warning in watcher.details("warning")))
    append(root, FULL, sections(20))
    assert eventually(lambda: b"widget19" in everything_under(state_folder(root) / "copies"))
    git(root, "stash", "pop")
    write(root, {"memory/sage.md": "# Sage\n\nPrune it.\n"})
    assert eventually(lambda: "Mint" in read(root) and "Sage" in read(root))


def test_it_leaves_when_its_state_folder_is_deleted_and_spares_its_successor(watcher, root):
    watcher.process.send_signal(signal.SIGSTOP)
    shutil.rmtree(state_folder(root))
    successor = Running(root)
    try:
        assert eventually(lambda: successor.details("watching"))
        watcher.process.send_signal(signal.SIGCONT)
        assert watcher.process.wait(20) == 0 and ask(root, "ping")
    finally:
        successor.stop()


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_it_gives_way_when_its_install_is_gone(ws, root, tmp_path, monkeypatch, fate):
    installed = tmp_path / "install"
    for name in ("indexer", "templates"):
        shutil.copytree(PROJECT / name, installed / name)
    with monkeypatch.context() as patch:
        patch.chdir(installed)
        running = Running(root)
    try:
        assert eventually(lambda: running.details("watching"))
        if fate == "deleted":
            shutil.rmtree(installed)
        else:
            os.replace(shutil.copy(installed / "indexer/version.py", tmp_path), installed / "indexer/version.py")
        assert "Restic" in hook("claude-code", stdin=prompt(root))
        assert running.process.wait(20) == 0
    finally:
        running.stop(signal.SIGKILL)
