"""`forget` from end to end: the entry, and then every copy of it."""

from functools import partial

from indexer.config import settings
from indexer.entries import changes
from indexer.entries.finding import duplicate
from indexer.entries.model import Forgotten
from indexer.entries.reader import EntryReader
from indexer.entries.transaction import EntryTransaction
from indexer.forget.purge import Purge
from indexer.learn import inbox
from indexer.notes.layout import INDEX_FILE, load_layout
from indexer.notes.record import Record
from indexer.recall.store import Store
from indexer.review.mute_hashes import MuteHashes
from indexer.review.open_review import withdraw
from indexer.semantic.choice import drop_local_vectors
from indexer.text.encoding import decode, rewritable
from indexer.verify import staging


def forget(desk: EntryTransaction, name: str) -> Forgotten:
    files, core = desk.files, desk.core
    was = desk.read(lambda reader: changes.pick(reader, name, None).written)
    mute_hashes = desk.read(lambda reader: MuteHashes(reader.view, files.layout.settings.review))
    kept = desk.change("forget", lambda reader, draft: changes.forget(reader, draft, name)).id
    files.history.journal.last_forget = files.history.journal.last_step
    desk.read(lambda reader: mute_hashes.renew(reader.view))
    purge = Purge(kept, desk.removed, mute_hashes.cleaned)
    files.writer.edit(settings.FILE_NAME, partial(_without_words, purge))
    files.layout = load_layout(core.root)
    desk.sync()
    if files.git.unfinished():
        core.warn(f"{INDEX_FILE}: may list a word of it until git's work is finished. Run `memidx sync` then.")
    core.index.rebuild(files.layout)
    drop_local_vectors(core.root)
    core.refresh(files.layout)
    purge.copies(files.history)
    withdraw(files, purge.tells)
    with Store(files.layout, core.warn).lock():
        purge.conversations(files.history.folder)
    inbox.purge(core.root, purge.tells)
    staging.purge(core, files.layout, was, purge.tells)
    files.writer.displaced.empty_all()

    def finish(reader: EntryReader) -> list[str]:
        reader.uses.purge(kept, purge.tells)
        twins = (duplicate(reader, Record(text, {})) for text in sorted(purge.texts))
        return sorted({f"{twin.row.path}:{twin.row.start_line}" for twin in twins if twin})

    return Forgotten(kept, list(dict.fromkeys(desk.changed)), files.git.folder is not None, desk.read(finish))


def _without_words(purge: Purge, data: bytes | None) -> bytes | None:
    text = decode(data or b"").text
    cleaned = purge.without_decision_words(text)
    return data if cleaned == text else rewritable(settings.FILE_NAME, data).encode(cleaned)
