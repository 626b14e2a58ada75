"""The semantic commands: enable, disable and status."""

import gc
from typing import TYPE_CHECKING

import click

from indexer.cli.opening import opened
from indexer.cli.output import Result, prints_result

if TYPE_CHECKING:
    from indexer.semantic.service import SemanticStatus


def _state_line(report: "SemanticStatus") -> str:
    counts = f" {report.embedded:,} of {report.blocks:,} blocks are embedded." if report.blocks else ""
    late = f" It was late for {report.late:,} turns." if report.late else ""
    return f"Recall by meaning: {report.state}.{counts}{late} {report.detail}".rstrip()


@click.group()
def semantic() -> None:
    """Recall by meaning too: paraphrases, and other languages.

    It needs the `semantic` extra, and a watcher to hold the model.

    \b
    Example:
      memidx semantic enable
    """


@semantic.command()
@prints_result
def enable() -> Result:
    """Download the model and embed every block."""
    gc.enable()
    with opened(worth_a_bar=50) as workspace:
        report = workspace.enable_semantic()
    advice = "It is used while a watcher runs: a connected host's, or `memidx watch`."
    return Result(report, [_state_line(report), advice])


@semantic.command()
@prints_result
def disable() -> Result:
    """Go back to words alone, and delete the vectors."""
    with opened() as workspace:
        workspace.disable_semantic()
        report = workspace.semantic_status()
    return Result(report, _state_line(report))


@semantic.command()
@prints_result
def status() -> Result:
    """Say whether turns are being answered by meaning."""
    with opened() as workspace:
        report = workspace.semantic_status()
    return Result(report, _state_line(report))
