"""The formats in which entries leave and arrive: our own export, and Agent Brain's stores."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from indexer import clock
from indexer.entries import admission
from indexer.entries.confidence import stated_confidence
from indexer.entries.model import CLASSES, CONFIDENCES, UNCERTAIN, USER, VERIFIED
from indexer.entries.reader import EntryReader
from indexer.entries.uses import Use
from indexer.errors import MemidxError, NewerFormat
from indexer.notes.layout import NOTE_SUFFIXES
from indexer.notes.model import short_hash
from indexer.notes.record import FORGOTTEN, NODES, SUPERSEDED, TIME_FIELDS, Fields, Record, texts_by_key
from indexer.reading import read_stream
from indexer.text.encoding import decode
from indexer.text.secrets import mask

FORMAT, VERSION = "memidx", 1
_AGENT_BRAIN_VERSION = 4
STORE_NAMES = ("memory.db", "memory.json")  # Agent Brain's, the one to prefer first.
# The fields that Agent Brain has too. An export gives each a place of its own, and has the others under `fields`.
_SHARED_KEYS = frozenset(
    field.key
    for field in (
        Record.id,
        Record.type,
        Record.source,
        Record.confidence,
        Record.context,
        Record.source_url,
        Record.recorded_at,
        Record.superseded_by,
        Record.tags,
    )
)
_LARGEST = 256 << 20
_SQLITE = b"SQLite format 3\0"
_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


class Incoming(NamedTuple):
    """One entry of an import."""

    record: Record
    topic: str
    use: Use


def export(reader: EntryReader, before: dict[str, list[str]]) -> dict[str, Any]:
    """The entries of every branch, in the shape of Agent Brain's export.

    `before` is the chain, which leads past entries that were deleted by hand.
    """
    entries = [reader.as_written(number) for number in reader.view.records if number not in reader.view.outranked]
    entries.sort(key=lambda stored: (stored.record.recorded_at, stored.id))
    uses = reader.uses.of([stored.id for stored in entries])
    exported = []
    for stored in entries:
        record = stored.record.changed(after=before.get(stored.id, []))
        exported.append(_exported(record, stored.row.topic, uses.get(stored.id, Use())))
    return {"format": FORMAT, "version": VERSION, "entries": exported}


def _exported(record: Record, topic: str, use: Use) -> dict[str, Any]:
    return {
        "id": record.id,
        "content": "" if record.status == FORGOTTEN else record.content,
        "type": record.type,
        "source": record.source or USER,
        "confidence": stated_confidence(record),
        "context": record.context or None,
        "source_url": record.source_url or None,
        "created": record.recorded_at or None,
        "superseded_by": record.superseded_by or None,
        "tags": record.tags,
        "status": record.status,
        "topic": topic,
        "access_count": use.accesses,
        "success_count": use.successes,
        "last_accessed": clock.fine_stamp(use.last) if use.last else None,
        "faded": use.faded,
        "fields": {key: text for key, text in record.fields.items() if key not in _SHARED_KEYS},
    }


def text_to_import(path: Path, data: bytes) -> str:
    """A file's text. A doubtful encoding is refused, since a wrong guess would be stored for good."""
    decoded = decode(data)
    if decoded.doubt:
        raise MemidxError(f"{path}: {decoded.doubt}, so nothing was imported. Save it as UTF-8.")
    return decoded.text


def read_store(path: Path) -> tuple[list[Incoming], bool]:
    """The entries of a store or an export, and whether memidx wrote it. A folder stands for the store in it."""
    if path.suffix.lower() in NOTE_SUFFIXES:
        raise MemidxError(f"{path}: is a note. Say whose it is with --from NAME, or copy your own into the workspace.")
    if path.is_dir():
        names = [name for name in STORE_NAMES if (path / name).exists()]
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
    found = _with_distinct_ids(found)
    return (found if is_ours else _with_reasons_moved(found)), is_ours


def _with_distinct_ids(incoming: list[Incoming]) -> list[Incoming]:
    """The entries, with a new id for each that reuses another's, as one that was made by copying a line does."""
    first_content: dict[str, str] = {}
    distinct = []
    for record, topic, use in incoming:
        if first_content.setdefault(record.id, record.content) != record.content:
            record = record.changed(id=short_hash(record.id + record.content))
        distinct.append(Incoming(record, topic, use))
    return distinct


def _with_reasons_moved(incoming: list[Incoming]) -> list[Incoming]:
    """Agent Brain's entries, with the reason for each correction on the entry that was wrong, where we keep it."""
    reasons = {record.corrects: record.reason for record, _, _ in incoming if record.corrects}
    return [Incoming(record.changed(reason=reasons.get(record.id, "")), topic, use) for record, topic, use in incoming]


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
        # It is opened in place, since its latest rows may still be in the log beside it.
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute("SELECT * FROM entries")]
    except sqlite3.Error as error:
        raise MemidxError(
            f"{path}: cannot be read as Agent Brain's memory.db ({error}). Nothing was imported."
        ) from None


def _lower_keys(item: dict[str, Any]) -> dict[str, Any]:
    return {name.lower(): value for name, value in item.items()}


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
    """An imported id, or its hash if it is oddly spelt or looks like a secret."""
    name = str(written).lower()
    return name if _ID.fullmatch(name) and mask(str(written)) == str(written) else short_hash(name)


def _incoming(item: dict[str, Any], is_ours: bool) -> Incoming:
    record = _record_of(item, is_ours)
    accesses, successes, faded = (_count(name, item.get(name)) for name in ("access_count", "success_count", "faded"))
    last = clock.seconds(_time("last_accessed", item.get("last_accessed")))
    topic = str(item.get("topic") or "") if is_ours else ""
    return Incoming(record, topic, Use(accesses, successes, last, faded))


def _record_of(item: dict[str, Any], is_ours: bool) -> Record:
    content = admission.clean(item["content"])
    shared = _shared_fields(item)
    others = _other_fields(item, shared["type"], is_ours)
    if shared["type"] in VERIFIED and not is_ours:  # It only shares the name: it has no sources to be verified by.
        others[Record.former_type.key] = shared["type"]
        shared["type"] = "fact"
    name = _id(item.get("id") or short_hash(content))
    shared["id"] = name
    shared["tags"] = admission.tag_list(item.get("tags") or "")
    status = item.get("status", SUPERSEDED if shared["superseded_by"] else "")
    record = Record.new(content, id=name).with_texts(others | texts_by_key(shared))
    if record.status == FORGOTTEN:
        node_type = shared["type"] if shared["type"] in NODES else ""
        record = Record.new("", id=name).with_texts(others).changed(type=node_type, recorded_at=shared["recorded_at"])
    elif str(status).lower() == SUPERSEDED:
        record = record._replace(struck=True)
    return _without_defaults(record)


def _shared_fields(item: dict[str, Any]) -> Fields:
    """The fields that both formats have, but for the id and the tags."""

    def text(name: str) -> str:
        return admission.clean(str(item.get(name) or ""))

    confidence, successor = text("confidence").lower(), text("superseded_by")
    return Fields(
        type=text("type").lower(),
        source=text("source").lower(),
        confidence=confidence if confidence in ("", *CONFIDENCES) else UNCERTAIN,
        context=text("context"),
        source_url=text("source_url"),
        recorded_at=_time("created", text("created")),
        superseded_by=_id(successor) if successor else "",
    )


def _other_fields(item: dict[str, Any], entry_type: str, is_ours: bool) -> dict[str, str]:
    """By key, the fields that only one format has. Those in our own export may be unknown to this release."""
    given = _lower_keys(item.get("fields") or {})
    texts = {key: admission.clean(text) for key, text in given.items() if is_ours and re.fullmatch(r"\w+", key)}
    for key in texts.keys() & TIME_FIELDS:
        texts[key] = _time(key, texts[key])
    if item.get("memory_class") not in (None, CLASSES.get(entry_type, "semantic")):
        texts[Record.memory_class.key] = admission.clean(item["memory_class"])
    if correction := item.get("correction_meta"):
        if isinstance(correction, str):
            correction = json.loads(correction)
        wrong_id = correction.get("wrong_entry_id")
        texts[Record.corrects.key] = _id(wrong_id) if wrong_id else ""
        texts[Record.reason.key] = admission.clean(correction.get("reason") or "")
    return texts


def _without_defaults(record: Record) -> Record:
    """The record without the source and the confidence that a line leaves out."""
    if record.source == USER:
        record = record.changed(source="")
    without_confidence = record.changed(confidence="")
    return without_confidence if stated_confidence(without_confidence) == stated_confidence(record) else record
