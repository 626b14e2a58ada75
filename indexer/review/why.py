"""The `why` command: what recent turns added and for what reason, from the turn log.

The log remembers notes that have since been made private, excluded or forgotten. So every path, topic and word is
checked against the notes as they are now, and a turn that touched such a note is shown without its message.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from indexer.call import Call, read_only
from indexer.entries.reader import EntryReader, reader_of
from indexer.errors import MemidxError
from indexer.host_rows import ROWS
from indexer.notes.record import FORGOTTEN, MAIN
from indexer.recall.muting import muted_blocks
from indexer.recall.recording import turn_store_of
from indexer.recall.reporting import cue_mark
from indexer.recall.store import TurnStore, session_key
from indexer.review.mutes import note_path
from indexer.review.turn_log import LoggedEvent, logged_events
from indexer.search.view import View

PASSAGE, HELD = "passage", "held"
_SHORTEST_KEY = 4


@dataclass
class AddedBlock:
    id: str | None  # None if the block has been edited since.
    topic: str
    path: str | None
    start_line: int | None
    end_line: int | None
    form: str
    chance: float | None
    reason: str
    words: list[str]  # Those of the message that matched.
    tokens: int | None
    muted: bool  # Whether it is muted now, whatever it was in that turn.
    used: bool = False  # The reply drew on its topic, or the agent read that.
    cues: list[str] = field(default_factory=list)  # Those that the message matched, if the block still has them.


@dataclass
class ReadNote:
    topics: list[str]
    path: str | None
    first_line: int | None
    last_line: int | None


@dataclass
class ChangedEntry:
    id: str
    content: str  # As it reads now.
    path: str
    start_line: int
    end_line: int


@dataclass
class ExplainedTurn:
    time: str
    host: str | None
    message: str = ""  # Empty if it was not logged, or is withheld.
    counted: bool = True  # False for a prompt that was no turn, such as small talk.
    silence: str | None = None
    tokens: int = 0
    added: list[AddedBlock] = field(default_factory=list)
    withheld: int = 0  # Things that were added, read or changed, and are now private, excluded or gone.
    drew_on: list[str] | None = None  # The topics of the reply. None if no reply was logged.
    read: list[ReadNote] = field(default_factory=list)
    asked: str | None = None  # "add" or "correct", if the agent was asked to.
    stored: list[ChangedEntry] = field(default_factory=list)  # What the hook itself made of the message.
    struck: list[ChangedEntry] = field(default_factory=list)  # What that corrected.


@dataclass
class Why:
    logging: bool  # Whether the turn log is on.
    session: str | None = None  # The session's key. Its name is never stored.
    turns: list[ExplainedTurn] = field(default_factory=list)
    tokens: int = 0
    unused: dict[str, int] = field(default_factory=dict)  # Topics never used in these turns, and how often added.


@read_only
def explain(call: Call, session: str | None, whole_session: bool) -> Why:
    """An account of the last turn, or of all turns of the last or a named session."""
    store = turn_store_of(call)
    view = call.view()
    if not store.layout.settings.turn_log:
        return Why(logging=False)
    logged = _events_by_turn(store)
    if not logged:
        return Why(logging=True)
    if session is None:
        key = logged[-1][0]["session"]
    else:
        key = _session_key_for(session, {events[0]["session"] for events in logged}, view)
    shown = [events for events in logged if events[0]["session"] == key]
    if session is None and not whole_session:
        shown = shown[-1:]
    turn_reader = _TurnReader(reader_of(call))
    turns = [turn_reader.turn(events) for events in shown]
    return Why(logging=True, session=key, turns=turns, tokens=sum(turn.tokens for turn in turns), unused=_unused(turns))


def _events_by_turn(store: TurnStore) -> list[list[LoggedEvent]]:
    """The logged events of each turn, oldest turn first. Each list starts with the prompt's event."""
    turns: list[list[LoggedEvent]] = []
    by_id: dict[tuple[str, object], list[LoggedEvent]] = {}
    for event in logged_events(store):
        turn_id = event["session"], event.get("turn_id")
        if event["event"] == "skipped":
            turns.append([event])
        elif event["event"] == "message":
            by_id[turn_id] = [event]
            turns.append(by_id[turn_id])
        elif turn_id in by_id:
            by_id[turn_id].append(event)
    return sorted(turns, key=lambda events: events[0]["ts"])


def _session_key_for(session: str, keys: set[str], view: View) -> str:
    """The key of the session that the user means: by its name in `recall`, a host's id for it, or its key's start."""
    scope = view.scope
    # The hook puts the host before the id, and the branch and namespace as far as its environment names them.
    hook_scopes = {scope.branch, f"{scope.branch}\t{scope.namespace}"}
    if scope.branch == MAIN:
        hook_scopes |= {"", f"\t{scope.namespace}"}
    ids = (session, f"{session}/")  # After the slash comes a sub-agent's id, if there is one.
    names = [session, *map("/".join, product(ROWS, sorted(hook_scopes), ids))]
    candidates = [session_key(scope.apart + name) for name in names]
    found = [key for key in candidates if key in keys]
    if not found and len(session) >= _SHORTEST_KEY:
        found = [key for key in keys if key.startswith(session.lower())]
        if len(found) > 1:
            raise MemidxError(f"{session!r} is the start of several sessions' keys. Give more of it.")
    if not found:
        raise MemidxError(
            "No session of that name is in the turn log. Give the host's session id or the name that `recall` had, "
            "or no name for the last one."
        )
    return found[0]


def _unused(turns: list[ExplainedTurn]) -> dict[str, int]:
    """How often each topic was added that no turn used. Only turns whose reply was seen can show that."""
    used = {topic for turn in turns for topic in _topics_used(turn)}
    counts: Counter[str] = Counter()
    for turn in turns:
        if turn.drew_on is not None:
            added_topics = {added.topic for added in turn.added if added.form != HELD and not added.muted}
            counts.update(sorted(added_topics - used))
    return dict(counts.most_common())


def _topics_used(turn: ExplainedTurn) -> set[str]:
    return {*(turn.drew_on or ()), *(topic for read in turn.read for topic in read.topics)}


class _TurnReader:
    """Turns logged events into what may be shown of them today."""

    def __init__(self, entries: EntryReader) -> None:
        layout, view = entries.layout, entries.view
        self.entries = entries
        self.root = layout.root
        self.view = view
        self.muted = muted_blocks(view, layout.settings.review)
        self.topics = {row.topic for row in view.live.values()}

    def turn(self, events: list[LoggedEvent]) -> ExplainedTurn:
        prompt = events[0]
        turn = ExplainedTurn(prompt["ts"], prompt.get("host") or None, silence=prompt.get("silence"))
        if prompt["event"] == "skipped":
            turn.counted = False
            return turn
        turn.tokens = sum(event.get("tokens", 0) for event in events)
        turn.asked = next((event["asked"] for event in events if "asked" in event), None)
        items = [item for event in events for item in event.get("added", ())]
        described_ids = {item["id"] for item in items}
        # Old lines have no `added`, and what `forget` takes out of that stays in `injected`.
        for block_id, topic in prompt.get("injected", ()):
            if block_id not in described_ids:
                items.append({"id": block_id, "topic": topic})
        turn.added = [added for item in items if (added := self._added(item))]
        reads = [self._read(event) for event in events if event["event"] == "read"]
        for read in reads:
            if read and read not in turn.read:
                turn.read.append(read)
        turn.withheld = len(items) - len(turn.added) + reads.count(None)
        for event in events:
            if event["event"] == "learned":
                self._add_changes(turn, event)
        replies = [event for event in events if event["event"] == "reply"]
        if replies:
            turn.drew_on = self._present_topics([topic for reply in replies for topic in reply.get("hits", ())])
        for added in turn.added:
            added.used = added.topic in _topics_used(turn)
        hit_what_is_gone = any(not self._present_topics([topic]) for event in events for topic in event.get("hits", ()))
        if not turn.withheld and not hit_what_is_gone and all(added.path for added in turn.added):
            turn.message = prompt.get("text", "")
        return turn

    def _add_changes(self, turn: ExplainedTurn, event: LoggedEvent) -> None:
        """Give a turn the entry that its message stored and the one that it struck out, or count them as withheld."""
        for entry_id in filter(None, (event["stored"], event["struck"])):
            entry = self.entries.find(entry_id)
            if entry is None or entry.number not in self.view.seen or entry.record.status == FORGOTTEN:
                turn.withheld += 1
                continue
            row = entry.row
            changed = ChangedEntry(entry.id, entry.record.content, row.path, row.start_line, row.end_line)
            if entry_id == event["stored"]:
                turn.stored.append(changed)
            elif not entry.record.holds:  # It holds again once the correction is undone.
                turn.struck.append(changed)

    def _present_topics(self, topics: list[str]) -> list[str]:
        """Logged topics under their present names, without those that are gone or private."""
        renames = self.view.catalog.renames
        renamed = (now for then in topics for now in self.view.present_names(then) or [renames.get(then, then)])
        return [topic for topic in dict.fromkeys(renamed) if topic in self.topics]

    def _added(self, item: dict[str, Any]) -> AddedBlock | None:
        """A logged passage as it may be shown, or None if it has to be withheld."""
        form = item.get("form", PASSAGE)
        chance = item.get("chance")
        tokens = item.get("tokens")
        number = self.view.by_id.get(item["id"])
        if number is not None:
            row = self.view.live[number]
            return AddedBlock(
                id=row.id,
                topic=row.topic,
                path=row.path,
                start_line=row.start_line,
                end_line=row.end_line,
                form=form,
                chance=chance,
                reason=item.get("reason", ""),
                words=item.get("words", []),
                tokens=tokens,
                muted=number in self.muted,
                cues=self._cues(number, item.get("cues", [])),
            )
        path = item.get("path")
        topics = self._present_topics([item["topic"]])
        if item["id"] in self.entries.versions or not topics or (path and path not in self.view.by_path):
            return None
        # The block has been edited. Its reason and words are left out, as the edit may have removed those very words.
        numbers = self.view.by_topic.get(topics[0], [])
        return AddedBlock(
            id=None,
            topic=topics[0],
            path=path,
            start_line=None,
            end_line=None,
            form=form,
            chance=chance,
            reason="",
            words=[],
            tokens=tokens,
            muted=bool(numbers) and self.muted.issuperset(numbers),
        )

    def _cues(self, number: int, marks: list[int]) -> list[str]:
        by_mark = {cue_mark(cue): cue for cue in self.view.document(number).cues.splitlines()} if marks else {}
        return [by_mark[mark] for mark in marks if mark in by_mark]

    def _read(self, event: LoggedEvent) -> ReadNote | None:
        """A logged read as it may be shown, or None if it has to be withheld."""
        topics = self._present_topics(event.get("hits", []))
        if not event.get("path"):
            return ReadNote(topics, None, None, None) if topics else None
        path = note_path(self.root, event["path"])
        if path not in self.view.by_path:
            return None
        return ReadNote(topics, path, event.get("first_line"), event.get("last_line"))
