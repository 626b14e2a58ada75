import re
import shutil
import textwrap

import pytest
from helpers import FIVE_TOPICS, FULL, edit, index_lines, read, write

from indexer import Workspace


def test_a_line_added_inside_the_markers_moves_out(ws, root):
    before = index_lines(root)
    edit(root, "MEMORY.md", "- [Backups]", "- The gate code changed on Friday.\n- [Backups]")
    assert ws.search("gate code")[0].path == "MEMORY.md"
    assert ws.sync().rescued == 1
    assert index_lines(root) == before and read(root).count("The gate code changed on Friday.") == 1


def test_an_edited_index_line_stays_and_becomes_an_alias(ws, root):
    line = next(line for line in index_lines(root) if "Backups" in line)
    edit(root, "MEMORY.md", line, f"{line}, disaster recovery")
    ws.sync()
    assert read(root).count("[Backups]") == 1 and f"{line}, disaster recovery\n" in read(root)
    assert "Restic copies" in ws.search("disaster recovery")[0].text


@pytest.mark.parametrize("lost", ["begin", "end", "memidx:"])
def test_lost_markers_do_not_double_the_index(ws, root, lost):
    before = index_lines(root)
    write(
        root,
        {
            "MEMORY.md": "".join(line for line in read(root).splitlines(True) if not ("<!--" in line and lost in line))
            + "- New.\n"
        },
    )
    ws.sync()
    assert index_lines(root) == before and read(root).count("[Backups]") == read(root).count("- New.") == 1


def test_markers_in_a_fence_are_an_example(adopt, root):
    example = "# M\n\n```\n<!-- memidx:begin -->\n- sample\n<!-- memidx:end -->\n```\n"
    adopt({"MEMORY.md": example, FULL: FIVE_TOPICS}).sync()
    assert read(root).startswith(example) and read(root).count("memidx:begin") == 2


def test_a_formatter_and_sync_do_not_undo_each_other(ws, root):
    edit(root, "MEMORY.md", "\n- [", "\n* [")
    edit(root, "MEMORY.md", "begin -->\n", "begin -->\n\n")
    assert ws.sync().changed == []
    edit(root, FULL, "Restic", "Kopia")
    assert ws.sync().rescued == 0 and "Restic" not in read(root)


def test_drift_is_reported_in_an_index_that_cannot_be_rewritten(ws, root):
    write(root, {"MEMORY.md": b"caf\xe9\n" + (root / "MEMORY.md").read_bytes()})
    assert ws.sync(check=True).in_sync
    edit(root, FULL, "Restic", "Kopia")
    assert not ws.sync().in_sync and b"caf\xe9" in (root / "MEMORY.md").read_bytes()


def wrapped(text, columns=40, indent="  "):
    """The text as a formatter leaves it. Like Prettier, it also breaks between Chinese characters."""
    lines = []
    for line in text.split("\n"):
        own_indent = indent if line.startswith("- ") else ""
        if not line.startswith("<!--"):
            line = textwrap.fill(line, columns, subsequent_indent=own_indent, break_long_words=False)
            line = line.replace("離婚", f"離\n{own_indent}婚")
        lines.append(line)
    return "\n".join(lines)


HEARING = "# Divorce 離婚訴訟\n\nThe custody hearing with Quillfeather needs bank statements.\n"


@pytest.mark.parametrize("indent", ["  ", ""])
@pytest.mark.parametrize("is_other_clone", [False, True])
def test_wrapped_lines_are_still_ours(adopt, root, tmp_path, indent, is_other_clone):
    ws = adopt({FULL: FIVE_TOPICS, "memory/divorce.md": HEARING})
    write(root, {"MEMORY.md": wrapped(read(root), indent=indent)})
    assert "Quillfeather" in read(root) and ws.sync(check=True).in_sync and ws.sync().changed == []
    if is_other_clone:  # Which has no record of the lines that were generated.
        root = shutil.copytree(root, tmp_path / "clone")
    write(root, {"memory/divorce.md": f"---\nprivate: true\n---\n{HEARING}"})
    Workspace.init(root)
    assert "Quillfeather" not in read(root) and "Divorce" not in read(root)


@pytest.mark.parametrize("markers_are_lost", [False, True])
def test_a_line_added_among_wrapped_ones_is_all_that_is_kept(adopt, root, markers_are_lost):
    ws = adopt({FULL: FIVE_TOPICS, "memory/divorce.md": HEARING})
    text = wrapped(read(root)).replace("<!-- memidx:end", "  - Ask Imogen about it.\n<!-- memidx:end")
    write(root, {"MEMORY.md": re.sub("<!--.*\n", "", text) if markers_are_lost else text})
    ws.sync()
    assert read(root).split("<!--")[0].split() == "# Memory - Ask Imogen about it.".split()


def test_a_wrapped_hand_written_line_still_stands_for_its_topic(adopt, root):
    line = "- [Family court](memory/divorce.md) — what the hearing needs,\n  and who to ask\n"
    adopt({"MEMORY.md": line, "memory/divorce.md": HEARING})
    assert line in read(root) and read(root).count("divorce.md") == 1
