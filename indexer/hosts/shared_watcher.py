"""The process that hooks start. It runs the watchers of all projects in use, which so share one Python and its data.

Each workspace still has its own lock and socket, so nothing else can tell this from a `memidx watch` in each.
"""

import os
import signal
import threading

from indexer.errors import BusyError, describe
from indexer.hook_log import log
from indexer.hosts import watch_queue
from indexer.hosts.server import watch_and_serve
from indexer.storage.locks import locked
from indexer.watch import install
from indexer.whereabouts import is_adopted
from indexer.workspace import Workspace

IDLE_SECONDS = 1800
_LOOK_EVERY = 0.25  # Seconds.
_WAIT_FOR_LOCK = 0.1  # A hook takes it for a moment, to see whether it is held.


def _watch(root: str, stop: threading.Event) -> None:
    try:
        watch_and_serve(Workspace(root), stop, IDLE_SECONDS, lambda event, detail: None)
    except BusyError:
        pass  # It has a watcher of its own.
    except Exception as error:
        log("", "-", f"{root}: its watcher failed. {describe(error)}")
    finally:
        stop.set()  # Ends the watcher's other threads.


def _watch_while_wanted(ending: threading.Event) -> None:
    """Take on each workspace that a hook asks for, until the last one's watcher has left."""
    running: dict[str, tuple[threading.Thread, threading.Event]] = {}
    while not ending.is_set() and not install.has_changed():
        running = {root: (thread, stop) for root, (thread, stop) in running.items() if thread.is_alive()}
        for request in watch_queue.requests():
            root = os.fsdecode(request.read_bytes())
            if root in running and running[root][1].is_set():
                continue  # Its last watcher is still leaving.
            request.unlink()
            if root not in running and is_adopted(root):
                stop = threading.Event()
                running[root] = threading.Thread(target=_watch, args=(root, stop)), stop
                running[root][0].start()
        if not running:
            return
        ending.wait(_LOOK_EVERY)
    for _, stop in running.values():
        stop.set()


def main() -> None:
    ending = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: ending.set())
    for name in watch_queue.OF_ONE_HOOK:
        os.environ.pop(name, None)
    # Looked at again without the lock, as a hook that saw it held has started no other process.
    while watch_queue.requests() and not ending.is_set() and not install.has_changed():
        try:
            with locked(watch_queue.lock_file(), _WAIT_FOR_LOCK, ""):
                _watch_while_wanted(ending)
        except BusyError:
            return


if __name__ == "__main__":
    main()
