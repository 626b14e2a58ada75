"""The hook without a watcher: answers in its own process, and starts one for next time."""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from indexer import places
from indexer.errors import describe
from indexer.hook_log import log
from indexer.hosts import watch_queue
from indexer.storage.locks import is_locked
from indexer.wire import HookScope

# glibc would give each of a watcher's many threads a heap of its own, and seldom give any of it back.
_FRUGAL_HEAP = {"MALLOC_ARENA_MAX": "2", "MALLOC_MMAP_THRESHOLD_": "262144"}


def answer_without_watcher(
    root: str, host: str, scope: HookScope, payload: bytes, verdict: str, emit: Callable[[bytes], None]
) -> None:
    """Answer a hook in this process. `verdict` is what came of asking the watcher, such as "absent" or "outdated"."""
    gc.disable()
    # The watcher is started first, so that an index too large to build before the deadline is built all the same.
    is_watched = is_locked(Path(places.state_of(root), places.WATCHER_LOCK))
    if verdict == "outdated" or (verdict == "absent" and not is_watched):
        is_watched = _start_watcher(root)
    from indexer.hosts.answering import answer
    from indexer.learn import inbox
    from indexer.workspace import Workspace, open_workspace_of

    try:
        workspace = open_workspace_of(Workspace(root))
        workspace.asks_watcher = False  # The watcher has just failed to answer.
        confirm_delivery = answer(workspace, host, scope, payload, emit)
        confirm_delivery()
        if not is_watched and (workspace.index.was_behind or inbox.waiting(Path(root))):
            _detach("indexer.hosts.inbox_reader", root)
    except Exception as error:
        log(root, host, describe(error))


def _start_watcher(root: str) -> bool:
    """Start a watcher, unless that is switched off or the folder has no settings. Returns whether it did."""
    if os.environ.get("MEMIDX_AUTOSTART") == "0" or not os.path.exists(os.path.join(root, places.MARKS[0])):
        return False
    try:
        watch_queue.ask_to_watch(root)
    except OSError:
        return False
    if not is_locked(watch_queue.lock_file()):
        _detach("indexer.hosts.shared_watcher")
    return True


def _detach(module: str, *arguments: str) -> None:
    import subprocess

    # -P, because the host's working folder may hold a package of our name.
    command = [sys.executable, "-P", "-m", module, *arguments]
    # The host waits for every holder of the hook's output to close it.
    nothing = subprocess.DEVNULL
    options: dict[str, Any] = {"cwd": os.sep, "env": {**_FRUGAL_HEAP, **os.environ}}
    if sys.platform == "win32":
        options["creationflags"] = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True, **options)
