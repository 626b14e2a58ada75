"""The cues that come with a new entry."""

from collections.abc import Iterable

from indexer.call import Call, read_only
from indexer.entries.reader import reader_of
from indexer.errors import MemidxError, describe, within_length
from indexer.notes.cue_lines import split_cues
from indexer.sync.cue_files import change_cues
from indexer.sync.cue_plan import CueChange
from indexer.sync.cue_screen import MaskedWords, screened


def screened_cues(call: Call, given: str | Iterable[str]) -> list[str]:
    """The cues that may be stored, with a warning for each other one."""
    cues = split_cues(given) if isinstance(given, str) else [within_length("cue", cue) for cue in given or ()]
    if not any(cues):
        return []
    kept, reasons = screened(cues, _masked_words(call))
    call.warn(*(f"The entry's {reason}" for reason in reasons))
    return kept


@read_only
def _masked_words(call: Call) -> set[str]:
    return MaskedWords(call.layout, call.view()).anywhere


def give_cues(call: Call, name: str, cues: list[str]) -> None:
    """Give cues to an entry, or to the block of a statement. It is stored by now, so a failure only warns."""
    if not cues:
        return
    try:
        block_id, is_hand_written = _block_of(call, name)
        # Cues for one statement do not cover the others in its block.
        change_cues(call, CueChange(add={block_id: cues}, is_partial=is_hand_written))
    except (OSError, MemidxError) as error:
        call.warn(f"{describe(error)} The entry is stored without its cues.")


@read_only
def _block_of(call: Call, name: str) -> tuple[str, bool]:
    stored = reader_of(call).resolve_any(name)[0]
    return stored.row.id, stored.is_hand_written
