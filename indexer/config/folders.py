"""Where a user's own files for memidx live. None of them is ever inside a workspace."""

import os
from hashlib import blake2b
from pathlib import Path


def _user_folder(variable: str, default: str) -> Path:
    named = os.environ.get(variable, "")
    return (Path(named) if os.path.isabs(named) else Path.home() / default) / "memidx"


def config_file() -> Path:
    return _user_folder("XDG_CONFIG_HOME", ".config") / "config.toml"


def _own_name(root: Path) -> str:
    return blake2b(os.fsencode(root), digest_size=8).hexdigest()


def state_folder(root: Path) -> Path:
    return _user_folder("XDG_STATE_HOME", ".local/state") / _own_name(root)


def cache_folder(root: Path) -> Path:
    return _user_folder("XDG_CACHE_HOME", ".cache") / _own_name(root)


def make_private(folder: Path) -> Path:
    """Create a folder, and any missing parents, for this user alone."""
    if not folder.is_dir():
        if not folder.parent.exists():
            make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder
