"""What a full profile calls for: an entry that lacks a place takes that of others, if the user agrees."""

from collections.abc import Iterator
from functools import partial

from indexer.entries import changes
from indexer.entries.draft import Draft
from indexer.entries.reader import EntryReader
from indexer.notes.record import Record
from indexer.review.entry_proposals import EntryProposal, entry_proposal, topic_of
from indexer.review.model import PROFILE
from indexer.sync.profile import IN_PROFILE, MOST_TOKENS, RECALL_ONLY, Profile, may_give_way, tokens_of

_AT_A_TIME = 3


def profile_proposals(
    reader: EntryReader, profile: Profile, words: dict[str, str], dismissed: set[str]
) -> Iterator[EntryProposal]:
    """Each proposal has its own entries to displace, so any of them can be accepted together."""
    yielding = list(filter(may_give_way, profile.entries))
    room = MOST_TOKENS - sum(map(tokens_of, profile.entries))
    offered = 0
    for record in profile.left_out:
        displaced: list[Record] = []
        for other in reversed(yielding):
            if room + sum(map(tokens_of, displaced)) < tokens_of(record):
                displaced.append(other)
        stored = reader.find(record.id)
        if stored is None or room + sum(map(tokens_of, displaced)) < tokens_of(record):
            continue
        why = words["why_profile"].format(text=record.content)
        examples = [words["gives_way"].format(text=other.content) for other in displaced]
        settle = partial(_swap, entering=record, displaced=displaced)
        offer = entry_proposal(PROFILE, topic_of(reader, stored), why, [record.id], examples, settle)
        if offer.proposal.basis in dismissed:
            continue
        yield offer
        offered += 1
        if offered == _AT_A_TIME:
            return
        yielding, room = yielding[: -len(displaced)], 0


def _swap(reader: EntryReader, draft: Draft, entering: Record, displaced: list[Record]) -> None:
    for record, tag in [(entering, IN_PROFILE), *((other, RECALL_ONLY) for other in displaced)]:
        changes.update(reader, draft, record.id, "tags", ",".join([*record.tags, tag]))
