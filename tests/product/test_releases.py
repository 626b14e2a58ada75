"""What a release stored opens in every later one, what it offered still works, and a newer format is refused."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers import BACKUPS, FULL, PROJECT, append, edit, memidx, read, tree, write
from releases import record

from indexer import MemidxError, Workspace, clock
from indexer.config.folders import config_file, state_folder


@pytest.fixture(params=sorted((PROJECT / "tests/releases").glob("[0-9]*")), ids=lambda folder: folder.name)
def release(request, root, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: record.NOW + 60)
    shutil.copytree(request.param / "workspace", root, dirs_exist_ok=True)
    shutil.copytree(request.param / "state", state_folder(root))
    return request.param


def as_far_as(expected, found):
    """Without the fields that later releases have added."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {name: as_far_as(expected[name], found[name]) for name in expected if name in found}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return list(map(as_far_as, expected, found))
    return found


def test_a_recorded_workspace_gives_the_same_answers(release, root):
    expected = json.loads(read(release, "answers.json"))
    assert len(expected["entries"]) >= 10 and expected["search"]["wombat"] == []
    assert as_far_as(expected, record.answers(root)) == expected
    report = Workspace(root).sync()
    assert (report.rescued, report.warnings) == (0, []) and read(root, FULL) == read(release, f"workspace/{FULL}")


def test_a_recorded_history_session_and_open_review_can_be_continued(release, root):
    ws = Workspace(root)
    assert ws.undo().command == "add" and "repainted" not in read(root, FULL) and "Vitest" in read(root, FULL)
    assert "Restic" in ws.recall("and at what time?", session="a").text
    edit(root, "memory/REVIEW.md", "- [ ]", "- [-]")
    assert ws.apply_review().dismissed and ws.review().turns == 5 and ws.warnings == []


def test_a_recorded_export_imports(release, tmp_path):
    fresh = Workspace.init(tmp_path / "fresh")
    fresh.import_entries(release / "export.json")
    expected = json.loads(read(release, "export.json"))
    assert as_far_as(expected["entries"], fresh.export()["entries"]) == expected["entries"]


def test_every_public_name_of_a_release_still_exists(release, root):
    assert set(read(release, "surface.txt").splitlines()) - set(record.surface(root)) == set()


NEWER = "is from a newer memidx. Upgrade memory-indexer."


@pytest.mark.parametrize(
    ("name", "old", "new", "command"),
    [
        ("workspace/memidx.toml", "layout", "version = 2\nfuture = 1\nlayout", "search oven"),
        ("workspace/MEMORY.md", "memidx:begin", "memidx:begin v=2", "sync"),
        ("workspace/memory/index_state.json", '"version": 1', '"version": 2', "status"),
        ("workspace/memory/REVIEW.md", "memidx:review", "memidx:review v=2", "review"),
        ("workspace/memory/last_hit.txt", "memidx 1", "memidx 2", "review"),
        ("workspace/memory/audit.jsonl", '"v": 1', '"v": 2', "audit"),
        ("state/history.json", '"version": 1', '"version": 2', "undo"),
        ("state/review.json", '"version": 1', '"version": 2', "review --apply"),
        ("state/sessions/*", '"version": 1', '"version": 2', "status"),
        ("state/turns/*", '"version": 1', '"version": 2', "review"),
    ],
)
def test_a_newer_file_is_refused_and_left_as_it_is(release, root, monkeypatch, name, old, new, command):
    place, _, pattern = name.partition("/")
    (path,) = (root if place == "workspace" else state_folder(root)).glob(pattern)
    edit(path.parent, path.name, old, new)
    newer = path.read_bytes()
    calls = {"search oven": lambda ws: ws.search("oven"), "review --apply": Workspace.apply_review}
    with pytest.raises(MemidxError, match=re.escape(f"version 2 {NEWER}")) as refusal:
        (calls.get(command) or getattr(Workspace, command))(Workspace(root))
    assert path.name in str(refusal.value) and path.read_bytes() == newer


def test_a_newer_entry_is_neither_recalled_nor_rewritten(ws, root):
    append(root, FULL, "- The wombat digs <!-- memidx id=abc123 v=2 -->\n")
    before = tree(root)
    assert ws.search("wombat") == [] and NEWER in ws.warnings[0] and ws.list_entries() == []
    assert NEWER in memidx(root, "update", "abc123", "tags", "a", code=1).stderr and tree(root) == before
    assert "Restic" in ws.recall(BACKUPS).text


def test_a_newer_database_export_or_config_is_refused(ws, root, tmp_path):
    name = ws.add("fact", "The van is blue.").id
    ws.touch(name)
    with closing(sqlite3.connect(state_folder(root) / "entries.db")) as database:
        database.execute("PRAGMA user_version = 2")
    assert NEWER in memidx(root, "touch", name, code=1).stderr
    write(tmp_path, {"export.json": json.dumps({**ws.export(), "version": 2})})
    assert NEWER in memidx(root, "import", tmp_path / "export.json", code=1).stderr
    write(config_file().parent, {"config.toml": "version = 2\n"})
    (root / "memory/link.md").symlink_to(tmp_path / "elsewhere.md")
    assert NEWER in memidx(root, "search", "van").stderr
