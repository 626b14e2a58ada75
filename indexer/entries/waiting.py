"""When a finding that waits for the review is settled: an entry says it, or the user has taken it back."""

import json
from collections.abc import Sequence

from indexer import clock
from indexer.call import Call
from indexer.config.personal import state_folders_reached
from indexer.entries.finding import overlap
from indexer.entries.uses import Uses
from indexer.errors import MemidxError, describe
from indexer.notes.branches import Scope
from indexer.notes.record import Record

_SECONDS_OF_A_TURN = 900
_SAME_WORDS = 0.75


def key_prefix(scope: Scope) -> str:
    return f"{scope.branch} {scope.namespace} "


def says(record: Record, content: str, said_at: float) -> bool:
    """Whether an entry says what a finding does, in any words. One made in the same turn may name the subject anew."""
    from indexer.language.claims import keys_of, subject_of
    from indexer.language.contradiction import contradiction

    wanted, present = keys_of(content), keys_of(record.content)
    if record.is_second_hand or not wanted or len(wanted & present) < _SAME_WORDS * len(wanted):
        return False
    is_of_that_turn = abs(clock.seconds(record.recorded_at) - said_at) < _SECONDS_OF_A_TURN
    is_the_same_thing = wanted <= present and subject_of(record.content) <= wanted
    return (is_of_that_turn or is_the_same_thing) and not contradiction(record.content, content)


def overlaps(first: str, second: str) -> bool:
    """Whether one text has most words of the other, whichever is the shorter."""
    from indexer.language.claims import keys_of

    mine, theirs = keys_of(first), keys_of(second)
    shared = len(mine & theirs)
    return shared > 0 and max(shared / min(len(mine), len(theirs)), overlap(first, second)) >= _SAME_WORDS


def left_after(statement: str, content: str) -> str:
    """What a later statement of the user's leaves of a finding: all of it, the rest of its list, or nothing."""
    from indexer.entries.clauses import refutes, without_denied_item

    return without_denied_item(content, statement) or ("" if refutes(statement, content) else content)


def drop_stored(call: Call, stored: Sequence[Record]) -> None:
    """Delete the findings that these entries say or contradict, so that none outlives its entry's privacy."""
    for folder in state_folders_reached(call.root):
        prefix = key_prefix(call.scope) if folder == call.state_folder else ""
        uses = Uses(folder, call.warn)
        try:
            if uses.exists():
                waiting = uses.waiting().items()
                uses.drop_waiting([key for key, one in waiting if key.startswith(prefix) and _settle(stored, *one)])
        except (OSError, MemidxError) as error:  # The entry is stored by now.
            call.warn(f"{describe(error)} What was said in passing may still be recalled as unconfirmed.")


def _settle(stored: Sequence[Record], said_at: float, finding: str) -> bool:
    content = json.loads(finding)[0]
    return any(says(record, content, said_at) or _takes_back(record, content) for record in stored)


def _takes_back(record: Record, content: str) -> bool:
    is_the_users_word = not (record.source or record.is_second_hand or record.context or record.happened_at)
    return is_the_users_word and not left_after(record.content, content)
