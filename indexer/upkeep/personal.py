"""`init --personal`: names a workspace in the user's own config as the one for every project."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from indexer import checkouts, whereabouts
from indexer.config import personal
from indexer.config.folders import config_file, make_private
from indexer.config.settings import named_personal
from indexer.errors import MemidxError, readable_errors
from indexer.reading import read_optional
from indexer.storage import own_files


@contextmanager
def making_personal(root: Path, dry_run: bool) -> Iterator[None]:
    """Refuse an unfit folder before it is adopted inside this, and name it in the config afterwards."""
    with readable_errors():
        is_named = named_personal() == str(root)
        if not is_named and root != personal.default_folder().resolve():
            _require_outside_projects(root)
        if not dry_run:
            make_private(root)
        yield
        if not (dry_run or is_named):
            path = Path(os.path.realpath(config_file()))  # It may be a link into the user's dotfiles.
            make_private(path.parent)
            data = personal.config_naming(root, read_optional(path))
            own_files.replace(path, data, own_files.common_mode(path), durable=True)


def _require_outside_projects(root: Path) -> None:
    top = checkouts.top_of(str(root))
    around = [top] if top and top not in (str(root), os.path.realpath(Path.home())) else []
    around += [str(folder) for folder in root.parents if whereabouts.is_adopted(str(folder))]
    if around:
        raise MemidxError(
            f"{root}: lies inside {around[0]}, whose files would then hold your personal notes. Choose a folder of "
            "its own, or leave out -w."
        )
