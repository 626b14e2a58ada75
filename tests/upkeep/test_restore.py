import os

import pytest
from helpers import FIVE_TOPICS, FULL, append, commit, edit, git, index_lines, read, write

from indexer import Workspace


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


def test_a_hermes_file_that_shrinks_is_not_reported_or_restored(adopt, root):
    ws = adopt({"MEMORY.md": "First entry of some length.\n§\nSecond entry.\n§\nThird entry."})
    write(root, {"MEMORY.md": "Merged."})
    assert ws.sync().warnings == [] and ws.restore() == [] and read(root) == "Merged."
