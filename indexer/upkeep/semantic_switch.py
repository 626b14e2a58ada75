"""Switching recall by meaning on, in a process that then holds the model."""

import threading
import weakref

from indexer.call import OpenWorkspace
from indexer.semantic import service
from indexer.semantic.service import ModelService, SemanticStatus


def enable(workspace: OpenWorkspace, owner: object) -> SemanticStatus:
    """Load the model and embed every block. A thread then embeds what changes, for as long as `owner` lives."""
    with workspace.call() as call:
        call.main_view()  # Built here, where its progress is shown.
    model_service = workspace.model_service or ModelService(workspace.root)
    model_service.enable(workspace.progress)
    if workspace.model_service is None:
        workspace.model_service = model_service
        stop = threading.Event()
        threading.Thread(target=model_service.keep_up, args=(stop, 1), daemon=True).start()
        weakref.finalize(owner, stop.set)
    return service.status(workspace.root, model_service)
