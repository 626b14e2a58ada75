"""File events from watchdog. They are only hints that something may have changed."""

import os
import threading
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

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
_RELEVANT = (".md", ".markdown", ".toml", ".gitignore")


class Hints(events.FileSystemEventHandler):
    def __init__(self, wake: threading.Event) -> None:
        self._wake = wake
        self._observer = Observer()
        self._watches: dict[tuple[str, bool, int], ObservedWatch] = {}
        self._stale = False
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        # An atomic save is a move, and the name that matters is its destination.
        names = (os.fsdecode(event.src_path).lower(), os.fsdecode(event.dest_path).lower())
        if event.is_directory or any(name.endswith(_RELEVANT) for name in names):
            # A folder that is deleted and made again often gets its old inode back, and its watch is dead.
            self._stale |= isinstance(event, events.DirDeletedEvent)
            self._wake.set()

    def follow(self, folders: dict[str, bool]) -> str:
        """Watch these folders as they now are. Returns a warning if the system refuses one."""
        wanted = set()
        covered: list[str] = []
        for folder, deep in sorted(folders.items()):
            if not any(folder.startswith(above + os.sep) for above in covered):
                with suppress(OSError):
                    wanted.add((folder, deep, os.stat(folder).st_ino))
                    covered += [folder] * deep
        stale, self._stale = self._stale, False
        for key in [key for key in self._watches if stale or key not in wanted]:
            with suppress(KeyError, OSError):
                self._observer.unschedule(self._watches.pop(key))
        for key in wanted - self._watches.keys():
            try:
                self._watches[key] = self._observer.schedule(self, key[0], recursive=key[1], event_filter=_CHANGES)
            except FileNotFoundError:
                continue
            except OSError as error:
                return f"{key[0]}: cannot be watched ({error.strerror}); it is checked every few seconds instead."
        return ""

    def close(self) -> None:
        self._observer.stop()
        self._observer.join(2)
