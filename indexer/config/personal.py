"""Where the personal memory is: the one workspace that is recalled in every project."""

import os
from contextlib import suppress
from pathlib import Path

from indexer import places, resolving
from indexer.config.folders import make_private, state_folder
from indexer.config.settings import named_personal
from indexer.errors import MemidxError
from indexer.text.encoding import decode


def default_folder() -> Path:
    return Path(places.user_folder("XDG_DATA_HOME", ".local/share"), "personal")


def personal_root() -> Path | None:
    """The folder that the user's config names, or the place that it has moved to since."""
    named = named_personal()
    if not named:
        return None
    return Path(named if os.path.isdir(named) else resolving.moved_to(named) or named)


def state_folders_reached(root: Path) -> list[Path]:
    """The state folders that may hold words of a workspace's entries: its own, and for the personal memory all."""
    own = state_folder(root)
    with suppress(MemidxError):  # A config that cannot be read names no personal memory.
        if personal_root() == root:
            return [own, *sorted(folder for folder in own.parent.glob("[0-9a-f]" * 16) if folder != own)]
    return [own]


def required_personal_root() -> Path:
    root = personal_root()
    if root is None:
        raise MemidxError("There is no personal memory yet. Run `memidx init --personal`.")
    if not root.is_dir():
        raise MemidxError(f"{root}: the personal memory is gone. If it has moved: `memidx -w DIR init --personal`.")
    return root


def config_naming(root: Path, data: bytes | None) -> bytes:
    """The user's config with this as the personal memory. All else in it stays as it is."""
    import tomlkit

    decoded = decode(data or b"")
    document = tomlkit.parse(decoded.text)
    key = next((key for key in document if key.lower() == "personal"), "personal")
    document[key] = str(root)
    return decoded.encode(document.as_string())


def remember_for_hooks(stamp: str) -> str:
    """The folder that the config names, saved with a stamp of the config for a hook that has no time to parse it."""
    try:
        root = named_personal()
    except MemidxError:  # `doctor` reports it.
        root = ""
    saved = Path(places.state_home(), places.PERSONAL)
    temporary = saved.with_name(f"{saved.name}.{os.getpid()}")
    with suppress(OSError):
        make_private(saved.parent)
        temporary.write_bytes(os.fsencode(f"{stamp}\0{root}"))
        temporary.replace(saved)
    return root
