"""Whether this user has adopted a workspace. A file of its own, since every turn and hook asks."""

from pathlib import Path

from indexer import places
from indexer.config.folders import make_private, state_folder
from indexer.config.settings import FILE_NAME
from indexer.errors import MemidxError
from indexer.storage import own_files

ADOPTED = "adopted"  # By init.
CONNECTED = "connected"  # By connect, without an init.
LEFT = "left"  # By eject, or an undone init.


def standing(root: Path) -> str:
    return places.standing_of(str(root))


def require_not_left(root: Path) -> None:
    if standing(root) == LEFT:
        raise MemidxError(f"{root}: memidx has left this workspace. Run `memidx init` to come back.")


def is_adopted(root: Path) -> bool:
    return (root / FILE_NAME).exists() and standing(root) != LEFT


def require_adopted(root: Path) -> None:
    if not is_adopted(root):
        raise MemidxError(f"{root}: has not been adopted. Run `memidx init` first.")


def set_standing(root: Path, value: str) -> None:
    if standing(root) != value:
        own_files.replace(make_private(state_folder(root)) / "standing", value.encode(), durable=True)
