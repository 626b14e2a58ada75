"""Plays labelled conversations through the public API."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from datasets import Fts5, Record, as_prose

from indexer import Workspace

ROOM_FOR_RANKING = 4000  # Tokens. Enough for three long blocks, so that the order is measured and not the packing.


class Played(NamedTuple):
    turn: Record
    texts: list[str]  # Of the data set's blocks that came back, best first.
    wanted: set[str]
    hits: Sequence[str] = ()
    topic: str | None = None
    tokens: int = 0


def _section(topic: str) -> str:
    """The labels name whole sections, and a huge one is several topics."""
    return topic.partition(" › ")[0]


def topic_name(record: Record) -> str:
    return " ".join((record.get("topic") or record["title"]).split())


class Pool:
    """A data set's blocks as a MEMORY_FULL.md, with a section for each topic."""

    def __init__(self, scratch: Path, blocks: list[Record]) -> None:
        self.blocks = blocks
        self.text_of = {block["id"]: block["text"] for block in blocks}
        topics: dict[str, list[Record]] = {}
        for block in blocks:
            topics.setdefault(topic_name(block), []).append(block)
        self.at_line: list[str] = ["", ""]
        lines = ["# Pool"]
        for name, members in topics.items():
            for block in members:
                own = [f"## {name}"] * (block is members[0])
                own += [f"### {block['title'].rpartition(' > ')[2].strip() or 'Part'}"] * (len(members) > 1)
                own += as_prose(block["text"]).splitlines()
                lines += own
                self.at_line += [block["text"]] * len(own)
        root = Path(tempfile.mkdtemp(dir=scratch))
        (root / "MEMORY_FULL.md").write_text("\n".join(lines), encoding="utf-8")
        self.workspace = Workspace.init(root)

    def play(self, turns: list[Record], replies: bool = True, budget: int = ROOM_FOR_RANKING) -> Iterator[Played]:
        workspace, run = self.workspace, uuid4()
        workspace.set_topic(None)
        for turn in turns:
            session = f"{run}/{turn['conversation']}"
            result = workspace.recall(turn["message"], session, budget)
            hits, topic = result.hits, result.topic
            if replies and turn.get("reply"):
                seen = workspace.observe(turn["reply"], session)
                hits, topic = list(dict.fromkeys(hits + seen.hits)), seen.topic
            texts = list(dict.fromkeys(self.at_line[block.start_line] for block in result.blocks))
            hits, topic = list(dict.fromkeys(map(_section, hits))), topic and _section(topic)
            yield Played(turn, texts, self.wanted(turn), hits, topic, result.tokens)

    def baseline(self, turns: list[Record]) -> Iterator[Played]:
        fts5 = Fts5((block["title"], block["text"]) for block in self.blocks)
        for turn in turns:
            texts = [self.blocks[number]["text"] for number in fts5.run(fts5.expression(turn["message"]))]
            yield Played(turn, texts, self.wanted(turn))

    def wanted(self, turn: Record) -> set[str]:
        return {self.text_of[block] for block in turn["gold"] if block in self.text_of}
