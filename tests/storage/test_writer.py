import os

import pytest
from helpers import FIVE_TOPICS, FULL, edit, read, sections, tree, write

from indexer import MemidxError, Workspace
from indexer.storage import own_files, writer


def test_links_and_permissions_survive_and_copies_are_as_private(adopt, root, private_home):
    write(root, {"real/index.md": sections(40), FULL: FIVE_TOPICS})
    (root / "real/index.md").chmod(0o600)
    (root / "MEMORY.md").symlink_to("real/index.md")
    adopt({}).recall("when does restic run?")
    assert (root / "MEMORY.md").is_symlink() and "memidx:begin" in read(root, "real/index.md")
    copies = [
        root / "real/index.md",
        root / FULL,
        root / "memory/index_state.json",
        *(private_home / ".local").rglob("*"),
    ]
    assert [path for path in copies if path.stat().st_mode & 0o077] == []


def test_a_hard_link_survives(ws, root, tmp_path):
    os.link(root / "MEMORY.md", tmp_path / "twin.md")
    edit(root, FULL, "Restic", "Kopia")
    ws.sync()
    assert "Kopia" in read(tmp_path, "twin.md")


def test_a_link_out_of_the_workspace_is_not_written_through(root, tmp_path):
    write(tmp_path, {"victim.md": "mine\n"})
    (root / "MEMORY.md").symlink_to(tmp_path / "victim.md")
    with pytest.raises(MemidxError, match="allow_links"):
        Workspace.init(root)
    assert read(tmp_path, "victim.md") == "mine\n" and set(tree(root)) == {"MEMORY.md"}


@pytest.mark.parametrize("step", ["write_new", "swap"])
@pytest.mark.parametrize("by_rename", [False, True])
def test_a_save_between_our_read_and_our_replace_survives(ws, root, monkeypatch, step, by_rename):
    owner = own_files if step == "write_new" else writer
    original, saves = getattr(owner, step), ["- Racing line.\n"]

    def with_a_save_first(path, *arguments, **options):
        if "MEMORY.md" in path.name and saves:
            name = "saved.tmp" if by_rename else "MEMORY.md"
            write(root, {name: read(root) + saves.pop()})
            (root / name).rename(root / "MEMORY.md")
        return original(path, *arguments, **options)

    monkeypatch.setattr(owner, step, with_a_save_first)
    edit(root, FULL, "Restic", "Kopia")
    ws.sync()
    assert not saves and read(root).count("- Racing line.") == 1 and "Kopia" in read(root)


def test_a_write_through_a_handle_opened_before_the_sync_survives(ws, root):
    with open(root / "MEMORY.md", "a") as slow_agent:
        edit(root, FULL, "Restic", "Kopia")
        ws.sync()
        slow_agent.write("- Late line.\n")
    ws.sync()
    ws.sync()
    assert read(root).count("- Late line.") == 1
