"""Claude Code's own memory folders, and the project that each belongs to."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from indexer import checkouts, places

_READ_OF_A_TRANSCRIPT = 200_000
_CWD = re.compile(r'"cwd": ?("(?:[^"\\]|\\.)*")')


def is_claude_folder(root: Path) -> bool:
    return places.is_claude_folder(str(root))


def folders_with_memory() -> list[Path]:
    folders = sorted(Path(places.claude_home(), "projects").glob("*/memory"))
    return [folder for folder in folders if places.is_workspace(str(folder))]


def project_of_folder(root: Path) -> Path | None:
    """The project whose memory folder this is. None if it is no such folder, or that cannot be told."""
    if not is_claude_folder(root):
        return None
    slug = root.parent.name
    for folder in working_folders(root):
        for project in (checkouts.project_of(folder), folder):
            if places.claude_slug(project) == slug:
                return Path(project)
    drive = re.match(r"([A-Za-z])--", slug) if os.name == "nt" else None
    fitting = list(_folders_with_slug(Path(f"{drive[1]}:\\" if drive else root.anchor), slug))
    if len(fitting) > 1:  # As with any two Chinese names of one length.
        fitting = [folder for folder in fitting if str(folder) == checkouts.project_of(os.getcwd())]
    return fitting[0] if fitting else None


def working_folders(root: Path) -> Iterator[str]:
    """The folders that the sessions beside a memory folder were started in, as far as they still exist."""
    for transcript in root.parent.glob("*.jsonl"):
        found = _CWD.search(places.start_of(str(transcript), _READ_OF_A_TRANSCRIPT))
        with suppress(ValueError):
            if found and os.path.isdir(json.loads(found[1])):
                yield json.loads(found[1])


def _folders_with_slug(above: Path, slug: str) -> Iterator[Path]:
    """A slug has a dash for every other character too, so it is matched against the folders that exist."""
    with suppress(OSError):
        for child in sorted(above.iterdir()):
            own = places.claude_slug(str(child))
            if slug.startswith(own[: places.LONGEST_SLUG]) and child.is_dir() and not child.is_symlink():
                yield from [child] if slug == own else _folders_with_slug(child, slug)
