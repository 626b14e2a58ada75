"""The cues commands: write, pending, add, show and clear."""

import gc
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from indexer.cli.opening import opened
from indexer.cli.output import Notice, Result, count, one_line, prints_result, warn

if TYPE_CHECKING:
    from indexer.cues.model import CueCoverage, CuesWritten, Passage, PassageCues, PendingCues

_TEXT_SHOWN = 70  # Characters.

_language_option = click.option(
    "--language",
    "languages",
    multiple=True,
    metavar="NAME",
    help="A language that you type. Default: those of your logged messages, else of the notes.",
)


def covered(coverage: "CueCoverage") -> str:
    return f"{coverage.covered:,} of {count(coverage.passages, 'passage')} ({int(100 * coverage.share)}%)"


def _source(passage: "Passage") -> str:
    return one_line(f"{passage.path}:{passage.start_line}-{passage.end_line} {passage.topic} [{passage.id}]")


@click.group()
def cues() -> None:
    """Have your model say how each note will be asked for.

    Cues are matched like a note's own words, and never shown to a model.

    \b
    Example:
      memidx cues write --with claude-code
    """


def _plan_line(report: "CuesWritten") -> str:
    return (
        f"{count(report.passages, 'passage')}, about {count(report.tokens, 'token')} in "
        f"{count(report.requests, 'request')}, to {shlex.join(report.command)}, for cues in "
        f"{' and '.join(report.languages)}. Secrets are masked. Private notes are left out; git-ignored ones are not."
    )


class _Reporter:
    """Tells the user what is about to be sent, and then how each request went."""

    def __init__(self, must_ask: bool) -> None:
        self._must_ask = must_ask
        self._failures_told = 0
        self.stored = 0

    def __call__(self, report: "CuesWritten") -> None:
        if not report.done:
            warn(f"This sends {_plan_line(report)}", kind="")
            if self._must_ask:
                click.confirm("Go on?", default=True, abort=True, err=True)
            return
        for failure in report.failures[self._failures_told :]:
            warn(failure)
        self._failures_told, self.stored = len(report.failures), report.stored
        warn(f"Request {report.done} of {report.requests}: {count(report.stored, 'passage')} done so far.", kind="")


@contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """Treat a kill or a closed terminal like Ctrl-C, so that the agent is ended too."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # Under nohup a signal is ignored, and must stay so.
    taken = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _written_text(report: "CuesWritten", dry_run: bool) -> str:
    if not report.passages:
        return "No passage lacks cues, so nothing was sent."
    if dry_run:
        return f"This would send {_plan_line(report)}"
    done = f"Stored the cues of {report.stored:,} of {count(report.passages, 'passage')}."
    if report.done < report.requests or (report.failures and not report.stored):
        return f"{done} Requests failed. Check that {shlex.join(report.command)} works by itself, and run this again."
    return f"{done} Run this again for the rest." if report.failures else done


@cues.command()
@click.option("--with", "agent", required=True, metavar="NAME", help="claude-code, codex, or a command in your config.")
@_language_option
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="Only the N most useful passages.")
@click.option("--again", is_flag=True, help="Also the passages that have cues, as for another --language.")
@click.option("--dry-run", is_flag=True, help="Only say how much would be sent.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first. Only a person at a terminal is asked.")
@prints_result
def write(agent: str, languages: tuple[str, ...], limit: int | None, again: bool, dry_run: bool, yes: bool) -> Result:
    """Have your agent write the cues that are missing.

    It sends the passages to your agent's model. Stop it at any time: the next run goes on from there.

    \b
    Example:
      memidx cues write --with codex --language English --language zh-Hant
    """
    gc.enable()  # This may run for an hour.
    reporter = _Reporter(must_ask=not yes and sys.stdin.isatty() and sys.stderr.isatty())
    with opened() as workspace, _interrupted_by_signals():
        try:
            report = workspace.write_cues(
                agent, languages=languages, limit=limit, again=again, dry_run=dry_run, progress=reporter
            )
        except (KeyboardInterrupt, click.Abort):
            warn(f"Stopped, with the cues of {count(reporter.stored, 'passage')} stored.", kind="")
            raise
    return Result(report, _written_text(report, dry_run), failed=bool(report.failures))


def _pending_lines(result: "PendingCues") -> Iterator[str]:
    if not result.passages:
        yield "No passage lacks cues."
        return
    yield result.instructions
    for passage in result.passages:
        yield f"\n{_source(passage)}"
        yield "\n".join(f"  {line}".rstrip() for line in passage.text.split("\n"))
    yield '\nGive `memidx cues add FILE` a line for each: {"id": "…", "cues": ["…", "…"]}'
    if result.left:
        yield f"After these, {result.left:,} more."


@cues.command()
@click.option("-n", "--limit", type=click.IntRange(min=1), default=20, metavar="N", help="How many. Default: 20.")
@_language_option
@prints_result
def pending(limit: int, languages: tuple[str, ...]) -> Result:
    """List the passages that lack cues, the most useful first.

    \b
    Example:
      memidx cues pending -n 50 --json
    """
    with opened() as workspace:
        result = workspace.pending_cues(limit, languages=languages)
    return Result(result, _pending_lines(result))


@cues.command()
@click.argument("name", metavar="FILE|ID_OR_TOPIC")
@click.argument("words", metavar="[CUE]...", nargs=-1)
@prints_result
def add(name: str, words: tuple[str, ...]) -> Result:
    """Store cues: those that follow an id or a topic, or a file's.

    The file is JSON Lines, and - is standard input. A line has "cues" and either a passage's "id", or "path",
    "start_line" and "end_line". An empty list says that the passage needs none.

    \b
    Example:
      memidx cues add Backups "lost a file" 備份
      echo '{"id": "3fa2c1d4e5b6", "cues": ["lost a file", "備份"]}' | memidx cues add -
    """
    from indexer.cues.given import LARGEST_FILE
    from indexer.notes.cue_lines import split_cues

    with opened() as workspace:
        if words:
            given = split_cues(",".join(words))
            lines = [{"id": hit.id, "cues": given} for hit in workspace.show(name)]
            result = workspace.add_cues(lines, partial=True)
        else:
            result = workspace.add_cues(sys.stdin.buffer.read(LARGEST_FILE + 1) if name == "-" else name)
    stored = f"Stored {count(result.cues, 'cue')} for {count(result.passages, 'passage')}."
    return Result(result, f"{stored} Covered: {covered(result.coverage)}.")


def _shown_lines(passages: "list[PassageCues]") -> Iterator[str]:
    for passage in passages:
        yield _source(passage) + (" (needs more)" if passage.pending else "")
        text = one_line(passage.text)
        yield f"  > {text[:_TEXT_SHOWN]}{'…' if len(text) > _TEXT_SHOWN else ''}"
        yield f"  {', '.join(passage.cues) or '(needs none)'}"


@cues.command()
@click.argument("words", metavar="[ID_OR_TOPIC]", nargs=-1)
@prints_result
def show(words: tuple[str, ...]) -> Result:
    """Print the cues of a passage, a topic or a note, or all.

    \b
    Example:
      memidx cues show Backups
    """
    with opened() as workspace:
        passages = workspace.cues(" ".join(words) if words else None)
    nothing = [Notice("No cues. `memidx cues write` has your agent write them.", kind="")]
    return Result({"passages": passages}, _shown_lines(passages) if passages else nothing)


@cues.command()
@click.argument("words", metavar="[ID_OR_TOPIC]", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Those of every passage.")
@click.option("--cue", "only", multiple=True, metavar="TEXT", help="Only this cue.")
@prints_result
def clear(words: tuple[str, ...], everything: bool, only: tuple[str, ...]) -> Result:
    """Remove the cues of a passage, a topic or a note.

    \b
    Example:
      memidx cues clear memory/deploy.md
      memidx cues clear Backups --cue "db dump"
    """
    if bool(words) == everything:
        raise click.UsageError("Give an id, a topic or a note's path, or else --all.")
    with opened() as workspace:
        result = workspace.clear_cues(None if everything else " ".join(words), only=only)
    removed = f"Removed {count(result.cues, 'cue')} from {count(result.passages, 'passage')}."
    return Result(result, f"{removed} Covered: {covered(result.coverage)}.")
