"""Carries out the accepted proposals about notes."""

from collections import defaultdict
from functools import partial

from indexer.entries import changes
from indexer.entries.draft import Draft
from indexer.entries.reader import EntryReader
from indexer.entries.transaction import EntryTransaction
from indexer.errors import MemidxError
from indexer.review.checks.mending import Mend, NewRule, Strike, mended, path_of, reworded, row_of
from indexer.review.choosing import Chosen
from indexer.sync import losses
from indexer.text.encoding import rewritable
from indexer.workspace_files import WorkspaceFiles


def fix_notes(tx: EntryTransaction, chosen: Chosen) -> None:
    """A proposal is carried out in all of its files or in none. One that cannot be is moved to the refused."""
    by_path: dict[str, list[Mend]] = defaultdict(list)
    entries: list[Mend] = []
    for proposal in [proposal for proposal in chosen.result.applied if proposal.id in chosen.mends]:
        mends = chosen.mends[proposal.id]
        of_entries = [mend for mend in mends if (row := row_of(mend)) and row.record]
        of_text = [mend for mend in mends if mend not in of_entries]
        if reason := _obstacle(tx.files, of_text):
            chosen.result.applied.remove(proposal)
            chosen.result.refused[proposal.id] = reason
            continue
        entries += of_entries
        for mend in of_text:
            by_path[path_of(mend)].append(mend)
    if by_path:
        losses.take_snapshots(tx.files)
        # All of a file's changes at once, while its lines are where the search index has them.
        for path, mends in by_path.items():
            tx.files.writer.edit(path, partial(_mended, path, mends))
        losses.take_snapshots(tx.files, ours=True)
    for mend in entries:
        try:
            tx.change("review", None, _mend_entry, mend, chosen.context.words["dropped_in_review"])
        except MemidxError as error:  # Such as a verified entry, whose words stay as they are.
            tx.call.warn(str(error))


def _mend_entry(reader: EntryReader, draft: Draft, mend: Mend, reason: str) -> None:
    if isinstance(mend, Strike):
        changes.drop(reader, draft, mend.saying.id, reason)
    elif not isinstance(mend, NewRule) and (row := row_of(mend)):
        record = reader.resolve(row.id).record
        if not record.struck:
            changes.update(reader, draft, row.id, "content", reworded(record.content, mend))


def _obstacle(files: WorkspaceFiles, mends: list[Mend]) -> str:
    try:
        for mend in mends:
            path = path_of(mend)
            files.writer.require_writable(path)
            _mended(path, [mend], files.writer.read(path))
    except MemidxError as error:
        return str(error)
    return ""


def _mended(path: str, mends: list[Mend], data: bytes | None) -> bytes:
    decoded = rewritable(path, data)
    text = mended(decoded.text, mends)
    if text is None:
        raise MemidxError(f"{path}: that text is not where it was, so it was left alone. Edit it by hand.")
    return decoded.encode(text)
