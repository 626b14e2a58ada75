"""Commands that write the index into MEMORY.md: init and sync."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from indexer.cli.opening import named_workspace, opened, progress_bar
from indexer.cli.output import Notice, Result, count, prints_result

if TYPE_CHECKING:
    from indexer.sync.adopt import InitReport
    from indexer.sync.move_plan import Move
    from indexer.sync.run import SyncReport

_MOVES_NAMED = 15
_RULES_NAMED = 10


def _move_lines(moves: "list[Move]", dry_run: bool) -> Iterator[str]:
    if not moves:
        return
    yield f"{'Would move' if dry_run else 'Moved'} out of MEMORY.md, into MEMORY_FULL.md:"
    for move in moves[:_MOVES_NAMED]:
        yield f"  {move.topic} ({count(move.lines, 'line')}): {move.reason}"
    if len(moves) > _MOVES_NAMED:
        yield f"  and {len(moves) - _MOVES_NAMED:,} more (--json lists all)"
    from indexer.sync.overflow import REASONS, STANDING

    surest_first = sorted(moves, key=lambda move: move.reason != REASONS[STANDING])
    rules = [rule for move in surest_first for rule in move.rules]
    if rules:
        yield f"These read like rules, and {'would be' if dry_run else 'are now'} recalled only when a message matches:"
        yield from (f"  - {rule}" for rule in rules[:_RULES_NAMED])
    if len(rules) > _RULES_NAMED:
        yield f"  and {len(rules) - _RULES_NAMED:,} more (--json lists all)"
    yield "To keep a rule or a section in every prompt, have it in MEMORY.md under a heading with <!-- memidx:keep -->."


def _init_lines(report: "InitReport") -> Iterator[str]:
    from indexer.config.templates import review_phrases
    from indexer.review.cost import cost_lines

    if report.result is not None and "MEMORY.md" in report.changed:
        yield "MEMORY.md would read:\n"
        yield from (f"  | {line}".rstrip() for line in report.result.splitlines())
        yield ""
    if not report.changed:
        yield f"{report.path} is already set up; nothing changed."
    else:
        yield f"{'Would adopt' if report.dry_run else 'Adopted'} {report.path} ({report.layout} layout)."
        yield f"{'Would write' if report.dry_run else 'Wrote'}: {', '.join(report.changed)}"
    yield from _move_lines(report.moves, report.dry_run)
    if report.left_out:
        yield f"Not indexed (add to `include` in memidx.toml if wanted): {', '.join(report.left_out)}"
    if report.lines:
        searchable = "" if report.lines_searchable is None else f", {report.lines_searchable:,} searchable"
        kept = f"{report.lines_kept:,} kept"
        where = ", counting those that move" if report.moves else ""
        yield f"Of the {count(report.lines, 'line')} written in MEMORY.md{where}: {kept}{searchable}."
    if report.topics is not None and report.blocks is not None:
        yield f"Indexed {count(report.topics, 'topic')} in {count(report.blocks, 'block')}."
    assert report.cost is not None
    if report.cost.notes:
        yield "\n".join(cost_lines(report.cost, review_phrases("en")))
    if report.lines > 1 and not report.moves and report.cost.index > report.cost.alone:
        yield "MEMORY.md is small, so its text stays in every prompt. `inline_chars = 0` has it recalled instead."
    if report.changed:
        yield "Nothing was written." if report.dry_run else "`memidx undo` takes all of this back."


@click.command()
@click.option("--dry-run", is_flag=True, help="Show the resulting MEMORY.md and what would move, and write nothing.")
@click.option("--track-state", is_flag=True, help="Keep MEMORY_TOPIC.md and index_state.json in git.")
@prints_result
def init(dry_run: bool, track_state: bool) -> Result:
    """Adopt this folder, or the one named with -w.

    \b
    Example:
      memidx init --dry-run
    """
    from pathlib import Path

    from indexer.notes.layout import enclosing_workspace
    from indexer.workspace import Workspace

    with progress_bar() as progress:
        folder = named_workspace() or enclosing_workspace(Path.cwd())
        workspace = Workspace.init(folder, dry_run=dry_run, track_state=track_state, progress=progress)
    report = workspace.init_report
    assert report is not None
    return Result(report, _init_lines(report), notices=[Notice(warning) for warning in workspace.warnings])


def _sync_lines(report: "SyncReport", check: bool) -> Iterator[str]:
    yield from _move_lines(report.moves, dry_run=check)
    if report.rescued and not check:
        yield f"Kept {count(report.rescued, 'hand-written line')} from inside the index, just above it."
    if report.in_sync:
        yield f"Updated {', '.join(report.changed)}." if report.changed else "In sync."
    elif check:
        yield "MEMORY.md is out of date. Run `memidx sync`, and commit it together with the notes."
    else:
        yield "MEMORY.md is out of date, and could not be rewritten."


@click.command()
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if MEMORY.md is out of date.")
@prints_result
def sync(check: bool) -> Result:
    """Bring the index in MEMORY.md up to date.

    \b
    Example:
      memidx sync --check
    """
    with opened() as workspace:
        report = workspace.sync(check=check)
    return Result(report, _sync_lines(report, check), failed=not report.in_sync)
