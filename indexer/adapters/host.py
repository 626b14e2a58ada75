"""What the rest of memidx asks of a host. Each host's module answers with a subclass."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from indexer.adapters.events import Event
from indexer.host_rows import ROWS
from indexer.wire import HookScope

if TYPE_CHECKING:
    from indexer.adapters.setups import Connection, Setup
    from indexer.notes.layout import Layout
    from indexer.transcripts.turns import PastTurn

Fits = Callable[[str], bool]
Warn = Callable[[str], None]


class Fault(NamedTuple):
    detail: str
    fix: str = ""  # Empty if connecting again mends it.


class OwnMemory(NamedTuple):
    """A memory that a host has made by itself."""

    folder: Path
    project: Path | None = None


class Host(ABC):
    title: str
    program: str
    keeps_injections = True  # Injected text stays in the history until compaction.
    opens_with_prompt = False  # It cannot be given text as a conversation starts, so the first prompt brings that.
    index_cap = ""  # In words, for `doctor`.

    def __init__(self, name: str) -> None:
        self.name = name
        self.has_projects = ROWS[name].has_projects

    # A turn.

    @abstractmethod
    def event(self, record: dict[str, Any], root: str) -> Event:
        """What the JSON that the hook was given means, for the memory at `root`."""

    @abstractmethod
    def output(self, event: Event, text: str, notice: str) -> dict[str, object]:
        """What the hook prints, to give the model a text and the user a notice. Either may be empty."""

    @abstractmethod
    def hook_fits(self, text: str) -> bool:
        """Whether a hook's text reaches the model uncut."""

    # What it loads by itself.

    def loaded_of_index(self, text: str) -> str:
        """The part of a MEMORY.md that reaches the model, where the host reads that file."""
        return text

    def index_fits(self, text: str) -> bool:
        return self.loaded_of_index(text) == text

    def loads_index(self, root: Path, event: Event, scope: HookScope, loaded: Callable[[], str]) -> Fits | None:
        """If it gives this session's model the MEMORY.md at `root`: whether it takes all of a text."""
        return None

    def finds_index(self, root: Path, projects: list[str]) -> bool:
        """Whether it reads the MEMORY.md at `root` in any of these projects."""
        return True

    @abstractmethod
    def loaded_files(self, start: Path, scope: HookScope) -> dict[Path, str]:
        """The text of CLAUDE.md and its like that it loads, when it is started in a folder."""

    def loaded_text(self, folder: str, scope: HookScope | None = None, read_at: float = inf) -> str:
        """All of `loaded_files`, without a file that was changed after `read_at`."""
        if os.path.isabs(folder) and os.path.isdir(folder):
            texts = self.loaded_files(Path(os.path.realpath(folder)), scope or HookScope())
            with suppress(OSError):
                return "\n".join(text for path, text in texts.items() if text and path.stat().st_mtime <= read_at)
        return ""

    def owns(self, layout: "Layout") -> bool:
        """Whether a workspace looks like one of its own."""
        return False

    # Connecting.

    @abstractmethod
    def settings_folder(self) -> Path: ...

    def is_installed(self) -> bool:
        """No host is started to find out."""
        return os.path.isdir(self.settings_folder()) or bool(shutil.which(self.program))

    def own_memories(self) -> list[OwnMemory]:
        return []

    def project_for(self, root: Path) -> Path | None:
        """The folder that the agent is started in, if this is the host's own memory of one."""
        return None

    @abstractmethod
    def setup(self, connection: "Connection") -> "Setup": ...

    def note_new_hooks(self, record: dict[str, Any], file: Path, before: bytes | None, after: bytes | None) -> None:  # noqa: B027
        """Keep in a connection's record what `fault` must know of a change to its hooks."""

    @abstractmethod
    def fault(
        self, connection: "Connection", setup: "Setup", record: dict[str, Any], projects: list[Path]
    ) -> Fault | None:
        """What keeps a connection's text from the prompt in some projects."""

    def has_plugin(self, project: Path | None) -> bool:
        """Whether it loads a plugin of ours that brings its own hooks: in a project or, with none, in all of them."""
        return False

    def plugin_fault(self, project: Path | None) -> Fault | None:
        """What keeps that plugin's text from the prompt."""
        return None

    def remarks(self) -> Iterator[Fault]:
        """What in its settings limits memidx, without stopping recall."""
        return iter(())

    def past_turns(self, path: Path, root: Path, warn: Warn) -> "list[PastTurn] | None":
        """The turns in a file, if that is a log of its own which the reader of plain JSON Lines cannot read."""
        return None
