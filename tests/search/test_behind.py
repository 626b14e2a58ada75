"""A prompt is answered from the old index while a long update is still to come."""

import pytest
from helpers import BACKUPS, FULL, append, edit, eventually, hook, read, state, write
from helpers.hooks import added_context, prompt

from indexer.config.folders import cache_folder
from indexer.search import index
from indexer.storage.locks import locked
from indexer.workspace import open_workspace_of

VALVE = "why does the irrigation valve stick open?"


@pytest.fixture(params=["much has changed", "the index is locked"])
def ask(request, ws, root, monkeypatch):
    for _ in range(4):
        ws.recall(VALVE)

    def ask(question):
        return added_context(ws, "claude-code", prompt(root, question, session_id=question))

    if request.param == "much has changed":
        monkeypatch.setattr(index, "_BYTES_A_PROMPT_WAITS_FOR", 0)
        yield ask
    else:
        with locked(cache_folder(root) / "index.lock", 1, ""):
            yield ask


def test_blocks_that_are_still_there_are_given_at_their_new_lines(root, ask):
    edit(root, FULL, "# Full memory\n", "# Full memory\n\nA new line.\n")
    edit(root, FULL, "tap the solenoid", "oil it")
    line = next(number for number, text in enumerate(read(root, FULL).split("\n"), 1) if "Restic" in text)
    answer = ask(BACKUPS)
    assert "Restic" in answer and f"{FULL}:{line}" in answer
    assert "solenoid" not in ask(VALVE) and state(root)["current_topic"] == "Greenhouse"


@pytest.mark.parametrize("how", ["private", "excluded", "deleted"])
def test_a_withdrawn_note_is_not_given(root, ask, how):
    append(root, "MEMORY.md", "- The van is blue.\n")
    if how == "private":
        write(root, {FULL: f"---\nprivate: true\n---\n{read(root, FULL)}"})
    elif how == "excluded":
        append(root, "memidx.toml", f'exclude = ["{FULL}"]\n')
    else:
        (root / FULL).unlink()
    assert "Restic" not in ask(BACKUPS)


def test_without_a_watcher_the_index_catches_up_by_itself(ws, root):
    ws.search("restic")
    append(root, FULL, "\n## Kiln\n\nThe kiln cools for two days.\n" + "\n" * index._BYTES_A_PROMPT_WAITS_FOR)
    assert "Restic" in hook("claude-code", stdin=prompt(root))
    assert eventually(
        lambda: "two days" in hook("codex", stdin=prompt(root, "how long does the kiln cool?", host="codex"))
    )


@pytest.mark.parametrize("how", ["private", "excluded"])
def test_a_prompt_does_not_wait_for_the_rebuild_that_purges_a_small_note(ws, root, monkeypatch, how):
    write(root, {"memory/a.md": "wombat\n"})
    ws.search("wombat")
    monkeypatch.setattr(index, "_BYTES_A_PROMPT_WAITS_FOR", 200)
    if how == "private":
        write(root, {"memory/a.md": "---\nprivate: true\n---\nwombat\n"})
    else:
        append(root, "memidx.toml", 'exclude = ["a.md"]\n')
    assert "Restic" in added_context(ws, "claude-code", prompt(root)) and open_workspace_of(ws).index.was_behind
