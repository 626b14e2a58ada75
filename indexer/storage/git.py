"""What memidx needs to know from git. Without git, or outside a repository, every answer is "nothing"."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_INDEX_LOCK_IS_STALE_AFTER = 30


class Git:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = _git_folder(root)

    def unfinished(self) -> bool:
        """Whether a merge, rebase, cherry-pick or revert is waiting for the user."""
        return self.folder is not None and any((self.folder / name).exists() for name in _UNFINISHED)

    def working(self) -> bool:
        """Whether a git command is changing files right now."""
        try:
            started = (self.folder / "index.lock").stat().st_mtime if self.folder else 0
        except OSError:
            return False
        return time.time() - started < _INDEX_LOCK_IS_STALE_AFTER

    def branch(self) -> str:
        try:
            return (self.folder / "HEAD").read_text("utf-8", "replace").strip() if self.folder else ""
        except OSError:
            return ""

    def ignored(self, paths: Iterable[str]) -> set[str]:
        # "./" keeps a name that starts with a colon from being read as pathspec magic.
        listed = self._run("check-ignore", "--stdin", "-z", stdin=b"".join(os.fsencode(f"./{p}\0") for p in paths))
        return {os.fsdecode(path).removeprefix("./") for path in listed.split(b"\0") if path}

    def is_tracked(self, path: str) -> bool:
        return bool(self._run("ls-files", "--", path))

    def versions(self, path: str) -> list[bytes]:
        """The file as it is staged, committed, and on each side of a merge."""
        revisions = ("HEAD", "ORIG_HEAD", "MERGE_HEAD", "", ":1", ":2", ":3")
        return [data for revision in revisions if (data := self._run("cat-file", "blob", f"{revision}:./{path}"))]

    def _run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        import subprocess

        if self.folder is None:
            return b""
        # A copied repository's config could name a program as its file monitor.
        command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
        # A git hook exports these for the top of the repository, and the workspace may lie deeper.
        environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
        try:
            return subprocess.run(
                command, cwd=self.root, env=environment, input=stdin, capture_output=True, timeout=20
            ).stdout
        except (OSError, subprocess.TimeoutExpired):
            return b""


def _git_folder(root: Path) -> Path | None:
    for folder in (root, *root.parents):
        marker = folder / ".git"
        if marker.is_dir():
            return marker
        if marker.is_file():  # A linked work tree or a submodule.
            return folder / marker.read_text("utf-8", "replace").removeprefix("gitdir:").strip()
    return None
