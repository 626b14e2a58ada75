"""The git checkout that a folder lies in. The hook uses it, so it reads git's files and starts no process."""

import os

from indexer import places


def top_of(folder: str) -> str | None:
    """The top of the nearest checkout: a repository, a linked worktree or a submodule."""
    return next((above for above in places.upward(folder) if os.path.lexists(os.path.join(above, ".git"))), None)


def _own_git_folder(top: str) -> str:
    """The folder that the `.git` file of a worktree or a submodule names. Empty for an ordinary repository."""
    line = places.start_of(os.path.join(top, ".git"), 4096)
    if not line.startswith("gitdir:") or "\0" in line:
        return ""
    return os.path.realpath(os.path.join(top, line.removeprefix("gitdir:").strip()))


def main_of(top: str) -> str:
    """The main checkout of a linked worktree, or its bare repository. Any other checkout is its own.

    The repository must name the worktree too, or a stranger's folder could pass for a worktree of any project.
    """
    own = _own_git_folder(top)
    worktrees = os.path.dirname(own)
    if os.path.basename(worktrees) != "worktrees":
        return top
    named_back = places.start_of(os.path.join(own, "gitdir"), 4096).strip()
    if "\0" in named_back or os.path.realpath(os.path.join(own, named_back)) != os.path.join(top, ".git"):
        return top
    repository = os.path.dirname(worktrees)
    return os.path.dirname(repository) if os.path.basename(repository) == ".git" else repository


def is_submodule(top: str) -> bool:
    return f"{os.sep}modules{os.sep}" in _own_git_folder(top)


def project_of(folder: str) -> str:
    """The main checkout of the repository that a folder lies in, else the folder."""
    top = top_of(folder)
    return main_of(top) if top else folder


def in_main_checkout(path: str) -> str:
    """The same path in the main checkout, if it lies in a linked worktree."""
    top = top_of(path)
    return main_of(top) + path[len(top) :] if top else path


def remote_of(folder: str) -> str:
    """A hash of the first remote's address, which may hold a password. Empty if the repository has none."""
    config = places.start_of(os.path.join(project_of(folder), ".git", "config"))
    address = next((line for line in map(str.strip, config.splitlines()) if line.startswith("url =")), "")
    return address and places.own_name(address)


def is_bare(project: str) -> bool:
    """Whether what `main_of` gave is a repository without a checkout of its own."""
    configs = (places.start_of(os.path.join(project, name)) for name in ("config", ".git/config"))
    return any("bare = true" in map(str.strip, config.splitlines()) for config in configs)
