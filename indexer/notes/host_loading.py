"""What each host loads of MEMORY.md by itself."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE
from indexer.reading import read_within
from indexer.text.size import split_lines, utf16_units

CLAUDE_CODE, CODEX, OPENCLAW, HERMES = "claude-code", "codex", "openclaw", "hermes"
HOOKED_HOSTS = (CLAUDE_CODE, CODEX, OPENCLAW)

_CLAUDE_LINES, _CLAUDE_UNITS = 200, 25_000
_OPENCLAW_UNITS = 20_000


class Loading(NamedTuple):
    title: str
    loaded: Callable[[str], str]  # The part of a MEMORY.md that reaches the model.
    keeps_injections: bool  # Injected text stays in the history until compaction.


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


def _without_comment_lines(text: str) -> list[str]:
    return [line for line in split_lines(text) if not re.fullmatch(r"\s*<!--.*-->\s*", line)]


def _loaded_by_claude(text: str) -> str:
    kept, units = [], 0
    for line in _without_comment_lines(text)[:_CLAUDE_LINES]:
        units += utf16_units(line)
        if units > _CLAUDE_UNITS:
            break
        kept.append(line)
    return "".join(kept)


def claude_loads_whole(text: str) -> bool:
    return _loaded_by_claude(text) == "".join(_without_comment_lines(text))


def openclaw_loads_whole(text: str) -> bool:
    return utf16_units(text.rstrip()) <= _OPENCLAW_UNITS


def _loaded_by_openclaw(text: str) -> str:
    """What OpenClaw loads of a file. Over its cap, three quarters of the room go to the start, the rest to the end."""
    if openclaw_loads_whole(text):
        return text
    data = text.rstrip().encode("utf-16-le", "replace")
    quarter = 2 * _OPENCLAW_UNITS // 4  # Bytes.
    return "\n".join(part.decode("utf-16-le", "ignore") for part in (data[: 3 * quarter], data[-quarter:]))


LOADING = {
    CLAUDE_CODE: Loading("Claude Code", _loaded_by_claude, True),
    CODEX: Loading("Codex", lambda text: "", True),
    OPENCLAW: Loading("OpenClaw", _loaded_by_openclaw, False),
    HERMES: Loading("Hermes", lambda text: text, True),
}


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def project_of(folder: Path) -> Path:
    """The top of the repository that a folder lies in, else the folder."""
    return next((above for above in (folder, *folder.parents) if (above / ".git").exists()), folder)


def auto_memory_folder(project: Path, default: Path) -> Path | None:
    """Where Claude Code keeps a project's memory. None if that is switched off."""
    merged: dict[str, object] = {}
    for path in (
        claude_home() / "settings.json",
        project / ".claude/settings.json",
        project / ".claude/settings.local.json",
    ):
        with suppress(OSError, ValueError, TypeError, RecursionError, MemidxError):
            merged.update(json.loads(read_within(path)))
    if merged.get("autoMemoryEnabled") is False or os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1":
        return None
    moved = merged.get("autoMemoryDirectory")
    return Path(os.path.realpath(project / os.path.expanduser(moved) if isinstance(moved, str) else default))


def claude_loads_index(root: Path, cwd: str, transcript: str) -> bool:
    """Whether Claude Code loads this workspace's MEMORY.md by itself, as its auto memory or through CLAUDE.md."""
    if not os.path.isabs(cwd):
        return False
    project = project_of(Path(cwd))
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(project))
    if transcript:
        own_folder = Path(transcript).parent
        defaults = {own_folder.parent / slug / "memory", own_folder / "memory"}
    else:
        defaults = {claude_home() / "projects" / slug / "memory"}
    if any(auto_memory_folder(project, default) == root for default in defaults):
        return True
    for folder in {Path(cwd), project}:
        with suppress(OSError, MemidxError):
            instructions = read_within(folder / "CLAUDE.md").decode("utf-8", "replace")
            imports = re.findall(r"(?<!\S)@(\S*MEMORY\.md)\b", instructions)
            if any((folder / os.path.expanduser(name)).resolve() == (root / INDEX_FILE).resolve() for name in imports):
                return True
    return False
