"""Commands for checked results: stage, verify and revalidate."""

from typing import TYPE_CHECKING, Any

import click

from indexer.cli.arguments import FreeTextCommand, Json, joined, lifetime_options, only_one, text_argument, turn_options
from indexer.cli.opening import opened
from indexer.cli.output import Result, one_line, prints_result

if TYPE_CHECKING:
    from indexer.verify.rechecking import Rechecked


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
@prints_result
def stage(kind_of_entry: str | None, content: str | None, session: str, turn: str, body: Any, **details: Any) -> Result:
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
                text_argument((content,), to_store=True),
                session=session,
                turn=turn,
                body=body.read() if body else None,
                **details,
            )
            return Result(item, f"Staged: {item.id} ({item.type})")
        items = workspace.staged(session=session, turn=turn)
    lines = [f"{item.id} ({item.type}) {one_line(item.content)}" for item in items]
    return Result({"staged": items}, lines or "Nothing is staged.")


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--end-turn", is_flag=True, help="Verify summaries, decisions and what they cite; let the rest expire.")
@turn_options
@prints_result
def verify(ids: tuple[str, ...], end_turn: bool, session: str, turn: str) -> Result:
    """Put staged results to the gate, and store those that pass.

    It exits 1 unless all do.

    \b
    Example:
      memidx verify 3fa2
    """
    if ids and end_turn:
        raise click.UsageError("--end-turn takes no ids.")
    with opened() as workspace:
        if end_turn:
            rulings = workspace.end_turn(session=session, turn=turn)
        else:
            rulings = workspace.verify(*ids, session=session, turn=turn)
    lines = ["\n  ".join([f"{ruling.status}: {ruling.id} ({ruling.type})", *ruling.reasons]) for ruling in rulings]
    failed = any(ruling.reasons for ruling in rulings)
    return Result({"rulings": rulings}, lines or "There was nothing to verify.", failed=failed)


def _rechecked_line(entry: "Rechecked") -> str:
    detail = f" ({entry.detail})" if entry.detail else ""
    return f"{entry.status}: {entry.id}{detail}"


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@prints_result
def revalidate(ids: tuple[str, ...]) -> Result:
    """Re-check evidence that is due, nearly due or stale.

    It exits 1 if any is stale, or its source failed.

    \b
    Example:
      memidx revalidate
    """
    with opened() as workspace:
        found = workspace.revalidate(*ids)
    lines = [_rechecked_line(entry) for entry in found]
    failed = any(entry.status in ("stale", "failed") for entry in found)
    return Result({"rechecked": found}, lines or "Nothing is due.", failed=failed)
