import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import (
    FIVE_TOPICS,
    FULL,
    PROJECT,
    append,
    edit,
    everything_under,
    hook,
    memidx,
    payload,
    run_hook,
    state,
    tree,
    write,
)
from helpers.hooks import hook_log, prompt

from indexer.config.folders import cache_folder, state_folder
from indexer.storage.locks import locked


@pytest.mark.parametrize(
    "file", sorted((PROJECT / "tests/payloads").glob("*/*.json")), ids=lambda f: f"{f.parent.name}-{f.stem}"
)
def test_every_captured_payload(ws, root, private_home, file):
    text = hook(file.parent.name, stdin=payload(file.parent.name, file.stem, root))
    if file.stem in ("UserPromptSubmit", "before_prompt_build.local"):
        assert "The timeout is 30 seconds." in text and state(root)["turns"][0]["sections_hit"] == ["Ollama fallback"]
    elif file.stem.startswith("SessionStart"):
        assert "[Backups](" in text
    else:
        assert text == ""
    assert hook_log(private_home) == ""


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ([], b"{}", "Wrong arguments"),
        (["cursor", "--bad"], b"{}", "Wrong arguments"),
        (["codex", "-w"], b"{}", "Wrong arguments"),
        (["codex", "-w", "{root}"], b"\xff not JSON", "not a JSON object"),
        (["codex", "-w", "{root}"], b"[" * 100_000, "not a JSON object"),
        (["codex", "-w", "{root}"], b" " * (17 << 20), "was ignored"),
        (["codex", "-w", "/no/such/folder"], b"{}", "has not been adopted"),
        (["codex"], b'{"cwd": "/"}', "No workspace"),
    ],
    ids=range(8),
)
def test_bad_input_is_silent_and_logged(ws, root, private_home, arguments, stdin, cause):
    assert hook(*(argument.format(root=root) for argument in arguments), stdin=stdin) == ""
    assert cause in hook_log(private_home)


def test_a_strangers_workspace_is_not_touched(root):
    write(root, {"MEMORY.md": "# M\n", "memidx.toml": "version = 1\n", FULL: FIVE_TOPICS})
    before = tree(root)
    assert hook("claude-code", stdin=prompt(root)) == "" and tree(root) == before
    memidx(root, "connect", "claude-code")
    assert "Restic" in hook("claude-code", stdin=prompt(root / "memory"))


def test_broken_settings_reach_doctor_and_no_prompt_reaches_the_log(ws, root, private_home):
    append(root, "memidx.toml", "budget = 0\n")
    (name, notice), *others = run_hook("claude-code", stdin=prompt(root)).items()
    assert (name, others) == ("systemMessage", []) and "budget = 0 is not valid" in notice
    edit(root, "memidx.toml", "budget = 0\n", "")
    assert "budget = 0 is not valid" in memidx(root, "doctor", code=1).stdout
    assert b"when does restic" not in everything_under(private_home)
    hook("claude-code", stdin=prompt(root))
    memidx(root, "doctor")


def test_held_locks_do_not_hold_the_prompt(ws, root, private_home):
    with locked(state_folder(root) / "turn.lock", 0, ""), locked(state_folder(root) / "write.lock", 0, ""):
        assert "Restic" in hook("claude-code", stdin=prompt(root))
    shutil.rmtree(cache_folder(root) / "index")
    with locked(cache_folder(root) / "index.lock", 0, ""):
        assert hook("codex", stdin=prompt(root, host="codex")) == ""
    assert "recording a turn" in hook_log(private_home) and "building the search index" in hook_log(private_home)


def test_an_input_that_never_ends_meets_the_deadline(ws, root, private_home):
    command = [Path(sys.executable).with_name("memidx-hook"), "codex", "-w", root]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        assert process.wait(20) == 0
    assert "Ran out of time" in hook_log(private_home)


def test_the_client_imports_nothing_slow():
    code = "import sys; before = set(sys.modules); import indexer.hook; print(*set(sys.modules) - before)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in imported if not name.startswith(("_", "indexer")) and name != "time"] == []
    assert len([name for name in imported if name.startswith("indexer")]) == 10


def test_the_deadline_holds_while_a_pattern_keeps_every_thread_from_running():
    code = "import re; from indexer import hook; hook._Run.run = lambda *_: re.match('(a+)+b', 'a' * 99); hook.main()"
    assert subprocess.run([sys.executable, "-c", code], timeout=20).returncode == 0


@pytest.mark.parametrize(("host", "may_have_a_rival"), [("claude-code", True), ("codex", False)])
def test_only_a_hook_that_may_have_a_rival_notes_the_event(ws, root, private_home, host, may_have_a_rival):
    hook(host, "-w", root, stdin=payload(host, "Stop", root))
    assert any(private_home.rglob("answered")) == may_have_a_rival
