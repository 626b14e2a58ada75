import json

from helpers import memidx_json, tree, write
from helpers.entries import origins


def test_a_colleagues_export_and_notes_never_overwrite_ours(ws, root, tmp_path):
    ours = ws.add("fact", "The van seats 2")
    theirs = ws.export()
    theirs["entries"] = [
        {**theirs["entries"][0], "content": "The van seats 3"},
        {"id": "b", "content": "The shed is red"},
    ]
    notes = {
        "notes/2026-03-01.md": "## Bees\n\n- The hive faces south\n",
        "notes/me.md": "---\nprivate: true\n---\nHush\n",
    }
    write(tmp_path, {"theirs.json": json.dumps(theirs), **notes})
    assert memidx_json(root, "import", "--from", "dana", str(tmp_path / "theirs.json"))["untrusted"] == 1
    assert ws.import_entries(tmp_path / "notes", imported_from="dana").added == 1
    assert origins(ws) == {ours.content: "self", "The shed is red": "imported", "The hive faces south": "imported"}
    before = tree(root)
    assert ws.import_entries(tmp_path / "theirs.json", imported_from="dana").known == 2 and tree(root) == before
    assert ws.get("hive")[0].happened.startswith("2026-03-01") and ws.check_timeline() == []


def test_importing_changed_notes_again_keeps_their_shape_and_our_edits(ws, tmp_path):
    note = "## Ant\n\n- Owner is Kim\n- Redis\n  - port 7000\n  - no auth\n\n"
    note += "## Bee\n\n- Owner is Kim\n\n| Host | Disk |\n|---|---|\n| b1 | 2 TB |\n"
    write(tmp_path, {"n.md": note})
    ws.import_entries(tmp_path / "n.md", imported_from="dana")
    ws.update(ws.get("disk")[0].id, "content", "Host: b1; Disk: 2 TB, nearly full")
    write(tmp_path, {"n.md": note.replace("7000", "7005")})
    assert ws.import_entries(tmp_path / "n.md", imported_from="dana").retired == 1
    assert sorted(entry.content for entry in ws.list_entries()) == [
        "Host: b1; Disk: 2 TB, nearly full",
        "Owner is Kim",
        "Owner is Kim",
        "Redis: port 7005; no auth",
    ]
