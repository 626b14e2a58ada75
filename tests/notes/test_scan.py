import os

import pytest
from helpers import append, edit, everything_under, memidx_process, read, tree, write

from indexer import MemidxError


@pytest.mark.parametrize("how", ["memory/diary/", "diary", "diary/*.md", "MEMORY/Diary/**", "private"])
def test_a_withdrawn_note_appears_nowhere(ws, root, private_home, how):
    write(root, {"memory/diary/a.md": "# Zanzibar\n\nThe quokka hides under the pergola.\n"})
    ws.sync()
    for _ in range(3):
        assert ws.recall("where is the quokka, by the pergola?").blocks
    assert "Zanzibar" in read(root, "MEMORY_TOPIC.md")
    if how == "private":
        edit(root, "memory/diary/a.md", "# Zanzibar", "---\nprivate: true\n---\n# Zanzibar")
    else:
        append(root, "memidx.toml", f'exclude = ["{how}"]\n')
    told = repr([ws.search("quokka zanzibar"), ws.status(), ws.bootstrap(), ws.topic(), ws.recall("and then what?")])
    ws.sync()
    files = b"".join(filter(None, (data for name, data in tree(root).items() if "diary" not in name)))
    seen = (told.encode() + files + everything_under(private_home / ".cache")).lower()
    assert b"zanzibar" not in seen and b"quokka" not in seen
    with pytest.raises(MemidxError):
        ws.show("Zanzibar")


def test_include_adds_markdown_from_elsewhere(adopt):
    ws = adopt(
        {
            "memidx.toml": 'include = ["USER.md", "docs/**/*.md"]',
            "USER.md": "tapir",
            "docs/a/b.md": "okapi",
            "x.md": "okapi",
        }
    )
    assert {hit.path for hit in ws.search("tapir okapi")} == {"USER.md", "docs/a/b.md"}


def test_bad_files_are_named_and_the_rest_is_indexed(ws, root, tmp_path):
    write(tmp_path, {"outside.md": "wombat\n"})
    write(root, {"memory/🌿.md": "mint\n", "memory/locked.md": "wombat\n", ".env": "wombat\n"})
    (root / "memory/locked.md").chmod(0)
    (root / "memory/dangling.md").symlink_to("nowhere.md")
    (root / "memory/outside.md").symlink_to(tmp_path / "outside.md")
    (root / "memory/env.md").symlink_to("../.env")
    (root / "memory/loop").symlink_to(".")
    os.mkfifo(root / "memory/pipe.md")
    done = memidx_process(root, "search", "mint wombat")
    assert "memory/🌿.md:1-1" in done.stdout and "wombat" not in done.stdout and "loop" not in done.stdout
    assert all(f"memory/{name}.md: " in done.stderr for name in ("locked", "dangling", "outside", "env", "pipe"))


def test_only_the_users_own_config_allows_a_link_to_leave(ws, root, tmp_path, private_home):
    write(tmp_path, {"shared/a.md": "wombat\n"})
    (root / "memory/shared").symlink_to(tmp_path / "shared")
    assert not ws.search("wombat")
    write(private_home, {".config/memidx/config.toml": f'allow_links = ["{tmp_path / "shared"}"]'})
    assert ws.search("wombat")[0].path == "memory/shared/a.md"
