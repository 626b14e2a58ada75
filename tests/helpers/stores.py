"""Holds the files that a test has left in the state and cache folders against the list that `forget` goes by."""

import re
from fnmatch import fnmatchcase

from indexer.forget.stores import CACHE, SHARED_STATE, STATE, STORES

_OF_ONE_WORKSPACE = re.compile(r"[0-9a-f]{16}/")


def is_listed(folder, name):
    patterns = [pattern for store in STORES if store.folder == folder for pattern in store.files.split()]
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def unlisted_files(home):
    unlisted = []
    for top, folder_of_workspace in ((home / ".local/state/memidx", STATE), (home / ".cache/memidx", CACHE)):
        for path in top.rglob("*"):
            name = path.relative_to(top).as_posix()
            if own := _OF_ONE_WORKSPACE.match(name):
                is_known = is_listed(folder_of_workspace, name[own.end() :])
            else:
                is_known = folder_of_workspace == STATE and is_listed(SHARED_STATE, name)
            if not is_known and not path.is_dir():
                unlisted.append(path.relative_to(home).as_posix())
    return unlisted
