"""Proposals that follow from how recall has fared: a line for what is used, cues for what it missed, and mutes."""

from collections.abc import Iterator

from indexer.config.decisions import MERGE, MUTE, PROMOTE
from indexer.notes.host_text import prose
from indexer.notes.statements import statements
from indexer.recall.muting import muted_blocks
from indexer.review.context import ReviewContext
from indexer.review.missed_words import missed_words
from indexer.review.model import CUE, Proposal
from indexer.review.pruning import has_a_line
from indexer.review.topic_proposals import is_spared, proposal_about, quoted

_PASSAGE_QUOTED = 60  # Characters.
_HITS_FOR_A_LINE, _DAYS_FOR_A_LINE = 5, 2
_ADDED_IN_VAIN = 5  # Turns.


def steering(context: ReviewContext) -> Iterator[Proposal]:
    muted = muted_blocks(context.view, context.settings.review)
    for topic in context.topics:
        if why := _why_promote(context, topic):
            yield proposal_about(context, PROMOTE, topic, why)
        if any(number not in muted for number in context.view.by_topic[topic]):
            yield from _cues(context, topic)
            yield from _mute(context, topic)


def _why_promote(context: ReviewContext, topic: str) -> str:
    usage = context.usage
    if prune := context.decided.pruned.get(topic):
        if prune.action == MERGE or not usage.is_hit_since(topic, prune.time):
            return ""
        return context.words["why_promote"].format(time=(usage.last_hit(topic) or "")[:10])
    turns = usage.turns_by_topic[topic]
    is_much_used = len(turns) >= _HITS_FOR_A_LINE and len({turn.time[:10] for turn in turns}) >= _DAYS_FOR_A_LINE
    if is_much_used and topic not in context.decided.promoted and not has_a_line(context, topic):
        return context.words["why_line"].format(count=len(turns))
    return ""


def _cues(context: ReviewContext, topic: str) -> Iterator[Proposal]:
    for number, words, turns in missed_words(context, topic):
        row, listed = context.view.live[number], ", ".join(words)
        start = " ".join(prose(context.view.document(number).text).split())[:_PASSAGE_QUOTED]
        phrase = "why_cue" if any(topic in turn.hits.get("read", ()) for turn in turns) else "why_cue_near"
        why = context.words[phrase].format(words=listed, place=f"{row.path}:{row.start_line}", start=start)
        yield proposal_about(context, CUE, topic, why, listed, quoted(turns), row.id)


def _was_quoted(context: ReviewContext, topic: str) -> bool:
    """Whether a reply was most like one of a topic's passages, or like another note's with one of its sentences."""
    view = context.view
    quoted_ids = {turn.quoted_block for turn in context.usage.recalled_in[topic]}
    quoted_blocks = {view.by_id[name] for name in quoted_ids if name in view.by_id}
    if not quoted_blocks.isdisjoint(view.by_topic[topic]):
        return True
    own = "\n".join(block.text for block in context.topics[topic].blocks) if quoted_blocks else ""
    return any(one.text in own for number in quoted_blocks for one in statements(view.document(number).text))


def _mute(context: ReviewContext, topic: str) -> Iterator[Proposal]:
    """A topic that is often added and never used. A rule is obeyed without being quoted, so it never counts."""
    usage = context.usage
    if any(topic in turn.hits.get(kind, ()) for turn in usage.turns_by_topic[topic] for kind in ("reply", "read")):
        return
    if _was_quoted(context, topic):
        return
    # Where no reply was logged, a message that was clearly about it is all there is to go by.
    if any("reply" not in turn.hits for turn in usage.turns_by_topic[topic]):
        return
    added = [turn for turn in usage.recalled_in[topic] if topic in turn.injected]
    # A reply can follow a note without quoting it, so a message that was clearly about it counts for half.
    in_vain = sum(0.5 if topic in turn.topics else 1 for turn in added)
    if in_vain >= _ADDED_IN_VAIN and not is_spared(context, topic):
        why = context.words["why_mute"].format(count=len(added))
        yield proposal_about(context, MUTE, topic, why, examples=quoted(added))
