"""The watcher's socket. One watcher serves every agent that uses the workspace."""

import os
import re
import select
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer import places, wire
from indexer.errors import BusyError, MemidxError, describe
from indexer.hook_log import log
from indexer.hosts.answering import answer
from indexer.hosts.contracts import HOSTS
from indexer.hosts.inbox_reader import listen
from indexer.semantic import service
from indexer.storage.locks import is_locked
from indexer.version import __version__
from indexer.wire import HookScope, framed
from indexer.workspace import Workspace, open_workspace_of

_WAIT_FOR_CLIENT = 1.0
_WAIT_FOR_EARLIER_ANSWER = 0.2
_WAIT_FOR_EXIT = 5.0
_PID_FILE = "watch.pid"


def _in_order(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)]


class Server:
    """Start it only while holding the watcher's lock, as it takes over the socket."""

    def __init__(self, workspace: Workspace, stop: threading.Event, idle: float | None) -> None:
        self._workspace, self._stop, self._idle = open_workspace_of(workspace), stop, idle
        self._root = str(workspace.path)
        self._folder = Path(places.state_of(self._root))
        self._listener: socket.socket | None = None
        self._last_request = time.monotonic()
        self._answering = threading.Semaphore()
        self._model_service = self._workspace.model_service = service.ModelService(workspace.path)
        self._asked = threading.Event()

    def start(self) -> str:
        """Returns a warning if hooks cannot be served."""
        (self._folder / _PID_FILE).write_text(str(os.getpid()))
        threading.Thread(target=listen, args=(self._workspace.root, self._asked, self._stop), daemon=True).start()
        threading.Thread(target=self._model_service.keep_up, args=(self._stop,), daemon=True).start()
        threading.Thread(target=self._leave_when_idle, daemon=True).start()
        try:
            listener = socket.socket(wire.family())
            (self._folder / places.SOCKET).unlink(missing_ok=True)
            with places.SocketAddress(self._root) as address:
                listener.bind(address)
            (self._folder / places.SOCKET).chmod(0o600)
            listener.listen(64)
        except OSError as error:
            return (
                f"{self._folder}: no socket can be opened here ({error}), so hooks answer by themselves, more slowly."
            )
        self._listener = listener
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
        return ""

    def close(self) -> None:
        (self._folder / _PID_FILE).unlink(missing_ok=True)
        if self._listener:
            (self._folder / places.SOCKET).unlink(missing_ok=True)
            self._listener.close()

    def _leave_when_idle(self) -> None:
        while self._idle is not None and not self._stop.wait(min(1, self._idle)):
            if time.monotonic() - self._last_request > self._idle or not os.path.isdir(self._root):
                self._stop.set()

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(listener.accept()[0],), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError):
            connection.settimeout(_WAIT_FOR_CLIENT)
            try:
                *fields, payload = wire.receive(connection).split(b"\0", 3)
            except wire.TooLarge as error:
                connection.sendall(framed(f"declined\n{error}".encode()))
                return
            version, host, scope = (field.decode("utf-8", "replace") for field in fields)
            if host == "stop" or (host in HOSTS and _in_order(version) > _in_order(__version__)):
                with self._in_turn():
                    self._stop.set()
                connection.sendall(framed(b"outdated"))
            elif host == service.REQUEST and version == __version__:
                self._last_request = time.monotonic()
                connection.sendall(framed(self._model_service.reply(payload)))
            elif host not in HOSTS or version != __version__:
                with self._in_turn():
                    connection.sendall(framed(f"declined\n{__version__}".encode()))
            elif not select.select([connection], [], [], 0)[0]:  # Readable now means that the hook gave up on us.
                self._last_request = time.monotonic()
                with self._in_turn():
                    self._answer(connection, host, HookScope.of_field(scope), payload)
                self._asked.set()

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        """A hook exits before its turn is recorded and its text marked as sent. No later request may overtake that."""
        is_first = self._answering.acquire(timeout=_WAIT_FOR_EARLIER_ANSWER)
        try:
            yield
        finally:
            if is_first:
                self._answering.release()

    def _answer(self, connection: socket.socket, host: str, scope: HookScope, payload: bytes) -> None:
        def send(output: bytes) -> None:
            connection.sendall(framed(b"answered\n" + output))

        try:
            printed = answer(self._workspace, host, scope, payload, send)
        except BusyError:
            connection.sendall(framed(b"busy"))
        except Exception as error:
            log(self._root, host, describe(error))
            send(b"")  # A hook that has had its answer reads no second one.
        else:
            if connection.recv(1):
                printed()


def ask(root: Path, command: str) -> str | None:
    """The last line of the watcher's reply to "ping" or "stop". None if it gives none."""
    reply = wire.ask(str(root), command, b"", 2)
    return None if reply is None else reply.decode().rpartition("\n")[2]


def stop_watcher(root: Path) -> bool:
    """Returns whether one was running."""
    folder = Path(places.state_of(str(root)))
    lock = folder / places.WATCHER_LOCK
    if not is_locked(lock):
        return False
    asked = ask(root, "stop") is not None
    for how in (*[None] * asked, signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
        if how is not None:
            with suppress(OSError, ValueError):
                # The lock is held, so the id is that of a live watcher and not one that was used again.
                os.kill(int((folder / _PID_FILE).read_text()), how)
        deadline = time.monotonic() + (_WAIT_FOR_EXIT if asked else 1)
        while time.monotonic() < deadline:
            if not is_locked(lock):
                return True
    raise MemidxError(f"{root}: its watcher runs inside another program, or will not stop. End that program.")
