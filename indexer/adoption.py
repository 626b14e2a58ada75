"""Records that a workspace was adopted or left, and checks what commands need of it.

What "adopted" means is in `whereabouts.is_adopted`, where the hook can reach it without importing anything slow.
"""

import os
from contextlib import suppress
from pathlib import Path

from indexer import places, relocation, whereabouts
from indexer.config.folders import make_private, state_folder
from indexer.config.settings import FILE_NAME, Settings
from indexer.errors import MemidxError
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE, Layout
from indexer.storage import own_files


def adoption_of(root: Path) -> str:
    return whereabouts.adoption_of(str(root))


def record_adoption(root: Path, adoption: str) -> None:
    if adoption_of(root) != adoption:
        own_files.replace(make_private(state_folder(root)) / places.ADOPTION, adoption.encode(), durable=True)
    relocation.take_note(str(root), is_adopting=True)


def note_whereabouts(root: Path) -> None:
    """Keep up with the files by which a folder is known again after a move. A failure costs only that."""
    with suppress(OSError):
        relocation.take_note(str(root))


def has_left(root: Path) -> bool:
    return adoption_of(root) == places.LEFT


def require_not_left(root: Path) -> None:
    if has_left(root):
        raise MemidxError(f"{root}: memidx has left this workspace. Run `memidx init` to come back.")


def require_workspace(root: Path) -> None:
    if not any(os.path.lexists(root / name) for name in (INDEX_FILE, FILE_NAME, CONTENT_NAME, "memory")):
        raise MemidxError(f"{root}: is not a workspace, as it has no {INDEX_FILE}. Run `memidx init` there.")


def has_settings(root: Path) -> bool:
    """Whether MEMORY.md is kept as an index here. It is so in a clone too, which this user may not have adopted."""
    return (root / FILE_NAME).exists()


def require_settings(root: Path) -> None:
    """Refuse a workspace without settings, as commands must that record decisions or rewrite the index unasked."""
    require_not_left(root)
    if not has_settings(root):
        raise MemidxError(f"{root}: has no {FILE_NAME}. Run `memidx init` first.")


def require_settings_intact(layout: Layout) -> None:
    """Refuse settings that have vanished. An editor empties a file while saving, and defaults expose excluded notes."""
    if layout.settings == Settings() and adoption_of(layout.root) == places.BY_INIT:
        raise MemidxError(
            f"{FILE_NAME}: is missing or empty, so nothing is read. Get it from git, or run `memidx init`."
        )


def hidden_memory(other: str, root: Path) -> str:
    """What to say of a second memory of a project."""
    return (
        f"Claude Code has notes of its own on this project, in {other}. memidx does not recall those, as the memory in "
        f"{root} comes first. Copy the ones that matter into {root / 'memory'}."
    )
