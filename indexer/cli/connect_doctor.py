"""Commands that set up and check an agent's host: connect, disconnect and doctor."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from indexer import resolving
from indexer.cli.opening import named_workspace, opened, wants_personal
from indexer.cli.output import Notice, Result, prints_result
from indexer.host_rows import ROWS

if TYPE_CHECKING:
    from indexer.health.checks import Check
    from indexer.hosts.connecting import ConnectReport

_host_argument = click.argument("host", type=click.Choice(list(ROWS), case_sensitive=False))
_dry_run_option = click.option("--dry-run", is_flag=True, help="Name the files that would change, and write nothing.")


def _connection_result(report: "ConnectReport", if_unchanged: str) -> Result:
    verb = "Would change" if report.dry_run else "Changed"
    lines = [f"{verb} {path}" for path in report.changed] or [if_unchanged]
    if report.steps:
        lines += ["\nLeft for you:", *(f"- {step}" for step in report.steps)]
    return Result(report, lines, notices=[Notice(warning) for warning in report.warnings])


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
@prints_result
def connect(host: str, project: str | None, for_user: bool, dry_run: bool) -> Result:
    """Set a host up to recall on every prompt.

    \b
    Example:
      memidx connect claude-code --dry-run
    """
    from indexer.hosts import connecting

    if project and (for_user or not ROWS[host].has_projects):
        raise click.UsageError(f"--project does not go with {'--user' if for_user else host}.")
    with opened() as workspace:
        report = connecting.connect(workspace.path, host, project, for_user, dry_run)
    return _connection_result(report, "Already connected.")


@click.command()
@_host_argument
@_dry_run_option
@prints_result
def disconnect(host: str, dry_run: bool) -> Result:
    """Remove what `connect` added.

    \b
    Example:
      memidx disconnect codex
    """
    from indexer.hosts import connecting

    with opened() as workspace:
        report = connecting.disconnect(workspace.path, host, dry_run)
    return _connection_result(report, "It was not connected.")


def _check_lines(checks: "list[Check]") -> Iterator[str]:
    for check in checks:
        yield f"{check.result:6} {check.name:12} {check.detail}"
        for line in check.fix.splitlines():
            yield f"{'':20}{line}"


@click.command()
@prints_result
def doctor() -> Result:
    """Check everything from the notes to the prompt.

    Exits 1 if it finds a fault.

    \b
    Example:
      memidx doctor
    """
    from indexer.health.checks import FAULT, Check
    from indexer.hosts.doctor import diagnose

    folder = None if named_workspace() or wants_personal() else os.getcwd()
    if folder and not resolving.any_memory(folder):
        fix = "In a project, `memidx init` gives it one. `memidx projects` lists those that have one: run this there."
        checks = [Check("workspace", FAULT, "This folder has no memory to check.", fix)]
    else:
        with opened(print_warnings=False) as workspace:
            checks = diagnose(workspace, folder)
    healthy = all(check.result != FAULT for check in checks)
    return Result({"ok": healthy, "checks": checks}, _check_lines(checks), failed=not healthy)
