"""Commands that take changes back: undo, restore and eject."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from indexer.cli.opening import opened
from indexer.cli.output import Notice, Result, count, prints_result

if TYPE_CHECKING:
    from indexer.sync.eject import EjectReport
    from indexer.sync.losses import Loss
    from indexer.sync.undo import Step


def _step_line(step: "Step", only_list: bool) -> str:
    what = f"{' '.join([step.command, *step.entries])} of {step.time}: {', '.join(step.changed)}"
    return f"{step.id:4}  {what}" if only_list else f"Undid the {what}."


@click.command()
@click.argument("step", metavar="[ID]", type=int, required=False)
@click.option("--list", "only_list", is_flag=True, help="Show what can be undone.")
@prints_result
def undo(step: int | None, only_list: bool) -> Result:
    """Reverse the last command or move, keeping later edits.

    \b
    Example:
      memidx undo --list
      memidx undo 3
    """
    with opened() as workspace:
        steps = workspace.undo_history() if only_list else [workspace.undo(step)]
    lines = [_step_line(done, only_list) for done in steps]
    return Result({"steps": steps}, lines or "There is nothing to undo.")


def _loss_lines(losses: "list[Loss]", only_list: bool, dry_run: bool, dismiss: bool) -> Iterator[str]:
    for loss in losses:
        what = f"{count(loss.lines, 'line')} that {loss.path} held at {loss.time}"
        if only_list:
            yield f"{loss.id:4}  {what}"
        elif dry_run:
            yield f"Would restore {what}."
        elif dismiss:
            yield f"Dismissed the loss of {what}."
        else:
            yield f"Restored {what}."
    if not losses:
        yield "No text has vanished."
    elif not (only_list or dismiss):
        yield "A snapshot is taken at each sync, so it lacks what was written after that time."


@click.command()
@click.argument("snapshot", metavar="[ID]", type=int, required=False)
@click.option("--list", "only_list", is_flag=True, help="Show the snapshots that hold text which is now gone.")
@click.option("--dry-run", is_flag=True, help="Say what would come back.")
@click.option("--dismiss", is_flag=True, help="The text was deleted on purpose: stop reporting it.")
@prints_result
def restore(snapshot: int | None, only_list: bool, dry_run: bool, dismiss: bool) -> Result:
    """Bring back text that another program wiped.

    Lines go back where they stood in MEMORY.md or MEMORY_FULL.md, and what was written since stays.

    \b
    Example:
      memidx restore --list
      memidx restore 12
    """
    with opened() as workspace:
        losses = workspace.snapshots() if only_list else workspace.restore(snapshot, dry_run=dry_run, dismiss=dismiss)
    return Result({"snapshots": losses}, _loss_lines(losses, only_list, dry_run, dismiss))


def _eject_lines(report: "EjectReport") -> Iterator[str]:
    if report.returned:
        yield f"Put {count(len(report.returned), 'topic')} back into MEMORY.md."
    yield f"Changed or removed: {', '.join(report.changed)}" if report.changed else "Nothing of memidx was here."


@click.command()
@prints_result
def eject() -> Result:
    """Put moved text back and leave the workspace for good.

    \b
    Example:
      memidx eject
    """
    from indexer.hosts.connecting import Connections

    with opened(print_warnings=False) as workspace:
        report = workspace.eject()
    notices = [
        Notice(f"{host} is still connected, though its hook now does nothing. Run `memidx disconnect {host}`.")
        for host in Connections(workspace.path).record
    ]
    notices += map(Notice, workspace.warnings)
    return Result(report, _eject_lines(report), notices)
