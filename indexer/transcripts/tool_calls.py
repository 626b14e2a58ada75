"""The files that an agent's tool call read."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from indexer.text.size import well_formed

_PRINTING_COMMANDS = ("cat", "bat", "less", "more", "nl", "head", "tail", "sed")


class Read(NamedTuple):
    path: str
    first_line: int = 1
    last_line: int | None = None


def text_in(record: Any, *names: str) -> str:
    values = (record.get(name) for name in names) if isinstance(record, dict) else ()
    return well_formed(next((value for value in values if isinstance(value, str)), ""))


def record_in(record: Any, name: str) -> dict[str, Any]:
    value = record.get(name) if isinstance(record, dict) else None
    return value if isinstance(value, dict) else {}


def files_read(tool: str, arguments: dict[str, Any], cwd: str) -> Iterator[Read]:
    return (read for read in _named_files(tool, arguments, cwd) if "\0" not in read.path)  # No file has such a name.


def _named_files(tool: str, arguments: dict[str, Any], cwd: str) -> Iterator[Read]:
    if tool.lower() in ("read", "memory_get"):
        first, count = (
            next((value for name in names if type(value := arguments.get(name)) is int), 0)
            for names in (("offset", "from"), ("limit", "lines"))
        )
        first = max(1, first)
        yield Read(
            os.path.join(cwd, text_in(arguments, "file_path", "path")), first, first + count - 1 if count else None
        )
    elif tool.lower() in ("bash", "exec", "exec_command"):
        yield from _shell_reads(text_in(arguments, "command", "cmd")[:4000], cwd)


def _shell_reads(command: str, cwd: str) -> Iterator[Read]:
    """Files that a command line prints. It is only read, never run."""
    for part in re.split(r"&&|\|\||[;|\n]", command.partition("<<")[0]):
        try:
            program, *words = shlex.split(part) or [""]
        except ValueError:
            continue
        if "\0" in part:
            continue
        if program == "cd" and words:
            cwd = os.path.join(cwd, os.path.expanduser(words[0]))
        if os.path.basename(program) not in _PRINTING_COMMANDS or ">" in part.replace("2>", "") or " -i" in part:
            continue
        lines: tuple[int, int | None] = (1, None)
        if found := re.search(r"\b(\d{1,9}),(\d{1,9})p\b", part):
            lines = int(found[1]), int(found[2])
        elif program == "head":
            lines = 1, int(found[1]) if (found := re.search(r"-n? ?(\d{1,9})\b", part)) else 10
        yield from (Read(os.path.join(cwd, os.path.expanduser(w)), *lines) for w in words if w.lower().endswith(".md"))
