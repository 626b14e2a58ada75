"""Reads a host's SQLite database, which the host may be writing at the time."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from indexer.errors import MemidxError

_MAGIC = b"SQLite format 3\0"

Record = dict[str, Any]


def is_database(path: Path) -> bool:
    if not path.is_file():  # What is read from a pipe is gone.
        return False
    with open(path, "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def tables_in(path: Path) -> set[str]:
    """The names of a database's tables. Any other file has none."""
    if not is_database(path):
        return set()
    with opened(path) as database:
        return {row["name"] for row in rows(database, "SELECT name FROM sqlite_master")}


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    real = path.resolve()
    # Even a reader makes files beside the database. Where it cannot, and there is no log, no writer is at work.
    is_at_rest = not (os.access(real.parent, os.W_OK) or os.path.exists(f"{real}-wal"))
    address = f"{real.as_uri()}?mode=ro{'&immutable=1' if is_at_rest else ''}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            yield database
    except sqlite3.Error as error:
        fix = "Try again, or run the host's `doctor`. It takes SQLite 3.37 or later, and memidx may need an upgrade."
        raise MemidxError(f"{path}: cannot be read ({error}), so nothing was counted. {fix}") from None


def rows(database: sqlite3.Connection, query: str, *values: object) -> list[Record]:
    """All rows at once, as the host cannot empty its log while a query is open."""
    return list(map(dict, database.execute(query, values)))
