"""The timeline commands (show, fork, merge, check and mend), and audit."""

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from indexer.cli.opening import opened
from indexer.cli.output import Notice, Result, count, one_line, prints_result

if TYPE_CHECKING:
    from indexer.timeline.showing import LoggedChange, Timeline

_reason_option = click.option("--reason", required=True, metavar="TEXT", help="Why. It is kept with the record.")


@click.group()
def timeline() -> None:
    """Show, fork, merge and check branches of memory.

    \b
    Example:
      memidx timeline fork api ui --reason "Two sub-agents"
      memidx --branch api add fact "The API pages by cursor"
      memidx timeline merge api ui --into main --reason "Both are done"
    """


def _timeline_lines(history: "Timeline") -> Iterator[str]:
    for event in history.events:
        status = "" if event.status == "live" else f"[{event.status}] "
        happened = f" (happened {event.happened[:10]})" if event.happened else ""
        yield (
            f"{(event.created or '')[:19]}  {event.id[:12]}  {event.branch}  {status}({event.type}) "
            f"{one_line(event.content)}{happened}"
        )
    elapsed = timedelta(seconds=round(history.elapsed_seconds))
    yield f"{history.branch}: {count(history.count, 'event')} over {elapsed}"
    if len(history.branches) > 1:
        names = (f"{name} (merged)" if name in history.merged else name for name in history.branches)
        yield f"Branches: {', '.join(names)}"


@timeline.command()
@click.option("--mermaid", is_flag=True, help="Draw the whole graph.")
@prints_result
def show(mermaid: bool) -> Result:
    """List a branch's own history."""
    with opened() as workspace:
        if mermaid:
            chart = workspace.timeline_mermaid()
            return Result({"mermaid": chart}, chart)
        history = workspace.timeline()
    return Result(history, _timeline_lines(history))


@timeline.command()
@click.argument("branches", metavar="NEW...", nargs=-1, required=True)
@_reason_option
@prints_result
def fork(branches: tuple[str, ...], reason: str) -> Result:
    """Make branches from the one in use."""
    with opened() as workspace:
        node = workspace.fork(*branches, reason=reason)
    return Result(node, f"Forked {node.branch} into {', '.join(branches)}. Use one with --branch or MEMIDX_BRANCH.")


@timeline.command()
@click.argument("branches", metavar="BRANCH...", nargs=-1, required=True)
@click.option("--into", required=True, metavar="BRANCH", help="A new branch, or one that exists, such as main.")
@_reason_option
@prints_result
def merge(branches: tuple[str, ...], into: str, reason: str) -> Result:
    """Give a branch the entries of others, as imports."""
    with opened() as workspace:
        node = workspace.merge(*branches, into=into, reason=reason)
    lines = [f"Merged {', '.join(branches)} into {into}."]
    for entry in node.conflicts:
        lines.append(f"UNTRUSTED {entry.id}: {one_line(entry.content)} (contradicts {', '.join(entry.contradicts)})")
    if node.conflicts:
        lines.append("They are not recalled until you decide in `memidx review`.")
    return Result(node, lines)


@timeline.command()
@prints_result
def check() -> Result:
    """Verify the chains, and exit 1 on a fault."""
    with opened() as workspace:
        faults = workspace.check_timeline()
    lines = [str(fault) for fault in faults]
    return Result({"ok": not faults, "faults": faults}, lines or "The timeline is sound.", failed=bool(faults))


@timeline.command()
@prints_result
def mend() -> Result:
    """Join what two clones added to one branch."""
    with opened() as workspace:
        joined = workspace.mend_timeline()
    text = f"Joined the ends of {', '.join(joined)}." if joined else "No branch has an unrecorded fork."
    return Result({"joined": joined}, text)


def _change_line(change: "LoggedChange") -> str:
    who = change.agent if change.agent == change.branch else f"{change.agent} on {change.branch}"
    return one_line(f"{change.time[:19]} {change.action} {change.id} by {who}: {change.why}")


@click.command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="Only the last N.")
@prints_result
def audit(name: str | None, limit: int | None) -> Result:
    """Show every change to entries and branches.

    \b
    Example:
      memidx audit -n 20
    """
    with opened() as workspace:
        changes = workspace.audit(name)
    if limit:
        changes = changes[-limit:]
    text = map(_change_line, changes) if changes else [Notice("No change is on record.", "note")]
    return Result({"changes": changes}, text)
