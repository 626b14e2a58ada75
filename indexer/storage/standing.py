"""Whether this user has adopted a workspace. A file of its own, since every turn and hook asks."""

from pathlib import Path

from indexer.config.folders import make_private, state_folder
from indexer.storage import files

ADOPTED, LEFT = "adopted", "left"  # After init; after eject or an undone init.


def standing(root: Path) -> str:
    """Empty for a workspace that the user has only read, such as a fresh clone."""
    try:
        return (state_folder(root) / "standing").read_text("ascii", "replace")
    except OSError:
        return ""


def set_standing(root: Path, value: str) -> None:
    if standing(root) != value:
        files.replace(make_private(state_folder(root)) / "standing", value.encode(), durable=True)
