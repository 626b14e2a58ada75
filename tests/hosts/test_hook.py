import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import (
    BACKUPS,
    FIVE_TOPICS,
    FULL,
    PROJECT,
    append,
    edit,
    eventually,
    everything_under,
    hook,
    hook_output,
    memidx,
    memidx_json,
    payload,
    read,
    run_hook,
    sections,
    state,
    tree,
    write,
)

from indexer import Workspace, places
from indexer.config.folders import cache_folder, state_folder
from indexer.hosts.server import ask
from indexer.storage.locks import is_locked, locked
from indexer.wire import framed, receive, request

command_hosts = pytest.mark.parametrize("host", ["claude-code", "codex"])


def prompt(root, text=BACKUPS, turn="1", host="claude-code", **changes):
    turn_key = "prompt_id" if host == "claude-code" else "turn_id"
    return payload(host, "UserPromptSubmit", root, prompt=text, **{turn_key: turn}, **changes)


def told(ws, host, record, printed=True):
    """The hook's answer without its process, for tests of what it says."""
    output = json.loads(hook_output(ws, host, record, printed) or "{}")
    return output.get("prependContext") or output.get("hookSpecificOutput", {}).get("additionalContext", "")


def stop(root, host="claude-code", reply="Done."):
    return payload(host, "Stop", root, last_assistant_message=reply)


def logged(private_home):
    return "".join(path.read_text() for path in private_home.rglob("hook.log"))


@pytest.fixture
def watcher(ws, root, monkeypatch):
    monkeypatch.delenv("MEMIDX_AUTOSTART")
    try:
        hook("codex", stdin=payload("codex", "SessionEnd", root))
        assert eventually(lambda: ask(root, "ping"))
        yield int((state_folder(root) / "watch.pid").read_text())
    finally:
        memidx(root, "watch", "--stop")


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
    assert logged(private_home) == ""


@command_hosts
def test_a_block_is_sent_once_until_compaction_or_a_change(ws, root, host):
    assert "Restic" in told(ws, host, prompt(root, host=host), printed=False)
    told(ws, host, stop(root, host))
    assert "Restic" in told(ws, host, prompt(root, turn="2", host=host))
    told(ws, host, stop(root, host))
    assert told(ws, host, prompt(root, turn="3", host=host)) == ""
    assert "Restic" in told(ws, host, prompt(root, host=host, session_id="another"))
    edit(root, FULL, "90 days", "60 days")
    assert "60 days" in told(ws, host, prompt(root, turn="4", host=host))
    told(ws, host, stop(root, host))
    for source, again in (("resume", False), ("compact", True), ("clear", True)):
        told(ws, host, payload(host, "SessionStart.startup", root, source=source))
        assert ("Restic" in told(ws, host, prompt(root, turn=source, host=host))) == again
        told(ws, host, stop(root, host))


def test_a_retried_turn_counts_once_and_the_reply_counts_for_it(ws, root):
    for _ in range(2):
        told(ws, "claude-code", prompt(root))
    told(
        ws,
        "claude-code",
        payload("claude-code", "Stop", root, last_assistant_message="Tap the irrigation valve's solenoid."),
    )
    assert [turn["sections_hit"] for turn in state(root)["turns"]] == [["Backups", "Greenhouse"]]
    assert state(root)["miss_count"]["Task board"] == 1


@pytest.mark.parametrize(
    ("tool", "arguments", "hits"),
    [
        ("Read", {"file_path": "{root}/memory/kiln.md"}, ["Kiln"]),
        ("Read", {"file_path": "{root}/" + FULL, "offset": 7, "limit": 3}, ["Task board"]),
        ("Read", {"file_path": "{root}/" + FULL}, []),
        ("Read", {"file_path": "{root}/MEMORY.md"}, []),
        ("Bash", {"command": "cd memory && cat 'kiln.md' 2>/dev/null | wc"}, ["Kiln"]),
        ("Bash", {"command": f"sed -n '7,9p' {FULL}"}, ["Task board"]),
        ("Bash", {"command": "cat >> memory/kiln.md <<EOF\nx\nEOF"}, []),
    ],
)
def test_the_agents_reads_are_hits(ws, root, tool, arguments, hits):
    write(root, {"memory/kiln.md": "# Kiln\n\nCone six.\n"})
    told(ws, "claude-code", prompt(root))
    arguments = json.loads(json.dumps(arguments).replace("{root}", str(root)))
    told(ws, "claude-code", payload("claude-code", "PostToolUse.Read", root, tool_name=tool, tool_input=arguments))
    assert state(root)["turns"][0]["sections_hit"] == ["Backups", *hits]


@pytest.mark.parametrize("how", ["own folder", "setting", "import"])
def test_what_claude_code_loads_itself_is_not_sent(tmp_path, private_home, how):
    project, transcript = tmp_path / "project", private_home / ".claude/projects/-p/1.jsonl"
    root = transcript.parent / "memory" if how == "own folder" else project / "mind"
    write(root, {"MEMORY.md": "- The theodolite is in the attic.\n", "MEMORY_FULL.md": FIVE_TOPICS})
    loading = {".claude/settings.json": json.dumps({"autoMemoryDirectory": str(root)})} if how == "setting" else {}
    write(project, {"CLAUDE.md": "See @mind/MEMORY.md" * (how == "import"), **loading})
    ws = Workspace.init(root)
    ws.set_topic("Backups")
    named = [] if how == "own folder" else ["-w", root]
    start = payload("claude-code", "SessionStart.startup", project, transcript_path=str(transcript))
    assert hook("claude-code", *named, stdin=start).startswith("Current topic: Backups")
    assert "attic" not in told(ws, "claude-code", prompt(project, "where is the theodolite?"))
    edit(root, "MEMORY.md", "attic", "cellar")
    assert "cellar" in told(ws, "claude-code", prompt(project, "where is the theodolite?", turn="2"))


@pytest.mark.parametrize(("host", "unit"), [("claude-code", "utf-16-le"), ("codex", "utf-8")])
def test_each_hosts_cap_is_kept_in_its_own_unit(adopt, root, host, unit):
    topics = "".join(f"## 倉庫{n}號\n\n存放茶葉與烏龍。\n\n" for n in range(400))
    pumps = "".join(f"## 水泵{n}\n\n水泵{n}號要上油。{'先關閥門再拆外殼。' * 330}\n\n" for n in range(5))
    limits = "budget = 20000\nindex_chars = 40000\nindex_lines = 500\nblock_chars = 20000\nrecall = 'eager'"
    ws = adopt({"memidx.toml": limits, FULL: topics + pumps})
    ws.set_topic("倉庫3號")
    opening = told(ws, host, payload(host, "SessionStart.startup", root))
    for text in (opening, told(ws, host, prompt(root, "水泵要上油嗎", host=host))):
        assert 8000 < len(text.encode(unit)) // (2 if unit == "utf-16-le" else 1) <= 10_000
    assert "cut to fit" in opening and "Current topic: 倉庫3號" in opening and text.endswith("</recalled-notes>")


def test_openclaw_gets_a_block_every_turn_but_not_its_own_memory_file(ws, root):
    for run in ("1", "2"):
        record = payload("openclaw", "before_prompt_build.local", root, prompt=f"{BACKUPS} and when the shop opens")
        record["ctx"]["runId"] = run
        text = told(ws, "openclaw", record)
        assert "Restic copies" in text and "opens at nine" not in text
    assert len(state(root)["turns"]) == 2


NOT_PRIVATE = [
    *(
        {"sessionKey": f"agent:main:{rest}"}
        for rest in ("telegram:group:1", "slack:channel:c", "cron:j", "subagent:x", "1@g.us")
    ),
    {"trigger": "cron"},
    {"trigger": "heartbeat"},
    {"sessionKey": None},
]


@pytest.mark.parametrize("context", [*NOT_PRIVATE, {"agentId": "family", "workspaceDir": "/elsewhere"}], ids=str)
def test_openclaw_gets_nothing_outside_the_owners_own_chat(ws, root, context):
    record = payload("openclaw", "before_prompt_build.local", root)
    record["ctx"].update(context)
    before = tree(root)
    assert told(ws, "openclaw", record) == "" and tree(root) == before


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_plugin_itself(ws, root):
    memidx(root, "connect", "openclaw")
    plugin = state_folder(root) / "openclaw-plugin"
    record = payload("openclaw", "before_prompt_build.local", root)
    script = f"""
        const on = {{}}, {{event, ctx}} = {json.dumps(record)};
        (await import({json.dumps(str(plugin / "index.js"))})).default.register({{on: (name, f) => on[name] = f}});
        const answers = [];
        for (const other of [...{json.dumps(NOT_PRIVATE)}, {{}}])
            answers.push(await on.before_prompt_build(event, {{...ctx, ...other}}));
        await on.after_tool_call({{toolName: "memory_get", params: {{path: "{FULL}", from: 7, lines: 3}}}}, ctx);
        await on.agent_end({{messages: [{{role: "assistant", content: [{{type: "text", text: "{BACKUPS}"}}]}}]}}, ctx);
        console.log(JSON.stringify(answers));"""

    def play():
        return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script]))

    *withheld, private = play()
    assert not any(withheld) and "30 seconds" in private["prependContext"]
    assert [turn["sections_hit"] for turn in state(root)["turns"]] == [["Ollama fallback", "Task board", "Backups"]]
    write(plugin, {"command.json": '["/no/such/program"]'})
    assert not any(play())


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
    assert cause in logged(private_home)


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
    append(root, FULL, "More.\n")
    with locked(cache_folder(root) / "index.lock", 0, ""):
        assert hook("codex", stdin=prompt(root, host="codex")) == ""
    assert "recording a turn" in logged(private_home) and "building the search index" in logged(private_home)


def test_an_input_that_never_ends_meets_the_deadline(ws, root, private_home):
    command = [Path(sys.executable).with_name("memidx-hook"), "codex", "-w", root]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        assert process.wait(20) == 0
    assert "Ran out of time" in logged(private_home)


def test_the_client_imports_nothing_slow():
    code = "import sys; before = set(sys.modules); import indexer.hook; print(*set(sys.modules) - before)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in imported if not name.startswith(("_", "indexer")) and name != "time"] == []
    assert len([name for name in imported if name.startswith("indexer")]) == 5


def test_a_hook_starts_a_watcher_which_then_answers(watcher, root):
    assert "Restic" in hook("claude-code", stdin=prompt(root))
    hook("claude-code", stdin=stop(root))
    assert hook("claude-code", stdin=prompt(root, turn="2")) == ""
    assert "Restic" in hook("codex", stdin=prompt(root, host="codex"))
    assert (state_folder(root) / places.SOCKET).stat().st_mode & 0o077 == state_folder(root).stat().st_mode & 0o077 == 0
    assert memidx_json(root, "watch", "--stop")["event"] == "stopped"
    assert memidx_json(root, "watch", "--stop")["event"] == "absent"


def exchange(root, message):
    with socket.socket(socket.AF_UNIX) as connection, places.SocketAddress(str(root)) as address:
        connection.settimeout(20)
        connection.connect(address)
        connection.sendall(message)
        return receive(connection)


def test_text_that_was_never_printed_is_sent_again(watcher, root):
    assert b"Restic" in exchange(root, request("claude-code", "", json.dumps(prompt(root)).encode()))
    hook("claude-code", stdin=stop(root))
    assert "Restic" in hook("claude-code", stdin=prompt(root)) and len(state(root)["turns"]) == 1


def test_only_a_newer_client_replaces_the_watcher(watcher, root):
    with pytest.raises(ConnectionError):
        exchange(root, framed(b"nonsense"))
    assert b"over 16 MB" in exchange(root, (1 << 30).to_bytes(4))
    assert exchange(root, framed(b"0.0.1\0codex\0\0{}")).startswith(b"declined") and ask(root, "ping")
    assert exchange(root, framed(b"999.0\0codex\0\0{}")) == b"outdated"
    assert eventually(lambda: not is_locked(state_folder(root) / places.WATCHER_LOCK))


def test_a_hung_watcher_is_gone_round_reported_and_stopped(watcher, root, private_home):
    os.kill(watcher, signal.SIGSTOP)
    hook("claude-code", stdin=prompt(root))
    assert "did not answer" in logged(private_home) and "does not answer" in memidx(root, "doctor", code=1).stdout
    memidx(root, "watch", "--stop")
    assert not Workspace(root).status().watcher


def test_an_idle_watcher_leaves(ws, root):
    assert "Stopped" in memidx(root, "watch", "--idle", "0.3").stdout


def test_the_start_of_a_conversation_reports_a_move(adopt, root):
    ws = adopt({"MEMORY.md": sections(40)})
    assert "Moved from MEMORY.md" in told(ws, "codex", payload("codex", "SessionStart.startup", root))
    assert "Moved" not in read(root)


def test_a_note_made_private_is_not_in_the_next_bootstrap(adopt, root):
    ws = adopt({"memory/health.md": "# Oncology\n\nBiopsy results.\n"})
    edit(root, "memory/health.md", "# Oncology", "---\nprivate: true\n---\n# Oncology")
    assert "Oncology" not in told(ws, "codex", payload("codex", "SessionStart.startup", root))


def test_compaction_counts_even_while_the_settings_are_broken(ws, root):
    told(ws, "codex", prompt(root, host="codex"))
    told(ws, "codex", stop(root, "codex"))
    append(root, "memidx.toml", "oops\n")
    assert hook("codex", stdin=payload("codex", "SessionStart.startup", root, source="compact")) == ""
    edit(root, "memidx.toml", "oops\n", "")
    assert "Restic" in told(ws, "codex", prompt(root, turn="2", host="codex"))


def test_a_read_during_a_job_is_no_hit(ws, root):
    told(ws, "claude-code", prompt(root))
    told(ws, "claude-code", prompt(root, "<task-notification>done</task-notification>", turn="2"))
    reading = {"file_path": str(root / FULL), "offset": 7, "limit": 3}
    told(ws, "claude-code", payload("claude-code", "PostToolUse.Read", root, tool_input=reading))
    assert state(root)["miss_count"]["Task board"] == 1
