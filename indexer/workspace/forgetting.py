"""`forget` from end to end: the entry, and then every copy of it."""

from functools import partial

from indexer.config import settings
from indexer.entries import changes
from indexer.entries.finding import duplicate
from indexer.entries.model import Forgotten
from indexer.entries.reader import Book
from indexer.forget.purge import Purge
from indexer.notes.layout import INDEX_FILE, load_layout
from indexer.notes.record import Record
from indexer.recall.store import Store
from indexer.review.mute_hashes import MuteHashes
from indexer.review.open_review import withdraw
from indexer.semantic.choice import drop_local_vectors
from indexer.text.encoding import decode, rewritable
from indexer.workspace import inbox, verifying
from indexer.workspace.desk import Desk


def forget(desk: Desk, name: str) -> Forgotten:
    site, core = desk.site, desk.core
    was = desk.read(lambda book: changes.pick(book, name, None).written)
    mute_hashes = desk.read(lambda book: MuteHashes(book.view, site.layout.settings.review))
    kept = desk.change("forget", lambda book, draft: changes.forget(book, draft, name)).id
    site.history.journal.last_forget = site.history.journal.last_step
    desk.read(lambda book: mute_hashes.renew(book.view))
    purge = Purge(kept, desk.removed, mute_hashes.cleaned)
    site.writer.edit(settings.FILE_NAME, partial(_without_words, purge))
    site.layout = load_layout(core.root)
    desk.sync()
    if site.git.unfinished():
        core.warn(f"{INDEX_FILE}: may list a word of it until git's work is finished. Run `memidx sync` then.")
    core.index.rebuild(site.layout)
    drop_local_vectors(core.root)
    core.refresh(site.layout)
    purge.copies(site.history)
    withdraw(site, purge.tells)
    with Store(site.layout, core.warn).lock():
        purge.conversations(site.history.folder)
    inbox.purge(core.root, purge.tells)
    verifying.purge(core, site.layout, was, purge.tells)
    site.writer.displaced.empty_all()

    def finish(book: Book) -> list[str]:
        book.uses.purge(kept, purge.tells)
        twins = (duplicate(book, Record(text, {})) for text in sorted(purge.texts))
        return sorted({f"{twin.row.path}:{twin.row.start_line}" for twin in twins if twin})

    return Forgotten(kept, list(dict.fromkeys(desk.changed)), site.git.folder is not None, desk.read(finish))


def _without_words(purge: Purge, data: bytes | None) -> bytes | None:
    text = decode(data or b"").text
    cleaned = purge.without_decision_words(text)
    return data if cleaned == text else rewritable(settings.FILE_NAME, data).encode(cleaned)
