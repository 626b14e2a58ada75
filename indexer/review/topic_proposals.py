"""What all proposals about topics share: how one is made, what it changes, and whether it still holds."""

import re

from indexer.config.decisions import DEMOTE, HIDE, MERGE, MUTE, PROMOTE, Decision
from indexer.notes.host_text import prose
from indexer.notes.lineage import group_detail
from indexer.notes.links import without_links
from indexer.notes.model import short_hash
from indexer.review.context import ReviewContext
from indexer.review.model import CUE, FIX, Evidence, Proposal
from indexer.review.turn_log import LoggedTurn
from indexer.sync import losses
from indexer.sync.standing_rules import is_rules_heading, is_standing_rule
from indexer.text.secrets import mask

PRUNES = (DEMOTE, HIDE, MERGE)
EXAMPLES = 3
_ENOUGH_TURNS, _ENOUGH_DAYS = 30, 7
# Such notes are obeyed without being asked for, so they get no hits.
_OF_RULES = re.compile(
    r"(?:(?i:\b(?:rules|guidelines|conventions))|\b(?:AGENTS|CLAUDE)\.md|[规規][则則范範]|守[则則])$"
)
_MARKUP_TO_SPACES = dict.fromkeys(map(ord, "[]|*—"), " ")


def is_thin(context: ReviewContext) -> bool:
    """Whether too few turns or days are logged to be sure that a topic is unused."""
    return len(context.usage.turns) < _ENOUGH_TURNS or context.usage.days < _ENOUGH_DAYS


def is_spared(context: ReviewContext, topic: str) -> bool:
    """Whether a topic is never pruned, because it is pinned, is the current topic, or holds standing rules."""
    pinned = {context.view.catalog.renames.get(name, name) for name in context.decided.pinned}
    if topic in pinned or topic in context.current_topics or is_rules_heading(topic):
        return True
    if _OF_RULES.search(topic) or _OF_RULES.search(context.topics[topic].note.path):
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


def change_of(context: ReviewContext, proposal: Proposal) -> tuple[list[Decision], list[str]]:
    """The decisions about the index that a proposal makes, and the hand-written lines that it retires."""
    action, now = proposal.action, context.usage.now
    if action == FIX:
        return [], _dead_lines_with_hash(context, proposal.detail)
    if action in (CUE, MUTE):
        return [], []
    topics = proposal.topics or [proposal.topic]
    written = {topic: context.handwritten_lines.get(topic, []) if action in PRUNES else [] for topic in topics}
    if not proposal.topics:
        decisions = [Decision(now, action, proposal.topic, proposal.detail, _bare_words(written[proposal.topic]))]
    else:
        # A hand-written line has a decision of its own, which keeps its words.
        decisions = [Decision(now, action, topic, "", _bare_words(lines)) for topic, lines in written.items() if lines]
        # An interrupted apply may have recorded them already.
        open_topics = (topic for topic in topics if not _is_pruned(context, topic, action))
        if others := [topic for topic in open_topics if not written[topic]]:
            decisions.append(Decision(now, action, proposal.topic, group_detail(others)))
    return decisions, [line for lines in written.values() for line in lines]


def _is_pruned(context: ReviewContext, topic: str, action: str) -> bool:
    prune = context.decided.pruned.get(topic)
    return prune is not None and prune.action == action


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


def proposal_about(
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
    if action in (DEMOTE, HIDE) or (action == PROMOTE and topic in context.decided.pruned):
        grounds = (last_hit or "")[:10]
    elif action == CUE:
        grounds = str(len(examples or ()))
    else:
        grounds = "0"
    basis = f"{proposal_id}-{short_hash(fingerprint + grounds)[:6]}"

    turns = usage.turns_by_topic[topic]
    if examples is None:
        examples = quoted(turns[-4 * EXAMPLES :])
    if not examples and action in (DEMOTE, HIDE):  # So that the user sees what the topic is about.
        first_block = context.topics[topic].blocks[0]
        examples = [" ".join(without_links(prose(first_block.text)).split())[:160]]
    evidence = Evidence(
        misses=usage.misses(topic),
        last_hit=last_hit,
        injected=sum(topic in turn.injected for turn in usage.recalled_in[topic]),
        used=len(turns),
        examples=list(dict.fromkeys(examples))[-EXAMPLES:],
        thin=action in (DEMOTE, HIDE) and is_thin(context),
    )
    return Proposal(proposal_id, action, topic, why, detail, fingerprint, basis, evidence, passage)


def quoted(turns: list[LoggedTurn]) -> list[str]:
    return [" ".join(turn.text.split())[:120] for turn in turns]
