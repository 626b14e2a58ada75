"""Commands that read entries: get, list, conflicts, similar and export.

Their arguments and result markers are those of Agent Brain's memory.sh.
"""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from indexer.cli.arguments import FreeTextCommand, text_argument
from indexer.cli.opening import opened
from indexer.cli.output import Result, one_line, print_json, prints_result

if TYPE_CHECKING:
    from indexer.entries.model import Entry

_RESULTS_BY_POLICY = {"fast": 10, "balanced": 12, "deep": 20}
_CONFLICTS_SHOWN = 5


def _entry_lines(entry: "Entry", details: list[str]) -> Iterator[str]:
    status = "" if entry.status == "live" else f"[{entry.status}] "
    yield f"{status}[{entry.confidence}] ({one_line(entry.type)}/{entry.memory_class}) {one_line(entry.content)}"
    parts = [f"id: {entry.id}", *details]
    if entry.context:
        parts.append(f"context: {one_line(entry.context)}")
    if entry.imported_from:
        parts.append(f"second-hand, from: {one_line(entry.imported_from)}")
    if entry.contradicts:
        parts.append(f"contradicts: {','.join(entry.contradicts)}")
    if entry.caveat:
        parts.append(f"STALE: {one_line(entry.caveat)}")
    yield "  " + "  ".join(parts) + "\n"


def conflict_lines(entries: "list[Entry]") -> Iterator[str]:
    yield "POTENTIAL_CONFLICTS"
    for entry in entries[:_CONFLICTS_SHOWN]:
        yield f"  [{entry.confidence}] {one_line(entry.content)}"
        yield f"    id: {entry.id}  overlap: {entry.score or 0:.0%}  {entry.why}  {entry.path}:{entry.line}"


def _get_lines(entries: "list[Entry]", explain: bool) -> Iterator[str]:
    for entry in entries:
        details = [f"tags: {','.join(entry.tags)}", f"score: {entry.score:.2f}"]
        if explain:
            details.append(f"({entry.why})")
        yield from _entry_lines(entry, details)
    if not entries:
        yield "No matching entries found."


@click.command(cls=FreeTextCommand)
@click.argument("words", nargs=-1, required=True)
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="How many entries. Default: 12.")
@click.option(
    "--policy", "-p", type=click.Choice(list(_RESULTS_BY_POLICY)), default="balanced", help="10, 12 or 20 entries."
)
@click.option("--stores", "-s", default="", metavar="CLASS,...", help="Only these classes, such as preference.")
@click.option("--explain", is_flag=True, help="Show what each score is made of.")
@prints_result
def get(words: tuple[str, ...], limit: int | None, policy: str, stores: str, explain: bool) -> Result:
    """Find entries by words and tags, and mark them accessed.

    \b
    Example:
      memidx get formatting style
    """
    with opened() as workspace:
        found = workspace.get(
            text_argument(words), limit or _RESULTS_BY_POLICY[policy], classes=filter(None, stores.split(","))
        )
    return Result({"entries": found}, _get_lines(found, explain))


def _list_lines(entries: "list[Entry]", kind: str | None, retired: bool) -> Iterator[str]:
    for entry in entries:
        details = [f"source: {entry.source}", f"accessed: {entry.access_count}x"]
        if entry.success_count:
            details.append(f"success: {entry.success_count}x")
        if entry.superseded_by:
            details.append(f"superseded by: {entry.superseded_by}")
        yield from _entry_lines(entry, details)
    of_any_kind = "stored" if retired else "active"
    yield f"--- {len(entries)} {kind or of_any_kind} entries ---"


@click.command("list")
@click.argument("kind", metavar="[TYPE]", required=False)
@click.option(
    "--tag", "--tags", "tag", metavar="TAG", help="Only those with this tag or one under it: code finds code.python."
)
@click.option("--all", "retired", is_flag=True, help="Also those that no longer hold.")
@prints_result
def list_entries(kind: str | None, tag: str | None, retired: bool) -> Result:
    """List entries, oldest first.

    \b
    Example:
      memidx list preference --tag code
    """
    with opened() as workspace:
        found = workspace.list_entries(kind or None, tag=tag, retired=retired)
    return Result({"entries": found}, _list_lines(found, kind, retired))


@click.command(cls=FreeTextCommand)
@click.argument("content", nargs=-1, required=True)
@prints_result
def conflicts(content: tuple[str, ...]) -> Result:
    """Show what a statement would contradict.

    It checks hand-written notes too.

    \b
    Example:
      memidx conflicts "Team uses Vitest"
    """
    with opened() as workspace:
        found = workspace.conflicts(text_argument(content))
    return Result({"entries": found}, conflict_lines(found) if found else "NO_CONFLICTS")


def _similar_lines(entries: "list[Entry]") -> Iterator[str]:
    yield f"SIMILAR_ENTRIES ({len(entries)} found)" if entries else "NO_SIMILAR"
    for entry in entries:
        yield f"  [{entry.confidence}] ({one_line(entry.type)}) {one_line(entry.content)}"
        yield f"    id: {entry.id}  similarity: {entry.score:.2f}  tags: {','.join(entry.tags)}\n"


@click.command(cls=FreeTextCommand)
@click.argument("content")
@click.argument("threshold", type=click.FloatRange(0, 1), default=0.1)
@prints_result
def similar(content: str, threshold: float) -> Result:
    """Show the entries that are most like a text.

    \b
    Example:
      memidx similar "Run the linter before committing" 0.10
    """
    with opened() as workspace:
        found = workspace.similar(text_argument((content,)), threshold)
    return Result({"entries": found}, _similar_lines(found))


@click.command()
@prints_result
def export() -> Result:
    """Print every entry as JSON, the superseded too.

    \b
    Example:
      memidx export > entries.json
    """
    with opened() as workspace:
        exported = workspace.export()
    return Result(exported, [partial(print_json, exported, indent=2)])
