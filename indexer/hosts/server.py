"""The watcher's socket: the server that answers every agent's hooks, and the requests that ping or stop it."""

import os
import re
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer import places, wire
from indexer.errors import BusyError, MemidxError, describe
from indexer.hook_log import log
from indexer.host_rows import ROWS
from indexer.hosts.answering import answer
from indexer.hosts.inbox_reader import keep_reading_inbox
from indexer.semantic import service
from indexer.storage.locks import is_locked
from indexer.version import __version__
from indexer.watch import install
from indexer.wire import HookScope, framed
from indexer.workspace import Workspace, open_workspace_of

_WAIT_FOR_CLIENT = 1.0
_WAIT_FOR_EARLIER_ANSWER = 0.2
_WAIT_FOR_EXIT = 5.0
_PID_FILE = "watch.pid"


def _version_numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)]


def _in_background(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


class Server:
    """Answers hooks over the socket. Start it only while holding the watcher's lock, as it takes the socket over."""

    def __init__(self, workspace: Workspace, stop: threading.Event, idle: float | None) -> None:
        self._workspace = open_workspace_of(workspace)
        self._stop = stop
        self._idle_seconds = idle
        self._root = str(workspace.path)
        self._folder = Path(places.state_of(self._root))
        self._listener: socket.socket | None = None
        self._last_request = time.monotonic()
        self._answering = threading.Semaphore()
        self._model_service = service.ModelService(workspace.path)
        self._workspace.model_service = self._model_service
        self._hook_answered = threading.Event()

    def start(self) -> str:
        """Open the socket and start the background threads. Returns a warning if hooks cannot be served."""
        (self._folder / _PID_FILE).write_text(str(os.getpid()))
        _in_background(keep_reading_inbox, self._workspace.root, self._hook_answered, self._stop)
        _in_background(self._model_service.keep_up, self._stop)
        _in_background(self._leave_when_idle)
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
        _in_background(self._accept, listener)
        return ""

    def close(self) -> None:
        with suppress(OSError):
            # If the state folder was deleted, these files may be a later watcher's by now.
            if (self._folder / _PID_FILE).read_text() == str(os.getpid()):
                (self._folder / _PID_FILE).unlink()
                (self._folder / places.SOCKET).unlink()
        if self._listener:
            with suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)  # Or its thread would wait on, and hold the workspace.
            self._listener.close()

    def _leave_when_idle(self) -> None:
        while self._idle_seconds is not None and not self._stop.wait(min(1, self._idle_seconds)):
            if time.monotonic() - self._last_request > self._idle_seconds or not os.path.isdir(self._root):
                self._stop.set()

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                connection, _ = listener.accept()
                _in_background(self._serve, connection)

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError):
            connection.settimeout(_WAIT_FOR_CLIENT)
            try:
                *fields, payload = wire.receive(connection).split(b"\0", 3)
            except wire.TooLarge as error:
                connection.sendall(framed(f"declined\n{error}".encode()))
                return
            version, host, scope = (field.decode("utf-8", "replace") for field in fields)
            is_newer_hook = host in ROWS and _version_numbers(version) > _version_numbers(__version__)
            if host == "stop" or is_newer_hook or install.has_changed():
                with self._after_earlier_answer():
                    self._stop.set()
                connection.sendall(framed(b"outdated"))
            elif host == service.REQUEST and version == __version__:
                self._last_request = time.monotonic()
                connection.sendall(framed(self._model_service.reply(payload)))
            elif host not in ROWS or version != __version__:
                with self._after_earlier_answer():
                    connection.sendall(framed(f"declined\n{__version__}".encode()))
            elif not select.select([connection], [], [], 0)[0]:  # Readable now means that the hook gave up on us.
                self._last_request = time.monotonic()
                with self._after_earlier_answer():
                    self._answer(connection, host, HookScope.of_the_socket(scope), payload)
                self._hook_answered.set()

    @contextmanager
    def _after_earlier_answer(self) -> Iterator[None]:
        """Waits a moment for the answer that is under way.

        A hook exits before its turn is recorded and its text marked as sent. No later request may overtake that.
        """
        is_acquired = self._answering.acquire(timeout=_WAIT_FOR_EARLIER_ANSWER)
        try:
            yield
        finally:
            if is_acquired:
                self._answering.release()

    def _answer(self, connection: socket.socket, host: str, scope: HookScope, payload: bytes) -> None:
        def send(output: bytes) -> None:
            connection.sendall(framed(b"answered\n" + output))

        try:
            confirm_delivery = answer(self._workspace, host, scope, payload, send)
        except BusyError:
            connection.sendall(framed(b"busy"))
        except Exception as error:
            log(self._root, host, describe(error))
            send(b"")  # A hook that has had its answer reads no second one.
        else:
            if connection.recv(1):  # The hook sends one byte once it has printed the answer.
                confirm_delivery()


def watch_and_serve(
    workspace: Workspace, stop: threading.Event, idle: float | None, report: Callable[[str, str], None]
) -> None:
    """Keep a workspace in sync and answer its hooks, until `stop` is set."""
    server = Server(workspace, stop, idle)

    def on_event(event: str, detail: str) -> None:
        if event == "watching" and (warning := server.start()):
            report("warning", warning)
        elif event == "stopped":
            server.close()
        report(event, detail)

    workspace.watch(stop, on_event)


def ask(root: Path, command: str) -> str | None:
    """The last line of the watcher's reply to "ping" or "stop". None if it gives none."""
    reply = wire.ask(str(root), command, b"", 2)
    return None if reply is None else reply.decode().rpartition("\n")[2]


def stop_watcher(root: Path) -> bool:
    """End the watcher by asking it, and failing that by signals. Returns whether one was running."""
    folder = Path(places.state_of(str(root)))
    lock = folder / places.WATCHER_LOCK
    if not is_locked(lock):
        return False
    has_answered = ask(root, "stop") is not None
    patience = _WAIT_FOR_EXIT if has_answered else 1
    if has_answered and _is_released_within(lock, patience):
        return True
    for signal_number in (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
        with suppress(OSError, ValueError):
            # The lock is held, so the id is that of a live watcher and not one that was used again.
            os.kill(int((folder / _PID_FILE).read_text()), signal_number)
        if _is_released_within(lock, patience):
            return True
    raise MemidxError(f"{root}: its watcher runs inside another program, or will not stop. End that program.")


def _is_released_within(lock: Path, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if not is_locked(lock):
            return True
    return False
