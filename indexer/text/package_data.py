"""Data files of installed packages, found without importing them: each import would cost 40 to 180 ms."""

from importlib.util import find_spec
from pathlib import Path

from indexer.errors import MemidxError


def data_file(package: str, name: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise MemidxError(f"The package {package} is missing. Install memory-indexer again.")
    return Path(spec.origin).parent / "data" / name
