"""The user's own folders, as paths. None of them is ever inside a workspace."""

from pathlib import Path

from indexer import places


def config_file() -> Path:
    return Path(places.config_file())


def state_folder(root: Path) -> Path:
    return Path(places.state_of(str(root)))


def cache_folder(root: Path) -> Path:
    return Path(places.cache_home(), places.own_name(str(root)))


def make_private(folder: Path) -> Path:
    """Create a folder, and any missing parents, for this user alone."""
    if not folder.is_dir():
        if not folder.parent.exists():
            make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder
