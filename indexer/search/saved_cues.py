"""Reads a workspace's cues for the search index: those in git, and those that only this user has."""

from typing import TYPE_CHECKING

from indexer.errors import MemidxError, describe
from indexer.notes.layout import LOCAL_CUES, Layout
from indexer.notes.scan import Scan, is_settled
from indexer.reading import read_optional
from indexer.storage import own_files

if TYPE_CHECKING:
    from indexer.notes.cue_lines import CueFile, CueLine


class SavedCues:
    """Both files as they are now. One that cannot be read gives a warning, as recall must go on without it."""

    def __init__(self, layout: Layout, found: Scan) -> None:
        self.signatures = found.cue_files if all(map(is_settled, found.cue_files.values())) else None
        self._contents: dict[str, bytes] = {}
        self._failures: list[str] = []
        self.excluded_notes = found.excluded
        for name in (LOCAL_CUES, layout.cues_file) if found.cue_files else ():
            try:
                if data := read_optional(layout.resolve_own(name)):
                    self._contents[str(layout.local_cues_file) if name == LOCAL_CUES else name] = data
            except (OSError, MemidxError) as error:
                self._failures.append(f"{describe(error)} Until then its cues are not used.")
                if isinstance(error, OSError) and not isinstance(error, PermissionError | IsADirectoryError):
                    self.signatures = None  # Such trouble may pass with no change to the file.
        self.size = sum(map(len, self._contents.values()))
        # Empty for a workspace without cues, which loads none of their code.
        self.digest = "".join([*map(own_files.digest, self._contents.values()), *self._failures])

    def _parsed(self) -> "dict[str, CueFile]":
        from indexer.notes.cue_lines import parse_cue_file

        return {name: parse_cue_file(data) for name, data in self._contents.items()}

    def lines(self) -> "dict[str, CueLine]":
        from indexer.notes.cue_lines import standing_lines

        return standing_lines(*self._parsed().values())

    def warnings(self) -> tuple[str, ...]:
        return (*self._failures, *(f"{name}:{file.fault}" for name, file in self._parsed().items() if file.fault))
