"""Keeps the model for recall by meaning loaded and its vectors current. A process without one asks the watcher's."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer import wire
from indexer.adoption import require_settings_intact
from indexer.config.settings import chosen_model
from indexer.errors import BusyError, describe, readable_errors
from indexer.notes.host_text import prose
from indexer.notes.layout import load_layout
from indexer.notes.model import CONTENT_KINDS
from indexer.search.index import SearchIndex
from indexer.search.meaning import Near, Nearness
from indexer.search.segments import DamagedIndex
from indexer.search.view import View
from indexer.semantic import switch

if TYPE_CHECKING:
    from indexer.semantic.engine import Engine, Texts

REQUEST = "meaning"  # Sent on the watcher's socket in the place of a host's name.
OFF, READY, LOADING, ABSENT, FAILED = "off", "ready", "loading", "no watcher", "failed"
_LATE_AFTER = 0.3  # Seconds that a turn waits for the model.
_LOOK_EVERY = 1.0
_RETRY_AFTER = 30.0
_WAIT_FOR_STORE = 600.0
_WORDS_ALONE = "Turns are answered from words alone."


@dataclass(frozen=True)
class SemanticStatus:
    """The status of recall by meaning."""

    state: str
    model: str | None = None
    embedded: int = 0
    blocks: int = 0
    late: int = 0  # Turns that the model was too slow for, since it was loaded.
    detail: str = ""


def _texts_to_embed(view: View) -> "Texts":
    """The heading and text of each block, by key. It covers all branches and namespaces; a view picks its own."""
    numbers = {row.key: number for number, row in enumerate(view.catalog.rows) if row and row.kind in CONTENT_KINDS}
    texts = {}
    for key, number in numbers.items():
        document = view.document(number)
        heading = " ".join(document.heading.split("\n")[:2])
        texts[key] = heading, prose(document.text)
    return texts


def _no_progress(done: int, total: int) -> None:
    pass


class ModelService:
    """A model in this process. It opens the search index for itself, so that embedding holds up no call."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._index = SearchIndex(root, warn=lambda warning: None, progress=None)
        self._index_lock = threading.Lock()
        self._engine: Engine | None = None
        self._state = LOADING
        self._detail = ""
        self._late = 0
        self._blocks = 0
        self._embedded_version: object = None  # Of the search index, as `_changed_texts` gives it.

    def load(self, name: str, may_download: bool) -> None:
        switch.require_extra()
        if self._engine is None or self._engine.name != name:
            self._engine = None
            self._embedded_version = None
            self._state = LOADING
            from indexer.semantic.engine import Engine
            from indexer.semantic.model import Model

            self._engine = Engine(self._root, name, Model(name, may_download))

    def enable(self, progress: Callable[[int, int], None] | None) -> None:
        name = chosen_model() or switch.DEFAULT_MODEL
        self.load(name, may_download=True)
        switch.enable(self._root, name)
        self._catch_up(_WAIT_FOR_STORE, progress or _no_progress)

    def _changed_texts(self) -> "tuple[object, Texts | None]":
        """A value that identifies this version of the index, and its texts unless that version is embedded already."""
        layout = load_layout(self._root)
        require_settings_intact(layout)
        failures = 0
        while True:
            view = self._index.view(layout)
            version = (view.catalog.whoosh_files, switch.vectors_folder(self._root).exists())
            if version == self._embedded_version:
                return version, None
            try:
                return version, _texts_to_embed(view)
            except DamagedIndex:
                failures += 1
                self._index.recover(layout, failures)

    def _catch_up(self, wait: float, progress: Callable[[int, int], None], stop: threading.Event | None = None) -> None:
        with self._index_lock, readable_errors():
            version, texts = self._changed_texts()
        if texts is not None and self._engine:
            self._blocks = len(texts)
            self._state = READY
            self._detail = ""
            self._engine.update(texts, wait, progress, stop)
            self._embedded_version = version

    def keep_up(self, stop: threading.Event, pause: float = 0) -> None:
        """Embed what changes in the notes, until `stop` is set. It follows `enable` and `disable` too."""
        while not stop.wait(pause):
            pause = _LOOK_EVERY
            try:
                if name := switch.enabled_model(self._root):
                    self.load(name, may_download=False)
                    self._catch_up(0, _no_progress, stop)
                else:
                    self._engine = None
                    self._state = LOADING
            except BusyError:
                pass
            except Exception as error:
                self._detail = describe(error)
                self._state = READY if self._engine and self._engine.embedded else FAILED
                pause = _RETRY_AFTER

    def nearest(self, text: str) -> Nearness | None:
        engine = self._engine
        if engine is None:
            return None
        found = engine.nearest(text, _LATE_AFTER)
        if found is None:
            self._late += 1
        return found

    def status(self) -> SemanticStatus:
        embedded = self._engine.embedded if self._engine else 0
        detail = self._detail if self._state == READY else f"{self._detail} {_WORDS_ALONE}".lstrip()
        name = switch.enabled_model(self._root) or None
        return SemanticStatus(self._state, name, embedded, self._blocks, self._late, detail)

    def reply(self, payload: bytes) -> bytes:
        """The answer to another process, over the watcher's socket. An empty text asks for the status."""
        text = payload.decode("utf-8", "replace")
        answer = self.nearest(text) if text else vars(self.status())
        return json.dumps(answer).encode()


def _ask_watcher(root: Path, text: str) -> Any:
    try:
        reply = wire.ask(str(root), REQUEST, text.encode("utf-8", "replace"), 2 * _LATE_AFTER)
        return json.loads(reply) if reply else None
    except ValueError:  # A watcher of another version declines.
        return None


def nearest(root: Path, own: ModelService | None, text: str) -> Nearness | None:
    """The blocks nearest to a text, from this process's model or else the watcher's. None if no model answers."""
    if own:
        return own.nearest(text)
    found = _ask_watcher(root, text)
    return Nearness([Near(*block) for block in found[0]], found[1]) if found else None


def status(root: Path, own: ModelService | None) -> SemanticStatus:
    name = switch.enabled_model(root)
    if not name:
        return SemanticStatus(OFF)
    if own:
        return own.status()
    if of_watcher := _ask_watcher(root, ""):
        return SemanticStatus(**of_watcher)
    return SemanticStatus(ABSENT, name, detail=f"{_WORDS_ALONE} Run `memidx watch`, which holds the model.")
