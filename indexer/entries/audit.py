"""The log of changes to entries and branches. It is tracked, only ever appended to, and merged by keeping both sides.

It holds ids and no text, not even a reason: nothing in it could be taken back when an entry is forgotten.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from indexer import clock
from indexer.errors import NewerFormat
from indexer.notes.branches import Scope
from indexer.notes.layout import Layout
from indexer.notes.outline import CONFLICT_STARTS
from indexer.notes.record import FORGOTTEN, MARK, NODES, Record
from indexer.reading import read_optional
from indexer.storage.own_files import common_mode, opened
from indexer.text.encoding import decode
from indexer.text.size import split_lines

VERSION = 1
_ROUTINE_FIELDS = {"edited", "reworded"}


class Event(NamedTuple):
    action: str
    id: str
    why: str = ""  # Ids and field names only.
    after: str = ""  # Its place in the chain, which outlives a line that is deleted by hand.


class Logged(NamedTuple):
    time: str
    command: str
    branch: str
    agent: str
    event: Event


def added(record: Record) -> list[Event]:
    if record.type == MARK:
        return [changed(Record("", {"id": record.get("of")}), record)._replace(id=record.get("of"))]
    action = record.type if record.type in NODES else "import" if record.get("from") else "add"
    why = record.get("into") or record.get("of") or (record.get("corrects") and f"corrects {record.get('corrects')}")
    distrust = [changed(Record("", {"id": record.id}), record)] if record.get("untrusted") else []
    return [Event(action, record.id, why, record.get("after")), *distrust]


def changed(before: Record, after: Record | None) -> Event:
    if after is None:
        return Event("remove", before.id, "another line has its id")
    fields = {name for name in {*before.fields, *after.fields} - _ROUTINE_FIELDS if before.get(name) != after.get(name)}
    if after.status == FORGOTTEN:
        return Event("forget", after.id)
    if after.struck != before.struck or "superseded_by" in fields:
        successor = after.get("superseded_by").strip("-")
        return Event("supersede", after.id, f"by {successor}") if successor else Event("drop", after.id)
    if "untrusted" in fields:
        rivals = after.get("untrusted").strip("-")
        return Event("distrust", after.id, f"contradicts {rivals}") if rivals else Event("trust", after.id)
    if "at" in fields:
        return Event("add", after.id, "was hand-written", after.get("after"))
    return Event("update", after.id, ",".join(sorted({*fields, *["content"] * (before.content != after.content)})))


def lines_of(scope: Scope, command: str, events: Iterable[Event]) -> list[str]:
    who = {"command": command, "branch": scope.branch, "agent": scope.agent or scope.branch}
    start = {"v": VERSION, "time": clock.fine_stamp(), **who}
    fields = ({name: value for name, value in event._asdict().items() if value} for event in events)
    return [json.dumps({**start, **own}, ensure_ascii=False) + "\n" for own in fields]


def append(layout: Layout, lines: list[str]) -> None:
    """If an earlier try was cut short, this completes it."""
    if data := "".join(lines).encode():
        mode = common_mode(layout.resolve(layout.content_file))
        with opened(layout.resolve(layout.audit_file), "a+b", mode) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - len(data) - 1))
            tail = b"\n" * (file.tell() == 0) + file.read()
            starts = (found.end() for found in re.finditer(b"\n", tail))
            begun = next(
                (start for start in starts if data.startswith(memoryview(tail)[start:])),
                None,
            )
            file.write(b"\n" + data if begun is None else data[len(tail) - begun :])
            file.flush()
            os.fsync(file.fileno())


def read(layout: Layout, warn: Callable[[str], None]) -> list[Logged]:
    """In order of time, which a merge does not keep."""
    return sorted(dict.fromkeys(_lines(layout, warn)), key=lambda logged: logged.time)


def _lines(layout: Layout, warn: Callable[[str], None]) -> Iterator[Logged]:
    text = decode(read_optional(layout.resolve(layout.audit_file)) or b"").text
    for number, line in enumerate(split_lines(text), 1):
        if line.strip() and not line.startswith(CONFLICT_STARTS):
            try:
                saved = json.loads(line)
                if saved.get("v", VERSION) > VERSION:
                    raise NewerFormat(f"{layout.audit_file}:{number}", saved["v"])
                event = Event(
                    str(saved["action"]), str(saved["id"]), str(saved.get("why", "")), str(saved.get("after", ""))
                )
                yield Logged(
                    clock.read_time(saved["time"]) or str(saved["time"]),
                    str(saved["command"]),
                    str(saved["branch"]),
                    str(saved["agent"]),
                    event,
                )
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                warn(
                    f"{layout.audit_file}:{number}: is damaged, and was skipped. Get that line from git, or delete it."
                )


def bridged(names: Iterable[str], is_present: Callable[[str], bool], earlier: dict[str, str]) -> list[str]:
    """Each name, or for an entry that has gone, what came before it. `earlier` has that, by id."""
    found, pending, seen = [], list(names), set()
    while pending:
        name = pending.pop(0)
        if name not in seen:
            seen.add(name)
            if not is_present(name) and earlier.get(name):
                pending += earlier[name].split(",")
            else:
                found.append(name)
    return found
