"""The bookkeeping of turns: hits, misses and the current topic."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from indexer import clock
from indexer.config.decisions import MERGE
from indexer.notes.model import is_bare_date, short_hash
from indexer.recall import windows
from indexer.recall.current_topic import lead_in
from indexer.recall.results import CurrentTopic
from indexer.recall.state import CountedTurn
from indexer.recall.store import TurnStore
from indexer.recall.summary import source_exists, summary_of
from indexer.recall.topic_file import LONGEST_NAME, one_line
from indexer.search.view import View

T = TypeVar("T", int, str)
_SOURCES_KEPT = 30


class Ledger:
    """One session's state beside the shared state, brought up to date with the files. Only `save` writes."""

    def __init__(self, store: TurnStore, view: View, key: str | None) -> None:
        """Load the session with this key. None is the one that spoke last."""
        self.store, self.view = store, view
        self.shared = store.shared()
        self.key = self.shared.session if key is None else key
        self.session = store.session(self.key)
        self._on_file = store.topic()
        self.names_what_is_gone = False  # Whether the saved state names a topic or quotes a block that has gone.
        self._follow_topic_file()
        self._follow_notes()

    @property
    def current(self) -> CurrentTopic:
        return CurrentTopic(self.session.topic, self.session.summary)

    @property
    def own_topic(self) -> str | None:
        """The current topic, unless it is only the last session's and this one is speaking of something else."""
        session = self.session
        latest = windows.last_with_hits(session.hits, 1)
        if session.topic_source == "inherited" and latest and session.topic not in latest[0]:
            return None
        return session.topic

    def _follow_topic_file(self) -> None:
        shared, session, on_file = self.shared, self.session, self._on_file
        if on_file != CurrentTopic(shared.current_topic, shared.topic_summary):
            self.set_by_hand(on_file)
        elif not session.turns and not session.topic_source:
            is_by_hand = on_file.topic is not None and on_file.topic == shared.set_by_hand["topic"]
            self._take(on_file, "hand" if is_by_hand else "inherited")
        elif session.hand_serial != shared.set_by_hand["serial"]:
            self._take(CurrentTopic(shared.set_by_hand["topic"], shared.set_by_hand["summary"]), "hand")

    def set_by_hand(self, current: CurrentTopic) -> None:
        serial = self.shared.set_by_hand["serial"] + 1
        self.shared.set_by_hand = {"serial": serial, "topic": current.topic, "summary": current.summary}
        self._take(current, "hand")

    def _take(self, current: CurrentTopic, source: str) -> None:
        session = self.session
        session.topic, session.summary, session.topic_source = current.topic, current.summary, source
        session.hand_serial = self.shared.set_by_hand["serial"]
        if source == "hand":
            session.topic_since = session.turns[-1].turn_id if session.turns else 0

    def _follow_notes(self) -> None:
        """Move the counts of a renamed topic, and drop all trace of one that was deleted, excluded or made private."""
        topics, renames = self.view.by_topic, self.view.catalog.renames
        for turn in (*self.session.turns, *self.shared.turns):
            # A hit on a heading that many notes share says nothing of which was meant.
            heirs = (now for now in map(self.view.present_names, turn.sections_hit) if len(now) == 1)
            turn.sections_hit = list(dict.fromkeys(topic for (topic,) in heirs))
        counts = self.shared.miss_count
        if list(counts) != list(topics):
            self.names_what_is_gone = not counts.keys() <= topics.keys()
            heirs_of = self._heirs_among(counts)
            carried = _carried(counts, heirs_of, min)
            self.shared.miss_count = {topic: carried.get(topic, 0) for topic in topics}
            self.shared.last_hit = _carried(self.shared.last_hit, heirs_of, max)
            self.shared.hit_gap = _carried(self.shared.hit_gap, heirs_of, max)
        session = self.session
        if session.topic in renames:
            session.topic = renames[session.topic]
        elif session.topic and len(named := self.view.topics_called(session.topic)) == 1:
            session.topic = named[0]
        elif session.topic and session.topic not in self.view.by_topic and session.topic_source != "hand":
            self._take(CurrentTopic(), "led")
        if self._has_lost_its_source(session.summary):
            session.summary = self.summarise(session.topic or "")
            session.topic = session.topic if session.topic in topics else None
        if self._has_lost_its_source(self.shared.set_by_hand["summary"]):
            self.shared.set_by_hand.update(topic=session.topic, summary=session.summary)

    def _heirs_among(self, counted: Collection[str]) -> Callable[[str], list[str]]:
        """For a name, the topics that take over its counts. `counted` are the topics that have had counts so far."""

        def heirs_of(name: str) -> list[str]:
            split_off = self.view.lineage.heirs.get(name, set())
            # A part that is added to a section long after that was split starts afresh.
            is_just_split = not any(heir in counted for heir in split_off)
            return [*self.view.present_names(name), *(split_off if is_just_split else ())]

        return heirs_of

    def _has_lost_its_source(self, summary: str) -> bool:
        source = self.shared.summary_sources.get(short_hash(summary)) if summary else None
        if source is None or source_exists(self.view, source):
            return False
        self.names_what_is_gone = True
        return True

    def summarise(self, topic: str) -> str:
        """A sentence of the topic. Its source is noted, so that the sentence goes when that does."""
        summary, source = summary_of(self.view, topic)
        sources = {key: block for key, block in self.shared.summary_sources.items() if key != short_hash(summary)}
        self.shared.summary_sources = dict([*sources.items(), (short_hash(summary), source)][-_SOURCES_KEPT:])
        return summary

    def begin_turn(self, hits: list[str], first: str | None) -> None:
        """Count a new turn with these hits. `first` is the topic that was ranked first."""
        shared, session = self.shared, self.session
        shared.last_turn_id = max([shared.last_turn_id, *(turn.turn_id for turn in session.turns)]) + 1
        session.turns = [*session.turns, CountedTurn(shared.last_turn_id, clock.stamp(), [])][-max(windows.WINDOWS) :]
        session.firsts = [*session.firsts, first][-len(session.turns) :]
        session.awaits_reply = True
        shared.counting_since = shared.counting_since or clock.stamp()
        shared.miss_count = {topic: count + 1 for topic, count in shared.miss_count.items()}
        self.add_hits(hits)

    def note_use(self, topics: list[str]) -> list[str]:
        """Count topics as used, in no session's turn. Returns those that exist."""
        topics = [topic for topic in topics if topic in self.view.by_topic]
        self.shared.miss_count.update(dict.fromkeys(topics, 0))
        self._note_hits(topics, clock.stamp())
        return topics

    def add_hits(self, hits: list[str]) -> None:
        """Count these topics as hit, and add them to the session's latest turn if it has had one."""
        hits = self.note_use(hits)
        if self.session.turns:
            turn = self.session.turns[-1]
            turn.sections_hit = list(dict.fromkeys([*turn.sections_hit, *hits]))
            self._follow_lead()

    def count_past_turn(self, time: str, hits: set[str]) -> None:
        """Count a replayed turn, oldest first. A turn from before a topic's last hit is no miss for it."""
        shared = self.shared
        shared.counting_since = min(time, shared.counting_since or time)
        for topic, count in shared.miss_count.items():
            if shared.last_hit.get(topic, "") <= time:
                shared.miss_count[topic] = 0 if topic in hits else count + 1
        self._note_hits(sorted(hits), time)

    def _note_hits(self, hits: list[str], time: str) -> None:
        """Keep each topic's last hit and the gap before it, so that one used once a month is known to be in use."""
        for topic in hits:
            before = self.shared.last_hit.get(topic, time)
            if before[:10] < time[:10]:
                self.shared.hit_gap[topic] = round((clock.seconds(time[:10]) - clock.seconds(before[:10])) / 86400)
            self.shared.last_hit[topic] = max(before, time)

    @property
    def low_priority(self) -> set[str]:
        """Demoted and hidden topics, until they are hit again."""
        pruned = self.view.decided(self.store.layout.settings.review).pruned
        return {
            name
            for name, decision in pruned.items()
            if decision.action != MERGE and self.shared.last_hit.get(name, "") < decision.time
        }

    def _follow_lead(self) -> None:
        """Make the topic that has led the last few turns the current one, or drop one that they have left."""
        session = self.session
        leader, has_left = lead_in(session, self.store.layout.settings.topic_turns, self._can_be_current)
        if leader and leader == session.topic and session.topic_source == "inherited":
            session.topic_source = "led"
        elif leader and leader != session.topic:
            self._take(CurrentTopic(leader, self.summarise(leader)), "led")
            if self.shared.set_by_hand["topic"] == self._on_file.topic:
                self.shared.set_by_hand.update(topic=None, summary="")
        elif has_left:
            self._take(CurrentTopic(), "led")

    def _can_be_current(self, topic: str) -> bool:
        return topic in self.view.by_topic and not is_bare_date(topic)

    def save(self) -> bool:
        """Write the session, the shared state and the topic file. Returns whether the topic file changed."""
        if self.view.catalog.is_behind:  # Topics that were only edited look gone, and must not lose their counts.
            return False
        shared, session, before = self.shared, self.session, self._on_file
        current = CurrentTopic(one_line(session.topic or "", LONGEST_NAME) or None, session.summary)
        if current != before:
            sources = {self.view.live[number].path for number in self.view.by_topic.get(session.topic or "", ())}
            is_quoted = short_hash(current.summary) in shared.summary_sources
            if is_quoted and self.store.would_publish(sources):
                current, session.summary = CurrentTopic(current.topic), ""
            self._on_file = self.store.save_topic(current, sorted(sources))
        shared.current_topic, shared.topic_summary = self._on_file.topic, self._on_file.summary
        shared.session = self.key
        shared.turns = [replace(turn) for turn in session.turns]
        shared.last_updated = clock.stamp()
        self.store.save_session(self.key, session)
        self.store.save_shared(shared)
        return self._on_file != before


def _carried(by_topic: dict[str, T], heirs_of: Callable[[str], list[str]], best: Callable[[T, T], T]) -> dict[str, T]:
    """Values under their topics' present names. Of several for one topic, the best is kept."""
    carried: dict[str, T] = {}
    for name, value in by_topic.items():
        for topic in heirs_of(name):
            carried[topic] = best(value, carried.get(topic, value))
    return carried
