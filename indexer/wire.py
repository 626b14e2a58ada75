"""What passes over the watcher's socket. The hook uses it, so it imports nothing slow."""

import _socket

from indexer import places
from indexer.version import __version__

LARGEST_PAYLOAD = 16 << 20
_BETWEEN_PARTS = "\x1f"


class HookScope:
    """What only the hook's own process knows. A watcher was started by another, in another environment."""

    def __init__(self, branch: str = "", namespace: str = "") -> None:
        self.branch, self.namespace = branch, namespace  # Either may be empty.
        self.is_by_setup = False  # The hook is the one for every project, beside which a project may have its own.
        self.is_by_plugin = False  # It is one for every project, but of the plugin and not of `setup`.
        self.is_personal_only = False  # The folder has no memory, and the workspace is the personal one.
        self.has_auto_memory = True  # Claude Code's own, which a variable switches off.
        self.claude_home = ""
        self.started_in = ""  # Where Claude Code was started. Its working folder follows every `cd`.

    def field(self) -> str:
        """The form that the branch and namespace have within the names of sessions."""
        return f"{self.branch}\t{self.namespace}".rstrip("\t")

    def for_the_socket(self) -> str:
        flags = (self.is_by_setup, self.is_by_plugin, self.is_personal_only, self.has_auto_memory)
        digits = "".join(str(int(flag)) for flag in flags)
        return _BETWEEN_PARTS.join([self.field(), digits, self.claude_home, self.started_in])

    @classmethod
    def of_the_socket(cls, text: str) -> "HookScope":
        field, *rest = text.split(_BETWEEN_PARTS)
        branch, _, namespace = field.partition("\t")
        scope = cls(branch, namespace)
        if len(rest) == 3 and len(rest[0]) == 4:
            digits, scope.claude_home, scope.started_in = rest
            flags = (digit == "1" for digit in digits)
            scope.is_by_setup, scope.is_by_plugin, scope.is_personal_only, scope.has_auto_memory = flags
        return scope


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
    """A request to the watcher. In every release it starts with the version, so any two can tell which is older."""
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
    """The watcher's reply to a command, or None if it gives none in time."""
    try:
        connection = connect(root, timeout)
        try:
            connection.sendall(request(command, "", payload))
            return receive(connection)
        finally:
            connection.close()
    except OSError:
        return None
