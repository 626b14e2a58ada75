"""Where a process gets nearness in meaning from: its own engine if it has loaded one, else the watcher's."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer import wire
from indexer.config.settings import chosen_model
from indexer.errors import BusyError, describe
from indexer.notes.machine import prose
from indexer.notes.model import CONTENT_KINDS
from indexer.search.meaning import Near, Nearness
from indexer.search.view import View
from indexer.semantic import choice

if TYPE_CHECKING:
    from indexer.call import Core
    from indexer.semantic.engine import Engine, Texts

REQUEST = "meaning"  # In the place of a host's name, on the watcher's socket.
OFF, READY, LOADING, ABSENT, FAILED = "off", "ready", "loading", "no watcher", "failed"
_LATE_AFTER = 0.3
_LOOK_EVERY, _RETRY_AFTER = 1.0, 30.0
_WAIT_FOR_STORE = 600.0
_WORDS_ALONE = "Turns are answered from words alone."


@dataclass(frozen=True)
class Semantic:
    state: str
    model: str | None = None
    embedded: int = 0
    blocks: int = 0
    late: int = 0  # Turns that the model was too slow for, since it was loaded.
    detail: str = ""


def _keys(view: View) -> dict[str, int]:
    """Of every branch and namespace: each view picks its own afterwards."""
    return {row.key: number for number, row in enumerate(view.catalog.rows) if row and row.kind in CONTENT_KINDS}


def _texts(view: View) -> "Texts":
    documents = {key: view.document(number) for key, number in _keys(view).items()}
    return {key: (" ".join(one.heading.split("\n")[:2]), prose(one.text)) for key, one in documents.items()}


class ModelService:
    """A model in this process. `core` is for its own use, so that embedding holds up no call."""

    def __init__(self, core: "Core") -> None:
        self._core = core
        self._engine: Engine | None = None
        self._state, self._detail, self._late, self._blocks = LOADING, "", 0, 0
        self._done: object = None

    def load(self, name: str, may_download: bool) -> None:
        choice.require_extra()
        if self._engine is None or self._engine.name != name:
            self._engine, self._done, self._state = None, None, LOADING
            from indexer.semantic.engine import Engine
            from indexer.semantic.model import Model

            self._engine = Engine(self._core.root, name, Model(name, may_download))

    def catch_up(self, wait: float, progress: Callable[[int, int], None], stop: threading.Event | None = None) -> None:
        def read(view: View) -> "tuple[object, Texts | None]":
            seen = (view.catalog.whoosh_files, choice.vectors_folder(self._core.root).exists())
            return seen, None if seen == self._done else _texts(view)

        with self._core.call() as layout:
            seen, texts = self._core.index.read(layout, read)
        if texts is not None and self._engine:
            self._blocks, self._state, self._detail = len(texts), READY, ""
            self._engine.update(texts, wait, progress, stop)
            self._done = seen

    def keep_up(self, stop: threading.Event, pause: float = 0) -> None:
        """Until told to stop. It follows `enable` and `disable` too."""
        while not stop.wait(pause):
            pause = _LOOK_EVERY
            try:
                if name := choice.enabled_model(self._core.root):
                    self.load(name, may_download=False)
                    self.catch_up(0, lambda done, total: None, stop)
                else:
                    self._engine, self._state = None, LOADING
            except BusyError:
                pass
            except Exception as error:
                self._detail = describe(error)
                self._state, pause = READY if self._engine and self._engine.embedded else FAILED, _RETRY_AFTER

    def nearest(self, text: str) -> Nearness | None:
        engine = self._engine
        found = engine.nearest(text, _LATE_AFTER) if engine else None
        self._late += engine is not None and found is None
        return found

    def status(self) -> Semantic:
        embedded = self._engine.embedded if self._engine else 0
        detail = " ".join(filter(None, (self._detail, _WORDS_ALONE * (self._state != READY))))
        name = choice.enabled_model(self._core.root) or None
        return Semantic(self._state, name, embedded, self._blocks, self._late, detail)

    def reply(self, payload: bytes) -> bytes:
        """To another process, over the watcher's socket. An empty text asks for the status."""
        text = payload.decode("utf-8", "replace")
        return json.dumps(self.nearest(text) if text else vars(self.status())).encode()


def _ask_watcher(root: Path, text: str) -> Any:
    try:
        return json.loads(wire.ask(str(root), REQUEST, text.encode("utf-8", "replace"), 2 * _LATE_AFTER) or b"null")
    except ValueError:  # A watcher of another version declines.
        return None


def nearest(core: "Core", text: str) -> Nearness | None:
    if core.holder:
        return core.holder.nearest(text)
    found = _ask_watcher(core.root, text)
    return Nearness([Near(*block) for block in found[0]], found[1]) if found else None


def status(core: "Core") -> Semantic:
    if not (name := choice.enabled_model(core.root)):
        return Semantic(OFF)
    if core.holder:
        return core.holder.status()
    told = _ask_watcher(core.root, "")
    return (
        Semantic(**told)
        if told
        else Semantic(ABSENT, name, detail=f"{_WORDS_ALONE} Run `memidx watch`, which holds the model.")
    )


def enable(core: "Core", holder: ModelService, progress: Callable[[int, int], None]) -> None:
    name = chosen_model() or choice.DEFAULT_MODEL
    holder.load(name, may_download=True)
    choice.enable(core.root, name)
    holder.catch_up(_WAIT_FOR_STORE, progress)
