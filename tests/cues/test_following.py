"""Cues stay with their passage through moves, small edits and a new cut, in this clone and in a fresh one."""

import shutil

import pytest
from helpers import FULL, append, edit, read, sections, write
from helpers.cues import cue, found_by, in_git, pending_topics

from indexer import Workspace

RESTIC = "Restic copies the database to the NAS at 02:30. Snapshots are kept for 90 days."
STEPS = [
    "Ask the harbour master for a berth before sailing past the outer breakwater.",
    "Coil every mooring line on deck, and hang three fenders along the starboard rail.",
    "Check diesel, coolant and bilge pump while the engine is still cold in the morning.",
    "Write the tide times from the almanac on the slate beside the chart table.",
    "Radio the lock keeper on channel twelve once the green buoy is abeam.",
    "Pay the pilot in cash, because his card reader never works offshore.",
]


def cues_by_block(ws):
    """Also checks that a fresh clone, which has seen no edit, agrees."""
    clone = ws.path.with_name(f"clone{len(list(ws.path.parent.iterdir()))}")
    shutil.copytree(ws.path, clone)
    assert Workspace(clone).cues() == ws.cues()
    return [(passage.topic.partition(" › ")[0], passage.cues) for passage in ws.cues()]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("90 days", "120 days"),
        ("02:30. Snapshots", "02:30.\r\nSnapshots"),
        ("90 days.", "90 days. Ask Ana first."),
        ("## Backups", "## Backups\n\n### Nightly"),
    ],
)
def test_a_small_edit_keeps_them_and_leaves_their_file_alone(ws, root, old, new):
    cue(ws, "Backups", "recover")
    saved = in_git(root)
    edit(root, FULL, old, new)
    ws.sync()
    assert cues_by_block(ws) == [("Backups", ["recover"])] and in_git(root) == saved
    assert not any("Backups" in topic for topic in pending_topics(ws))


def test_a_small_edit_in_chinese(ws, root):
    cue(ws, "茶葉進貨", "供應商")
    edit(root, FULL, "十五天", "三十天")
    assert cues_by_block(ws) == [("茶葉進貨", ["供應商"])]


def test_a_rewritten_passage_needs_new_ones(ws, root):
    cue(ws, "Backups", "recover")
    edit(root, FULL, RESTIC, "Tapes go to the bank vault on Fridays, and the database is dumped before that.")
    ws.sync()
    assert cues_by_block(ws) == [] and "Backups" in pending_topics(ws) and in_git(root) == ""


def test_a_passage_that_has_outgrown_them_keeps_them_and_is_pending(ws, root):
    cue(ws, "Backups", "recover")
    edit(root, FULL, RESTIC, " ".join([RESTIC, *STEPS[:3]]))
    assert cues_by_block(ws) == [("Backups", ["recover"])] and "Backups" in pending_topics(ws)
    cue(ws, "Backups", "boat")
    assert cues_by_block(ws) == [("Backups", ["boat", "recover"])] and in_git(root).count("\n") == 1


def test_a_move_by_hand_with_a_sync_between_the_cut_and_the_paste(ws, root):
    cue(ws, "Backups", "recover")
    edit(root, FULL, RESTIC, "")
    ws.sync()
    assert in_git(root) == ""
    write(root, {"memory/ops/storage.md": f"# Storage\n\n{RESTIC.replace('90', '60')}\n"})
    ws.sync()
    assert cues_by_block(ws) == [("Storage", ["recover"])] and "recover" in in_git(root)


def test_a_move_out_of_the_index(ws, root):
    append(root, "MEMORY.md", f"\n## Boat\n\n{' '.join(STEPS)}\n")
    cue(ws, "Boat", "yacht")
    append(root, "MEMORY.md", "\n" + sections(30, lines=8))
    append(root, "memidx.toml", "inline_chars = 0\n")
    ws.sync()
    assert STEPS[0] not in read(root) and cues_by_block(ws) == [("Boat", ["yacht"])]


def test_a_new_cut_into_smaller_blocks_and_back(ws, root):
    write(root, {"memory/boat.md": "# Boat\n\n" + "\n\n".join(STEPS) + "\n"})
    cue(ws, "Boat", "yacht")
    append(root, "memidx.toml", "block_chars = 200\n")
    pieces = ws.show("Boat")
    assert len(pieces) >= 3 and cues_by_block(ws) == [("Boat", ["yacht"])] * len(pieces)
    assert "Boat" not in pending_topics(ws)
    ws.add_cues([{"id": pieces[-1].id, "cues": ["tip"]}])
    ws.clear_cues(pieces[1].id)
    assert [cues for _, cues in cues_by_block(ws)] == [["yacht"]] * (len(pieces) - 2) + [["tip", "yacht"]]
    edit(root, "memidx.toml", "block_chars = 200", "block_chars = 1200")
    assert [sorted(cues) for _, cues in cues_by_block(ws)] == [["tip", "yacht"]]


def test_a_short_passage_is_known_by_its_heading_too(ws, root):
    write(root, {"memory/jobs.md": "# Roof\n\nStatus: done\n", "memory/more.md": "# Fence\n\nStatus: done\n"})
    cue(ws, "Roof", "leak")
    assert found_by(ws, "leak") == ["Roof"]
    edit(root, "memory/jobs.md", "Roof", "Tiles")
    assert cues_by_block(ws) == [("Tiles", ["leak"])]
    (root / "memory/jobs.md").unlink()
    assert cues_by_block(ws) == []


def test_an_entry_keeps_them_until_it_says_something_else(ws, root):
    entry = ws.add("fact", "The van is parked behind the bakery on weekdays", cues=["vehicle"])
    ws.update(entry.id, "topic", "Parking")
    ws.update(entry.id, "tags", "errands,transport,town")
    ws.update(entry.id, "content", "The van is parked behind the bakery on Sundays")
    assert cues_by_block(ws) == [("Parking", ["vehicle"])]
    ws.update(entry.id, "content", "Nobody drives to work any more")
    assert cues_by_block(ws) == []
