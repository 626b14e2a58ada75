"""What memidx needs to know from git. Without git, or outside a repository, every answer is "nothing"."""

import os
import time
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from indexer import clock
from indexer.errors import MemidxError
from indexer.reading import read_within
from indexer.text.copy_names import possible_original

if TYPE_CHECKING:
    from subprocess import CompletedProcess

_UNFINISHED_FILES = ("MERGE_HEAD", "rebase-merge", "rebase-apply")  # These are files however git stores its refs.
_UNFINISHED_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")
_STASH_IS_FORGOTTEN_AFTER = 86400
_INDEX_LOCK_IS_STALE_AFTER = 30
_RECENT_VERSIONS = 20
_RECENT_MERGES = 5
_TIMEOUT = 20
# A copied repository's config could name a program as its file monitor, and a cloned one can hold a bare repository.
_DISTRUST = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit")


class Join(NamedTuple):
    """Commits: one whose changes git combined with another's, and what came of that."""

    side: str
    other_side: str
    result: str


class OutOfTime(Exception):
    """Git gave no answer in the time that there was, which is not the answer "nothing"."""


class Git:
    def __init__(self, root: Path, deadline: float | None = None) -> None:
        """With a `deadline` on the monotonic clock, a question that is not answered by then raises `OutOfTime`."""
        self.root, self._deadline = root, deadline
        self.folder = _git_folder(root)

    def unfinished(self) -> bool:
        """Whether a merge, rebase, cherry-pick or revert is waiting for the user."""
        if self.folder is None:
            return False
        if any((self.folder / name).exists() for name in _UNFINISHED_FILES):
            return True
        answers = self._text("cat-file", "--batch-check=%(objecttype)", stdin="\n".join(_UNFINISHED_REFS).encode())
        return "commit" in answers.split()

    def working(self) -> bool:
        """Whether a git command is changing files right now."""
        try:
            started = (self.folder / "index.lock").stat().st_mtime if self.folder else 0
        except OSError:
            return False
        return time.time() - started < _INDEX_LOCK_IS_STALE_AFTER

    @cached_property
    def branch(self) -> str:
        """What is checked out, spelled as in a HEAD file, since snapshots of earlier releases hold that."""
        name = self._text("symbolic-ref", "--quiet", "HEAD")
        return f"ref: {name}" if name else self._text("rev-parse", "--verify", "--quiet", "HEAD")

    def version(self, revision: str, path: str) -> bytes:
        """A file as a commit has it. Empty if it has none."""
        return self._run("cat-file", "blob", f"{revision}:./{path}") or b""

    def stashes(self) -> dict[str, int]:
        """The newest stashes' commits, each with the time at which it was made."""
        listed = self._text(
            "rev-list", "--walk-reflogs", "--timestamp", f"--max-count={_RECENT_VERSIONS}", "refs/stash"
        )
        return {commit: int(seconds) for seconds, commit in map(str.split, listed.splitlines())}

    def would_block_a_stash(self, path: str) -> bool:
        """Whether git would refuse to pop a recent stash once this file is changed, and would not refuse now."""
        recent = [commit for commit, made in self.stashes().items() if clock.now() - made < _STASH_IS_FORGOTTEN_AFTER]
        for stash in recent:
            # A stash whose version has been committed since was applied, and only not dropped.
            if self.version(stash, path) not in (self.version(f"{stash}^", path), self.version("HEAD", path)):
                return not self.modified([path])
        return False

    def ignored(self, paths: list[str]) -> set[str]:
        """The paths that git ignores, and those that are links to an ignored file, or named like copies of one."""
        if self.folder is None:
            return set()
        names = {}
        for path in paths:
            behind = os.path.relpath(os.path.realpath(self.root / path), self.root)
            names[path] = {path, possible_original(path), path if behind.startswith("..") else behind}
        found = self._ignored_among(sorted(set().union(*names.values())))
        return {path for path in paths if names[path] & found}

    def _ignored_among(self, paths: list[str]) -> set[str]:
        # "./" keeps a name that starts with a colon from being read as pathspec magic.
        listed = self._run("check-ignore", "--stdin", "-z", stdin=b"".join(os.fsencode(f"./{p}\0") for p in paths))
        if listed is not None:
            return {os.fsdecode(path).removeprefix("./") for path in listed.split(b"\0") if path}
        # One path behind a link or in a submodule fails the whole call, so ask again folder by folder.
        folders: dict[str, list[str]] = {}
        for path in paths:
            folders.setdefault(path.rpartition("/")[0], []).append(path)
        if len(folders) > 1:
            return set().union(*map(self._ignored_among, folders.values()))
        return self._matched_by_ignore_files(paths)

    def _matched_by_ignore_files(self, paths: list[str]) -> set[str]:
        """The paths, all of one folder, that a .gitignore in the workspace matches. For where git gives no answer."""
        from pathspec import GitIgnoreSpec

        found = set()
        for above in Path(paths[0]).parents:
            rules = self.root / above / ".gitignore"
            with suppress(OSError, ValueError, MemidxError):
                # Like git, which follows no link here.
                patterns = [] if rules.is_symlink() else read_within(rules).decode("utf-8", "replace").splitlines()
                matches = GitIgnoreSpec.from_lines(patterns).match_file
                found |= {path for path in paths if matches(Path(path).relative_to(above))}
        return found

    def holds(self, data: bytes) -> bool:
        """Whether the repository has a file with this content."""
        for version in (data, data.replace(b"\r\n", b"\n")):
            name = self._text("hash-object", "--no-filters", "--stdin", stdin=version)
            if name and self._run("cat-file", "-t", name):
                return True
        return False

    def modified(self, paths: list[str], or_untracked: bool = False) -> list[str]:
        """The paths that have uncommitted changes. One for which git fails counts as changed."""
        untracked = f"--untracked-files={'all' if or_untracked else 'no'}"
        return [path for path in paths if self._run("status", "--porcelain", untracked, "--", path) != b""]

    def require_ready(self, paths: list[str]) -> None:
        """Raise unless these files can be committed without losing anything."""
        if not self._run("rev-parse", "--git-dir"):
            raise MemidxError(f"{self.root}: is in no git repository, so nothing was changed. Leave out --commit.")
        if self.unfinished():
            raise MemidxError(
                f"{self.root}: git is in mid-merge or mid-rebase, so nothing was changed. Finish that first."
            )
        if not (self._run("var", "GIT_AUTHOR_IDENT") and self._run("var", "GIT_COMMITTER_IDENT")):
            raise MemidxError(
                f"{self.root}: git does not know who you are, so nothing was changed. Set user.name and user.email."
            )
        for path in paths:
            if (self._run("status", "--porcelain", "--", path) or b"").startswith((b"MM", b"AM")):
                raise MemidxError(
                    f"{path}: has a staged version that a commit would lose, so nothing was changed. Commit it."
                )

    def commit(self, paths: list[str], message: str) -> str:
        """Commit these files alone, and return the short hash. Whatever else is staged stays staged."""
        paths = [os.path.relpath(os.path.realpath(self.root / path), self.root) for path in paths]
        new = [path for path in paths if not self.is_tracked(path)]
        if new:
            self._run("add", "--intent-to-add", "--", *new)
        done = self._start(("commit", "--quiet", "--only", "--file=-", "--", *paths), message.encode(), None)
        if done.returncode:
            if new:
                self._run("rm", "--cached", "--quiet", "--", *new)
            said = (done.stderr or done.stdout).decode("utf-8", "replace").strip()
            raise MemidxError(f"The changes are made, but git would not commit {', '.join(paths)}. It said:\n{said}")
        return self._text("rev-parse", "--short", "HEAD")

    def is_unignored(self, path: str) -> bool:
        """Whether a rule with an exclamation mark has git show this path, whatever the clone's own list says."""
        fields = self._fields("check-ignore", "--verbose", "--stdin", "-z", stdin=os.fsencode(f"./{path}\0"))
        return len(fields) > 2 and fields[2].startswith("!")

    def own_ignore_list(self) -> tuple[Path, str] | None:
        """The file of ignore rules that is this clone's alone, and the root's path as its rules would start."""
        lines = os.fsdecode(self._run("rev-parse", "--git-path", "info/exclude", "--show-prefix") or b"").split("\n")
        return (Path(os.path.normpath(self.root / lines[0])), f"/{lines[1]}") if len(lines) == 3 else None

    def is_tracked(self, path: str) -> bool:
        return bool(self._run("ls-files", "--", path))

    def versions(self, path: str) -> list[bytes]:
        """The file as it is staged, on each side of a merge, and in the last commits that changed it."""
        recent = self._text("rev-list", f"--max-count={_RECENT_VERSIONS}", "HEAD", "--", path).split()
        revisions = ("ORIG_HEAD", "MERGE_HEAD", "", ":1", ":2", ":3", *recent)
        return [data for revision in revisions if (data := self.version(revision, path))]

    def sides_of_merge(self, path: str) -> list[bytes]:
        """The file at the base of the last merge and on each side of it. Empty if the last commit is no merge."""
        base = self._text("merge-base", "HEAD^1", "HEAD^2")
        if not base:
            return []
        return [self.version(revision, path) for revision in (base, "HEAD^1", "HEAD^2")]

    def recent_joins(self, path: str) -> list[Join]:
        """Each side of the last merges that combined two versions of a file, and the side that was last rebased."""
        merges = self._text("rev-list", "--merges", "--parents", f"--max-count={_RECENT_MERGES}", "HEAD", "--", path)
        joins = []
        for merge, *parents in map(str.split, merges.splitlines()):
            joins += [Join(parents[0], parents[1], merge), Join(parents[1], parents[0], merge)]
        return [*self._last_rebase(), *joins]

    def _last_rebase(self) -> list[Join]:
        """The last finished rebase among the recent moves of HEAD, if there is one."""
        moves = self._text("log", "--walk-reflogs", "--no-show-signature", "-n", "200", "--format=%H %gs", "HEAD", "--")
        result = ""
        for (commit, _, said), (before, _, _) in pairwise(line.partition(" ") for line in moves.splitlines()):
            step = said.partition(":")[0]
            if step.endswith("(finish)"):
                result = result or commit
            elif result and step.endswith("(start)"):
                return [Join(before, commit, result)]
        return []

    def merge_base(self, join: Join) -> str:
        return self._text("merge-base", join.side, join.other_side)

    def top_and_head(self) -> tuple[Path, str] | None:
        """The top of the work tree and the commit that is checked out, if there are those."""
        top, _, head = os.fsdecode(self._run("rev-parse", "--show-toplevel", "HEAD") or b"").strip().rpartition("\n")
        return (Path(top), head) if top else None

    def files(self, commit: str) -> list[str]:
        return self._fields("ls-tree", "-r", "-z", "--name-only", commit)

    def deletions(self, head: str, commits: int) -> dict[str, str]:
        """Each path that one of the last commits deleted or renamed, with the latest commit that did."""
        listed = self._run("rev-list", "--no-merges", f"--max-count={commits}", head) or b""
        fields = iter(
            self._fields("diff-tree", "--stdin", "-r", "-z", "--diff-filter=D", "--name-status", stdin=listed)
        )
        deleted_in: dict[str, str] = {}
        commit = ""
        for field in fields:
            if field == "D":
                deleted_in.setdefault(next(fields, ""), commit)
            else:
                commit = field
        return deleted_in

    def renames(self, commit: str | None) -> dict[str, str]:
        """The old and new paths of the files that a commit renamed or, for None, that are staged as renamed."""
        what = ("diff-tree", "-r", "--no-commit-id") if commit else ("diff-index", "--cached")
        fields = self._fields(*what, "-z", "-M", "--diff-filter=R", "--name-status", commit or "HEAD")
        return dict(zip(fields[1::3], fields[2::3], strict=False))

    def time_of(self, commit: str) -> int:
        seconds = self._text("rev-list", "--timestamp", "--max-count=1", commit).partition(" ")[0]
        return int(seconds) if seconds.isdecimal() else 0

    def first_written(self, text: str, paths: list[str]) -> int:
        """When a text first stood in any of these files, or 0 if no commit has it."""
        flags = ("--no-show-signature", "--no-textconv", "--no-ext-diff", "--no-patch", "--format=%at")
        times = self._text("log", *flags, f"-S{text}", "HEAD", "--", *paths).split()
        return min(map(int, filter(str.isdecimal, times)), default=0)

    def _fields(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        return [os.fsdecode(field) for field in (self._run(*arguments, stdin=stdin) or b"").split(b"\0") if field]

    def _text(self, *arguments: str, stdin: bytes = b"") -> str:
        """A git command's output as text, which is empty if git failed."""
        return (self._run(*arguments, stdin=stdin) or b"").decode(errors="replace").strip()

    def _run(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        """A git command's output, or None if git failed or is missing."""
        import subprocess

        if self.folder is None:
            return b""
        seconds = _TIMEOUT if self._deadline is None else self._deadline - time.monotonic()
        if seconds <= 0:
            raise OutOfTime
        try:
            done = self._start(arguments, stdin, seconds)
        except OSError:
            return None
        except subprocess.TimeoutExpired:
            if self._deadline is None:
                return None
            raise OutOfTime from None
        return done.stdout if done.returncode in (0, 1) else None

    def _start(self, arguments: tuple[str, ...], stdin: bytes, timeout: float | None) -> "CompletedProcess[bytes]":
        import shutil
        import subprocess

        # A relative folder on the path could be the workspace, with a git of its own.
        program = shutil.which("git", path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))
        if not (program and os.path.isabs(program)):
            raise FileNotFoundError("git is not installed")
        # A git hook exports these for the top of the repository, and the workspace may lie deeper.
        environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
        literally = [] if arguments[0] == "check-ignore" else ["--literal-pathspecs"]  # check-ignore refuses it.
        command = [program, *_DISTRUST, *literally, *arguments]
        # A partial clone would fetch an old version from its remote.
        environment.update(GIT_ALLOW_PROTOCOL="none", GIT_NO_LAZY_FETCH="1")
        return subprocess.run(
            command, cwd=self.root, env=environment, input=stdin, capture_output=True, timeout=timeout
        )


def _git_folder(root: Path) -> Path | None:
    for folder in (root, *root.parents):
        marker = folder / ".git"
        if marker.is_dir():
            return marker
        if marker.is_file():  # A linked work tree or a submodule.
            return folder / marker.read_text("utf-8", "replace").removeprefix("gitdir:").strip()
    return None
