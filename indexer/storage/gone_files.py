"""Which files of a project have been deleted or renamed, as git knows it."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from indexer import clock
from indexer.errors import MemidxError
from indexer.storage import own_files
from indexer.storage.git import Git

_IN_ANY_PROJECT = ("config", "settings", "index", "main", "package", "readme", "data", "test", "file", "example")
_FILES_FOLLOWED = 3
_MOST_RENAMES = 5  # Of one file, one after another.


class Effort(NamedTuple):
    commits: int
    seconds: float  # For each git command.


QUICK, THOROUGH = Effort(1000, 0.3), Effort(10_000, 20)


class Gone(NamedTuple):
    name: str  # As the note has it.
    now: str  # What the note would call it now. Empty if it was deleted.
    day: str  # Empty if the change is not committed yet.


class _History:
    """A repository's files at one commit, and those that earlier commits took away."""

    def __init__(self, top: Path, head: str, effort: Effort) -> None:
        self.top, self._head, self._effort = top, head, effort
        self._git = Git(top, effort.seconds)
        self._renames: dict[str, dict[str, str]] = {}

    @cached_property
    def _deleted_in(self) -> dict[str, str]:
        return self._git.deletions(self._head, self._effort.commits)

    @cached_property
    def _by_last_part(self) -> dict[str, list[str]]:
        """All files and, with their slash, all folders that there are or were."""
        files = {*self._git.files(self._head), *self._deleted_in}
        folders = {path[: end + 1] for path in files for end, char in enumerate(path) if char == "/"}
        by_last_part = defaultdict(list)
        for path in sorted(files | folders):
            by_last_part[posixpath.basename(path.rstrip("/"))].append(path)
        return dict(by_last_part)

    def meant_by(self, name: str) -> list[str]:
        """The paths that end in a name. Without its slash, a name may be a folder's too."""
        alike = self._by_last_part.get(posixpath.basename(name.rstrip("/")), ())
        return [path for path in alike if f"/{path}".endswith((f"/{name}", f"/{name}/"))]

    def fate(self, name: str, path: str) -> Gone | None:
        """What became of a path that is not on the disk. None if git ignores it, as then it may be there for others."""
        if self._git.ignored([path]):
            return None
        inside = [one for one in self._deleted_in if one.startswith(path)] if path.endswith("/") else [path]
        now = ""
        for old in inside[:_FILES_FOLLOWED]:  # A folder has gone where its files have.
            new, below = self._now(old), old.removeprefix(path)
            if new and new.endswith(below):
                now = new.removesuffix(below)
                break
        if not name.endswith("/"):
            path, now = path.removesuffix("/"), now.removesuffix("/")
        commit = self._deleted_in.get(inside[0], "") if inside else ""
        day = clock.stamp(seconds)[:10] if commit and (seconds := self._git.time_of(commit)) else ""
        return Gone(name, now.removeprefix(path.removesuffix(name)), day)

    def _now(self, path: str) -> str:
        for _ in range(_MOST_RENAMES):
            path = self._renamed(path)
            if not path or os.path.lexists(self.top / path):
                return path
        return ""

    def _renamed(self, path: str) -> str:
        commit = self._deleted_in.get(path, "")
        if not commit:
            return self._git.renames(None).get(path, "")
        if commit not in self._renames:
            self._renames[commit] = self._git.renames(commit)
        return self._renames[commit].get(path, "")


_history = lru_cache(maxsize=4)(_History)  # A watcher keeps it until the next commit.


class ProjectFiles:
    """The repositories that a workspace's notes speak of: its own, and those of connected projects."""

    def __init__(self, root: Path, state_folder: Path, effort: Effort) -> None:
        self._root, self._state_folder, self._effort = root, state_folder, effort
        self._fates: dict[str, Gone | None] = {}

    @cached_property
    def _folders(self) -> list[Path]:
        folders = [self._root]
        with suppress(OSError, MemidxError):
            hosts = own_files.load_record(self._state_folder / "hosts" / "connected.json", dict, lambda _: None)
            folders += [Path(project) for host in hosts.values() for project in host.get("projects", ()) if project]
        return list(dict.fromkeys(folders))

    @cached_property
    def _histories(self) -> list[_History]:
        found = (Git(folder, self._effort.seconds).top_and_head() for folder in self._folders)
        return [_history(top, head, self._effort) for top, head in dict.fromkeys(filter(None, found))]

    def gone(self, names: Iterable[str], note: str) -> list[Gone]:
        """Those of the files that a note names which git had, and which are no longer there."""
        starts = [*self._folders, (self._root / note).parent]
        missing = [name for name in names if not any(os.path.lexists(start / name) for start in starts)]
        for name in missing:
            if name not in self._fates:
                self._fates[name] = self._fate(name)
        return list(filter(None, map(self._fates.get, missing)))

    def _fate(self, name: str) -> Gone | None:
        meant = [(history, path) for history in self._histories for path in history.meant_by(name)]
        if not meant or any(os.path.lexists(history.top / path) for history, path in meant):
            return None
        history, path = min(meant, key=lambda one: len(one[1]))
        if "/" not in name and path != name and name.partition(".")[0].lower() in _IN_ANY_PROJECT:
            return None  # The note may well mean another program's.
        return history.fate(name, path)
