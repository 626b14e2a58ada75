"""Where a user's own files for memidx live. Plain strings: the hook has no time to import `pathlib`."""

import os

try:
    from _blake2 import blake2b  # `hashlib` would load OpenSSL first.
except ImportError:
    from hashlib import blake2b

MARKS = ("memidx.toml", "MEMORY.md")  # Either makes a folder a workspace.
SOCKET, WATCHER_LOCK, HOOK_LOG = "watch.socket", "watch.lock", "hook.log"
SHORT_TERM, SEMANTIC = "short_term.db", "semantic.json"
HOOKS_SWITCH = "MEMIDX_HOOKS"  # With this variable set to "off", the hook does nothing.
ADOPTION = "standing"  # The file that holds one of the next three. Users have these on disk, so they cannot change.
BY_INIT = "adopted"
BY_CONNECT = "connected"  # Without an init.
LEFT = "left"  # By eject, or an undone init.
_LONGEST_SOCKET_PATH = 100


def user_folder(variable: str, default: str) -> str:
    named = os.environ.get(variable, "")
    return os.path.join(named if os.path.isabs(named) else os.path.join(os.path.expanduser("~"), default), "memidx")


def own_name(root: str) -> str:
    return blake2b(os.fsencode(root), digest_size=8).hexdigest()


def state_home() -> str:
    return user_folder("XDG_STATE_HOME", ".local/state")


def state_of(root: str) -> str:
    return os.path.join(state_home(), own_name(root))


def nearest_workspace(folder: str) -> str | None:
    while not any(os.path.exists(os.path.join(folder, mark)) for mark in MARKS):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def adoption_of(root: str) -> str:
    """BY_INIT, BY_CONNECT or LEFT. Empty for a workspace that this user has only read, such as a fresh clone."""
    try:
        with open(os.path.join(state_of(root), ADOPTION), "rb") as file:
            return file.read().decode("utf-8", "replace")
    except OSError:
        return ""


def is_adopted(root: str) -> bool:
    """Whether this user has run `init` or `connect` at this path, and not ejected since. Hooks work only there.

    No file in the workspace can say so, or a stranger's repository could get its text into a prompt.
    """
    return adoption_of(root) in (BY_INIT, BY_CONNECT)


class SocketAddress:
    """The watcher's socket, inside a `with`. Its folder is private, so only this user can open it."""

    def __init__(self, root: str) -> None:
        self._folder = state_of(root)
        self._descriptor: int | None = None

    def __enter__(self) -> str:
        path = os.path.join(self._folder, SOCKET)
        if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH or not os.path.isdir("/proc/self/fd"):
            return path
        self._descriptor = os.open(self._folder, os.O_RDONLY)
        return f"/proc/self/fd/{self._descriptor}/{SOCKET}"

    def __exit__(self, *exception: object) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
