"""Reads the public data sets. docs/benchmarks.md credits them and describes the folder."""

import json
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from indexer.search.query import query_terms
from indexer.text.terms import count_terms

Record = dict[str, Any]


def records(data: Path, name: str, kind: str) -> list[Record]:
    with open(data / name / f"{kind}.jsonl", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def as_prose(text: str) -> str:
    """So that a line of the data is not read as a heading, a fence or a rule."""
    return re.sub(r"(?m)^[ \t]*(?=[#<]|```|~~~|---|===)", r"\\", text)


@contextmanager
def scratch_home() -> Iterator[Path]:
    """A folder for workspaces, with the user's own folders pointed into it."""
    with tempfile.TemporaryDirectory(prefix="memidx-bench-") as scratch:
        os.environ.update({f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("CACHE", "STATE", "CONFIG")})
        yield Path(scratch)


class Fts5:
    """The baseline: SQLite's BM25, in memory, on memidx's tokens. A row's number is its place in `blocks`."""

    def __init__(self, blocks: Iterable[tuple[str, str]]) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute(
            """CREATE VIRTUAL TABLE blocks USING fts5(heading, body, tokenize="ascii tokenchars '-_./:@+#'")"""
        )
        rows = ((number, *map(self._tokens, block)) for number, block in enumerate(blocks))
        self.db.executemany("INSERT INTO blocks(rowid, heading, body) VALUES (?, ?, ?)", rows)
        self.db.commit()

    @staticmethod
    def _tokens(text: str) -> str:
        return " ".join(count_terms(text)[0].elements())

    @staticmethod
    def expression(query: str) -> str:
        return " OR ".join(f'"{term}"' for term in query_terms(query)) or '""'

    def run(self, expression: str, limit: int = 5) -> list[int]:
        found = self.db.execute(
            "SELECT rowid FROM blocks WHERE blocks MATCH ? ORDER BY rank LIMIT ?", (expression, limit)
        )
        return [number for (number,) in found]
