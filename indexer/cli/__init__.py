"""The `memidx` command. It parses, calls `Workspace` and prints.

`arguments`, `opening`, `output` and `tables` serve the commands. Each other file holds the commands that it names.
"""

import io
import os
import sys

import click

from indexer.cli import cache, cues, mcp, semantic, status, watch
from indexer.cli.arguments import scope_options
from indexer.cli.connect_doctor import connect, disconnect, doctor
from indexer.cli.entry_changes import add, correct, extract, forget, import_entries, success, supersede, touch, update
from indexer.cli.entry_queries import conflicts, export, get, list_entries, similar
from indexer.cli.init_sync import init, sync
from indexer.cli.output import warn
from indexer.cli.review_pin_replay import pin, propose, replay, review
from indexer.cli.search_show import search, show
from indexer.cli.setup_projects import projects, setup
from indexer.cli.stage_verify import revalidate, stage, verify
from indexer.cli.timeline_audit import audit, timeline
from indexer.cli.turns import bootstrap, observe, recall, topic
from indexer.cli.undo_restore_eject import eject, restore, undo
from indexer.cli.why_mute import mute, why
from indexer.errors import BusyError, MemidxError, describe
from indexer.version import __version__

EXIT_BUSY = 75
EXIT_INTERRUPTED = 130

_SECTIONS = {
    "Every day": [search, show, add, correct, forget, why, mute, status.status, sync],
    "Setting up": [setup, init, projects, connect, cues.cues, doctor, watch.watch, semantic.semantic],
    "Once a week": [review, pin, replay],
    "Going back": [undo, restore, disconnect, eject],
    "For agents": [bootstrap, recall, observe, topic, propose, mcp.mcp],
    "More on entries": [
        *(get, list_entries, update, supersede, touch, success),
        *(conflicts, similar, extract, import_entries, export),
    ],
    "Several agents": [timeline, audit],
    "Checked results": [stage, verify, revalidate, cache.cache],
}
_EVERYDAY = [setup, init, search, add, correct, forget, why, review, undo, doctor]
_FIRST_OPTIONS = {"--workspace", "--help", "--help-all"}
_ALL = "memidx.help_all"


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # Click would suggest the nearest name, which does the opposite.
        if cmd_name in ("unmute", "unpin"):
            raise click.UsageError(f"There is no `{cmd_name}`. Run `memidx {cmd_name[2:]} --remove NAME`.")
        return super().get_command(ctx, cmd_name)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        is_all = ctx.meta.get(_ALL, False)
        for title, commands in _SECTIONS.items() if is_all else [("Commands", _EVERYDAY)]:
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:10}", command.get_short_help_str(70)) for command in commands])
        options = (one for one in self.get_params(ctx) if is_all or not _FIRST_OPTIONS.isdisjoint(one.opts))
        with formatter.section("Options"):
            formatter.write_dl(list(filter(None, (option.get_help_record(ctx) for option in options))))


def _show_all_help(context: click.Context, _: click.Parameter, is_asked_for: bool) -> None:
    if is_asked_for:
        context.meta[_ALL] = True
        click.echo(context.get_help())
        context.exit()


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
    help="The workspace. Default: $MEMIDX_WORKSPACE, else the memory of this folder's project.",
)
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_all_help,
    help="Show every command and option.",
)
@click.version_option(__version__, prog_name="memidx")
@click.pass_context
def memidx(context: click.Context, workspace: str | None) -> None:
    """Keep an agent's MEMORY.md a small index, and recall only what each turn needs.

    \b
    Example:
      memidx setup
      memidx search ollama timeout
    """
    context.obj = workspace


memidx.params += scope_options(hidden=False)
for _command in (
    command for group in (memidx, timeline, cache.cache, cues.cues) for command in group.commands.values()
):
    _command.params += scope_options(hidden=True)


def _reworded(error: click.ClickException) -> click.ClickException:
    if error.message.startswith("Got unexpected extra"):  # Click would echo them, and they may hold a secret.
        return click.UsageError("There are too many arguments. Put each text in quotes.")
    if isinstance(error, click.NoSuchOption) and error.option_name in ("--json", "-w", "--workspace"):
        return click.UsageError("The order is: memidx -w DIR COMMAND --json")
    return error


def main() -> None:
    """Run the command line. Every error becomes a message and an exit code here."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Programs read our output as UTF-8, whatever the locale says.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    try:
        memidx(prog_name="memidx", standalone_mode=False)
    except click.ClickException as error:
        shown = _reworded(error)
        shown.show()
        sys.exit(shown.exit_code)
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
