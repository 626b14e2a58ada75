"""The cache commands."""

import json
import logging
import sys
from typing import Any

import click

from indexer.cli.output import count, json_option, opened, print_json, say, warn
from indexer.cli.verifying import Json, lifetime_options, turn_options

_version_option = click.option(
    "--version", default="", metavar="TEXT", help="The source's version. It is part of the key."
)
_ignore_option = click.option(
    "--ignore", multiple=True, metavar="NAME", help="An argument that does not change the result."
)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


@click.group()
def cache() -> None:
    """Keep and find the results of slow tools.

    \b
    Example:
      memidx cache put quote '{"symbol": "ACME"}' '{"price": 41.5}' --kind price
      memidx cache get quote '{"symbol": "ACME"}'
    """
    logging.getLogger("indexer").addHandler(_Warnings())


@cache.command()
@click.argument("tool")
@click.argument("arguments", type=Json(), default="{}")
@_version_option
@_ignore_option
@turn_options
@json_option
def get(tool: str, arguments: Any, as_json: bool, **options: Any) -> None:
    """Print a result, or nothing. The tier goes to stderr."""
    with opened() as workspace:
        answer = workspace.cache.get(tool, arguments, **options)
    if as_json:
        print_json(answer)
        return
    click.echo(answer.tier + f", evidence {answer.id}" * bool(answer.id) + ", masked" * answer.masked, err=True)
    if answer.tier != "miss":
        say(json.dumps(answer.value, ensure_ascii=False))


@cache.command()
@click.argument("tool")
@click.argument("arguments", type=Json())
@click.argument("value", type=Json())
@_version_option
@_ignore_option
@click.option("--sensitive", multiple=True, metavar="NAME", help="A field to mask, besides the usual ones.")
@click.option("--origin", default="", metavar="NAME", help="Who published it, if the tool's name does not say.")
@lifetime_options
@turn_options
@json_option
def put(tool: str, arguments: Any, value: Any, as_json: bool, **options: Any) -> None:
    """Check a result and share it. It exits 1 if it is unsound."""
    with opened() as workspace:
        answer = workspace.cache.put(tool, arguments, value, **options)
    if as_json:
        print_json({name: field for name, field in vars(answer).items() if name != "value"})
    else:
        say("\n  ".join(["Rejected:", *answer.problems]) if answer.problems else f"Cached, as evidence {answer.id}.")
    if answer.problems:
        sys.exit(1)


@cache.command()
@click.argument("topic", nargs=-1, required=True)
@json_option
def warm(topic: tuple[str, ...], as_json: bool) -> None:
    """Load a topic's fresh evidence into the shared tier."""
    with opened() as workspace:
        loaded = workspace.cache.warm(" ".join(topic))
    print_json({"warmed": loaded}) if as_json else say(f"Warmed {count(loaded, 'result')}.")


@cache.command()
@json_option
def stats(as_json: bool) -> None:
    """Show hit rates, calls, failures and latency."""
    with opened() as workspace:
        report = workspace.cache.stats()
    if as_json:
        print_json(report)
        return
    say(f"{count(report.lookups, 'lookup')}, {report.hit_rate:.0%} answered without the tool")
    say(f"{'':6}{'hits':>8}{'rate':>7}" + "".join(f"{name + ' ms':>10}" for name in ("p50", "p95", "p99")))
    for name in (*report.tiers, "tool", "all"):
        tier, times = report.tiers.get(name), report.latency_ms.get(name, {})
        hits = f"{tier['hits']:8,}{tier['hit_rate']:7.0%}" if tier else " " * 15
        say(f"{name:6}{hits}{''.join(f'{time:10.1f}' for time in times.values())}".rstrip())
    say(
        f"Outside calls {report.outside_calls}, failures {report.failures}, retries {report.retries}, breaker trips "
        f"{report.breaker_trips}, fallbacks {report.fallbacks}"
    )
    for title, counts in (("Rejections", report.rejections), ("Revalidations", report.revalidations)):
        say(f"{title}: {', '.join(f'{name} {number}' for name, number in counts.items()) or 'none'}")


@cache.command()
@json_option
def clear(as_json: bool) -> None:
    """Empty this namespace's cache. Entries stay."""
    with opened() as workspace:
        dropped = workspace.cache.clear()
    print_json({"cleared": dropped}) if as_json else say(f"Cleared {count(dropped, 'result')}.")
