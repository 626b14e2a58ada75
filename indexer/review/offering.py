"""Makes a review, and remembers what was offered so that an approval means exactly that."""

from dataclasses import asdict
from typing import Any

from indexer import clock
from indexer.errors import MemidxError
from indexer.review import checklist
from indexer.review.asking import not_found
from indexer.review.bench import Bench
from indexer.review.model import Evidence, Proposal, Review
from indexer.review.proposing import is_thin, propose
from indexer.storage import files
from indexer.sync.site import Site

RECORD = "review.json"


def _review(record: dict[str, Any]) -> Review | None:
    if not record:
        return None
    proposals = [
        Proposal(**{**item, "evidence": Evidence(**item["evidence"])}) for item in record["review"]["proposals"]
    ]
    return Review(**{**record["review"], "proposals": proposals})


def last_offered(site: Site) -> Review | None:
    return files.load_record(site.history.folder / RECORD, _review, lambda warning: None)


def offer(bench: Bench) -> Review:
    site, usage = bench.site, bench.usage
    on_file = site.writer.read(site.layout.review_file)
    if not checklist.is_ours(on_file):
        raise MemidxError(f"{site.layout.review_file}: is a note of yours, and the review needs that name. Rename it.")
    marks = checklist.read_marks(on_file)
    found, unmeasured = propose(bench)
    # What the user has marked keeps its place.
    marked = [
        proposal
        for proposal in found
        if proposal.id in marks and (marks[proposal.id].choice or marks[proposal.id].note)
    ]
    kept = {p.id for p in [*marked, *(p for p in found if p not in marked)][: bench.settings.review_size]}
    proposals = [proposal for proposal in found if proposal.id in kept]
    counts = len(usage.turns), usage.days, is_thin(bench)
    review = Review(
        proposals, len(found) - len(proposals) + unmeasured, not_found(bench), *counts, site.layout.review_file
    )
    publish(bench, review)
    return review


def publish(bench: Bench, review: Review) -> None:
    site = bench.site
    files.save_record(site.history.folder / RECORD, {"time": clock.stamp(), "review": asdict(review)})

    def rendered(data: bytes | None) -> bytes | None:
        if not checklist.is_ours(data):
            return data
        return checklist.render(review, checklist.read_marks(data), bench.words).encode()

    site.writer.edit(site.layout.review_file, rendered, mode=0o600)  # It quotes messages.
