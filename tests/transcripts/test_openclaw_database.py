import json
import sqlite3
import sys
from contextlib import closing

import pytest
from helpers import BACKUPS, FULL, OLLAMA, memidx, memidx_process, payload, write
from helpers.hooks import added_context

from indexer.transcripts.tool_calls import Read
from indexer.transcripts.turns import read_openclaw_turns

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# The columns that are read, as OpenClaw 2026.9.6 names them.
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE session_windows (session_id, session_key, chat_type);
CREATE TABLE transcript_events (session_id, seq INTEGER PRIMARY KEY, event_json, event_zstd);
CREATE TABLE session_transcript_cold_archives (session_id);
CREATE TABLE conversations (conversation_id, kind, peer_id);
INSERT INTO conversations VALUES ('room', 'group', 'C042'), ('chat', 'direct', 'U7');
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "agent #1?").mkdir()
    return tmp_path / "agent #1?" / "openclaw-agent.sqlite"


@pytest.fixture
def database(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(SCHEMA)
        yield connection


def add_session(database, folder, key, *messages):
    database.execute("INSERT INTO session_windows VALUES (?, ?, NULL)", (key, key))
    events = [{"type": "message", "timestamp": "2026-03-08T09:00:00.000Z", "message": one} for one in messages]
    for text in map(json.dumps, [{"type": "session", "cwd": str(folder)}, *events]):
        stored = (text, None) if len(text) < 1000 else (None, zstd.compress(text.encode()))
        database.execute("INSERT INTO transcript_events VALUES (?, NULL, ?, ?)", (key, *stored))


def user(text, **transport):
    return {"role": "user", "content": text, "__openclaw": {"transport": transport}}


def assistant(part, run="r1"):
    return {"role": "assistant", "content": [part], "__openclaw": {"runId": run}}


def test_a_turn_has_its_run_its_reads_and_its_last_reply(root, path, database):
    reading = {"id": "memory_get", "args": {"path": FULL, "from": 7, "lines": 3}}
    long = f"{BACKUPS} {'Do tell. ' * 200}".strip()
    add_session(
        database,
        root,
        "agent:main:main",
        user(long),
        assistant({"type": "toolCall", "name": "tool_call", "arguments": reading}),
        {"role": "toolResult", "content": [{"type": "text", "text": "Cards move."}]},
        assistant({"type": "text", "text": "At 02:30."}),
        user(OLLAMA, channel="slack", conversationRef="room"),
        assistant({"type": "text", "text": "Said in a room."}, "r2"),
    )
    (turn,) = read_openclaw_turns(path, root, pytest.fail)
    assert (turn.id, turn.message, turn.reply, turn.time[:10]) == ("r1", long, "At 02:30.", "2026-03-08")
    assert turn.reads == [Read(str(root / FULL), 7, 9)]


@pytest.mark.parametrize(
    ("key", "message", "counts"),
    [
        ("agent:main:main", user(BACKUPS, channel="webchat"), True),
        ("agent:main:main", user(BACKUPS, channel="slack", conversationRef="chat"), True),
        ("agent:main:slack:direct:u7", user(BACKUPS, channel="slack"), True),
        ("agent:main:main", user(BACKUPS, channel="slack", conversationRef="room"), False),
        ("agent:main:main", user(BACKUPS, channel="slack", conversationRef="unknown"), False),
        ("agent:main:main", {**user(BACKUPS), "provenance": {"kind": "inter_session"}}, False),
        ("agent:main:telegram:group:42", user(BACKUPS), False),
        ("agent:main:cron:nightly", user(BACKUPS), False),
        ("agent:family:main", user(BACKUPS), False),
    ],
)
def test_only_what_the_hook_would_count_is_read(root, tmp_path, path, database, key, message, counts):
    add_session(database, tmp_path / "elsewhere", key, message)
    warnings = []
    assert len(read_openclaw_turns(path, root, warnings.append)) == counts
    assert ("holds no message of a private chat" in "".join(warnings)) != counts


def test_replay_during_a_write_changes_nothing_and_skips_what_the_hook_saw(ws, root, path, database):
    seen = payload("openclaw", "before_prompt_build.local", root, prompt=BACKUPS)
    added_context(ws, "openclaw", seen)
    reply = assistant({"type": "text", "text": "At 02:30."}, seen["ctx"]["runId"])
    add_session(database, root, "agent:main:main", user(BACKUPS), reply, user(OLLAMA))
    database.execute("BEGIN IMMEDIATE")
    add_session(database, root, "agent:main:later", user("which irrigation valve sticks?"))
    before = path.read_bytes()
    report = memidx_process(root, "replay", "--json", path).stdout
    assert json.loads(report) == {"turns": 1, "with_hits": 1, "already_counted": 1} and path.read_bytes() == before
    database.execute("COMMIT")
    assert ws.replay(path).turns == 1


def test_a_copy_in_a_read_only_folder_is_read(ws, root, path, database):
    add_session(database, root, "agent:main:main", user(BACKUPS))
    database.close()
    path.parent.chmod(0o500)
    assert "Counted 1 turn" in memidx_process(root, "replay", path).stdout


def test_what_cannot_be_read_is_told(ws, root, tmp_path, path, database):
    add_session(database, root, "agent:main:main", user(BACKUPS))
    for stored in (("{cut", None), (None, b"no zstd"), (None, None)):
        database.execute("INSERT INTO transcript_events VALUES ('agent:main:main', NULL, ?, ?)", stored)
    database.execute("INSERT INTO session_transcript_cold_archives VALUES ('old')")
    done = memidx(root, "replay", path)
    assert "Counted 1 turn" in done.stdout and "3 damaged" in done.stderr and "1 session(s) in" in done.stderr
    database.execute("DROP TABLE session_windows")
    assert "without a host's transcripts" in memidx(root, "replay", path, code=1).stderr
    write(tmp_path, {"cut.sqlite": path.read_bytes()[:50]})
    assert "cut.sqlite: cannot be read" in memidx(root, "replay", tmp_path / "cut.sqlite", code=1).stderr
