"""What all MCP tools share: how they are listed, their errors, and an entry as an answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool, ToolAnnotations

from indexer.entries.model import Entry, dropped_line
from indexer.errors import MemidxError

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
KEEPS_STATE = ToolAnnotations(destructive_hint=False, open_world_hint=False)
ERASES = ToolAnnotations(destructive_hint=True, open_world_hint=False)


class TerseServer(MCPServer):
    """A server that lists its tools in few tokens, since the list is in every prompt.

    Calls are checked against the functions, so what the list leaves out, such as null for an argument, still works.
    """

    lists_branch = False  # Whether the argument `branch` is listed.

    async def list_tools(self) -> list[Tool]:
        return [self._terse(tool) for tool in await super().list_tools()]

    def _terse(self, tool: Tool) -> Tool:
        arguments = {
            name: _terse_argument(schema)
            for name, schema in tool.input_schema["properties"].items()
            if name != "branch" or self.lists_branch
        }
        changes = {
            "description": " ".join((tool.description or "").split()),
            "input_schema": {**tool.input_schema, "properties": arguments},
            "output_schema": None,  # It says only that the answer is an object.
        }
        return tool.model_copy(update=changes)


def _terse_argument(schema: dict[str, Any]) -> dict[str, Any]:
    """A schema without "or null" and an empty default. That the argument is not required says as much."""
    kinds = [kind for kind in schema.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) == 1:
        schema = {**kinds[0], **{key: value for key, value in schema.items() if key != "anyOf"}}
    return {key: value for key, value in schema.items() if key != "default" or value}


@contextmanager
def as_tool_errors() -> Iterator[None]:
    """Raises our errors as `ToolError`, since the SDK hides the message of any other exception from the model."""
    try:
        yield
    except MemidxError as error:
        raise ToolError(str(error)) from None


def brief(entry: Entry) -> dict[str, Any]:
    """An entry and its conflicts without their empty fields, each of which would cost the model tokens."""
    fields = asdict(entry)
    fields["conflicts"] = [brief(conflict) for conflict in getattr(entry, "conflicts", ())]
    if fields.get("dropped"):
        fields["dropped"] = dropped_line(fields["dropped"])
    return {name: value for name, value in fields.items() if value}
