import shutil
import tempfile
from pathlib import Path

from helpers import FULL, read, write
from helpers.documents import WORDS, documents, seeded
from hypothesis import given
from hypothesis import strategies as st

from indexer import Workspace
from indexer.text.size import split_lines

names = st.sampled_from([FULL, "MEMORY.md", "memory/a.md", "memory/b.md", "memory/2026-01-02.md"])
edits = st.tuples(
    st.sampled_from(["write", "insert", "insert", "cut", "rename", "delete"]),
    names,
    names,
    documents,
    st.integers(0, 30),
)


@seeded(40)
@given(st.lists(edits, min_size=3, max_size=12))
def test_an_updated_index_ranks_exactly_like_a_fresh_one(tmp_path, steps):
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    write(root, {"memidx.toml": 'layout = "standard"\nblock_chars = 200\n', "memory/c.md": "kiln\n"})
    workspace = Workspace(root)
    for action, name, other, text, place in steps:
        old = split_lines(read(root, name)) if (root / name).exists() else []
        if action in ("write", "insert", "cut"):
            kept = {"write": [text], "insert": [*old[:place], text[:200], "\n", *old[place:]], "cut": old[place:]}
            write(root, {name: "".join(kept[action])})
        elif old and action == "rename":
            (root / name).rename(root / other)
        elif old:
            (root / name).unlink()
        workspace.search("kiln")
    fresh = Workspace(shutil.copytree(root, f"{root}-copy"))
    for query in [*WORDS, " ".join(WORDS)]:
        assert workspace.search(query, limit=50) == fresh.search(query, limit=50)
