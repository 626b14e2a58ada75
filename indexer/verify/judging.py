"""Judges whether a staged or imported result may become an entry: by its shape, sources, age and contradictions.

Messages to users call this "the gate".
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial

from indexer import clock
from indexer.config.templates import phrases
from indexer.entries import admission, finding
from indexer.entries.anchors import change_in
from indexer.entries.draft import Draft
from indexer.entries.filing import topic_for
from indexer.entries.model import CONCLUSIONS, COUNTERCLAIM, EVIDENCE, NEEDS_SOURCES, VERIFIED
from indexer.entries.reader import EntryReader
from indexer.notes.record import Record
from indexer.verify import sanity, sources
from indexer.verify.artifacts import Artifact, is_retired, is_withdrawn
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
    """The verdict on one result."""

    id: str
    type: str
    status: str
    reasons: list[str] = field(default_factory=list)
    duplicate: bool = False


class Verifier:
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
        stack = list(names)[::-1]  # Not by recursion, as citations may run thousands deep.
        visited = set()
        while stack:
            name = stack[-1]
            artifact = self.staged[name]
            linked = (*artifact.record.cites, artifact.record.against)
            unvisited = [other for other in linked if other in self.staged and other not in visited]
            if unvisited and name not in visited:
                stack += unvisited
            else:
                stack.pop()
                if name not in self.rulings:
                    self.rulings[name] = self._rule(artifact)
            visited.add(name)

    def _rule(self, artifact: Artifact) -> Ruling:
        record = artifact.record
        if reasons := self.unsound(artifact):
            return Ruling(record.id, record.type, REJECTED, reasons)
        if reasons := [*self._out_of_date(record), *self.unsupported(record), *self._contradictions(record)]:
            return Ruling(record.id, record.type, NEEDS_REVISION, reasons)
        self.passed[record.id] = record
        is_stored = record.id in self.reader.versions
        if not is_stored:
            topic = artifact.topic or phrases(self.reader.layout.settings.language)["topic_verified"]
            self.draft.verified.add(record.id)
            self.draft.add(self.draft.stamped(record), topic_for(self.reader, record, topic))
        return Ruling(record.id, record.type, PERSISTED, duplicate=is_stored)

    def unsound(self, artifact: Artifact, with_history: bool = True) -> list[str]:
        """The faults of a result that no revision can mend. `with_history` also looks for outliers in its series."""
        record = artifact.record
        try:
            admission.admit(record)
        except admission.Refused as error:
            return [f"content: {error}"]
        if faults := sanity.schema_faults({**record.fields, "content": record.content}, _SHAPE):
            return faults
        if artifact.schema is not None and (faults := sanity.schema_faults(artifact.data, artifact.schema)):
            return faults
        names = sources.names_of(record)
        if sources.is_blocked(names, self.reader.layout.settings.blocked_sources):
            return [f"source: {names[0]} is blocked"]
        if clock.seconds(record.fetched_at) > clock.now() + _CLOCKS_MAY_DIFFER:
            return ["sanity: it was fetched in the future"]
        if artifact.faults is not None:
            return artifact.faults
        history = self._history_of(record) if with_history else None
        return sanity.faults(record.content) or sanity.faults(_measured(artifact), history)

    def _history_of(self, record: Record) -> sanity.History | None:
        """What gives the earlier numbers of the same call, page or claim. None if the record is of none of those."""
        measured = (record.tool, record.input_hash, record.source_url, record.subject, record.attribute)
        if not any(measured):
            return None
        return partial(self._compare_in_series, "\0".join((self.reader.scope.namespace, *measured)), record.id)

    def _compare_in_series(self, series: str, name: str, numbers: dict[str, float]) -> list[dict[str, float]]:
        """The numbers that a result is to be compared with. It becomes a sample itself."""
        sample = Sample(series, name, numbers)
        earlier = self.short_term.earlier_numbers(sample, self.samples)
        self.samples.append(sample)
        return earlier

    def _out_of_date(self, record: Record) -> Iterator[str]:
        if record.expires_at and clock.seconds(record.expires_at) <= clock.now():
            yield "freshness: it has expired. Fetch it again."
        if is_withdrawn(self.reader, record) or is_retired(self.reader, record):
            yield "freshness: it has been retired or found changed since it was fetched. Fetch it again."
        if record.rests_on and (change := change_in(self.reader.layout, record)):
            yield f"freshness: {change} since it was read."

    def _cited(self, name: str) -> Record | None:
        """The record with this id, if it has just passed or is stored."""
        return self.passed.get(name) or self.reader.find_seen(name)

    def _beneath(self, record: Record) -> dict[str, Record]:
        """By id, all that a record cites, all that those cite, and so on."""
        found: dict[str, Record] = {}
        pending = record.cites
        while pending:
            name = pending.pop()
            if name not in found and (cited := self._cited(name)):
                found[name] = cited
                pending += cited.cites
        return found

    def unsupported(self, record: Record, as_history: bool = False) -> Iterator[str]:
        """What a record's sources and citations lack.

        `as_history` asks only whether it could once have passed: what has gone stale since will show in recall.
        """
        names = sources.names_of(record)
        if record.type == EVIDENCE and not names:
            yield "source: evidence needs a URL, a file, a tool or an origin."
        if record.type == EVIDENCE and names and not as_history and self.short_term.fails_often(names[0]):
            yield f"source: {names[0]} has failed too often of late."
        if record.type in CONCLUSIONS and not record.cites:
            yield f"citations: a {record.type} has to cite what it rests on, with --cites."
        if record.type == COUNTERCLAIM and not self._cited(record.against):
            yield "citations: a counterclaim has to name the stored claim that it is against."
        for name in record.cites:
            cited = self._cited(name)
            if cited is None:
                yield f"citations: {name} {'did not pass' if name in self.rulings else 'is not stored'}."
            elif not as_history and name not in self.passed and (why := self._unfit(cited)):
                yield f"freshness: {name} {why}."
        if record.type in NEEDS_SOURCES:
            yield from self._too_few_sources(record, as_history)

    def _too_few_sources(self, record: Record, as_history: bool) -> Iterator[str]:
        beneath = self._beneath(record).values()
        if as_history and any(not cited.content for cited in beneath):
            return  # What has been forgotten may well have backed it.
        evidence = [cited for cited in beneath if cited.type == EVIDENCE]
        if not as_history:
            evidence = list(filter(self._has_usable_source, evidence))
        if not sources.are_independent(evidence):
            origins = dict.fromkeys(names[0] for names in map(sources.names_of, evidence) if names)
            listed = ", ".join(origins) or "none"
            yield f"sources: it needs two of another origin and with other content. Its origins are: {listed}."

    def _unfit(self, stored: Record) -> str:
        """Why a stored entry cannot be relied on. Empty if it can."""
        if not stored.holds:
            return f"is {stored.status}"
        doubt = self.reader.freshness.doubt(stored)
        return f"is stale, as {doubt.caveat}" if doubt else ""

    def _has_usable_source(self, evidence: Record) -> bool:
        names = sources.names_of(evidence)
        is_blocked = sources.is_blocked(names, self.reader.layout.settings.blocked_sources)
        return bool(names) and not is_blocked and not self.short_term.fails_often(names[0])

    def _contradictions(self, record: Record) -> Iterator[str]:
        """A reason for each memory, and each result of this batch, that says otherwise than a record."""
        if record.type == EVIDENCE:  # It only records what a source said.
            return
        spared = {record.id}
        if opposed := self._cited(record.against):  # A counterclaim is meant to contradict that, and what it cites.
            spared.update([opposed.id, *self._beneath(opposed)])
        rivals = [
            stored.record for stored, _ in finding.conflicts(self.reader, record) if not self._unfit(stored.record)
        ]
        rivals += [other for other in self.passed.values() if finding.contradicts(record, other)]
        for rival in rivals:
            if rival.id not in spared:
                yield f"contradiction: {rival.id} says otherwise."


def _measured(artifact: Artifact) -> object:
    """What a result's sanity is judged by: its data, or else the number in its claim, or else its content."""
    if artifact.data is not None:
        return artifact.data
    record = artifact.record
    try:
        return {record.attribute: float(record.value.replace(",", ""))}
    except ValueError:
        return record.content


def verify_imports(
    short_term: ShortTermStore, reader: EntryReader, draft: Draft, records: list[Record]
) -> dict[str, str]:
    """Judge imported records, and let the draft take those that pass. Returns why each other one fails, by id."""
    verifier = Verifier(reader, draft, short_term, {})
    verifier.passed = {record.id: record for record in records}
    to_judge = [record for record in records if record.type in VERIFIED and record.content and not record.struck]
    refused: dict[str, str] = {}
    for record in to_judge:
        if reasons := verifier.unsound(Artifact.of(record), with_history=False):
            refused[record.id] = reasons[0]
        elif record.type == EVIDENCE and not (record.rests_on or record.expires_at):
            refused[record.id] = "freshness: evidence needs a file to rest on, or a time when it expires."
    while True:  # What rests on a refused record is refused in the next round.
        for name in refused:
            verifier.passed.pop(name, None)
        newly_refused = {}
        for record in to_judge:
            if record.id not in refused and (why := next(verifier.unsupported(record, as_history=True), "")):
                newly_refused[record.id] = why
        if not newly_refused:
            break
        refused.update(newly_refused)
    draft.verified.update(record.id for record in records if record.id not in refused)
    return refused
