"""A workspace's files as a command reads and writes them: with the safe writer, the undo history and git."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from indexer.adoption import note_whereabouts
from indexer.config.folders import state_folder
from indexer.notes.layout import INDEX_FILE, Layout
from indexer.notes.note_cache import NoteCache
from indexer.storage.git import Git
from indexer.storage.history import History
from indexer.storage.locks import locked
from indexer.storage.writer import Writer

WAIT_FOR_LOCK = 60.0


class CountingWriter(Writer):
    """A writer that counts its writes, so that a call can tell when its view of the index is out of date."""

    writes = 0

    def write(self, path: str, before: bytes | None, after: bytes | None, mode: int = 0o666) -> bool:
        # Also when there is nothing to do, as another program may just have saved the very same change.
        self.writes += 1
        return super().write(path, before, after, mode)


@dataclass
class WorkspaceFiles:
    layout: Layout
    note_cache: NoteCache
    history: History
    writer: CountingWriter
    git: Git

    @property
    def memory_files(self) -> tuple[str, str]:
        return INDEX_FILE, self.layout.content_file


def reading(layout: Layout, note_cache: NoteCache, warn: Callable[[str], None]) -> WorkspaceFiles:
    history = History(state_folder(layout.root), warn)
    return WorkspaceFiles(layout, note_cache, history, CountingWriter(layout.resolve_own, history), Git(layout.root))


@contextmanager
def writing(
    layout: Layout, note_cache: NoteCache, warn: Callable[[str], None], wait: float | None = None
) -> Iterator[WorkspaceFiles]:
    seconds = WAIT_FOR_LOCK if wait is None else wait
    with locked(state_folder(layout.root) / "write.lock", seconds, "writing to this workspace"):
        files = reading(layout, note_cache, warn)
        files.writer.recover()
        yield files
        files.history.save()
        files.history.drop_unused_copies()
        note_whereabouts(layout.root)
