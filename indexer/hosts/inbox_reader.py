"""Reads the messages that hooks have left, off the prompt's path: in a thread of the watcher, or in its own process."""

import sys
import threading
from contextlib import suppress
from pathlib import Path

from indexer.errors import MemidxError, describe
from indexer.hook_log import log
from indexer.learn import inbox
from indexer.workspace import Workspace, open_workspace_of

_LOOK_EVERY = 5.0  # Seconds.
_LET_THE_PROMPT_GO = 0.2  # Seconds. The hook that left the message is still being answered.


def read_inbox(workspace: Workspace) -> None:
    try:
        inbox.read_all(open_workspace_of(workspace))
    except Exception as error:
        log(str(workspace.path), "-", f"{describe(error)} A message has not yet been read for things to remember.")


def keep_reading_inbox(root: Path, arrived: threading.Event, stop: threading.Event) -> None:
    """Read the inbox whenever `arrived` is set, and every few seconds besides, until `stop` is set."""
    # A workspace of its own, since hooks wait for the lock of the watcher's.
    workspace = None
    while not stop.is_set():
        arrived.wait(_LOOK_EVERY)
        arrived.clear()
        if not stop.wait(_LET_THE_PROMPT_GO) and inbox.waiting(root):
            workspace = workspace or Workspace(root)
            read_inbox(workspace)


def _catch_up(workspace: Workspace) -> None:
    """What a hook without a watcher had no time for: updating the search index, and reading the inbox."""
    with suppress(MemidxError), open_workspace_of(workspace).call() as call:
        call.main_view()
    read_inbox(workspace)


if __name__ == "__main__":
    _catch_up(Workspace(sys.argv[1]))
