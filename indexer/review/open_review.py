"""Makes a review, and remembers what was offered so that an approval means exactly that."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from indexer import clock
from indexer.config.templates import review_phrases
from indexer.errors import MemidxError
from indexer.review import checklist
from indexer.review.context import Bench
from indexer.review.message_words import not_found
from indexer.review.model import Evidence, Proposal, Review
from indexer.review.proposing import is_thin, propose
from indexer.storage import own_files
from indexer.workspace_files import Site

RECORD, _BEGUN = "review.json", "review_begun.json"


def _review(record: dict[str, Any]) -> Review | None:
    if not record:
        return None
    proposals = [
        Proposal(**{**item, "evidence": Evidence(**item["evidence"])}) for item in record["review"]["proposals"]
    ]
    return Review(**{**record["review"], "proposals": proposals})


def last_offered(site: Site) -> Review | None:
    return own_files.load_record(site.history.folder / RECORD, _review, lambda warning: None)


def begun(site: Site) -> list[str]:
    """The proposals that an apply set out on, if it wrote something, did not get to the end, and was the last step."""
    saved = own_files.load_record(site.history.folder / _BEGUN, dict, lambda _: None)
    last = site.history.journal.operations[-1:]
    is_last = any(op.command == "review" and op.id > saved.get("after", op.id) and not op.undone for op in last)
    return list(saved.get("ids", ())) if is_last else []


def note_begun(site: Site, ids: list[str]) -> None:
    earlier = begun(site)
    after = site.history.journal.operations[-1].id - 1 if earlier else site.history.journal.last_step
    own_files.save_record(site.history.folder / _BEGUN, {"ids": [*earlier, *ids], "after": after})


def offer(bench: Bench) -> Review:
    site, usage = bench.site, bench.usage
    on_file = site.writer.read(site.layout.review_file)
    if not checklist.is_ours(on_file):
        raise MemidxError(f"{site.layout.review_file}: is a note of yours, and the review needs that name. Rename it.")
    marks = checklist.read_marks(on_file)
    found, unmeasured = propose(bench)
    about_entries = [matter.proposal for matter in bench.matters.values()]
    proposals = [p for part in (found, about_entries) for p in _first(part, marks, bench.settings.review_size)]
    counts = len(usage.turns), usage.days, is_thin(bench)
    review = Review(
        proposals,
        len(found) + len(about_entries) - len(proposals) + unmeasured,
        not_found(bench),
        *counts,
        site.layout.review_file,
    )
    publish(site, review)
    return review


def _first(found: list[Proposal], marks: dict[str, checklist.Mark], count: int) -> list[Proposal]:
    """What the user has marked keeps its place."""
    marked = [p for p in found if p.id in marks and (marks[p.id].choice or marks[p.id].note)]
    kept = {p.id for p in [*marked, *(p for p in found if p not in marked)][:count]}
    return [proposal for proposal in found if proposal.id in kept]


def withdraw(site: Site, tells: Callable[[str], bool]) -> None:
    """Take out of the open review whatever gives a forgotten text away."""
    if review := last_offered(site):
        kept = [p for p in review.proposals if not any(map(tells, (p.why, *p.evidence.examples)))]
        if kept != review.proposals:
            publish(site, replace(review, proposals=kept))


def publish(site: Site, review: Review) -> None:
    own_files.save_record(site.history.folder / RECORD, {"time": clock.stamp(), "review": asdict(review)})

    def rendered(data: bytes | None) -> bytes | None:
        if not checklist.is_ours(data):
            return data
        return checklist.render(
            review, checklist.read_marks(data), review_phrases(site.layout.settings.language)
        ).encode()

    site.writer.edit(site.layout.review_file, rendered, mode=0o600)  # It quotes messages.
    (site.history.folder / _BEGUN).unlink(missing_ok=True)
