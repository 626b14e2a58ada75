"""Decides what to propose for the lines of MEMORY.md, and measures what each change would save and cost."""

import math
from collections.abc import Iterator

from indexer.config.decisions import DEMOTE, DROP_KEYWORD, HIDE, MERGE, PROMOTE, Decision
from indexer.notes.host_text import prose
from indexer.notes.layout import INDEX_FILE
from indexer.notes.links import without_links
from indexer.notes.model import short_hash
from indexer.review import message_words
from indexer.review.context import ReviewContext
from indexer.review.missed_words import missed_words
from indexer.review.model import CUE, FIX, Evidence, Proposal
from indexer.review.overlap import covering_topic
from indexer.review.turn_log import LoggedTurn
from indexer.search import lookup
from indexer.sync import losses
from indexer.sync.index_line import line_of, shown, taken_apart
from indexer.sync.standing_rules import is_rules_heading, is_standing_rule
from indexer.text.secrets import mask
from indexer.text.terms import count_terms

PRUNES = (DEMOTE, HIDE, MERGE, DROP_KEYWORD)
_ENOUGH_TURNS, _ENOUGH_DAYS = 30, 7
_REPLAYED = 20
_EXAMPLES = 3
_PASSAGE_QUOTED = 60  # Characters.
_MOST_MEASURED = 60  # Each costs a rendering of the index.
_URGENCY = {FIX: 4, PROMOTE: 3, CUE: 2, MERGE: 1}  # These come first. Other prunes go by evidence and saving.
_MARKUP_TO_SPACES = dict.fromkeys(map(ord, "[]|*—"), " ")


def is_thin(context: ReviewContext) -> bool:
    """Whether too few turns or days are logged to be sure that a topic is unused."""
    return len(context.usage.turns) < _ENOUGH_TURNS or context.usage.days < _ENOUGH_DAYS


def is_spared(context: ReviewContext, topic: str) -> bool:
    """Whether a topic is never pruned, because it is pinned, is the current topic, or holds standing rules."""
    pinned = {context.view.catalog.renames.get(name, name) for name in context.decided.pinned}
    if topic in pinned or topic in context.current_topics or is_rules_heading(topic):
        return True
    if context.view.lineage.parts_of(topic):
        return True  # The decision would pass to the parts that were split off it.
    if any(map(context.must_stay, context.handwritten_lines.get(topic, ()))):
        return True
    lines = [line for block in context.topics[topic].blocks[:20] for line in block.text.split("\n") if line.strip()]
    return 3 * sum(map(is_standing_rule, lines)) >= len(lines)


def restore_detail(loss: losses.Loss) -> str:
    """The `detail` of the proposal to restore lost text."""
    return f"snapshot {loss.id}"


def change_of(context: ReviewContext, action: str, topic: str, detail: str) -> tuple[list[Decision], list[str]]:
    """The decisions that a proposal makes, and the hand-written lines that it retires."""
    if action == FIX:
        return [], _dead_lines_with_hash(context, detail)
    if action == CUE:
        return [], []
    retired_lines = context.handwritten_lines.get(topic, []) if action in (DEMOTE, HIDE, MERGE) else []
    return [Decision(context.usage.now, action, topic, detail, _bare_words(retired_lines))], retired_lines


def _dead_lines_with_hash(context: ReviewContext, line_hash: str) -> list[str]:
    return [line for line in context.dead_lines if short_hash(line) == line_hash]


def _bare_words(lines: list[str]) -> str:
    """The words of index lines, without their links, markup and secrets."""
    text = " ".join(map(without_links, lines)).translate(_MARKUP_TO_SPACES)
    return mask(" ".join(text.split())).removeprefix("- ")


def fingerprint_of(context: ReviewContext, action: str, topic: str, detail: str) -> str:
    """A hash of the text that a proposal is about. It is empty for a fix that is no longer needed."""
    if action == MERGE:
        return context.fingerprint(topic, detail)
    if action != FIX:
        return context.fingerprint(topic)
    is_still_lost = detail in map(restore_detail, losses.open_losses(context.files))
    return short_hash(detail)[:8] if is_still_lost or _dead_lines_with_hash(context, detail) else ""


def propose(context: ReviewContext) -> tuple[list[Proposal], int]:
    """The proposals that are worth making, best first, and the number of candidates that were not measured."""
    if not context.can_change_index:
        return [], 0
    candidates = [*_fixes(context), *_promotions_and_cues(context), *_prunes(context)]
    candidates = [proposal for proposal in candidates if proposal.basis not in context.decided.dismissed]
    candidates.sort(key=lambda proposal: _sort_key(context, proposal, tokens_saved=1))
    measured = candidates[:_MOST_MEASURED]
    for proposal in measured:
        _measure(context, proposal)
    worthwhile = [p for p in measured if p.action not in PRUNES or p.evidence.tokens_saved > 0]
    if not worthwhile:
        return [], 0
    worthwhile.sort(key=lambda proposal: _sort_key(context, proposal, proposal.evidence.tokens_saved))
    return worthwhile, len(candidates) - len(measured)


def _sort_key(context: ReviewContext, proposal: Proposal, tokens_saved: int) -> tuple[int, float, str]:
    evidence = proposal.evidence
    weeks_unused = context.usage.disuse(proposal.topic).days / 7
    disuse = math.log(2 + evidence.misses) * (1 + weeks_unused) / (1 + evidence.used)
    return -_URGENCY.get(proposal.action, 0), -disuse * abs(tokens_saved), proposal.topic


def _proposal(
    context: ReviewContext,
    action: str,
    topic: str,
    why: str,
    detail: str = "",
    examples: list[str] | None = None,
    passage: str = "",
) -> Proposal:
    """A proposal whose saving is not yet measured. Without `examples`, it quotes the messages that hit the topic."""
    usage = context.usage
    proposal_id = short_hash(f"{action}\0{topic}\0{detail}{passage}")[:6]
    fingerprint = fingerprint_of(context, action, topic, detail)
    last_hit = usage.last_hit(topic)
    # What brings a dismissed proposal back. Misses grow by themselves, so they are no part of it.
    if action in (DEMOTE, HIDE, PROMOTE):
        grounds = (last_hit or "")[:10]
    elif action == CUE:
        grounds = str(len(examples or ()))
    else:
        grounds = "0"
    basis = f"{proposal_id}-{short_hash(fingerprint + grounds)[:6]}"

    turns = usage.turns_by_topic[topic]
    if examples is None:
        examples = _quoted(turns[-_REPLAYED:])
    if not examples and action in (DEMOTE, HIDE):  # So that the user sees what the topic is about.
        first_block = context.topics[topic].blocks[0]
        examples = [" ".join(prose(first_block.text).split())[:160]]
    evidence = Evidence(
        misses=usage.misses(topic),
        last_hit=last_hit,
        injected=sum(topic in turn.injected for turn in usage.turns),
        used=len(turns),
        examples=list(dict.fromkeys(examples))[-_EXAMPLES:],
        thin=action in (DEMOTE, HIDE, DROP_KEYWORD) and is_thin(context),
    )
    return Proposal(proposal_id, action, topic, why, detail, fingerprint, basis, evidence, passage)


def _quoted(turns: list[LoggedTurn]) -> list[str]:
    return [" ".join(turn.text.split())[:120] for turn in turns]


def _fixes(context: ReviewContext) -> Iterator[Proposal]:
    """Proposals to restore lost text, and to retire index lines that lead to nothing."""
    for loss in losses.open_losses(context.files):
        why = context.words["why_restore"].format(lines=loss.lines, time=loss.time[:10])
        yield _proposal(context, FIX, loss.path, why, restore_detail(loss), [])
    for line in dict.fromkeys(context.dead_lines):
        if not context.must_stay(line):
            yield _proposal(context, FIX, INDEX_FILE, context.words["why_dead"], short_hash(line), [mask(line)])


def _promotions_and_cues(context: ReviewContext) -> Iterator[Proposal]:
    usage = context.usage
    for topic in context.topics:
        prune = context.decided.pruned.get(topic)
        if prune and prune.action != MERGE and usage.is_hit_since(topic, prune.time):
            last_hit = usage.last_hit(topic) or ""
            yield _proposal(context, PROMOTE, topic, context.words["why_promote"].format(time=last_hit[:10]))
        for number, words, turns in missed_words(context, topic):
            row, listed = context.view.live[number], ", ".join(words)
            start = " ".join(prose(context.view.document(number).text).split())[:_PASSAGE_QUOTED]
            why = context.words["why_cue"].format(words=listed, place=f"{row.path}:{row.start_line}", start=start)
            yield _proposal(context, CUE, topic, why, listed, _quoted(turns), row.id)


def _prunes(context: ReviewContext) -> Iterator[Proposal]:
    """Proposals that shorten the index, at most one for each topic."""
    pruned = context.decided.pruned
    in_index = [topic for topic in context.topics if _is_in_index(context, topic)]
    unpruned = {topic for topic in in_index if topic not in pruned}
    prunable = [topic for topic in in_index if _may_prune(context, topic)]
    merge_targets = {decision.detail for decision in pruned.values() if decision.action == MERGE}
    to_merge: set[str] = set()
    # The least used first, so that of two that cover each other the better known stays.
    for topic in sorted(prunable[::-1], key=lambda topic: len(context.usage.turns_by_topic[topic])):
        if topic not in merge_targets and (overlap := covering_topic(context.view, topic, unpruned - to_merge)):
            to_merge.add(topic)
            merge_targets.add(overlap.topic)
            why = context.words["why_merge"].format(topic=overlap.topic, share=f"{overlap.share:.0%}")
            yield _proposal(context, MERGE, topic, why, overlap.topic, overlap.passages)
    for topic in prunable:
        if topic not in to_merge and (proposal := _prune_for_disuse(context, topic, topic in merge_targets)):
            yield proposal


def _is_in_index(context: ReviewContext, topic: str) -> bool:
    if topic in context.handwritten_lines or line_of(context.listing, context.topics[topic]):
        return True
    return shown(topic) in "\n".join(context.listing)


def _may_prune(context: ReviewContext, topic: str) -> bool:
    """Whether a topic may be pruned. One that already is may go further only if it was demoted, and not hit since."""
    if is_spared(context, topic):
        return False
    prune = context.decided.pruned.get(topic)
    return prune is None or (prune.action == DEMOTE and not context.usage.is_hit_since(topic, prune.time))


def _prune_for_disuse(context: ReviewContext, topic: str, is_merge_target: bool) -> Proposal | None:
    """A proposal to hide or demote an unused topic, or else to drop an unused keyword from its line."""
    usage, settings, words = context.usage, context.settings, context.words
    days, conversations = usage.disuse(topic)
    is_idle = (
        usage.misses(topic) >= settings.demote_misses
        and not is_merge_target  # Its line leads to the merged topic too.
        and not usage.is_in_use(topic, settings.hide_days)
    )
    if is_idle and days >= settings.hide_days and conversations >= settings.hide_conversations:
        return _proposal(context, HIDE, topic, words["why_hide"].format(days=int(days), conversations=conversations))
    if is_idle and topic not in context.decided.pruned:
        return _proposal(context, DEMOTE, topic, words["why_demote"].format(misses=usage.misses(topic)))
    line = line_of(context.listing, context.topics[topic])
    if not line or context.topics[topic].description:
        return None
    aliases = context.decided.aliases.get(topic, ())
    keywords = [word for word in taken_apart(line)[1] if word not in aliases]
    if keyword := message_words.idle_keyword(context, topic, keywords):
        return _proposal(context, DROP_KEYWORD, topic, words["why_drop"].format(word=keyword), keyword)
    return None


def _measure(context: ReviewContext, proposal: Proposal) -> None:
    """Add to a proposal's evidence the tokens that it saves and, for a prune, how past turns would fare after it."""
    if proposal.action == CUE:  # It leaves the index as it is.
        return
    evidence, topic = proposal.evidence, proposal.topic
    decisions, retired_lines = change_of(context, proposal.action, topic, proposal.detail)
    listing, tokens = context.index_after(decisions, retired_lines)
    evidence.tokens_saved = context.tokens - tokens
    if proposal.action not in PRUNES:
        return
    # The topic whose index line leads to this one after the change.
    listed_under = proposal.detail if proposal.action == MERGE else topic
    line = line_of(listing, context.topics[listed_under])
    if not line and listed_under != topic:
        line = " ".join(context.handwritten_lines.get(listed_under, ()))
    words_in_index = without_links(line)
    if not words_in_index and proposal.action == DEMOTE:  # A demoted topic is still listed by name.
        words_in_index = topic
    terms_in_index = count_terms(words_in_index)[0]
    for turn in context.usage.turns_by_topic[topic][-_REPLAYED:]:
        evidence.replayed += 1
        if any(hit.topic in (topic, listed_under) for hit in lookup.search(context.view, turn.text, 5)):
            evidence.still_found += 1
        if not message_words.main_terms(turn.text).isdisjoint(terms_in_index):
            evidence.still_pointed += 1
