"""What all commands share: opening the workspace, and printing as text or JSON."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, is_dataclass
from typing import TYPE_CHECKING, Any

import click

from indexer.reading import require_size
from indexer.text.encoding import decode
from indexer.text.frames import printable

if TYPE_CHECKING:
    from indexer.workspace import Workspace

_BLOCKS_WORTH_A_BAR = 1000

_STEERS_A_TERMINAL = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # JSON itself escapes the rest.
_LARGEST_INPUT = 16 << 20
SCOPE = ("branch", "also_branches", "agent", "namespace")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
session_option = click.option(
    "--session", metavar="S", default="default", help="The conversation. Parallel ones do not mix."
)


class FreeTextCommand(click.Command):
    """Takes an argument such as "- the first point" for text, where click would see a cluster of options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_text = re.compile(r"-(?!$|-$|-[a-z][\w-]*(?:=|$)|[a-z]\d*$)").match
        return super().parse_args(ctx, [f" {arg}" if is_text(arg) else arg for arg in args])


def scope_options(hidden: bool) -> list[click.Option]:
    """They may stand before a command's name or after it."""

    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        if value:
            context.meta[option.name or ""] = value

    shared: dict[str, Any] = {"expose_value": False, "callback": keep, "hidden": hidden, "metavar": "NAME"}
    return [
        click.Option(["--branch"], help="The branch of memory. Default: $MEMIDX_BRANCH, else main.", **shared),
        click.Option(
            ["--also-branch", "also_branches"], multiple=True, help="See this branch too, as second-hand.", **shared
        ),
        click.Option(["--namespace"], help="Entries and cache kept apart. Default: $MEMIDX_NAMESPACE.", **shared),
        click.Option(["--agent"], help="Who is writing. Default: $MEMIDX_AGENT, else the branch's name.", **shared),
    ]


def say(text: str = "") -> None:
    click.echo(printable(text))


def warn(text: str, kind: str = "warning") -> None:
    click.echo(printable(f"memidx: {kind}: {text}"), err=True)


def print_json(result: object, indent: int | None = None) -> None:
    def fields(value: object) -> dict[str, Any]:
        assert is_dataclass(value) and not isinstance(value, type)
        return asdict(value)

    text = json.dumps(result, default=fields, ensure_ascii=False, indent=indent)
    click.echo(_STEERS_A_TERMINAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def one_line(text: str) -> str:
    """So that no text can pass for a result marker."""
    return " ".join(text.split())


def text_argument(words: tuple[str, ...]) -> str:
    if words == ("-",):
        require_size("Standard input", len(data := sys.stdin.buffer.read(_LARGEST_INPUT + 1)), _LARGEST_INPUT)
        return decode(data).text
    return " ".join(words)


def named_workspace() -> str | None:
    named: str | None = click.get_current_context().obj
    return named


@contextmanager
def progress_bar(worth_a_bar: int = _BLOCKS_WORTH_A_BAR) -> Iterator[Callable[[int, int], None]]:
    """Appears only on a terminal, and only once there proves to be much to index."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if total < worth_a_bar or not sys.stderr.isatty():
                return
            if not bars:
                from rich.console import Console
                from rich.progress import Progress

                bars.append(stack.enter_context(Progress(console=Console(stderr=True), transient=True)))
                bars[0].add_task(f"Indexing {total:,} blocks")
            bars[0].update(bars[0].task_ids[0], completed=done, total=total)
            if done == total:
                stack.close()
                bars.clear()

        yield advance


@contextmanager
def opened(print_warnings: bool = True, worth_a_bar: int = _BLOCKS_WORTH_A_BAR) -> Iterator["Workspace"]:
    from indexer.workspace import Workspace

    named = named_workspace()
    with progress_bar(worth_a_bar) as progress:
        scope = {name: value for name in SCOPE if (value := click.get_current_context().meta.get(name))}
        workspace = (
            Workspace(named, progress=progress, **scope) if named else Workspace.find(progress=progress, **scope)
        )
        yield workspace
    if print_warnings:
        for warning in workspace.warnings:
            warn(warning)
