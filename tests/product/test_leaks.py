"""Text does not get from a closed note into a more open file, nor back into search through a copy."""

import stat

import pytest
from helpers import FULL, append, commit, git, memidx, memidx_json, read, tree, write

from indexer import MemidxError, Workspace
from indexer.learn.extracting import learn_from
from indexer.workspace import open_workspace_of

PAY = "memory/local/pay.md"
SALARY = "# Pay\n\n- My salary at Fernhill is 91000 euros.\n"


def ignore(root):
    append(root, ".gitignore", "/memory/local/\n")


def close_file(root):
    (root / PAY).chmod(0o600)


def close_folder(root):
    (root / PAY).parent.chmod(0o700)


def published(root):
    commit(root)
    return git(root, "grep", "-h", "")


def readable_by_others(root):
    names = [name for name, data in tree(root).items() if data and name != PAY]
    return "".join(read(root, name) for name in names if (root / name).stat().st_mode & stat.S_IROTH)


@pytest.fixture(params=[(ignore, published), (close_file, readable_by_others), (close_folder, readable_by_others)])
def open_text(request, ws, root):
    """Makes one note closed, and gives a function for all the text that is more open."""
    close, text_of = request.param
    commit(root)
    write(root, {PAY: SALARY})
    close(root)
    ws.sync()
    return lambda: text_of(root)


def test_a_correction_stays_in_the_closed_note(ws, root, open_text):
    first = ws.correct(ws.search("salary")[0].id, "My salary at Fernhill is 97000 euros")
    second = ws.correct(first.id, "My salary at Fernhill is 99000 euros")
    with pytest.raises(MemidxError, match="is not moved there"):
        ws.update(second.id, "topic", "Money")
    ws.add("fact", "The van is blue.")
    assert [(hit.path, hit.id) for hit in ws.search("salary")] == [(PAY, second.id)]
    text = open_text()
    assert "van is blue" in text and "Fernhill" not in text
    memidx(root, "timeline", "check")
    assert ws.export() and "the export holds its entries" in ws.warnings[0]


def test_a_remark_about_a_closed_note_waits_for_the_review(ws, root, open_text):
    with open_workspace_of(ws).call() as call:
        learn_from(call, "No, my salary at Fernhill is 97000 euros.", "1")
    assert "Fernhill" not in open_text()
    assert any("97000" in str(proposal) for proposal in ws.review().proposals)


def test_a_closed_note_is_not_imported(ws, root, open_text):
    with pytest.raises(MemidxError, match="nothing was imported"):
        ws.import_entries(root / "memory/local", imported_from="me")
    assert "Fernhill" not in open_text()


def test_a_tracked_topic_file_does_not_quote_an_ignored_note(adopt, root):
    git(root, "init", "-q")
    ws = adopt({".gitignore": "/memory/local/\n", PAY: SALARY}, track_state=True)
    for _ in range(4):
        ws.recall("what is my salary at Fernhill?")
    assert ws.topic().topic == "Pay" and "91000" not in published(root)


def test_eject_does_not_publish_what_was_written_in_an_ignored_content_file(adopt, root):
    git(root, "init", "-q")
    ws = adopt({"MEMORY.md": "# Memory\n\n## Pay\n\n" + "".join(f"- Payslip {n} was filed.\n" for n in range(400))})
    append(root, ".gitignore", f"/{FULL}\n")
    write(root, {FULL: read(root, FULL).replace("Payslip 7 was", "Payslip 7 from Fernhill was")})
    with pytest.raises(MemidxError, match="Ignore both or neither"):
        ws.eject()
    assert "Fernhill" not in read(root)


COPIES = [
    "diary.sync-conflict-20260301-091500-KQ7TWPA.md",
    "diary (Dana's conflicted copy 2026-03-01).md",
    "diary (conflicted copy 2026-03-01 091500).md",
    "diary (Dana 的冲突副本 2026-03-01).md",
    "diary_conflict-20260301-091500.md",
    "diary (in Konflikt stehende Kopie von Dana).md",
    "diary-冲突-dana_Win11.md",
    "diary_DANAPC_Mar-01-091500-2026_Conflict.md",
]


@pytest.mark.parametrize("name", [*COPIES, "diary 2.md", "diary (1).md", "diary-LAPTOP-4F2K.md", "diary - Copy.md"])
def test_a_copy_of_an_excluded_note_is_excluded_and_named(ws, root, name):
    append(root, "memidx.toml", 'exclude = ["diary.md"]\n')
    write(root, {"memory/diary.md": SALARY, f"memory/{name}": SALARY})
    ws.sync()
    assert not ws.search("Fernhill") and "Fernhill" not in read(root)
    report = memidx_json(root, "doctor", code=1 if name in COPIES else 0)
    assert any(name in check["detail"] for check in report["checks"])


def test_a_conflicted_copy_is_as_private_or_ignored_as_its_original(ws, root):
    commit(root)
    append(root, ".gitignore", "/memory/bees.md\n")
    write(root, {"memory/diary.md": f"---\nprivate: true\n---\n{SALARY}", f"memory/{COPIES[0]}": SALARY})
    write(
        root,
        dict.fromkeys(["memory/bees.md", "memory/bees (conflicted copy).md", "memory/bees 2.md"], "# Bees\n\nwombat\n"),
    )
    ws.sync()
    assert not ws.search("Fernhill") and ws.search("wombat") and "Bees" not in read(root)


def test_a_note_about_conflicts_is_no_copy(root):
    write(root, {"memory/merge-conflict-notes.md": SALARY, "memidx.toml": 'exclude = ["merge.md"]\n'})
    assert Workspace.init(root).search("Fernhill")


def test_the_index_follows_a_note_that_is_closed_after_it_was_listed(ws, root):
    write(root, {PAY: SALARY})
    ws.sync()
    close_file(root)
    assert "narrower permissions" in ws.sync().warnings[0] and "Fernhill" not in readable_by_others(root)
