import json
import re
import shutil
import subprocess

import pytest
from helpers import (
    BACKUPS,
    FIVE_TOPICS,
    FULL,
    OLLAMA,
    append,
    edit,
    hook,
    hook_output,
    memidx,
    payload,
    read,
    sections,
    state,
    tree,
    write,
)
from helpers.hooks import added_context, prompt, stop

from indexer import Workspace
from indexer.config.folders import state_folder

command_hosts = pytest.mark.parametrize("host", ["claude-code", "codex"])


@command_hosts
def test_a_block_is_sent_once_until_compaction_or_a_change(ws, root, host):
    assert "Restic" in added_context(ws, host, prompt(root, host=host), printed=False)
    added_context(ws, host, stop(root, host))
    assert "Restic" in added_context(ws, host, prompt(root, turn="2", host=host))
    added_context(ws, host, stop(root, host))
    assert added_context(ws, host, prompt(root, turn="3", host=host)) == ""
    assert "Restic" in added_context(ws, host, prompt(root, host=host, session_id="another"))
    edit(root, FULL, "90 days", "60 days")
    assert "60 days" in added_context(ws, host, prompt(root, turn="4", host=host))
    added_context(ws, host, stop(root, host))
    for source, again in (("resume", False), ("compact", True), ("clear", True)):
        added_context(ws, host, payload(host, "SessionStart.startup", root, source=source))
        assert ("Restic" in added_context(ws, host, prompt(root, turn=source, host=host))) == again
        added_context(ws, host, stop(root, host))


def test_a_retried_turn_counts_once_and_the_reply_counts_for_it(ws, root):
    for _ in range(2):
        added_context(ws, "claude-code", prompt(root))
    added_context(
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
    added_context(ws, "claude-code", prompt(root))
    arguments = json.loads(json.dumps(arguments).replace("{root}", str(root)))
    added_context(
        ws, "claude-code", payload("claude-code", "PostToolUse.Read", root, tool_name=tool, tool_input=arguments)
    )
    assert state(root)["turns"][0]["sections_hit"] == ["Backups", *hits]


@pytest.mark.parametrize("how", ["own folder", "setting", "import"])
def test_what_claude_code_loads_itself_is_not_sent(tmp_path, private_home, how):
    project, transcript = tmp_path / "project", private_home / ".claude/projects/-p/1.jsonl"
    root = transcript.parent / "memory" if how == "own folder" else project / "mind"
    write(root, {"MEMORY.md": "- The theodolite is in the attic.\n", "MEMORY_FULL.md": FIVE_TOPICS})
    loading = {".claude/settings.json": json.dumps({"autoMemoryDirectory": str(root)})} if how == "setting" else {}
    write(project, {"CLAUDE.md": "See @mind/MEMORY.md" if how == "import" else "", **loading})
    ws = Workspace.init(root)
    ws.set_topic("Backups")
    named = [] if how == "own folder" else ["-w", root]
    start = payload("claude-code", "SessionStart.startup", project, transcript_path=str(transcript))
    assert hook("claude-code", *named, stdin=start).startswith("Current topic: Backups")
    assert "attic" not in added_context(ws, "claude-code", prompt(project, "where is the theodolite?"))
    edit(root, "MEMORY.md", "attic", "cellar")
    assert "cellar" in added_context(ws, "claude-code", prompt(project, "where is the theodolite?", turn="2"))


@pytest.mark.parametrize(("host", "unit"), [("claude-code", "utf-16-le"), ("codex", "utf-8")])
def test_each_hosts_cap_is_kept_in_its_own_unit(adopt, root, host, unit):
    topics = "".join(f"## 倉庫{n}號\n\n存放茶葉與烏龍。\n\n" for n in range(400))
    pumps = "".join(f"## 水泵{n}\n\n水泵{n}號要上油。{'先關閥門再拆外殼。' * 330}\n\n" for n in range(5))
    limits = "budget = 20000\nindex_chars = 80000\nindex_lines = 500\nblock_chars = 20000\nrecall = 'eager'"
    ws = adopt({"memidx.toml": limits, FULL: topics + pumps})
    ws.set_topic("倉庫3號")
    opening = added_context(ws, host, payload(host, "SessionStart.startup", root))
    for text in (opening, added_context(ws, host, prompt(root, "水泵要上油嗎", host=host))):
        assert 8000 < len(text.encode(unit)) // (2 if unit == "utf-16-le" else 1) <= 10_000
    assert "cut to fit" in opening and "Current topic: 倉庫3號" in opening and text.endswith("</recalled-notes>")


def test_openclaw_gets_a_block_every_turn_but_not_its_own_memory_file(ws, root):
    for run in ("1", "2"):
        record = payload("openclaw", "before_prompt_build.local", root, prompt=f"{BACKUPS} and when the shop opens")
        record["ctx"]["runId"] = run
        text = added_context(ws, "openclaw", record)
        assert "Restic copies" in text and "opens at nine" not in text
    assert len(state(root)["turns"]) == 2


NOT_PRIVATE = [
    *(
        {"sessionKey": f"agent:main:{rest}"}
        for rest in ("telegram:group:1", "slack:channel:c", "cron:j", "subagent:x", "1@g.us", "dashboard:incognito-1")
    ),
    {"trigger": "cron"},
    {"trigger": "heartbeat"},
    {"sessionKey": None},
    {"sessionKey": "global", "channel": "slack", "chatId": "C1"},
]


@pytest.mark.parametrize("context", [*NOT_PRIVATE, {"agentId": "family", "workspaceDir": "/elsewhere"}], ids=str)
def test_openclaw_gets_nothing_outside_the_owners_own_chat(ws, root, context):
    record = payload("openclaw", "before_prompt_build.local", root)
    record["ctx"].update(context)
    before = tree(root)
    assert added_context(ws, "openclaw", record) == "" and tree(root) == before


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_openclaw_plugin_answers_only_in_the_owners_chat(ws, root):
    memidx(root, "connect", "openclaw")
    plugin = state_folder(root) / "openclaw-plugin"
    record = payload("openclaw", "before_prompt_build.local", root)
    script = f"""
        const on = {{}}, {{event, ctx}} = {json.dumps(record)};
        const api = {{on: (name, f) => on[name] = f, registerTool() {{}}, config: {{session: {{groupScope: "main"}}}}}};
        (await import({json.dumps(str(plugin / "index.js"))})).default.register(api);
        const answers = [];
        for (const other of [...{json.dumps(NOT_PRIVATE)}, {{channel: "slack", chatId: "C1"}}, {{}}])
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


def test_the_start_of_a_conversation_reports_a_move(adopt, root):
    ws = adopt({"MEMORY.md": sections(40)})
    assert "Moved from MEMORY.md" in added_context(ws, "codex", payload("codex", "SessionStart.startup", root))
    assert "Moved" not in read(root)


def test_a_note_made_private_is_not_in_the_next_bootstrap(adopt, root):
    ws = adopt({"memory/health.md": "# Oncology\n\nBiopsy results.\n"})
    edit(root, "memory/health.md", "# Oncology", "---\nprivate: true\n---\n# Oncology")
    assert "Oncology" not in added_context(ws, "codex", payload("codex", "SessionStart.startup", root))


def test_compaction_counts_even_while_the_settings_are_broken(ws, root):
    added_context(ws, "codex", prompt(root, host="codex"))
    added_context(ws, "codex", stop(root, "codex"))
    append(root, "memidx.toml", "oops\n")
    assert hook("codex", stdin=payload("codex", "SessionStart.startup", root, source="compact")) == ""
    edit(root, "memidx.toml", "oops\n", "")
    assert "Restic" in added_context(ws, "codex", prompt(root, turn="2", host="codex"))


def test_a_read_during_a_job_is_no_hit(ws, root):
    added_context(ws, "claude-code", prompt(root))
    added_context(ws, "claude-code", prompt(root, "<task-notification>done</task-notification>", turn="2"))
    reading = {"file_path": str(root / FULL), "offset": 7, "limit": 3}
    added_context(ws, "claude-code", payload("claude-code", "PostToolUse.Read", root, tool_input=reading))
    assert state(root)["miss_count"]["Task board"] == 1


def test_a_model_that_works_elsewhere_is_told_once_where_the_paths_start(ws, root, tmp_path):
    assert str(root) not in added_context(ws, "codex", prompt(root, host="codex"))
    assert f"start at {root}\n" in added_context(ws, "claude-code", prompt(tmp_path))
    added_context(ws, "claude-code", stop(tmp_path))
    second = added_context(ws, "claude-code", prompt(tmp_path, OLLAMA, "2"))
    assert "qwen" in second and str(root) not in second


def test_the_user_is_told_what_was_added_unless_they_switch_that_off(ws, root):
    def output(turn):
        return json.loads(hook_output(ws, "codex", prompt(root, BACKUPS, turn, "codex")))

    assert re.fullmatch(r"memidx added Backups \(\d+ tokens\)", output("1")["systemMessage"])
    append(root, "memidx.toml", "notice = false\n")
    assert list(output("2")) == ["hookSpecificOutput"]
