"""What passes over the watcher's socket. The hook uses it, so it imports nothing slow."""

import _socket

from indexer import places
from indexer.version import __version__

LARGEST_PAYLOAD = 16 << 20


def family() -> int:
    if (unix := getattr(_socket, "AF_UNIX", None)) is None:
        raise OSError("this system has no Unix sockets")
    return int(unix)


def connect(root: str, timeout: float) -> "_socket.socket":
    connection = _socket.socket(family(), _socket.SOCK_STREAM)
    connection.settimeout(timeout)
    try:
        with places.SocketAddress(root) as address:
            connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(4) + message


def request(host: str, scope: str, payload: bytes) -> bytes:
    """Its first field is the version in every release, so that any two can tell which is older."""
    return framed(f"{__version__}\0{host}\0{scope}\0".encode("utf-8", "replace") + payload)


def receive(connection: "_socket.socket") -> bytes:
    def exactly(size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if not (chunk := connection.recv(min(size - len(data), 1 << 20))):
                raise ConnectionError("closed in mid-message")
            data += chunk
        return bytes(data)

    size = int.from_bytes(exactly(4))
    if size > LARGEST_PAYLOAD + 4096:
        raise TooLarge(f"A request of over {LARGEST_PAYLOAD >> 20} MB was refused.")
    return exactly(size)


class TooLarge(ConnectionError):
    pass


def ask(root: str, command: str, payload: bytes, timeout: float) -> bytes | None:
    """None if no watcher answers in time."""
    try:
        connection = connect(root, timeout)
        try:
            connection.sendall(request(command, "", payload))
            return receive(connection)
        finally:
            connection.close()
    except OSError:
        return None
