"""The part of `Workspace` that deals with recall by meaning."""

import threading
import weakref
from typing import TYPE_CHECKING

from indexer.call import Core
from indexer.notes.branches import Scope

if TYPE_CHECKING:
    from indexer.semantic.service import ModelService, Semantic


def new_holder(core: Core) -> "ModelService":
    from indexer.semantic.service import ModelService

    return ModelService(Core(core.root, lambda done, total: None, Scope()))


class SemanticCalls:
    _core: Core

    def enable_semantic(self) -> "Semantic":
        """Download the model if need be, and embed every block. This object then holds the model and keeps up."""
        from indexer.semantic import service

        core = self._core
        with core.call() as layout:
            core.index.read(layout, lambda view: None)
        holder = core.holder or new_holder(core)
        service.enable(core, holder, core.progress)
        if core.holder is None:
            core.holder, stop = holder, threading.Event()
            threading.Thread(target=holder.keep_up, args=(stop, 1), daemon=True).start()
            weakref.finalize(self, stop.set)
        return service.status(core)

    def disable_semantic(self) -> None:
        """Also deletes the vectors on this machine. The model stays in its own cache."""
        from indexer.semantic import choice

        with self._core.call():
            choice.disable(self._core.root)

    def semantic_status(self) -> "Semantic":
        from indexer.semantic import service

        with self._core.call():
            return service.status(self._core)
