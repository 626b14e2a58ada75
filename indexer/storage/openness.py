"""Who can read a file: other users of this machine, and whoever gets the repository."""

import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from indexer.storage.git import Git
from indexer.storage.own_files import common_mode


def shared_mode(root: Path, paths: Iterable[str]) -> int:
    """The permissions for a file that draws on all of these. A file in a closed folder counts as closed."""
    files = {Path(path) for path in paths}
    mode = common_mode(*(root / file for file in files))
    for folder in {folder for file in files for folder in file.parents[:-1]}:
        with suppress(OSError):
            of_folder = (root / folder).stat().st_mode
            if not of_folder & stat.S_IXGRP:
                mode &= ~stat.S_IRWXG
            if not of_folder & stat.S_IXOTH:
                mode &= ~stat.S_IRWXO
    return mode


def is_more_open(git: Git, destination: str, source: str) -> bool:
    """Whether text that went from one file of the workspace into another would get more readers."""
    if destination == source:
        return False
    new_readers = shared_mode(git.root, [destination]) & ~shared_mode(git.root, [source])
    return bool(new_readers & (stat.S_IRGRP | stat.S_IROTH)) or git.ignored([destination, source]) == {source}
