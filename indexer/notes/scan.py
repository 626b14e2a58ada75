"""Finds the notes of a workspace and notices when they change, without reading them."""

import os
import re
import stat
import time
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE, NOTE_SUFFIXES, TOPIC_FILE, Layout, beginning_of
from indexer.reading import LARGEST_FILE
from indexer.text.copy_names import possible_original
from indexer.text.frames import printable
from indexer.text.size import split_lines, well_formed

if TYPE_CHECKING:
    from indexer.notes.front_matter import FrontMatter

Signature = tuple[int, int, int, int]
_READ_FOR_HEADER = 25_000
_NEVER_NOTES = ("node_modules", "__pycache__", "site-packages")


class Scan(NamedTuple):
    files: dict[str, Signature]
    excluded: list[str]
    warnings: list[str]
    cue_files: dict[str, Signature]


def signature_of(status: os.stat_result) -> Signature:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def is_settled(signature: Signature) -> bool:
    """Whether another write would change the signature. Two writes within one tick of the file clock may not."""
    changed = signature[1]
    tick = 2_000_000_000 if changed % 1_000_000_000 == 0 else 25_000_000
    return abs(time.time_ns() - changed) > tick


def line_sums(data: bytes) -> bytes:
    """Four bytes for each line of a file, by which the line is known again. Empty for UTF-16 and UTF-32."""
    return b"" if b"\0" in data else array("I", map(crc32, data.splitlines())).tobytes()


@lru_cache(maxsize=16)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """A test for paths against .gitignore patterns. It ignores case, so a note stays excluded on every file system."""
    if not patterns:
        return lambda path: False
    import unicodedata

    from pathspec import GitIgnoreSpec

    def plain(text: str) -> str:
        return unicodedata.normalize("NFC", text).lower()

    try:
        spec = GitIgnoreSpec.from_lines(map(plain, patterns))
    except (ValueError, re.error) as error:
        raise MemidxError(f"memidx.toml: a pattern is not valid ({error}). Write it as in .gitignore.") from None
    return lru_cache(maxsize=1 << 16)(lambda path: spec.match_file(plain(path)))


def is_excluded(layout: Layout, path: str) -> bool:
    """Whether `exclude` matches a path, or the file that it seems to be a copy of.

    People write patterns from the workspace or from the notes folder, so both count.
    """
    if not layout.settings.exclude:
        return False
    matches = matcher(layout.settings.exclude)
    names = {path, possible_original(path)}
    return any(matches(name) or matches(name.removeprefix(layout.notes_folder)) for name in names)


def _is_copy_of_private_note(layout: Layout, path: str) -> bool:
    """Whether a path is named like a private note's copy. A conflict may be that only one side made it private."""
    original = possible_original(path)
    return original != path and header_of(layout, original).private


def header_of(layout: Layout, path: str) -> "FrontMatter":
    """A note's front matter, without reading the rest of it."""
    from indexer.notes.front_matter import read_front_matter

    return read_front_matter(split_lines(beginning_of(layout.root, path, _READ_FOR_HEADER)))


def scan(layout: Layout) -> Scan:
    return _Scanner(layout).run()


class _Scanner:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.found = Scan({}, [], [], {})
        self.seen_folders: set[str] = set()
        self.not_notes = {TOPIC_FILE, layout.review_file}

    def run(self) -> Scan:
        layout = self.layout
        for path in (INDEX_FILE, layout.content_file):
            if os.path.lexists(f"{layout.root}/{path}") and (real := self._real(path)):
                self._add(path, real, linked=real != f"{layout.root}/{path}")
                # The file behind a link would otherwise be found again, as a note.
                self.not_notes.update((path, real.removeprefix(f"{layout.root}/")))
        for path, real, linked in self._walk(layout.notes_folder, deep=layout.kind != "hermes"):
            self._add(path, real, linked)
        included = matcher(tuple(f"/{pattern.lstrip('/')}" for pattern in layout.settings.include))
        for pattern in layout.settings.include:
            self.seen_folders.clear()
            fixed = re.split(r"[*?\[]", pattern.lstrip("/"))[0]
            folder = fixed[: fixed.rfind("/") + 1]
            rest = pattern.lstrip("/")[len(folder) :]
            deep = "/" in rest or not rest.lower().endswith(NOTE_SUFFIXES)
            for path, real, linked in self._walk(self._as_spelled(folder), deep):
                if path not in self.found.files and included(path):
                    self._add(path, real, linked)
        for path in (f"{layout.root}/{layout.cues_file}", str(layout.local_cues_file)):
            with suppress(OSError):
                self.found.cue_files[path] = signature_of(os.stat(path))
        return self.found

    def _as_spelled(self, folder: str) -> str:
        """A pattern's folder as the disk spells it, since patterns ignore letter case."""
        found = ""
        for name in folder.split("/")[:-1]:
            with suppress(OSError, MemidxError):
                if not os.path.lexists(self.layout.root / found / name):
                    names = sorted(os.listdir(self.layout.resolve(found.rstrip("/"))))
                    name = next((other for other in names if other.lower() == name.lower()), name)
            found += f"{name}/"
        return found

    def _warn(self, message: str) -> None:
        if (message := well_formed(message)) not in self.found.warnings:
            self.found.warnings.append(message)

    def _real(self, path: str) -> str | None:
        """Where a path really leads, or None, with a warning, if it may not be followed there."""
        try:
            return str(self.layout.resolve(path))
        except MemidxError as error:
            if not is_excluded(self.layout, path):
                self._warn(f"{error} It was skipped.")
            return None

    def _walk(self, top: str, deep: bool) -> Iterator[tuple[str, str, bool]]:
        """Each Markdown file's workspace path, its real path, and whether a link leads to it."""
        pending = [(top, self._real(top.rstrip("/")) if top else str(self.layout.root))]
        while pending:
            folder, real_folder = pending.pop(0)
            if real_folder is None or real_folder in self.seen_folders:
                continue
            self.seen_folders.add(real_folder)
            linked = f"{real_folder}/" != f"{self.layout.root}/{folder}"
            try:
                entries = sorted(os.scandir(real_folder), key=attrgetter("name"))
                entries.sort(key=os.DirEntry.is_symlink)  # So that a folder is found by its own name first.
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                self._warn(f"{folder}: cannot be listed ({error.strerror}); skipped. Check its permissions.")
                continue
            for entry in entries:
                path, is_link = folder + entry.name, entry.is_symlink()
                if entry.name.startswith(".") or path in self.not_notes:
                    continue
                is_folder = os.path.isdir(entry.path) if is_link else entry.is_dir()
                if is_folder:
                    if deep and entry.name not in _NEVER_NOTES:
                        pending.append((f"{path}/", self._real(path) if is_link else entry.path))
                elif entry.name.lower().endswith(NOTE_SUFFIXES):
                    real = self._real(path) if is_link else entry.path
                    if real:
                        yield path, real, linked or is_link

    def _add(self, path: str, real: str, linked: bool) -> None:
        behind = real.removeprefix(f"{self.layout.root}/") if linked else None
        is_left_out = any(is_excluded(self.layout, name) for name in (path, behind) if name)
        if is_left_out or _is_copy_of_private_note(self.layout, path):
            self.found.excluded.append(path)
            return
        if behind in self.not_notes:
            return
        try:
            status = os.stat(real)
        except OSError as error:
            if linked or not isinstance(error, FileNotFoundError):
                self._warn(f"{path}: leads to nothing readable ({error.strerror}); skipped. Mend or remove the link.")
            return
        if not path.isascii() and well_formed(path) != path:
            self._warn(f"{path}: its name is not valid UTF-8; skipped. Rename it.")
        elif not path.isprintable() and (printable(path) != path or "\n" in path):
            self._warn(f"{path!r}: its name has control characters; skipped. Rename it.")
        elif not stat.S_ISREG(status.st_mode):
            self._warn(f"{path}: is not a regular file; skipped. Remove or exclude it.")
        elif status.st_size > LARGEST_FILE:
            self._warn(f"{path}: is over {LARGEST_FILE >> 20} MB; skipped. Split or exclude it.")
        else:
            self.found.files[path] = signature_of(status)
