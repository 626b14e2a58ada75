"""Commands that follow a conversation: bootstrap, recall, observe and topic."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from indexer.cli.arguments import FreeTextCommand, session_option, text_argument
from indexer.cli.opening import opened, opened_with_personal
from indexer.cli.output import Line, Result, prints_result

if TYPE_CHECKING:
    from indexer.recall.results import Recall


@click.command()
@prints_result
def bootstrap() -> Result:
    """Print what a new conversation should start with.

    \b
    Example:
      memidx bootstrap
    """
    with opened() as workspace:
        opening = workspace.bootstrap()
    return Result(opening, opening.text)


def _recall_lines(recalled: "Recall", explain: bool) -> Iterator[Line]:
    if recalled.text:
        yield f"{recalled.text}\n" if explain else recalled.text
    if explain:
        from indexer.cli.tables import print_explanation

        yield partial(print_explanation, recalled)


@click.command(cls=FreeTextCommand)
@click.argument("message", nargs=-1, required=True)
@session_option
@click.option("--budget", type=click.IntRange(min=0), metavar="TOKENS", help="Default: the `budget` setting, 800.")
@click.option("--automated", is_flag=True, help="A job sent it, not a person: do not count it as a turn.")
@click.option("--dry-run", is_flag=True, help="Record nothing.")
@click.option("--explain", is_flag=True, help="Say why each block came in or stayed out.")
@prints_result
def recall(
    message: tuple[str, ...],
    session: str,
    budget: int | None,
    automated: bool,
    dry_run: bool,
    explain: bool,
) -> Result:
    """Print the passages that a message needs, and record the turn.

    A MESSAGE of - is read from standard input.

    \b
    Example:
      memidx recall "and the timeout?" --session a --explain
    """
    text = text_argument(message)
    with opened_with_personal() as memories:
        recalled = memories.recall(text, session, budget, automated=automated, dry_run=dry_run, explain=explain)
    return Result(recalled, _recall_lines(recalled, explain))


@click.command(cls=FreeTextCommand)
@click.argument("reply", nargs=-1, required=True)
@session_option
@prints_result
def observe(reply: tuple[str, ...], session: str) -> Result:
    """Record the agent's reply to the last message.

    A REPLY of - is read from standard input.

    \b
    Example:
      memidx observe "It waits 30 seconds." --session a
    """
    text = text_argument(reply)
    with opened() as workspace:
        observation = workspace.observe(text, session)
    return Result(observation)


@click.command()
@click.argument("name", nargs=-1)
@click.option("--summary", metavar="TEXT", help="One sentence. Default: the topic's first.")
@click.option("--clear", is_flag=True, help="Have no current topic.")
@prints_result
def topic(name: tuple[str, ...], summary: str | None, clear: bool) -> Result:
    """Show, set or clear the current topic.

    \b
    Example:
      memidx topic "Task board" --summary "Moving the cards to the new API."
    """
    if clear and (name or summary is not None):
        raise click.UsageError("--clear takes no name and no summary.")
    with opened() as workspace:
        if clear:
            current = workspace.set_topic(None)
        elif name or summary is not None:
            chosen = " ".join(name) or workspace.topic().topic
            if chosen is None:
                raise click.UsageError("There is no current topic to give a summary. Name one.")
            current = workspace.set_topic(chosen, summary)
        else:
            current = workspace.topic()
    lines = [current.topic or "No current topic."]
    if current.summary:
        lines.append(current.summary)
    return Result(current, lines)
