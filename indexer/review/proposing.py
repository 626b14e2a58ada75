"""Decides what to propose, and measures what each change would save and cost."""

import math
from collections.abc import Iterator
from itertools import filterfalse

from indexer.config.decisions import ALIAS, DEMOTE, DROP_KEYWORD, HIDE, MERGE, PROMOTE, Decision
from indexer.notes.layout import INDEX_FILE
from indexer.notes.links import without_links
from indexer.notes.machine import prose
from indexer.notes.model import short_hash
from indexer.review import message_words
from indexer.review.context import ReviewContext
from indexer.review.model import FIX, Evidence, Proposal
from indexer.review.overlap import covering_topic
from indexer.search import lookup
from indexer.search.query import query_terms
from indexer.sync import losses
from indexer.sync.listing import line_of, shown_name
from indexer.sync.rules import is_rules_heading, is_standing
from indexer.text.secrets import mask
from indexer.text.terms import count_terms

PRUNES = (DEMOTE, HIDE, MERGE, DROP_KEYWORD)
_ENOUGH_TURNS, _ENOUGH_DAYS = 30, 7
_REPLAYED = 20
_EXAMPLES = 3
_MOST_MEASURED = 60  # Each costs a rendering of the index.
_URGENCY = {FIX: 4, PROMOTE: 3, ALIAS: 2, MERGE: 1}  # These come first. Other prunes go by evidence and saving.


def is_thin(context: ReviewContext) -> bool:
    return len(context.usage.turns) < _ENOUGH_TURNS or context.usage.days < _ENOUGH_DAYS


def is_spared(context: ReviewContext, name: str) -> bool:
    """Pinned topics, standing rules and the current topic."""
    pinned = {context.view.catalog.renames.get(topic, topic) for topic in context.decided.pinned}
    if name in pinned or name in context.current or is_rules_heading(name):
        return True
    if any(map(context.must_stay, context.by_hand.get(name, ()))):
        return True
    lines = [line for block in context.topics[name].blocks[:20] for line in block.text.split("\n") if line.strip()]
    return 3 * sum(map(is_standing, lines)) >= len(lines)


def change_of(context: ReviewContext, action: str, topic: str, detail: str) -> tuple[list[Decision], list[str]]:
    """The decisions that a proposal makes, and the hand-written lines that it retires."""
    if action == FIX:
        return [], [line for line in context.by_hand.get(None, ()) if short_hash(line) == detail]
    retired = context.by_hand.get(topic, []) if action in (DEMOTE, HIDE, MERGE) else []
    words = " ".join(" ".join(map(without_links, retired)).translate(dict.fromkeys(map(ord, "[]|*—"), " ")).split())
    return [Decision(context.usage.now, action, topic, detail, mask(words).removeprefix("- "))], retired


def fingerprint_of(context: ReviewContext, action: str, topic: str, detail: str) -> str:
    if action != FIX:
        return context.fingerprint(topic, *[detail] * (action == MERGE))
    stands = detail in [f"snapshot {loss.id}" for loss in losses.open_losses(context.files)]
    return short_hash(detail)[:8] if stands or change_of(context, action, topic, detail)[1] else ""


def propose(context: ReviewContext) -> tuple[list[Proposal], int]:
    """What is worth proposing, best first, and how many more candidates there may be."""
    found = [*_fixes(context), *_returns(context), *_prunes(context)] if context.can_change_index else []
    found = [proposal for proposal in found if proposal.basis not in context.decided.dismissed]
    found.sort(key=lambda proposal: _order(context, proposal, saving=1))
    measured = [_measured(context, proposal) for proposal in found[:_MOST_MEASURED]]
    worthwhile = [p for p in measured if p.action not in PRUNES or p.evidence.tokens_saved > 0]
    worthwhile.sort(key=lambda proposal: _order(context, proposal, proposal.evidence.tokens_saved))
    return worthwhile, len(found) - len(measured) if worthwhile else 0


def _order(context: ReviewContext, proposal: Proposal, saving: int) -> tuple[int, float, str]:
    evidence = proposal.evidence
    disuse = math.log(2 + evidence.misses) * (1 + context.usage.disuse(proposal.topic).days / 7) / (1 + evidence.used)
    return -_URGENCY.get(proposal.action, 0), -disuse * abs(saving), proposal.topic


def _proposal(
    context: ReviewContext, action: str, topic: str, why: str, detail: str = "", examples: list[str] | None = None
) -> Proposal:
    usage = context.usage
    name, fingerprint = short_hash(f"{action}\0{topic}\0{detail}")[:6], fingerprint_of(context, action, topic, detail)
    last_hit, used = usage.last_hit(topic), usage.turns_by_topic[topic]
    # Misses grow by themselves, so they are no change of evidence.
    moved = (last_hit or "")[:10] if action in (DEMOTE, HIDE, PROMOTE) else len(examples or ()) * (action == ALIAS)
    shown = [" ".join(turn.text.split())[:120] for turn in used[-_REPLAYED:]] if examples is None else examples
    if not shown and action in (DEMOTE, HIDE):  # So that the reader sees what it is about.
        shown = [" ".join(prose(context.topics[topic].blocks[0].text).split())[:160]]
    thin = action in (DEMOTE, HIDE, DROP_KEYWORD) and is_thin(context)
    injected = sum(topic in turn.injected for turn in usage.turns)
    evidence = Evidence(
        usage.misses(topic), last_hit, injected, len(used), examples=list(dict.fromkeys(shown))[-_EXAMPLES:], thin=thin
    )
    return Proposal(
        name, action, topic, why, detail, fingerprint, f"{name}-{short_hash(f'{fingerprint}{moved}')[:6]}", evidence
    )


def _fixes(context: ReviewContext) -> Iterator[Proposal]:
    for loss in losses.open_losses(context.files):
        why = context.words["why_restore"].format(lines=loss.lines, time=loss.time[:10])
        yield _proposal(context, FIX, loss.path, why, f"snapshot {loss.id}", [])
    for line in filterfalse(context.must_stay, dict.fromkeys(context.by_hand.get(None, ()))):
        yield _proposal(context, FIX, INDEX_FILE, context.words["why_dead"], short_hash(line), [mask(line)])


def _returns(context: ReviewContext) -> Iterator[Proposal]:
    """What would make a topic easier to find."""
    for name in context.topics:
        pruned, last_hit = context.decided.pruned.get(name), context.usage.last_hit(name) or ""
        if pruned and pruned.action != MERGE and context.usage.is_hit_since(name, pruned.time):
            yield _proposal(context, PROMOTE, name, context.words["why_promote"].format(time=last_hit[:10]))
        if context.usage.turns_by_topic[name] and (alias := message_words.missing_alias(context, name)):
            word, turns = alias
            why = context.words["why_alias"].format(word=word, count=len(turns))
            yield _proposal(context, ALIAS, name, why, word, [" ".join(turn.text.split())[:120] for turn in turns])


def _prunes(context: ReviewContext) -> Iterator[Proposal]:
    usage, settings, words, pruned = context.usage, context.settings, context.words, context.decided.pruned
    index = "\n".join(context.listing)
    shown = [name for name in context.topics if name in context.by_hand or shown_name(name) in index]
    standing = {name for name in shown if name not in pruned}
    merged_into = {decision.detail for decision in pruned.values() if decision.action == MERGE}
    open_to_change = [
        name
        for name in shown
        if not is_spared(context, name)
        and (name not in pruned or (pruned[name].action == DEMOTE and not usage.is_hit_since(name, pruned[name].time)))
    ]
    merging: set[str] = set()
    # The least used first, so that of two that cover each other the better known stays.
    for name in sorted(open_to_change[::-1], key=lambda name: len(usage.turns_by_topic[name])):
        if name not in merged_into and (overlap := covering_topic(context.view, name, standing - merging)):
            merging.add(name)
            merged_into.add(overlap.topic)
            why = words["why_merge"].format(topic=overlap.topic, share=f"{overlap.share:.0%}")
            yield _proposal(context, MERGE, name, why, overlap.topic, overlap.passages)
    for name in (name for name in open_to_change if name not in merging):
        days, conversations = usage.disuse(name)
        # A line that stands for a merged topic too is needed by both.
        is_idle = usage.misses(name) >= settings.demote_misses and name not in merged_into
        is_idle = is_idle and not usage.is_in_use(name, settings.hide_days)
        if is_idle and days >= settings.hide_days and conversations >= settings.hide_conversations:
            yield _proposal(context, HIDE, name, words["why_hide"].format(days=int(days), conversations=conversations))
        elif is_idle and name not in pruned:
            yield _proposal(context, DEMOTE, name, words["why_demote"].format(misses=usage.misses(name)))
        elif line := line_of(context.listing, name):
            listed = [
                word
                for word in line.partition(") — ")[2].split(", ")
                if word not in context.decided.aliases.get(name, ())
            ]
            if word := message_words.idle_keyword(context, name, list(filter(None, listed))):
                yield _proposal(context, DROP_KEYWORD, name, words["why_drop"].format(word=word), word)


def _measured(context: ReviewContext, proposal: Proposal) -> Proposal:
    evidence, topic = proposal.evidence, proposal.topic
    listing, tokens = context.render(*change_of(context, proposal.action, topic, proposal.detail))
    evidence.tokens_saved = context.tokens - tokens
    if proposal.action in PRUNES:
        home = proposal.detail if proposal.action == MERGE else topic
        line = line_of(listing, home) or " ".join(context.by_hand.get(home, ()) if home != topic else ())
        pointing = count_terms(without_links(line) or topic * (proposal.action == DEMOTE))[0]
        for turn in context.usage.turns_by_topic[topic][-_REPLAYED:]:
            evidence.replayed += 1
            evidence.still_found += any(hit.topic in (topic, home) for hit in lookup.search(context.view, turn.text, 5))
            evidence.still_pointed += any(
                term in pointing for term, it in query_terms(turn.text).items() if it.weight == 1
            )
    return proposal
