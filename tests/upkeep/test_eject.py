import pytest
from helpers import FULL, append, edit, read, tree
from helpers.notes import LONG

from indexer import MemidxError, Workspace


def test_eject_returns_moved_text_as_it_now_reads(adopt, root):
    ws = adopt({"MEMORY.md": LONG})
    edit(root, FULL, "Fact 39x1 concerns", "Fact 39x1 no longer concerns")
    append(root, FULL, "\n## Kiln\n\nWritten here.\n")
    ws.eject()
    expected = LONG.replace("Fact 39x1 concerns", "Fact 39x1 no longer concerns")
    assert sorted(filter(None, read(root).splitlines())) == sorted(filter(None, expected.splitlines()))
    assert "Written here." in read(root, FULL) and "widget" not in read(root, FULL)
    with pytest.raises(MemidxError, match="memidx init"):
        ws.sync()


def test_eject_can_be_undone_and_keeps_the_users_settings(adopt, root):
    ws = adopt({"MEMORY.md": LONG, ".gitignore": "*.log\n"})
    append(root, "memidx.toml", 'exclude = ["diary"]\n')
    before = tree(root)
    ws.eject()
    assert set(tree(root)) == {"MEMORY.md", ".gitignore", "memidx.toml"} and read(root, ".gitignore") == "*.log\n"
    ws.undo()
    assert tree(root) == before and Workspace(root).sync().changed == []


def test_eject_follows_a_renamed_topic_and_leaves_what_was_always_there(adopt, root):
    ws = adopt({"MEMORY.md": LONG, FULL: "## Subject 38\n\n- Always lived here.\n"})
    edit(root, FULL, "## Subject 39", "## Renamed")
    assert "Renamed" in ws.eject().returned
    assert (
        read(root).count("concerns widget") == 120
        and read(root, FULL).strip() == "## Subject 38\n\n- Always lived here."
    )


def test_a_turn_after_eject_writes_nothing(ws, root):
    ws.eject()
    before = tree(root)
    assert ws.recall("when does restic copy the database?").blocks and tree(root) == before
