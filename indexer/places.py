"""Where a user's own files for memidx live. Plain strings: the hook has no time to import `pathlib`."""

import os
import sys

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
CONNECTIONS, OPENCLAW_PLUGIN = "hosts", "openclaw-plugin"  # Folders in a workspace's state.
SETUP = "setup"  # What `memidx setup` did, beside the workspaces' state folders.
PERSONAL = "personal"  # Also beside them: where the personal memory is, as the config last said.
BY_SETUP = "--any-project"  # The flag of the hook and the MCP server that `setup` installs.
BY_PLUGIN = "--plugin"  # The same for the hook of the Claude Code plugin.
_LONGEST_SOCKET_PATH = 100
LONGEST_SLUG = 200


def user_folder(variable: str, default: str) -> str:
    named = os.environ.get(variable, "")
    return os.path.join(named if os.path.isabs(named) else os.path.join(os.path.expanduser("~"), default), "memidx")


def own_name(root: str) -> str:
    return blake2b(os.fsencode(root), digest_size=8).hexdigest()


def state_home() -> str:
    return user_folder("XDG_STATE_HOME", ".local/state")


def state_of(root: str) -> str:
    return os.path.join(state_home(), own_name(root))


def cache_home() -> str:
    return user_folder("XDG_CACHE_HOME", ".cache")


def config_file() -> str:
    return os.path.join(user_folder("XDG_CONFIG_HOME", ".config"), "config.toml")


def upward(folder: str) -> list[str]:
    """A folder and those above it."""
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_workspace(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in MARKS)


def nearest_workspace(folder: str) -> str | None:
    return next(filter(is_workspace, upward(folder)), None)


def start_of(path: str, size: int = 1 << 16) -> str:
    """The first bytes of a regular file, decoded as paths are. Empty if there is no such file."""
    try:
        if not os.path.isfile(path):  # Opening a pipe would wait for ever.
            return ""
        with open(path, "rb") as file:
            return os.fsdecode(file.read(size))
    except (OSError, ValueError):
        return ""


def claude_home() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(os.path.expanduser("~"), ".claude")


def claude_slug(project: str) -> str:
    """Claude Code's name for a project's folder. It is made in JavaScript, so from UTF-16 units."""
    if sys.platform == "darwin" and not project.isascii():
        import unicodedata

        project = unicodedata.normalize("NFC", project)
    units: list[int] = []
    for point in map(ord, project):
        units += [point] if point <= 0xFFFF else [0xD7C0 + (point >> 10), 0xDC00 + (point & 0x3FF)]
    slug = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(slug) <= LONGEST_SLUG:
        return slug
    checksum = 0
    for unit in units:
        checksum = (31 * checksum + unit) % 2**32
    checksum, digits = min(checksum, 2**32 - checksum), ""
    while checksum:
        checksum, digit = divmod(checksum, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:LONGEST_SLUG]}-{digits}"


def is_claude_folder(root: str) -> bool:
    return root.split(os.sep)[-3::2] == ["projects", "memory"]


def claude_memory_of(project: str, home: str = "") -> str:
    """Where Claude Code keeps a project's memory, unless a setting moves it."""
    return os.path.join(home or claude_home(), "projects", claude_slug(project), "memory")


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
