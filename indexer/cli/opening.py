"""Opens the workspace that the command line names, with a progress bar for long indexing."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from indexer.cli.output import warn

if TYPE_CHECKING:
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


@contextmanager
def opened(print_warnings: bool = True, worth_a_bar: int = _BLOCKS_WORTH_A_BAR) -> Iterator["Workspace"]:
    """The workspace. When the block ends, what its last call warned of is printed."""
    from indexer.workspace import Workspace

    named = named_workspace()
    given = click.get_current_context().meta
    scope = {name: given[name] for name in _SCOPE_OPTIONS if name in given}
    with progress_bar(worth_a_bar) as progress:
        if named:
            workspace = Workspace(named, progress=progress, **scope)
        else:
            workspace = Workspace.find(progress=progress, **scope)
        yield workspace
    if print_warnings:
        for warning in workspace.warnings:
            warn(warning)
