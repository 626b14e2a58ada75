"""What becomes of the things that a message gives away: stored at once, or left for the review."""

import json
from typing import NamedTuple

from indexer.config.templates import phrases
from indexer.entries import changes, finding, gate
from indexer.entries.changes import Outcome
from indexer.entries.draft import Draft
from indexer.entries.model import CLASSES, INFERRED, STARTING_CONFIDENCE, SURE, USER, Added
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.entries.uses import Uses
from indexer.language.claims import claims_of
from indexer.language.cues import PREFERENCE
from indexer.language.extraction import CORRECTION, REQUEST, Finding, choices
from indexer.notes.branches import Scope
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import short_hash
from indexer.notes.record import MAIN, Record
from indexer.text.chinese import simplify

_CHOICES_THAT_ARE_A_PREFERENCE = 3
_WORDS_LOST_AT_MOST = 2


class Waiting(NamedTuple):
    key: str
    finding: Finding


def as_record(found: Finding) -> Record:
    return gate.new_record(found.type, found.content, USER if found.explicit else INFERRED, found.tags)


def repeated_choices(uses: Uses, message: str, attempt: str) -> list[Finding]:
    """A retried turn has the same `attempt`, and counts once."""
    language = "en" if message.isascii() else "zh-Hans" if simplify(message) == message else "zh-Hant"
    return [
        Finding(phrases(language)["prefers"].format(name=typed), PREFERENCE, (member.tag, "style"), explicit=False)
        for typed, member in choices(message)
        if uses.choose(short_hash(f"{attempt}\0{message}"), member.group, member.name) == _CHOICES_THAT_ARE_A_PREFERENCE
    ]


def preview(reader: EntryReader, found: Finding) -> Added:
    record = as_record(found)
    twin = finding.duplicate(reader, record)
    source, against = (
        record.get("source") or USER,
        finding.as_conflicts(reader, record.content, finding.conflicts(reader, record)),
    )
    return Added(
        twin.id if twin else "",
        found.type,
        found.content,
        list(found.tags),
        source=source,
        confidence=STARTING_CONFIDENCE[source],
        memory_class=CLASSES[found.type],
        duplicate=twin is not None,
        conflicts=against,
    )


def store(reader: EntryReader, draft: Draft, found: Finding, approved: bool = False) -> Outcome:
    """A correction strikes out what it contradicts, if that is one thing. A person's approval is confirmation."""
    record = as_record(found).changed(confidence=SURE * (approved and not found.explicit))
    wrong = finding.conflicts(reader, record) if found.intent == CORRECTION else []
    if len(wrong) != 1 or not _may_be_struck(reader, wrong[0][0], record):
        return changes.add(reader, draft, record, None)
    old = wrong[0][0]
    reason = phrases(reader.layout.settings.language)["corrected"]
    return changes.correct(reader, draft, old.id, record.content, reason, old.record.get("tags") or found.tags)


def _may_be_struck(reader: EntryReader, old: StoredEntry, new: Record) -> bool:
    """Not if it says more than what was corrected, nor in a daily note, which says what held on its day."""
    if old.record.get("from"):
        return False  # The check of imports deals with it.
    claims, said = claims_of(old.record.content), set().union(*(c.keys | c.denied for c in claims_of(new.content)))
    if len(claims) > 1 or len(claims[0].keys - said) > _WORDS_LOST_AT_MOST:
        return False
    is_memory_file = old.row.path in (INDEX_FILE, reader.layout.content_file) and reader.layout.kind != "hermes"
    return old.statement is None or (is_memory_file and reader.scope.branch == MAIN)


def is_urgent(reader: EntryReader, found: Finding) -> bool:
    """A request to remember, a correction that leaves no doubt about what was wrong, or a confirmation."""
    if found.intent != CORRECTION:
        return found.intent == REQUEST or _confirms(reader, found)
    wrong = finding.conflicts(reader, as_record(found))
    return len(wrong) == 1 or (not wrong and found.names_the_mistake)


def _confirms(reader: EntryReader, found: Finding) -> bool:
    twin = finding.duplicate(reader, as_record(found))
    return twin is not None and twin.statement is None


def put_waiting(uses: Uses, scope: Scope, found: Finding) -> None:
    """Leave a finding for the review to offer."""
    key = f"{scope.branch} {scope.namespace} {short_hash(gate.gist(found.content))}"
    uses.put_waiting(key, json.dumps(found, ensure_ascii=False))


def waiting(reader: EntryReader) -> list[Waiting]:
    """Newest first, without what has been stored since, even if it was then struck out."""
    stored = {gate.gist(record.content) for record in reader.view.records.values() if record.struck}
    found = [
        Waiting(key, Finding(*json.loads(saved)))
        for key, saved in reader.uses.waiting().items()
        if key.startswith(f"{reader.scope.branch} {reader.scope.namespace} ")
    ]
    return [
        one
        for one in found
        if gate.gist(one.finding.content) not in stored and not finding.duplicate(reader, as_record(one.finding))
    ]
