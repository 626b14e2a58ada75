import json
import re

from helpers.fuzzing import TOOL_CALL, damaged, fuzz, text_of
from hypothesis import assume, given, reject
from hypothesis import strategies as st

from indexer.errors import MemidxError
from indexer.transcripts.turns import read_turns

ROWS = [
    {"role": "user", "content": "kiln", "timestamp": "2026-01-02T03:04:05Z", "session": "a", "reply": "hot"},
    {"type": "user", "sessionId": "a", "uuid": "b", "message": {"content": [{"text": "kiln"}]}},
    {"type": "assistant", "sessionId": "a", "cwd": "/", "message": {"content": [{"name": "Bash", "input": TOOL_CALL}]}},
    {"type": "event_msg", "payload": {"thread_id": "a", "item": {"type": "UserMessage", "content": ["kiln"]}}},
    {"type": "event_msg", "payload": {"item": {"type": "CommandExecution", "command": ["cat a.md"], "cwd": "/"}}},
]


@fuzz
@given(st.lists(damaged(ROWS).map(json.dumps) | text_of("[¦]¦{¦}", 3), min_size=1, max_size=4))
def test_a_transcript_gives_turns_or_is_refused(tmp_path, rows):
    (tmp_path / "chat.jsonl").write_bytes("\n".join(rows).encode())
    warnings = []
    try:
        turns = read_turns(tmp_path / "chat.jsonl", warnings.append)
    except MemidxError as error:
        assert re.search(r"chat\.jsonl:\d+: has an unclear time", str(error))
        reject()
    assert turns or "holds no message" in warnings[0]
    for turn in turns:
        assert turn.id and turn.session and turn.message.strip()
    assume(turns)
