"""Works out which of today's topics a stored name or decision stands for.

In version 0.1 every H2 was a topic, and a section still changes its topic when it grows huge or its note gains a
title. Decisions and counts are never rewritten for that, so clones and older versions go on sharing them.

A decision on a group has a label for its `topic`, and the hashes of its topics' names in its `detail`. So it never
covers a topic that came later, and names none that may be made private.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from indexer import clock
from indexer.config.decisions import DEMOTE, DISMISS, GROUP, HIDE, MERGE, MUTE, PIN, PROMOTE, UNMUTE, Decision
from indexer.notes.model import BETWEEN_HEADINGS, find_date, short_hash

_MILDEST_FIRST = (DEMOTE, MERGE, HIDE)
_day_of = lru_cache(maxsize=4096)(find_date)


def group_detail(topics: Iterable[str]) -> str:
    """The `detail` of a decision on these topics."""
    return " ".join([GROUP, *sorted(map(_key, topics))])


def _key(name: str) -> str:
    return short_hash(name)[:8]


def _is_on_a_group(decision: Decision) -> bool:
    return decision.action in (DEMOTE, HIDE) and decision.detail.startswith(f"{GROUP} ")


class Lineage:
    def __init__(self, blocks: Iterable[tuple[str, str, str]]) -> None:
        """Take each block's former name, which is empty if that is its topic's, its topic and its path."""
        self.origins: dict[str, set[str]] = {}  # By topic, the names that its text has gone by.
        self.heirs: dict[str, set[str]] = {}  # By former name, the other topics that have its text.
        self._paths: dict[tuple[str, str], list[str]] = {}
        for former, topic, path in set(blocks):
            self.origins.setdefault(topic, set()).add(former or topic)
            if former:
                self.heirs.setdefault(former, set()).add(topic)
            self._paths.setdefault((former or topic, topic), []).append(path)

    def parts_of(self, topic: str) -> set[str]:
        """The topics that were split off one because it grew huge."""
        return {heir for heir in self.heirs.get(topic, ()) if heir.startswith(topic + BETWEEN_HEADINGS)}

    def _heirs_of(self, decision: Decision) -> list[str]:
        """The other topics that a decision was about. A later note that merely has the same heading is none."""
        name = decision.topic
        heirs = self.parts_of(name) if name in self.origins else self.heirs.get(name, ())
        return sorted(heir for heir in heirs if min(map(_earliest_time, self._paths[name, heir])) <= decision.time)

    def present(self, name: str) -> list[str]:
        """The topic of this name if there is one, and else its heirs."""
        return [name] if name in self.origins else sorted(self.heirs.get(name, ()))

    def carried(self, decisions: tuple[Decision, ...]) -> tuple[Decision, ...]:
        """The decisions, made for the heirs too. A topic is pruned only if all that it is made of was."""
        if any(map(_is_on_a_group, decisions)):
            decisions = tuple(self._one_by_one(decisions))
        return tuple(self._carry(decisions)) if self.heirs else decisions

    def _one_by_one(self, decisions: tuple[Decision, ...]) -> Iterator[Decision]:
        """The decisions, with each group's made for its topics. One that a later daily note takes up has left it."""
        paths: dict[str, set[str]] = {}
        for (former, topic), found in self._paths.items():
            paths.setdefault(former, set()).update(found)
            paths.setdefault(topic, set()).update(found)
        names = {_key(name): name for name in sorted(paths)}
        for decision in decisions:
            if not _is_on_a_group(decision):
                yield decision
                continue
            for name in filter(None, map(names.get, decision.detail.split()[1:])):
                if max(map(_day_of, paths[name])) < decision.time[:10]:
                    yield Decision(decision.time, decision.action, name, GROUP)

    def _carry(self, decisions: tuple[Decision, ...]) -> Iterator[Decision]:
        pruned: dict[str, Decision] = {}
        for decision in map(self._with_present_target, decisions):
            name, heirs = decision.topic, self._heirs_of(decision)
            if decision.action in (MUTE, UNMUTE, DISMISS):  # Those find their own text.
                yield decision
                continue
            if name in self.origins or not heirs:
                yield decision
            if decision.action in (PROMOTE, PIN):
                pruned.pop(name, None)
            elif decision.action in _MILDEST_FIRST:
                pruned[name] = decision
            for heir in heirs:
                if decision.action not in _MILDEST_FIRST:
                    yield decision._replace(topic=heir)
                else:
                    yield _inherited_prune(
                        decision, heir, [pruned.get(origin) for origin in sorted(self.origins[heir])]
                    )

    def _with_present_target(self, decision: Decision) -> Decision:
        targets = self.present(decision.detail) if decision.action == MERGE else []
        return decision._replace(detail=targets[0]) if targets else decision


def _earliest_time(path: str) -> str:
    """When a note can first have been written, in any time zone. Empty if its name has no date."""
    day = _day_of(path)
    return clock.stamp(clock.seconds(day) - 86400) if day else ""


def _inherited_prune(latest: Decision, heir: str, of_origins: list[Decision | None]) -> Decision:
    prunes = [prune for prune in of_origins if prune and (prune.action, prune.detail) != (MERGE, heir)]
    if len(prunes) < len(of_origins):
        return Decision(latest.time, DISMISS, heir, words=latest.words)  # It does nothing but keep the words.
    mildest = min(prunes, key=lambda prune: _MILDEST_FIRST.index(prune.action))
    return mildest._replace(time=latest.time, topic=heir, words=latest.words)
