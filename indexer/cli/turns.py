"""Commands that follow a conversation: bootstrap, recall, observe and topic."""

import click

from indexer.cli.output import FreeTextCommand, json_option, opened, print_json, say, session_option, text_argument


@click.command()
@json_option
def bootstrap(as_json: bool) -> None:
    """Print what a new conversation should start with.

    \b
    Example:
      memidx bootstrap
    """
    with opened() as workspace:
        result = workspace.bootstrap()
    if as_json:
        print_json(result)
    else:
        say(result.text)


@click.command(cls=FreeTextCommand)
@click.argument("message", nargs=-1, required=True)
@session_option
@click.option("--budget", type=click.IntRange(min=0), metavar="TOKENS", help="Default: the `budget` setting, 800.")
@click.option("--automated", is_flag=True, help="A job sent it, not a person: do not count it as a turn.")
@click.option("--dry-run", is_flag=True, help="Record nothing.")
@click.option("--explain", is_flag=True, help="Say why each block came in or stayed out.")
@json_option
def recall(
    message: tuple[str, ...],
    session: str,
    budget: int | None,
    automated: bool,
    dry_run: bool,
    explain: bool,
    as_json: bool,
) -> None:
    """Print the passages that a message needs, and record the turn.

    A MESSAGE of - is read from standard input.

    \b
    Example:
      memidx recall "and the timeout?" --session a --explain
    """
    text = text_argument(message)
    with opened() as workspace:
        result = workspace.recall(text, session, budget, automated=automated, dry_run=dry_run, explain=explain)
    if as_json:
        print_json(result)
        return
    if result.text:
        say(result.text + "\n" * explain)
    if explain:
        from indexer.cli.tables import print_explanation

        print_explanation(result)


@click.command(cls=FreeTextCommand)
@click.argument("reply", nargs=-1, required=True)
@session_option
@json_option
def observe(reply: tuple[str, ...], session: str, as_json: bool) -> None:
    """Record the agent's reply to the last message.

    A REPLY of - is read from standard input.

    \b
    Example:
      memidx observe "It waits 30 seconds." --session a
    """
    text = text_argument(reply)
    with opened() as workspace:
        result = workspace.observe(text, session)
    if as_json:
        print_json(result)


@click.command()
@click.argument("name", nargs=-1)
@click.option("--summary", metavar="TEXT", help="One sentence. Default: the topic's first.")
@click.option("--clear", is_flag=True, help="Have no current topic.")
@json_option
def topic(name: tuple[str, ...], summary: str | None, clear: bool, as_json: bool) -> None:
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
    if as_json:
        print_json(current)
    else:
        say("\n".join(filter(None, (current.topic or "No current topic.", current.summary))))
