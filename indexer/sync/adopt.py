"""`init`: takes a folder as it is and makes it a workspace."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

from indexer.adoption import adoption_of, record_adoption
from indexer.config import settings
from indexer.config.templates import template
from indexer.errors import MemidxError
from indexer.notes.host_loading import Cost
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE, NOTE_SUFFIXES, TOPIC_FILE, Layout, misnamed_files
from indexer.notes.scan import is_excluded, scan
from indexer.places import BY_INIT
from indexer.storage.own_files import common_mode
from indexer.storage.writer import ChangedMeanwhile
from indexer.sync import git_files, losses
from indexer.sync.move_plan import Move
from indexer.sync.plan import Plan, open_page, plan_sync
from indexer.sync.run import sync
from indexer.text.encoding import decode
from indexer.text.size import line_end
from indexer.workspace_files import WorkspaceFiles

_LEFT_OUT_NAMED = 20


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


def adopt(files: WorkspaceFiles, dry_run: bool, track_state: bool, summary: list[str]) -> tuple[InitReport, Plan, str]:
    """Make a folder a workspace. Returns the report, the plan followed, and the old MEMORY.md's hand-written text."""
    layout, journal = files.layout, files.history.journal
    if faults := misnamed_files(layout):  # Or each would get an empty twin.
        raise MemidxError(" ".join(faults))
    old_text = decode(files.writer.read(INDEX_FILE) or b"").text
    by_hand = "".join(open_page(files, old_text).lines)
    setup = _setup(files, track_state)
    changed = [path for path, (before, after) in setup.items() if before != after]
    plan = plan_sync(files, "allowed", summary)  # Before any write, so that a refusal leaves nothing behind.
    warnings = plan.warnings
    if dry_run:
        if plan.moves:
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
        with files.history.operation("init" if changed or files.history.interrupted("init") else "sync"):
            for path, (before, after) in setup.items():
                if path == layout.content_file:
                    with suppress(ChangedMeanwhile):  # Another program has just made it, which does as well.
                        files.writer.write(path, before, after, common_mode(layout.resolve(INDEX_FILE)))
                else:
                    files.writer.write(path, before, after)
            record_adoption(layout.root, BY_INIT)
            report, plan = sync(files, "allowed", summary)
        changed, warnings = changed + report.changed, report.warnings
    changed = list(dict.fromkeys(changed))
    done = InitReport(str(layout.root), layout.kind, dry_run, changed, plan.moves, _left_out(layout), warnings=warnings)
    return done, plan, by_hand


def _setup(files: WorkspaceFiles, track_state: bool) -> dict[str, tuple[bytes | None, bytes | None]]:
    """The files that a workspace needs, as they are and as they should be."""
    layout, read = files.layout, files.writer.read
    before = read(settings.FILE_NAME)
    if before is None:
        after = template(layout.settings.language, settings.FILE_NAME).format(layout=layout.kind).encode()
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
        if any(path not in known and not is_excluded(layout, path) for path in notes):
            left.append(f"{entry.name}/" if entry.is_dir() else entry.name)
    return left[:_LEFT_OUT_NAMED]
