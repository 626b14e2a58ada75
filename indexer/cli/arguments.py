"""The options and kinds of argument that several commands share."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from indexer.errors import MemidxError
from indexer.reading import read_stream, require_size
from indexer.text.encoding import decode

Command = TypeVar("Command", bound=Callable[..., Any])

_LARGEST_INPUT = 16 << 20

session_option = click.option(
    "--session", metavar="S", default="default", help="The conversation. Parallel ones do not mix."
)


class FreeTextCommand(click.Command):
    """A command that takes an argument such as "- the first point" for text, where click would see options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_text = re.compile(r"-(?!$|-$|-[a-z][\w-]*(?:=|$)|[a-z]\d*$)").match
        return super().parse_args(ctx, [f" {arg}" if is_text(arg) else arg for arg in args])


def scope_options(hidden: bool) -> list[click.Option]:
    """--personal, --branch, --also-branch, --namespace and --agent. They may come before a command's name or after."""

    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        if value:
            context.meta[option.name or ""] = value

    shared: dict[str, Any] = {"expose_value": False, "callback": keep, "hidden": hidden, "metavar": "NAME"}
    return [
        click.Option(["--personal"], is_flag=True, help="Use the memory that is recalled in every project.", **shared),
        click.Option(["--branch"], help="The branch of memory. Default: $MEMIDX_BRANCH, else main.", **shared),
        click.Option(
            ["--also-branch", "also_branches"], multiple=True, help="See this branch too, as second-hand.", **shared
        ),
        click.Option(["--namespace"], help="Entries and cache kept apart. Default: $MEMIDX_NAMESPACE.", **shared),
        click.Option(["--agent"], help="Who is writing. Default: $MEMIDX_AGENT, else the branch's name.", **shared),
    ]


def text_argument(words: tuple[str, ...], to_store: bool = False) -> str:
    """The words as one text, or all of standard input if they are just a dash."""
    if words != ("-",):
        return " ".join(words)
    data = sys.stdin.buffer.read(_LARGEST_INPUT + 1)
    require_size("Standard input", len(data), _LARGEST_INPUT)
    return _certain_text("Standard input", data) if to_store else decode(data).text


def _certain_text(name: str, data: bytes) -> str:
    """Text that may be stored. A misreading would be kept for good, so doubt is an error."""
    decoded = decode(data)
    if decoded.doubt:
        raise MemidxError(f"{name}: {decoded.doubt}, so nothing was stored. Give it as UTF-8.")
    return decoded.text


class Json(click.ParamType):  # type: ignore[type-arg]
    """A JSON argument: written out, in the file named after an @, or on standard input for a dash."""

    name = "json"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        if value.startswith("@"):
            text = _certain_text(value[1:], read_stream(Path(value[1:])))
        else:
            text = text_argument((value,), to_store=True)
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            self.fail(f"That is not JSON ({error}). Names and text need double quotes.", param, ctx)


def joined(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str:
    """A callback that makes one comma-separated list of an option that is given several times."""
    return ",".join(values)


def only_one(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    """A callback that refuses a second --rests-on, of which click would silently keep the last."""
    if len(values) > 1:
        raise click.BadParameter("An entry rests on one file. For several, make an entry of each and cite those.")
    return values[0] if values else None


def turn_options(command: Command) -> Command:
    turn = click.option("--turn", metavar="T", default="", help="A name for the turn, where several are open.")
    return session_option(turn(command))


def lifetime_options(command: Command) -> Command:
    kind = click.option("--kind", default="", metavar="KIND", help="price, news or report. It sets the time to live.")
    ttl = click.option("--ttl", type=float, metavar="SECONDS", help="The time to live, whatever the kind.")
    schema = click.option("--schema", type=Json(), help="A JSON Schema for the data, or @FILE.")
    return kind(ttl(schema(command)))
