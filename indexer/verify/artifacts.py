"""A result on its way to becoming an entry, with all that says where it came from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from indexer import clock
from indexer.config.settings import Settings
from indexer.entries import admission
from indexer.entries.anchors import anchored
from indexer.entries.model import EVIDENCE, PROVENANCE, VERIFIED
from indexer.entries.reader import EntryReader
from indexer.errors import MemidxError
from indexer.notes.model import short_hash
from indexer.notes.record import Record
from indexer.text.secrets import mask, mask_data
from indexer.verify.json_values import canonical, digest, plain

_DAY = 86400
_LONGEST_LIFE = 36500 * _DAY
_LARGEST_KEPT_DATA = 3500  # Characters of JSON. Of more, an entry keeps only the hash.
# What a result's id is made from, besides its scope and its content.
_IDENTITY = (
    Record.type,
    Record.input_hash,
    Record.output_hash,
    Record.cites,
    Record.against,
    Record.source_url,
    Record.rests_on,
    Record.source_hash,
    Record.tool,
    Record.origin,
    Record.value,
)


@dataclass(frozen=True)
class Details:
    """What can be said of a result besides its type and text."""

    cites: Sequence[str] = ()
    against: str = ""  # The claim that a counterclaim opposes.
    url: str = ""
    etag: str = ""
    body: bytes | None = None  # The page as it was fetched. Only its hash is kept.
    rests_on: str = ""
    origin: str = ""  # Who published it, where the URL, file or tool does not say.
    data: Any = None
    inputs: Any = None  # The tool's arguments.
    schema: Mapping[str, Any] | None = None  # For `data`.
    kind: str = ""
    ttl: float | None = None
    fetched: str = ""
    tags: admission.Tags = ()
    topic: str = ""
    claim: Sequence[str] = ()
    provenance: Mapping[str, str] = field(default_factory=dict)


class Artifact(NamedTuple):
    """A result as short-term memory keeps it: the record that it would be stored as, and what judging it needs."""

    record: Record
    data: Any = None
    schema: Mapping[str, Any] | None = None
    topic: str = ""
    faults: list[str] | None = None  # Those that the cache found. None if it has not looked.

    def encode(self) -> str:
        return json.dumps([self.record.content, self.record.fields, *self[1:]], ensure_ascii=False)

    @classmethod
    def decode(cls, text: str) -> "Artifact":
        content, fields, *rest = json.loads(text)
        return cls(Record(content, fields), *rest)

    @classmethod
    def of(cls, record: Record) -> "Artifact":
        """The artifact for an entry that is stored or imported."""
        try:
            return cls(record, json.loads(record.data_json or "null"))
        except (ValueError, RecursionError):
            return cls(record)


def lifetime(settings: Settings, kind: str, ttl: float | None) -> float | None:
    """The seconds that a result stays fresh: those given, or else those of its kind. None if it has neither."""
    if ttl is not None:
        if isinstance(ttl, bool) or not isinstance(ttl, int | float) or not 0 < ttl <= _LONGEST_LIFE:
            raise MemidxError("A time to live is a number of seconds above 0, and under a hundred years.")
        return ttl
    kinds = {"price": settings.price_seconds, "news": settings.news_days * _DAY, "report": settings.report_days * _DAY}
    if kind and kind not in kinds:
        raise MemidxError(f"That kind has no time to live. Give one, or a kind out of: {', '.join(kinds)}.")
    return kinds.get(kind)


def build(reader: EntryReader, entry_type: str, content: str, details: Details, key: str = "") -> Artifact:
    """The artifact for a result. `details.cites` must be whole ids, and `key` is the cache's for a tool's result."""
    entry_type = admission.one_of("type", entry_type, VERIFIED)
    record = admission.new_record(entry_type, content, "", details.tags, source_url=details.url)
    record = anchored(reader.layout, admission.with_origin(record, "", "", details.claim), details.rests_on)
    life = lifetime(reader.layout.settings, details.kind, details.ttl)
    if life is None and record.type == EVIDENCE and not details.rests_on:
        life = reader.layout.settings.evidence_days * _DAY
    fetched = admission.time_of(details.fetched) or clock.fine_stamp()
    data = mask_data(plain(details.data))
    data_json = "" if data is None else canonical(data)
    inputs_json = "" if details.inputs is None else canonical(details.inputs)
    provenance = {
        admission.one_of("provenance", name, PROVENANCE): admission.clean(value)
        for name, value in details.provenance.items()
    }
    body_hash = "" if details.body is None else digest(details.body)
    inputs_hash = digest(details.inputs) if inputs_json else ""
    record = record.with_texts(provenance).changed(
        cites=sorted(set(details.cites)),
        against=details.against,
        origin=admission.clean(details.origin),
        etag=etag_as_kept(admission.clean(details.etag)),
        source_hash=record.source_hash or body_hash,
        kind=admission.clean(details.kind),
        fetched_at=fetched,
        ttl=f"{life:.12g}" if life else "",
        expires_at=clock.fine_stamp(clock.seconds(fetched) + life) if life else "",
        input_hash=key or inputs_hash,
        output_hash=digest(data if data_json else admission.gist(record.content)),
        arguments_json=inputs_json if len(inputs_json) <= _LARGEST_KEPT_DATA and _has_no_secret(details.inputs) else "",
        data_json=data_json if len(data_json) <= _LARGEST_KEPT_DATA else "",
    )
    return Artifact(_with_own_id(reader, record), data, details.schema, details.topic)


def _has_no_secret(value: Any) -> bool:
    return bool(mask_data(plain(value)) == plain(value))


def _with_own_id(reader: EntryReader, record: Record) -> Record:
    """The record with an id made from what it is, so that storing the same result twice makes one entry."""
    identity = [
        reader.scope.namespace,
        reader.scope.branch,
        admission.gist(record.content),
        *map(record.text, _IDENTITY),
    ]
    record = record.changed(id=short_hash("\0".join(identity)))
    # If it has been retired and then fetched anew, it is another entry.
    while is_retired(reader, record) and not is_withdrawn(reader, record):
        record = record.changed(id=short_hash(record.id))
    return record


def is_retired(reader: EntryReader, record: Record) -> bool:
    """Whether an entry with a result's id is stored, and no longer holds."""
    stored = reader.find(record.id)
    return stored is not None and not stored.record.holds


def is_withdrawn(reader: EntryReader, record: Record) -> bool:
    """Whether a result's entry has been struck out, forgotten or failed a re-check since this copy was fetched."""
    stored = reader.find(record.id)
    if stored is None:
        return False
    recheck = reader.freshness.last_recheck(record)
    failed_at = recheck.time if recheck.failure else 0
    retired_at = 0 if stored.record.holds else clock.seconds(stored.record.forgotten_at or stored.record.changed_at)
    return clock.seconds(record.fetched_at) <= max(retired_at, failed_at)


def etag_as_kept(etag: str) -> str:
    """An ETag as an entry holds it. One that looks like a secret would be refused, so its hash stands for it."""
    return etag if mask(etag) == etag else f"#{short_hash(etag)}"
