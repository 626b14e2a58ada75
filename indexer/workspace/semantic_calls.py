"""The part of `Workspace` that deals with recall by meaning."""

import threading
import weakref
from typing import TYPE_CHECKING

from indexer.notes.branches import Scope
from indexer.workspace.core import Core

if TYPE_CHECKING:
    from indexer.workspace.meaning import ModelService, Semantic


def new_holder(core: Core) -> "ModelService":
    from indexer.workspace.meaning import ModelService

    return ModelService(Core(core.root, lambda done, total: None, Scope()))


class SemanticCalls:
    _core: Core

    def enable_semantic(self) -> "Semantic":
        """Download the model if need be, and embed every block. This object then holds the model and keeps up."""
        from indexer.workspace import meaning

        core = self._core
        with core.call() as layout:
            core.index.read(layout, lambda view: None)
        holder = core.holder or new_holder(core)
        meaning.enable(core, holder, core.progress)
        if core.holder is None:
            core.holder, stop = holder, threading.Event()
            threading.Thread(target=holder.keep_up, args=(stop, 1), daemon=True).start()
            weakref.finalize(self, stop.set)
        return meaning.status(core)

    def disable_semantic(self) -> None:
        """Also deletes the vectors on this machine. The model stays in its own cache."""
        from indexer.semantic import choice

        with self._core.call():
            choice.disable(self._core.root)

    def semantic_status(self) -> "Semantic":
        from indexer.workspace import meaning

        with self._core.call():
            return meaning.status(self._core)
