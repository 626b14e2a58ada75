"""The status command."""

import click

from indexer.cli.opening import opened
from indexer.cli.output import Result, prints_result


@click.command()
@prints_result
def status() -> Result:
    """Show the topic windows, the budget and anything wrong.

    \b
    Example:
      memidx status --json
    """
    with opened(print_warnings=False) as workspace:
        report = workspace.status()

    def print_table() -> None:
        from indexer.cli.tables import print_status

        print_status(report)

    return Result(report, [print_table])
