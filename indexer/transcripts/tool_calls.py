"""The notes that an agent's tool call read, and the fields of the JSON that hosts report one in."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from indexer.text.size import well_formed

# These print a file, which is how Codex opens one.
PRINTERS = frozenset("cat bat less more nl head tail sed get-content gc type".split())


class Read(NamedTuple):
    path: str
    first_line: int = 1
    last_line: int | None = None


def text_in(record: Any, *names: str) -> str:
    """The first of these fields of a JSON object that is text. Empty if none is, or if it is no object."""
    values = (record.get(name) for name in names) if isinstance(record, dict) else ()
    return well_formed(next((value for value in values if isinstance(value, str)), ""))


def record_in(record: Any, name: str) -> dict[str, Any]:
    """The object in a field of a JSON object. Empty if either is no object."""
    value = record.get(name) if isinstance(record, dict) else None
    return value if isinstance(value, dict) else {}


def files_read(tool: str, arguments: dict[str, Any], cwd: str) -> Iterator[Read]:
    return (read for read in _named_files(tool, arguments, cwd) if "\0" not in read.path)  # No file has such a name.


def _named_files(tool: str, arguments: dict[str, Any], cwd: str) -> Iterator[Read]:
    if tool.lower() in ("read", "memory_get"):
        first = max(1, _number_in(arguments, "offset", "from"))
        count = _number_in(arguments, "limit", "lines")
        last = first + count - 1 if count else None
        yield Read(os.path.join(cwd, text_in(arguments, "file_path", "path")), first, last)
    elif tool.lower() in ("bash", "exec", "exec_command"):
        yield from _shell_reads(text_in(arguments, "command", "cmd")[:4000], cwd, os.name == "nt")
    elif tool.lower() == "powershell":
        yield from _shell_reads(text_in(arguments, "command")[:4000], cwd, True)


def _number_in(record: dict[str, Any], *names: str) -> int:
    """The first of these fields that is a whole number, or 0."""
    return next((record[name] for name in names if type(record.get(name)) is int), 0)


def _shell_reads(command: str, cwd: str, has_windows_paths: bool) -> Iterator[Read]:
    """The Markdown files that a command line prints. The command is only parsed, never run."""
    if has_windows_paths:
        command = command.replace("\\", "/")
    for part in re.split(r"&&|\|\||[;|\n]", command.partition("<<")[0]):
        try:
            program, *words = shlex.split(part) or [""]
        except ValueError:
            continue
        if "\0" in part:
            continue
        program = program.lower()
        if program in ("cd", "set-location") and words:
            cwd = os.path.join(cwd, os.path.expanduser(words[0]))
        if os.path.basename(program) not in PRINTERS or ">" in part.replace("2>", "") or " -i" in part:
            continue
        first, last = _printed_lines(program, part)
        for word in words:
            if word.lower().endswith(".md"):
                yield Read(os.path.join(cwd, os.path.expanduser(word)), first, last)


def _printed_lines(program: str, command: str) -> tuple[int, int | None]:
    """The first and last line that a command prints. None is the end of the file."""
    if sed_range := re.search(r"\b(\d{1,9}),(\d{1,9})p\b", command):
        return int(sed_range[1]), int(sed_range[2])
    if first_lines := re.search(r"-(?:TotalCount|Head|First) (\d{1,9})\b", command, re.IGNORECASE):
        return 1, int(first_lines[1])
    if program == "head":
        count = re.search(r"-n? ?(\d{1,9})\b", command)
        return 1, int(count[1]) if count else 10
    return 1, None
