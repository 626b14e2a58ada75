import tomllib

import pytest

from indexer.adapters.toml_edit import server_table, with_server, without_server

TABLE = server_table({"command": "C:\\memidx", "args": ["-w", "茶", "mcp"]})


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


def test_interleaved_arrays_of_tables_keep_their_order_and_comments():
    text = "[[hooks.Stop]]\na = 1\n\n# Second.\n[tui]\nb = 2\n\n# Third.\n[[hooks.Stop]]\na = 3\n"
    assert without_server(with_server(text, TABLE)) == text
