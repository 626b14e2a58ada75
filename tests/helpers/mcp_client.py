"""A client of a real MCP server process."""

import asyncio
import os
import sys


def client_of(*arguments, cwd=None):
    from mcp import Client, StdioServerParameters

    words = ["-m", "indexer", *map(str, arguments)]
    return Client(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ), cwd=cwd))


class Tools:
    def __init__(self, client):
        self.client = client

    async def listed(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def call(self, tool, **given):
        result = await self.client.call_tool(tool, given)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    async def refusal(self, tool, **given):
        result = await self.client.call_tool(tool, given)
        assert result.is_error, result.structured_content
        return result.content[0].text


def drives(root, *flags):
    """Runs the decorated coroutine at once, with the `Tools` of a server on this workspace."""

    async def drive(steps):
        async with client_of("-w", root, "mcp", *flags) as client:
            await steps(Tools(client))

    return lambda steps: asyncio.run(drive(steps))
