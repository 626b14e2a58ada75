"""Finds the entries of an import that may not be stored, before any is."""

from indexer.entries import admission
from indexer.entries.draft import Draft
from indexer.entries.filing import topic_heading
from indexer.entries.reader import EntryReader
from indexer.errors import MemidxError
from indexer.imports.formats import Incoming
from indexer.verify.judging import verify_imports
from indexer.verify.short_term import ShortTermStore

_IDS_NAMED = 8


def refusals(
    reader: EntryReader, draft: Draft, incoming: list[Incoming], skip_refused: bool, short_term: ShortTermStore
) -> dict[str, str]:
    """By id, why entries may not be stored. Unless they are to be skipped, any one stops the whole import."""
    refused = verify_imports(short_term, reader, draft, [item.record for item in incoming])
    for item in incoming:
        if why := _refusal(item):
            refused[item.record.id] = why
    if refused and not skip_refused:
        names = list(refused)
        raise admission.Refused(
            f"Nothing was imported, as {len(names)} of the entries cannot be stored: {', '.join(names[:_IDS_NAMED])}. "
            f"Of {names[0]}: {refused[names[0]]} Mend them, or leave them out with --skip-refused."
        )
    return refused


def _refusal(item: Incoming) -> str:
    """The cause in the message with which `add` would refuse an entry. Empty if it would not."""
    try:
        admission.admit(item.record)
        if item.topic:
            topic_heading(item.topic)
    except MemidxError as error:
        return str(error).partition(": ")[2].partition(". ")[0] + "."
    return ""
