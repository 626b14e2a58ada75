import json

import pytest
from helpers import BACKUPS, OLLAMA, append, everything_under, state, write
from helpers.turns import BOARD, say


def test_a_session_keeps_no_word_of_a_message_when_the_log_is_off(ws, root, private_home):
    append(root, "memidx.toml", "turn_log = false\n")
    ws.recall("is the solenoid a wombat?")
    ws.observe("The solenoid is no wombat.")
    (session,) = private_home.rglob("sessions")
    assert b"heard" in everything_under(session) and b"solenoid" not in everything_under(session)


def test_the_state_file_after_five_turns(ws, root):
    result = say(ws, OLLAMA, f"{OLLAMA} And {BOARD}", OLLAMA, OLLAMA, OLLAMA)
    saved = state(root)
    assert saved["version"] == 1 and saved["current_topic"] == result.topic == result.dominant == "Ollama fallback"
    assert saved["topic_share"]["5"] == {"Ollama fallback": 0.833, "Task board": 0.167}
    assert [turn["turn_id"] for turn in saved["turns"]] == [1, 2, 3, 4, 5]
    assert [saved["miss_count"][topic] for topic in ("Ollama fallback", "Task board", "Backups")] == [0, 3, 5]
    assert "does the" not in json.dumps(saved)


def test_the_turn_log_expires_and_can_be_switched_off(ws, root, private_home, days_pass):
    say(ws, "restic first")
    days_pass(31)
    say(ws, "restic second")
    append(root, "memidx.toml", "turn_log = false\n")
    say(ws, "restic third")
    logged = everything_under(private_home / ".local")
    assert [word in logged for word in (b"restic first", b"restic second", b"restic third")] == [False, True, False]


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"turns": 3}', '{"miss_count": {"Backups": "many"}}', "\0\0\0"])
def test_a_damaged_state_file_is_set_aside(ws, root, private_home, damage):
    write(root, {"memory/index_state.json": damage})
    assert say(ws, BACKUPS).counted and "set aside" in ws.warnings[0]
    assert [path.read_text() for path in private_home.rglob("index_state.json.damaged-*")] == [damage]


def test_a_newer_state_file_is_left_alone_and_the_turn_is_answered(ws, root):
    write(root, {"memory/index_state.json": '{"version": 2}'})
    assert say(ws, BACKUPS).blocks and "newer memidx" in ws.warnings[0] and state(root) == {"version": 2}
