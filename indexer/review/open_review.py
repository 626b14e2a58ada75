"""Makes a review, and remembers what was offered so that an approval means exactly that."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from indexer import clock
from indexer.config.templates import review_phrases
from indexer.errors import MemidxError
from indexer.review import checklist
from indexer.review.context import ReviewContext
from indexer.review.message_words import not_found
from indexer.review.model import Evidence, Proposal, Review
from indexer.review.proposing import is_thin, propose
from indexer.storage import own_files
from indexer.workspace_files import WorkspaceFiles

RECORD, _BEGUN = "review.json", "review_begun.json"


def _review(record: dict[str, Any]) -> Review | None:
    if not record:
        return None
    proposals = [
        Proposal(**{**item, "evidence": Evidence(**item["evidence"])}) for item in record["review"]["proposals"]
    ]
    return Review(**{**record["review"], "proposals": proposals})


def last_offered(files: WorkspaceFiles) -> Review | None:
    return own_files.load_record(files.history.folder / RECORD, _review, lambda warning: None)


def begun(files: WorkspaceFiles) -> list[str]:
    """The proposals that an apply set out on, if it wrote something, did not get to the end, and was the last step."""
    saved = own_files.load_record(files.history.folder / _BEGUN, dict, lambda _: None)
    last = files.history.journal.operations[-1:]
    is_last = any(op.command == "review" and op.id > saved.get("after", op.id) and not op.undone for op in last)
    return list(saved.get("ids", ())) if is_last else []


def note_begun(files: WorkspaceFiles, ids: list[str]) -> None:
    earlier = begun(files)
    after = files.history.journal.operations[-1].id - 1 if earlier else files.history.journal.last_step
    own_files.save_record(files.history.folder / _BEGUN, {"ids": [*earlier, *ids], "after": after})


def compose(context: ReviewContext) -> Review:
    """The review as the workspace calls for it now. `publish` makes it the open one."""
    files, usage = context.files, context.usage
    on_file = files.writer.read(files.layout.review_file)
    if not checklist.is_ours(on_file):
        raise MemidxError(f"{files.layout.review_file}: is a note of yours, and the review needs that name. Rename it.")
    marks = checklist.read_marks(on_file)
    found, unmeasured = propose(context)
    about_entries = [matter.proposal for matter in context.matters.values()]
    proposals = [p for part in (found, about_entries) for p in _first(part, marks, context.settings.review_size)]
    counts = len(usage.turns), usage.days, is_thin(context)
    return Review(
        proposals,
        len(found) + len(about_entries) - len(proposals) + unmeasured,
        not_found(context),
        *counts,
        files.layout.review_file,
    )


def _first(found: list[Proposal], marks: dict[str, checklist.Mark], count: int) -> list[Proposal]:
    """What the user has marked keeps its place."""
    marked = [p for p in found if p.id in marks and (marks[p.id].choice or marks[p.id].note)]
    kept = {p.id for p in [*marked, *(p for p in found if p not in marked)][:count]}
    return [proposal for proposal in found if proposal.id in kept]


def withdraw(files: WorkspaceFiles, tells: Callable[[str], bool]) -> None:
    """Take out of the open review whatever gives a forgotten text away."""
    if review := last_offered(files):
        kept = [p for p in review.proposals if not any(map(tells, (p.why, *p.evidence.examples)))]
        if kept != review.proposals:
            publish(files, replace(review, proposals=kept))


def publish(files: WorkspaceFiles, review: Review) -> None:
    own_files.save_record(files.history.folder / RECORD, {"time": clock.stamp(), "review": asdict(review)})

    def rendered(data: bytes | None) -> bytes | None:
        if not checklist.is_ours(data):
            return data
        return checklist.render(
            review, checklist.read_marks(data), review_phrases(files.layout.settings.language)
        ).encode()

    files.writer.edit(files.layout.review_file, rendered, mode=0o600)  # It quotes messages.
    (files.history.folder / _BEGUN).unlink(missing_ok=True)
