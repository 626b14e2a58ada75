"""Review decisions in memidx.toml.

Each is one self-contained line with a key of its own, and the later one wins. So git can merge two clones' decisions
by keeping both sides, and a setting written below them is still a setting.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from indexer.errors import MemidxError

DEMOTE, HIDE, MERGE, PROMOTE = "demote", "hide", "merge", "promote"
PIN, UNPIN, DISMISS = "pin", "unpin", "dismiss"
ALIAS, DROP_KEYWORD = "alias", "drop-keyword"  # Reviews no longer propose these, but users have them stored.
GROUP = "topics"  # Starts the `detail` of a decision on many topics, which `notes/lineage.py` explains.
MUTE, UNMUTE = "mute", "unmute"
_ACTIONS = (DEMOTE, HIDE, MERGE, PROMOTE, DROP_KEYWORD, ALIAS, PIN, UNPIN, DISMISS, MUTE, UNMUTE)


class Mute(NamedTuple):
    """The `topic` and `detail` of a decision to mute, which `recall/muting.py` explains. An unmute repeats both."""

    name: str
    detail: str


class Decision(NamedTuple):
    time: str
    action: str
    topic: str
    detail: str = ""  # The keyword, the alias, the topic merged into, or what was dismissed.
    words: str = ""  # Of a hand-written index line that was retired. They go on leading to the topic.


@dataclass
class Decided:
    """What the decisions add up to, by topic."""

    pruned: dict[str, Decision] = field(default_factory=dict)
    promoted: set[str] = field(default_factory=set)
    pinned: set[str] = field(default_factory=set)
    dropped: dict[str, set[str]] = field(default_factory=dict)
    aliases: dict[str, list[str]] = field(default_factory=dict)
    retired_words: dict[str, list[str]] = field(default_factory=dict)
    dismissed: set[str] = field(default_factory=set)
    muted: set[Mute] = field(default_factory=set)

    def holds(self, decision: Decision) -> bool:
        """Whether a review's decision is in force already."""
        action, topic, detail = decision.action, decision.topic, decision.detail
        if action in (DEMOTE, HIDE, MERGE):
            earlier = self.pruned.get(topic)
            return earlier is not None and (earlier.action, earlier.detail) == (action, detail)
        if action == PROMOTE:
            return topic in self.promoted
        if action == DISMISS:
            return detail in self.dismissed
        if action == ALIAS:
            return detail in self.aliases.get(topic, ())
        return detail in self.dropped.get(topic, ())

    def topics(self) -> set[str]:
        """The topics that are pruned, pinned, merged into, or have changed keywords."""
        merged_into = (decision.detail for decision in self.pruned.values() if decision.action == MERGE)
        return {*self.pruned, *self.pinned, *self.dropped, *self.aliases, *merged_into}


def parse_decisions(table: Any) -> tuple[Decision, ...]:
    """The decisions in the `review` table, oldest first."""
    if not isinstance(table, dict):
        table = {"": None}  # Refused below, like any other value that is no decision.
    decisions = []
    for key, values in sorted(table.items()):
        if not _is_decision(values):
            raise MemidxError(
                f"memidx.toml: the decision review.{key!r} is not valid. It needs a topic and an action, one of "
                f"{', '.join(_ACTIONS)}. Mend or delete that line."
            )
        decisions.append(Decision(key.partition(" ")[0], **values))
    return tuple(decisions)


def _is_decision(values: Any) -> bool:
    if not isinstance(values, dict) or not all(isinstance(value, str) for value in values.values()):
        return False
    allowed = set(Decision._fields) - {"time"}
    return values.get("action") in _ACTIONS and "topic" in values and values.keys() <= allowed


@lru_cache(maxsize=8)
def decided(decisions: tuple[Decision, ...]) -> Decided:
    result = Decided()
    for decision in decisions:
        action, topic = decision.action, decision.topic
        if decision.words:
            result.retired_words.setdefault(topic, []).append(decision.words)
        if action in (DEMOTE, HIDE, MERGE):
            result.pruned[topic] = decision
            result.promoted.discard(topic)
        elif action == PROMOTE:
            result.promoted.add(topic)
            result.pruned.pop(topic, None)
        elif action == PIN:
            result.pruned.pop(topic, None)
            result.pinned.add(topic)
        elif action == UNPIN:
            result.pinned.discard(topic)
        elif action == DROP_KEYWORD:
            result.dropped.setdefault(topic, set()).add(decision.detail)
        elif action == ALIAS:
            result.aliases.setdefault(topic, []).append(decision.detail)
        elif action == MUTE:
            result.muted.add(Mute(topic, decision.detail))
        elif action == UNMUTE:
            result.muted.discard(Mute(topic, decision.detail))
        else:
            result.dismissed.add(decision.detail)
    # A pin also beats a later pruning, which another clone may have made without knowing of the pin.
    result.pruned = {topic: decision for topic, decision in result.pruned.items() if topic not in result.pinned}
    return result
