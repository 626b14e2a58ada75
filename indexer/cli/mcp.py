"""The mcp command."""

import gc
import os
from pathlib import Path

import click

from indexer import places, resolving
from indexer.cli.opening import named_workspace, opened, wants_personal
from indexer.errors import MemidxError


@click.command()
@click.option(places.BY_SETUP, is_flag=True, help="Serve only an adopted memory, and start also where there is none.")
@click.option(places.BY_PLUGIN, is_flag=True, help="The same, with no tools if Claude Code has another memidx server.")
@click.option(
    "--all-tools", is_flag=True, envvar="MEMIDX_ALL_TOOLS", help="Add tools to fork, merge, stage and verify."
)
def mcp(any_project: bool, plugin: bool, all_tools: bool) -> None:
    """Serve the memory to an MCP client, over stdio.

    \b
    Example:
      memidx mcp
    """
    try:
        from indexer.hosts.mcp_server import build_server, server_without_tools
    except ImportError:
        raise MemidxError(
            "The MCP server needs the `mcp` extra. From the clone: pipx install --force '.[mcp]'"
        ) from None
    from indexer.adapters.claude_plugin import has_other_server
    from indexer.hosts.memories import personal_workspace

    gc.enable()
    if plugin and has_other_server(Path.cwd()):
        server_without_tools().run()
        return
    root = None
    if (any_project or plugin or named_workspace()) and not wants_personal():
        # The host's settings started this, so it finds its memory as the hook does.
        named = named_workspace()
        if named:
            root = resolving.named_memory(os.path.realpath(os.path.expanduser(named)), os.getcwd())
        else:
            root = resolving.adopted_memory(os.getcwd())
        if root is None:
            (build_server(None) if personal_workspace(None) else server_without_tools()).run()
            return
    with opened(print_warnings=False, root=root) as workspace:
        build_server(workspace, all_tools).run()
