"""Commands of the weekly review: review, pin and replay."""

import sys
from typing import TYPE_CHECKING

import click

from indexer.cli.output import count, json_option, opened, print_json, say, warn

if TYPE_CHECKING:
    from indexer.review.model import Applied, Proposal, Review


def _print_proposal(proposal: "Proposal") -> None:
    from indexer.config.templates import review_phrases
    from indexer.review.checklist import evidence_lines

    say(f"\n{proposal.id}  {proposal.action} {proposal.topic}")
    examples = (f"> {example}" for example in proposal.evidence.examples)
    for line in (proposal.why, *evidence_lines(proposal, review_phrases("en")), *examples):
        say(f"        {line}")


def _print_review(review: "Review", html: str | None) -> None:
    from indexer.config.templates import review_phrases
    from indexer.review.checklist import opens_entries, summary_line

    words = review_phrases("en")
    say(summary_line(review, words))
    for proposal in review.proposals:
        if opens_entries(review, proposal):
            say(f"\n{words['entries_title']}")
        _print_proposal(proposal)
    if review.not_found:
        say(f"\n{words['not_found']}: {', '.join(f'{word} ({times})' for word, times in review.not_found.items())}")
    say()
    if review.more:
        say(words["more"].format(count=review.more))
    say(f"Tick boxes in {review.file}, then run `memidx review --apply`." if review.proposals else words["nothing"])
    if html:
        say(f"Wrote {html}.")


def _ask(review: "Review") -> tuple[list[str], list[str]]:
    chosen: dict[str, list[str]] = {"y": [], "d": [], "s": []}
    say("Nothing changes until the last answer, or q. Ctrl-C drops all answers.")
    for number, proposal in enumerate(review.proposals, 1):
        _print_proposal(proposal)
        choices = click.Choice(["y", "d", "s", "q"], case_sensitive=False)
        answer = click.prompt(
            f"{number}/{len(review.proposals)}  (y)es, (d)ismiss, (s)kip, or (q)uit and apply",
            "s",
            type=choices,
            show_choices=False,
        )
        if answer == "q":
            break
        chosen[answer].append(proposal.id)
    return chosen["y"], chosen["d"]


def _print_applied(result: "Applied") -> None:
    for verb, proposals in (("Applied", result.applied), ("Dismissed", result.dismissed)):
        for proposal in proposals:
            say(f"{verb} {proposal.id}: {proposal.action} {proposal.topic}")
    if not (result.applied or result.dismissed or result.refused):
        say("Nothing was chosen.")
    if result.commit:
        say(f"Committed {result.commit}: {', '.join(result.changed)}")
    elif result.changed:
        say(f"Changed {', '.join(result.changed)}. `memidx undo` takes this back.")


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--apply", "applying", is_flag=True, help="Apply these ids, or else what is ticked in REVIEW.md.")
@click.option("--dismiss", multiple=True, metavar="ID", help="Keep a proposal away until its evidence changes.")
@click.option("-i", "--interactive", is_flag=True, help="Decide each proposal in the terminal.")
@click.option("--commit", is_flag=True, help="Make one git commit of the files that change.")
@click.option("--html", type=click.Path(dir_okay=False), metavar="FILE", help="Also write the review as a web page.")
@json_option
def review(
    ids: tuple[str, ...],
    applying: bool,
    dismiss: tuple[str, ...],
    interactive: bool,
    commit: bool,
    html: str | None,
    as_json: bool,
) -> None:
    """Propose what to prune from the index, with evidence.

    Nothing changes until you apply it, and content is never deleted.

    \b
    Example:
      memidx review --html review.html
      memidx review --apply 3fa2c1 --commit
    """
    if dismiss and not applying:
        ids, dismiss = (), (*dismiss, *ids)
    decides = applying or bool(dismiss)
    if (ids and not applying) or (commit and not (decides or interactive)):
        raise click.UsageError("Ids and --commit go with --apply.")
    if decides and (interactive or html):
        raise click.UsageError("--apply and --dismiss go with neither -i nor --html.")
    if interactive and (as_json or not sys.stdin.isatty()):
        raise click.UsageError("-i needs a terminal. Tick boxes in REVIEW.md, or name ids with --apply.")
    accepted, dismissed = list(ids) if ids or not applying else None, list(dismiss)
    with opened() as workspace:
        if not decides:
            offered = workspace.review(html=html)
            if not (interactive and offered.proposals):
                print_json(offered) if as_json else _print_review(offered, html)
                return
            accepted, dismissed = _ask(offered)
        result = workspace.apply_review(accepted, dismiss=dismissed, commit=commit)
    (print_json if as_json else _print_applied)(result)
    for name, reason in result.refused.items():
        warn(f"{name}: {reason}", "refused")
    if result.refused:
        sys.exit(1)


@click.command()
@click.argument("topic", nargs=-1)
@click.option("--remove", is_flag=True, help="Unpin it.")
@json_option
def pin(topic: tuple[str, ...], remove: bool, as_json: bool) -> None:
    """Keep a topic in the index, and out of reviews.

    Without a topic, lists the pinned ones.

    \b
    Example:
      memidx pin "Emergency contacts"
    """
    if remove and not topic:
        raise click.UsageError("--remove needs a topic.")
    with opened() as workspace:
        pinned = workspace.pin(" ".join(topic) or None, remove=remove)
    print_json({"pinned": pinned}) if as_json else say(f"Pinned: {', '.join(pinned) or 'nothing'}")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@json_option
def replay(files: tuple[str, ...], as_json: bool) -> None:
    """Count past conversations, to give the review evidence.

    Reads Claude Code and Codex transcripts, and JSON Lines of messages. A turn counts once.

    \b
    Example:
      memidx replay ~/.claude/projects/*my-app/*.jsonl
    """
    with opened() as workspace:
        result = workspace.replay(*files)
    if as_json:
        print_json(result)
    else:
        counted = f"Counted {count(result.turns, 'turn')}, {result.with_hits:,} with a hit"
        say(f"{counted}; {result.already_counted:,} were counted before.")
