"""The checks that `doctor` makes on the memory itself."""

import os
import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from indexer.call import Call, read_only
from indexer.entries.reader import EntryReader, reader_of
from indexer.notes import links
from indexer.notes.layout import INDEX_FILE, NOTE_SUFFIXES
from indexer.notes.model import LABEL, POINTER, Note
from indexer.notes.parse import bare_lines
from indexer.notes.scan import scan
from indexer.search.view import View
from indexer.semantic import service
from indexer.sync.pointers import is_missing, leads_nowhere
from indexer.sync.profile import muted_entries
from indexer.sync.run import check
from indexer.text.copy_names import original_of_conflict, possible_original
from indexer.text.encoding import decode
from indexer.text.secrets import MASK
from indexer.timeline.graph import UNRECORDED_FORK, Graph
from indexer.workspace_files import WorkspaceFiles

OK, NOTE, FAULT = "ok", "note", "fault"
_PLACES_NAMED = 8
_DETAIL_IF_OK = {
    "links": "Every link leads to a note.",
    "keywords": "Every index line has content.",
    "secrets": "Nothing that could be committed looks like a secret.",
}


@dataclass(frozen=True)
class Check:
    name: str
    result: str
    detail: str
    fix: str = ""


@read_only
def check_memory(call: Call) -> list[Check]:
    files = call.files()
    layout = call.layout
    report = check(files, muted_entries(call))
    found = scan(layout)
    notes = files.note_cache.notes(layout, found)
    if report.in_sync:
        index = Check("index", OK, "MEMORY.md is in sync with the notes.")
    else:
        command = "sync" if layout.settings.layout else "init"
        index = Check("index", FAULT, "MEMORY.md is out of date.", f"Run `memidx {command}`.")
    checks = [
        index,
        *(Check("notes", FAULT, warning) for warning in report.warnings),
        _check_of_places(
            "links", list(_dead_links_in_notes(files, notes)), "lead nowhere", "Mend or remove each link."
        ),
        _check_of_places(
            "keywords",
            list(_index_lines_without_content(files, call.view())),
            "name no topic that has content",
            "Write the topic, or remove its line from MEMORY.md.",
        ),
        _check_of_places(
            "secrets",
            list(_committable_secrets(files, notes)),
            "look like secrets and are not git-ignored" if files.git.folder else "look like secrets",
            "Take each out and change it, as git's history may keep it. Recall masks them meanwhile. "
            "List a harmless value under not_secrets in memidx.toml.",
        ),
        *_copy_checks([*notes, *found.excluded, *os.listdir(layout.root)]),
        *_timeline_checks(reader_of(call), call.warn),
    ]
    semantic = service.status(call.root, call.workspace.model_service)
    if semantic.state != service.OFF:
        checks.append(Check("meaning", NOTE if semantic.detail else OK, f"{semantic.state}. {semantic.detail}".strip()))
    return checks


def _copy_checks(paths: list[str]) -> Iterator[Check]:
    """Checks for the copies that a sync client makes when two machines change one file."""
    notes = {path for path in paths if path.lower().endswith(NOTE_SUFFIXES)}
    conflicted = sorted(path for path in notes if original_of_conflict(path) != path)
    if conflicted:
        fix = "Move what is new in each into its original, and delete the copy."
        yield _check_of_places("copies", conflicted, "are conflicted copies", fix)
    numbered = sorted(path for path in notes - {*conflicted} if _has_original(path, notes))
    if numbered:
        check = _check_of_places("copies", numbered, "are named like copies", "If one is, merge it with its original.")
        yield replace(check, result=NOTE)


def _has_original(path: str, notes: set[str]) -> bool:
    original = possible_original(path)
    return original != path and original in notes


def _timeline_checks(reader: EntryReader, warn: Callable[[str], None]) -> list[Check]:
    """A check for each fault in the timeline. A sound one is mentioned only to someone who has forked."""
    faults = Graph(reader, warn).faults()
    if not faults and reader.view.branches.makers:
        return [Check("timeline", OK, "Every branch is one chain.")]
    return [
        Check("timeline", NOTE if fault.kind == UNRECORDED_FORK else FAULT, str(fault))
        for fault in faults[:_PLACES_NAMED]
    ]


def _check_of_places(name: str, places: list[str], fault: str, fix: str) -> Check:
    """A check that names the first few places where a fault was found, or passes if there are none."""
    if not places:
        return Check(name, OK, _DETAIL_IF_OK[name])
    named = ", ".join(places[:_PLACES_NAMED])
    if len(places) > _PLACES_NAMED:
        named += f" and {len(places) - _PLACES_NAMED} more"
    return Check(name, FAULT, f"These {fault}: {named}.", fix)


def _dead_links_in_notes(files: WorkspaceFiles, notes: dict[str, Note]) -> Iterator[str]:
    """The place of each link, in any note, to a missing note of the workspace. `status` checks only index lines."""
    for path, note in notes.items():
        for block in note.blocks:
            if block.kind == LABEL or "](" not in block.text:
                continue
            lines = block.text.split("\n")
            first_line = block.end_line - len(lines) + 1
            for offset, target in links.linked_notes(lines):
                linked = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
                if not linked.startswith(("..", "/", "~")) and not os.path.exists(files.layout.root / linked):
                    yield f"{path}:{first_line + offset} ({target})"


def _index_lines_without_content(files: WorkspaceFiles, view: View) -> Iterator[str]:
    """The place of each hand-written index line whose topic is not there. A sync mends the generated lines."""
    for number in sorted(view.by_path.get(INDEX_FILE, ()), key=view.tie_break):
        row = view.live[number]
        is_unresolved = row.kind == POINTER and number not in view.pointers
        if is_unresolved and not is_missing(files, row.target) and leads_nowhere(files, row.target):
            name = row.target.strip("| ").partition("|")[0].strip("# ")  # A table row's first cell, or a link's target.
            yield f"{INDEX_FILE}:{row.end_line} ({name})"


def _committable_secrets(files: WorkspaceFiles, notes: dict[str, Note]) -> Iterator[str]:
    """The place of each line in which the parser masked a secret, unless git ignores the note."""
    masked = {path: [block for block in note.blocks if MASK in block.text] for path, note in notes.items()}
    masked = {path: blocks for path, blocks in masked.items() if blocks}
    for path in sorted(masked.keys() - files.git.ignored(list(masked))):
        lines_on_disk = bare_lines(decode(files.writer.read(path) or b"").text)
        for block in masked[path]:
            for number, line in zip(range(block.end_line, 0, -1), reversed(block.text.split("\n")), strict=False):
                line_on_disk = "".join(lines_on_disk[number - 1 : number])
                if MASK in line and MASK not in line_on_disk:  # The user may have written the mask itself.
                    yield f"{path}:{number}"
