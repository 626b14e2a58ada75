"""The commands that find entries and change none."""

from collections.abc import Iterable
from dataclasses import replace

from indexer.call import Call, read_only
from indexer.entries import admission, finding
from indexer.entries.changes import require_live
from indexer.entries.model import CLASSES, Entry
from indexer.entries.reader import StoredEntry, count_access, reader_of, uses_of
from indexer.errors import MemidxError, as_list, require_positive
from indexer.notes.record import Record
from indexer.sync.losses import warn_of_losses

_SIMILAR_SHOWN = 10


def get(call: Call, query: str, limit: int, classes: Iterable[str]) -> list[Entry]:
    require_positive("limit", limit)
    wanted = [admission.one_of("class", name, dict.fromkeys(CLASSES.values())) for name in as_list(classes)]
    entries = _matching(call, admission.clean(query), limit, wanted)
    try:
        count_access(call, [entry.id for entry in entries])
    except (OSError, MemidxError) as error:
        call.warn(f"{error} The access was not counted.")
    return entries


@read_only
def _matching(call: Call, query: str, limit: int, classes: list[str]) -> list[Entry]:
    entries = finding.get(reader_of(call), query, limit, classes)
    if not entries:
        warn_of_losses(call)
    return entries


@read_only
def list_entries(call: Call, kind: str | None, tag: str | None, retired: bool) -> list[Entry]:
    reader = reader_of(call)
    entries = reader.entries(finding.listed(reader, kind, tag, retired))
    if not entries:
        warn_of_losses(call)
    return entries


@read_only
def entry_named(call: Call, name: str) -> Entry:
    """An entry, by its id or the start of it."""
    reader = reader_of(call)
    return reader.entry(reader.resolve(name))


def touch(call: Call, name: str) -> Entry:
    """Count an access to an entry."""
    stored = _live_entry(call, name)
    uses_of(call).access([stored.record])
    return entry_named(call, stored.id)


@read_only
def _live_entry(call: Call, name: str) -> StoredEntry:
    reader = reader_of(call)
    return require_live(reader, reader.resolve(name))


@read_only
def conflicts(call: Call, content: str) -> list[Entry]:
    reader = reader_of(call)
    record = Record.new(admission.clean(content))
    return finding.as_conflicts(reader, record.content, finding.conflicts(reader, record))


@read_only
def similar(call: Call, content: str, threshold: float) -> list[Entry]:
    reader = reader_of(call)
    found = finding.similar(reader, admission.clean(content), threshold)[:_SIMILAR_SHOWN]
    return [replace(reader.entry(stored), score=score) for stored, score in found]
