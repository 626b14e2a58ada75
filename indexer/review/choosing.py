"""The reading half of applying a review: what was chosen, whether it still holds, and what it calls for."""

from dataclasses import dataclass, field, replace

from indexer.call import Call, read_only
from indexer.config.decisions import DISMISS, MUTE, Decision
from indexer.errors import MemidxError
from indexer.review import checklist, open_review
from indexer.review.checklist import ACCEPT, Mark
from indexer.review.checks.checking import NoteChecks
from indexer.review.checks.mending import Mend
from indexer.review.context import ReviewContext
from indexer.review.entry_proposals import EntryProposal
from indexer.review.model import ABOUT_ENTRIES, ABOUT_NOTES, FIX, Applied, Proposal, Review
from indexer.review.mutes import NewMute, to_mute_topic
from indexer.review.topic_proposals import PRUNES, change_of, fingerprint_of, is_spared
from indexer.sync.plan import published_notes
from indexer.workspace_files import WorkspaceFiles


@dataclass
class Chosen:
    """All that applying needs from the search index, so that it can write without reading that again."""

    context: ReviewContext
    review: Review
    result: Applied  # So far: what is to be applied, dismissed and refused.
    comments: dict[str, str]  # The user's notes in REVIEW.md, by the id of their proposal.
    entry_proposals: dict[str, EntryProposal] = field(default_factory=dict)  # For the proposals about entries.
    decisions: list[tuple[Decision, str]] = field(default_factory=list)  # Those accepted, each with its comment.
    retired_lines: list[str] = field(default_factory=list)
    mends: dict[str, list[Mend]] = field(default_factory=dict)  # By the id of their proposal.
    mutes: list[NewMute] = field(default_factory=list)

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
    checks = NoteChecks(context)
    result = _sort_out(context, checks, review, marks)
    if result.refused or any(proposal not in review.proposals for proposal in result.applied):
        _require_all_read(context)
    comments = {proposal_id: mark.note for proposal_id, mark in marks.items()}
    chosen = Chosen(context, review, result, comments)
    if any(proposal.action in ABOUT_ENTRIES for proposal in (*result.applied, *result.dismissed)):
        chosen.entry_proposals = context.entry_proposals
    for proposal in result.applied:
        if proposal.action in ABOUT_NOTES:
            if offer := checks.offers.get(proposal.id):  # An interrupted apply may have carried it out.
                chosen.mends[proposal.id] = offer.mends
        elif proposal.action == MUTE:
            chosen.mutes += to_mute_topic(context.files, context.view, proposal.topic)
        elif proposal.action not in ABOUT_ENTRIES:
            decisions, lines = change_of(context, proposal)
            chosen.decisions += [(decision, comments[proposal.id]) for decision in decisions]
            chosen.retired_lines += lines
    return chosen


def _require_all_read(context: ReviewContext) -> None:
    """Raise if a note that can be read now was not a moment ago, as it would then be taken for gone."""
    files = context.files
    if missed := published_notes(files).keys() - (context.view.catalog.notes.keys() & context.paths_read):
        raise MemidxError(f"{min(missed)}: could not be read just now, so nothing was changed. Try again.")


def _marks(files: WorkspaceFiles, accept: list[str] | None, dismiss: list[str]) -> dict[str, Mark]:
    """The user's choice for each proposal. An id that is named outright keeps the note that it has in REVIEW.md."""
    on_file = checklist.read_marks(files.writer.read(files.layout.review_file))
    marks: dict[str, Mark] = {}
    if accept is None:
        marks = {proposal_id: mark for proposal_id, mark in on_file.items() if mark.choice}
    for ids, choice in ((accept or [], ACCEPT), (dismiss, checklist.DISMISS)):
        for proposal_id in map(str.lower, ids):
            note = on_file[proposal_id].note if proposal_id in on_file else ""
            marks[proposal_id] = Mark(choice, note=note)
    return marks


def _sort_out(context: ReviewContext, checks: NoteChecks, review: Review, marks: dict[str, Mark]) -> Applied:
    """The marked proposals, as those to apply, to dismiss and to refuse."""
    result = Applied(language=context.settings.language)
    offered = {proposal.id: proposal for proposal in review.proposals}
    # An interrupted apply has checked its proposals, and its own changes would now have them refused.
    checked_ids = open_review.interrupted_ids(context.files)
    for proposal_id, mark in marks.items():
        proposal = offered.get(proposal_id)
        if proposal is None:
            result.refused[proposal_id] = "is not in the open review. Run `memidx review` to see the ids."
        elif mark.choice not in (ACCEPT, checklist.DISMISS):
            result.refused[proposal_id] = f"is marked [{mark.choice}]. Write [x] to accept it or [-] to dismiss it."
        elif proposal_id not in checked_ids and (reason := _why_outdated(context, checks, proposal, mark)):
            result.refused[proposal_id] = reason
        elif mark.choice == ACCEPT:
            result.applied.append(replace(proposal, topics=_still_unused(context, proposal) or proposal.topics))
        else:
            result.dismissed.append(proposal)
    return result


def _still_unused(context: ReviewContext, group: Proposal) -> list[str]:
    """The topics of a group, less those that have been used, pinned or taken away since it was proposed."""
    present = (topic for topic in group.topics if topic in context.topics and not is_spared(context, topic))
    return [topic for topic in present if (context.usage.last_hit(topic) or "") <= (group.evidence.last_hit or "")]


def _why_outdated(context: ReviewContext, checks: NoteChecks, proposal: Proposal, mark: Mark) -> str:
    """The reason why a marked proposal no longer holds, or "" if it still does."""
    if proposal.action in ABOUT_ENTRIES:
        offer = context.entry_proposals.get(proposal.id)
        if offer and offer.proposal.fingerprint == proposal.fingerprint and mark.is_for(proposal):
            return ""
        return "its entries have changed since this was proposed. Run `memidx review` again."
    if proposal.action in ABOUT_NOTES:
        is_same = proposal.id in checks.offers and mark.is_for(proposal)
        return "" if is_same else "its text has changed since this was proposed. Run `memidx review` again."
    if proposal.topics:
        is_same = bool(_still_unused(context, proposal)) and mark.is_for(proposal)
        return "" if is_same else "its topics have changed since this was proposed. Run `memidx review` again."
    has_changed = fingerprint_of(context, proposal.action, proposal.topic, proposal.detail) != proposal.fingerprint
    is_gone = proposal.action != FIX and proposal.topic not in context.topics
    if has_changed or is_gone or not mark.is_for(proposal):
        return f"{proposal.topic} has changed since this was proposed. Run `memidx review` again."
    if mark.choice == ACCEPT and proposal.action in PRUNES and is_spared(context, proposal.topic):
        return f"{proposal.topic} is now pinned or the current topic, and is left alone."
    return ""
