"""Which folder a state folder belongs to, and which projects that memory serves. The hook uses it.

A folder is known again by its witnesses: the inodes and change times of a few files that seldom change. Renaming the
folder keeps those. A copy has others, and nothing in a repository can choose them.
"""

import os

from indexer import checkouts, places

FILE_NAME = "whereabouts"
_VERSION = "1"
_WITNESSES = ("memidx.toml", ".gitignore", ".gitattributes", "MEMORY.md", "CLAUDE.md", "AGENTS.md")
_OF_GIT = (".git", ".git/description", ".git/config")
_ABOVE = "^"  # Before the name of a witness in the repository around the folder.
_ITSELF, _REMOTE = ".", "remote"


class Witnesses:
    """By name, each file's inode, change time, modification time and size. The folder has its inode and device."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._of = {name: numbers for name, *numbers in (item.split(":") for item in text.split())}

    @classmethod
    def of_folder(cls, folder: str) -> "Witnesses":
        try:
            status = os.stat(folder)
        except (OSError, ValueError):
            return cls("")
        items = [f"{_ITSELF}:{status.st_ino}:{status.st_dev}"]
        paths = {name: os.path.join(folder, name) for name in _WITNESSES}
        if top := checkouts.top_of(folder):
            paths.update({name if top == folder else _ABOVE + name: os.path.join(top, name) for name in _OF_GIT})
            items.append(f"{_REMOTE}:{checkouts.remote_of(folder)}")
        for name, path in paths.items():
            if os.path.isfile(path):
                items.append(_witness(name, path))
        return cls(" ".join(filter(None, items)))

    def _agreeing(self, other: "Witnesses", numbers: slice) -> list[str]:
        shared = self._of.keys() & other._of.keys() - {_ITSELF, _REMOTE}
        return [name for name in shared if self._of[name][numbers] == other._of[name][numbers]]

    @property
    def are_of_a_repository(self) -> bool:
        return _REMOTE in self._of

    def are_the_same_files(self, other: "Witnesses") -> bool:
        return any(not name.startswith(_ABOVE) for name in self._agreeing(other, slice(0, 2)))

    def are_copies(self, other: "Witnesses") -> bool:
        """Whether a file has kept its time and size, as in `cp -a` or a restored backup."""
        return any(not name.startswith(_ABOVE) for name in self._agreeing(other, slice(2, 4)))

    def may_have_changed_disks(self, other: "Witnesses") -> bool:
        """Whether the settings are a copy on another disk, which is all that shows of a move there."""
        is_another_disk = self._of.get(_ITSELF, [])[1:] != other._of.get(_ITSELF, [])[1:]
        return is_another_disk and places.MARKS[0] in self._agreeing(other, slice(2, 4))

    def are_of_another_folder(self, now: "Witnesses") -> bool:
        """Whether something else has been put at the path. A new clone of the same repository is not something else."""
        if self._agreeing(now, slice(0, 2)) or self._agreeing(now, slice(2, 4)):
            return False
        if any(self._of.get(_REMOTE, ())) and self._of[_REMOTE] == now._of.get(_REMOTE):
            return False
        # A new folder often gets the inode of the one just deleted, so a new repository counts by itself.
        return now.are_of_a_repository or self._of.get(_ITSELF, [])[:1] != now._of.get(_ITSELF, [])[:1]

    def are_still_in(self, folder: str) -> bool:
        """A quick test, which mostly takes one system call."""
        names = (name for name in self._of if name in _WITNESSES or name in _OF_GIT)
        return any(_witness(name, os.path.join(folder, name)).split(":")[1:3] == self._of[name][:2] for name in names)


def _witness(name: str, path: str) -> str:
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    return f"{name}:{status.st_ino}:{status.st_ctime_ns}:{status.st_mtime_ns}:{status.st_size}"


class Whereabouts:
    """The record in one state folder. Its file is fields that end in NUL, as `json` is slow to import."""

    def __init__(self, folder: str, root: str, witnesses: Witnesses) -> None:
        self.folder, self.root, self.witnesses = folder, root, witnesses
        self.projects: dict[str, Witnesses] = {}  # The folders in which an agent uses this memory.
        self.moves: list[tuple[str, str]] = []  # Of the workspace and of those projects, oldest first.

    @property
    def is_set_aside(self) -> bool:
        """Whether another folder has taken its path since."""
        return self.folder != places.state_of(self.root)

    def is_in_place(self) -> bool:
        if self.is_set_aside:
            return False
        if self.witnesses.are_still_in(self.root):
            return True
        return os.path.isdir(self.root) and not self.witnesses.are_of_another_folder(Witnesses.of_folder(self.root))

    def serves(self, folder: str) -> bool:
        """Whether a folder is one of the projects, and no other repository that has since been put at that path."""
        then = self.projects.get(folder)
        if then is None:
            return False
        if not then.are_of_a_repository or then.are_still_in(folder):
            return True
        return not then.are_of_another_folder(Witnesses.of_folder(folder))

    def now_at(self, path: str, first_move: int = 0) -> str:
        """Where a path is after the moves from this one on."""
        for old, new in self.moves[first_move:]:
            if places.is_within(path, old):
                path = new + path[len(old) :]
        return path

    def text(self) -> str:
        fields = [_VERSION, self.root, self.witnesses.text]
        for project, witnesses in self.projects.items():
            fields += ["serves", project, witnesses.text]
        for old, new in self.moves:
            fields += ["moved", old, new]
        return "".join(f"{field}\0" for field in fields)


def _load(folder: str) -> Whereabouts | None:
    fields = places.start_of(os.path.join(folder, FILE_NAME), 1 << 20).split("\0")[:-1]
    if not fields or len(fields) % 3 or fields[0] != _VERSION:
        return None
    record = Whereabouts(folder, fields[1], Witnesses(fields[2]))
    for kind, path, detail in zip(fields[3::3], fields[4::3], fields[5::3], strict=True):
        if kind == "serves":
            record.projects[path] = Witnesses(detail)
        elif kind == "moved":
            record.moves.append((path, detail))
    return record


def record_of(root: str) -> Whereabouts | None:
    """The record in the state folder for a path. A state of release 0.1.0 has none until it is next used."""
    return _load(places.state_of(root))


def all_records() -> list[Whereabouts]:
    home = places.state_home()
    try:
        names = sorted(os.listdir(home))
    except OSError:
        return []
    return [record for name in names if (record := _load(os.path.join(home, name)))]


def is_replaced(root: str) -> bool:
    """Whether the state for this path was made for another folder than the one that is there now."""
    record = record_of(root)
    return record is not None and record.root == root and os.path.isdir(root) and not record.is_in_place()


def adoption_in(state_folder: str) -> str:
    return places.start_of(os.path.join(state_folder, places.ADOPTION))


def adoption_of(root: str) -> str:
    """BY_INIT, BY_CONNECT or LEFT. Empty for a workspace that this user has only read, such as a fresh clone."""
    adoption = adoption_in(places.state_of(root))
    if adoption in (places.BY_INIT, places.BY_CONNECT) and is_replaced(root):
        return ""
    return adoption


def is_adopted(root: str) -> bool:
    """Whether this user has run `init`, `connect` or `setup` on this folder, and not ejected. Hooks work only there.

    No file in the workspace can say so, or a stranger's repository could get its text into a prompt.
    """
    return adoption_of(root) in (places.BY_INIT, places.BY_CONNECT)
