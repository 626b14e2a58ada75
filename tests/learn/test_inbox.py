import pytest
from helpers import eventually, hook, memidx, payload


@pytest.mark.parametrize("watched", [False, True])
def test_a_hook_leaves_its_message_to_be_read_later(ws, root, watched, monkeypatch):
    monkeypatch.setenv("MEMIDX_AUTOSTART", "1" if watched else "0")
    try:
        for number, fact in enumerate(("the van takes diesel", "the shed key hangs by the door"), 1):
            assert "remember" not in hook(
                "codex", stdin=payload("codex", "UserPromptSubmit", root, prompt=f"Remember that {fact}")
            )
            assert eventually(lambda number=number: len(ws.list_entries()) == number)
    finally:
        memidx(root, "watch", "--stop")
