"""Which files of a project have been deleted or renamed, as git knows it."""

import os
import posixpath
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from indexer import whereabouts
from indexer.storage.git import Git, OutOfTime

_IN_ANY_PROJECT = ("config", "settings", "index", "main", "package", "readme", "data", "test", "file", "example")
_FILES_FOLLOWED = 3
_MOST_RENAMES = 5  # Of one file, one after another.


class Effort(NamedTuple):
    commits: int
    seconds: float  # For all that git is asked in one call.


QUICK, THOROUGH = Effort(1000, 0.3), Effort(10_000, 60)


class Gone(NamedTuple):
    name: str  # As the note has it.
    now: str  # What the note would call it now. Empty if it was deleted.
    top: Path  # Of its repository.
    commit: str  # Empty if the change is not committed yet.


class _History:
    """A repository's files at one commit, and those that earlier commits took away."""

    def __init__(self, top: Path, head: str, commits: int) -> None:
        self.top, self._head, self._commits = top, head, commits
        self.deleted_in: dict[str, str] = {}
        self._by_last_part: dict[str, list[str]] | None = None
        self._renames: dict[str, dict[str, str]] = {}

    def meant_by(self, git: Git, name: str) -> list[str]:
        """The files and, with their slash, the folders that end in a name, and are there or once were."""
        if self._by_last_part is None:
            self._by_last_part = defaultdict(list)  # If git is too slow, it is not asked again at each prompt.
            deleted_in = git.deletions(self._head, self._commits)
            files = {*git.files(self._head), *deleted_in}
            folders = {path[: end + 1] for path in files for end, char in enumerate(path) if char == "/"}
            self.deleted_in = deleted_in
            for path in sorted(files | folders):
                self._by_last_part[posixpath.basename(path.rstrip("/"))].append(path)
        alike = self._by_last_part.get(posixpath.basename(name.rstrip("/")), ())
        return [path for path in alike if f"/{path}".endswith((f"/{name}", f"/{name}/"))]

    def fate(self, git: Git, path: str) -> tuple[str, str] | None:
        """Where a path that is not on the disk is now, and the commit that took it away.

        None if others may well have it: git ignores it, or it is only outside a sparse checkout.
        """
        inside = [one for one in self.deleted_in if one.startswith(path)] if path.endswith("/") else [path]
        commit = self.deleted_in.get(inside[0], "") if inside else ""
        is_left_out = git.is_tracked(path) and not git.modified([path])
        if is_left_out or git.ignored([path]):
            return None
        for old in inside[:_FILES_FOLLOWED]:  # A folder has gone where its files have.
            new, below = self._now(git, old), old.removeprefix(path)
            if new and new.endswith(below):
                return new.removesuffix(below), commit
        return "", commit

    def _now(self, git: Git, path: str) -> str:
        for _ in range(_MOST_RENAMES):
            commit = self.deleted_in.get(path)
            if commit and commit not in self._renames:
                self._renames[commit] = git.renames(commit)
            path = (self._renames[commit] if commit else git.renames(None)).get(path, "")
            if not path or os.path.lexists(self.top / path):
                return path
        return ""


_history = lru_cache(maxsize=4)(_History)  # A watcher keeps it until the next commit.


class ProjectFiles:
    """The repositories that a workspace's notes speak of: its own, and those of connected projects."""

    def __init__(self, root: Path, effort: Effort) -> None:
        self._root, self._effort = root, effort
        self._fates: dict[tuple[str, Path], Gone | None] = {}

    @cached_property
    def _folders(self) -> list[Path]:
        record = whereabouts.record_of(str(self._root))
        return list(dict.fromkeys([self._root, *map(Path, record.projects if record else ())]))

    @cached_property
    def _deadline(self) -> float:
        return time.monotonic() + self._effort.seconds

    @cached_property
    def _histories(self) -> list[tuple[_History, Git]]:
        found = filter(None, (Git(folder, self._deadline).top_and_head() for folder in self._folders))
        return [
            (_history(top, head, self._effort.commits), Git(top, self._deadline)) for top, head in dict(found).items()
        ]

    def gone(self, names: Iterable[str], note: str) -> Iterator[Gone]:
        """Those of the files that a note names which git had, and which are no longer there, as far as time allows."""
        beside = (self._root / note).parent
        with suppress(OutOfTime, OSError):
            for name in names:
                if (name, beside) not in self._fates:
                    is_there = any(os.path.lexists(start / name) for start in (*self._folders, beside))
                    self._fates[name, beside] = None if is_there else self._fate(name, beside)
                if gone := self._fates[name, beside]:
                    yield gone

    def _fate(self, name: str, beside: Path) -> Gone | None:
        meant = [(history, git, path) for history, git in self._histories for path in history.meant_by(git, name)]
        if not meant or any(os.path.lexists(history.top / path) for history, _, path in meant):
            return None
        history, git, path = min(meant, key=lambda one: (one[0].top / one[2] != beside / name, len(one[2])))
        is_beside = history.top / path == beside / name
        if "/" not in name and path != name and not is_beside and name.partition(".")[0].lower() in _IN_ANY_PROJECT:
            return None  # The note may well mean another program's.
        fate = history.fate(git, path)
        if fate is None:
            return None
        now, commit = fate
        if now and is_beside:  # As a link would have it.
            now = Path(os.path.relpath(history.top / now, beside)).as_posix()
        else:
            now = now.rstrip("/").removeprefix(path.rstrip("/").removesuffix(name.rstrip("/")))
        return Gone(name, f"{now}/" if now and name.endswith("/") else now, history.top, commit)
