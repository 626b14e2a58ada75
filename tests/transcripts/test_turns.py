import json

import pytest
from helpers import BACKUPS, FULL, state, write
from helpers.hooks import output_for_prompt
from helpers.prompts import OTHER

from indexer.transcripts.turns import read_turns


def transcript(tmp_path, *rows):
    write(tmp_path, {"past.jsonl": "\n".join(map(json.dumps, rows))})
    return tmp_path / "past.jsonl"


def claude_row(role, turn, *parts, **fields):
    content = [{"type": "text", "text": part} for part in parts]
    return {"type": role, "sessionId": "s", "promptId": turn, "message": {"content": content}, **fields}


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def test_claude_codes_transcript_gives_the_turns_that_the_hook_saw(ws, tmp_path):
    command = f"<command-name>/ask</command-name>\n<command-args>{BACKUPS}</command-args>"
    path = transcript(
        tmp_path,
        claude_row("user", "1", command),
        claude_row("user", "1", "Answer the question briefly.", isMeta=True),
        claude_row("user", "1", "<system-reminder>Be brief.</system-reminder>"),
        claude_row("assistant", "1", "At 02:30."),
        claude_row("user", "2", OTHER, origin={"kind": "peer"}),
        claude_row("assistant", "2", "Noted."),
        claude_row(
            "user", "3", "<system-reminder>x</system-reminder>", "which valve sticks?", origin={"kind": "human"}
        ),
        claude_row("user", "4", "<tick>18:40</tick>"),
        claude_row("assistant", "4", "Nothing to do."),
    )
    turns = read_turns(path, pytest.fail)
    assert [(turn.message, turn.reply) for turn in turns] == [(BACKUPS, "At 02:30."), ("which valve sticks?", "")]
    output_for_prompt(ws, "claude-code", f"/ask {BACKUPS}", "1")
    output_for_prompt(ws, "claude-code", "[Image #1] which valve sticks?", "3")
    assert ws.replay(path).already_counted == ws.review().turns == 2


def test_a_legacy_rollout_is_read_and_counts_once(ws, root, tmp_path):
    prompt = f"# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request for Codex:\n{BACKUPS}"
    arguments = json.dumps({"command": ["bash", "-lc", f"cat {FULL}"]})
    rows = [
        event("task_started", turn_id="t1"),
        {"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"text": OTHER}]}},
        event("user_message", message=prompt),
        {"type": "response_item", "payload": {"type": "function_call", "name": "shell", "arguments": arguments}},
        event("agent_message", message="At 02:30."),
        event("task_started", turn_id="t2"),
        event("user_message", message="which valve sticks?"),
    ]
    path = transcript(tmp_path, {"type": "session_meta", "payload": {"id": "s", "cwd": str(root)}}, *rows)
    first, _ = read_turns(path, pytest.fail)
    assert (first.message, first.reply, first.reads[0].path) == (BACKUPS, "At 02:30.", str(root / FULL))
    output_for_prompt(ws, "codex", prompt, "t1")
    replayed = ws.replay(path)
    assert (replayed.turns, replayed.already_counted) == (1, 1) and state(root)["miss_count"]["Task board"] == 2
    path = transcript(tmp_path, {"type": "session_meta", "payload": {"source": {"subagent": "review"}}}, *rows)
    assert read_turns(path, lambda warning: None) == []
