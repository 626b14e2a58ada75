"""Commands of verified memory: stage, verify and revalidate."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from indexer.cli.output import (
    FreeTextCommand,
    json_option,
    one_line,
    opened,
    print_json,
    say,
    session_option,
    text_argument,
)
from indexer.reading import read_stream
from indexer.text.encoding import decode

F = TypeVar("F", bound=Callable[..., Any])


class Json(click.ParamType):  # type: ignore[type-arg]
    """As it stands, or from the file after an @, or from standard input for -."""

    name = "json"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        text = decode(read_stream(Path(value[1:]))).text if value.startswith("@") else text_argument((value,))
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            self.fail(f"That is not JSON ({error}). Names and text need double quotes.", param, ctx)


def joined(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str:
    return ",".join(values)


def only_one(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(values) > 1:
        raise click.BadParameter("An entry rests on one file. For several, make an entry of each and cite those.")
    return values[0] if values else None


def turn_options(command: F) -> F:
    return session_option(
        click.option("--turn", metavar="T", default="", help="A name for the turn, where several are open.")(command)
    )


def lifetime_options(command: F) -> F:
    kind = click.option("--kind", default="", metavar="KIND", help="price, news or report. It sets the time to live.")
    ttl = click.option("--ttl", type=float, metavar="SECONDS", help="The time to live, whatever the kind.")
    schema = click.option("--schema", type=Json(), help="A JSON Schema for the data, or @FILE.")
    return kind(ttl(schema(command)))


@click.command(cls=FreeTextCommand)
@click.argument("kind_of_entry", metavar="[TYPE]", required=False)
@click.argument("content", required=False)
@click.option("--cites", multiple=True, callback=joined, metavar="ID,...", help="What it rests on, staged or stored.")
@click.option("--against", metavar="ID", help="The claim that a counterclaim opposes.")
@click.option("--url", metavar="URL", help="Where it was found.")
@click.option("--etag", metavar="TEXT", help="That page's ETag, for re-checking.")
@click.option("--body", type=click.File("rb"), help="That page as fetched. Its hash is kept, for re-checking.")
@click.option(
    "--rests-on",
    multiple=True,
    callback=only_one,
    metavar="PATH[:A-B]",
    help="The workspace file, or its lines, where it was found.",
)
@click.option("--origin", metavar="NAME", help="Who published it, if the URL or tool does not say.")
@click.option("--data", type=Json(), help="The result itself.")
@click.option("--inputs", type=Json(), help="The tool's arguments.")
@click.option("--claim", nargs=3, metavar="SUBJECT ATTRIBUTE VALUE", help="What it says, for exact checks.")
@click.option("--fetched", metavar="TIME", help="When it was got. Default: now.")
@click.option("--topic", metavar="NAME", help="The section to file it under.")
@click.option("--tags", metavar="A,B")
@click.option("--tool", metavar="NAME", help="Provenance, like the next three.")
@click.option("--run", metavar="ID")
@click.option("--trace", metavar="ID")
@click.option("--node", metavar="ID", help="The step of the plan.")
@lifetime_options
@turn_options
@json_option
def stage(
    kind_of_entry: str | None, content: str | None, session: str, turn: str, body: Any, as_json: bool, **details: Any
) -> None:
    """Keep an unchecked result in short-term memory.

    TYPE is evidence, claim, counterclaim, model-result, summary or decision. Without one, lists this turn's.

    \b
    Example:
      memidx stage evidence "Revenue rose 12%" --url https://example.org/q3 --kind report
    """
    if kind_of_entry and content is None:
        raise click.UsageError("Give the content after the type.")
    with opened() as workspace:
        if kind_of_entry and content is not None:
            item = workspace.stage(
                kind_of_entry,
                text_argument((content,)),
                session=session,
                turn=turn,
                body=body and body.read(),
                **details,
            )
            print_json(item) if as_json else say(f"Staged: {item.id} ({item.type})")
            return
        items = workspace.staged(session=session, turn=turn)
    print_json({"staged": items}) if as_json else say(
        "\n".join(f"{one.id} ({one.type}) {one_line(one.content)}" for one in items) or "Nothing is staged."
    )


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--end-turn", is_flag=True, help="Verify summaries, decisions and what they cite; let the rest expire.")
@turn_options
@json_option
def verify(ids: tuple[str, ...], end_turn: bool, session: str, turn: str, as_json: bool) -> None:
    """Put staged results to the gate, and store those that pass.

    It exits 1 unless all do.

    \b
    Example:
      memidx verify 3fa2
    """
    if ids and end_turn:
        raise click.UsageError("--end-turn takes no ids.")
    with opened() as workspace:
        rulings = (
            workspace.end_turn(session=session, turn=turn)
            if end_turn
            else workspace.verify(*ids, session=session, turn=turn)
        )
    lines = ["\n  ".join([f"{ruling.status}: {ruling.id} ({ruling.type})", *ruling.reasons]) for ruling in rulings]
    print_json({"rulings": rulings}) if as_json else say("\n".join(lines) or "There was nothing to verify.")
    if any(ruling.reasons for ruling in rulings):
        sys.exit(1)


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@json_option
def revalidate(ids: tuple[str, ...], as_json: bool) -> None:
    """Re-check evidence that is due, nearly due or stale.

    It exits 1 if any is stale, or its source failed.

    \b
    Example:
      memidx revalidate
    """
    with opened() as workspace:
        found = workspace.revalidate(*ids)
    lines = [f"{one.status}: {one.id}" + f" ({one.detail})" * bool(one.detail) for one in found]
    print_json({"rechecked": found}) if as_json else say("\n".join(lines) or "Nothing is due.")
    if any(one.status in ("stale", "failed") for one in found):
        sys.exit(1)
