"""The timeline commands, and audit."""

import sys
from datetime import timedelta

import click

from indexer.cli.output import count, json_option, one_line, opened, print_json, say, warn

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


@timeline.command()
@click.option("--mermaid", is_flag=True, help="Draw the whole graph.")
@json_option
def show(mermaid: bool, as_json: bool) -> None:
    """List what a branch has lived."""
    with opened() as workspace:
        if mermaid:
            chart = workspace.timeline_mermaid()
            print_json({"mermaid": chart}) if as_json else say(chart)
            return
        lived = workspace.timeline()
    if as_json:
        print_json(lived)
        return
    for event in lived.events:
        status = f"[{event.status}] " * (event.status != "live")
        happened = f" (happened {event.happened[:10]})" if event.happened else ""
        say(
            f"{(event.created or '')[:19]}  {event.id[:12]}  {event.branch}  {status}({event.type}) "
            f"{one_line(event.content)}{happened}"
        )
    say(f"{lived.branch}: {count(lived.count, 'event')} over {timedelta(seconds=round(lived.elapsed_seconds))}")
    if len(lived.branches) > 1:
        say("Branches: " + ", ".join(name + " (merged)" * (name in lived.merged) for name in lived.branches))


@timeline.command()
@click.argument("branches", metavar="NEW...", nargs=-1, required=True)
@_reason_option
@json_option
def fork(branches: tuple[str, ...], reason: str, as_json: bool) -> None:
    """Make branches from the one in use."""
    with opened() as workspace:
        node = workspace.fork(*branches, reason=reason)
    print_json(node) if as_json else say(
        f"Forked {node.branch} into {', '.join(branches)}. Use one with --branch or MEMIDX_BRANCH."
    )


@timeline.command()
@click.argument("branches", metavar="BRANCH...", nargs=-1, required=True)
@click.option("--into", required=True, metavar="BRANCH", help="A new branch, or one that exists, such as main.")
@_reason_option
@json_option
def merge(branches: tuple[str, ...], into: str, reason: str, as_json: bool) -> None:
    """Tell a branch what others have lived."""
    with opened() as workspace:
        node = workspace.merge(*branches, into=into, reason=reason)
    if as_json:
        print_json(node)
        return
    say(f"Merged {', '.join(branches)} into {into}.")
    for entry in node.conflicts:
        say(f"UNTRUSTED {entry.id}: {one_line(entry.content)} (contradicts {', '.join(entry.contradicts)})")
    if node.conflicts:
        say("They are not recalled until you decide in `memidx review`.")


@timeline.command()
@json_option
def check(as_json: bool) -> None:
    """Verify the chains, and exit 1 on a fault."""
    with opened() as workspace:
        faults = workspace.check_timeline()
    if as_json:
        print_json({"ok": not faults, "faults": faults})
    else:
        say("\n".join(map(str, faults)) or "The timeline is sound.")
    if faults:
        sys.exit(1)


@timeline.command()
@json_option
def mend(as_json: bool) -> None:
    """Join what two clones added to one branch."""
    with opened() as workspace:
        joined = workspace.mend_timeline()
    print_json({"joined": joined}) if as_json else say(
        f"Joined the ends of {', '.join(joined)}." if joined else "No branch has an unrecorded fork."
    )


@click.command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="Only the last N.")
@json_option
def audit(name: str | None, limit: int | None, as_json: bool) -> None:
    """Show every change to entries and branches.

    \b
    Example:
      memidx audit -n 20
    """
    with opened() as workspace:
        changes = workspace.audit(name)[-(limit or 0) :]
    if as_json:
        print_json({"changes": changes})
        return
    for change in changes:
        who = change.agent if change.agent == change.branch else f"{change.agent} on {change.branch}"
        say(one_line(f"{change.time[:19]} {change.action} {change.id} by {who}: {change.why}"))
    if not changes:
        warn("No change is on record.", "note")
