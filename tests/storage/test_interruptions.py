"""What happens between a failure and the next try, and to writes that come late. tests/faults sweeps the steps."""

import errno
import stat
from contextlib import contextmanager

import pytest
from helpers import BACKUPS, FIVE_TOPICS, FULL, append, commit, everything_under, git, read, sections, tree, write

from indexer import MemidxError, Workspace
from indexer.entries import audit
from indexer.storage import own_files

TAPES = "- Tapes go to the bank vault on Fridays.\n"
POINTER = "- [Greenhouse](memory/MEMORY_FULL.md#greenhouse) — Marta hides quokkaberry wine there\n"


@pytest.fixture
def ws(adopt):
    return adopt({"MEMORY.md": "# Memory\n\n" + POINTER, FULL: FIVE_TOPICS, "memidx.toml": "inline_chars = 300\n"})


@pytest.fixture
def moved(ws, root):
    append(root, "MEMORY.md", f"\n## Vault\n\n{TAPES}- The vault is {'very ' * 60}deep.\n\n{sections(3, lines=8)}")
    ws.sync()
    assert copies(root, TAPES) == [0, 1]
    return ws


@pytest.fixture
def demotion(ws):
    for _ in range(4):
        ws.recall(BACKUPS)
    return [next(proposal.id for proposal in ws.review().proposals if proposal.topic == "Greenhouse")]


def copies(root, text):
    return [read(root, name).count(text) for name in ("MEMORY.md", FULL)]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@contextmanager
def failing(module, name, about=""):
    real = getattr(module, name)

    def full_disk(first, *rest, **options):
        if about in str(first):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(first, *rest, **options)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(MemidxError, match="No space"):
        patch.setattr(module, name, full_disk)
        yield


@pytest.mark.parametrize("name", ["MEMORY.md", FULL])
def test_a_file_is_edited_between_two_tries_of_undo(moved, root, name):
    with failing(own_files, "write_new", f"/.{name.rpartition('/')[2]}."):
        moved.undo()
    write(root, {name: read(root, name).replace("\n\n", "\n\n- A new line.\n", 1)})
    moved.undo()
    assert copies(root, TAPES) == [1, 0] and sum(copies(root, "A new line")) == 1


def test_another_add_does_not_join_the_step_of_a_failed_one(ws):
    with failing(audit, "append"):
        ws.add("fact", "The van is blue.")
    ws.add("fact", "Flour comes on Tuesdays.")
    ws.undo()
    assert [entry.content for entry in ws.list_entries()] == ["The van is blue."]


def test_a_pin_after_a_refused_apply_holds(ws, root, demotion):
    (root / FULL).chmod(0o444)
    with pytest.raises(MemidxError, match="read-only"):
        ws.apply_review(demotion)
    (root / FULL).chmod(0o644)
    ws.pin("Greenhouse")
    assert list(ws.apply_review(demotion).refused) == demotion and POINTER in read(root)


def test_a_second_merge_with_the_same_reason_brings_new_imports(ws, root):
    ws.fork("api", reason="Two agents")
    api = Workspace(root, branch="api")
    api.add("fact", "Team uses Jest")
    first = ws.merge("api", into="main", reason="Weekly")
    assert ws.merge("api", into="main", reason="Weekly").id == first.id
    api.add("fact", "Flour comes on Tuesdays.", imported_from="the mill")
    ws.merge("api", into="main", reason="Weekly")
    assert ws.get("flour")


@pytest.mark.parametrize("command", ["undo", "eject"])
def test_a_read_only_file_is_refused_before_any_other_changes(moved, root, command):
    (root / FULL).chmod(0o444)
    before = tree(root)
    with pytest.raises(MemidxError, match="read-only"):
        getattr(moved, command)()
    assert tree(root) == before


@pytest.mark.parametrize("command", ["undo", "eject"])
def test_text_that_comes_back_keeps_its_strict_permissions(moved, root, command):
    (root / FULL).chmod(0o600)
    getattr(moved, command)()
    assert copies(root, TAPES) == [1, 0] and mode(root / "MEMORY.md") == 0o600


def test_a_pruned_line_keeps_its_strict_permissions(ws, root, demotion):
    (root / "MEMORY.md").chmod(0o600)
    ws.apply_review(demotion)
    assert copies(root, "quokkaberry wine") == [0, 1] and mode(root / FULL) == mode(root / "memidx.toml") == 0o600


def test_eject_warns_of_text_that_git_ignored(moved, root):
    append(root, ".gitignore", f"{FULL}\n")
    commit(root)
    assert any("which git ignored" in warning for warning in moved.eject().warnings)


def test_a_late_write_is_kept_whole_though_it_repeats_lines(ws, root):
    append(root, FULL, "\n## Monday\n\n- Took the insulin.\n\n```\nls\n```\n")
    late = "\n## Tuesday\n\n- Took the insulin.\n\n```\npwd\n```\n"
    with open(root / FULL, "a") as file:
        ws.add("fact", "The van is blue.")
        file.write(late)
    ws.sync(), ws.sync()
    assert read(root, FULL).endswith(late) and read(root, FULL).count("insulin") == 2


def test_a_late_rewrite_that_is_seen_halfway_doubles_nothing(ws, root):
    text = f"{TAPES}{FIVE_TOPICS}"
    with open(root / FULL, "r+", encoding="utf-8") as file:
        ws.add("fact", "The van is blue.")
        file.truncate()
        for half in text.partition("## Backups")[0], "".join(text.partition("## Backups")[1:]):
            file.write(half), file.flush()
            ws.sync()
    assert copies(root, TAPES) == copies(root, "## Backups") == [0, 1]


def test_a_late_write_is_no_part_of_the_step_that_saves_it(ws, root):
    with open(root / FULL, "a") as file:
        ws.add("fact", "The van is blue.")
        file.write(TAPES)
    ws.pin("Backups")
    assert ws.undo().command == "pin" and copies(root, TAPES) == [0, 1]


@pytest.mark.parametrize("how", ["a", "r+"])
def test_a_late_write_outlives_a_forget(ws, root, private_home, how):
    name = ws.add("fact", "The van is ultramarine.").id
    with open(root / FULL, how) as file:
        file.seek(0, 2)
        ws.forget(name)
        file.write(TAPES)
    ws.sync()
    assert read(root, FULL).endswith(f"\n{TAPES}") and b"ultramarine" not in everything_under(private_home)


def test_a_pruned_line_can_be_forgotten(ws, root, private_home, demotion):
    ws.apply_review(demotion)
    assert "quokkaberry" in read(root, "memidx.toml")
    ws.forget(next(hit.id for hit in ws.search("quokkaberry") if "quokkaberry" in hit.text))
    assert b"quokkaberry" not in everything_under(root) + everything_under(private_home)
    assert 'action = "demote"' in read(root, "memidx.toml")


def test_forget_finds_a_moved_line_by_its_old_link(ws, root, private_home):
    write(root, {"memory/a.md": "# Plan\n"})
    line = "The ultramarine key is in the top drawer, as [the plan](memory/a.md) shows" + ", and so on" * 30
    append(root, "MEMORY.md", f"\n## Vault\n\n{line}.\n")
    ws.sync()
    assert copies(root, "[the plan](a.md)") == [0, 1]
    ws.forget(ws.search("ultramarine drawer")[0].id)
    assert b"top drawer" not in everything_under(private_home)


def test_forget_says_when_the_index_has_to_wait(ws, root):
    name = ws.add("fact", "The van is ultramarine.").id
    commit(root)
    write(root, {".git/MERGE_HEAD": git(root, "rev-parse", "HEAD")})
    ws.forget(name)
    assert any("may list a word of it" in warning for warning in ws.warnings)
