"""What each host loads by itself, and how much text it takes."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE
from indexer.reading import read_within
from indexer.text.size import split_lines, utf16_units


class Host(NamedTuple):
    title: str
    hook_fits: Callable[[str], bool]
    keeps_injections: bool  # Injected text stays in the history until compaction.
    index_cap: str  # In words, for `doctor`.
    index_fits: Callable[[str], bool]  # Whether MEMORY.md reaches the model uncut.


def _within_bytes(text: str) -> bool:
    return len(text.encode("utf-8", "replace")) <= 10_000


def _within_claudes_index(text: str) -> bool:
    counted = [line for line in split_lines(text) if not re.fullmatch(r"\s*<!--.*-->\s*", line)]
    return len(counted) <= 200 and utf16_units("".join(counted)) <= 25_000


HOSTS = {
    "claude-code": Host(
        "Claude Code",
        lambda text: utf16_units(text) <= 10_000,
        True,
        "200 lines and 25,000 characters",
        _within_claudes_index,
    ),
    # It has no memory file, so the index reaches it through the hook.
    "codex": Host("Codex", _within_bytes, True, "10,000 bytes", _within_bytes),
    "openclaw": Host(
        "OpenClaw",
        lambda text: utf16_units(text) <= 50_000,
        False,
        "20,000 characters",
        lambda text: utf16_units(text.rstrip()) <= 20_000,
    ),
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
    if not os.path.isabs(cwd):
        return False
    project = project_of(Path(cwd))
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(project))
    projects = Path(transcript).parent.parent if transcript else claude_home() / "projects"
    defaults = {projects / slug / "memory", *([Path(transcript).parent / "memory"] if transcript else [])}
    if any(auto_memory_folder(project, default) == root for default in defaults):
        return True
    for folder in {Path(cwd), project}:
        with suppress(OSError, MemidxError):
            imports = re.findall(
                r"(?<!\S)@(\S*MEMORY\.md)\b", read_within(folder / "CLAUDE.md").decode("utf-8", "replace")
            )
            if any((folder / os.path.expanduser(name)).resolve() == (root / INDEX_FILE).resolve() for name in imports):
                return True
    return False
