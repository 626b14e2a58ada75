"""The errors that a user is meant to read, and the checks of arguments that raise them.

Each message names the file, the cause and the fix.
"""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from indexer.places import is_within, state_home

LONGEST_QUERY = 100_000  # Characters.
LONGEST_MESSAGE = 16 << 20


class MemidxError(Exception):
    """A command could not be carried out."""


class BusyError(MemidxError):
    """Another process is using the workspace. Trying again later may work."""


class UnknownBranch(MemidxError):
    """A branch was named that no fork has made."""


class NewerFormat(MemidxError):
    """A file was written by a later release, in a format that this one cannot read."""

    def __init__(self, where: object, version: object) -> None:
        super().__init__(f"{where}: version {version} is from a newer memidx. Upgrade memory-indexer.")


class Trouble(str):
    """A warning that a call did less than it should have. The hook logs these for `doctor`, and no other warnings."""


_FIXES = {
    errno.ENOSPC: "Free some disk space and try again.",
    errno.EDQUOT: "Free some of your disk quota and try again.",
    errno.EROFS: "Work on a writable copy.",
    errno.EACCES: "Check its permissions.",
    errno.EPERM: "Check its permissions.",
    errno.EISDIR: "Move that folder away: a file belongs here.",
    errno.ENOTDIR: "A file stands where a folder belongs; move it away.",
    errno.EEXIST: "A file stands where a folder belongs; move it away.",
}


def describe(error: Exception) -> str:
    """An error in words that are safe to log. An unexpected one is only named, as it may quote a prompt or note."""
    if isinstance(error, MemidxError):
        return str(error)
    if not isinstance(error, OSError):
        return f"Unexpected {type(error).__name__}. Please report it."
    where = f"{error.filename}: " if error.filename else ""
    fix = _FIXES.get(error.errno or 0, "Mend that and try again.")
    if error.errno in (errno.EROFS, errno.EPERM) and is_within(str(error.filename), state_home()):
        fix = f"memidx must write in {state_home()}. In an agent's sandbox, use its MCP tools or allow that folder."
    return f"{where}{error.strerror or error}. {fix}"


@contextmanager
def readable_errors() -> Iterator[None]:
    """Turn a failed system call into an error with a fix. Also works as a decorator."""
    try:
        yield
    except OSError as error:
        raise MemidxError(describe(error)) from error


def within_length(name: str, text: str, longest: int = LONGEST_QUERY) -> str:
    if not isinstance(text, str):
        raise MemidxError(f"The {name} must be text, not {type(text).__name__}.")
    if len(text) > longest:
        raise MemidxError(f"The {name} is over the limit of {longest:,} characters. Shorten it.")
    return text


def as_list(names: Iterable[str]) -> list[str]:
    """Names as a list. A single string counts as one name, not as its letters."""
    return [names] if isinstance(names, str) else list(names)


def require_positive(name: str, value: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < 1:
        raise MemidxError(f"{name} must be a whole number of 1 or more, not {value!r}.")
