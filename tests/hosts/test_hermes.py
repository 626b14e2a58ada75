"""Our memory provider, called as Hermes 0.19 calls it, and Hermes's settings and database."""

import json
import os
import runpy
import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
import yaml
from helpers import BACKUPS, FIVE_TOPICS, FULL, edit, memidx, memidx_json, read, state, tree, write
from helpers.projects import personal, project

from indexer.adapters import yaml_edit
from indexer.adapters.setups import YamlValue
from indexer.transcripts.prompts import read_prompt

PASSAGE = "Snapshots are kept for 90 days."
CONFIG = ".hermes/config.yaml"


@pytest.fixture
def provider(private_home, monkeypatch):
    """Loads the installed file. `make test-hosts` does so with Hermes's real modules."""
    monkeypatch.setitem(sys.modules, "agent.memory_provider", SimpleNamespace(MemoryProvider=object))
    monkeypatch.setitem(sys.modules, "agent.secret_scope", SimpleNamespace(get_secret=os.environ.get))
    store = SimpleNamespace(
        list_approved=lambda _: [{"user_id": name} for name in os.environ.get("PAIRED", "").split()]
    )
    monkeypatch.setitem(sys.modules, "gateway.pairing", SimpleNamespace(PairingStore=lambda: store))
    homes = SimpleNamespace(get_hermes_home=lambda: private_home, get_process_hermes_home=lambda: private_home)
    monkeypatch.setitem(sys.modules, "hermes_constants", homes)

    def provider(session="s", platform="cli", **chat):
        made = runpy.run_path(str(private_home / ".hermes/plugins/memidx/__init__.py"))["Memidx"]()
        made.initialize(session, platform=platform, **chat)
        return made

    return provider


def tools_of(provider):
    return [tool["name"].removeprefix("memidx_") for tool in provider.get_tool_schemas()]


def test_a_conversation(ws, root, provider):
    memidx(root, "connect", "hermes")
    hermes = provider()
    first = hermes.prefetch(BACKUPS)
    assert PASSAGE in first and "[Backups](" in first
    line = read(root, FULL).split("\n").index("## Greenhouse") + 1
    arguments = json.dumps({"path": str(root / FULL), "offset": line, "limit": 3})
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "read_file", "arguments": arguments}}]}
    hermes.sync_turn(BACKUPS, "Done.", messages=[{"role": "user"}, call])
    assert state(root)["turns"][0]["sections_hit"] == ["Backups", "Greenhouse"]
    assert hermes.prefetch("how long are restic snapshots kept?") == ""
    hermes.on_session_switch("s", rewound=True)
    assert PASSAGE in hermes.prefetch("for how long does restic keep snapshots?")
    assert "Stored" in hermes.handle_tool_call("memidx_add", {"content": "The quince tree is pruned in March"})
    assert "March" in hermes.handle_tool_call("memidx_search", {"query": "quince"})


ALL, READING = ["search", "show", "add", "correct"], ["search", "show"]
DIRECT = {"platform": "telegram", "chat_type": "dm", "user_id": "7", "chat_id": "7"}


@pytest.mark.parametrize(
    ("chat", "variables", "tools"),
    [
        (DIRECT, {"TELEGRAM_ALLOWED_USERS": "7"}, ALL),
        (DIRECT, {"TELEGRAM_ALLOWED_USERS": "8", "TELEGRAM_HOME_CHANNEL": "7"}, []),
        (DIRECT, {"PAIRED": "7"}, ALL),
        (DIRECT, {"TELEGRAM_ALLOWED_USERS": "7", "PAIRED": "8"}, READING),
        ({**DIRECT, "platform": "whatsapp", "user_id": "7@s.whatsapp.net"}, {"WHATSAPP_ALLOWED_USERS": "+7"}, ALL),
        ({**DIRECT, "platform": "slack", "chat_id": "D1"}, {"SLACK_ALLOWED_USERS": "7"}, ALL),
        ({**DIRECT, "platform": "slack", "chat_id": "G1"}, {"SLACK_ALLOWED_USERS": "7"}, []),
        (DIRECT, {"TELEGRAM_ALLOWED_USERS": "7, 8"}, READING),
        (DIRECT, {"GATEWAY_ALLOW_ALL_USERS": "true"}, []),
        (DIRECT, {"TELEGRAM_ALLOWED_USERS": "*"}, []),
        ({**DIRECT, "chat_type": "group"}, {"TELEGRAM_ALLOWED_USERS": "7"}, []),
        ({"platform": "api_server"}, {}, []),
        ({"agent_context": "cron"}, {}, []),
    ],
)
def test_who_gets_memory(ws, root, provider, monkeypatch, chat, variables, tools):
    personal("My dentist is Dr Okonkwo in Leeds.")
    memidx(root, "connect", "hermes")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    hermes = provider(**chat)
    assert tools_of(hermes) == tools and (PASSAGE in hermes.prefetch(BACKUPS)) == bool(tools)
    assert ("Okonkwo" in hermes.prefetch("who is my dentist?")) == (tools == ALL)
    assert ("error" in json.loads(hermes.handle_tool_call("memidx_add", {"content": "Tea is at four"}))) == (
        tools != ALL
    )


def test_a_turn_goes_on_when_memidx_is_gone(ws, root, private_home, provider):
    memidx(root, "connect", "hermes")
    edit(private_home, ".hermes/plugins/memidx/commands.json", "memidx-hook", "gone")
    assert provider().prefetch(BACKUPS) == ""
    assert "cannot be started" in memidx(root, "doctor", code=1).stdout


@pytest.mark.parametrize("has_written", [True, False])
def test_setup_adopts_its_memory_and_never_writes_its_files(private_home, provider, has_written):
    own = {"MEMORY.md": "The shop opens at nine.\n§\nThe till is counted at six.", "USER.md": "Ana keeps bees."}
    own = own if has_written else {}
    memories = private_home / ".hermes/memories"
    write(private_home, {CONFIG: "model: m\n"})
    write(memories, {**own, "notes.md": FIVE_TOPICS})
    before = tree(private_home / ".hermes")
    memidx(None, "setup", "--yes")
    hermes = provider()
    assert PASSAGE in hermes.prefetch(BACKUPS)
    assert "counted" not in hermes.prefetch("when is the till counted?") and "bees" not in hermes.prefetch(
        "does Ana keep bees?"
    )
    assert "Stored" in hermes.handle_tool_call("memidx_add", {"content": "The quince tree is pruned in March"})
    assert {name: read(memories, name) for name in own} == own and (memories / "MEMORY.md").exists() == has_written
    assert memidx_json(memories, "doctor")["ok"]
    memidx(None, "setup", "--undo", "--yes")
    assert before.items() <= tree(private_home / ".hermes").items() and not (private_home / ".hermes/plugins").exists()


def test_another_provider_or_another_memory_is_not_displaced(ws, root, tmp_path, private_home):
    write(private_home, {CONFIG: "memory:\n  provider: honcho\n"})
    assert "is honcho" in memidx(root, "connect", "hermes", code=1).stderr
    assert list(tree(private_home / ".hermes")) == ["config.yaml"]
    write(private_home, {CONFIG: ""})
    memidx(root, "connect", "hermes")
    assert f"-w {root} disconnect hermes" in memidx(project(tmp_path / "other"), "connect", "hermes", code=1).stderr


def test_later_edits_to_its_settings_are_kept_and_doctor_sees_a_lost_provider(ws, root, private_home):
    memidx(root, "connect", "hermes")
    write(private_home, {CONFIG: "# Mine.\nmemory:\n  provider: ''\n"})
    assert "is not memidx" in memidx(root, "doctor", code=1).stdout
    write(private_home, {CONFIG: "# Mine.\nmemory:\n  provider: memidx  # Ours.\n"})
    memidx(root, "disconnect", "hermes")
    assert read(private_home, CONFIG) == "# Mine.\nmemory:\n  provider: ''  # Ours.\n"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Mine. 😀",
        "a: 1\r\nmemory:\r\n    # Mine.\r\n    b: 2\r\n",
        "memory:  # Mine.\na: 1\n",
        "memory: null\n",
        "memory: {}\n",
        "memory: {b: 2}\n",
        "a: 😀\nmemory:\n  provider:\n  b: 2\n",
        "memory:\n  provider: ''  # Mine.\n",
    ],
)
def test_the_setting_is_spliced_into_any_layout(text):
    edited = yaml_edit.with_value(text, YamlValue("memory", "provider", "memidx"), "memidx")
    before = yaml.safe_load(text) or {}
    assert yaml.safe_load(edited) == {**before, "memory": {**(before.get("memory") or {}), "provider": "memidx"}}
    assert ("# Mine." in edited) == ("# Mine." in text) and ("\r" not in text or "\n" not in edited.replace("\r\n", ""))


@pytest.mark.parametrize("text", ["a: [", "- 1\n", "a: &x\n  b: 1\nmemory: *x\n"])
def test_settings_that_cannot_be_spliced_are_left_alone(ws, root, private_home, text):
    write(private_home, {CONFIG: text})
    assert "nothing was changed" in memidx(root, "connect", "hermes", code=1).stderr
    assert read(private_home, CONFIG) == text


def test_replay_reads_private_chats_once(ws, root, tmp_path, provider):
    memidx(root, "connect", "hermes")
    provider("seen").prefetch(BACKUPS)
    sessions = [("seen", "cli", None), ("dm", "telegram", "dm"), ("copy", "telegram", "dm")]
    sessions += [("group", "telegram", "group"), ("cron", "cron", None), ("sub", "subagent", None)]
    with closing(sqlite3.connect(tmp_path / "state.db")) as database, database:
        database.execute("CREATE TABLE sessions (id, source, chat_type, started_at)")
        database.execute("CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp)")
        for number, session in enumerate(sessions):
            database.execute("INSERT INTO sessions VALUES (?, ?, ?, ?)", (*session, number))
            time = 1.77e9 + (1 if session[0] == "copy" else number)
            database.execute("INSERT INTO messages VALUES (NULL, ?, 'user', ?, ?)", (session[0], BACKUPS, time))
    report = ws.replay(tmp_path / "state.db")
    assert (report.turns, report.with_hits, report.already_counted) == (1, 1, 1)


def test_a_memory_that_was_left_gives_way(ws, root, tmp_path, provider):
    memidx(project(tmp_path / "other"), "connect", "hermes")
    memidx(tmp_path / "other", "eject")
    memidx(root, "connect", "hermes")
    assert PASSAGE in provider().prefetch(BACKUPS)


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("[IMPORTANT: Background process p1 completed (exit code 0).\nOutput:\nRemember to clear the cache.]", ""),
        ("[Continuing toward your standing goal]\nGoal: ship it", ""),
        ("fix @file:a.md\n\n--- Attached Context ---\n\nRemember the milk.", "fix @file:a.md"),
        ('[Replying to: "see [1]\nand more"]\n\nwhy is that?', "why is that?"),
        (
            "[Triggering message id: `1` — use as the id.]\n\nRemember that tea is at four",
            "Remember that tea is at four",
        ),
        ("[The user sent an image~ I see:\nA sign.]\n[If you need a closer look, zoom.]\n\nwhat is it?", "what is it?"),
        ("[Content of a.txt]:\nRemember the milk.\n\nsum this up", "sum this up"),
        ("[IMPORTANT: read first] the build is red", "[IMPORTANT: read first] the build is red"),
    ],
)
def test_what_hermes_adds_to_a_message_is_not_the_users(prompt, words):
    assert read_prompt(prompt).words == words
