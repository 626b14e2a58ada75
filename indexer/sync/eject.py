"""Leaves a workspace for good: moved text goes back, and all that memidx added goes."""

from dataclasses import dataclass, field

from indexer.adoption import record_adoption
from indexer.config import settings
from indexer.config.templates import LANGUAGES, phrases, template
from indexer.errors import MemidxError
from indexer.notes.instruction_files import is_instruction_file
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE, LOCAL_CUES
from indexer.notes.parse import retired_headings
from indexer.places import LEFT
from indexer.storage.history import SLIM, Operation
from indexer.storage.writer import redone_if_changed
from indexer.sync import git_files, losses
from indexer.sync.adopt import first_settings
from indexer.sync.moving import move_into
from indexer.sync.overflow import Overflow, Piece
from indexer.sync.plan import open_page
from indexer.sync.undo import EditedSince, PlannedFiles
from indexer.text.encoding import decode, rewritable
from indexer.text.size import split_lines
from indexer.workspace_files import WorkspaceFiles


@dataclass(frozen=True)
class EjectReport:
    changed: list[str]
    returned: list[str]  # Topics that are back in MEMORY.md.
    warnings: list[str] = field(default_factory=list)


def eject(files: WorkspaceFiles) -> EjectReport:
    losses.require_no_open_loss(files)
    with files.history.operation("eject"):
        return redone_if_changed(lambda: _eject(files))


def _eject(files: WorkspaceFiles) -> EjectReport:
    journal, layout = files.history.journal, files.layout
    losses.take_snapshots(files)
    planned = PlannedFiles(files)
    returned: list[str] = []
    edited: list[Operation] = []
    warnings: list[str] = []
    for operation in reversed(journal.operations):
        if operation.undone:
            continue
        if operation.command == "eject" and operation.finished:
            break
        if operation.moved or operation.command in ("init", SLIM):
            slimmed = {change.path for change in operation.changes if is_instruction_file(change.path)}
            try:
                planned.reverse([one for one in operation.changes if one.path in (*files.memory_files, *slimmed)])
                returned += operation.moved
            except EditedSince:
                if operation.moved or not slimmed:
                    edited.append(operation)
                warnings += [
                    f"{path}: its moved sections were not put back, as text has been edited since." for path in slimmed
                ]
    if layout.kind != "hermes":
        _remove_regions(files, planned)
        for operation in edited:
            returned += _return_edited(files, planned, operation)
        returned += _return_retired(files, planned)
    for path in git_files.NAMES:
        planned[path] = git_files.without_our_lines(planned[path])
    untouched = {first_settings(language, layout) for language in LANGUAGES}
    if decode(planned[settings.FILE_NAME] or b"").text.replace("\r\n", "\n") in untouched:
        planned[settings.FILE_NAME] = None
    elif planned[settings.FILE_NAME] is not None:
        warnings.append(f"{settings.FILE_NAME}: holds settings of yours, so it stays. Delete it if you wish.")
    if planned[layout.content_file] is not None:
        warnings.append(
            f"{layout.content_file}: stays, with the text that was written there or moved on another machine."
        )
    planned[layout.last_hits_file] = None
    if planned[layout.cues_file] is not None:
        warnings.append(f"{layout.cues_file}: is removed. `memidx undo` in that folder brings the cues back.")
    planned[layout.cues_file] = planned[LOCAL_CUES] = None
    planned.drop_turn_files()
    planned.require_writable()
    if returned and files.git.ignored(list(files.memory_files)) == {layout.content_file}:
        warnings.append(
            f"{INDEX_FILE}: now holds text from {layout.content_file}, which git ignored. Read it before you commit."
        )
    record_adoption(layout.root, LEFT)
    changed = planned.write()
    losses.take_snapshots(files, ours=True)
    return EjectReport(changed, list(dict.fromkeys(returned)), warnings)


def _remove_regions(files: WorkspaceFiles, planned: PlannedFiles) -> None:
    if "memidx:" in decode(planned[INDEX_FILE] or b"").text:
        decoded = rewritable(INDEX_FILE, planned[INDEX_FILE])
        page = open_page(files, decoded.text)
        if page.slot == len(page.lines) and page.lines and not page.lines[-1].strip():
            page.lines.pop()
        planned[INDEX_FILE] = decoded.encode("".join(page.lines))


def _return_edited(files: WorkspaceFiles, planned: PlannedFiles, operation: Operation) -> list[str]:
    """Move an operation's text back as it now reads, and return its topics. The content file's older text stays."""
    path = files.layout.content_file
    changes = [change for change in operation.changes if change.path == path]
    if not changes or planned[path] is None:
        return []
    before, after = (
        Overflow(split_lines(decode(files.history.fetch(copy) or b"").text))
        for copy in (changes[0].before, changes[-1].after)
    )
    stayed = set(map(before.said, before.pieces))
    moved = set(map(after.said, after.pieces)) - stayed
    source = Overflow(split_lines(rewritable(path, planned[path]).text))
    # By their text too, as a topic may have been renamed.
    topics = {*operation.moved, *(source.topic_of(piece) for piece in source.pieces if source.said(piece) in moved)}
    leaving = [
        piece for piece in source.pieces if source.topic_of(piece) in topics and source.said(piece) not in stayed
    ]
    return _move_back(files, planned, source, leaving)


def _return_retired(files: WorkspaceFiles, planned: PlannedFiles) -> list[str]:
    """Move back the hand-written index lines that reviews took out, and return their topics."""
    source = Overflow(split_lines(decode(planned[files.layout.content_file] or b"").text))
    retired = [piece for piece in source.pieces if source.topic_of(piece) in retired_headings()]
    return _move_back(files, planned, source, retired)


def _move_back(files: WorkspaceFiles, planned: PlannedFiles, source: Overflow, leaving: list[Piece]) -> list[str]:
    if not leaving:
        return []
    path = files.layout.content_file
    if files.git.ignored([path, INDEX_FILE]) == {path}:
        raise MemidxError(
            f"git ignores {path} but not {INDEX_FILE}, so text that was edited there cannot move back, and nothing "
            "was changed. Ignore both or neither."
        )
    content, index = rewritable(path, planned[path]), rewritable(INDEX_FILE, planned[INDEX_FILE])
    for piece in leaving:
        source.take(piece)
    loose_topic = phrases(files.layout.settings.language)["loose_text"]
    planned[INDEX_FILE] = index.encode(move_into(source, path, index.text, INDEX_FILE, loose_topic))
    left = "".join(source.remaining())
    is_empty = any(left.strip() == template(language, CONTENT_NAME).strip() for language in LANGUAGES)
    planned[path] = None if is_empty else content.encode(left)
    return list(map(source.topic_of, leaving))
