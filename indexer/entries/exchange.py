"""Export, and the import of our own export and of Agent Brain's stores."""

import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from indexer import clock
from indexer.entries import gate, trust
from indexer.entries.audit import bridged
from indexer.entries.book import Book
from indexer.entries.changes import strike
from indexer.entries.draft import Draft, topic_heading
from indexer.entries.filing import default_topic
from indexer.entries.finding import conflicts
from indexer.entries.model import CLASSES, CONFIDENCES, UNCERTAIN, VERIFIED, Imported
from indexer.entries.uses import Use, stated_confidence
from indexer.errors import MemidxError
from indexer.notes.layout import NOTE_SUFFIXES
from indexer.notes.model import short_hash
from indexer.notes.record import FORGOTTEN, LIVE, MAIN, NODES, ORIGIN, SUPERSEDED, Record
from indexer.text.encoding import decode
from indexer.text.secrets import mask

FORMAT, VERSION = "memidx", 1
_AGENT_BRAIN_VERSION = 4
_CHECKED_FOR_CONFLICTS = 200
_LARGEST = 256 << 20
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
_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


Verify = Callable[[Book, Draft, list[Record]], dict[str, str]]  # Why some may not come in.


class Incoming(NamedTuple):
    record: Record
    topic: str
    use: Use


def export(book: Book, before: dict[str, list[str]]) -> dict[str, Any]:
    """In the shape of Agent Brain's export. What that has no place for is under `fields`.

    It has every branch. `before` is the chain, which leads past entries that were deleted by hand.
    """
    standing = (book.as_written(number) for number in book.view.records if number not in book.view.outranked)
    held = [one._replace(record=one.record.changed(after=",".join(before.get(one.id, ())))) for one in standing]
    held.sort(key=lambda one: (one.record.get("at"), one.id))
    uses = book.uses.of([one.id for one in held])
    return {
        "format": FORMAT,
        "version": VERSION,
        "entries": [_exported(one.record, one.row.topic, uses.get(one.id, Use())) for one in held],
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


def read_store(path: Path) -> tuple[list[Incoming], bool]:
    """Also says whether it is our own export. Of a folder, its memory.db or else its memory.json."""
    if path.suffix.lower() in NOTE_SUFFIXES:
        raise MemidxError(f"{path}: is a note. Say whose it is with --from NAME, or copy your own into the workspace.")
    if path.is_dir():
        names = [name for name in ("memory.db", "memory.json") if (path / name).exists()]
        if not names:
            raise MemidxError(f"{path}: holds neither memory.db nor memory.json. Name the file to import.")
        path = path / names[0]
    with open(path, "rb") as file:
        start = file.read(16)
        data = b"" if start == b"SQLite format 3\0" else start + file.read(_LARGEST)
    if len(data) > _LARGEST:
        raise MemidxError(f"{path}: is over {_LARGEST >> 20} MB, so nothing was imported. Split it.")
    items, is_ours = _of_json(path, data) if data or not start else (_of_database(path), False)
    found = []
    for number, item in enumerate(items, 1):
        try:
            found.append(_incoming(item, is_ours))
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
        store = json.loads(decode(data).text)
    except (ValueError, RecursionError) as error:
        cause = f"line {error.lineno}: {error.msg}" if isinstance(error, json.JSONDecodeError) else "too deep"
        raise MemidxError(
            f"{path}: is neither SQLite nor whole JSON ({cause}). Nothing was imported. Export it again."
        ) from None
    if not isinstance(store, dict) or not isinstance(store.get("entries"), list):
        raise MemidxError(
            f"{path}: has no list of entries. Give a memory.db, a memory.json, or the output of `export`."
        )
    is_ours, version = store.get("format") == FORMAT, store.get("version")
    if isinstance(version, int) and version > (VERSION if is_ours else _AGENT_BRAIN_VERSION):
        raise MemidxError(f"{path}: version {version} is newer than this memidx reads. Upgrade memory-indexer.")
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


def _id(written: object) -> str:
    name = str(written).lower()
    return name if _ID.fullmatch(name) and mask(str(written)) == str(written) else short_hash(name)


def _incoming(item: dict[str, Any], is_ours: bool) -> Incoming:
    content = gate.clean(item["content"])
    fields = {field: gate.clean(str(item.get(name) or "")) for name, field in _SHARED.items()}
    fields.update({name: fields[name].lower() for name in ("type", "source", "confidence")})
    fields["at"] = clock.read_time(fields["at"]) or fields["at"] * is_ours
    fields["superseded_by"] = fields["superseded_by"] and _id(fields["superseded_by"])
    if fields["confidence"] and fields["confidence"] not in CONFIDENCES:
        fields["confidence"] = UNCERTAIN
    more = {
        name: gate.clean(value)
        for name, value in (item.get("fields") or {}).items()
        if is_ours and re.fullmatch(r"\w+", name)
    }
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
    record = Record(content, {"id": name}, item.get("status", SUPERSEDED * bool(fields["superseded_by"])) == SUPERSEDED)
    record = record.changed(**{**more, **fields, "id": name, "tags": gate.joined_tags(item.get("tags") or "")})
    if record.status == FORGOTTEN:
        record = Record("", {"id": name, **more}).changed(
            type=fields["type"] * (fields["type"] in NODES), at=fields["at"]
        )
    if record.get("source") == "user":
        record = record.changed(source="")
    if stated_confidence(record) == stated_confidence(plain := record.changed(confidence="")):
        record = plain
    counts = (min(max(0, int(item.get(name) or 0)), 1 << 31) for name in ("access_count", "success_count", "faded"))
    accesses, successes, faded = counts
    last = clock.seconds(clock.read_time(str(item.get("last_accessed") or "")))
    return Incoming(record, str(item.get("topic") or "") * is_ours, Use(accesses, successes, last, faded))


def refusals(incoming: list[Incoming], skip_refused: bool, unverified: dict[str, str]) -> dict[str, str]:
    refused = {**unverified, **{one.record.id: why for one in incoming if (why := _refusal(one))}}
    if refused and not skip_refused:
        name, why = next(iter(refused.items()))
        raise gate.Refused(
            f"Nothing was imported, as {len(refused)} of the entries cannot be stored: {', '.join(list(refused)[:8])}. "
            f"Of {name}: {why} Mend them, or leave them out with --skip-refused."
        )
    return refused


def _chained(records: list[Record]) -> dict[str, Record]:
    """Agent Brain's entries, in a chain of their own by the time at which each was made."""
    placed, last = {}, ORIGIN
    for record in sorted(
        (record.changed(at=record.get("at") or clock.fine_stamp()) for record in records),
        key=lambda record: record.get("at"),
    ):
        record = gate.with_origin(record, "", "", ())
        placed[record.id] = record if record.get("from") else record.changed(after=last)
        last = last if record.get("from") else record.id
    return placed


def take_in(
    book: Book,
    draft: Draft,
    incoming: list[Incoming],
    is_ours: bool,
    skip_refused: bool,
    warn: Callable[[str], None],
    verify: Verify,
) -> Imported:
    if book.scope.apart:
        raise MemidxError("A store of your own keeps its branches and namespaces. Name neither, or use --from NAME.")
    unknown = [one for one in incoming if one.record.id not in book.versions]
    refused = refusals(unknown, skip_refused, verify(book, draft, [one.record for one in unknown]))
    known = {_sameness(held.record): held.id for held in book.all()}
    new: dict[str, Incoming] = {}
    renamed: dict[str, str] = {}
    retiring = []
    for one in (one for one in incoming if one.record.id not in refused and one.record.id not in new):
        record, own = one.record, book.find(one.record.id)
        twin = known.get(_sameness(record)) if record.status == LIVE else None
        if own and own.record.status == LIVE and record.status == SUPERSEDED:
            retiring.append((own, record))
        elif own and own.record.status == LIVE and own.record.content != record.content:
            warn(
                f"{own.id}: is {'forgotten' if record.status == FORGOTTEN else 'worded otherwise'} in the import. "
                "Yours was kept."
            )
        elif not own and twin:
            renamed[record.id] = twin
        elif not own:
            new[record.id] = one
            if not is_ours and record.status == LIVE:
                known[_sameness(record)] = record.id
    links = {held.id: held.record.get("superseded_by") * held.record.struck for held in book.all()}

    def successor(record: Record) -> str:
        """Without a link that leads nowhere or closes a cycle. The entry stays struck out."""
        name = step = renamed.get(record.get("superseded_by"), record.get("superseded_by"))
        seen = {record.id}
        while step and step not in seen:
            seen.add(step)
            step = links.get(step, "")
        if name and not is_ours and (step or not (name in new or name in book.versions)):
            warn(f"{record.id}: what superseded it is missing or leads back to it. It is struck out, without the link.")
            name = ""
        links[record.id] = name * (not step)
        return links[record.id]

    placed = {} if is_ours else _chained([one.record for one in new.values()])
    earlier = {one.record.id: one.record.get("after") for one in incoming}
    for record, topic, _ in new.values():
        record = placed.get(record.id, record)
        after = bridged(record.items("after"), lambda name: name in new or name in book.versions, earlier)
        record = record.changed(after=",".join(after))
        if (
            record.get("from")
            and record.holds
            and record.branch == MAIN
            and (rivals := trust.checked(book, record)).get("untrusted")
        ):
            record = rivals
        linked = record.changed(superseded_by=successor(record)) if record.struck else record
        draft.add(linked, topic_heading(topic) if topic else default_topic(book, record))
    for own, record in retiring:
        strike(book, draft, own, own.id, successor(record), record.get("reason"))
        warn(f"{own.id}: is superseded in the import, and so here. If that was not yours, `undo` and use --from.")
    live = [one.record for one in new.values() if one.record.holds and one.record.branch == MAIN and book.view.live][
        -_CHECKED_FOR_CONFLICTS:
    ]
    struck = {own.id for own, _ in retiring}
    for record in live:
        for held in (held for held, _ in conflicts(book, record) if held.id not in struck):
            warn(
                f"{record.id}: contradicts {held.id}, at {held.row.path}:{held.row.start_line}. `memidx review` offers "
                "the choice."
            )
    return Imported(len(new), len(incoming) - len(new) - len(retiring) - len(refused), len(retiring), list(refused))


def _sameness(record: Record) -> tuple[object, ...]:
    return (
        *gate.sameness(record),
        record.branch,
        record.get("ns"),
        bool(record.get("from")),
        record.id * (record.type in (*NODES, *VERIFIED)),
    )


def _refusal(one: Incoming) -> str:
    try:
        gate.admit(one.record)
        topic_heading(one.topic or "Topic")
    except MemidxError as error:
        return str(error).partition(": ")[2].partition(". ")[0] + "."
    return ""
