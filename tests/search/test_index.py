import os
import shutil
import sys
import threading

import pytest
from helpers import FULL, edit, memidx_json, write

from indexer import Workspace
from indexer.config.folders import cache_folder
from indexer.search import update


def test_edits_renames_and_deletions_show_at_once(adopt, root):
    ws = adopt({"memory/a.md": "# A\n\nalpaca\n", "memory/b.md": "# B\n\nbison\n", "memory/c.md": "# C\n\ncamel\n"})
    (root / "memory/a.md").rename(root / "memory/z.md")
    edit(root, "memory/z.md", "\n\n", "\n\n\n\n")
    (root / "memory/b.md").unlink()
    assert [(hit.path, hit.start_line) for hit in ws.search("alpaca bison")] == [("memory/z.md", 5)]
    assert ws.search("camel")[0].path == "memory/c.md"


def test_an_edit_that_keeps_size_and_time_is_seen(ws, root):
    before = (root / FULL).stat()
    edit(root, FULL, "Restic", "Kopiaa")
    os.utime(root / FULL, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ws.search("kopiaa") and not ws.search("restic")


@pytest.mark.parametrize("damage", ["truncate", "garble", "delete"])
def test_any_damaged_index_file_is_rebuilt(ws, root, damage):
    folder = cache_folder(root) / "index"
    for suffix in ("catalog", ".toc", ".trm", "_stored.col"):
        victim = next(path for path in folder.iterdir() if path.name.endswith(suffix))
        status = victim.stat()
        if damage == "delete":
            victim.unlink()
        else:
            victim.write_bytes(b"" if damage == "truncate" else b"\x07" * status.st_size)
            os.utime(victim, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert Workspace(root).search("restic")[0].topic == "Backups"


def test_the_index_is_one_that_whoosh_opens_and_is_private(ws, root):
    from whoosh import index, query

    edit(root, FULL, "Restic", "Kopia")
    ws.search("kopia")
    folder = cache_folder(root) / "index"
    with index.open_dir(folder).searcher() as searcher:
        assert len(searcher.search(query.Term("body", "kopia"))) == 1
        assert len(searcher.search(query.Term("body", "restic"))) == 0
        assert list(searcher.reader().expand_prefix("body", "kop")) == [b"kopia"]
    assert folder.stat().st_mode & 0o077 == 0


def test_only_changed_blocks_are_indexed_again(adopt, root):
    adopt({FULL: "".join(f"## T{n}\n\nfact {n}\n\n" for n in range(100))})
    totals = []
    ws = Workspace(root, progress=lambda done, total: totals.append(total))
    edit(root, FULL, "fact 3\n", "fact three\n\n\n")
    assert ws.search("fact 99")[0].start_line == 401 and totals == [1]


def test_search_works_without_a_writable_cache(ws, root, tmp_path, monkeypatch):
    write(tmp_path, {"file": ""})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert memidx_json(root, "search", "restic")["hits"][0]["topic"] == "Backups"


def test_readers_stay_right_while_another_updates(ws, root):
    found = []

    def keep_searching():
        own = Workspace(root)
        found.extend([hit.topic for hit in own.search("restic")] for _ in range(60))

    readers = [threading.Thread(target=keep_searching) for _ in range(2)]
    for reader in readers:
        reader.start()
    for n in range(30):
        write(root, {f"memory/n{n}.md": f"note{n}x\n"})
        assert ws.search(f"note{n}x")[0].path == f"memory/n{n}.md"
    for reader in readers:
        reader.join()
    assert found == [["Backups"]] * 120


@pytest.mark.parametrize("python", [sys.executable, "/no/such/python", "/bin/false"])
def test_segments_written_side_by_side_rank_as_one_does(ws, root, monkeypatch, python):
    question = "restic timeout valve 烏龍"
    expected = [(hit.id, hit.score) for hit in ws.search(question)]
    shutil.rmtree(cache_folder(root))
    monkeypatch.setattr(update, "_SEGMENT_WIDTH", 150)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(sys, "executable", python)
    own, write_segment = [], update.whoosh.write_segment
    monkeypatch.setattr(update.whoosh, "write_segment", lambda *given: own.append(1) or write_segment(*given))
    assert [(hit.id, hit.score) for hit in Workspace(root).search(question)] == expected
    files = list((cache_folder(root) / "index").iterdir())
    segments = sum(file.suffix == ".trm" for file in files)
    assert segments > 1 and len(own) == (segments if python.startswith(("/no", "/bin/false")) else 1)
    assert not any(file.is_dir() for file in files)
