"""Commands that write the index into MEMORY.md: init and sync."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from indexer import checkouts, places
from indexer.cli.opening import named_workspace, opened, progress_bar, wants_personal
from indexer.cli.output import Notice, Result, count, prints_result
from indexer.errors import MemidxError
from indexer.relocation import settled
from indexer.whereabouts import is_adopted

if TYPE_CHECKING:
    from indexer.sync.adopt import InitReport
    from indexer.sync.move_plan import Move
    from indexer.sync.run import SyncReport

_MOVES_NAMED = 15
_RULES_NAMED = 10


def move_lines(moves: "list[Move]", dry_run: bool) -> Iterator[str]:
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


def _instruction_lines(report: "InitReport") -> Iterator[str]:
    if not report.instructions:
        return
    yield "These are in every prompt of a host that loads them, and that host is never sent their text again:"
    for file in report.instructions:
        after = f", then {file.tokens - file.reference_tokens:,} and a line on where the rest is" if file.moved else ""
        yield f"  {file.path}: {count(file.tokens, 'token')}{after}"
        if file.reference:
            moved = "would move" if report.dry_run else "have moved"
            more = ", …" if len(file.reference) > _RULES_NAMED else ""
            sections = f"{', '.join(file.reference[:_RULES_NAMED])}{more}"
            yield f"    {file.reference_tokens:,} of them {moved if file.moved else 'are reference'}: {sections}"
    if report.slimmed_lines:
        found = report.slimmed_lines_searchable
        searchable = "" if found is None else f", {found:,} searchable"
        yield f"Of the {count(report.slimmed_lines, 'line')} that move: {report.slimmed_lines_kept:,} kept{searchable}."
    elif any(file.reference and not Path(file.path).is_absolute() for file in report.instructions):
        yield "`memidx init --slim` moves such sections into the memory, to be recalled when needed."
        yield "Rules are known by their wording. Mark a section that must stay with <!-- memidx:keep -->."


def _init_lines(report: "InitReport", is_personal: bool, was_adopted: bool) -> Iterator[str]:
    from indexer.config.templates import review_phrases
    from indexer.review.cost import cost_lines

    if report.result is not None and "MEMORY.md" in report.changed:
        yield "MEMORY.md would read:\n"
        yield from (f"  | {line}".rstrip() for line in report.result.splitlines())
        yield ""
    if not (report.changed or was_adopted):
        yield f"{'Would adopt' if report.dry_run else 'Adopted'} {report.path}, whose files need no change."
    elif not report.changed:
        yield f"{report.path} is already set up; nothing changed."
    else:
        yield f"{'Would adopt' if report.dry_run else 'Adopted'} {report.path} ({report.layout} layout)."
        yield f"{'Would write' if report.dry_run else 'Wrote'}: {', '.join(report.changed)}"
    yield from move_lines(report.moves, report.dry_run)
    if report.left_out:
        yield f"Not indexed (add to `include` in memidx.toml if wanted): {', '.join(report.left_out)}"
    if report.lines:
        searchable = "" if report.lines_searchable is None else f", {report.lines_searchable:,} searchable"
        kept = f"{report.lines_kept:,} kept"
        where = ", counting those that move" if report.moves else ""
        yield f"Of the {count(report.lines, 'line')} written in MEMORY.md{where}: {kept}{searchable}."
    if report.topics is not None and report.blocks is not None:
        yield f"Indexed {count(report.topics, 'topic')} in {count(report.blocks, 'block')}."
    yield from _instruction_lines(report)
    assert report.cost is not None
    if report.cost.notes:
        yield "\n".join(cost_lines(report.cost, review_phrases("en")))
    if report.lines > 1 and not report.moves and report.cost.index > report.cost.alone:
        yield "MEMORY.md is small, so its text stays in every prompt. `inline_chars = 0` has it recalled instead."
    if is_personal:
        yield "This is your personal memory. It is recalled in every project, and `memidx add --personal` writes to it."
    if report.changed:
        undo = f"`memidx undo{' --personal' if is_personal else ''}` takes all of this back."
        yield "Nothing was written." if report.dry_run else undo


@click.command()
@click.option("--dry-run", is_flag=True, help="Show the resulting MEMORY.md and what would move, and write nothing.")
@click.option("--track-state", is_flag=True, help="Keep MEMORY_TOPIC.md and index_state.json in git.")
@click.option("--slim", is_flag=True, help="Move reference sections out of CLAUDE.md, AGENTS.md and rule files.")
@prints_result
def init(dry_run: bool, track_state: bool, slim: bool) -> Result:
    """Adopt this project's memory, or the folder named with -w.

    With --personal, make the memory that is recalled in every project.

    \b
    Example:
      memidx init --dry-run
    """
    from indexer.hosts.connecting import mend_after_move_or_copy
    from indexer.workspace import Workspace

    is_personal, folder = wants_personal(), _folder_to_adopt()
    was_adopted = is_adopted(settled(os.path.realpath(os.path.expanduser(folder))))
    with progress_bar() as progress:
        workspace = Workspace.init(
            folder,
            dry_run=dry_run,
            track_state=track_state,
            progress=progress,
            slim=slim,
            personal=is_personal,
        )
    report = workspace.init_report
    assert report is not None
    lines, warnings = list(_init_lines(report, is_personal, was_adopted)), workspace.warnings
    if not dry_run:
        try:
            for mended in mend_after_move_or_copy(workspace.path):
                lines += [f"Its hooks for {mended.host} named another folder, and were mended. {mended.steps[-1]}"]
        except MemidxError as error:
            warnings.append(f"Its hooks name another folder, and could not be mended. {error}")
    return Result(report, lines, notices=[Notice(warning) for warning in warnings])


def _folder_to_adopt() -> str | Path:
    from indexer.config import personal
    from indexer.notes.layout import folder_to_adopt

    if not wants_personal():
        return named_workspace() or folder_to_adopt(Path.cwd())
    # Only -w itself counts, as the variable names some project's memory.
    is_typed = click.get_current_context().find_root().get_parameter_source("workspace") is ParameterSource.COMMANDLINE
    return (is_typed and named_workspace()) or personal.personal_root() or personal.default_folder()


def _checkouts_own() -> str | None:
    """The workspace in this very checkout. In a worktree, that is the MEMORY.md which is about to be committed."""
    nearest = None if named_workspace() or wants_personal() else places.nearest_workspace(os.getcwd())
    is_a_worktrees = nearest and checkouts.in_main_checkout(nearest) != nearest
    return nearest if nearest and is_a_worktrees and Path(nearest, places.MARKS[0]).exists() else None


def _sync_lines(report: "SyncReport", check: bool) -> Iterator[str]:
    yield from move_lines(report.moves, dry_run=check)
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
    with opened(root=_checkouts_own()) as workspace:
        report = workspace.sync(check=check)
    return Result(report, _sync_lines(report, check), failed=not report.in_sync)
