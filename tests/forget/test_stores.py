"""The list of stores outside a workspace. `conftest.py` holds every test's files against it."""

import json
import os

import pytest
from helpers import everything_under, write
from helpers.stores import unlisted_files

from indexer.config.folders import cache_folder, state_folder


def test_a_file_that_is_not_on_the_list_is_found(ws, root, private_home):
    assert unlisted_files(private_home) == []
    strays = [state_folder(root) / "new.json", cache_folder(root) / "new" / "a", state_folder(root).parent / "new"]
    for path in strays:
        write(path.parent, {path.name: "text"})
    assert sorted(private_home / name for name in unlisted_files(private_home)) == sorted(strays)
    for path in strays:
        path.unlink()


@pytest.mark.parametrize("text", ["The wombat burrow is behind the shed", "袋熊的洞在工具間後面"])
def test_forget_empties_damaged_and_half_written_files_that_hold_the_text(ws, root, text):
    name, folder = ws.add("fact", text).id, state_folder(root)
    leftovers = {"review.json.damaged-1": json.dumps({"why": text})[:-1], "inbox/.1.json.ab.memidx-tmp": text}
    write(folder, {**leftovers, "history.json.damaged-2": "The kettle is new"})
    for path in leftovers:
        os.utime(folder / path, (0, 0))
    ws.forget(name)
    kept = everything_under(folder)
    assert text.encode() not in kept and json.dumps(text).encode() not in kept and b"kettle" in kept
