"""Commands that look passages up: search and show."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from indexer.cli.arguments import FreeTextCommand, text_argument
from indexer.cli.opening import opened_with_personal
from indexer.cli.output import Notice, Result, prints_result

if TYPE_CHECKING:
    from indexer.search.hits import Hit


def _hit_lines(hits: "list[Hit]") -> Iterator[str]:
    for number, hit in enumerate(hits):
        label = " › ".join(filter(None, (hit.topic, hit.subheadings)))
        date = f" ({hit.date})" if hit.date and hit.date not in label else ""
        if number > 0:
            yield ""
        yield f"{hit.path}:{hit.start_line}-{hit.end_line}  {label}{date}  [{hit.id}]  {hit.label}".rstrip()
        yield "\n".join(f"  {line}".rstrip() for line in hit.text.split("\n"))


@click.command(cls=FreeTextCommand)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "-n", "--limit", type=click.IntRange(min=1), default=5, metavar="N", help="How many passages. Default: 5."
)
@prints_result
def search(query: tuple[str, ...], limit: int) -> Result:
    """Find passages by keywords or a whole question.

    \b
    Example:
      memidx search "how long is the ollama timeout?" -n 3
    """
    with opened_with_personal() as memories:
        hits = memories.search(text_argument(query), limit)
    return Result({"hits": hits}, _hit_lines(hits) if hits else [Notice("Nothing found.", kind="")])


@click.command()
@click.argument("name", metavar="ID_OR_TOPIC", nargs=-1, required=True)
@click.option("--session", metavar="S", help="The session that is reading. Default: the one that spoke last.")
@prints_result
def show(name: tuple[str, ...], session: str | None) -> Result:
    """Print one block, or all of a topic.

    When an agent runs this, and not a person at a terminal, it counts as a hit for the topic.

    \b
    Example:
      memidx show "Ollama fallback"
    """
    at_terminal = any(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    with opened_with_personal() as memories:
        hits = memories.show(" ".join(name), hit=not at_terminal, session=session)
    return Result({"hits": hits}, _hit_lines(hits))
