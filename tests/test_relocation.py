"""A workspace's state follows its folder. A copy starts its own, and no other folder can claim it."""

import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from helpers import (
    FULL,
    MEMIDX,
    commit,
    eventually,
    everything_under,
    git,
    hook,
    memidx,
    memidx_json,
    read,
    run_hook,
    write,
)
from helpers.projects import FIRED, KILN, SERVICED, VAN, event, project, run_hooks, with_claudes_memory

from indexer import Workspace, places, whereabouts
from indexer.config.folders import state_folder
from indexer.hosts.server import ask

SETTINGS = ".claude/settings.local.json"


def commands_of(root):
    return [step.command for step in Workspace(root).undo_history()]


def test_a_move_keeps_the_history_and_a_copy_starts_its_own(tmp_path):
    Workspace(project(tmp_path / "a")).add("fact", "The landlord lives in Acacia Avenue.")
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    (tmp_path / "a").rename(tmp_path / "b")
    Workspace.init(tmp_path / "copy")
    assert commands_of(tmp_path / "copy") == [] and commands_of(tmp_path / "b") == ["add", "init"]
    Workspace(tmp_path / "b").undo()
    assert "Acacia" not in read(tmp_path / "b", FULL) and "Acacia" in read(tmp_path / "copy", FULL)


def test_forget_after_a_move_leaves_no_copy(tmp_path, private_home):
    before = Workspace(project(tmp_path / "above/a"))
    entry = before.add("fact", "The landlord lives in Acacia Avenue.")
    before.recall("does the landlord live in Acacia Avenue?")
    (tmp_path / "above").rename(tmp_path / "beyond")
    Workspace(tmp_path / "beyond/a").forget(entry.id)
    assert b"Acacia" not in everything_under(private_home)


def test_two_folders_that_swap_names_keep_their_own_states(tmp_path):
    Workspace(project(tmp_path / "a")).add("fact", "The glaze is celadon.")
    project(tmp_path / "b", VAN)
    for old, new in ("ac", "ba", "cb"):
        (tmp_path / old).rename(tmp_path / new)
    assert commands_of(tmp_path / "a") == ["init"] and commands_of(tmp_path / "b") == ["add", "init"]


def test_hooks_follow_a_move_even_when_another_project_takes_the_old_name(tmp_path):
    memidx(project(tmp_path / "a"), "connect", "claude-code")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    assert "cone 6" in run_hooks(event(moved, prompt=FIRED), moved / SETTINGS)
    memidx(project(tmp_path / "a", VAN), "connect", "claude-code")
    assert run_hooks(event(moved, prompt=SERVICED), moved / SETTINGS) == ""
    assert "out of date" in memidx(moved, "doctor").stdout
    assert "were mended" in memidx(moved, "init").stdout
    assert f"{tmp_path}/a".encode() not in everything_under(moved)
    memidx(moved, "disconnect", "claude-code")
    assert not (moved / ".claude").exists() and (tmp_path / "a" / SETTINGS).exists()


def test_a_skill_that_names_the_old_path_still_works(tmp_path):
    project(tmp_path / "a").rename(tmp_path / "b")
    assert "cone 6" in memidx(tmp_path / "a", "search", "kiln", cwd=tmp_path / "b").stdout


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_copys_hooks_never_reach_the_original(tmp_path, host):
    memidx(project(tmp_path / "a"), "connect", host)
    copy = shutil.copytree(tmp_path / "a", tmp_path / "copy")
    settings = copy / (SETTINGS if host == "claude-code" else ".codex/hooks.json")
    assert run_hooks(event(copy, prompt=FIRED), settings) == ""
    assert "is a copy" in run_hooks(event(copy, "SessionStart"), settings)
    write(copy, {FULL: VAN})
    memidx(copy, "init")
    assert "Oakmoor" in run_hooks(event(copy, prompt=SERVICED), settings)
    assert f"{tmp_path}/a".encode() not in everything_under(copy)
    memidx(copy, "disconnect", host)
    assert not settings.exists() and str(tmp_path).encode() not in everything_under(copy)


def test_a_hook_whose_memory_is_gone_says_so_until_that_is_used_again(tmp_path):
    (app := tmp_path / "app").mkdir()
    memidx(project(tmp_path / "notes"), "connect", "claude-code", "--project", app)
    moved = (tmp_path / "notes").rename(tmp_path / "moved")
    assert "is gone" in run_hooks(event(app, "SessionStart"), app / SETTINGS)
    memidx(moved, "init")
    assert "cone 6" in run_hooks(event(app, prompt=FIRED), app / SETTINGS) and str(moved) in read(app, SETTINGS)


def test_init_mends_the_hooks_of_a_folder_that_was_moved_before_it_had_a_record(tmp_path):
    memidx(project(tmp_path / "a"), "connect", "claude-code")
    (state_folder(tmp_path / "a") / whereabouts.FILE_NAME).unlink()
    moved = (tmp_path / "a").rename(tmp_path / "b")
    assert "is gone" in run_hooks(event(moved, "SessionStart"), moved / SETTINGS)
    memidx(moved, "init")
    assert "cone 6" in run_hooks(event(moved, prompt=FIRED), moved / SETTINGS)


@pytest.mark.parametrize("how", ["renamed first", "memory outside, without times"])
def test_no_kind_of_copy_stays_wired_to_the_original(tmp_path, how):
    original = tmp_path / "a"
    root = project(original) if how == "renamed first" else Workspace.init(with_claudes_memory(original)).path
    memidx(root, "connect", "claude-code")
    if how == "renamed first":
        original = original.rename(tmp_path / "b")
    assert "cone 6" in run_hooks(event(original, prompt=FIRED), original / SETTINGS)
    copy = shutil.copytree(original, tmp_path / "copy", copy_function=shutil.copyfile)
    assert run_hooks(event(copy, prompt=FIRED, session="other"), copy / SETTINGS) == ""
    if how != "renamed first":
        assert "is a copy" in memidx(root, "search", "kiln", cwd=copy).stderr
    memidx(None, "init", cwd=copy)
    assert read(copy, SETTINGS).count("memidx-hook") == read(copy, SETTINGS).count(f"-w {copy}") > 0


def test_a_hook_written_by_hand_keeps_the_memory_that_it_names(tmp_path):
    memidx(project(tmp_path / "app"), "connect", "claude-code")
    memidx(project(tmp_path / "app2", VAN), "connect", "claude-code")
    write(tmp_path / "other", {SETTINGS: read(tmp_path / "app", SETTINGS)})
    for folder in ("other", "app2"):
        assert "cone 6" in hook("claude-code", "-w", tmp_path / "app", stdin=event(tmp_path / folder, prompt=FIRED))


def test_another_repository_at_a_projects_path_does_not_get_its_memory(tmp_path):
    Workspace.init(with_claudes_memory(tmp_path / "app"))
    (tmp_path / "app").rename(tmp_path / "old")
    write(tmp_path / "app", {"README.md": "Theirs.\n"})
    commit(tmp_path / "app")
    assert run_hook("codex", stdin=event(tmp_path / "app", prompt=FIRED)) == {}
    assert memidx_json(None, "init", cwd=tmp_path / "app")["path"] == str(tmp_path / "app")
    assert "cone 6" in hook("codex", stdin=event(tmp_path / "old", prompt=FIRED))


def test_a_strangers_clone_at_an_adopted_path_gets_neither_trust_nor_history(tmp_path):
    write(tmp_path / "theirs", {"MEMORY.md": "# Memory\n", "memidx.toml": "version = 1\n", FULL: KILN})
    commit(tmp_path / "theirs")
    Workspace(project(tmp_path / "a", VAN)).add("fact", "The landlord lives in Acacia Avenue.")
    (tmp_path / "a").rename(tmp_path / "mine")
    git(tmp_path, "clone", "theirs", "a")
    assert run_hook("codex", stdin=event(tmp_path / "a", prompt=FIRED)) == {}
    assert "not the folder" in run_hook("codex", stdin=event(tmp_path / "a", "SessionStart"))["systemMessage"]
    Workspace.init(tmp_path / "a")
    assert commands_of(tmp_path / "a") == ["init"] and Workspace(tmp_path / "a").snapshots() == []
    assert commands_of(tmp_path / "mine") == ["add", "init"]


def test_a_new_clone_of_the_same_repository_at_the_same_path_goes_on(tmp_path):
    project(tmp_path / "origin")
    for _ in range(2):
        shutil.rmtree(tmp_path / "a", ignore_errors=True)
        git(tmp_path, "clone", "origin", "a")
        if not state_folder(tmp_path / "a").exists():
            Workspace.init(tmp_path / "a")
    assert "cone 6" in hook("codex", stdin=event(tmp_path / "a", prompt=FIRED))


def test_a_checkout_that_rewrites_every_file_is_no_other_folder(tmp_path):
    root = project(tmp_path / "a")
    git(root, "switch", "--orphan", "empty")
    git(root, "switch", "main")
    assert whereabouts.is_adopted(str(root))


def test_a_state_of_the_first_release_is_followed_once_it_has_been_used(tmp_path):
    memidx(project(tmp_path / "a"), "connect", "codex", "--project", tmp_path)
    (state_folder(tmp_path / "a") / whereabouts.FILE_NAME).unlink()
    assert Workspace.find(tmp_path).path == tmp_path / "a"
    (tmp_path / "a").rename(tmp_path / "b")
    assert commands_of(tmp_path / "b") == ["init"] and Workspace.find(tmp_path).path == tmp_path / "b"


def test_init_takes_up_a_move_to_another_disk(tmp_path):
    other_disk = Path("/dev/shm")
    if not other_disk.is_dir() or other_disk.stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("There is no second file system.")
    Workspace(project(tmp_path / "a")).add("fact", "The glaze is celadon.")
    with TemporaryDirectory(dir=other_disk) as folder:
        moved = Path(shutil.move(tmp_path / "a", folder))
        assert not whereabouts.is_adopted(str(moved))
        Workspace.init(moved)
        assert commands_of(moved) == ["add", "init"]


def test_a_folder_with_two_paths_has_one_state(tmp_path):
    """As with another letter case on a disk that ignores case, which a second mount stands in for."""
    project(tmp_path / "a")
    (tmp_path / "A").mkdir()
    unshare = ["unshare", "--mount", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("Nothing can be mounted here.")
    script = ["sh", "-c", 'mount --bind a A && exec "$@"', "-", *MEMIDX, "-w", "A", "status", "--json"]
    assert json.loads(subprocess.check_output([*unshare, *script], cwd=tmp_path))["path"] == str(tmp_path / "a")


def test_a_renamed_project_keeps_claude_codes_memory_and_doctor_says_what_is_left(tmp_path, private_home):
    memory = with_claudes_memory(tmp_path / "app")
    memidx(None, "setup", "--yes")
    renamed = (tmp_path / "app").rename(tmp_path / "shop")
    assert "cone 6" in hook("claude-code", stdin=event(renamed, prompt=FIRED))
    new_place = Path(places.claude_memory_of(str(renamed)))
    assert f"Rename {memory} to {new_place}" in memidx(None, "doctor", cwd=renamed, code=1).stdout
    memory.parent.rename(new_place.parent)
    assert memidx_json(None, "doctor", cwd=renamed)["ok"] and commands_of(new_place) == ["init"]


def test_openclaws_plugin_stays_where_its_settings_name_it(tmp_path, private_home):
    memidx(project(tmp_path / "a"), "connect", "openclaw")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    Workspace(moved)

    def plugins():
        return json.loads(read(private_home, ".openclaw/openclaw.json"))["plugins"]["load"]["paths"]

    assert Path(*plugins(), "index.js").exists()
    memidx(moved, "connect", "openclaw")
    assert plugins() == [str(state_folder(moved) / "openclaw-plugin")]
    memidx(moved, "disconnect", "openclaw")
    assert not list(private_home.rglob("index.js"))


def test_the_watcher_of_the_old_path_gives_way(tmp_path, monkeypatch):
    root = project(tmp_path / "a")
    monkeypatch.delenv("MEMIDX_AUTOSTART")
    try:
        hook("codex", stdin=event(root, "SessionStart"))
        assert eventually(lambda: ask(root, "ping"))
        root = root.rename(tmp_path / "b")
        assert "cone 6" in hook("codex", stdin=event(root, prompt=FIRED))
        write(root, {FULL: KILN + VAN})
        assert eventually(lambda: "Van" in read(root)) and not (tmp_path / "a").exists()
    finally:
        memidx(root, "watch", "--stop")


def test_projects_lists_every_memory_and_prunes_only_what_is_gone(tmp_path, private_home, days_pass):
    memory = with_claudes_memory(tmp_path / "app")
    Workspace.init(memory).recall(FIRED)
    project(tmp_path / "idle")
    Workspace(project(tmp_path / "lost")).add("fact", "The landlord lives in Acacia Avenue.")
    shutil.rmtree(tmp_path / "lost")
    days_pass(8)
    used, idle, lost = memidx_json(None, "projects")["projects"]
    assert (used["projects"], used["topics"], used["review_due"]) == ([str(tmp_path / "app")], 1, True)
    assert used["last_used"] and idle["last_used"] is None and idle["bytes"] > len(KILN) and "gone" in lost["problem"]
    assert "no memory is gone" in memidx(None, "projects", "--prune", tmp_path / "idle", code=1).stderr
    assert "a review is due" in memidx(None, "projects").stdout
    assert memidx_json(None, "projects", "--prune", tmp_path / "lost")["pruned"] == [str(tmp_path / "lost")]
    assert b"Acacia" not in everything_under(private_home) and commands_of(tmp_path / "idle") == ["init"]
