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
from indexer.notes.branches import UNSET, Scope
from indexer.notes.layout import Layout
from indexer.notes.outline import CONFLICT_STARTS
from indexer.notes.record import FORGOTTEN, MARK, NODES, Record
from indexer.reading import read_optional
from indexer.storage.own_files import common_mode, open_with_mode
from indexer.text.encoding import decode
from indexer.text.size import split_lines

VERSION = 1
_ROUTINE_KEYS = {Record.edited_at.key, Record.reworded_at.key}


class AuditEvent(NamedTuple):
    """One thing that happened to an entry."""

    action: str
    id: str
    why: str = ""  # Ids and field names only.
    after: str = ""  # Its place in the chain, which outlives a line that is deleted by hand.


class Logged(NamedTuple):
    """One line of the log."""

    time: str
    command: str
    branch: str
    agent: str
    event: AuditEvent


def added(record: Record) -> list[AuditEvent]:
    """The events for a new record. A mark is logged as a change to the entry that it is about."""
    if record.type == MARK:
        return [changed(Record.new("", id=record.marked_id), record)._replace(id=record.marked_id)]
    if record.type in NODES:
        action = record.type
    elif record.is_second_hand:
        action = "import"
    else:
        action = "add"
    why = record.text(Record.new_branches) or record.text(Record.merged_branches)
    if record.corrects and not why:
        why = f"corrects {record.corrects}"
    events = [AuditEvent(action, record.id, why, record.text(Record.after))]
    if record.contradicts:
        events.append(changed(Record.new("", id=record.id), record))
    return events


def changed(before: Record, after: Record | None) -> AuditEvent:
    """The event for a rewritten line. `after` is None for a line that was taken out."""
    if after is None:
        return AuditEvent("remove", before.id, "another line has its id")
    if after.status == FORGOTTEN:
        return AuditEvent("forget", after.id)
    if after.struck != before.struck or after.superseded_by != before.superseded_by:
        successor = after.superseded_by.strip(UNSET)
        return AuditEvent("supersede", after.id, f"by {successor}") if successor else AuditEvent("drop", after.id)
    if after.contradicts != before.contradicts:
        rivals = after.text(Record.contradicts).strip(UNSET)
        return AuditEvent("distrust", after.id, f"contradicts {rivals}") if rivals else AuditEvent("trust", after.id)
    if after.recorded_at != before.recorded_at:
        return AuditEvent("add", after.id, "was hand-written", after.text(Record.after))
    keys = {key for key in {*before.fields, *after.fields} - _ROUTINE_KEYS if before.get(key) != after.get(key)}
    if after.content != before.content:
        keys.add("content")
    return AuditEvent("update", after.id, ",".join(sorted(keys)))


def lines_of(scope: Scope, command: str, events: Iterable[AuditEvent]) -> list[str]:
    """The log's lines for one command's events."""
    common = {
        "v": VERSION,
        "time": clock.fine_stamp(),
        "command": command,
        "branch": scope.branch,
        "agent": scope.agent or scope.branch,
    }
    lines = []
    for event in events:
        given = {name: value for name, value in event._asdict().items() if value}
        lines.append(json.dumps({**common, **given}, ensure_ascii=False) + "\n")
    return lines


def append(layout: Layout, lines: list[str]) -> None:
    """Add lines to the log. If an earlier try to add them was cut short, this completes it."""
    data = "".join(lines).encode()
    if not data:
        return
    mode = common_mode(layout.resolve(layout.content_file))
    with open_with_mode(layout.resolve(layout.audit_file), "a+b", mode) as file:
        size = file.seek(0, os.SEEK_END)
        tail_start = file.seek(max(0, size - len(data) - 1))
        tail = file.read()
        if tail_start == 0:  # The start of the file is the start of a line too.
            tail = b"\n" + tail
        file.write(_still_to_write(data, tail))
        file.flush()
        os.fsync(file.fileno())


def _still_to_write(data: bytes, tail: bytes) -> bytes:
    """The part of `data` that a log which ends in `tail` lacks."""
    for line_end in re.finditer(b"\n", tail):
        written = memoryview(tail)[line_end.end() :]
        if data.startswith(written):
            return data[len(written) :]
    return b"\n" + data  # The log ends in the middle of some other line.


def read(layout: Layout, warn: Callable[[str], None]) -> list[Logged]:
    """The whole log, in order of time and without repeats. A git merge keeps neither."""
    return sorted(dict.fromkeys(_lines(layout, warn)), key=lambda logged: logged.time)


def _lines(layout: Layout, warn: Callable[[str], None]) -> Iterator[Logged]:
    text = decode(read_optional(layout.resolve(layout.audit_file)) or b"").text
    for number, line in enumerate(split_lines(text), 1):
        if not line.strip() or line.startswith(CONFLICT_STARTS):
            continue
        place = f"{layout.audit_file}:{number}"
        try:
            yield _parsed(line, place)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            warn(f"{place}: is damaged, and was skipped. Get that line from git, or delete it.")


def _parsed(line: str, place: str) -> Logged:
    saved = json.loads(line)
    if saved.get("v", VERSION) > VERSION:
        raise NewerFormat(place, saved["v"])
    event = AuditEvent(str(saved["action"]), str(saved["id"]), str(saved.get("why", "")), str(saved.get("after", "")))
    time = clock.read_time(saved["time"]) or str(saved["time"])
    return Logged(time, str(saved["command"]), str(saved["branch"]), str(saved["agent"]), event)


def bridged(names: Iterable[str], is_present: Callable[[str], bool], earlier: dict[str, str]) -> list[str]:
    """These ids, with that of each entry that has gone replaced by what it followed. `earlier` has that, by id."""
    found = []
    pending = list(names)
    seen = set()
    while pending:
        name = pending.pop(0)
        if name in seen:
            continue
        seen.add(name)
        if not is_present(name) and earlier.get(name):
            pending += earlier[name].split(",")
        else:
            found.append(name)
    return found
