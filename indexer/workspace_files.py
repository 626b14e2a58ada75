"""What one command that may write has at hand."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from indexer.config.folders import state_folder
from indexer.notes.layout import INDEX_FILE, Layout
from indexer.notes.note_cache import NoteCache
from indexer.storage.git import Git
from indexer.storage.history import History
from indexer.storage.locks import locked
from indexer.storage.writer import Writer

WAIT_FOR_LOCK = 10.0


@dataclass
class WorkspaceFiles:
    layout: Layout
    note_cache: NoteCache
    history: History
    writer: Writer
    git: Git

    @property
    def memory_files(self) -> tuple[str, str]:
        return INDEX_FILE, self.layout.content_file


def reading(layout: Layout, note_cache: NoteCache, warn: Callable[[str], None]) -> WorkspaceFiles:
    history = History(state_folder(layout.root), warn)
    return WorkspaceFiles(layout, note_cache, history, Writer(layout.resolve, history), Git(layout.root))


@contextmanager
def writing(
    layout: Layout, note_cache: NoteCache, warn: Callable[[str], None], wait: float = WAIT_FOR_LOCK
) -> Iterator[WorkspaceFiles]:
    with locked(state_folder(layout.root) / "write.lock", wait, "writing to this workspace"):
        files = reading(layout, note_cache, warn)
        files.writer.recover()
        yield files
        files.history.save()
        files.history.drop_unused_copies()
