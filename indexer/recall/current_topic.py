"""When the turns of a session change its current topic."""

from collections.abc import Callable
from typing import NamedTuple

from indexer.notes.model import BETWEEN_HEADINGS
from indexer.recall import windows
from indexer.recall.state import CountedTurn, Session


class Lead(NamedTuple):
    leader: str | None  # The topic that is to be current from now on.
    has_left: bool  # None of the last turns was about the current topic, which is cleared if there is no leader.


def lead_in(session: Session, turn_count: int, can_be_current: Callable[[str], bool]) -> Lead:
    """What the last `turn_count` turns that were about something say of the current topic."""
    turns = _turns_with_topics(session, can_be_current)
    recent = windows.last_with_hits([topics for topics, _ in turns], turn_count)
    # To go from one part of a split section to the next is to keep to the subject.
    sections = [list(dict.fromkeys(map(_section, topics))) for topics in recent]
    current = _section(session.topic or "")
    may_lapse = bool(session.topic) and session.topic_source != "hand"
    has_left = may_lapse and bool(recent) and not any(current in turn for turn in sections)
    # After a clear switch, most of those turns are enough.
    needed = turn_count // 2 + 1 if has_left else turn_count
    section = _leader(sections, needed)
    hit = {_section(topic) for _, turn in turns[-turn_count:] for topic in turn.sections_hit}
    if section not in hit:
        return Lead(None, has_left)
    part = _leader([[topic for topic in turn if _section(topic) == section] for turn in recent], needed)
    if part is None and section != current:
        part = next(topic for topic in recent[-1] if _section(topic) == section)
    return Lead(part, has_left)


def _section(topic: str) -> str:
    return topic.partition(BETWEEN_HEADINGS)[0]


def _turns_with_topics(session: Session, can_be_current: Callable[[str], bool]) -> list[tuple[list[str], CountedTurn]]:
    """Pairs of the topics that a turn was about and that turn, for each one since the topic was last set."""
    found = []
    firsts = [None] * len(session.turns) + session.firsts
    for turn, first in zip(session.turns, firsts[-len(session.turns) :], strict=True):
        # A turn is about what it hit or, failing that, the first block that it recalled.
        about = turn.sections_hit or filter(None, [first])
        topics = [topic for topic in about if can_be_current(topic)]
        if topics and turn.turn_id > session.topic_since:
            found.append((topics, turn))
    return found


def _leader(turns: windows.Turns, needed: int) -> str | None:
    """The topic of the latest turn that is in at least so many of these turns, and most strongly."""
    if not turns:
        return None
    places = {topic: [turn.index(topic) for turn in turns if topic in turn] for topic in turns[-1]}
    running = [topic for topic in places if len(places[topic]) >= needed]
    return min(running, key=lambda topic: (-len(places[topic]), sum(places[topic])), default=None)
