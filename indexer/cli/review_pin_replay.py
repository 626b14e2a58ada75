"""Commands of the weekly review: review, propose, pin and replay."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.cli.opening import opened
from indexer.cli.output import Notice, Result, count, print_text, prints_result, wants_json, warn
from indexer.errors import MemidxError

if TYPE_CHECKING:
    from indexer.review.model import Applied, Proposal, Review

_ANSWERS = {"y": "yes", "yes": "yes", "n": "no", "no": "no", "d": "no", "s": "skip", "q": "quit"}


def _words(language: str) -> dict[str, str]:
    from indexer.config.templates import review_phrases

    return review_phrases(language)


def _proposal_lines(proposal: "Proposal", words: dict[str, str]) -> Iterator[str]:
    from indexer.review.checklist import action_name, evidence_lines

    yield f"\n{proposal.id}  {action_name(proposal, words)} {proposal.topic}"
    examples = (f"> {example}" for example in proposal.evidence.examples)
    for line in (proposal.why, *evidence_lines(proposal, words), *examples):
        yield f"        {line}"


def _review_lines(review: "Review", html: str | None, root: Path) -> Iterator[str]:
    from indexer.review.checklist import is_first_about_entries, summary_line

    words = _words(review.language)
    yield summary_line(review, words)
    for proposal in review.proposals:
        if is_first_about_entries(review, proposal):
            yield f"\n{words['entries_title']}"
        yield from _proposal_lines(proposal, words)
    if review.not_found:
        yield f"\n{words['not_found']}: {', '.join(f'{word} ({times})' for word, times in review.not_found.items())}"
    yield ""
    if review.more:
        yield words["more"].format(count=review.more)
    file = review.file if root == Path.cwd() else root / review.file
    yield words["how_terminal"].format(file=file) if review.proposals else words["nothing"]
    if html:
        yield words["wrote"].format(file=html)


def _ask(review: "Review") -> tuple[list[str], list[str]]:
    """Ask about each proposal in turn. Returns the ids to apply and the ids to dismiss."""
    words = _words(review.language)
    chosen: dict[str, list[str]] = {"yes": [], "no": [], "skip": []}
    print_text(words["asking"])
    for number, proposal in enumerate(review.proposals, 1):
        print_text(_proposal_lines(proposal, words))
        question = f"{number}/{len(review.proposals)}  {words['question']}"
        answers = click.Choice(list(_ANSWERS), case_sensitive=False)
        answer = _ANSWERS[click.prompt(question, "s", type=answers, show_choices=False)]
        if answer == "quit":
            break
        chosen[answer].append(proposal.id)
    return chosen["yes"], chosen["no"]


def _applied_lines(result: "Applied") -> Iterator[str]:
    from indexer.review.checklist import action_name

    words = _words(result.language)
    for verb, proposals in (("applied", result.applied), ("dismissed", result.dismissed)):
        for proposal in proposals:
            yield f"{words[verb]} {proposal.id}: {action_name(proposal, words)} {proposal.topic}"
    if not (result.applied or result.dismissed or result.refused):
        yield words["none_chosen"]
    if result.commit:
        yield words["committed"].format(commit=result.commit, files=", ".join(result.changed))
    elif result.changed:
        yield words["changed"].format(files=", ".join(result.changed))


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--apply", "applying", is_flag=True, help="Apply these ids, or else what is ticked in REVIEW.md.")
@click.option("--dismiss", multiple=True, metavar="ID", help="Keep a proposal away until its evidence changes.")
@click.option("-i", "--interactive", is_flag=True, help="Decide each proposal in the terminal.")
@click.option("--commit", is_flag=True, help="Make one git commit of the files that change.")
@click.option("--html", type=click.Path(dir_okay=False), metavar="FILE", help="Also write the review as a web page.")
@prints_result
def review(
    ids: tuple[str, ...],
    applying: bool,
    dismiss: tuple[str, ...],
    interactive: bool,
    commit: bool,
    html: str | None,
) -> Result:
    """Propose what to prune, and find notes that no longer hold.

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
    if interactive and (wants_json() or not sys.stdin.isatty()):
        raise click.UsageError("-i needs a terminal. Tick boxes in REVIEW.md, or name ids with --apply.")
    accepted = None if applying and not ids else list(ids)  # None stands for what is ticked in REVIEW.md.
    dismissed = list(dismiss)
    with opened() as workspace:
        if not decides:
            offered = workspace.review(html=html, to_commit=commit)
            if not (interactive and offered.proposals):
                return Result(offered, _review_lines(offered, html, workspace.path))
            accepted, dismissed = _ask(offered)
        try:
            applied = workspace.apply_review(accepted, dismiss=dismissed, commit=commit)
        except (OSError, MemidxError):
            if interactive and (accepted or dismissed):
                flags = [*(["--apply", *accepted] if accepted else []), *(f"--dismiss {name}" for name in dismissed)]
                warn(f"Your answers were: memidx review {' '.join(flags)}")
            raise
    refusals = [Notice(f"{name}: {reason}", "refused") for name, reason in applied.refused.items()]
    return Result(applied, _applied_lines(applied), refusals, failed=bool(refusals))


@click.command()
@click.argument("id")
@click.argument("why", nargs=-1, required=True)
@click.option("--instead", metavar="ID", help="The statement that holds.")
@prints_result
def propose(id: str, why: tuple[str, ...], instead: str | None) -> Result:
    """Have the next review ask whether a statement still holds.

    For an agent that has judged the `pairs` of `review --json`, or has found a note to be wrong. It changes no note.

    \b
    Example:
      memidx propose 3fa2c1d09e77.2 "The build has used pnpm since May" --instead 91bc04e7a5d3
    """
    with opened() as workspace:
        quoted = workspace.propose(id, " ".join(why), instead=instead)
    return Result(quoted, f"The next review asks whether to strike out {quoted.path}:{quoted.line}: {quoted.text}")


@click.command()
@click.argument("topic", nargs=-1)
@click.option("--remove", is_flag=True, help="Unpin it.")
@prints_result
def pin(topic: tuple[str, ...], remove: bool) -> Result:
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
    return Result({"pinned": pinned}, f"Pinned: {', '.join(pinned) or 'nothing'}")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@prints_result
def replay(files: tuple[str, ...]) -> Result:
    """Count past conversations, to give the review evidence.

    Reads each host's transcripts or database, and JSON Lines of messages. A turn counts once.

    \b
    Example:
      memidx replay ~/.claude/projects/*my-app/*.jsonl
    """
    with opened() as workspace:
        report = workspace.replay(*files)
    counted = f"Counted {count(report.turns, 'turn')}, {report.with_hits:,} with a hit"
    return Result(report, f"{counted}; {report.already_counted:,} were counted before.")
