"""How every command prints: it returns a `Result`, which is shown as text or, with --json, as JSON."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, is_dataclass
from functools import wraps
from typing import Any, NamedTuple

import click

from indexer.text.frames import printable

_STEERS_A_TERMINAL = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # JSON itself escapes the rest.

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Notice(NamedTuple):
    """A line for standard error, such as "memidx: warning: TEXT". One without a kind is the bare text."""

    text: str
    kind: str = "warning"


# A function prints by itself, as a table does that is laid out for the terminal.
Line = str | Notice | Callable[[], None]


class Result(NamedTuple):
    """What a command has to say."""

    data: object  # What --json prints.
    text: str | Iterable[Line] = ()  # What is printed otherwise. A generator costs nothing under --json.
    notices: Sequence[Notice] = ()  # Printed first, with or without --json.
    failed: bool = False  # Whether to exit 1.


def prints_result(command: Callable[..., Result]) -> Callable[..., None]:
    """Give a command the --json option, and print the result that it returns. It goes below the other options."""

    @json_option
    @wraps(command)
    def run(as_json: bool, **arguments: Any) -> None:
        print_result(command(**arguments), as_json)

    return run


def wants_json() -> bool:
    """Whether the running command was given --json."""
    return bool(click.get_current_context().params["as_json"])


def print_result(result: Result, as_json: bool) -> None:
    print_text(result.notices)
    if as_json:
        print_json(result.data)
    else:
        print_text(result.text)
    if result.failed:
        sys.exit(1)


def print_text(text: str | Iterable[Line]) -> None:
    lines = [text] if isinstance(text, str) else text
    for line in lines:
        if isinstance(line, str):
            click.echo(printable(line))
        elif isinstance(line, Notice):
            warn(line.text, line.kind)
        else:
            line()


def warn(text: str, kind: str = "warning") -> None:
    click.echo(printable(f"memidx: {kind}: {text}" if kind else text), err=True)


def print_json(data: object, indent: int | None = None) -> None:
    def fields(value: object) -> dict[str, Any]:
        assert is_dataclass(value) and not isinstance(value, type)
        return asdict(value)

    text = json.dumps(data, default=fields, ensure_ascii=False, indent=indent)
    click.echo(_STEERS_A_TERMINAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def count(number: int, noun: str) -> str:
    """A number with its noun: "1 topic", "1,200 topics"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def cues_named(cues: Sequence[str]) -> str:
    """Cues in a sentence: "the cue “lost a file”"."""
    return f"the {'cue' if len(cues) == 1 else 'cues'} {', '.join(f'“{cue}”' for cue in cues)}"


def one_line(text: str) -> str:
    """A user's text on one line, so that no part of it can pass for a result marker such as NO_CONFLICTS."""
    return " ".join(text.split())
