"""How the user's agent helps a review: it is handed likely contradictions, and adds proposals. It applies none."""

from indexer.adoption import require_settings
from indexer.call import Call, read_only
from indexer.entries.reader import EntryReader, reader_of
from indexer.errors import MemidxError
from indexer.notes.model import short_hash
from indexer.review.checks.checking import NoteChecks
from indexer.review.checks.from_agents import Suggestion, add_suggestion
from indexer.review.checks.sayings import Saying, Sayings
from indexer.review.context import ReviewContext
from indexer.review.model import Pair, Quoted
from indexer.sync.refreshing import tidy_turn_state
from indexer.text.frames import printable
from indexer.text.secrets import mask
from indexer.text.size import well_formed

_LONGEST_REASON = 300
_STATEMENTS_NAMED = 12


def likely_contradictions(call: Call) -> list[Pair]:
    require_settings(call.root)
    tidy_turn_state(call)  # Before the lock: a first index can take long.
    with call.writing():
        return _pairs(call)


@read_only
def _pairs(call: Call) -> list[Pair]:
    return NoteChecks(ReviewContext(call)).pairs()


def propose(call: Call, outdated: str, why: str, instead: str | None) -> Quoted:
    require_settings(call.root)
    if not why.strip() or len(why) > _LONGEST_REASON:
        raise MemidxError(f"Say why it no longer holds, in 1 to {_LONGEST_REASON} characters, for the user to judge.")
    tidy_turn_state(call)
    with call.writing():
        wrong, right, quoted = _statements(call, outdated, instead)
        reason = " ".join(mask(printable(well_formed(why))).split())
        suggestion = Suggestion(wrong.row.path, short_hash(wrong.text), reason)
        if right:
            suggestion = suggestion._replace(other_path=right.row.path, other_hash=short_hash(right.text))
        add_suggestion(call.state_folder, suggestion)
    return quoted


@read_only
def _statements(call: Call, outdated: str, instead: str | None) -> tuple[Saying, Saying | None, Quoted]:
    sayings, reader = Sayings(ReviewContext(call)), reader_of(call)
    wrong, right = _named(sayings, reader, outdated), _named(sayings, reader, instead) if instead else None
    if wrong == right:
        raise MemidxError("A statement cannot hold instead of itself. Name the other one of the pair.")
    return wrong, right, sayings.quoted(wrong)


def _named(sayings: Sayings, reader: EntryReader, name: str) -> Saying:
    meant = reader.resolve_any(name)
    if len(meant) > 1:
        listed = "".join(f"\n  {one.id}  {one.record.content[:100]}" for one in meant[:_STATEMENTS_NAMED])
        raise MemidxError(f"That passage says {len(meant)} things. Name one:{listed}")
    for saying in sayings.of(meant[0].number) if meant[0].number in sayings.blocks else ():
        if saying.id == meant[0].id:
            return saying
    raise MemidxError(
        f"{name} is struck out, second-hand or git-ignored, or holds a secret, so no review covers it. "
        "Tell the user instead."
    )
