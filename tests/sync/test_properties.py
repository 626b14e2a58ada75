"""Sync on random documents."""

import re
import tempfile
from pathlib import Path

from helpers import FULL, read, tree, write
from helpers.documents import documents, lines, seeded
from hypothesis import given
from hypothesis import strategies as st

from indexer import Workspace
from indexer.text.size import split_lines


def worded(text):
    return {
        line.strip().strip("# ").replace("memory/", "") for line in split_lines(text) if any(map(str.isalnum, line))
    }


@seeded(150)
@given(
    documents, documents, st.sampled_from([0, 200, 4000]), st.lists(st.tuples(st.integers(0, 60), lines), max_size=3)
)
def test_sync_twice_equals_sync_once_and_loses_no_line(tmp_path, index, content, inline, insertions):
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    config = f'layout = "standard"\ninline_chars = {inline}\nindex_lines = 30\n'
    write(root, {"MEMORY.md": index, FULL: content, "memidx.toml": config})
    workspace, written = Workspace.init(root), worded(index) | worded(content)
    assert workspace.sync().changed == []
    edited = split_lines(read(root))
    for place, line in insertions:
        edited.insert(place, line + "\n")
        written |= worded(line)
    write(root, {"MEMORY.md": "".join(edited)})
    workspace.sync()
    once = tree(root)
    assert workspace.sync(check=True).in_sync and workspace.sync().changed == [] and tree(root) == once
    assert written <= worded(read(root)) | worded(read(root, FULL))


FACTS = ["is kept in the shed", "was bought in spring", "放在倉庫裡", "needs two people to lift " * 4]
RULES = ["must never be lent out", "should only be used by day", "請務必上鎖", "is in [its note](note.md)"]
SHAPES = {
    "steps": ("", "{n}. {text}\n"),
    "steps with code": ("Do this:\n\n", "{n}. {text}\n\n```\nrun {mark}\n```\n\n"),
    "table": ("Stock\n\n| Item | Note |\n|---|---|\n", "| {mark} | {text} |\n"),
    "bullets": ("The stock:\n\n", "- {text}\n"),
}
thoughts = st.tuples(
    st.sampled_from(sorted(SHAPES)),
    st.lists(st.sampled_from(FACTS * 3 + RULES), min_size=2, max_size=7),
    st.sampled_from(["", "##", "##", "###"]),
)


def written_out(number, shape, texts, hashes):
    """A list or table, with a mark of its own on each line."""
    start, row = SHAPES[shape]
    if shape != "steps":
        texts = [text for text in texts if "note.md" not in text] or FACTS  # A list of links is an index, and divides.
    rows = (row.format(n=n, mark=f"t{number}x{n}q", text=f"t{number}x{n}q {text}") for n, text in enumerate(texts, 1))
    return (f"{hashes} Part {number}\n\n" if hashes else "Next.\n\n") + start + "".join(rows) + "\n"


@seeded(60)
@given(st.lists(thoughts, min_size=8, max_size=40))
def test_a_move_splits_no_list_or_table_and_leaves_no_empty_heading(tmp_path, drawn):
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    texts = [written_out(number, *thought) for number, thought in enumerate(drawn)]
    write(root, {"MEMORY.md": "# Memory\n\n" + "".join(texts)})
    workspace = Workspace.init(root)
    kept, moved = read(root).split("<!-- memidx:begin")[0], read(root, FULL)
    are_rules_crowded = len(kept.splitlines()) > 100
    for (shape, *_), text in zip(drawn, texts, strict=True):
        whole = text.split("\n\n", 1)[1].strip()
        if shape != "bullets" or not are_rules_crowded:  # Then a rule is worth more than the bullets around it.
            assert (whole in kept) != (whole in moved.replace("../note.md", "note.md"))
    assert not re.search(r"^(##+) .*\n+(?:\Z|(?!\1#)#)", kept, re.MULTILINE)
    assert workspace.sync(check=True).in_sync
