"""The open review: composes it, and remembers what it offered, so that an approval means exactly that."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, TypeVar

from indexer import clock
from indexer.config.templates import review_phrases
from indexer.errors import MemidxError
from indexer.review import checklist
from indexer.review.checks.checking import NoteChecks
from indexer.review.context import ReviewContext
from indexer.review.message_words import not_found
from indexer.review.model import Evidence, Proposal, Review
from indexer.review.proposing import measured_together, propose
from indexer.review.topic_proposals import is_thin
from indexer.storage import own_files
from indexer.workspace_files import WorkspaceFiles

T = TypeVar("T")

_REVIEW_FILE = "review.json"
_BEGUN_FILE = "review_begun.json"


def _load(files: WorkspaceFiles, name: str, build: Callable[[dict[str, Any]], T]) -> T:
    """A value from one of the two records. Damage gets no warning, since the next review writes them anew."""
    return own_files.load_record(files.history.folder / name, build, warn=lambda warning: None)


def _build_review(record: dict[str, Any]) -> Review | None:
    if not record:
        return None
    review = record["review"]
    proposals = [Proposal(**{**item, "evidence": Evidence(**item["evidence"])}) for item in review["proposals"]]
    return Review(**{**review, "proposals": proposals})


def last_offered(files: WorkspaceFiles) -> Review | None:
    return _load(files, _REVIEW_FILE, _build_review)


def last_published_at(files: WorkspaceFiles) -> str:
    """When the open review was last written, or "" if there has been none."""
    return _load(files, _REVIEW_FILE, lambda record: str(record.get("time", "")))


def interrupted_ids(files: WorkspaceFiles) -> list[str]:
    """The proposals of an apply that wrote something and did not finish, as long as it is the last step of `undo`."""
    begun: dict[str, Any] = _load(files, _BEGUN_FILE, dict)
    operations = files.history.journal.operations
    if not operations or "after" not in begun:
        return []
    last = operations[-1]
    if last.command == "review" and last.id > begun["after"] and not last.undone:
        return list(begun.get("ids", ()))
    return []


def note_apply_begun(files: WorkspaceFiles, ids: list[str]) -> None:
    """Record the proposals that an apply sets out on, with those of an interrupted one. `publish` clears the record."""
    journal = files.history.journal
    earlier_ids = interrupted_ids(files)
    after = journal.operations[-1].id - 1 if earlier_ids else journal.last_step
    own_files.save_record(files.history.folder / _BEGUN_FILE, {"ids": [*earlier_ids, *ids], "after": after})


def compose(context: ReviewContext) -> Review:
    """The review as the workspace calls for it now. `publish` makes it the open one."""
    files = context.files
    on_file = files.writer.read(files.layout.review_file)
    if not checklist.is_ours(on_file):
        raise MemidxError(f"{files.layout.review_file}: is a note of yours, and the review needs that name. Rename it.")
    marks = checklist.read_marks(on_file)
    checks = NoteChecks(context)
    about_notes = propose(context, checks)
    about_entries = [offer.proposal for offer in context.entry_proposals.values()]
    size = context.settings.review_size
    proposals, tokens_saved = measured_together(context, _shortlist(about_notes, marks, size))
    proposals += _shortlist(about_entries, marks, size)
    return Review(
        proposals=proposals,
        more=max(0, len(about_notes) - size) + max(0, len(about_entries) - size),
        not_found=not_found(context),
        turns=len(context.usage.turns),
        days=context.usage.days,
        thin=is_thin(context),
        file=files.layout.review_file,
        tokens_saved=tokens_saved,
        language=context.settings.language,
        pairs=checks.pairs(),
    )


def _shortlist(proposals: list[Proposal], marks: dict[str, checklist.Mark], count: int) -> list[Proposal]:
    """At most `count` proposals, in their order: those that the user has marked, and then the first of the rest."""
    marked_ids = {proposal_id for proposal_id, mark in marks.items() if mark.choice or mark.note}
    marked = [proposal for proposal in proposals if proposal.id in marked_ids]
    others = [proposal for proposal in proposals if proposal.id not in marked_ids]
    kept_ids = {proposal.id for proposal in (marked + others)[:count]}
    return [proposal for proposal in proposals if proposal.id in kept_ids]


def withdraw(files: WorkspaceFiles, gives_away: Callable[[str], bool]) -> None:
    """Take out of the open review each proposal with a string that `gives_away` a forgotten text."""
    if review := last_offered(files):
        kept = [p for p in review.proposals if not any(map(gives_away, (p.why, *p.evidence.examples)))]
        if kept != review.proposals:
            publish(files, replace(review, proposals=kept))


def publish(files: WorkspaceFiles, review: Review) -> None:
    """Make a review the open one, and write it to REVIEW.md unless that has become a note of the user's."""
    kept = asdict(replace(review, pairs=[]))  # Nothing is approved of those, and they quote notes.
    own_files.save_record(files.history.folder / _REVIEW_FILE, {"time": clock.stamp(), "review": kept})

    def rendered(data: bytes | None) -> bytes | None:
        if not checklist.is_ours(data):
            return data
        words = review_phrases(files.layout.settings.language)
        return checklist.render(review, checklist.read_marks(data), words).encode()

    files.writer.edit(files.layout.review_file, rendered, mode=0o600)  # It quotes messages.
    (files.history.folder / _BEGUN_FILE).unlink(missing_ok=True)
