"""The formats in which entries leave and arrive: our own export, and Agent Brain's stores."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from indexer import clock
from indexer.entries import gate
from indexer.entries.model import CLASSES, CONFIDENCES, UNCERTAIN, VERIFIED
from indexer.entries.reader import EntryReader
from indexer.entries.uses import Use, stated_confidence
from indexer.errors import MemidxError, NewerFormat
from indexer.notes.layout import NOTE_SUFFIXES
from indexer.notes.model import short_hash
from indexer.notes.record import FORGOTTEN, NODES, SUPERSEDED, TIME_FIELDS, Record
from indexer.reading import read_stream
from indexer.text.encoding import decode
from indexer.text.secrets import mask

FORMAT, VERSION = "memidx", 1
_AGENT_BRAIN_VERSION = 4
# Agent Brain's name for each field that it has too.
_SHARED = {
    "type": "type",
    "source": "source",
    "confidence": "confidence",
    "context": "context",
    "source_url": "url",
    "created": "at",
    "superseded_by": "superseded_by",
}
_LARGEST = 256 << 20
_SQLITE = b"SQLite format 3\0"
_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


class Incoming(NamedTuple):
    record: Record
    topic: str
    use: Use


def export(reader: EntryReader, before: dict[str, list[str]]) -> dict[str, Any]:
    """In the shape of Agent Brain's export. What that has no place for is under `fields`.

    It has every branch. `before` is the chain, which leads past entries that were deleted by hand.
    """
    standing = (reader.as_written(number) for number in reader.view.records if number not in reader.view.outranked)
    stored = [one._replace(record=one.record.changed(after=",".join(before.get(one.id, ())))) for one in standing]
    stored.sort(key=lambda one: (one.record.get("at"), one.id))
    uses = reader.uses.of([one.id for one in stored])
    return {
        "format": FORMAT,
        "version": VERSION,
        "entries": [_exported(one.record, one.row.topic, uses.get(one.id, Use())) for one in stored],
    }


def _exported(record: Record, topic: str, use: Use) -> dict[str, Any]:
    return {
        "id": record.id,
        "content": record.content * (record.status != FORGOTTEN),
        **{name: record.get(field) or None for name, field in _SHARED.items()},
        "type": record.type,
        "source": record.get("source") or "user",
        "confidence": stated_confidence(record),
        "tags": record.items("tags"),
        "status": record.status,
        "topic": topic,
        "access_count": use.accesses,
        "success_count": use.successes,
        "last_accessed": clock.fine_stamp(use.last) if use.last else None,
        "faded": use.faded,
        "fields": {
            name: value for name, value in record.fields.items() if name not in ("id", "tags", *_SHARED.values())
        },
    }


def text_to_import(path: Path, data: bytes) -> str:
    """A wrong guess at the encoding would be stored for good."""
    decoded = decode(data)
    if decoded.doubt:
        raise MemidxError(f"{path}: {decoded.doubt}, so nothing was imported. Save it as UTF-8.")
    return decoded.text


def read_store(path: Path) -> tuple[list[Incoming], bool]:
    """Also says whether it is our own export. Of a folder, its memory.db or else its memory.json."""
    if path.suffix.lower() in NOTE_SUFFIXES:
        raise MemidxError(f"{path}: is a note. Say whose it is with --from NAME, or copy your own into the workspace.")
    if path.is_dir():
        names = [name for name in ("memory.db", "memory.json") if (path / name).exists()]
        if not names:
            raise MemidxError(f"{path}: holds neither memory.db nor memory.json. Name the file to import.")
        path = path / names[0]
    data = read_stream(path, _LARGEST)
    items, is_ours = (_of_database(path), False) if data.startswith(_SQLITE) else _of_json(path, data)
    found = []
    for number, item in enumerate(items, 1):
        try:
            found.append(_incoming(_lower_keys(item), is_ours))
        except MemidxError as error:
            raise MemidxError(f"{path}: entry {number}: {error} Nothing was imported.") from None
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise MemidxError(
                f"{path}: entry {number} has no content, or a field of the wrong kind. Nothing was imported. Mend that "
                "entry."
            ) from None
    wordings: dict[str, str] = {}
    for place, one in enumerate(found):  # A line that was copied by hand, to write another entry, has the same id.
        if wordings.setdefault(one.record.id, one.record.content) != one.record.content:
            found[place] = one._replace(record=one.record.changed(id=short_hash(one.record.id + one.record.content)))
    if not is_ours:
        reasons = {record.get("corrects"): record.get("reason") for record, _, _ in found if record.get("corrects")}
        found = [one._replace(record=one.record.changed(reason=reasons.get(one.record.id, ""))) for one in found]
    return found, is_ours


def _of_json(path: Path, data: bytes) -> tuple[list[Any], bool]:
    try:
        store = json.loads(text_to_import(path, data))
    except (ValueError, RecursionError) as error:
        cause = f"line {error.lineno}: {error.msg}" if isinstance(error, json.JSONDecodeError) else "too deep"
        raise MemidxError(
            f"{path}: is neither SQLite nor whole JSON ({cause}). Nothing was imported. Export it again."
        ) from None
    store = _lower_keys(store) if isinstance(store, dict) else {}
    if not isinstance(store.get("entries"), list):
        raise MemidxError(
            f"{path}: has no list of entries. Give a memory.db, a memory.json, or the output of `export`."
        )
    is_ours, version = str(store.get("format")).lower() == FORMAT, store.get("version")
    if isinstance(version, int) and version > (VERSION if is_ours else _AGENT_BRAIN_VERSION):
        raise NewerFormat(path, version)
    return store["entries"], is_ours


def _of_database(path: Path) -> list[Any]:
    try:
        # Where it lies, since its latest rows may still be in the log beside it.
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute("SELECT * FROM entries")]
    except sqlite3.Error as error:
        raise MemidxError(
            f"{path}: cannot be read as Agent Brain's memory.db ({error}). Nothing was imported."
        ) from None


def _lower_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {name.lower(): value for name, value in record.items()}


def _time(name: str, written: object) -> str:
    time = clock.read_time(str(written or ""))
    if written and not time:
        raise MemidxError(f"its `{name}` is no date, or could be two. Write it year first, like 2026-12-25.")
    return time


def _count(name: str, written: Any) -> int:
    try:
        return min(max(0, int(written or 0)), 1 << 31)
    except (TypeError, ValueError, OverflowError):
        raise MemidxError(f"its `{name}` is no number. Mend that field.") from None


def _id(written: object) -> str:
    name = str(written).lower()
    return name if _ID.fullmatch(name) and mask(str(written)) == str(written) else short_hash(name)


def _incoming(item: dict[str, Any], is_ours: bool) -> Incoming:
    content = gate.clean(item["content"])
    fields = {field: gate.clean(str(item.get(name) or "")) for name, field in _SHARED.items()}
    fields.update({name: fields[name].lower() for name in ("type", "source", "confidence")})
    fields["at"] = _time("created", fields["at"])
    fields["superseded_by"] = fields["superseded_by"] and _id(fields["superseded_by"])
    if fields["confidence"] and fields["confidence"] not in CONFIDENCES:
        fields["confidence"] = UNCERTAIN
    more = {
        name: gate.clean(value)
        for name, value in _lower_keys(item.get("fields") or {}).items()
        if is_ours and re.fullmatch(r"\w+", name)
    }
    more.update({name: _time(name, more[name]) for name in more.keys() & TIME_FIELDS})
    if item.get("memory_class") not in (None, CLASSES.get(fields["type"], "semantic")):
        more["class"] = gate.clean(item["memory_class"])
    if meta := item.get("correction_meta"):
        meta = json.loads(meta) if isinstance(meta, str) else meta
        more.update(
            corrects=(meta.get("wrong_entry_id") and _id(meta["wrong_entry_id"])) or "",
            reason=gate.clean(meta.get("reason") or ""),
        )
    if fields["type"] in VERIFIED and not is_ours:  # It only shares the name: it has no sources to be verified by.
        fields["type"], more["was"] = "fact", fields["type"]
    name = _id(item.get("id") or short_hash(content))
    record = Record(
        content, {"id": name}, str(item.get("status", SUPERSEDED * bool(fields["superseded_by"]))).lower() == SUPERSEDED
    )
    record = record.changed(**{**more, **fields, "id": name, "tags": gate.joined_tags(item.get("tags") or "")})
    if record.status == FORGOTTEN:
        record = Record("", {"id": name, **more}).changed(
            type=fields["type"] * (fields["type"] in NODES), at=fields["at"]
        )
    if record.get("source") == "user":
        record = record.changed(source="")
    if stated_confidence(record) == stated_confidence(plain := record.changed(confidence="")):
        record = plain
    accesses, successes, faded = (_count(name, item.get(name)) for name in ("access_count", "success_count", "faded"))
    last = clock.seconds(_time("last_accessed", item.get("last_accessed")))
    return Incoming(record, str(item.get("topic") or "") * is_ours, Use(accesses, successes, last, faded))
