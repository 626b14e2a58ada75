import json
import sys

import pytest
import yaml
from helpers import FULL, PROJECT, edit, memidx, memidx_json, memidx_process, read, sections, state, tree, write

from indexer import cli, workspace_files
from indexer.config.folders import state_folder
from indexer.storage.locks import locked

HIT = {"id", "topic", "path", "start_line", "end_line", "text", "score"}


def test_init_says_what_moves_why_and_what_it_saves(root):
    write(root, {"MEMORY.md": "# M\n\n" + sections(200)})
    foretold = memidx_process(None, "init", "--dry-run", cwd=root).stdout
    assert "Would move" in foretold and "over its allowance" in foretold and set(tree(root)) == {"MEMORY.md"}
    done = memidx_process(None, "init", cwd=root).stdout
    assert "801 kept, 801 searchable" in done and "with Claude Code alone" in done
    assert "nothing changed" in memidx_process(None, "init", cwd=root / "memory").stdout


def test_the_commands_of_a_turn_print_json(ws, root):
    assert set(memidx_json(root, "search", "restic", "-n", "1")["hits"][0]) >= HIT
    piped = memidx_process(root, "recall", "--json", "-", "--session", "a", stdin="高山烏龍什麼時候訂貨？")
    result = json.loads(piped.stdout)
    assert {"text", "tokens", "topic"} <= set(result) and set(result["blocks"][0]) >= HIT | {"reason", "stale"}
    assert memidx_json(root, "observe", "- Restic copies the database.", "--session", "a")["hits"] == ["Backups"]
    memidx(root, "show", "Greenhouse")
    assert state(root)["turns"][-1]["sections_hit"] == ["茶葉進貨", "Backups", "Greenhouse"]
    status = memidx_json(root, "status")
    assert [status[key] for key in ("in_sync", "watcher", "topics", "blocks")] == [True, False, 6, 6]


def test_topic_bootstrap_and_status(ws, root):
    memidx(root, "topic", "task", "board", "--summary", "Moving [bold]cards.")
    assert memidx(root, "topic").stdout == "Task board\nMoving [bold]cards.\n"
    started = memidx(root, "bootstrap").stdout
    assert "[Backups](" in started and started.endswith("Current topic: Task board\nSummary: Moving [bold]cards.\n")
    assert "matches the message" in memidx(root, "recall", "when does restic run?", "--explain").stdout
    shown = memidx(root, "status").stdout
    assert shown.count("█" * 20 + " 100%  Backups") == 3 and "1 turn without a hit" in shown
    assert memidx_json(root, "topic", "--clear")["topic"] is None


def test_the_restore_undo_and_eject_commands(ws, root):
    write(root, {FULL: ""})
    assert "Restored 11 lines" in memidx(root, "restore").stdout
    assert [step["command"] for step in memidx_json(root, "undo", "--list")["steps"]] == ["restore", "init"]
    assert "memidx.toml" in memidx_json(root, "eject")["changed"]
    assert "Undid the eject" in memidx(root, "undo").stdout


def test_the_pre_commit_hook_fails_on_drift(ws, root):
    (hook,) = yaml.safe_load(read(PROJECT, ".pre-commit-hooks.yaml"))
    arguments = hook["entry"].split()[1:]
    memidx_process(None, *arguments, cwd=root)
    edit(root, FULL, "Restic", "Kopia")
    assert "memidx sync" in memidx_process(None, *arguments, cwd=root, code=1).stdout


def test_finding_the_workspace(ws, root, tmp_path, monkeypatch):
    assert "Restic" in memidx_process(None, "search", "restic", cwd=root / "memory").stdout
    assert "memidx init" in memidx_process(None, "search", "restic", cwd=tmp_path, code=1).stderr
    monkeypatch.setenv("MEMIDX_WORKSPACE", str(root))
    assert memidx_process(None, "search", "nonesuch", cwd=tmp_path).stdout == ""
    memidx_process(None, "search", code=2)


def test_a_held_lock_exits_75_and_blocks_no_reader(ws, root, monkeypatch):
    monkeypatch.setattr(workspace_files, "WAIT_FOR_LOCK", 0.05)
    monkeypatch.setattr(sys, "argv", ["memidx", "-w", str(root), "sync"])
    with locked(state_folder(root) / "write.lock", 0, ""):
        assert ws.recall("when does restic run?").counted
        with pytest.raises(SystemExit, match="75"):
            cli.main()
