"""Where a workspace keeps its files, and which paths it may touch."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from indexer import checkouts, resolving
from indexer.config import settings as config
from indexer.config.folders import config_file, state_folder
from indexer.config.settings import Settings
from indexer.errors import MemidxError
from indexer.notes.claude_folders import project_of_folder
from indexer.reading import read_within
from indexer.text.encoding import decode
from indexer.whereabouts import is_adopted

INDEX_FILE = "MEMORY.md"
TOPIC_FILE = "MEMORY_TOPIC.md"
CONTENT_NAME = "MEMORY_FULL.md"
LAST_HITS_NAME = "last_hit.txt"
CUES_NAME = "index_cues.jsonl"
LOCAL_CUES = "the cues kept out of git"  # What the undo history calls that file, in place of a path.
NOTE_SUFFIXES = (".md", ".markdown")
_STATE_NAME, _REVIEW_NAME, _AUDIT_NAME = "index_state.json", "REVIEW.md", "audit.jsonl"
# These are overwritten and deleted unasked.
_OURS = (TOPIC_FILE, LAST_HITS_NAME, CUES_NAME, _STATE_NAME, _REVIEW_NAME, _AUDIT_NAME)

_PROJECT_FILES = frozenset(
    """pyproject.toml setup.py requirements.txt package.json cargo.toml go.mod pom.xml build.gradle makefile
    cmakelists.txt gemfile composer.json dockerfile src lib agents.md soul.md claude.md""".split()
)
_SOURCE_SUFFIXES = (".py", ".js", ".ts", ".go", ".rs", ".c", ".cpp", ".java", ".rb", ".cs", ".php", ".swift")


def is_content_file(path: str) -> bool:
    return path in (CONTENT_NAME, f"memory/{CONTENT_NAME}")


@dataclass(frozen=True)
class Layout:
    root: Path
    kind: str
    settings: Settings
    content_file: str

    @property
    def notes_folder(self) -> str:
        """The notes' folder with its slash, or empty where the notes lie beside MEMORY.md."""
        return "memory/" if self.kind == "standard" else ""

    @property
    def state_file(self) -> str:
        return f"{self.notes_folder}{_STATE_NAME}"

    @property
    def review_file(self) -> str:
        return f"{self.notes_folder}{_REVIEW_NAME}"

    @property
    def last_hits_file(self) -> str:
        return f"{self.notes_folder}{LAST_HITS_NAME}"

    @property
    def cues_file(self) -> str:
        return f"{self.notes_folder}{CUES_NAME}"

    @property
    def local_cues_file(self) -> Path:
        """The cues that must not be in git, in the user's state folder."""
        return state_folder(self.root) / CUES_NAME

    @property
    def audit_file(self) -> str:
        return f"{self.content_file.removesuffix(CONTENT_NAME)}{_AUDIT_NAME}"

    def resolve(self, path: str) -> Path:
        return confined(self.root, path)

    def resolve_own(self, name: str) -> Path:
        """Like `resolve`, for a name that memidx itself gives. It may be `LOCAL_CUES`."""
        return self.local_cues_file if name == LOCAL_CUES else self.resolve(name)


def confined(root: Path, path: str) -> Path:
    """Where a workspace path really leads. A stranger's repository must not reach other files through a link."""
    direct = root / path
    steps = path.split("/")
    is_plain = (
        not os.path.isabs(path) and ".." not in steps and (os.sep == "/" or direct.parts == (*root.parts, *steps))
    )
    if is_plain and not any(os.path.islink(f"{root}/{'/'.join(steps[: n + 1])}") for n in range(len(steps))):
        return direct  # The root is a real path already.
    real = Path(os.path.realpath(direct))
    # At a circle `realpath` gives up, and leaves the rest as it is.
    if any(map(os.path.islink, (real, *real.parents))):
        raise MemidxError(f"{path}: leads through a link that goes round in a circle. Remove the link.")
    if real.is_relative_to(root):
        same_suffix = direct.suffix != "" and real.suffix.lower() == direct.suffix.lower()
        same_kind = real.is_dir() or (same_suffix and direct.name not in _OURS)
        if ".git" in map(str.lower, real.relative_to(root).parts) or not (same_kind or real.name == direct.name):
            raise MemidxError(f"{path}: links to another kind of file, {real.relative_to(root)}. Remove the link.")
    elif not any(real.is_relative_to(allowed) for allowed in config.allowed_link_targets()):
        raise MemidxError(
            f"{path}: links outside the workspace, to {real}. To allow that, list it under allow_links in "
            f"{config_file()}."
        )
    return real


def load_layout(root: Path) -> Layout:
    path = confined(root, config.FILE_NAME)
    try:
        settings = config.parse_settings(read_within(path, config.LARGEST))
    except FileNotFoundError:
        if (root / config.FILE_NAME).is_symlink():
            raise MemidxError(f"{config.FILE_NAME}: is a link to a missing file. Mend or remove the link.") from None
        if fault := next(_misnamed(root, config.FILE_NAME), None):
            raise MemidxError(fault) from None
        settings = Settings()
    kind = settings.layout or detect_layout(root)
    in_root = kind != "standard" or (
        os.path.lexists(root / CONTENT_NAME) and not os.path.lexists(root / "memory" / CONTENT_NAME)
    )
    return Layout(root, kind, settings, CONTENT_NAME if in_root else f"memory/{CONTENT_NAME}")


def _misnamed(root: Path, path: str) -> Iterator[str]:
    """A message for each file that has a missing file's name in another letter case. Only some systems equate them."""
    if os.path.lexists(root / path):
        return
    folder, slash, name = path.rpartition("/")
    with suppress(OSError, MemidxError):
        for found in os.listdir(confined(root, folder)):
            other = f"{folder}{slash}{found}"
            if found.lower() == name.lower() and found != name and _holds_memory(confined(root, other)):
                yield f"{other}: is not read under that name. Rename it to {name}, in that letter case."


def _holds_memory(path: Path) -> bool:
    """Whether a path is a file, or a folder with notes. A folder of source code may well be called Memory."""
    return not path.is_dir() or any(name.lower().endswith(NOTE_SUFFIXES) for name in os.listdir(path))


def misnamed_files(layout: Layout) -> list[str]:
    """A message for each of the workspace's main files that is there only in another letter case."""
    names = (INDEX_FILE, TOPIC_FILE, "memory", CONTENT_NAME, f"memory/{CONTENT_NAME}")
    return [
        fault
        for name in names
        if layout.kind == "standard" or name != "memory"
        for fault in _misnamed(layout.root, name)
    ]


def detect_layout(root: Path) -> str:
    """The layout that a folder's files suggest: "hermes", "flat" or "standard"."""
    names = os.listdir(root)
    index = beginning_of(root, INDEX_FILE, 1_000_000)
    has_headings = bool(re.search(r"^#{1,6} |<!-- memidx:", index, re.MULTILINE))
    divided = bool(re.search(r"^§[ \t]*\r?$", index, re.MULTILINE))
    if (divided and not (has_headings and "memory" in names)) or (f"{INDEX_FILE}.lock" in names and not has_headings):
        return "hermes"
    # Hermes may have written nothing yet, and would refuse to go on with a MEMORY.md that is not in its form.
    if root.name == "memories" and not has_headings and (root.parent / "config.yaml").exists():
        return "hermes"
    if "memory" in names or any(name.lower() in _PROJECT_FILES or name.endswith(_SOURCE_SUFFIXES) for name in names):
        return "standard"
    if root.name == "memory" and not {".claude", ".gemini"}.isdisjoint(root.parts):
        return "flat"
    ours = (INDEX_FILE, TOPIC_FILE, CONTENT_NAME, "README.md")
    notes = [name for name in names if name.lower().endswith(NOTE_SUFFIXES) and name not in ours]
    if index and any(name in index or beginning_of(root, name, 16).startswith("---") for name in notes):
        return "flat"
    return "standard"


def beginning_of(root: Path, name: str, size: int) -> str:
    try:
        path = confined(root, name)
        if not path.is_file():
            return ""
        with open(path, "rb") as file:
            return decode(file.read(size)).text
    except (OSError, MemidxError):
        return ""


def find_root(start: Path) -> Path:
    """The memory of the project that a folder lies in."""
    if found := resolving.any_memory(str(start)):
        return Path(found)
    raise MemidxError(f"{start}: no {INDEX_FILE} here or above. Run `memidx init`, or name a workspace with -w.")


def folder_to_adopt(start: Path) -> Path:
    """What `init` adopts when it is run in a folder. It makes no second memory in a project or its notes folder."""
    for folder in start.parents:
        is_its_notes_folder = (folder / config.FILE_NAME).exists() and start.is_relative_to(folder / "memory")
        if is_its_notes_folder and not (start / INDEX_FILE).exists():
            return Path(resolving.memory_to_adopt(str(folder)))
    root = Path(resolving.memory_to_adopt(str(start)))
    owner = None if is_adopted(str(root)) else project_of_folder(root)
    return start if owner and str(owner) != checkouts.project_of(str(start)) else root
