"""File events from watchdog. They are only hints that something may have changed."""

import os
import threading
from contextlib import suppress
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from indexer.notes.layout import CUES_NAME

# Without a filter, our own reading of a file would wake us.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
_RELEVANT = (".md", ".markdown", ".toml", ".gitignore", CUES_NAME)


class _Folder(NamedTuple):
    path: str
    is_recursive: bool
    inode: int  # A folder that has been replaced needs a new watch.


class FolderEvents(events.FileSystemEventHandler):
    """Watches folders, and sets `wake` whenever a note or a setting in them may have changed."""

    def __init__(self, wake: threading.Event) -> None:
        self._wake = wake
        self._observer = Observer()
        self._watches: dict[_Folder, ObservedWatch] = {}
        self._must_renew_watches = False
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        # An atomic save is a move, and the name that matters is its destination.
        names = (os.fsdecode(event.src_path).lower(), os.fsdecode(event.dest_path).lower())
        if event.is_directory or any(name.endswith(_RELEVANT) for name in names):
            # A folder that is deleted and made again often gets its old inode back, and its watch is dead.
            if isinstance(event, events.DirDeletedEvent):
                self._must_renew_watches = True
            self._wake.set()

    def follow(self, folders: dict[str, bool]) -> str:
        """Watch these folders as they now are. Returns a warning if the system refuses one."""
        wanted = _to_watch(folders)
        must_renew, self._must_renew_watches = self._must_renew_watches, False
        for folder in list(self._watches):
            if must_renew or folder not in wanted:
                with suppress(KeyError, OSError):
                    self._observer.unschedule(self._watches.pop(folder))
        for folder in wanted - self._watches.keys():
            try:
                self._watches[folder] = self._observer.schedule(
                    self, folder.path, recursive=folder.is_recursive, event_filter=_CHANGES
                )
            except FileNotFoundError:
                continue
            except OSError as error:
                return f"{folder.path}: cannot be watched ({error.strerror}); it is checked every few seconds instead."
        return ""

    def close(self) -> None:
        self._observer.stop()
        self._observer.join(2)


def _to_watch(folders: dict[str, bool]) -> set[_Folder]:
    """The folders that exist, without those that a recursive watch above them covers."""
    wanted = set()
    recursive: list[str] = []
    for path, is_recursive in sorted(folders.items()):
        if any(path.startswith(above + os.sep) for above in recursive):
            continue
        with suppress(OSError):
            wanted.add(_Folder(path, is_recursive, os.stat(path).st_ino))
            if is_recursive:
                recursive.append(path)
    return wanted
