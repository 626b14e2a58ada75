"""Commands that change the memory files: init, sync, undo, restore and eject."""

import sys
from typing import TYPE_CHECKING

import click

from indexer.cli.output import count, json_option, named_workspace, opened, print_json, progress_bar, say, warn

if TYPE_CHECKING:
    from indexer.sync.adopt import InitReport
    from indexer.sync.plan import Move

_MOVES_NAMED = 15


def _print_moves(moves: "list[Move]", verb: str) -> None:
    if moves:
        say(f"{verb} out of MEMORY.md, into MEMORY_FULL.md:")
    for move in moves[:_MOVES_NAMED]:
        say(f"  {move.topic} ({count(move.lines, 'line')}): {move.reason}")
    if len(moves) > _MOVES_NAMED:
        say(f"  and {len(moves) - _MOVES_NAMED:,} more (--json lists all)")
    if moves:
        say("Standing rules stay. To keep a whole section in every prompt, put <!-- memidx:keep --> in it.")


def _print_init(report: "InitReport") -> None:
    from indexer.config.templates import review_phrases
    from indexer.review.cost import cost_lines

    if not report.changed:
        say(f"{report.path} is already set up; nothing changed.")
    else:
        say(f"{'Would adopt' if report.dry_run else 'Adopted'} {report.path} ({report.layout} layout).")
        say(f"{'Would write' if report.dry_run else 'Wrote'}: {', '.join(report.changed)}")
    _print_moves(report.moves, "Would move" if report.dry_run else "Moved")
    if report.left_out:
        say(f"Not indexed (add to `include` in memidx.toml if wanted): {', '.join(report.left_out)}")
    if report.lines:
        searchable = "" if report.lines_searchable is None else f", {report.lines_searchable:,} searchable"
        say(f"Of the {count(report.lines, 'line')} written in MEMORY.md: {report.lines_kept:,} kept{searchable}.")
    if report.topics is not None and report.blocks is not None:
        say(f"Indexed {count(report.topics, 'topic')} in {count(report.blocks, 'block')}.")
    assert report.cost is not None
    if report.cost.notes:
        say("\n".join(cost_lines(report.cost, review_phrases("en"))))
    if report.lines > 1 and not report.moves and report.cost.index > report.cost.alone:
        say("MEMORY.md is small, so its text stays in every prompt. `inline_chars = 0` has it recalled instead.")
    if report.changed:
        say("Nothing was written." if report.dry_run else "`memidx undo` takes all of this back.")


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would move and why, and write nothing.")
@click.option("--track-state", is_flag=True, help="Keep MEMORY_TOPIC.md and index_state.json in git.")
@json_option
def init(dry_run: bool, track_state: bool, as_json: bool) -> None:
    """Adopt this folder, or the one named with -w.

    \b
    Example:
      memidx init --dry-run
    """
    from pathlib import Path

    from indexer.notes.layout import adopted_above
    from indexer.workspace import Workspace

    with progress_bar() as progress:
        folder = named_workspace() or adopted_above(Path.cwd())
        workspace = Workspace.init(folder, dry_run=dry_run, track_state=track_state, progress=progress)
    assert workspace.init_report is not None
    for warning in workspace.warnings:
        warn(warning)
    (print_json if as_json else _print_init)(workspace.init_report)


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if MEMORY.md is out of date.")
@json_option
def sync(check: bool, as_json: bool) -> None:
    """Bring the index in MEMORY.md up to date.

    \b
    Example:
      memidx sync --check
    """
    with opened() as workspace:
        report = workspace.sync(check=check)
    if as_json:
        print_json(report)
    else:
        _print_moves(report.moves, "Would move" if check else "Moved")
        if report.rescued and not check:
            say(f"Kept {count(report.rescued, 'hand-written line')} from inside the index, just above it.")
        if not report.in_sync and not check:
            say("MEMORY.md is out of date, and could not be rewritten.")
        elif not report.in_sync:
            say("MEMORY.md is out of date. Run `memidx sync`, and commit it together with the notes.")
        else:
            say(f"Updated {', '.join(report.changed)}." if report.changed else "In sync.")
    if not report.in_sync:
        sys.exit(1)


@click.command()
@click.argument("step", metavar="[ID]", type=int, required=False)
@click.option("--list", "only_list", is_flag=True, help="Show what can be undone.")
@json_option
def undo(step: int | None, only_list: bool, as_json: bool) -> None:
    """Reverse the last command or move, keeping later edits.

    \b
    Example:
      memidx undo --list
      memidx undo 3
    """
    with opened() as workspace:
        steps = workspace.undo_history() if only_list else [workspace.undo(step)]
    if as_json:
        print_json({"steps": steps})
    elif not steps:
        say("There is nothing to undo.")
    else:
        for done in steps:
            what = f"{' '.join([done.command, *done.entries])} of {done.time}: {', '.join(done.changed)}"
            say(f"{done.id:4}  {what}" if only_list else f"Undid the {what}.")


@click.command()
@click.argument("snapshot", metavar="[ID]", type=int, required=False)
@click.option("--list", "only_list", is_flag=True, help="Show the snapshots that hold text which is now gone.")
@click.option("--dry-run", is_flag=True, help="Say what would come back.")
@click.option("--dismiss", is_flag=True, help="The text was deleted on purpose: stop reporting it.")
@json_option
def restore(snapshot: int | None, only_list: bool, dry_run: bool, dismiss: bool, as_json: bool) -> None:
    """Bring back text that another program wiped.

    Lines go back where they stood in MEMORY.md or MEMORY_FULL.md, and what was written since stays.

    \b
    Example:
      memidx restore --list
      memidx restore 12
    """
    with opened() as workspace:
        losses = workspace.snapshots() if only_list else workspace.restore(snapshot, dry_run=dry_run, dismiss=dismiss)
    if as_json:
        print_json({"snapshots": losses})
        return
    verb = "Would restore" if dry_run else "Dismissed the loss of" if dismiss else "Restored"
    for loss in losses:
        what = f"{count(loss.lines, 'line')} that {loss.path} held at {loss.time}"
        say(f"{loss.id:4}  {what}" if only_list else f"{verb} {what}.")
    if not losses:
        say("No text has vanished.")
    elif not (only_list or dismiss):
        say("A snapshot is taken at each sync, so it lacks what was written after that time.")


@click.command()
@json_option
def eject(as_json: bool) -> None:
    """Put moved text back and leave the workspace for good.

    \b
    Example:
      memidx eject
    """
    from indexer.hosts.connecting import Connections

    with opened() as workspace:
        report = workspace.eject()
        for host in Connections(workspace.path).record:
            warn(f"{host} is still connected, though its hook now does nothing. Run `memidx disconnect {host}`.")
    if as_json:
        print_json(report)
        return
    if report.returned:
        say(f"Put {count(len(report.returned), 'topic')} back into MEMORY.md.")
    say(f"Changed or removed: {', '.join(report.changed)}" if report.changed else "Nothing of memidx was here.")
