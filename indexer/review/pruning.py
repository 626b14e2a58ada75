"""Proposals that shorten the index: for unused topics, alone or as a group, and those that repeat another."""

from collections import defaultdict
from collections.abc import Iterator

from indexer import clock
from indexer.config.decisions import DEMOTE, HIDE, MERGE
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import short_hash
from indexer.review.checks.repeats import Repeats
from indexer.review.context import ReviewContext
from indexer.review.model import Evidence, Proposal
from indexer.review.topic_proposals import is_spared, is_thin, proposal_about
from indexer.review.turn_log import days_between
from indexer.sync.index_line import line_of

_FEWEST_IN_A_GROUP = 6
_OFTEN, _OFTEN_SINCE_A_HIT = 5, 3  # Turns.
_NAMED = 12
_ELSEWHERE = "*"


def has_a_line(context: ReviewContext, topic: str) -> bool:
    return topic in context.handwritten_lines or bool(line_of(context.listing, context.topics[topic]))


def prunes(context: ReviewContext, repeats: Repeats) -> Iterator[Proposal]:
    """At most one proposal for each topic."""
    merges = list(_merges(context, repeats))
    yield from merges
    # The line of a topic that another is merged into leads to both.
    taken = {name for merge in merges for name in (merge.topic, merge.detail)}
    taken.update(decision.detail for decision in context.decided.pruned.values() if decision.action == MERGE)
    by_action: dict[str, list[Proposal]] = defaultdict(list)
    for topic in context.topics:
        if topic not in taken and (proposal := _for_disuse(context, topic)):
            by_action[proposal.action].append(proposal)
    for singles in by_action.values():
        yield from _grouped(context, [single for single in singles if single.basis not in context.decided.dismissed])


def _merges(context: ReviewContext, repeats: Repeats) -> Iterator[Proposal]:
    pruned = context.decided.pruned
    targets = {decision.detail for decision in pruned.values() if decision.action == MERGE}
    merged: set[str] = set()
    # The least used first, so that of two that repeat each other the better known stays.
    for topic in sorted(list(context.topics)[::-1], key=lambda topic: len(context.usage.turns_by_topic[topic])):
        cover = repeats.covering_topic(topic)
        if not cover or cover.topic not in context.topics or topic in targets or cover.topic in {*merged, *pruned}:
            continue
        if has_a_line(context, topic) and has_a_line(context, cover.topic) and not is_spared(context, topic):
            merged.add(topic)
            targets.add(cover.topic)
            why = context.words["why_merge"].format(topic=cover.topic)
            yield proposal_about(context, MERGE, topic, why, cover.topic, cover.passages)


def is_unused(context: ReviewContext, topic: str) -> bool:
    """Whether nothing speaks for a topic: no hits, no messages that came near it, no recalls and no recent note."""
    usage, settings = context.usage, context.settings
    if usage.misses(topic) < settings.demote_misses or usage.is_in_use(topic, settings.hide_days):
        return False
    last_hit = usage.last_hit(topic) or ""
    if usage.days >= settings.review_days and days_between(last_hit, usage.now) < settings.review_days:
        return False
    recalls = usage.recalled_in[topic]
    if len(recalls) >= _OFTEN or sum(turn.time > last_hit for turn in recalls) >= _OFTEN_SINCE_A_HIT:
        return False
    if any(miss.turn.time > last_hit for miss in context.near_misses.get(topic, ())):
        return False
    recently = clock.stamp(clock.now() - settings.hide_days * 86400)[:10]
    return context.topics[topic].note.date < recently


def _for_disuse(context: ReviewContext, topic: str) -> Proposal | None:
    """A proposal to hide or demote a topic. One that is demoted may go further, unless it was hit since."""
    usage, settings, words = context.usage, context.settings, context.words
    prune = context.decided.pruned.get(topic)
    if prune and (prune.action != DEMOTE or usage.is_hit_since(topic, prune.time)):
        return None
    if not is_unused(context, topic) or is_spared(context, topic):
        return None
    days, conversations = usage.disuse(topic)
    if days >= settings.hide_days and conversations >= settings.hide_conversations:
        why = words["why_hide"].format(days=int(days), conversations=conversations)
        return proposal_about(context, HIDE, topic, why)
    if prune:
        return None
    return proposal_about(context, DEMOTE, topic, words["why_demote"].format(misses=usage.misses(topic)))


def _grouped(context: ReviewContext, singles: list[Proposal]) -> Iterator[Proposal]:
    """Proposals of one action, with one for all those of a place that has many, and one for the rest if they are."""
    by_place = defaultdict(list)
    for single in singles:
        is_written = single.topic in context.handwritten_lines
        by_place[INDEX_FILE if is_written else context.topics[single.topic].place].append(single)
    rest = []
    for place, members in by_place.items():
        if len(members) >= _FEWEST_IN_A_GROUP:
            yield _group(context, place, members)
        else:
            rest += members
    if len(rest) >= _FEWEST_IN_A_GROUP:
        yield _group(context, _ELSEWHERE, rest)
    else:
        yield from rest


def _group(context: ReviewContext, place: str, members: list[Proposal]) -> Proposal:
    words, action = context.words, members[0].action
    topics = [member.topic for member in members]
    kind = {"": "group_dated", INDEX_FILE: "group_written", _ELSEWHERE: "group_other"}.get(place, "group_place")
    last_day = max(context.topics[topic].note.date for topic in topics)
    label = words[kind].format(count=len(topics), place=place, day=last_day)
    misses = min(member.evidence.misses for member in members)
    days = min(int(context.usage.disuse(topic).days) for topic in topics)
    why = words[f"why_{action}_group"].format(days=days, misses=misses)
    named = ", ".join(topic[:60] for topic in topics[:_NAMED]) + (", …" if len(topics) > _NAMED else "")
    evidence = Evidence(
        misses=misses,
        last_hit=max(member.evidence.last_hit or "" for member in members) or None,
        injected=sum(member.evidence.injected for member in members),
        used=sum(member.evidence.used for member in members),
        examples=[named],
        thin=is_thin(context),
    )
    proposal_id = short_hash(f"{action}\0\0{place}")[:6]
    fingerprint = short_hash("\0".join(topics))[:8]
    # A group grows week by week, so a dismissed one comes back only when it has about doubled.
    basis = f"{proposal_id}-{len(topics).bit_length()}"
    return Proposal(proposal_id, action, label, why, "", fingerprint, basis, evidence, topics=topics)
