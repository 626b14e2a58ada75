"""The semantic commands."""

import gc
from typing import TYPE_CHECKING

import click

from indexer.cli.output import json_option, opened, print_json, say

if TYPE_CHECKING:
    from indexer.semantic.service import Semantic


def described(report: "Semantic") -> str:
    counts = f" {report.embedded:,} of {report.blocks:,} blocks are embedded." * bool(report.blocks)
    late = f" It was late for {report.late:,} turns." * bool(report.late)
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
@json_option
def enable(as_json: bool) -> None:
    """Download the model and embed every block."""
    gc.enable()
    with opened(worth_a_bar=50) as workspace:
        report = workspace.enable_semantic()
    print_json(report) if as_json else say(
        f"{described(report)}\nIt is used while a watcher runs: a connected host's, or `memidx watch`."
    )


@semantic.command()
@json_option
def disable(as_json: bool) -> None:
    """Go back to words alone, and delete the vectors."""
    with opened() as workspace:
        workspace.disable_semantic()
        report = workspace.semantic_status()
    print_json(report) if as_json else say(described(report))


@semantic.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether turns are being answered by meaning."""
    with opened() as workspace:
        report = workspace.semantic_status()
    print_json(report) if as_json else say(described(report))
