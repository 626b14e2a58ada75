"""Seeded: the same examples every run."""

import shutil
import tempfile
from pathlib import Path

from helpers import FULL, read, tree, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from indexer import Workspace
from indexer.notes.parse import parse_note
from indexer.text.size import split_lines, width

WORDS = ["kiln", "glaze", "cone", "oven", "rye", "水泵", "貓", "檢查", "v2.1", "loom", "the", "타이어"]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join)
shapes = st.sampled_from(
    ["{}", "{}.", "- {}", "- {}", "  - {}", "1. {}", "> {}", "    {}", "# {}", "## {}", "## {}", "### {}", "##{}",
     "| {} | x |", "| {} | x |\n|---|---|", "```", "```sh", "~~~", "---", "===", "§", "", "", "", "<div>",
     "<!-- {} -->", "<!--", "-->", "[{}]: http://e.org", "- Never {}", "- [{}](memory/a.md)", "{}\x0c\u2028{}",
     "- {} HEARTBEAT_OK", "{} " * 60]
)  # fmt: skip
lines = st.builds(lambda shape, phrase: shape.replace("{}", phrase), shapes, phrases)
documents = st.builds(lambda found, end: end.join(found), st.lists(lines, max_size=40), st.sampled_from(["\n", "\r\n"]))


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )


def worded(text):
    return {
        line.strip().strip("# ").replace("memory/", "") for line in split_lines(text) if any(map(str.isalnum, line))
    }


@seeded(600)
@given(documents, st.sampled_from(["MEMORY.md", FULL, "memory/a.md"]))
def test_blocks_cover_their_file(text, path):
    blocks = parse_note(path, text, 200).blocks
    for number, line in enumerate(split_lines(text), 1):
        covering = " ".join(block.text for block in blocks if block.start_line <= number <= block.end_line)
        headings = " ".join(f"{b.topic} {b.subheadings} {b.context}" for b in blocks if b.start_line > number)
        assert all(word in (covering or headings) for word in WORDS if word in line), line
    for block in blocks:
        assert width(block.text) <= 200
        assert block.text.split("\n")[-1].strip() in split_lines(text)[block.end_line - 1]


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
        elif old:
            (root / name).rename(root / other) if action == "rename" else (root / name).unlink()
        workspace.search("kiln")
    fresh = Workspace(shutil.copytree(root, f"{root}-copy"))
    for query in [*WORDS, " ".join(WORDS)]:
        assert workspace.search(query, limit=50) == fresh.search(query, limit=50)
