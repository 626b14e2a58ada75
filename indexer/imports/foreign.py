"""`import --from`: somebody else's export or notes, taken in as second-hand."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from indexer import clock
from indexer.entries import admission, trust
from indexer.entries.changes import strike
from indexer.entries.confidence import stated_confidence
from indexer.entries.draft import Draft
from indexer.entries.filing import default_topic, topic_heading
from indexer.entries.finding import contradicts
from indexer.entries.model import EVIDENCE, LIKELY, SURE, Imported
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.entries.uses import Use
from indexer.errors import MemidxError
from indexer.imports.formats import STORE_NAMES, Incoming, read_store, text_to_import
from indexer.imports.refusals import refusals
from indexer.notes.front_matter import read_front_matter
from indexer.notes.layout import INDEX_FILE, NOTE_SUFFIXES, TOPIC_FILE, is_content_file
from indexer.notes.model import find_date, is_bare_date, short_hash
from indexer.notes.outline import find_verbatim, place, sections
from indexer.notes.parse import visible_lines
from indexer.notes.record import LIVE, MAIN, NODES, Record
from indexer.notes.record_finding import find_records
from indexer.notes.statements import whole_units
from indexer.reading import read_within
from indexer.text.size import split_lines, width
from indexer.verify.short_term import ShortTermStore

_SELF_CONTAINED = 40  # The width from which a statement is taken to make sense without its heading.
# The fields that an imported entry keeps. The others are about the source's own timeline and entries.
_KEPT_FIELDS = (
    Record.type,
    Record.tags,
    Record.context,
    Record.source,
    Record.source_url,
    Record.agent,
    Record.happened_at,
    Record.subject,
    Record.attribute,
    Record.value,
    Record.memory_class,
    Record.origin,
    Record.kind,
    Record.ttl,
    Record.fetched_at,
    Record.expires_at,
    Record.output_hash,
    Record.etag,
    Record.tool,
    Record.run,
    Record.trace,
    Record.node,
)


def read_source(path: Path, warn: Callable[[str], None]) -> list[Incoming]:
    """The entries of a store, an export, a note or a folder of notes."""
    if path.is_dir() and not any((path / name).exists() for name in STORE_NAMES):
        notes = sorted(_notes_under(path))
        if not notes:
            raise MemidxError(f"{path}: holds no Markdown, memory.db or memory.json. Name the file to import.")
        return [item for note in notes for item in _of_note(note, warn)]
    if path.suffix.lower() in NOTE_SUFFIXES:
        return list(_of_note(path, warn))
    incoming, _ = read_store(path)
    return incoming


def _notes_under(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if not name.startswith(".") and name != "node_modules"]
        for name in names:
            path = Path(folder, name)
            is_note = name.lower().endswith(NOTE_SUFFIXES) and name not in (TOPIC_FILE, "REVIEW.md")
            if is_note and path.is_file() and not path.is_symlink():
                yield path


def _of_note(path: Path, warn: Callable[[str], None]) -> Iterator[Incoming]:
    """A note's entries, and a new one for each of its other bullets, paragraphs and table rows."""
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
        for content in map(admission.clean, whole_units("\n".join(body))):
            name = short_hash(f"{topic}\0{content}")
            record = Record.new(content, id=name, type="fact", note_name=path.name, happened_at=happened)
            yield Incoming(record, topic, Use())


def take_in(
    reader: EntryReader,
    draft: Draft,
    incoming: list[Incoming],
    source: str,
    skip_refused: bool,
    short_term: ShortTermStore,
) -> Imported:
    """Add what is new on the source's main branch, and strike out what it has changed since the last import."""
    memories = [item for item in incoming if item.record.type not in NODES and item.record.branch == MAIN]
    live = [item for item in memories if item.record.status == LIVE]
    refused = refusals(reader, draft, live, skip_refused, short_term)
    intake = _Intake(reader, draft, source, [item.record for item in memories])
    for theirs, topic, _ in memories:
        if theirs.id not in refused:
            intake.take(theirs, topic_heading(topic) if topic else default_topic(reader, theirs))
    known = len(memories) - intake.added - len(refused)
    return Imported(intake.added, known, intake.retired, list(refused), intake.untrusted)


class _Intake:
    """Puts one source's records into a draft one by one, and counts what becomes of them."""

    def __init__(self, reader: EntryReader, draft: Draft, source: str, records: list[Record]) -> None:
        self.added = self.retired = self.untrusted = 0
        self._reader, self._draft, self._source = reader, draft, source
        # Ids are made anew from the source's name and the text, so nothing of theirs can take the place of ours.
        self._our_ids = {
            theirs.id: short_hash("\0".join((reader.scope.apart, source, theirs.id, theirs.content)))
            for theirs in records
        }
        live = [theirs for theirs in records if theirs.status == LIVE]
        self._still_live = {self._our_ids[theirs.id] for theirs in live}
        self._linked_to = {name for theirs in live for name in (*theirs.cites, theirs.against)}
        self._known = set()
        self._imported_before: defaultdict[str, list[StoredEntry]] = defaultdict(list)  # By `import_ref`.
        for stored in reader.all():
            self._known.add(_sameness(stored.record, stored.row.topic))
            if _is_untouched(stored.record):
                self._imported_before[stored.record.import_ref].append(stored)

    def take(self, theirs: Record, topic: str) -> None:
        is_new = self._is_new(theirs, topic)
        if is_new:
            self._add(theirs, topic)
            self._retire_earlier(theirs, topic, successor=self._our_ids[theirs.id])
        elif theirs.struck:
            self._retire_earlier(theirs, topic, successor="")

    def _is_new(self, theirs: Record, topic: str) -> bool:
        if theirs.status != LIVE or self._our_ids[theirs.id] in self._reader.versions:
            return False
        # What another entry links to is needed under its own id, even if we have its text.
        return theirs.id in self._linked_to or _sameness(theirs, topic) not in self._known

    def _add(self, theirs: Record, topic: str) -> None:
        self._known.add(_sameness(theirs, topic))
        record = trust.checked(self._reader, self._draft.stamped(self._as_second_hand(theirs)))
        self._draft.verified.add(record.id)
        self._draft.add(record, topic)
        self.added += 1
        if record.contradicts:
            self.untrusted += 1

    def _retire_earlier(self, theirs: Record, topic: str, successor: str) -> None:
        """Strike out what an earlier import took from the same place, and the source no longer says."""
        earlier = self._imported_before[self._ref(theirs)]
        for old in list(earlier):
            if old.id in self._still_live:
                continue
            # All that is from one note has the same place, so there only a contradiction shows what has changed.
            if not theirs.note_name or (old.row.topic == topic and contradicts(theirs, old.record)):
                strike(self._reader, self._draft, old, successor, "")
                earlier.remove(old)
                self.retired += 1

    def _ref(self, theirs: Record) -> str:
        return short_hash(f"{self._source}\0{theirs.note_name or theirs.id}")

    def _as_second_hand(self, theirs: Record) -> Record:
        """Their record as we store it: under our id, with its source, and never more than likely."""
        source, confidence = self._source, stated_confidence(theirs)
        record = Record.new(theirs.content, id=self._our_ids[theirs.id])
        if theirs.type == EVIDENCE and theirs.rests_on:  # Their file is not here to be compared.
            life = self._reader.layout.settings.evidence_days * 86400
            expires = theirs.expires_at or clock.fine_stamp(clock.seconds(theirs.fetched_at) + life)
            theirs = theirs.changed(origin=f"{source}: {theirs.rests_on}", expires_at=expires)
        return record.with_fields_of(theirs, _KEPT_FIELDS).changed(
            imported_from=f"{source}, who had it from {theirs.imported_from}" if theirs.is_second_hand else source,
            confidence=LIKELY if confidence == SURE else confidence,
            import_ref=self._ref(theirs),
            cites=[self._our_ids[name] for name in theirs.cites if name in self._our_ids],
            against=self._our_ids.get(theirs.against, ""),
        )


def _is_untouched(record: Record) -> bool:
    """Whether nobody here has struck out, forgotten, reworded or trusted an entry."""
    return bool(record.content) and not (record.struck or record.reworded_at or record.trusted_at)


def _sameness(record: Record, topic: str) -> tuple[str, ...]:
    """A key for duplicates. A short statement's has its topic, as "Owner is Kim" differs under each heading."""
    return *admission.sameness(record), topic if width(record.content) < _SELF_CONTAINED else ""
