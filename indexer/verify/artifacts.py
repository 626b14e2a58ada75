"""A result on its way to becoming an entry, with all that says where it came from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, NamedTuple

from indexer import clock
from indexer.config.settings import Settings
from indexer.entries import gate
from indexer.entries.anchors import anchored
from indexer.entries.model import EVIDENCE, PROVENANCE, VERIFIED
from indexer.entries.reader import EntryReader
from indexer.entries.uses import Recheck
from indexer.errors import MemidxError
from indexer.notes.model import short_hash
from indexer.notes.record import Record
from indexer.text.secrets import mask, mask_data
from indexer.text.size import well_formed

_DAY = 86400
_LONGEST_LIFE = 36500 * _DAY
_LARGEST_KEPT_DATA = 3500  # Characters of JSON. Of more, an entry keeps only the hash.
_IDENTITY = ("type", "in", "out", "cites", "against", "url", "rests", "hash", "tool", "origin", "value")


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
    tags: gate.Tags = ()
    topic: str = ""
    claim: Sequence[str] = ()
    provenance: Mapping[str, str] = field(default_factory=dict)


class Artifact(NamedTuple):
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
        try:
            return cls(record, json.loads(record.get("data") or "null"))
        except (ValueError, RecursionError):
            return cls(record)


def canonical(value: Any) -> str:
    try:
        return well_formed(
            json.dumps(json.loads(json.dumps(value)), sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        )
    except (TypeError, ValueError, RecursionError) as error:
        raise MemidxError(f"Only JSON values can be kept ({error}). Convert it first.") from None


def plain(value: Any) -> Any:
    """As it would come back from JSON: with lists for tuples, and text for keys."""
    return json.loads(canonical(value))


def digest(value: Any) -> str:
    data = value if isinstance(value, bytes) else canonical(value).encode("utf-8", "replace")
    return sha256(data).hexdigest()[:32]


def lifetime(settings: Settings, kind: str, ttl: float | None) -> float | None:
    if ttl is not None:
        if isinstance(ttl, bool) or not isinstance(ttl, int | float) or not 0 < ttl <= _LONGEST_LIFE:
            raise MemidxError("A time to live is a number of seconds above 0, and under a hundred years.")
        return ttl
    kinds = {"price": settings.price_seconds, "news": settings.news_days * _DAY, "report": settings.report_days * _DAY}
    if kind and kind not in kinds:
        raise MemidxError(f"That kind has no time to live. Give one, or a kind out of: {', '.join(kinds)}.")
    return kinds.get(kind)


def build(reader: EntryReader, kind_of_entry: str, content: str, details: Details, key: str = "") -> Artifact:
    """Its id comes from what it is, so storing the same thing twice makes one. `cites` must be whole ids by now."""
    record = gate.new_record(gate.one_of("type", kind_of_entry, VERIFIED), content, "", details.tags, url=details.url)
    record = anchored(reader.layout, gate.with_origin(record, "", "", details.claim), details.rests_on)
    life = lifetime(reader.layout.settings, details.kind, details.ttl)
    if life is None and record.type == EVIDENCE and not details.rests_on:
        life = reader.layout.settings.evidence_days * _DAY
    fetched = gate.time_of(details.fetched) or clock.fine_stamp()
    details = replace(details, data=mask_data(plain(details.data)))
    data, inputs = (canonical(value) if value is not None else "" for value in (details.data, details.inputs))
    fields = {
        **{
            gate.one_of("provenance", name, PROVENANCE): gate.clean(value) for name, value in details.provenance.items()
        },
        "cites": ",".join(sorted(set(details.cites))),
        "against": details.against,
        "origin": gate.clean(details.origin),
        "etag": etag_as_kept(gate.clean(details.etag)),
        "hash": record.get("hash") or (digest(details.body) if details.body is not None else ""),
        "kind": gate.clean(details.kind),
        "fetched": fetched,
        "ttl": f"{life:.12g}" if life else "",
        "expires": clock.fine_stamp(clock.seconds(fetched) + life) if life else "",
        "in": key or (inputs and digest(details.inputs)),
        "out": digest(details.data if data else gate.gist(record.content)),
        "args": inputs
        * (len(inputs) <= _LARGEST_KEPT_DATA and mask_data(plain(details.inputs)) == plain(details.inputs)),
        "data": data * (len(data) <= _LARGEST_KEPT_DATA),
    }
    record = record.changed(**fields)
    scope = reader.scope
    name = short_hash(
        "\0".join([scope.namespace, scope.branch, gate.gist(record.content), *map(record.get, _IDENTITY)])
    )
    # If it has been retired and then fetched anew, it is another entry.
    while (
        (stored := reader.find(name)) and not stored.record.holds and not is_withdrawn(reader, record.changed(id=name))
    ):
        name = short_hash(name)
    return Artifact(record.changed(id=name), details.data, details.schema, details.topic)


def is_withdrawn(reader: EntryReader, record: Record) -> bool:
    """Whether it has been struck out, forgotten or failed a re-check since this copy of it was fetched."""
    if not (stored := reader.find(record.id)):
        return False
    recheck = reader.freshness.rechecks.get(record.id, Recheck())
    retired = clock.seconds(stored.record.get("forgotten") or stored.record.changed_at) * (not stored.record.holds)
    return clock.seconds(record.get("fetched")) <= max(retired, recheck.time * bool(recheck.failure))


def etag_as_kept(etag: str) -> str:
    """One that looks like a secret would be refused, so its hash stands for it."""
    return etag if mask(etag) == etag else f"#{short_hash(etag)}"
