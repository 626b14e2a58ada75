"""Whether this user has switched recall by meaning on for a workspace, and with which model."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from indexer.config.folders import cache_folder, state_folder
from indexer.errors import MemidxError
from indexer.places import SEMANTIC
from indexer.storage import own_files

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def enabled_model(root: Path) -> str:
    """The model's name, or "" while recall by meaning is off."""
    path = state_folder(root) / SEMANTIC
    return own_files.load_record(path, lambda saved: str(saved.get("model", "")), warn=lambda warning: None)


def enable(root: Path, model: str) -> None:
    own_files.save_record(state_folder(root) / SEMANTIC, {"model": model})


def disable(root: Path) -> None:
    (state_folder(root) / SEMANTIC).unlink(missing_ok=True)
    drop_local_vectors(root)


def vectors_folder(root: Path) -> Path:
    return cache_folder(root) / "vectors"


def drop_local_vectors(root: Path) -> None:
    """Delete all the vectors on this machine. A running engine saves those that it still needs again.

    Deleting only some would not do: a deleted point lingers in its file, and a vector gives its text away.
    """
    shutil.rmtree(vectors_folder(root), ignore_errors=True)


def require_extra() -> None:
    if not (find_spec("sentence_transformers") and find_spec("qdrant_client")):
        raise MemidxError(
            "Recall by meaning needs the `semantic` extra. In its clone, run `pip install '.[semantic]'`."
        )
