import pytest
from helpers import FULL, append, edit, read, sections, tree, write
from helpers.notes import LONG

from indexer import MemidxError


def test_undo_skips_routine_refreshes_and_keeps_later_edits(adopt, root):
    ws = adopt({"MEMORY.md": LONG})
    append(root, "MEMORY.md", "- Added to the index file.\n")
    append(root, FULL, "\n## Kiln\n\nAdded to the content.\n")
    ws.sync()
    assert ws.undo().command == "init"
    assert read(root) == LONG + "- Added to the index file.\n"
    assert read(root, FULL).strip() == "## Kiln\n\nAdded to the content."


def test_undo_refuses_to_lose_an_edit_of_moved_text(adopt, root):
    ws = adopt({"MEMORY.md": LONG})
    edit(root, FULL, "Fact 39x1 concerns", "Fact 39x1 no longer concerns")
    before = tree(root)
    with pytest.raises(MemidxError, match="Nothing was changed"):
        ws.undo()
    assert tree(root) == before


def test_undo_goes_back_step_by_step(ws, root):
    append(root, "MEMORY.md", "\n" + sections(40))
    before = tree(root)
    ws.sync()
    assert [step.command for step in ws.undo_history()] == ["sync", "init"]
    ws.undo()
    assert tree(root) == before and ws.status().moves == []
    ws.undo()
    with pytest.raises(MemidxError, match="nothing to undo"):
        ws.undo()


@pytest.mark.parametrize("steps", [["undo"], ["eject"], ["sync", "eject"]])
def test_text_that_an_agent_wrote_back_is_not_doubled(adopt, root, steps):
    ws = adopt({"MEMORY.md": LONG})
    write(root, {"MEMORY.md": LONG + "- One more.\n"})
    for step in steps:
        getattr(ws, step)()
    assert read(root) == LONG + "- One more.\n"


def test_a_line_added_under_a_moved_heading_keeps_that_heading(adopt, root):
    ws = adopt({"MEMORY.md": LONG, FULL: "## Allergies\n\n- Nuts.\n"})
    append(root, FULL, "- Added later.\n")
    ws.undo()
    assert ws.search("added later")[0].topic == "Subject 39"


@pytest.mark.parametrize("command", ["undo", "eject"])
def test_going_back_waits_for_wiped_text_to_be_restored(adopt, root, command):
    ws = adopt({"MEMORY.md": LONG})
    write(root, {FULL: ""})
    assert ws.search("zebra") == [] and "memidx restore" in ws.warnings[0]
    with pytest.raises(MemidxError, match="memidx restore"):
        getattr(ws, command)()
    ws.restore()
    ws.eject()
    assert read(root) == LONG


def test_undo_after_forget_takes_back_nothing_unasked(ws):
    gone, kept = ws.add("fact", "The locker is at the gym").id, ws.add("fact", "The bike is blue").id
    ws.forget(gone)
    with pytest.raises(MemidxError, match="was a `forget`"):
        ws.undo()
    step = ws.undo_history()[0]
    assert step.entries == [kept] and ws.undo(step.id) and ws.list_entries() == []
