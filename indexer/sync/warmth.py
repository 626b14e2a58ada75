"""How lately each hand-written line of MEMORY.md was added or used, as far as this machine knows."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from indexer import clock
from indexer.config.decisions import decided
from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE
from indexer.notes.links import Follower, pointer_target
from indexer.notes.model import Note, find_date
from indexer.recall.store import TurnStore
from indexer.sync.moving import line_identity
from indexer.text.encoding import decode
from indexer.text.size import split_lines
from indexer.workspace_files import WorkspaceFiles

_FRESH_DAYS = 3
_COLD_DAYS = 30


class Warmth:
    """Times are stamps, and empty where nothing is known. They decide only what moves, never whether something must."""

    def __init__(self, files: WorkspaceFiles, notes: Mapping[str, Note]) -> None:
        self._files, self._notes = files, notes
        self._follower = Follower(self._topics_in, lambda name: [name] if name in self._last_hits else [])
        self._now = clock.stamp()
        self._fresh_from = clock.stamp(clock.now() - _FRESH_DAYS * 86400)
        self._cold_before = clock.stamp(clock.now() - _COLD_DAYS * 86400)

    @cached_property
    def _first_seen(self) -> dict[str, str]:
        """For each line of a snapshot, when it first was in one. Those of the oldest may be of any age."""
        history, seen = self._files.history, dict[str, str]()
        for number, snapshot in enumerate(one for one in history.journal.snapshots if one.path == INDEX_FILE):
            with suppress(MemidxError):  # A damaged copy makes its lines look newer, and no more.
                for line in split_lines(decode(history.fetch(snapshot.copy) or b"").text):
                    seen.setdefault(line_identity(line), snapshot.time if number else "")
        return seen

    @cached_property
    def _last_hits(self) -> dict[str, str]:
        """By topic. A pinned one counts as hit just now."""
        layout = self._files.layout
        hits = TurnStore(layout, lambda _: None).shared().last_hit
        return hits | dict.fromkeys(decided(layout.settings.review).pinned, self._now)

    @cached_property
    def _in_content_file(self) -> set[str]:
        note = self._notes.get(self._files.layout.content_file)
        return {line_identity(line) for block in (note.blocks if note else ()) for line in block.text.split("\n")}

    def is_stored(self, line: str) -> bool:
        """Whether the content file has a line too."""
        return line_identity(line) in self._in_content_file

    def added(self, line: str) -> str:
        return self._first_seen.get(line_identity(line), self._now if self._first_seen else "")

    def just_added(self, line: str) -> str:
        """When a line was added, if that was in the last few days."""
        added = self.added(line)
        return added if added >= self._fresh_from else ""

    def of_pointer(self, line: str) -> str:
        """The later of when an index line was added and when its topic was last hit."""
        topic = self._follower.follow(pointer_target(line))
        return max(self.added(line), self._last_hits.get(topic or "", ""))

    def _topics_in(self, path: str) -> set[tuple[str, str]]:
        note = self._notes.get(path)
        return {(block.former, block.topic) for block in note.blocks} if note else set()

    def of_topic(self, topic: str, lines: list[str]) -> str:
        """When a section was last added to or hit. One that only tells of days long past is colder than any other."""
        touched = max([self._last_hits.get(topic, ""), *map(self.added, lines)])
        if touched >= self._cold_before:
            return touched
        days = [day for day in map(find_date, lines) if day]
        if find_date(topic) or 2 * len(days) > len(lines):
            return min(self._now, max([find_date(topic), *days]))
        return self._cold_before
