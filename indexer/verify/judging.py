"""The gate between short-term and long-term memory."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial

from indexer import clock
from indexer.config.templates import phrases
from indexer.entries import finding, gate
from indexer.entries.anchors import change_in
from indexer.entries.draft import Draft
from indexer.entries.filing import topic_for
from indexer.entries.model import CONCLUSIONS, COUNTERCLAIM, EVIDENCE, NEEDS_SOURCES, VERIFIED
from indexer.entries.reader import EntryReader
from indexer.notes.record import Record
from indexer.verify import sanity, sources
from indexer.verify.artifacts import Artifact, is_withdrawn
from indexer.verify.short_term import Sample, ShortTermStore

PERSISTED, NEEDS_REVISION, REJECTED = "persisted", "needs revision", "rejected"

_CLOCKS_MAY_DIFFER = 300
_TEXT = {"type": "string", "minLength": 1}
_SHAPE = {
    "type": "object",
    "required": ["content", "type"],
    "properties": {
        "content": _TEXT,
        "type": {"enum": list(VERIFIED)},
        "url": {"type": "string", "pattern": r"^\w[\w+.-]*://\S+$"},
    },
}


@dataclass(frozen=True)
class Ruling:
    id: str
    type: str
    status: str
    reasons: list[str] = field(default_factory=list)
    duplicate: bool = False


class Gate:
    """Judges one batch of staged results, and writes nothing. What passes is in the draft, and may be cited at once."""

    def __init__(
        self, reader: EntryReader, draft: Draft, short_term: ShortTermStore, staged: dict[str, Artifact]
    ) -> None:
        self.reader, self.draft, self.short_term, self.staged = reader, draft, short_term, staged
        self.rulings: dict[str, Ruling] = {}
        self.passed: dict[str, Record] = {}
        self.samples: list[Sample] = []  # Of all that were judged, for the caller to save.

    def judge(self, names: Collection[str]) -> None:
        """Rule on these staged results, each after what it cites."""
        pending, opened = list(names)[::-1], set()
        while pending:
            artifact = self.staged[name := pending[-1]]
            first = [
                n
                for n in (*artifact.record.items("cites"), artifact.record.get("against"))
                if n in self.staged and n not in opened
            ]
            if name not in opened and first:
                pending += first
            elif pending.pop() not in self.rulings:
                self.rulings[name] = self._rule(artifact)
            opened.add(name)

    def _rule(self, artifact: Artifact) -> Ruling:
        record, known = artifact.record, self.reader.find(artifact.record.id)
        if reasons := self.unsound(artifact):
            return Ruling(record.id, record.type, REJECTED, reasons)
        if reasons := [*self._out_of_date(record), *self.unsupported(record), *self._contradictions(record)]:
            return Ruling(record.id, record.type, NEEDS_REVISION, reasons)
        self.passed[record.id] = record
        if not known:
            topic = artifact.topic or phrases(self.reader.layout.settings.language)["topic_verified"]
            self.draft.verified.add(record.id)
            self.draft.add(self.draft.stamped(record), topic_for(self.reader, record, topic))
        return Ruling(record.id, record.type, PERSISTED, duplicate=known is not None)

    def unsound(self, artifact: Artifact, with_history: bool = True) -> list[str]:
        """What no revision can mend."""
        record = artifact.record
        try:
            gate.admit(record)
        except gate.Refused as error:
            return [f"content: {error}"]
        if faults := sanity.schema_faults({**record.fields, "content": record.content}, _SHAPE):
            return faults
        if artifact.schema is not None and (faults := sanity.schema_faults(artifact.data, artifact.schema)):
            return faults
        names = sources.names_of(record)
        if sources.is_blocked(names, self.reader.layout.settings.blocked_sources):
            return [f"source: {names[0]} is blocked"]
        if clock.seconds(record.get("fetched")) > clock.now() + _CLOCKS_MAY_DIFFER:
            return ["sanity: it was fetched in the future"]
        series = "\0".join(map(record.get, ("tool", "in", "url", "subject", "attribute")))
        history = partial(self._compare_in_series, f"{self.reader.scope.namespace}\0{series}", record.id)
        if artifact.faults is not None:
            return artifact.faults
        is_series = with_history and series.strip("\0")
        return sanity.faults(record.content) or sanity.faults(_measured(artifact), history if is_series else None)

    def _compare_in_series(self, series: str, name: str, numbers: dict[str, float]) -> list[dict[str, float]]:
        """The numbers that a result is to be compared with. It becomes a sample itself."""
        sample = Sample(series, name, numbers)
        earlier = self.short_term.earlier_numbers(sample, self.samples)
        self.samples.append(sample)
        return earlier

    def _out_of_date(self, record: Record) -> Iterator[str]:
        if record.get("expires") and clock.seconds(record.get("expires")) <= clock.now():
            yield "freshness: it has expired. Fetch it again."
        if is_withdrawn(self.reader, record) or ((known := self.reader.find(record.id)) and not known.record.holds):
            yield "freshness: it has been retired or found changed since it was fetched. Fetch it again."
        if record.get("rests") and (change := change_in(self.reader.layout, record)):
            yield f"freshness: {change} since it was read."

    def _cited(self, name: str) -> Record | None:
        stored = self.reader.find(name)
        return self.passed.get(name) or (stored.record if stored and stored.number in self.reader.view.seen else None)

    def _beneath(self, record: Record) -> dict[str, Record]:
        found: dict[str, Record] = {}
        pending = record.items("cites")
        while pending:
            if (name := pending.pop()) not in found and (cited := self._cited(name)):
                found[name] = cited
                pending += cited.items("cites")
        return found

    def unsupported(self, record: Record, as_history: bool = False) -> Iterator[str]:
        """`as_history` asks only whether it could once have passed: what has gone stale since will show in recall."""
        names = sources.names_of(record)
        if record.type == EVIDENCE and not names:
            yield "source: evidence needs a URL, a file, a tool or an origin."
        if record.type == EVIDENCE and names and not as_history and self.short_term.fails_often(names[0]):
            yield f"source: {names[0]} has failed too often of late."
        if record.type in CONCLUSIONS and not record.get("cites"):
            yield f"citations: a {record.type} has to cite what it rests on, with --cites."
        if record.type == COUNTERCLAIM and not self._cited(record.get("against")):
            yield "citations: a counterclaim has to name the stored claim that it is against."
        for name in record.items("cites"):
            if not (cited := self._cited(name)):
                yield f"citations: {name} {'did not pass' if name in self.rulings else 'is not stored'}."
            elif not as_history and name not in self.passed and (why := self._unfit(cited)):
                yield f"freshness: {name} {why}."
        beneath = list(self._beneath(record).values())
        counting = [one for one in beneath if one.type == EVIDENCE and (as_history or self._counts(one))]
        was_backed = as_history and any(not one.content for one in beneath)
        if record.type in NEEDS_SOURCES and not (was_backed or sources.are_independent(counting)):
            origins = ", ".join(dict.fromkeys(name for one in counting for name in sources.names_of(one)[:1])) or "none"
            yield f"sources: it needs two of another origin and with other content. Its origins are: {origins}."

    def _unfit(self, cited: Record) -> str:
        if not cited.holds:
            return f"is {cited.status}"
        return f"is stale, as {doubt.caveat}" if (doubt := self.reader.freshness.doubt(cited)) else ""

    def _counts(self, evidence: Record) -> bool:
        names = sources.names_of(evidence)
        is_blocked = sources.is_blocked(names, self.reader.layout.settings.blocked_sources)
        return bool(names) and not is_blocked and not self.short_term.fails_often(names[0])

    def _contradictions(self, record: Record) -> Iterator[str]:
        """Evidence only records what a source said, and a counterclaim is meant to oppose its claim."""
        if record.type == EVIDENCE:
            return
        opposed = self._cited(record.get("against"))
        spared = {opposed.id, *self._beneath(opposed)} if opposed else set()
        conflicting = (stored.record for stored, _ in finding.conflicts(self.reader, record))
        fit = (other for other in conflicting if not self._unfit(other))
        for other in (*fit, *(one for one in self.passed.values() if finding.contradicts(record, one))):
            if other.id not in spared and other.id != record.id:
                yield f"contradiction: {other.id} says otherwise."


def _measured(artifact: Artifact) -> object:
    """Its data, or else the number in its claim."""
    if artifact.data is not None:
        return artifact.data
    try:
        return {artifact.record.get("attribute"): float(artifact.record.get("value").replace(",", ""))}
    except ValueError:
        return artifact.record.content


def admit_imports(
    short_term: ShortTermStore, reader: EntryReader, draft: Draft, records: list[Record]
) -> dict[str, str]:
    """Why each of these may not come in. What rests on one that may not, may not either."""
    judge = Gate(reader, draft, short_term, {})
    judge.passed = {record.id: record for record in records}
    refused: dict[str, str] = {}
    gated = [record for record in records if record.type in VERIFIED and record.content and not record.struck]
    for record in gated:
        if reasons := judge.unsound(Artifact.of(record), with_history=False):
            refused[record.id] = reasons[0]
        elif record.type == EVIDENCE and not (record.get("rests") or record.get("expires")):
            refused[record.id] = "freshness: evidence needs a file to rest on, or a time when it expires."
    while True:
        for name in refused:
            judge.passed.pop(name, None)
        more = {
            r.id: why for r in gated if r.id not in refused and (why := next(judge.unsupported(r, as_history=True), ""))
        }
        if not more:
            draft.verified.update(record.id for record in records if record.id not in refused)
            return refused
        refused.update(more)
