"""`import --from`: somebody else's export or notes, taken in as second-hand."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from indexer import clock
from indexer.entries import gate, trust
from indexer.entries.changes import strike
from indexer.entries.draft import Draft, topic_heading
from indexer.entries.filing import default_topic
from indexer.entries.finding import contradicts
from indexer.entries.model import EVIDENCE, LIKELY, PROVENANCE, SURE, Imported
from indexer.entries.reader import EntryReader
from indexer.entries.uses import Use, stated_confidence
from indexer.errors import MemidxError
from indexer.imports.formats import Incoming, read_store, text_to_import
from indexer.imports.own import refusals
from indexer.notes.front_matter import read_front_matter
from indexer.notes.layout import INDEX_FILE, NOTE_SUFFIXES, TOPIC_FILE, is_content_file
from indexer.notes.model import find_date, is_bare_date, short_hash
from indexer.notes.outline import find_verbatim, place, sections
from indexer.notes.parse import visible_lines
from indexer.notes.record import LIVE, MAIN, NODES, Record, find_records
from indexer.notes.statements import whole_units
from indexer.reading import read_within
from indexer.text.size import split_lines, width
from indexer.verify.judging import admit_imports
from indexer.verify.short_term import ShortTermStore

_SELF_CONTAINED = 40
# The rest is about their timeline and their entries.
_KEPT_FIELDS = (
    "type",
    "tags",
    "context",
    "source",
    "url",
    "agent",
    "happened",
    "subject",
    "attribute",
    "value",
    "class",
    *("origin", "kind", "ttl", "fetched", "expires", "out", "etag", *PROVENANCE),
)


def read_source(path: Path, warn: Callable[[str], None]) -> list[Incoming]:
    if path.is_dir() and not any((path / name).exists() for name in ("memory.db", "memory.json")):
        notes = sorted(_notes_under(path))
        if not notes:
            raise MemidxError(f"{path}: holds no Markdown, memory.db or memory.json. Name the file to import.")
        return [one for note in notes for one in _of_note(note, warn)]
    return list(_of_note(path, warn)) if path.suffix.lower() in NOTE_SUFFIXES else read_store(path)[0]


def _notes_under(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if not name.startswith(".") and name != "node_modules"]
        paths = (Path(folder, name) for name in names if name.lower().endswith(NOTE_SUFFIXES))
        yield from (
            path
            for path in paths
            if path.name not in (TOPIC_FILE, "REVIEW.md") and path.is_file() and not path.is_symlink()
        )


def _of_note(path: Path, warn: Callable[[str], None]) -> Iterator[Incoming]:
    """Each bullet, paragraph and row becomes an entry."""
    text = text_to_import(path, read_within(path))
    header = read_front_matter(split_lines(text))
    if header.private:
        warn(f"{path}: is marked private, and was left out.")
        return
    lines = visible_lines(text, header, path.name == INDEX_FILE)
    named_date = find_date(path.name)
    date = named_date or find_date(header.values.get("date", ""))
    by_heading = bool(named_date) or path.name == INDEX_FILE or is_content_file(path.name)
    title, placed = place(sections(lines), by_heading or not header.values.get("name"))
    code = find_verbatim(lines)
    if code.lines - code.comments:
        warn(f"{path}: its code blocks were left out. To keep them, copy the note in and give it `imported_from:`.")
    for spot in placed:
        body = lines[spot.section.body : spot.section.end]
        topic = spot.topic or header.values.get("name") or title or path.stem
        happened = clock.read_time(find_date(topic) or date)
        topic = "" if is_bare_date(topic) else topic
        for found in list(find_records(body, find_verbatim(body).lines)):
            body[found.start : found.end] = [""] * (found.end - found.start)
            yield Incoming(found.record, topic, Use())
        for said in map(gate.clean, whole_units("\n".join(body))):
            yield Incoming(
                Record(said, {"id": short_hash(f"{topic}\0{said}"), "type": "fact", "note": path.name}).changed(
                    happened=happened
                ),
                topic,
                Use(),
            )


def take_in(
    reader: EntryReader,
    draft: Draft,
    incoming: list[Incoming],
    source: str,
    skip_refused: bool,
    short_term: ShortTermStore,
) -> Imported:
    """Ids are made anew from the source's name and the text, so nothing of theirs can take the place of ours."""
    wanted = [one for one in incoming if one.record.type not in NODES and one.record.branch == MAIN]
    live = [one for one in wanted if one.record.status == LIVE]
    refused = refusals(live, skip_refused, admit_imports(short_term, reader, draft, [one.record for one in live]))
    ids = {
        one.record.id: short_hash("\0".join((reader.scope.apart, source, one.record.id, one.record.content)))
        for one in wanted
    }
    known = {_sameness(stored.record, stored.row.topic) for stored in reader.all()}
    # What they have since changed is struck out, unless somebody here has edited or trusted it.
    earlier = defaultdict(list)
    for stored in reader.all():
        if (
            not (stored.record.struck or stored.record.get("reworded") or stored.record.get("trusted"))
            and stored.record.content
        ):
            earlier[stored.record.get("ref")].append(stored)
    current = {ids[one.record.id] for one in wanted if one.record.status == LIVE}
    cited = {name for one in live for field in ("cites", "against") for name in one.record.items(field)}
    added = retired = untrusted = 0
    for theirs, topic, _ in (one for one in wanted if one.record.id not in refused):
        name, ref = ids[theirs.id], short_hash(f"{source}\0{theirs.get('note') or theirs.id}")
        topic = topic_heading(topic) if topic else default_topic(reader, theirs)
        is_new = (
            theirs.status == LIVE
            and name not in reader.versions
            and (theirs.id in cited or _sameness(theirs, topic) not in known)
        )
        if is_new:
            known.add(_sameness(theirs, topic))
            links = {
                field: ",".join(ids[old] for old in theirs.items(field) if old in ids) for field in ("cites", "against")
            }
            record = trust.checked(
                reader,
                draft.stamped(
                    _as_told(theirs, name, source, ref, reader.layout.settings.evidence_days).changed(**links)
                ),
            )
            draft.verified.add(name)
            draft.add(record, topic)
            added, untrusted = added + 1, untrusted + bool(record.get("untrusted"))
        for old in [old for old in earlier[ref] if old.id not in current and (is_new or theirs.struck)]:
            if not theirs.get("note") or (old.row.topic == topic and contradicts(theirs, old.record)):
                strike(reader, draft, old, old.id, name * is_new, "")
                earlier[ref].remove(old)
                retired += 1
    return Imported(added, len(wanted) - added - len(refused), retired, list(refused), untrusted)


def _sameness(record: Record, topic: str) -> tuple[str, ...]:
    """ "Owner is Kim" says something else under each heading."""
    return *gate.sameness(record), topic * (width(record.content) < _SELF_CONTAINED)


def _as_told(theirs: Record, name: str, source: str, ref: str, evidence_days: int) -> Record:
    confidence = LIKELY if stated_confidence(theirs) == SURE else stated_confidence(theirs)
    teller = f"{source}, who had it from {theirs.get('from')}" if theirs.get("from") else source
    fields = {
        **{field: theirs.get(field) for field in _KEPT_FIELDS},
        "from": teller,
        "confidence": confidence,
        "ref": ref,
    }
    if theirs.type == EVIDENCE and theirs.get("rests"):  # Their file is not here to be compared.
        expires = clock.fine_stamp(clock.seconds(theirs.get("fetched")) + evidence_days * 86400)
        fields.update(origin=f"{source}: {theirs.get('rests')}", expires=theirs.get("expires") or expires)
    return Record(theirs.content, {"id": name}).changed(**fields)
