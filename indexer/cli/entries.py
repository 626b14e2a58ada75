"""Commands that read entries. Their arguments and result markers are those of Agent Brain's memory.sh."""

from typing import TYPE_CHECKING

import click

from indexer.cli.output import FreeTextCommand, json_option, one_line, opened, print_json, say, text_argument

if TYPE_CHECKING:
    from indexer.entries.model import Entry

_RESULTS_BY_POLICY = {"fast": 10, "balanced": 12, "deep": 20}
_CONFLICTS_SHOWN = 5


def _print_entry(entry: "Entry", *details: str) -> None:
    status = f"[{entry.status}] " * (entry.status != "live")
    say(f"{status}[{entry.confidence}] ({one_line(entry.type)}/{entry.memory_class}) {one_line(entry.content)}")
    context = [f"context: {one_line(entry.context)}"] if entry.context else []
    told = [f"second-hand, from: {one_line(entry.imported_from)}"] if entry.imported_from else []
    caveat = [f"STALE: {one_line(entry.caveat)}"] if entry.caveat else []
    rivals = [f"contradicts: {','.join(entry.contradicts)}"] * bool(entry.contradicts)
    say("  " + "  ".join([f"id: {entry.id}", *details, *context, *told, *rivals, *caveat]) + "\n")


def print_conflicts(entries: "list[Entry]") -> None:
    say("POTENTIAL_CONFLICTS")
    for entry in entries[:_CONFLICTS_SHOWN]:
        say(f"  [{entry.confidence}] {one_line(entry.content)}")
        say(f"    id: {entry.id}  overlap: {entry.score or 0:.0%}  {entry.why}  {entry.path}:{entry.line}")


@click.command(cls=FreeTextCommand)
@click.argument("words", nargs=-1, required=True)
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="How many entries. Default: 12.")
@click.option(
    "--policy", "-p", type=click.Choice(list(_RESULTS_BY_POLICY)), default="balanced", help="10, 12 or 20 entries."
)
@click.option("--stores", "-s", default="", metavar="CLASS,...", help="Only these classes, such as preference.")
@click.option("--explain", is_flag=True, help="Show what each score is made of.")
@json_option
def get(words: tuple[str, ...], limit: int | None, policy: str, stores: str, explain: bool, as_json: bool) -> None:
    """Find entries by words and tags, and mark them accessed.

    \b
    Example:
      memidx get formatting style
    """
    with opened() as workspace:
        found = workspace.get(
            text_argument(words), limit or _RESULTS_BY_POLICY[policy], classes=filter(None, stores.split(","))
        )
    if as_json:
        print_json({"entries": found})
        return
    for entry in found:
        _print_entry(entry, f"tags: {','.join(entry.tags)}", f"score: {entry.score:.2f}", *[f"({entry.why})"] * explain)
    if not found:
        say("No matching entries found.")


@click.command("list")
@click.argument("kind", metavar="[TYPE]", required=False)
@click.option(
    "--tag", "--tags", "tag", metavar="TAG", help="Only those with this tag or one under it: code finds code.python."
)
@click.option("--all", "retired", is_flag=True, help="Also those that no longer hold.")
@json_option
def list_entries(kind: str | None, tag: str | None, retired: bool, as_json: bool) -> None:
    """List entries, oldest first.

    \b
    Example:
      memidx list preference --tag code
    """
    with opened() as workspace:
        found = workspace.list_entries(kind or None, tag=tag, retired=retired)
    if as_json:
        print_json({"entries": found})
        return
    for entry in found:
        successes = [f"success: {entry.success_count}x"] * bool(entry.success_count)
        successor = [f"superseded by: {entry.superseded_by}"] * bool(entry.superseded_by)
        _print_entry(entry, f"source: {entry.source}", f"accessed: {entry.access_count}x", *successes, *successor)
    say(f"--- {len(found)} {kind or ('stored' if retired else 'active')} entries ---")


@click.command(cls=FreeTextCommand)
@click.argument("content", nargs=-1, required=True)
@json_option
def conflicts(content: tuple[str, ...], as_json: bool) -> None:
    """Show what a statement would contradict.

    It checks hand-written notes too.

    \b
    Example:
      memidx conflicts "Team uses Vitest"
    """
    with opened() as workspace:
        found = workspace.conflicts(text_argument(content))
    if as_json:
        print_json({"entries": found})
    else:
        print_conflicts(found) if found else say("NO_CONFLICTS")


@click.command(cls=FreeTextCommand)
@click.argument("content")
@click.argument("threshold", type=click.FloatRange(0, 1), default=0.1)
@json_option
def similar(content: str, threshold: float, as_json: bool) -> None:
    """Show the entries that are most like a text.

    \b
    Example:
      memidx similar "Run the linter before committing" 0.10
    """
    with opened() as workspace:
        found = workspace.similar(text_argument((content,)), threshold)
    if as_json:
        print_json({"entries": found})
        return
    say(f"SIMILAR_ENTRIES ({len(found)} found)" if found else "NO_SIMILAR")
    for entry in found:
        say(f"  [{entry.confidence}] ({one_line(entry.type)}) {one_line(entry.content)}")
        say(f"    id: {entry.id}  similarity: {entry.score:.2f}  tags: {','.join(entry.tags)}\n")


@click.command()
@json_option
def export(as_json: bool) -> None:
    """Print every entry as JSON, the superseded too.

    \b
    Example:
      memidx export > entries.json
    """
    with opened() as workspace:
        store = workspace.export()
    print_json(store, indent=None if as_json else 2)
