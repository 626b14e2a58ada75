"""The rules for what is found in a message: whether it is stored at once or left for the review, and how."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from indexer.config.templates import phrases
from indexer.entries import admission, changes, finding
from indexer.entries.changes import Outcome
from indexer.entries.draft import Draft
from indexer.entries.model import CLASSES, INFERRED, STARTING_CONFIDENCE, SURE, USER, Added
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.entries.uses import Uses
from indexer.entries.waiting import key_prefix, left_after, says
from indexer.errors import MemidxError
from indexer.language.claims import claims_of, keys_of
from indexer.language.extraction import CORRECTION, REQUEST, Finding, choices
from indexer.language.markers import PREFERENCE
from indexer.notes.branches import Scope
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import short_hash
from indexer.notes.record import MAIN, Record
from indexer.text.chinese import SIMPLIFIED, script_of

_CHOICES_THAT_ARE_A_PREFERENCE = 3
_WORDS_LOST_AT_MOST = 2
_FEW = 5


class Waiting(NamedTuple):
    """A finding that waits for the review."""

    key: str
    finding: Finding


def as_record(found: Finding) -> Record:
    return admission.new_record(found.type, found.content, USER if found.explicit else INFERRED, found.tags)


def repeated_choices(uses: Uses, message: str, attempt: str) -> list[Finding]:
    """Count the choices that a message makes, and return a preference for each that has now been made often enough.

    A retried turn has the same `attempt`, and counts once.
    """
    found = []
    for typed, member in choices(message):
        in_a_row = uses.choose(short_hash(f"{attempt}\0{message}"), member.group, member.name)
        if in_a_row == _CHOICES_THAT_ARE_A_PREFERENCE:
            content = phrases(_language_of(message))["prefers"].format(name=typed)
            found.append(Finding(content, PREFERENCE, (member.tag, "style"), explicit=False))
    return found


def _language_of(message: str) -> str:
    if message.isascii():
        return "en"
    return script_of(message) or SIMPLIFIED


def preview(reader: EntryReader, found: Finding) -> Added:
    """The entry that storing a finding would make."""
    record = as_record(found)
    twin = finding.duplicate(reader, record)
    source = record.source or USER
    return Added(
        twin.id if twin else "",
        found.type,
        found.content,
        list(found.tags),
        source=source,
        confidence=STARTING_CONFIDENCE[source],
        memory_class=CLASSES[found.type],
        duplicate=twin is not None,
        conflicts=finding.as_conflicts(reader, record.content, finding.conflicts(reader, record)),
    )


def store(reader: EntryReader, draft: Draft, found: Finding, approved: bool = False) -> Outcome:
    """Store a finding. A correction also strikes out what it contradicts, if that is one thing."""
    record = as_record(found)
    if approved and not found.explicit:  # A person has confirmed what was only inferred.
        record = record.changed(confidence=SURE)
    wrong = finding.conflicts(reader, record)
    if not strikes_out(reader, found, wrong):
        closed = next((one.stored for one in wrong if changes.is_in_closed_note(reader, one.stored)), None)
        if closed and not approved:
            raise MemidxError(
                f"Not stored: it is about {closed.row.path}, which is git-ignored or has fewer readers than "
                f"{reader.layout.content_file}. Run `memidx correct {closed.id}` with it, which keeps it there."
            )
        return changes.add(reader, draft, record, None)
    old = wrong[0].stored
    reason = phrases(reader.layout.settings.language)["corrected"]
    return changes.correct(reader, draft, old.id, record.content, reason, old.record.tags or found.tags)


def strikes_out(reader: EntryReader, found: Finding, wrong: Sequence[finding.Conflict]) -> bool:
    """Whether storing a finding strikes out what it contradicts."""
    return found.intent == CORRECTION and len(wrong) == 1 and _may_be_struck(reader, wrong[0].stored, as_record(found))


def _may_be_struck(reader: EntryReader, old: StoredEntry, correction: Record) -> bool:
    """Whether a correction may strike out a memory unasked. It may not if that says more than was corrected."""
    if old.record.is_second_hand:
        return False  # The check of imports deals with it.
    claims = claims_of(old.record.content)
    corrected = keys_of(correction.content)
    if len(claims) > 1 or len(claims[0].keys - corrected) > _WORDS_LOST_AT_MOST:
        return False
    if not old.is_hand_written:
        return True
    # Other notes are left alone. A daily note, for one, says what held on its day.
    is_memory_file = old.row.path in (INDEX_FILE, reader.layout.content_file) and reader.layout.kind != "hermes"
    return is_memory_file and reader.scope.branch == MAIN


def is_urgent(reader: EntryReader, found: Finding) -> bool:
    """Whether a finding is stored at once: a request to remember, a confirmation, or an unmistakable correction."""
    if found.intent != CORRECTION:
        return found.intent == REQUEST or _confirms(reader, found)
    wrong = finding.conflicts(reader, as_record(found))
    return len(wrong) == 1 or (not wrong and found.names_the_mistake)


def _confirms(reader: EntryReader, found: Finding) -> bool:
    twin = finding.duplicate(reader, as_record(found))
    return twin is not None and not twin.is_hand_written


def waiting_key(scope: Scope, found: Finding) -> str:
    return key_prefix(scope) + short_hash(admission.gist(found.content))


def put_waiting(uses: Uses, scope: Scope, found: Finding) -> None:
    """Leave a finding for the review to offer."""
    uses.put_waiting(waiting_key(scope, found), json.dumps(found, ensure_ascii=False))


def withdraw(uses: Uses, scope: Scope, statements: Sequence[str]) -> None:
    """Take out of the waiting findings what these later statements of the user's contradict."""
    for key, queued in uses.waiting().items() if statements else ():
        found = Finding(*json.loads(queued.finding))
        left = found.content
        for statement in statements:
            left = left and left_after(statement, left)
        if key.startswith(key_prefix(scope)) and left != found.content:
            if left:
                put_waiting(uses, scope, found._replace(content=left))
            uses.drop_waiting([key])


def id_in_review(key: str) -> str:
    """The id of the proposal to store a waiting finding."""
    return short_hash(f"remember\0{key}")[:6]


def waiting(reader: EntryReader, among: Collection[str] | None = None) -> list[Waiting]:
    """This scope's waiting findings, newest first, but for those stored since, even if they were then struck out."""
    struck = {admission.gist(record.content) for record in reader.view.records.values() if record.struck}
    still_waiting = []
    for key, queued in reader.uses.waiting().items():
        if not key.startswith(key_prefix(reader.scope)) or (among is not None and key not in among):
            continue
        found = Finding(*json.loads(queued.finding))
        if admission.gist(found.content) not in struck and not was_stored(reader, found, queued.time):
            still_waiting.append(Waiting(key, found))
    return still_waiting


def was_stored(reader: EntryReader, found: Finding, said_at: float) -> bool:
    """Whether a note says the same, or an entry does in words of its own."""
    if finding.duplicate(reader, as_record(found)):
        return True
    return any(
        says(stored.record, found.content, said_at) for stored, _ in finding.similar(reader, found.content, 0, _FEW)
    )
