"""Hand-written index lines that no longer lead anywhere."""

import os
import posixpath

from indexer.errors import MemidxError
from indexer.notes.links import slug
from indexer.notes.parse import bare_lines
from indexer.text.encoding import decode
from indexer.workspace_files import WorkspaceFiles


def is_missing(files: WorkspaceFiles, target: str) -> bool:
    """Whether a link's target is a file in the workspace that does not exist."""
    path = target.partition("#")[0]
    return not path.startswith(("|", "/", "..", "~")) and not os.path.lexists(files.layout.root / path)


def leads_nowhere(files: WorkspaceFiles, target: str) -> bool:
    """Whether a target that matches no topic is dead: it is a bare name, or its file or heading is missing or empty."""
    if target.startswith("|") or is_missing(files, target):
        return True
    path, _, anchor = target.partition("#")
    try:
        lines = bare_lines(decode(files.writer.read(posixpath.normpath(path)) or b"").text)
    except (OSError, MemidxError):
        return False  # Outside the workspace, so not ours to judge.
    headings = {slug(line.strip("# ")) for line in lines if line.startswith("#")}
    return not any(map(str.strip, lines)) or bool(anchor and anchor[0] != "|" and anchor.lower() not in headings)
