"""The line that asks the agent to `correct` or `add`, where a message may call for that and the rules are not sure."""

from typing import NamedTuple

from indexer.call import Call, read_only
from indexer.conversation.remarks import CLAUSE_END, Remarks, telling_words
from indexer.entries import finding
from indexer.entries.reader import EntryReader, StoredEntry, reader_of
from indexer.language.claims import claims_of
from indexer.language.extraction import Finding, findings
from indexer.learn import remembering
from indexer.notes.model import short_hash
from indexer.notes.record import Record
from indexer.recall.packing import Delivery, framed
from indexer.recall.turn import TurnPlan
from indexer.recall.working_words import is_instruction
from indexer.text import frames
from indexer.text.size import estimate_tokens
from indexer.text.terms import term_of

_BLOCKS_READ = 4
_LONGEST_STATEMENT = 45  # Tokens.
_TELLING = 1.0  # What the words that a message shares with a statement must be worth.
_SHARE = 0.25  # Of all that the words of its clause are worth.
_ASKED_TO_ADD = "asked-to-add"
_TURNS_BETWEEN_REQUESTS_TO_ADD = 5  # Until then the model still has the last one near.


class Request(NamedTuple):
    line: str = ""
    quote: str = ""  # The statement that the line names, in a frame, unless the turn shows it anyway.
    keys: tuple[str, ...] = ()  # By which the model is known to have been asked, and to have heard the findings.


@read_only
def request_to_agent(call: Call, plan: TurnPlan, remarks: Remarks) -> Request:
    reader, mode = reader_of(call), call.layout.settings.remember
    found = findings(plan.message.text)
    unsure = [one for one in found if not _is_settled(reader, one, mode, plan.delivery)]
    request = _request(reader, plan, remarks, unsure) if unsure or not found else Request()
    heard = (short_hash(remembering.waiting_key(call.scope, one)) for one in unsure)
    return request._replace(keys=(*request.keys, *heard))


def _request(reader: EntryReader, plan: TurnPlan, remarks: Remarks, unsure: list[Finding]) -> Request:
    assert plan.ranking is not None
    known, muted = plan.delivery.known, plan.ranking.match.muted
    blocks = [candidate.number for candidate in plan.ranking.candidates[:_BLOCKS_READ]]
    near = [
        one
        for number in blocks
        for one in reader.within(number)
        if estimate_tokens(one.record.content) <= _LONGEST_STATEMENT
    ]
    likely = _spoken_of(near, remarks.statements)
    wrong = [conflict.stored for one in unsure for conflict in finding.conflicts(reader, remembering.as_record(one))]
    compared = [*likely, *near] if remarks.of_change else likely
    wrong += [stored for stored in compared if _is_contradicted(stored, remarks.statements)]
    wrong += [stored for stored in likely if _may_have_changed(stored, remarks) and not _is_a_step(stored)]
    # A dated note says what held on its day.
    if meant := next((stored for stored in wrong if stored.number not in muted and not stored.row.date), None):
        request = _to_correct(meant, plan)
        return Request() if request.keys[0] in known else request
    is_lasting = remarks.of_something_lasting or any(one.explicit for one in unsure)
    was_just_asked = _ASKED_TO_ADD in known and known[_ASKED_TO_ADD] < _TURNS_BETWEEN_REQUESTS_TO_ADD
    if is_lasting and not (plan.delivery.is_personal or was_just_asked):
        return Request(frames.REQUEST_TO_ADD, keys=(_ASKED_TO_ADD,))
    return Request()


def _is_settled(reader: EntryReader, found: Finding, mode: str, delivery: Delivery) -> bool:
    """Whether a finding is known, or the rules will store it and leave nothing that says otherwise."""
    record = remembering.as_record(found)
    if finding.duplicate(reader, record):
        return True
    if delivery.is_personal or not (mode == "all" or remembering.is_urgent(reader, found)):
        return False
    wrong = finding.conflicts(reader, record)
    return not wrong or remembering.strikes_out(reader, found, wrong)


def _spoken_of(near: list[StoredEntry], statements: list[str]) -> list[StoredEntry]:
    """Those of the notes' statements that a message has enough words of, the likeliest first."""
    said = telling_words(" ".join(statements))
    found = [(max(_fit(clause, said) for clause in CLAUSE_END.split(one.record.content)), one) for one in near]
    return [stored for fit, stored in sorted(found, key=lambda one: -one[0]) if fit]


def _fit(clause: str, said: dict[str, float]) -> float:
    words = telling_words(clause)
    shared, whole = sum(worth for word, worth in words.items() if word in said), sum(words.values())
    return shared * shared / whole if shared >= max(_TELLING, _SHARE * whole) else 0


def _may_have_changed(stored: StoredEntry, remarks: Remarks) -> bool:
    if remarks.of_replacement or not remarks.of_change:
        return remarks.of_replacement
    return not all(_is_other_news(stored.record.content, statement) for statement in remarks.statements)


def _is_other_news(noted: str, said: str) -> bool:
    """Whether a remark opens with a note's subject and tells something else of it: that the server is up again."""
    mine, theirs = ([key for claim in claims_of(text) for key in claim.order] for text in (noted, said))
    subject = set(mine) & set(theirs)
    opens_both = set(mine[: len(subject)]) == subject == set(theirs[: len(subject)])
    return opens_both and len(subject) < min(len(mine), len(theirs))


def _is_a_step(stored: StoredEntry) -> bool:
    """Whether a statement tells what to do. Who reports having done it has not corrected it."""
    return is_instruction(term_of(stored.record.content.partition(" ")[0].lower()))


def _is_contradicted(stored: StoredEntry, statements: list[str]) -> bool:
    return any(finding.contradicts(Record.new(statement), stored.record) for statement in statements)


def _to_correct(stored: StoredEntry, plan: TurnPlan) -> Request:
    row, content = stored.row, stored.record.content
    block, dot, place = stored.id.partition(".")
    name = f"{block[:8]}{dot}{place}"
    # The request stands outside the frame, so it must hold no text of a note. The quotation has the id.
    quote = frames.quote(row.path, row.start_line, row.end_line, f"(id {name})", content)
    is_shown = f"id {name})" in plan.packed.text
    delivery = plan.delivery
    if plan.packed.text:
        delivery = delivery._replace(folder="", is_personal=False)
    line = frames.request_to_correct(name, plan.delivery.is_personal)
    return Request(line, "" if is_shown else framed([quote], [], delivery), (f"asked:{name}",))
