"""The reading half of applying a review: what was chosen, whether it still holds, and what it calls for."""

from dataclasses import dataclass, field

from indexer.call import Call, read_only
from indexer.config.decisions import DISMISS, Decision
from indexer.errors import MemidxError
from indexer.review import checklist, open_review
from indexer.review.checklist import ACCEPT, Mark
from indexer.review.context import ReviewContext
from indexer.review.entry_proposals import Matter
from indexer.review.model import ABOUT_ENTRIES, FIX, Applied, Proposal, Review
from indexer.review.proposing import PRUNES, change_of, fingerprint_of, is_spared
from indexer.workspace_files import WorkspaceFiles


@dataclass
class Chosen:
    """All that applying needs from the search index, so that it can write without reading that again."""

    context: ReviewContext
    review: Review
    result: Applied  # So far: what is to be applied, dismissed and refused.
    comments: dict[str, str]  # The user's, by the id of their proposal.
    matters: dict[str, Matter] = field(default_factory=dict)  # For the proposals about entries.
    decisions: list[tuple[Decision, str]] = field(default_factory=list)  # Of the accepted proposals, with comments.
    retired_lines: list[str] = field(default_factory=list)

    def dismissal(self, proposal: Proposal) -> tuple[Decision, str]:
        decision = Decision(self.context.usage.now, DISMISS, proposal.topic, proposal.basis)
        return decision, self.comments[proposal.id]


@read_only
def choose(call: Call, accept: list[str] | None, dismiss: list[str]) -> Chosen:
    """What the named proposals call for or, with `accept` of None, those that are marked in REVIEW.md."""
    context = ReviewContext(call)
    review = open_review.last_offered(context.files)
    if review is None:
        raise MemidxError("There is no open review. Run `memidx review` first.")
    marks = _marks(context.files, accept, dismiss)
    result = _sorted_out(context, review, marks)
    chosen = Chosen(context, review, result, {name: mark.note for name, mark in marks.items()})
    if any(proposal.action in ABOUT_ENTRIES for proposal in (*result.applied, *result.dismissed)):
        chosen.matters = context.matters
    for proposal in result.applied:
        if proposal.action not in ABOUT_ENTRIES:
            decisions, lines = change_of(context, proposal.action, proposal.topic, proposal.detail)
            chosen.decisions += [(decision, chosen.comments[proposal.id]) for decision in decisions]
            chosen.retired_lines += lines
    return chosen


def _marks(files: WorkspaceFiles, accept: list[str] | None, dismiss: list[str]) -> dict[str, Mark]:
    on_file = checklist.read_marks(files.writer.read(files.layout.review_file))
    marks = {name: mark for name, mark in on_file.items() if mark.choice} if accept is None else {}
    for names, choice in ((accept or [], ACCEPT), (dismiss, checklist.DISMISS)):
        for name in map(str.lower, names):
            marks[name] = Mark(choice, "", on_file.get(name, Mark("")).note)
    return marks


def _sorted_out(context: ReviewContext, review: Review, marks: dict[str, Mark]) -> Applied:
    result, offered = Applied(), {proposal.id: proposal for proposal in review.proposals}
    # Those have passed their check, and the first try's own changes would now have them refused.
    begun = open_review.begun(context.files)
    for name, mark in marks.items():
        is_resumed = name in offered and name in begun and mark.choice in (ACCEPT, checklist.DISMISS)
        refusal = "" if is_resumed else _refusal(context, offered.get(name), mark)
        if refusal:
            result.refused[name] = refusal
        elif mark.choice == ACCEPT:
            result.applied.append(offered[name])
        else:
            result.dismissed.append(offered[name])
    return result


def _refusal(context: ReviewContext, proposal: Proposal | None, mark: Mark) -> str:
    if proposal is None:
        return "is not in the open review. Run `memidx review` to see the ids."
    if mark.choice not in (ACCEPT, checklist.DISMISS):
        return f"is marked [{mark.choice}]. Write [x] to accept it or [-] to dismiss it."
    if proposal.action in ABOUT_ENTRIES:
        matter = context.matters.get(proposal.id)
        is_as_offered = matter and matter.proposal.fingerprint == proposal.fingerprint
        stands = is_as_offered and mark.fingerprint in ("", proposal.fingerprint)
        return "" if stands else "its entries have changed since this was proposed. Run `memidx review` again."
    now = fingerprint_of(context, proposal.action, proposal.topic, proposal.detail)
    if (
        now != proposal.fingerprint
        or mark.fingerprint not in ("", now)
        or (proposal.action != FIX and proposal.topic not in context.topics)
    ):
        return f"{proposal.topic} has changed since this was proposed. Run `memidx review` again."
    if mark.choice == ACCEPT and proposal.action in PRUNES and is_spared(context, proposal.topic):
        return f"{proposal.topic} is now pinned or the current topic, and is left alone."
    return ""
