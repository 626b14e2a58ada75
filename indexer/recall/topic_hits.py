"""Which topics a message or a reply was clearly about. Pruning rests on these, so being recalled is not enough."""

from indexer.notes.model import CONTENT_KINDS
from indexer.recall.need import Need, further_subjects
from indexer.recall.ranking import Candidate, Ranking
from indexer.recall.weights import WEIGHTS


def hits_of_message(ranking: Ranking, need: Need) -> list[str]:
    leader, share = _leading_topic(ranking)
    if leader is None or need.chance * share < WEIGHTS.hit_chance:
        return []
    return list(dict.fromkeys([leader.topic, *(candidate.topic for candidate in need.further_subjects)]))


def hits_of_reply(ranking: Ranking) -> list[str]:
    leader, share = _leading_topic(ranking)
    if leader is None or share < WEIGHTS.reply_hit_share:
        return []
    if ranking.match.relevance([leader.number]) < WEIGHTS.hit_relevance:
        return []
    return list(dict.fromkeys([leader.topic, *(candidate.topic for candidate in further_subjects(ranking))]))


def _leading_topic(ranking: Ranking) -> tuple[Candidate | None, float]:
    """The best block of the likeliest topic, and that topic's share of the odds in the blocks that the text matches.

    A topic is judged against the odds of all, not against its nearest rival: in a large workspace it always has one.
    """
    match = ranking.match
    matching = [
        candidate
        for candidate in ranking.candidates
        if match.view.live[candidate.number].kind in CONTENT_KINDS and match.evidence(candidate.number).words
    ]
    if not matching:
        return None, 0
    # The parts of a section that was split are no rivals of each other.
    sections = {candidate.topic: match.view.live[candidate.number].section for candidate in matching}
    shares: dict[str, float] = {}
    for candidate in matching:
        shares[sections[candidate.topic]] = shares.get(sections[candidate.topic], 0) + candidate.share
    leader = max(matching, key=lambda candidate: shares[sections[candidate.topic]])
    return leader, shares[sections[leader.topic]]
