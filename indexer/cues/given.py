"""Reads the cues that a person, a program or a model gives, and finds the blocks that they are for."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from indexer.errors import MemidxError
from indexer.notes.cue_lines import split_cues
from indexer.notes.model import may_recall
from indexer.reading import read_stream, require_size
from indexer.review.mutes import note_path
from indexer.search.view import View
from indexer.text.encoding import decode
from indexer.text.size import split_lines

LARGEST_FILE = 16 << 20
_SHORTEST_ID = 6
_FORM = 'Each line is {"id": …, "cues": […]}, or has "path", "start_line" and "end_line" in place of "id".'

Given = tuple[str, object]  # Where it stands, and what it says.


class Unusable(Exception):
    """Why one line is skipped."""


def lines_of(source: str | os.PathLike[str] | bytes | Iterable[object]) -> list[Given]:
    """The lines of a file or of its bytes, or the objects that a program gives in their place."""
    if isinstance(source, bytes):
        require_size("Input", len(source), LARGEST_FILE)
        return lines_of_data("Input", source)
    if isinstance(source, str | os.PathLike):
        return lines_of_data(os.fspath(source), read_stream(Path(source), LARGEST_FILE))
    values = [source] if isinstance(source, Mapping) else source
    return [(f"Item {number}", value) for number, value in enumerate(values, 1)]


def lines_of_data(name: str, data: bytes) -> list[Given]:
    """The values in JSON Lines, or in one JSON array, which is what a model often saves instead."""
    decoded = decode(data)
    if decoded.doubt:
        raise MemidxError(f"{name}: {decoded.doubt}, so no cues were stored. Save it as UTF-8.")
    whole = _parsed(decoded.text)
    if isinstance(whole, list):
        return [(f"{name}: item {number}", value) for number, value in enumerate(whole, 1)]
    if isinstance(whole, dict):
        return [(f"{name}:1", whole)]
    numbered = enumerate(split_lines(decoded.text), 1)
    found = [
        (f"{name}:{number}", _parsed(line.rstrip().rstrip(",")))
        for number, line in numbered
        if line.strip() and line[:3] != "```"
    ]
    if found and not any(isinstance(value, dict) for _, value in found):
        raise MemidxError(f"{name}: is not JSON Lines, so no cues were stored. {_FORM}")
    return found


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def read_line(view: View, root: Path, value: object) -> tuple[list[int], list[str]]:
    """The blocks that one line names, and its cues as they were given. Raises `Unusable`."""
    if not isinstance(value, Mapping):
        raise Unusable(f"is no JSON object. {_FORM}")
    fields = {str(name).strip().lower(): inner for name, inner in value.items()}
    cues = fields.get("cues")
    if isinstance(cues, str) and cues.strip():
        cues = split_cues(cues)
    if not isinstance(cues, list | tuple) or not all(isinstance(cue, str) for cue in cues):
        raise Unusable('needs "cues": a list of words or phrases, each in quotes.')
    if fields.get("id"):
        named = _with_id(view, str(fields["id"]))
    elif isinstance(path := fields.get("path"), str):
        first, last = (_line_number(fields, name) for name in ("start_line", "end_line"))
        named = list(_overlapping(view, note_path(root, path.replace("\\", "/")), first, last))
    else:
        raise Unusable(f"names no block. {_FORM}")
    if not named:
        raise Unusable("names no block: it is gone, edited, private or excluded. `memidx cues pending` lists blocks.")
    numbers = [number for number in named if may_recall(view.live[number].kind)]
    if cues and not numbers:
        raise Unusable("names only a heading, front matter or struck-out text, which is never recalled.")
    return numbers, list(cues)


def _with_id(view: View, written: str) -> list[int]:
    name = written.strip().strip("[]").lower()
    if name in view.by_id:
        return [view.by_id[name]]
    starting = [number for known, number in view.by_id.items() if known.startswith(name)]
    return starting if len(starting) == 1 and len(name) >= _SHORTEST_ID else []


def _line_number(fields: Mapping[str, object], name: str) -> int:
    written = str(fields.get(name)).strip().removesuffix(".0")
    if not (written.isdecimal() and len(written) < 10):
        raise Unusable(f'needs "{name}": a whole number, counted from 1.')
    return int(written)


def _overlapping(view: View, path: str, first: int, last: int) -> Iterator[int]:
    if first > last:
        raise Unusable('has its "start_line" after its "end_line".')
    for number in view.by_path.get(path, ()):
        if view.live[number].start_line <= last and first <= view.live[number].end_line:
            yield number
