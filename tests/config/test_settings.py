import pytest
from helpers import append, memidx, write

from indexer import MemidxError


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('exlude = ["a"]', "Did you mean 'exclude'?"),
        ('budget = "many"', "budget = 'many' is not valid. It must be a whole number"),
        ("turn_log = 1", "true or false"),
        ('include = ["../other/*.md"]', "inside the workspace"),
        ("exclude = [", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named_and_nothing_is_recalled(ws, root, line, message):
    append(root, "memidx.toml", line + "\n")
    done = memidx(root, "recall", "when does restic run?", code=1)
    assert done.stdout == "" and "memidx.toml: " in done.stderr and message in done.stderr


def test_emptied_settings_expose_nothing(adopt, root):
    ws = adopt({"memidx.toml": 'exclude = ["diary.md"]', "memory/diary.md": "wombat"})
    write(root, {"memidx.toml": ""})
    with pytest.raises(MemidxError, match="missing or empty"):
        ws.search("wombat")
