"""Opens the workspace that the command line names, with a progress bar for long indexing."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from indexer import places, resolving
from indexer.cli.output import warn
from indexer.whereabouts import is_adopted

if TYPE_CHECKING:
    from indexer.hosts.memories import Memories
    from indexer.workspace import Workspace

_BLOCKS_WORTH_A_BAR = 1000
_SCOPE_OPTIONS = ("branch", "also_branches", "agent", "namespace")


def named_workspace() -> str | None:
    """The folder that -w or MEMIDX_WORKSPACE names, if either does."""
    named: str | None = click.get_current_context().obj
    return named


@contextmanager
def progress_bar(worth_a_bar: int = _BLOCKS_WORTH_A_BAR) -> Iterator[Callable[[int, int], None]]:
    """A callback for indexing. Its bar appears only on a terminal, and only if there is much to index."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if total < worth_a_bar or not sys.stderr.isatty():
                return
            if not bars:
                from rich.console import Console
                from rich.progress import Progress

                bars.append(stack.enter_context(Progress(console=Console(stderr=True), transient=True)))
                bars[0].add_task(f"Indexing {total:,} blocks")
            bars[0].update(bars[0].task_ids[0], completed=done, total=total)
            if done == total:
                stack.close()
                bars.clear()

        yield advance


def wants_personal() -> bool:
    return "personal" in click.get_current_context().meta


def _scope() -> dict[str, Any]:
    given = click.get_current_context().meta
    return {name: given[name] for name in _SCOPE_OPTIONS if name in given}


def _root_meant() -> str | None:
    """The workspace that the command line names. None leaves it to be found from the current folder."""
    if wants_personal():
        from indexer.config.personal import required_personal_root

        return str(required_personal_root())
    named = named_workspace()
    if named and not os.path.exists(os.path.expanduser(named)):  # A skill may name where it used to be.
        resolving.adopted_memory(os.getcwd())  # Finds out about the move, if it was this project's.
        return resolving.moved_to(os.path.realpath(os.path.expanduser(named))) or named
    return named


def _doubt_about(root: str, is_named: bool) -> str:
    """A warning if a command gets another project's memory, which an agent's hooks would not in this folder."""
    here = os.getcwd()
    if is_named:
        is_originals = os.path.isdir(root) and not places.is_within(here, root) and resolving.is_original_of(root, here)
        return (
            f"This folder is a copy, and {root} is the original's memory. Run `memidx init` here."
            if is_originals
            else ""
        )
    is_its_own = places.is_within(here, os.path.join(root, "memory")) or resolving.adopted_memory(here) == root
    if is_its_own or not is_adopted(root):
        return ""
    return f"This project has no memory of its own, so {root} is used. `memidx init` gives it one."


@contextmanager
def opened(
    print_warnings: bool = True, worth_a_bar: int = _BLOCKS_WORTH_A_BAR, root: str | None = None
) -> Iterator["Workspace"]:
    """The workspace. When the block ends, what its last call warned of is printed."""
    from indexer.workspace import Workspace

    is_given, root = bool(root), root or _root_meant()
    # A branch that the environment names is some project's.
    scope = {"branch": "main", **_scope()} if wants_personal() else _scope()
    with progress_bar(worth_a_bar) as progress:
        workspace = Workspace(root, progress=progress, **scope) if root else Workspace.find(progress=progress, **scope)
        if not (is_given or wants_personal()) and (doubt := _doubt_about(str(workspace.path), is_named=bool(root))):
            warn(doubt)
        yield workspace
    if print_warnings:
        for warning in workspace.warnings:
            warn(warning)


@contextmanager
def opened_with_personal() -> Iterator["Memories"]:
    """The workspace and the personal memory beside it. In a folder that has no memory, the personal one alone."""
    from indexer.hosts.memories import Memories, personal_workspace

    with ExitStack() as stack:
        has_own = _root_meant() or resolving.any_memory(os.getcwd())
        if has_own or not personal_workspace(None):
            memories = Memories(stack.enter_context(opened()))
        else:
            memories = Memories(None)
        yield memories
        for warning in memories.warnings:
            warn(warning)
