"""Extraction from end to end: on request, and unasked on a hook's message."""

from collections.abc import Callable
from functools import partial

from indexer.call import Core
from indexer.config.folders import state_folder
from indexer.entries import transaction
from indexer.entries.changes import Outcome
from indexer.entries.draft import Draft
from indexer.entries.reader import EntryReader
from indexer.entries.uses import Uses
from indexer.errors import BusyError, MemidxError
from indexer.language.extraction import Finding, findings
from indexer.learn import remembering
from indexer.notes.layout import Layout


def _storing(found: Finding) -> Callable[[EntryReader, Draft], Outcome]:
    return lambda reader, draft: remembering.store(reader, draft, found)


def store_all(core: Core, layout: Layout, found: list[Finding]) -> list[Outcome]:
    if not found:
        return []
    with transaction.opened(core, layout) as at, at.step("extract", found):
        return [at.change("extract", _storing(one)) for one in found]


def notice(core: Core, layout: Layout, message: str, attempt: str) -> None:
    mode = layout.settings.remember
    if mode == "off":
        return
    found = findings(message) + remembering.repeated_choices(Uses(state_folder(core.root), core.warn), message, attempt)
    for one in found:
        if mode == "all" or core.reader(layout, partial(remembering.is_urgent, found=one)):
            try:
                store_all(core, layout, [one])
                continue
            except BusyError:
                raise
            except MemidxError as error:  # Such as a file that may not be rewritten. The review will offer it.
                core.warn(str(error))
        core.reader(layout, partial(remembering.put_waiting, found=one))
