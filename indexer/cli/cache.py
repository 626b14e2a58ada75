"""The cache commands: get, put, warm, stats and clear."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from indexer.cli.arguments import Json, lifetime_options, turn_options
from indexer.cli.opening import opened
from indexer.cli.output import Line, Notice, Result, count, print_json, prints_result, warn

if TYPE_CHECKING:
    from indexer.cache.answering import Answer
    from indexer.storage.meter import Stats

_version_option = click.option(
    "--version", default="", metavar="TEXT", help="The source's version. It is part of the key."
)
_ignore_option = click.option(
    "--ignore", multiple=True, metavar="NAME", help="An argument that does not change the result."
)


def _print_logged_warnings() -> None:
    """Print what the cache logs, such as a tier that cannot be reached."""
    import logging

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warn(record.getMessage())

    logging.getLogger("indexer").addHandler(Handler())


@click.group()
def cache() -> None:
    """Keep and find the results of slow tools.

    \b
    Example:
      memidx cache put quote '{"symbol": "ACME"}' '{"price": 41.5}' --kind price
      memidx cache get quote '{"symbol": "ACME"}'
    """
    _print_logged_warnings()


def _answer_lines(answer: "Answer") -> Iterator[Line]:
    about = [answer.tier]
    if answer.id:
        about.append(f"evidence {answer.id}")
    if answer.masked:
        about.append("masked")
    yield Notice(", ".join(about), kind="")
    if answer.tier != "miss":
        yield partial(print_json, answer.value)


@cache.command()
@click.argument("tool")
@click.argument("arguments", type=Json(), default="{}")
@_version_option
@_ignore_option
@turn_options
@prints_result
def get(tool: str, arguments: Any, **options: Any) -> Result:
    """Print a result, or nothing. The tier goes to stderr."""
    with opened() as workspace:
        answer = workspace.cache.get(tool, arguments, **options)
    return Result(answer, _answer_lines(answer))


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
@prints_result
def put(tool: str, arguments: Any, value: Any, **options: Any) -> Result:
    """Check a result and share it. It exits 1 if it is unsound."""
    with opened() as workspace:
        answer = workspace.cache.put(tool, arguments, value, **options)
    data = {name: field for name, field in vars(answer).items() if name != "value"}
    if answer.problems:
        return Result(data, "\n  ".join(["Rejected:", *answer.problems]), failed=True)
    return Result(data, f"Cached, as evidence {answer.id}.")


@cache.command()
@click.argument("topic", nargs=-1, required=True)
@prints_result
def warm(topic: tuple[str, ...]) -> Result:
    """Load a topic's fresh evidence into the shared tier."""
    with opened() as workspace:
        loaded = workspace.cache.warm(" ".join(topic))
    return Result({"warmed": loaded}, f"Warmed {count(loaded, 'result')}.")


def _stats_lines(report: "Stats") -> Iterator[str]:
    yield f"{count(report.lookups, 'lookup')}, {report.hit_rate:.0%} answered without the tool"
    yield f"{'':6}{'hits':>8}{'rate':>7}" + "".join(f"{name + ' ms':>10}" for name in ("p50", "p95", "p99"))
    for name in (*report.tiers, "tool", "all"):
        tier, times = report.tiers.get(name), report.latency_ms.get(name, {})
        hits = f"{tier['hits']:8,}{tier['hit_rate']:7.0%}" if tier else " " * 15
        yield f"{name:6}{hits}{''.join(f'{time:10.1f}' for time in times.values())}".rstrip()
    yield (
        f"Outside calls {report.outside_calls}, failures {report.failures}, retries {report.retries}, breaker trips "
        f"{report.breaker_trips}, fallbacks {report.fallbacks}"
    )
    for title, counts in (("Rejections", report.rejections), ("Revalidations", report.revalidations)):
        yield f"{title}: {', '.join(f'{name} {number}' for name, number in counts.items()) or 'none'}"


@cache.command()
@prints_result
def stats() -> Result:
    """Show hit rates, calls, failures and latency."""
    with opened() as workspace:
        report = workspace.cache.stats()
    return Result(report, _stats_lines(report))


@cache.command()
@prints_result
def clear() -> Result:
    """Empty this namespace's cache. Entries stay."""
    with opened() as workspace:
        dropped = workspace.cache.clear()
    return Result({"cleared": dropped}, f"Cleared {count(dropped, 'result')}.")
