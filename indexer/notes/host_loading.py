"""What memory costs a host, and what Claude Code loads of MEMORY.md by itself."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from indexer import checkouts, places
from indexer.errors import MemidxError
from indexer.notes.front_matter import read_front_matter
from indexer.reading import read_within
from indexer.text.size import split_lines, utf16_units

_CLAUDE_LINES, _CLAUDE_UNITS = 200, 25_000


@dataclass(frozen=True)
class Cost:
    """Tokens of memory in a session's last prompt, with memidx and without. `review/cost.py` counts them."""

    host: str
    known_from: str  # "connected", "logged", "layout" or "assumed".
    host_loads: bool  # Whether the host reads this MEMORY.md by itself.
    adds_up: bool  # Whether the host keeps recalled text in later prompts.
    prompts: int  # Of a session.
    measured: bool  # Whether `prompts` and `recall` come from the turn log.
    alone: int
    index: int  # What the model is given of MEMORY.md as it is.
    recall: int
    with_memidx: int
    notes: int  # All that can be recalled.
    beyond_host: int  # The part of that which the host alone never loads.


def _lines_for_claude(text: str) -> list[str]:
    """The lines that Claude Code counts and loads: neither front matter nor comments."""
    lines = split_lines(text)
    header = read_front_matter(lines).length if text.startswith("---") else 0
    return [line for line in lines[header:] if not re.fullmatch(r"\s*<!--.*-->\s*", line)]


def loaded_by_claude(text: str) -> str:
    kept, units = [], 0
    for line in _lines_for_claude(text)[:_CLAUDE_LINES]:
        units += utf16_units(line)
        if units > _CLAUDE_UNITS:
            break
        kept.append(line)
    return "".join(kept)


def claude_loads_whole(text: str) -> bool:
    return loaded_by_claude(text) == "".join(_lines_for_claude(text))


def claude_settings_files(project: Path | None, home: str = "") -> list[Path]:
    """The user's settings, and then a project's shared and local ones. Each holds over the one before."""
    of_project = [project / ".claude/settings.json", project / ".claude/settings.local.json"] if project else []
    return [Path(home or places.claude_home(), "settings.json"), *of_project]


def claude_settings(project: Path, home: str = "") -> dict[str, object]:
    """Claude Code's settings for a project."""
    merged: dict[str, object] = {}
    for path in claude_settings_files(project, home):
        with suppress(OSError, ValueError, TypeError, RecursionError, MemidxError):
            merged.update(json.loads(read_within(path)))
    return merged


def auto_memory_folder(project: Path, home: str = "", default: Path | None = None) -> Path | None:
    """Where Claude Code keeps a project's memory. None if a setting switches that off."""
    settings = claude_settings(project, home)
    if settings.get("autoMemoryEnabled") is False:
        return None
    moved = settings.get("autoMemoryDirectory")
    if isinstance(moved, str) and "\0" not in moved:
        return Path(os.path.realpath(project / os.path.expanduser(moved)))
    return Path(os.path.realpath(default or places.claude_memory_of(str(project), home)))


def is_auto_memory(root: Path, folder: str, transcript: str = "", home: str = "") -> bool:
    """Whether Claude Code, started in a folder, loads this workspace's MEMORY.md as its own memory."""
    if not os.path.isabs(folder) or "\0" in folder + transcript:
        return False
    project = Path(checkouts.project_of(os.path.realpath(folder)))
    defaults = [None, Path(transcript).parent / "memory"] if transcript else [None]
    return any(auto_memory_folder(project, home, default) == root for default in defaults)
