"""Whether this user has adopted a workspace. A file of its own, since every turn and hook asks."""

from pathlib import Path

from indexer import places
from indexer.config.folders import make_private, state_folder
from indexer.storage import files

ADOPTED = "adopted"  # By init.
CONNECTED = "connected"  # By connect, without an init.
LEFT = "left"  # By eject, or an undone init.


def standing(root: Path) -> str:
    return places.standing_of(str(root))


def set_standing(root: Path, value: str) -> None:
    if standing(root) != value:
        files.replace(make_private(state_folder(root)) / "standing", value.encode(), durable=True)
