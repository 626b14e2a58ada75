"""CLAUDE.md, AGENTS.md and rule files: the text that a host puts into every prompt by itself."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from indexer import checkouts, places
from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE
from indexer.reading import read_within
from indexer.text.spans import COMMENT, blank_code, without_spans

CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
LOCAL_FILE = "CLAUDE.local.md"
AGENTS_FILE = "AGENTS.md"
RULES_FOLDER = ".claude/rules"
_IMPORT_DEPTH = 5
_MOST_FILES = 100
_LARGEST = 1 << 20
_IMPORT = re.compile(r"(?<!\S)@([^\s\0]{1,500})")
_FOR_SOME_PATHS = re.compile(r"---\r?\n(?:(?!---).*\n){0,50}?paths:")


def is_instruction_file(path: str) -> bool:
    """Whether a path in a workspace is one that some host loads by itself."""
    return path in (*CLAUDE_FILES, LOCAL_FILE, AGENTS_FILE) or path.startswith(f"{RULES_FOLDER}/")


def text_of(path: Path) -> str:
    """A file as hosts read it, which is as UTF-8. Empty if it cannot be read."""
    with suppress(OSError, ValueError, MemidxError):
        return read_within(path, _LARGEST).decode("utf-8-sig", "replace")
    return ""


def imports_in(text: str) -> list[str]:
    """The paths that a CLAUDE.md imports with an @. One in code or in a comment is no import."""
    if "@" not in text:
        return []
    prose = without_spans(blank_code(text), COMMENT, ("\n~~~", "\n~~~"))
    return [name.partition("#")[0].rstrip(".,;:!?)") for name in _IMPORT.findall(prose)]


def rules_for_every_prompt(folder: Path) -> list[Path]:
    """The files in a folder of rules, without those that are loaded only for certain paths."""
    rules = sorted(folder.rglob("*.md"))[:_MOST_FILES] if os.path.isdir(folder) else []
    return [path for path in rules if not _FOR_SOME_PATHS.match(text_of(path))]


def claude_files(start: Path, home: Path) -> dict[Path, str]:
    texts: dict[Path, str] = {}

    def load(path: Path, is_users_own: bool, depth: int = 0) -> None:
        path = Path(os.path.realpath(path))
        if path in texts or len(texts) >= _MOST_FILES or not (text := text_of(path)):
            return
        texts[path] = text
        for name in imports_in(text) if depth < _IMPORT_DEPTH else ():
            imported = Path(os.path.realpath(path.parent / os.path.expanduser(name)))
            if (
                is_users_own
                or imported.is_relative_to(start)
                or (os.path.isfile(imported) and _may_import_all(start, home))
            ):
                load(imported, is_users_own, depth + 1)

    for path in (home / "CLAUDE.md", *rules_for_every_prompt(home / "rules")):
        load(path, is_users_own=True)
    folders = [folder for folder in (start, *start.parents) if folder / ".claude" != home or folder == start]
    named = [folder / name for folder in (start, *start.parents) for name in ("CLAUDE.md", LOCAL_FILE)]
    named += [folder / ".claude/CLAUDE.md" for folder in folders]
    if not any(map(os.path.exists, named)):
        named = [folder / AGENTS_FILE for folder in folders]
    for path in (*named, *(rule for folder in folders for rule in rules_for_every_prompt(folder / RULES_FOLDER))):
        load(path, is_users_own=False)
    return texts


def claude_state_file(home: str = "") -> Path:
    """The file in which Claude Code keeps what the user has approved, and their MCP servers."""
    folder = Path(home or places.claude_home())
    is_default = folder == Path.home() / ".claude" and not os.environ.get("CLAUDE_CONFIG_DIR")
    return (folder.parent if is_default else folder) / ".claude.json"


def _may_import_all(start: Path, home: Path) -> bool:
    """Whether the user has let Claude Code import files from outside the folder that it was started in."""
    with suppress(OSError, ValueError, MemidxError, KeyError, TypeError, RecursionError):
        project = json.loads(read_within(claude_state_file(str(home))))["projects"][checkouts.project_of(str(start))]
        return project["hasClaudeMdExternalIncludesApproved"] is True
    return False


def _is_folder(folder: str) -> bool:
    return os.path.isabs(folder) and os.path.isdir(folder)


def claude_imports_index(root: Path, folder: str, claude_home: str = "") -> bool:
    """Whether Claude Code, started in a folder, imports this workspace's MEMORY.md or a worktree's copy of it."""
    if not _is_folder(folder):
        return False
    loaded = claude_files(Path(os.path.realpath(folder)), Path(claude_home or places.claude_home()))
    index = os.path.realpath(root / INDEX_FILE)
    return any(index in (str(path), checkouts.in_main_checkout(str(path))) for path in loaded)
