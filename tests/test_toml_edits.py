"""Edits of memidx.toml and of Codex's config.toml change what they are meant to, and nothing else."""

import tomllib

import pytest

from indexer.config.decision_lines import decision_on, line_of, with_decisions_changed
from indexer.config.decisions import Decision
from indexer.hosts.toml_edit import server_table, with_server, without_server

TABLE = server_table({"command": "C:\\memidx", "args": ["-w", "茶", "mcp"]})


@pytest.mark.parametrize("topic", ["Backups", 'a "b" \\ # c', "茶葉", "a\x7fb\x1b"])
def test_a_decision_reads_back_from_its_line(topic):
    decision = Decision("2026-01-01T00:00:00Z", "hide", topic, words="x, y")
    line = line_of(decision, 0, "why")
    assert decision_on(line) == decision and line.endswith('y" }  # why') and tomllib.loads(line)


def test_a_decision_is_changed_however_its_line_is_spaced_and_whatever_is_around_it():
    text = (
        "<<<<<<< ours\r\n"
        "review.\"1 00\" = {words='wombat', action='hide', topic='A'} # mine\r\n"
        'review."2 00" = { action = "mute", topic = "B" }\r\n'
        "review the wombat\r\n"
    )
    changed = with_decisions_changed(text, lambda old: None if old.topic == "B" else old._replace(words=""))
    first, second, third = changed.splitlines(keepends=True)
    assert (first, third) == ("<<<<<<< ours\r\n", "review the wombat\r\n")
    assert decision_on(second) == Decision("1", "hide", "A") and second.endswith("# mine\r\n")


@pytest.mark.parametrize(
    "text",
    ["", 'model = "x"\r\n', '[mcp_servers.other]\nargs = [\n  ["a"]\n]\n\n[projects."/a"]\ntrust = "yes"\n'],
)
def test_our_server_comes_and_goes_without_a_trace(text):
    added = with_server(text, TABLE)
    assert tomllib.loads(added)["mcp_servers"]["memidx"]["args"] == ["-w", "茶", "mcp"]
    assert with_server(added, TABLE) == added and without_server(added) == text


def test_what_others_put_between_our_marks_stays():
    theirs = '# My projects.\n[projects."/a"]\nnote = """\n[mcp_servers.memidx]\n"""\n'
    added = with_server("", TABLE).replace("# memidx:end", f"[mcp_servers.memidx.tools.a]\nb = 1\n{theirs}# memidx:end")
    assert without_server(added) == theirs


def test_a_server_of_the_users_own_is_left_alone():
    own = '[mcp_servers.memidx]\ncommand = "mine"\n'
    assert with_server(own, TABLE) is None and without_server(own) == own
