"""Review decisions in memidx.toml.

Each is one self-contained line with a key of its own, and the later one wins. So git can merge two clones' decisions
by keeping both sides, and a setting written below them is still a setting.
"""

import json
import os
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from indexer.errors import MemidxError

DEMOTE, HIDE, MERGE, PROMOTE = "demote", "hide", "merge", "promote"
DROP_KEYWORD, ALIAS, PIN, UNPIN, DISMISS = "drop-keyword", "alias", "pin", "unpin", "dismiss"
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

    def line(self, order: int, comment: str) -> str:
        values = ", ".join(
            f"{name} = {json.dumps(value, ensure_ascii=False)}"
            for name, value in self._asdict().items()
            if value and name != "time"
        )
        return f'review."{self.time} {order:02}{os.urandom(2).hex()}" = {{ {values} }}' + (
            f"  # {comment}" if comment else ""
        )


@dataclass
class Decided:
    """What the decisions add up to, by topic."""

    pruned: dict[str, Decision] = field(default_factory=dict)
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
            return topic in self.pruned and self.pruned[topic][1:4] == (action, topic, detail)
        if action == PROMOTE:
            return topic not in self.pruned
        if action == DISMISS:
            return detail in self.dismissed
        return detail in (self.aliases if action == ALIAS else self.dropped).get(topic, ())

    def topics(self) -> set[str]:
        merged_into = (decision.detail for decision in self.pruned.values() if decision.action == MERGE)
        return {*self.pruned, *self.pinned, *self.dropped, *self.aliases, *merged_into}


def parse_decisions(table: Any) -> tuple[Decision, ...]:
    decisions = []
    for key, values in sorted(table.items()) if isinstance(table, dict) else [("", {})]:
        is_valid = isinstance(values, dict) and all(isinstance(value, str) for value in values.values())
        if (
            not is_valid
            or values.get("action") not in _ACTIONS
            or not {"topic"} <= values.keys() <= {*Decision._fields[1:]}
        ):
            raise MemidxError(
                f"memidx.toml: the decision review.{key!r} is not valid. It needs a topic and an action, one of "
                f"{', '.join(_ACTIONS)}. Mend or delete that line."
            )
        decisions.append(Decision(key.partition(" ")[0], **values))
    return tuple(decisions)


@lru_cache(maxsize=8)
def decided(decisions: tuple[Decision, ...]) -> Decided:
    result = Decided()
    for decision in decisions:
        action, topic = decision.action, decision.topic
        if decision.words:
            result.retired_words.setdefault(topic, []).append(decision.words)
        if action in (DEMOTE, HIDE, MERGE):
            result.pruned[topic] = decision
        elif action in (PROMOTE, PIN):
            result.pruned.pop(topic, None)
            result.pinned.update([topic] * (action == PIN))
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
    # Also where another clone pruned what this one pinned.
    result.pruned = {topic: decision for topic, decision in result.pruned.items() if topic not in result.pinned}
    return result
