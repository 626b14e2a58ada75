import json

import pytest
from helpers import BACKUPS, hook_output

from indexer.adapters.table import read_event
from indexer.hosts.last_seen import last_seen


def test_a_name_that_no_file_can_have_is_not_read(tmp_path):
    command = "cat ~\0/a.md; cd ~\ud800; cat /b.md"
    record = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    assert [read.path for read in read_event("codex", json.dumps(record).encode(), str(tmp_path)).reads] == ["/b.md"]
    record = {"hook": "agent_end", "ctx": {"sessionKey": "a", "agentId": "other", "workspaceDir": "a\0"}}
    assert read_event("openclaw", json.dumps(record).encode(), str(tmp_path)).kind == ""


@pytest.mark.parametrize("marks", [{"timestamp": "2026-03-08T09:00:00.000Z"}, {"cursor_version": "3"}])
def test_another_host_that_runs_claude_codes_hooks_is_not_taken_for_it(ws, root, marks):
    record = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(root), "prompt": BACKUPS, **marks}
    assert not hook_output(ws, "claude-code", record)
    assert ws.why().turns == [] and last_seen(root, "claude-code") is None
    assert hook_output(ws, "claude-code", {**record, "transcript_path": "/home/a/.claude/projects/-app/s.jsonl"})
