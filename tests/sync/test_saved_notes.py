import pytest
from helpers import FULL, append, edit, everything_under, read, sections, write

from indexer import Workspace
from indexer.config.folders import cache_folder
from indexer.notes import note_cache

DIARY = "memory/diary.md"


@pytest.fixture
def saved(adopt, root, monkeypatch):
    monkeypatch.setattr(note_cache, "is_settled", lambda signature: True)
    ws = adopt({"memory/parts.md": sections(30, lines=40), DIARY: "# Diary\n\nI met a wombat.\n"})
    ws.add("fact", "The safe stands behind the piano.")
    assert b"wombat" in (cache_folder(root) / "index/parsed").read_bytes()
    return cache_folder(root) / "index/parsed"


def test_a_new_process_parses_only_what_changed_and_writes_the_same_index(saved, root, monkeypatch):
    parsed, parse_note = set(), note_cache.parse_note
    monkeypatch.setattr(
        note_cache, "parse_note", lambda path, *rest, **more: parsed.add(path) or parse_note(path, *rest, **more)
    )
    edit(root, DIARY, "a wombat", "an aardvark")
    Workspace(root).sync()
    assert parsed - {"MEMORY.md", FULL} == {DIARY} and "aardvark" in read(root)
    saved.write_bytes(saved.read_bytes().replace(b"wombat", b"numbat"))
    assert Workspace(root).sync(check=True).in_sync and "memory/parts.md" in parsed


@pytest.mark.parametrize("how", ["private", "excluded", "deleted"])
def test_a_withdrawn_note_leaves_the_file(saved, root, how):
    if how == "private":
        write(root, {DIARY: f"---\nprivate: true\n---\n{read(root, DIARY)}"})
    elif how == "excluded":
        append(root, "memidx.toml", 'exclude = ["diary.md"]\n')
    else:
        (root / DIARY).unlink()
    Workspace(root).sync()
    assert not saved.exists() or b"wombat" not in saved.read_bytes()


def test_forget_purges_it(saved, root):
    append(root, FULL, sections(30, lines=40))
    Workspace(root).sync()
    assert b"piano" in saved.read_bytes()
    Workspace(root).forget(Workspace(root).search("piano")[0].id)
    assert b"piano" not in everything_under(cache_folder(root))


def test_what_was_saved_under_other_settings_does_not_linger(saved, root):
    append(root, "memidx.toml", 'exclude = ["diary.md", "parts.md"]\nnot_secrets = ["Showroom2026"]\n')
    Workspace(root).sync()
    assert b"wombat" not in everything_under(cache_folder(root))
