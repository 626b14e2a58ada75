import os

import pytest
from helpers import FIVE_TOPICS, FULL, append, commit, edit, git, index_lines, read, sections, tree, write

from indexer import MemidxError, Workspace

LONG = "# M\n\n" + sections(40)


def test_an_overwritten_index_is_rebuilt_reported_and_restored(ws, root):
    index = index_lines(root)
    write(root, {"MEMORY.md": "- The new line.\n"})
    assert any("memidx restore" in warning for warning in ws.sync().warnings)
    assert index_lines(root) == index and "- The new line." in read(root)
    ws.restore()
    assert read(root).count("- The shop opens at nine.") == read(root).count("- The new line.") == 1
    assert index_lines(root) == index and ws.status().problems == []


@pytest.mark.parametrize("find", [lambda ws: ws.search("kiln"), lambda ws: ws.get("kiln"), Workspace.list_entries])
def test_an_empty_answer_after_a_wipe_says_why(ws, root, find):
    assert find(ws) == [] and ws.warnings == []
    ws.add("fact", "The kiln is in the shed")
    write(root, {FULL: ""})
    assert find(ws) == [] and "memidx restore" in ws.warnings[0]
    ws.restore()
    assert len(find(ws)) == 1 and ws.warnings == []


def test_the_last_good_copy_outlives_many_later_edits(ws, root):
    write(root, {FULL: "# Full memory\n\n## Kiln\n\nNew.\n\n(rest unchanged)\n"})
    assert any("shrank" in problem for problem in ws.status().problems)
    for n in range(50):
        append(root, FULL, f"- Line {n}.\n")
        assert any("shrank" in warning for warning in ws.sync().warnings)
    ws.restore()
    assert {*FIVE_TOPICS.splitlines(), "New.", "- Line 49."} <= set(read(root, FULL).splitlines())
    assert ws.search("restic")[0].topic == "Backups" and ws.restore() == []


def test_a_deleted_file_comes_back_without_a_sync_in_between(ws, root):
    (root / FULL).unlink()
    ws.restore()
    assert read(root, FULL) == FIVE_TOPICS


def test_a_small_deletion_is_no_alarm_but_can_be_restored(ws, root):
    edit(root, FULL, FIVE_TOPICS[FIVE_TOPICS.index("## Backups") : FIVE_TOPICS.index("## 茶")], "")
    assert ws.sync().warnings == []
    ws.restore()
    assert read(root, FULL) == FIVE_TOPICS


def test_text_moved_to_a_note_or_left_on_a_branch_has_not_vanished(ws, root):
    commit(root)
    git(root, "checkout", "-q", "-b", "other")
    write(root, {FULL: "# Full memory\n", "memory/all.md": FIVE_TOPICS})
    assert ws.sync().warnings == []


def test_a_loss_can_be_dismissed(ws, root):
    write(root, {FULL: "# Full memory\n"})
    ws.restore(dismiss=True)
    assert ws.sync().warnings == [] and read(root, FULL) == "# Full memory\n"
    ws.restore(ws.snapshots()[0].id)
    assert read(root, FULL) == FIVE_TOPICS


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


def test_restore_brings_back_lines_that_also_stand_elsewhere(adopt, root):
    content = "## Prod\n\n- port: 5432\n\n## Staging\n\n- port: 5432\n- host: stage\n- Always answer in Chinese\n"
    write(root, {"memory/2026-01-01.md": "- Always answer in Chinese\n"})
    os.utime(root / "memory/2026-01-01.md", (0, 0))
    ws = adopt({FULL: content})
    write(root, {FULL: "## Prod\n\n- port: 5432\n"})
    ws.restore()
    assert read(root, FULL) == content


def test_a_wipe_on_a_new_branch_is_reported_and_a_checkout_is_not(ws, root):
    commit(root)
    git(root, "checkout", "-q", "-b", "short")
    write(root, {FULL: "(rest unchanged)\n"})
    assert any("shrank" in warning for warning in ws.sync().warnings)
    commit(root)
    git(root, "checkout", "-q", "main")
    assert ws.sync().warnings == []
    git(root, "checkout", "-q", "short")
    assert ws.sync().warnings == []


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


def test_a_hermes_file_is_not_restored_either(adopt, root):
    ws = adopt({"MEMORY.md": "First entry of some length.\n§\nSecond entry.\n§\nThird entry."})
    write(root, {"MEMORY.md": "Merged."})
    assert ws.sync().warnings == [] and ws.restore() == [] and read(root) == "Merged."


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
