"""Past each limit the refusal is clear, and comes without reading what is too large."""

import os
import resource
import subprocess

import pytest
from helpers import BACKUPS, FULL, MEMIDX, append, memidx, read, tree, write

from indexer import MemidxError, reading

MEMORY_CAP = 400 << 20


def capped(root, *arguments, stdin=subprocess.DEVNULL):
    done = subprocess.run(
        [*MEMIDX, "-w", str(root), *map(str, arguments)],
        stdin=stdin,
        capture_output=True,
        text=True,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
    )
    assert "unexpected" not in done.stderr.lower() and "Traceback" not in done.stderr, done.stderr
    return done


def make_huge(path):
    """Sparse, so it takes no room."""
    with open(path, "ab") as file:
        file.truncate(8 << 30)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("MEMORY.md", ["sync"]),
        (FULL, ["add", "fact", "The van is blue."]),
        ("memidx.toml", ["search", "restic"]),
        (".gitignore", ["init"]),
        ("MEMORY_TOPIC.md", ["status"]),
        ("memory/index_state.json", ["status"]),
        ("memory/REVIEW.md", ["review"]),
        ("memory/last_hit.txt", ["review"]),
        ("memory/audit.jsonl", ["audit"]),
        ("big.json", ["import", "{}"]),
        ("big.md", ["import", "--from", "dana", "{}"]),
        ("big.jsonl", ["replay", "{}"]),
        ("big.json", ["cache", "put", "tool", "0", "@{}"]),
    ],
)
def test_a_huge_file_is_refused_by_name(ws, root, name, command):
    make_huge(root / name)
    done = capped(root, *(word.format(root / name) for word in command))
    assert done.returncode == 1 and f"{name}: is over the limit of" in done.stderr
    assert (root / name).stat().st_size == 8 << 30


def test_a_huge_note_or_state_file_holds_up_no_recall(ws, root):
    make_huge(root / "memory/big.md")
    make_huge(root / "memory/index_state.json")
    done = capped(root, "recall", BACKUPS)
    assert "Restic" in done.stdout and "big.md: is over 64 MB" in done.stderr and "not recorded" in done.stderr


def test_endless_input_and_pipes(ws, root):
    with open("/dev/zero", "rb") as zeros:
        assert "Standard input: is over the limit of 16 MB" in capped(root, "recall", "-", stdin=zeros).stderr
    assert "over the limit" in capped(root, "import", "/dev/zero").stderr
    assert "over the limit" in capped(root, "replay", "/dev/zero").stderr
    os.mkfifo(root / "MEMORY_TOPIC.md")
    assert "is not a regular file" in capped(root, "status").stderr


def test_no_write_takes_a_file_past_the_size_that_can_be_read(ws, root, monkeypatch):
    before = tree(root)
    monkeypatch.setattr(reading.require_size, "__defaults__", (len(before[FULL]) + 10,))
    with pytest.raises(MemidxError, match="over the limit"):
        ws.add("fact", "The van is blue.")
    assert tree(root) == before


@pytest.mark.parametrize("call", ["search", "show", "get", "conflicts", "similar", "recall", "observe", "extract"])
def test_a_text_that_is_too_long_or_no_text(ws, call):
    with pytest.raises(MemidxError, match="over the limit of"):
        getattr(ws, call)("a" * (17 << 20))
    with pytest.raises(MemidxError, match="must be text"):
        getattr(ws, call)(None)


def test_deep_nesting(ws, root):
    deep = "[" * 100_000
    write(root, {"memory/lists.md": "> " * 5000 + "- " * 5000 + "wombat\n", "deep.json": deep})
    write(root, {"memory/header.md": f"---\nname: {deep[:10_000]}\n---\nokapi\n"})
    write(root, {"memory/long.md": f"---\nname: {'a' * 30_000}\nprivate: true\n---\nnumbat\n"})
    assert "front matter is not valid YAML" in memidx(root, "search", "okapi").stderr
    assert [bool(ws.search(word)) for word in ("wombat", "okapi", "numbat")] == [True, True, False]
    assert "too deep" in capped(root, "import", root / "deep.json").stderr
    assert "holds no message" in capped(root, "replay", root / "deep.json").stderr
    write(root, {"memory/index_state.json": deep})
    assert "damaged" in capped(root, "recall", BACKUPS).stderr and "miss_count" in read(root, "memory/index_state.json")
    append(root, "memidx.toml", f"exclude = {deep}\n")
    assert "memidx.toml: not valid TOML" in capped(root, "status").stderr
