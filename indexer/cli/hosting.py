"""Commands for agent hosts: connect, disconnect, doctor and mcp."""

import gc
import sys
from typing import TYPE_CHECKING

import click

from indexer.cli.output import json_option, opened, print_json, say, warn
from indexer.errors import MemidxError
from indexer.hook import HOSTS

if TYPE_CHECKING:
    from indexer.hosts.connecting import ConnectReport

_host_argument = click.argument("host", type=click.Choice(HOSTS, case_sensitive=False))
_dry_run_option = click.option("--dry-run", is_flag=True, help="Name the files that would change, and write nothing.")


def _print(report: "ConnectReport", as_json: bool, unchanged: str) -> None:
    for warning in report.warnings:
        warn(warning)
    if as_json:
        print_json(report)
        return
    for path in report.changed:
        say(f"{'Would change' if report.dry_run else 'Changed'} {path}")
    if not report.changed:
        say(unchanged)
    if report.steps:
        say("\nLeft for you:\n" + "\n".join(f"- {step}" for step in report.steps))


@click.command()
@_host_argument
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="Where you start the agent. Default: the workspace, or the project whose memory folder it is.",
)
@click.option("--user", "for_user", is_flag=True, help="Use this memory in all of your projects.")
@_dry_run_option
@json_option
def connect(host: str, project: str | None, for_user: bool, dry_run: bool, as_json: bool) -> None:
    """Set a host up to recall on every prompt.

    \b
    Example:
      memidx connect claude-code --dry-run
    """
    from indexer.hosts import connecting

    if project and (for_user or host == "openclaw"):
        raise click.UsageError("--project goes with neither --user nor openclaw.")
    with opened() as workspace:
        _print(connecting.connect(workspace.path, host, project, for_user, dry_run), as_json, "Already connected.")


@click.command()
@_host_argument
@_dry_run_option
@json_option
def disconnect(host: str, dry_run: bool, as_json: bool) -> None:
    """Remove what `connect` added.

    \b
    Example:
      memidx disconnect codex
    """
    from indexer.hosts import connecting

    with opened() as workspace:
        _print(connecting.disconnect(workspace.path, host, dry_run), as_json, "It was not connected.")


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check everything from the notes to the prompt.

    Exits 1 if it finds a fault.

    \b
    Example:
      memidx doctor
    """
    from indexer.health.checks import FAULT
    from indexer.hosts.doctor import diagnose

    with opened(print_warnings=False) as workspace:
        checks = diagnose(workspace)
    healthy = all(check.result != FAULT for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": checks})
    else:
        for check in checks:
            say(
                f"{check.result:6} {check.name:12} {check.detail}"
                + "".join(f"\n{'':20}{line}" for line in check.fix.splitlines())
            )
    if not healthy:
        sys.exit(1)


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
