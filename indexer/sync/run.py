"""Carries out a sync."""

from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, field

from indexer.notes.layout import INDEX_FILE
from indexer.storage.openness import shared_mode
from indexer.storage.own_files import common_mode
from indexer.storage.writer import ChangedMeanwhile, redone_if_changed
from indexer.sync import losses, saved_notes
from indexer.sync.move_plan import Move
from indexer.sync.page import line_key
from indexer.sync.plan import Moves, Plan, plan_sync
from indexer.workspace_files import WorkspaceFiles

_GENERATED_LINES_KEPT = 2000


@dataclass(frozen=True)
class SyncReport:
    in_sync: bool  # After a check: nothing would change. After a sync: nothing is left to do.
    changed: list[str] = field(default_factory=list)  # Files written, or that a sync would write.
    moves: list[Move] = field(default_factory=list)
    rescued: int = 0  # Hand-written lines taken out of the generated region.
    warnings: list[str] = field(default_factory=list)


def check(files: WorkspaceFiles, muted: Collection[str]) -> SyncReport:
    """Report what a sync would change, without writing."""
    plan = plan_sync(files, "allowed", [], muted)
    changed = [INDEX_FILE] if plan.drift else []
    if plan.content_after != plan.content_before:
        changed.append(files.layout.content_file)
    warnings = plan.warnings + list(map(str, losses.open_losses(files)))
    if plan.drift and files.git.would_block_a_stash(INDEX_FILE):
        warnings.append(f"{INDEX_FILE}: has a change in a git stash. Pop or drop that before you sync, or git refuses.")
    return SyncReport(not plan.drift, changed, plan.moves, len(plan.rescued), warnings)


def sync(files: WorkspaceFiles, moves: Moves, summary: list[str], muted: Collection[str]) -> tuple[SyncReport, Plan]:
    changed: list[str] = []

    def attempt() -> Plan:
        changed.extend(files.writer.save_late_writes())
        losses.take_snapshots(files)
        plan = plan_sync(files, moves, summary, muted)
        _remember(files, plan.listing + summary if files.layout.settings.summary_in_index else plan.listing)
        _apply(files, plan, changed)
        return plan

    plan = redone_if_changed(attempt)
    saved_notes.save(files)
    warnings = plan.warnings + list(map(str, losses.open_losses(files)))
    return SyncReport(not plan.stuck, list(dict.fromkeys(changed)), plan.moves, len(plan.rescued), warnings), plan


def _apply(files: WorkspaceFiles, plan: Plan, changed: list[str]) -> None:
    if plan.index_after != plan.index_before:
        files.writer.require_writable(INDEX_FILE)
    mode = common_mode(*map(files.layout.resolve, files.memory_files))
    # A routine refresh is no step of `undo`.
    with files.history.operation("sync") if plan.moves else nullcontext() as operation:
        if operation:
            operation.moved = list(dict.fromkeys([*operation.moved, *(move.topic for move in plan.moves)]))
            _copy(files, plan, mode, changed)
        mode &= shared_mode(files.layout.root, plan.sources)
        if files.writer.narrow(INDEX_FILE, mode):
            plan.warnings.append(f"{INDEX_FILE}: now has the narrower permissions of a note that it lists.")
        if files.writer.write(INDEX_FILE, plan.index_before, plan.index_after, mode):
            changed.append(INDEX_FILE)
            losses.take_snapshot(files, INDEX_FILE, plan.index_after, ours=True)


def _copy(files: WorkspaceFiles, plan: Plan, mode: int, changed: list[str]) -> None:
    """Write the moving text into the content file, and read it back. Only then may it leave MEMORY.md."""
    path = files.layout.content_file
    files.writer.narrow(path, mode)
    if files.writer.write(path, plan.content_before, plan.content_after, mode):
        changed.append(path)
    if files.writer.read(path) != plan.content_after:
        raise ChangedMeanwhile(path)
    losses.take_snapshot(files, path, plan.content_after, ours=True)


def _remember(files: WorkspaceFiles, lines: list[str]) -> None:
    """Note generated lines before they are written, so that they can always be told from what is added among them."""
    journal = files.history.journal
    keys = dict.fromkeys(map(line_key, lines))
    journal.generated = [*(key for key in journal.generated if key not in keys), *keys][-_GENERATED_LINES_KEPT:]
    files.history.save()
