import json

from indexer.hosts.payloads import read_event


def test_a_name_that_no_file_can_have_is_not_read(tmp_path):
    command = "cat ~\0/a.md; cd ~\ud800; cat /b.md"
    record = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    assert [read.path for read in read_event("codex", json.dumps(record).encode(), str(tmp_path)).reads] == ["/b.md"]
    record = {"hook": "agent_end", "ctx": {"sessionKey": "a", "agentId": "other", "workspaceDir": "a\0"}}
    assert read_event("openclaw", json.dumps(record).encode(), str(tmp_path)).kind == ""
