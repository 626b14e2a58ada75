"""Commands on all of a user's memories at once: setup and projects."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.cli.output import Notice, Result, count, print_text, prints_result, wants_json
from indexer.errors import MemidxError

if TYPE_CHECKING:
    from indexer.health.projects import KnownMemory
    from indexer.hosts.setting_up import MemoryStep, SetupReport


def _short(path: str) -> str:
    return f"~/{Path(path).relative_to(Path.home())}" if Path(path).is_relative_to(Path.home()) else path


def _memory_lines(memory: "MemoryStep", dry_run: bool) -> Iterator[str]:
    from indexer.adapters.table import host_named
    from indexer.cli.init_sync import move_lines
    from indexer.hosts import setting_up

    verb = {
        setting_up.ADOPT: "Would adopt" if dry_run else "Adopted",
        setting_up.EJECT: "Would leave" if dry_run else "Left",
        setting_up.ADOPTED_ALREADY: "Adopted already:",
        setting_up.SKIP: "Skipped",
        setting_up.FAILED: "Failed on",
    }[memory.action]
    whose = f"{host_named(memory.host).title}'s memory" + (f" of {_short(memory.project)}" if memory.project else "")
    yield f"{verb} {whose}, in {_short(memory.path)}"
    if memory.action == setting_up.SKIP:
        yield f"  {memory.reason}"
    if memory.action == setting_up.EJECT and dry_run:
        yield "  Its index and cues would go, and your text would stay."
    yield from (f"  {line}" for line in move_lines(memory.moves, dry_run))


def _setup_lines(report: "SetupReport") -> Iterator[str]:
    from indexer.adapters.table import host_named
    from indexer.hosts.setting_up import ADOPT

    for host in report.hosts:
        verb = "would change" if report.dry_run else "changed"
        yield f"{host_named(host.host).title}: {verb if host.changed else 'nothing to change'}"
        yield from (f"  {_short(path)}" for path in host.changed)
    for memory in report.memories:
        yield from _memory_lines(memory, report.dry_run)
    if report.dry_run and any(memory.action == ADOPT for memory in report.memories):
        yield "Adopting puts a generated index into each MEMORY.md but Hermes's, and adds settings. No text is lost."


def _next_steps(report: "SetupReport") -> Iterator[str]:
    yield "\nLeft for you:"
    yield from (f"- {step}" for step in dict.fromkeys(step for host in report.hosts for step in host.steps))
    yield "\nIn any other project, `memidx init` is enough. `memidx setup --undo` takes all of this back."


def _setup_result(report: "SetupReport", lines: list[str]) -> Result:
    warnings = dict.fromkeys([*report.warnings, *(warning for host in report.hosts for warning in host.warnings)])
    notices = [*map(Notice, warnings), *(Notice(error, "error") for error in report.errors)]
    return Result(report, lines, notices, failed=bool(report.errors))


@click.command()
@click.option("--dry-run", is_flag=True, help="Show what would be done, and write nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@click.option("--undo", is_flag=True, help="Remove the hooks, and eject from the memories that this adopted.")
@prints_result
def setup(dry_run: bool, yes: bool, undo: bool) -> Result:
    """Connect your agents, for every project, and adopt their memory.

    \b
    Example:
      memidx setup
    """
    from indexer.hosts import setting_up

    run = setting_up.take_back if undo else setting_up.set_up
    if dry_run or not yes:
        if not dry_run and wants_json():
            raise click.UsageError("With --json, add --yes or --dry-run.")
        plan = run(dry_run=True)
        if not plan.has_changes:
            return _setup_result(plan, [*_setup_lines(plan), "There is nothing to do."])
        if dry_run:
            return _setup_result(plan, [*_setup_lines(plan), "Nothing was written."])
        print_text([*_setup_lines(plan), *_setup_result(plan, []).notices])
        try:
            is_wanted = click.confirm("\nGo ahead?")
        except click.Abort:
            raise MemidxError("No answer came, so nothing was changed. To go ahead unasked, add --yes.") from None
        if not is_wanted:
            return Result(plan, "Nothing was changed.")
    report = run(dry_run=False)
    lines = list(_setup_lines(report)) if yes else ["Done."]
    if not report.has_changes and not report.errors:
        lines.append("There is nothing to do.")
    elif not undo:
        lines += _next_steps(report)
    return _setup_result(report, lines)


def _known_lines(memory: "KnownMemory") -> Iterator[str]:
    names = ", ".join(map(_short, memory.projects)) or _short(memory.path)
    yield f"{names} (personal)" if memory.personal else names
    if memory.projects and memory.projects != [memory.path]:
        yield f"  in {_short(memory.path)}"
    if memory.problem:
        yield f"  {memory.problem}"
        return
    used = f"last used {memory.last_used[:10]}" if memory.last_used else "not used yet"
    size = f"{count(memory.topics, 'topic')}, {max(1, round(memory.bytes / 1000)):,} KB"
    yield f"  {size}; {used}{'; a review is due' if memory.review_due else ''}"


@click.command()
@click.option("--prune", metavar="DIR", help="Delete the history and caches of the memory that was in this folder.")
@prints_result
def projects(prune: str | None) -> Result:
    """List every memory, with its size and last use.

    \b
    Example:
      memidx projects
    """
    from indexer.health.projects import known_memories, prune_missing

    pruned = prune_missing(prune) if prune else []
    memories = known_memories()
    lines = [f"Deleted what was kept for {_short(path)}" for path in pruned]
    lines += [line for memory in memories for line in _known_lines(memory)]
    return Result({"projects": memories, "pruned": pruned}, lines or "No memory is adopted yet. Run `memidx setup`.")
