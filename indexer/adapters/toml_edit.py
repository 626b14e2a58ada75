"""Adds our MCP server to Codex's config.toml, and takes it out again. Everything else in the file stays as it is.

Comments before and after our table mark it as ours. tomlkit is imported late, as `doctor` loads this file too.
"""

import tomllib
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from indexer.text.size import line_end, split_lines, terminated

if TYPE_CHECKING:
    from tomlkit.items import Table

_BEGIN, _END = "# memidx:begin", "# memidx:end"
_SERVERS, _OURS = "mcp_servers", "memidx"


def server_table(server: dict[str, Any]) -> str:
    import tomlkit

    return tomlkit.dumps({_SERVERS: {_OURS: server}})


def with_server(text: str, table: str) -> str | None:
    """The file with our table at its end, in place of an older one. None if it has a memidx server of the user's."""
    newline = line_end(text)
    if table.replace("\n", newline) in text:
        return text
    rest = without_server(text)
    if _OURS in tomllib.loads(rest).get(_SERVERS, {}):
        return None
    text = terminated(rest, newline) + f"{_BEGIN}\n{table}{_END}\n".replace("\n", newline)
    tomllib.loads(text)  # Fails if the file defines its servers in a way that a table cannot add to.
    return text


def without_server(text: str) -> str:
    """The file without our table, wherever Codex or the user has since moved the marks."""
    import tomlkit
    from tomlkit.items import Table, Whitespace

    if _BEGIN not in text:
        return text
    # tomlkit regroups arrays of tables that are interleaved, so it edits only where a plain cut will not do.
    if (rest := _without_marked_lines(text)) is not None:
        return rest
    document = tomlkit.parse("".join(line for line in split_lines(text) if line.strip() not in (_BEGIN, _END)))
    for key, servers in document.body:
        if key is None or key.key != _SERVERS or not isinstance(servers, Table):
            continue
        for place, (name, server) in enumerate(servers.value.body):
            if name is not None and name.key == _OURS and isinstance(server, Table):
                # `del` would take the comments below the table with it, and those are the user's.
                servers.value.body[place] = (None, Whitespace(_comments_in(server)))
    return document.as_string()


def _without_marked_lines(text: str) -> str | None:
    """The file without our marks and what is between them. None unless that is our server, whole and alone."""
    before, _, rest = text.partition(_BEGIN + line_end(text))
    marked, end, after = rest.partition(_END + line_end(text))
    if not end or any(line.lstrip().startswith("#") for line in split_lines(marked)):
        return None
    with suppress(tomllib.TOMLDecodeError, KeyError):
        if tomllib.loads(marked) == {_SERVERS: {_OURS: tomllib.loads(text)[_SERVERS][_OURS]}}:
            return before + after
    return None


def _comments_in(table: "Table") -> str:
    from tomlkit.items import Comment, Table

    comments = ""
    for _, item in table.value.body:
        if isinstance(item, Comment):
            comments += item.as_string()
        elif isinstance(item, Table):
            comments += _comments_in(item)
    return comments
