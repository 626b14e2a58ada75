"""Gathers the proposals about the index and the notes, puts those that matter most first, and measures them."""

from collections import Counter
from collections.abc import Iterator

from indexer.config.decisions import DEMOTE, HIDE, MERGE, MUTE, PROMOTE, Decision
from indexer.notes.layout import INDEX_FILE
from indexer.notes.links import without_links
from indexer.notes.model import short_hash
from indexer.review import message_words, model
from indexer.review.checks.checking import NoteChecks
from indexer.review.context import ReviewContext
from indexer.review.model import ABOUT_NOTES, CUE, FIX, Proposal
from indexer.review.pruning import prunes
from indexer.review.steering import steering
from indexer.review.topic_proposals import PRUNES, change_of, proposal_about, restore_detail
from indexer.search import lookup
from indexer.sync import losses
from indexer.sync.index_line import line_of
from indexer.text.secrets import mask
from indexer.text.terms import count_terms

_WORTH_ASKING = 10  # Tokens that a prune must save.
_ROUNDING = 3
_MOST_MEASURED = 60  # Each costs a rendering of the index.
_REPLAYED = 20
_OF_A_KIND_AT_A_TIME = 2
_GROUP = "group"
# The kinds take turns in this order.
_MOST_IMPORTANT_FIRST = (
    *(FIX, model.OUTDATED, model.CONTRADICTION, _GROUP, model.REPEATED, model.MISSING_FILE, model.EXPIRED),
    *(MUTE, PROMOTE, CUE, model.DUPLICATE, MERGE, HIDE, DEMOTE),
)


def propose(context: ReviewContext, checks: NoteChecks) -> list[Proposal]:
    """The proposals that are worth making, best first. Each saving is that of the proposal alone."""
    candidates = [offer.proposal for offer in checks.offers.values()]
    if context.can_change_index:
        about_index = [*_fixes(context), *steering(context), *prunes(context, checks.repeats)]
        about_index = [proposal for proposal in about_index if proposal.basis not in context.decided.dismissed]
        for proposal in _in_order(about_index)[:_MOST_MEASURED]:
            if proposal.action in (DEMOTE, HIDE) and checks.strike_all_of(proposal.topic):
                continue
            proposal.evidence.tokens_saved = context.tokens - _tokens_after(context, [proposal])
            if proposal.action not in PRUNES or proposal.evidence.tokens_saved >= _WORTH_ASKING:
                candidates.append(proposal)
    return _in_order(candidates)


def _in_order(proposals: list[Proposal]) -> list[Proposal]:
    def kind_of(proposal: Proposal) -> int:
        return _MOST_IMPORTANT_FIRST.index(_GROUP if proposal.topics else proposal.action)

    def worth(proposal: Proposal) -> tuple[int, int]:
        """Those about notes come in their own order."""
        if proposal.action in ABOUT_NOTES:
            return 0, 0
        evidence = proposal.evidence
        return (evidence.tokens_saved, evidence.misses) if proposal.action in PRUNES else (evidence.injected, 0)

    earlier: Counter[int] = Counter()
    ranked: list[tuple[int, int, int, Proposal]] = []
    for proposal in sorted(proposals, key=worth, reverse=True):
        kind = kind_of(proposal)
        ranked.append((earlier[kind] // _OF_A_KIND_AT_A_TIME, kind, len(ranked), proposal))
        earlier[kind] += 1
    return [proposal for *_, proposal in sorted(ranked)]


def _fixes(context: ReviewContext) -> Iterator[Proposal]:
    """Proposals to restore lost text, and to retire index lines that lead to nothing."""
    for loss in losses.open_losses(context.files):
        why = context.words["why_restore"].format(lines=loss.lines, time=loss.time[:10])
        yield proposal_about(context, FIX, loss.path, why, restore_detail(loss), [])
    for line in dict.fromkeys(context.dead_lines):
        if not context.must_stay(line):
            yield proposal_about(context, FIX, INDEX_FILE, context.words["why_dead"], short_hash(line), [mask(line)])


def _changes(context: ReviewContext, proposals: list[Proposal]) -> tuple[list[Decision], list[str]]:
    changes = [change_of(context, proposal) for proposal in proposals]
    return [one for decisions, _ in changes for one in decisions], [line for _, lines in changes for line in lines]


def _tokens_after(context: ReviewContext, proposals: list[Proposal]) -> int:
    decisions, lines = _changes(context, proposals)
    return context.index_after(decisions, lines)[1] if decisions or lines else context.tokens


def measured_together(context: ReviewContext, proposals: list[Proposal]) -> tuple[list[Proposal], int]:
    """The proposals that still save enough after those above them, and the tokens that all of them save."""
    kept: list[Proposal] = []
    tokens = context.tokens
    for proposal in proposals:
        evidence = proposal.evidence
        if proposal.action not in ABOUT_NOTES:
            after = _tokens_after(context, [one for one in (*kept, proposal) if one.action not in ABOUT_NOTES])
            if abs(tokens - after - evidence.tokens_saved) > _ROUNDING:  # It depends on one above it.
                evidence.tokens_saved = tokens - after
            if proposal.action in PRUNES and evidence.tokens_saved < _WORTH_ASKING:
                continue
            tokens = after
        if proposal.action in PRUNES and not proposal.topics:
            _replay(context, proposal)
        kept.append(proposal)
    of_new_rules = sum(proposal.evidence.tokens_saved for proposal in kept if proposal.action in ABOUT_NOTES)
    return kept, context.tokens - tokens + of_new_rules


def _replay(context: ReviewContext, proposal: Proposal) -> None:
    """Add to a prune's evidence how the turns that hit its topic would fare after it."""
    evidence, topic = proposal.evidence, proposal.topic
    turns = context.usage.turns_by_topic[topic][-_REPLAYED:]
    if not turns:
        return
    listing, _ = context.index_after(*change_of(context, proposal))
    # The topic whose index line leads to this one after the change.
    listed_under = proposal.detail if proposal.action == MERGE else topic
    line = line_of(listing, context.topics[listed_under])
    if not line and listed_under != topic:
        line = " ".join(context.handwritten_lines.get(listed_under, ()))
    words_in_index = without_links(line)
    if not words_in_index and proposal.action == DEMOTE:  # A demoted topic is still listed by name.
        words_in_index = topic
    terms_in_index = count_terms(words_in_index)[0]
    for turn in turns:
        evidence.replayed += 1
        if any(hit.topic in (topic, listed_under) for hit in lookup.search(context.view, turn.text, 5)):
            evidence.still_found += 1
        if not message_words.main_terms(turn.text).isdisjoint(terms_in_index):
            evidence.still_pointed += 1
