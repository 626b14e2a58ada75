import json
import sqlite3

import pytest
from helpers import FULL, edit, tree, write
from helpers.evidence import backed_claim, stale_types

from indexer import MemidxError, Workspace


def test_export_then_import_is_lossless_and_twice_equals_once(ws, root, tmp_path, days_pass):
    first = ws.add(
        "ingested", "Line one\n~~two~~ <!-- three -->", "ingested", "a.b,茶", "https://example.org/?a=1", 'a "b"'
    )
    ws.correct(ws.add("preference", "Prefers tabs", "inferred").id, "Prefers spaces", "Asked")
    ws.forget(ws.add("fact", "Gone").id), ws.success(first.id)
    edit(root, FULL, "type=ingested", "type=ingested later=field")
    write(tmp_path, {"out.json": json.dumps(ws.export())})
    other = Workspace.init(tmp_path / "other")
    assert other.import_entries(tmp_path / "out.json").added == 4 and other.export() == ws.export()
    before = tree(other.path)
    assert other.import_entries(tmp_path / "out.json").known == 4 and tree(other.path) == before


def brain_entry(name, content, **more):
    return {
        "id": name,
        "type": "fact",
        "content": content,
        "source": "user",
        "tags": "a,a,b",
        "created": "2026-01-02T03:04:05Z",
        "access_count": 2,
        "confidence": "sure",
        "superseded_by": None,
        "correction_meta": None,
        **more,
    }


def test_importing_agent_brain(ws, root, tmp_path):
    meta = json.dumps({"wrong_entry_id": "u1", "wrong_claim": "Uses Jest", "reason": "Dropped"})
    rows = [
        brain_entry("u1", "Uses Jest", superseded_by="u2"),
        brain_entry("u2", "Uses Vitest", type="correction", correction_meta=meta),
        brain_entry("u3", "uses vitest"),
        brain_entry("u4", "喜欢喝茶", type="Odd type", confidence="very", tags=None),
        brain_entry("u5", "Loop a", superseded_by="u6"),
        brain_entry("u6", "Loop b", superseded_by="u5"),
        brain_entry("u7", "Dangling", superseded_by="nowhere"),
    ]
    database = sqlite3.connect(tmp_path / "memory.db")  # Left open, so that its rows are still in the log.
    database.executescript(f"PRAGMA journal_mode=WAL; CREATE TABLE entries ({', '.join(rows[0])})")
    database.executemany(
        f"INSERT INTO entries VALUES ({', '.join('?' * len(rows[0]))})", [list(row.values()) for row in rows]
    )
    database.commit()
    assert ws.import_entries(tmp_path).added == 6 and len(ws.warnings) == 2
    database.close()
    assert [(e.content, e.type, e.tags, e.access_count) for e in ws.list_entries()] == [
        ("Uses Vitest", "correction", ["a", "b"], 2),
        ("喜欢喝茶", "odd type", [], 2),
    ]
    assert ws.list_entries(retired=True)[0].reason == "Dropped"
    whole, before = json.dumps({"version": 4, "entries": rows}), tree(root)
    write(tmp_path, {"memory.json": whole.encode("utf-16"), "cut.json": whole[:200]})
    assert ws.import_entries(tmp_path / "memory.json").known == 7
    with pytest.raises(MemidxError, match="nor whole JSON"):
        ws.import_entries(tmp_path / "cut.json")
    assert tree(root) == before


def test_verified_entries_survive_export_even_when_stale(ws, tmp_path, days_pass):
    backed_claim(ws, kind="price")
    ws.verify()
    days_pass(1)
    write(tmp_path, {"out.json": json.dumps(ws.export())})
    ours, theirs = (Workspace.init(tmp_path / name) for name in ("ours", "theirs"))
    ours.import_entries(tmp_path / "out.json"), theirs.import_entries(tmp_path / "out.json", imported_from="dana")
    assert ours.export() == ws.export() and stale_types(ours) == stale_types(theirs) == ["evidence", "claim"]
