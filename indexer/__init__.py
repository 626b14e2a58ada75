"""memidx keeps an agent's MEMORY.md a small index and recalls what each turn needs.

The names in `__all__` are the public API. Every submodule is internal.
"""

__all__ = [
    "Answer",
    "BusyError",
    "Entry",
    "Hit",
    "MemidxError",
    "Pointer",
    "Recall",
    "RecalledBlock",
    "ToolError",
    "Workspace",
    "__version__",
]

# Spelled out because importing `typing` would add to the start-up of every command.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from indexer.cache.answering import Answer
    from indexer.cache.tools import ToolError
    from indexer.entries.model import Entry
    from indexer.errors import BusyError, MemidxError
    from indexer.recall.results import Pointer, Recall, RecalledBlock
    from indexer.search.hits import Hit
    from indexer.version import __version__
    from indexer.workspace import Workspace

_HOMES = {
    "__version__": "version",
    "BusyError": "errors",
    "MemidxError": "errors",
    "Answer": "cache.answering",
    "ToolError": "cache.tools",
    "Entry": "entries.model",
    "Hit": "search.hits",
    "Pointer": "recall.results",
    "Recall": "recall.results",
    "RecalledBlock": "recall.results",
    "Workspace": "workspace",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'indexer' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"indexer.{_HOMES[name]}"), name)
