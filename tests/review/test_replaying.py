import json

import pytest
from helpers import BACKUPS, OLLAMA, PROJECT, hook, memidx, memidx_json, payload, state, write
from helpers.turns import by_action, talk

from indexer import MemidxError


@pytest.mark.parametrize("file", ["transcript.jsonl", "rollout.jsonl"])
def test_replaying_a_hosts_transcript_twice_counts_it_once(ws, root, file):
    path = PROJECT / "tests/payloads" / file
    assert memidx_json(root, "replay", str(path)) == {"turns": 2, "with_hits": 1, "already_counted": 0}
    assert ws.replay(path).already_counted == state(root)["miss_count"]["Backups"] == ws.review().turns == 2


def test_a_turn_that_a_hook_saw_is_not_replayed(ws, root):
    hook("claude-code", stdin=payload("claude-code", "UserPromptSubmit", root))
    assert ws.replay(PROJECT / "tests/payloads/transcript.jsonl").already_counted == 1


def test_plain_messages_give_evidence_on_the_first_day(ws, root, tmp_path):
    talk(ws, "which irrigation valve sticks?", session="live")
    rows = []
    for day in range(1, 21):
        rows.append({"role": "user", "content": OLLAMA, "session": day, "ts": f"2025-03-{day:02}T09:00:00Z"})
        rows.append({"role": "assistant", "content": "Restic copies the database to the NAS.", "session": day})
    write(tmp_path, {"chat.jsonl": "\n".join(map(json.dumps, rows)) + "\n{cut"})
    assert ws.replay(tmp_path / "chat.jsonl").turns == 20 and "chat.jsonl:41: is not JSON" in ws.warnings[0]
    assert set(by_action(ws.review(), "hide")) >= {("hide", "Task board"), ("hide", "茶葉進貨")}
    assert state(root)["miss_count"]["Greenhouse"] == 0 and len(state(root)["turns"]) == 1
    write(tmp_path, {"odd.jsonl": json.dumps([{"content": BACKUPS, "ts": "03/08/2025"}], indent=1)})
    with pytest.raises(MemidxError, match="jsonl:1: has an unclear time"):
        ws.replay(tmp_path / "odd.jsonl")
    write(tmp_path, {"empty.jsonl": "{}\n"})
    assert "holds no message" in memidx(root, "replay", str(tmp_path / "empty.jsonl"), code=1).stderr


def test_a_trimmed_file_is_not_counted_again(ws, tmp_path):
    rows = [json.dumps({"content": OLLAMA, "session": "a", "ts": f"2025-03-0{day}"}) for day in range(1, 7)]
    write(tmp_path, {"whole.jsonl": "\n".join(rows), "rest.jsonl": "\n".join(rows[2:])})
    assert ws.replay(tmp_path / "whole.jsonl").turns == 6 and ws.replay(tmp_path / "rest.jsonl").turns == 0
