"""How a hook asks the shared watcher to take on a workspace: by leaving a file with its path in a folder."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from indexer import places, version
from indexer.config.folders import make_private
from indexer.storage import own_files

# Each hook sends these itself, or they mean nothing to a watcher.
OF_ONE_HOOK = ("MEMIDX_BRANCH", "MEMIDX_NAMESPACE", "MEMIDX_AGENT", "MEMIDX_WORKSPACE")
_FOLDERS = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "CODEX_HOME", "GEMINI_CLI_HOME")
_REQUEST = ".wanted"


def _folder() -> Path:
    """One for each install and environment, since a watcher must act as the hook would by itself."""
    names = sorted(name for name in os.environ if name.startswith("MEMIDX_") or name in _FOLDERS)
    variables = [f"{name}={os.environ[name]}" for name in names if name not in OF_ONE_HOOK]
    kind = "\0".join([version.__file__, version.__version__, sys.prefix, *variables])
    return Path(places.state_home(), "watchers", places.own_name(kind))


def lock_file() -> Path:
    return _folder() / "watcher.lock"


def ask_to_watch(root: str) -> None:
    own_files.replace(make_private(_folder()) / f"{places.own_name(root)}{_REQUEST}", os.fsencode(root))


def requests() -> list[Path]:
    with suppress(OSError):
        return list(_folder().glob(f"*{_REQUEST}"))
    return []
