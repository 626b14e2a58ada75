"""The `memidx` command. It parses, calls `Workspace` and prints."""

import io
import os
import sys

import click

from indexer.cli import (
    adopting,
    caching,
    entries,
    entry_changes,
    hosting,
    reading,
    reviewing,
    semantic,
    steering,
    timelines,
    turns,
    verifying,
    watching,
)
from indexer.cli.output import scope_options, warn
from indexer.errors import BusyError, MemidxError, describe
from indexer.version import __version__

EXIT_BUSY = 75
EXIT_INTERRUPTED = 130

_SECTIONS = {
    "Every day": [
        *(reading.search, reading.show, entry_changes.add, entry_changes.correct, entry_changes.forget),
        *(steering.why, steering.mute, reading.status, adopting.sync),
    ],
    "Setting up": [adopting.init, hosting.connect, hosting.doctor, watching.watch, semantic.semantic],
    "Once a week": [reviewing.review, reviewing.pin, reviewing.replay],
    "Going back": [adopting.undo, adopting.restore, hosting.disconnect, adopting.eject],
    "For agents": [turns.bootstrap, turns.recall, turns.observe, turns.topic, hosting.mcp],
    "More on entries": [
        *(entries.get, entries.list_entries, entry_changes.update, entry_changes.supersede),
        *(entry_changes.touch, entry_changes.success, entries.conflicts, entries.similar),
        *(entry_changes.extract, entry_changes.import_entries, entries.export),
    ],
    "Several agents": [timelines.timeline, timelines.audit],
    "Checked results": [verifying.stage, verifying.verify, verifying.revalidate, caching.cache],
}


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # Click would suggest the nearest name, which does the opposite.
        if cmd_name in ("unmute", "unpin"):
            raise click.UsageError(f"There is no `{cmd_name}`. Run `memidx {cmd_name[2:]} --remove NAME`.")
        return super().get_command(ctx, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:10}", c.get_short_help_str(70)) for c in commands])


@click.group(
    cls=_Commands,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "-w",
    "--workspace",
    metavar="DIR",
    envvar="MEMIDX_WORKSPACE",
    help="The workspace. Default: $MEMIDX_WORKSPACE, else the nearest one upward.",
)
@click.version_option(__version__, prog_name="memidx")
@click.pass_context
def memidx(context: click.Context, workspace: str | None) -> None:
    """Keep an agent's MEMORY.md a small index, and recall only what each turn needs.

    \b
    Example:
      memidx -w ~/agent init
      memidx -w ~/agent search ollama timeout
    """
    context.obj = workspace


memidx.params += scope_options(hidden=False)
for _command in (*memidx.commands.values(), *timelines.timeline.commands.values(), *caching.cache.commands.values()):
    _command.params += scope_options(hidden=True)


def main() -> None:
    """The one error boundary."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Programs read our output as UTF-8, whatever the locale says.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    try:
        memidx(prog_name="memidx", standalone_mode=False)
    except click.ClickException as error:
        if error.message.startswith("Got unexpected extra"):  # It would echo them, and they may hold a secret.
            error = click.UsageError("There are too many arguments. Put each text in quotes.")
        misplaced = isinstance(error, click.NoSuchOption) and error.option_name in ("--json", "-w", "--workspace")
        (click.UsageError("The order is: memidx -w DIR COMMAND --json") if misplaced else error).show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(EXIT_INTERRUPTED)
    except Exception as error:
        if os.environ.get("MEMIDX_DEBUG"):
            raise
        if isinstance(error, MemidxError | OSError):
            warn(describe(error), "error")
        else:
            warn(f"unexpected {error!r}. Please report it, with the traceback that MEMIDX_DEBUG=1 prints.", "error")
        sys.exit(EXIT_BUSY if isinstance(error, BusyError) else 1)
