"""Sync on random documents."""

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
