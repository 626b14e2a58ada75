import pytest
from helpers import FULL, read, sections, tree, write

from indexer import MemidxError, Workspace


def test_init_in_an_empty_folder(tmp_path):
    root = tmp_path / "new" / "place"
    assert Workspace.init(root).status().in_sync
    assert set(tree(root)) == {"MEMORY.md", "memory", FULL, "memidx.toml", ".gitignore", ".gitattributes"}


def test_a_code_repository_is_never_flat(adopt):
    ws = adopt({"MEMORY.md": "- [Guide](GUIDE.md)\n", "GUIDE.md": "x", "pyproject.toml": "", "docs/a.md": "y"})
    assert (ws.init_report.layout, ws.init_report.left_out) == ("standard", ["GUIDE.md", "docs/"])


def test_track_state_leaves_the_turn_files_to_git(adopt, root):
    adopt({}, track_state=True)
    assert "index_state" not in read(root, ".gitignore") and "REVIEW" in read(root, ".gitignore")


def test_a_read_only_index_stops_init_before_any_write(root):
    write(root, {"MEMORY.md": sections(40)})
    (root / "MEMORY.md").chmod(0o444)
    with pytest.raises(MemidxError, match="chmod"):
        Workspace.init(root)
    assert set(tree(root)) == {"MEMORY.md"}
