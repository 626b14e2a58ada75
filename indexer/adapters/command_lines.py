"""How our commands are written into a host's settings, and how they are known there again."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any, NamedTuple

from indexer import places
from indexer.errors import MemidxError

_LONGEST_INTERPRETER = 120
NEVER_FAILS = " 2>/dev/null || true"  # Ends a line for a host that blocks the prompt when a program is gone.
IS_WINDOWS = os.name == "nt"


class Commands(NamedTuple):
    """The start of each command line, and the arguments that say which memory is meant."""

    memidx: list[str]
    hook: list[str]
    root: Path | None = None  # Without one, the memory is found from the agent's folder.
    is_by_setup: bool = False

    @classmethod
    def of_this_install(cls, root: Path | None) -> "Commands":
        """With whole paths, since a host's PATH is often not the shell's. No root means every project."""
        return cls([_program("memidx")], _hook_command(), root, is_by_setup=root is None)

    @classmethod
    def without_paths(cls) -> "Commands":
        """For a file that other people get too."""
        return cls(["memidx"], ["memidx-hook"])

    def _naming(self) -> list[str]:
        return ["-w", str(self.root)] if self.root else []

    def _flags(self) -> list[str]:
        return [places.BY_SETUP] if self.is_by_setup else []

    def for_the_agent(self) -> str:
        return as_line([*self.memidx, *self._naming()])

    def for_hook(self, host: str) -> list[str]:
        return [*self.hook, host, *self._naming(), *self._flags()]

    def for_server(self) -> dict[str, Any]:
        return {"command": self.memidx[0], "args": [*self._naming(), "mcp", *self._flags()]}


def _program(name: str) -> str:
    folders = (sysconfig.get_path("scripts"), os.path.dirname(os.path.abspath(sys.argv[0])))
    for path in (os.path.join(folder, name + suffix) for folder in folders for suffix in ("", ".exe")):
        if os.path.isfile(path):
            return path
    raise MemidxError(f"{name} is not installed in {folders[0]}. Install memory-indexer again.")


def _hook_command() -> list[str]:
    # The script starts by its #! line, which Windows ignores and which cannot hold a long path or one with a space.
    if IS_WINDOWS or " " in sys.executable or len(sys.executable) > _LONGEST_INTERPRETER:
        return [sys.executable, "-P", "-m", "indexer.hook"]
    return [_program("memidx-hook")]


def as_line(words: list[str]) -> str:
    """Words as one line for the system's shell. cmd knows no single quotes."""
    return subprocess.list2cmdline(words) if IS_WINDOWS else shlex.join(words)


class Found(NamedTuple):
    """One of our commands, as it stands in some settings."""

    program: str
    named: str  # What -w names, or nothing.
    is_by_setup: bool


def _words_of(entry: Any) -> list[str]:
    if not isinstance(entry, dict) or not isinstance(entry.get("command"), str):
        return []
    if isinstance(entry.get("args"), list):
        return [entry["command"], *map(str, entry["args"])]
    try:
        words = shlex.split(entry["command"].removesuffix(NEVER_FAILS).removeprefix("& "), posix=not IS_WINDOWS)
    except ValueError:
        return []
    return [word.strip("\"'") for word in words] if IS_WINDOWS else words


def _found(program: str, arguments: list[str]) -> Found | None:
    if len(arguments) == 2 and arguments[0] == "-w" and "\0" not in arguments[1]:
        return Found(program, arguments[1], is_by_setup=False)
    if arguments in ([], [places.BY_SETUP]):
        return Found(program, "", is_by_setup=bool(arguments))
    return None


def hook_in(handler: Any, host: str) -> Found | None:
    """Our hook, if a handler in a host's settings is that."""
    words = _words_of(handler)
    if words[1:5] == ["-P", "-m", "indexer.hook", host]:
        return _found(words[0], words[5:])
    if words[1:2] == [host] and words[0].endswith("memidx-hook"):
        return _found(words[0], words[2:])
    return None


def server_in(entry: Any) -> Found | None:
    """Our MCP server, if an entry in a host's settings is that."""
    words = _words_of(entry)
    if "mcp" not in words[1:] or Path(words[0]).stem != "memidx":
        return None
    words.remove("mcp")
    return _found(words[0], words[1:])


def cannot_start(program: str) -> bool:
    """Whether a program is gone, or the Python that its first line names. A command in settings is never run here."""
    path = shutil.which(program)
    first_line = places.start_of(path, 300).partition("\n")[0] if path else ""
    return path is None or (first_line.startswith("#!/") and not os.path.exists(first_line[2:].split()[0]))
