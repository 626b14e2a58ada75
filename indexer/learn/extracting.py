"""The `extract` command, and the same done unasked on a hook's message."""

from contextlib import suppress

from indexer import clock
from indexer.call import Call, read_only
from indexer.entries.changes import Outcome
from indexer.entries.commands import as_stored
from indexer.entries.model import Added
from indexer.entries.reader import reader_of, uses_of
from indexer.entries.transaction import transaction
from indexer.errors import LONGEST_MESSAGE, BusyError, MemidxError, within_length
from indexer.language.extraction import Finding, findings, statements_of_themselves
from indexer.learn import remembering
from indexer.recall.recording import turn_store_of
from indexer.text.size import well_formed


def extract(call: Call, message: str, store: bool) -> list[Added]:
    found = findings(well_formed(within_length("message", message, LONGEST_MESSAGE)))
    if not store:
        return _previews(call, found)
    call.view()  # An unknown branch is an error even where there is nothing to store.
    return [as_stored(call, outcome) for outcome in _store_all(call, found)]


@read_only
def _previews(call: Call, found: list[Finding]) -> list[Added]:
    reader = reader_of(call)
    return [remembering.preview(reader, finding) for finding in found]


def _store_all(call: Call, found: list[Finding]) -> list[Outcome]:
    if not found:
        return []
    with transaction(call) as tx, tx.step("extract", found):
        return [tx.change("extract", None, remembering.store, finding) for finding in found]


def learn_from(call: Call, message: str, attempt: str, turn: dict[str, object] | None = None) -> None:
    """Store what a hook's message says that cannot wait, and leave the rest for the review."""
    mode = call.layout.settings.remember
    if mode == "off":
        return
    found = findings(message)
    said = [finding.content for finding in found if finding.explicit] + statements_of_themselves(message)
    remembering.withdraw(uses_of(call), call.scope, said)
    for finding in found + remembering.repeated_choices(uses_of(call), message, attempt):
        if mode == "all" or _is_urgent(call, finding):
            try:
                (outcome,) = _store_all(call, [finding])
                if turn:
                    _log_for_why(call, turn, outcome)
                continue
            except BusyError:
                raise
            except MemidxError as error:  # Such as a file that may not be rewritten. The review will offer it.
                call.warn(str(error))
        if not _is_known(call, finding):
            remembering.put_waiting(uses_of(call), call.scope, finding)


def _log_for_why(call: Call, turn: dict[str, object], outcome: Outcome) -> None:
    """Log what a turn has changed in the notes. It names ids alone, so that the log keeps no copy of the text."""
    stored = None if outcome.duplicate else outcome.id
    with suppress(OSError):
        turn_store_of(call).log({**turn, "event": "learned", "hits": [], "stored": stored, "struck": outcome.replaced})


@read_only
def _is_urgent(call: Call, finding: Finding) -> bool:
    return remembering.is_urgent(reader_of(call), finding)


@read_only
def _is_known(call: Call, finding: Finding) -> bool:
    return remembering.was_stored(reader_of(call), finding, clock.now())
