"""`init`: takes a folder as it is and makes it a workspace."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from indexer.adoption import adoption_of, record_adoption
from indexer.config import settings
from indexer.config.templates import template
from indexer.errors import MemidxError
from indexer.notes.host_loading import Cost
from indexer.notes.instruction_files import LOCAL_FILE, is_instruction_file
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE, NOTE_SUFFIXES, TOPIC_FILE, Layout, misnamed_files
from indexer.notes.scan import is_excluded, scan
from indexer.places import BY_INIT
from indexer.storage.history import SLIM
from indexer.storage.own_files import common_mode
from indexer.storage.writer import ChangedMeanwhile
from indexer.sync import git_files, losses, slimming
from indexer.sync.move_plan import Move
from indexer.sync.plan import Plan, open_page, plan_sync
from indexer.sync.run import sync
from indexer.sync.slimming import InstructionFile, Slimming
from indexer.text.encoding import decode
from indexer.text.size import line_end
from indexer.workspace_files import WorkspaceFiles

_LEFT_OUT_NAMED = 20
_IS_PLAIN = re.compile(r"[\w./ -]+")  # Such a path is a pattern for itself.


@dataclass
class InitReport:
    path: str
    layout: str
    dry_run: bool
    changed: list[str]
    moves: list[Move]
    left_out: list[str]  # Markdown that is in the folder but not in the memory.
    tokens_before: int = 0  # The cost's `alone`.
    tokens_after: int = 0  # The cost's `with_memidx`.
    lines: int = 0  # Of the old MEMORY.md, that have words.
    lines_kept: int = 0
    lines_searchable: int | None = None  # None in a dry run, which builds no search index.
    topics: int | None = None
    blocks: int | None = None
    warnings: list[str] = field(default_factory=list)
    cost: Cost | None = None
    result: str | None = None  # In a dry run, MEMORY.md as it would be, with secrets masked.
    instructions: list[InstructionFile] = field(default_factory=list)  # What hosts load by themselves.
    slimmed_lines: int = 0  # Those with words that have moved out of such files.
    slimmed_lines_kept: int = 0
    slimmed_lines_searchable: int | None = None


class Adoption(NamedTuple):
    report: InitReport
    plan: Plan  # The one that was followed.
    old_text: str  # What was written by hand in the old MEMORY.md.
    slimmed: list[Slimming]


def with_instruction_files(layout: Layout) -> Layout:
    """The layout, with CLAUDE.md and its like as notes, if the folder has no settings yet and no other notes."""
    if not layout.root.is_dir() or (layout.root / settings.FILE_NAME).exists() or scan(layout).files:
        return layout
    include = tuple(path for path in slimming.files_in(layout.root) if path != LOCAL_FILE and _IS_PLAIN.fullmatch(path))
    return replace(layout, settings=replace(layout.settings, include=include))


def first_settings(language: str, layout: Layout) -> str:
    """The memidx.toml that `init` writes."""
    text = template(language, settings.FILE_NAME).format(layout=layout.kind)
    include = [path for path in layout.settings.include if is_instruction_file(path)]
    return text.replace("# include = []", f"include = {json.dumps(include, ensure_ascii=False)}") if include else text


def adopt(
    files: WorkspaceFiles, dry_run: bool, track_state: bool, slim: bool, summary: list[str], muted: set[str]
) -> Adoption:
    """Make a folder a workspace. With `slim`, reference sections move out of the files that hosts load."""
    layout, journal = files.layout, files.history.journal
    if faults := misnamed_files(layout):  # Or each would get an empty twin.
        raise MemidxError(" ".join(faults))
    old_text = decode(files.writer.read(INDEX_FILE) or b"").text
    by_hand = "".join(open_page(files, old_text).lines)
    setup = _setup(files, track_state)
    changed = [path for path, (before, after) in setup.items() if before != after]
    plan = plan_sync(files, "allowed", summary, muted)  # Before any write, so that a refusal leaves nothing behind.
    warnings, obstacles = plan.warnings, list[str]()
    slimmed = slimming.plan_all(files, obstacles) if slim else []
    if dry_run:
        changed += [one.file.path for one in slimmed]
        if plan.moves or slimmed:
            changed.append(layout.content_file)
        if plan.index_after != plan.index_before:
            changed.append(INDEX_FILE)
    else:
        if adoption_of(layout.root) != BY_INIT:
            turn_files = (TOPIC_FILE, layout.state_file, layout.review_file)
            journal.absent_at_init = [path for path in turn_files if not (layout.root / path).exists()]
        journal.moves_paused = False
        if plan.index_after != plan.index_before:
            files.writer.require_writable(INDEX_FILE)
        losses.take_snapshots(files)
        command = SLIM if slimmed or (slim and files.history.interrupted(SLIM)) else "sync"
        with files.history.operation("init" if changed or files.history.interrupted("init") else command):
            for path, (before, after) in setup.items():
                if path == layout.content_file:
                    with suppress(ChangedMeanwhile):  # Another program has just made it, which does as well.
                        files.writer.write(path, before, after, common_mode(layout.resolve(INDEX_FILE)))
                else:
                    files.writer.write(path, before, after)
            record_adoption(layout.root, BY_INIT)
            slimmed = [done for one in slimmed if (done := slimming.slim(files, one.file.path))]
            changed += [path for one in slimmed for path in (one.file.path, layout.content_file)]
            report, plan = sync(files, "allowed", summary, muted)
        changed, warnings = changed + report.changed, report.warnings
    changed = list(dict.fromkeys(changed))
    adopted = InitReport(str(layout.root), layout.kind, dry_run, changed, plan.moves, _left_out(layout))
    adopted.warnings = warnings + obstacles
    return Adoption(adopted, plan, by_hand, slimmed)


def _setup(files: WorkspaceFiles, track_state: bool) -> dict[str, tuple[bytes | None, bytes | None]]:
    """The files that a workspace needs, as they are and as they should be."""
    layout, read = files.layout, files.writer.read
    before = read(settings.FILE_NAME)
    if before is None:
        after = first_settings(layout.settings.language, layout).encode()
    elif layout.settings.layout or (decoded := decode(before)).doubt:
        after = before
    else:
        after = decoded.encode(f'layout = "{layout.kind}"{line_end(decoded.text)}{decoded.text}')
    setup: dict[str, tuple[bytes | None, bytes | None]] = {}
    for path, lines in git_files.wanted_lines(layout, files.git, track_state).items():
        found = read(path)
        setup[path] = found, git_files.with_our_lines(found, lines, rewrite=track_state)
    if layout.kind == "standard" and read(layout.content_file) is None and before is None:
        setup[layout.content_file] = None, template(layout.settings.language, CONTENT_NAME).encode()
    # The settings come last, as they are what says that the rest has been done.
    return {**setup, settings.FILE_NAME: (before, after)}


def _left_out(layout: Layout) -> list[str]:
    """The files and folders in the root with Markdown that is not in the memory. Excluded notes do not count."""
    known = {*scan(layout).files, INDEX_FILE, TOPIC_FILE, layout.review_file}
    left = []
    for entry in sorted(os.scandir(layout.root), key=lambda entry: (entry.is_dir(follow_symlinks=False), entry.name)):
        if entry.name.startswith(".") or entry.is_symlink() or f"{entry.name}/" == layout.notes_folder:
            continue
        try:
            paths = [f"{entry.name}/{name}" for name in os.listdir(entry)] if entry.is_dir() else [entry.name]
        except OSError:
            continue
        notes = [path for path in paths if path.lower().endswith(NOTE_SUFFIXES)]
        if any(path not in known and not (is_excluded(layout, path) or is_instruction_file(path)) for path in notes):
            left.append(f"{entry.name}/" if entry.is_dir() else entry.name)
    return left[:_LEFT_OUT_NAMED]
