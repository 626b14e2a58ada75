"""The mcp command."""

import gc

import click

from indexer.cli.opening import opened
from indexer.errors import MemidxError


@click.command()
def mcp() -> None:
    """Serve the memory to an MCP client, over stdio.

    \b
    Example:
      memidx mcp
    """
    try:
        from indexer.hosts.mcp_server import build_server
    except ImportError:
        raise MemidxError(
            "The MCP server needs the `mcp` extra. From the clone: pipx install --force '.[mcp]'"
        ) from None
    gc.enable()
    with opened(print_warnings=False) as workspace:
        build_server(workspace).run()
