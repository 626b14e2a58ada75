"""The topics that the index must list, and what reviews have decided about them."""

import posixpath
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from indexer.config.decisions import GROUP, MERGE, Decision, decided
from indexer.notes import links
from indexer.notes.instruction_files import is_instruction_file
from indexer.notes.layout import INDEX_FILE, Layout, is_content_file
from indexer.notes.lineage import Lineage
from indexer.notes.model import CONTENT_KINDS, POINTER, WRITTEN, Block, Note, unshared_blocks
from indexer.search.view import loose_name
from indexer.text.secrets import mask

PINNED, ASKED_FOR, CURATED, DAILY, BY_HOST = range(5)  # The order in which topics get a line of their own.


@dataclass(eq=False)
class Topic:
    name: str
    note: Note  # The first that has it, which its line links to.
    blocks: list[Block] = field(default_factory=list)
    paths: set[str] = field(default_factory=set)
    rank: int = BY_HOST
    pruned: str = ""  # The action of the decision that took its line away.
    had_written_line: bool = False
    is_in_group: bool = False  # It was pruned with all else that was unused in its place.
    added: list[str] = field(default_factory=list)  # Aliases, and the names of topics merged into it.
    dropped: set[str] = field(default_factory=set)

    @property
    def place(self) -> str:
        """The content file, or a folder with its slash, or nothing for all dated notes."""
        if self.note.date:
            return ""
        return self.note.path if is_content_file(self.note.path) else f"{posixpath.dirname(self.note.path) or '.'}/"

    @property
    def description(self) -> str:
        return self.note.description if self.name == self.note.name else ""


def listed_topics(layout: Layout, notes: dict[str, Note]) -> list[Topic]:
    """The topics that no hand-written line points to, in the order of the index.

    Those of a file that the host loads itself need no line.
    """
    topics: dict[str, Topic] = {}
    in_file: dict[str, set[tuple[str, str]]] = defaultdict(set)
    unshared = unshared_blocks(notes.values())
    for note in _in_index_order(layout, notes.values()):
        if note.path == INDEX_FILE or is_instruction_file(note.path) or mask(note.path) != note.path:
            continue
        for block in note.blocks:
            if block.kind not in CONTENT_KINDS or (note.path, block.start_line) in unshared:
                continue
            if block.topic not in topics:
                topics[block.topic] = Topic(block.topic, note)
            topic = topics[block.topic]
            topic.blocks.append(block)
            topic.paths.add(note.path)
            if block.kind == WRITTEN:
                topic.rank = DAILY if topic.note.date else CURATED
            in_file[note.path].add((block.former, block.topic))
    by_hand = _pointed_to(notes[INDEX_FILE], in_file) if INDEX_FILE in notes else set()
    listed = [topic for topic in topics.values() if topic.name not in by_hand]
    if layout.settings.review:
        _take_up(layout.settings.review, listed, notes.values())
    return listed


def _in_index_order(layout: Layout, notes: Collection[Note]) -> list[Note]:
    """The content file, then topic notes by path, then daily notes from the newest."""
    undated = [note for note in notes if not note.date]
    undated.sort(key=lambda note: (note.path != layout.content_file, note.path))
    daily = [note for note in notes if note.date]
    daily.sort(key=lambda note: (note.date, note.path), reverse=True)
    return undated + daily


def _pointed_to(index: Note, in_file: dict[str, set[tuple[str, str]]]) -> set[str | None]:
    """The topics that the hand-written lines of MEMORY.md lead to."""
    targets = [block.target for block in index.blocks if block.kind == POINTER]
    if not targets:
        return set()
    lineage = Lineage((*pair, "") for pairs in in_file.values() for pair in pairs)
    by_loose_name = {loose_name(name): name for name in (*sorted(lineage.heirs), *sorted(lineage.origins))}

    def called(name: str) -> list[str]:
        return lineage.present(name) or lineage.present(by_loose_name.get(loose_name(name), ""))

    return set(map(links.Follower(lambda path: in_file.get(path, ()), called).follow, targets))


def _take_up(decisions: tuple[Decision, ...], topics: list[Topic], notes: Collection[Note]) -> None:
    """Mark the topics with the decisions that are in force."""
    blocks = ((block, note.path) for note in notes for block in note.blocks if block.kind in CONTENT_KINDS)
    lineage = Lineage((block.former, block.topic, path) for block, path in blocks)
    in_force = decided(lineage.carried(decisions))
    # A merge lapses when the topic that was to stand for both has no line, as when two clones merged opposite ways.
    with_lines = lineage.origins.keys() - in_force.pruned.keys()
    joined: dict[str, list[str]] = defaultdict(list)
    for name, prune in in_force.pruned.items():
        if prune.action == MERGE and name in lineage.origins:
            joined[prune.detail].append(name)
    for topic in topics:
        name, decision = topic.name, in_force.pruned.get(topic.name)
        if decision and (decision.action != MERGE or decision.detail in with_lines):
            topic.pruned, topic.had_written_line = decision.action, name in in_force.retired_words
            topic.is_in_group = decision.detail == GROUP
        if name in in_force.pinned:
            topic.rank = PINNED
        elif name in in_force.promoted:
            topic.rank = ASKED_FOR
        topic.added = list(dict.fromkeys([*in_force.aliases.get(name, ()), *joined.get(name, ())]))
        topic.dropped = in_force.dropped.get(name, set())
