"""Commands that look things up: search, show and status."""

import sys
from typing import TYPE_CHECKING

import click

from indexer.cli.output import FreeTextCommand, json_option, opened, print_json, say, text_argument

if TYPE_CHECKING:
    from indexer.search.hits import Hit


def _print_hits(hits: "list[Hit]") -> None:
    for number, hit in enumerate(hits):
        label = " › ".join(filter(None, (hit.topic, hit.subheadings)))
        date = f" ({hit.date})" if hit.date and hit.date not in label else ""
        say(
            "\n" * bool(number)
            + f"{hit.path}:{hit.start_line}-{hit.end_line}  {label}{date}  [{hit.id}]  {hit.label}".rstrip()
        )
        say("\n".join(f"  {line}".rstrip() for line in hit.text.split("\n")))


@click.command(cls=FreeTextCommand)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "-n", "--limit", type=click.IntRange(min=1), default=5, metavar="N", help="How many passages. Default: 5."
)
@json_option
def search(query: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find passages by keywords or a whole question.

    \b
    Example:
      memidx search "how long is the ollama timeout?" -n 3
    """
    with opened() as workspace:
        hits = workspace.search(text_argument(query), limit)
    if as_json:
        print_json({"hits": hits})
    elif hits:
        _print_hits(hits)
    else:
        click.echo("Nothing found.", err=True)


@click.command()
@click.argument("name", metavar="ID_OR_TOPIC", nargs=-1, required=True)
@click.option("--session", metavar="S", help="The session that is reading. Default: the one that spoke last.")
@json_option
def show(name: tuple[str, ...], session: str | None, as_json: bool) -> None:
    """Print one block, or all of a topic.

    When an agent runs this, and not a person at a terminal, it counts as a hit for the topic.

    \b
    Example:
      memidx show "Ollama fallback"
    """
    at_terminal = any(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    with opened() as workspace:
        hits = workspace.show(" ".join(name), hit=not at_terminal, session=session)
    if as_json:
        print_json({"hits": hits})
    else:
        _print_hits(hits)


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the topic windows, the budget and anything wrong.

    \b
    Example:
      memidx status --json
    """
    with opened(print_warnings=False) as workspace:
        report = workspace.status()
    if as_json:
        print_json(report)
    else:
        from indexer.cli.tables import print_status

        print_status(report)
