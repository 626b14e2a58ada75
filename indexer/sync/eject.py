"""Leaves a workspace for good: moved text goes back, and all that memidx added goes."""

from dataclasses import dataclass, field

from indexer.config import settings
from indexer.config.templates import LANGUAGES, phrases, template
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE
from indexer.notes.parse import retired_headings
from indexer.storage.adoption import LEFT, set_standing
from indexer.storage.history import Operation
from indexer.storage.writer import redone_if_changed
from indexer.sync import git_files, losses
from indexer.sync.moving import move_into
from indexer.sync.overflow import Overflow, Piece
from indexer.sync.plan import open_page
from indexer.sync.undo import Draft, EditedSince
from indexer.text.encoding import decode, rewritable
from indexer.text.size import split_lines
from indexer.workspace_files import Site


@dataclass(frozen=True)
class EjectReport:
    changed: list[str]
    returned: list[str]  # Topics that are back in MEMORY.md.
    warnings: list[str] = field(default_factory=list)


def eject(site: Site) -> EjectReport:
    losses.require_no_open_loss(site)
    with site.history.operation("eject"):
        return redone_if_changed(lambda: _eject(site))


def _eject(site: Site) -> EjectReport:
    journal, layout = site.history.journal, site.layout
    losses.take_snapshots(site)
    draft = Draft(site)
    returned: list[str] = []
    edited: list[Operation] = []
    for operation in reversed(journal.operations):
        if operation.undone:
            continue
        if operation.command == "eject" and operation.finished:
            break
        if operation.moved or operation.command == "init":
            try:
                draft.reverse([change for change in operation.changes if change.path in site.memory_files])
                returned += operation.moved
            except EditedSince:
                edited.append(operation)
    if layout.kind != "hermes":
        _remove_regions(site, draft)
        for operation in edited:
            returned += _return_edited(site, draft, operation)
        returned += _return_retired(site, draft)
    warnings = []
    for path in git_files.NAMES:
        draft[path] = git_files.without_our_lines(draft[path])
    untouched = {template(language, settings.FILE_NAME).format(layout=layout.kind) for language in LANGUAGES}
    if decode(draft[settings.FILE_NAME] or b"").text.replace("\r\n", "\n") in untouched:
        draft[settings.FILE_NAME] = None
    elif draft[settings.FILE_NAME] is not None:
        warnings.append(f"{settings.FILE_NAME}: holds settings of yours, so it stays. Delete it if you wish.")
    if draft[layout.content_file] is not None:
        warnings.append(
            f"{layout.content_file}: stays, with the text that was written there or moved on another machine."
        )
    draft[layout.last_hits_file] = None
    draft.drop_turn_files()
    draft.require_writable()
    if returned and site.git.ignored(list(site.memory_files)) == {layout.content_file}:
        warnings.append(
            f"{INDEX_FILE}: now holds text from {layout.content_file}, which git ignored. Read it before you commit."
        )
    set_standing(layout.root, LEFT)
    changed = draft.write()
    losses.take_snapshots(site, ours=True)
    return EjectReport(changed, list(dict.fromkeys(returned)), warnings)


def _remove_regions(site: Site, draft: Draft) -> None:
    if "memidx:" in decode(draft[INDEX_FILE] or b"").text:
        decoded = rewritable(INDEX_FILE, draft[INDEX_FILE])
        page = open_page(site, decoded.text)
        if page.slot == len(page.lines) and page.lines and not page.lines[-1].strip():
            page.lines.pop()
        draft[INDEX_FILE] = decoded.encode("".join(page.lines))


def _return_edited(site: Site, draft: Draft, operation: Operation) -> list[str]:
    """Moved text that has been edited since goes back as it now reads. What was in the content file before stays."""
    path = site.layout.content_file
    changes = [change for change in operation.changes if change.path == path]
    if not changes or draft[path] is None:
        return []
    before, after = (
        Overflow(split_lines(decode(site.history.fetch(copy) or b"").text))
        for copy in (changes[0].before, changes[-1].after)
    )
    stayed = set(map(before.said, before.pieces))
    moved = set(map(after.said, after.pieces)) - stayed
    source = Overflow(split_lines(rewritable(path, draft[path]).text))
    # By their text too, as a topic may have been renamed.
    topics = {*operation.moved, *(source.topic_of(piece) for piece in source.pieces if source.said(piece) in moved)}
    leaving = [
        piece for piece in source.pieces if source.topic_of(piece) in topics and source.said(piece) not in stayed
    ]
    return _move_back(site, draft, source, leaving)


def _return_retired(site: Site, draft: Draft) -> list[str]:
    """The hand-written index lines that reviews took out."""
    source = Overflow(split_lines(decode(draft[site.layout.content_file] or b"").text))
    return _move_back(site, draft, source, [p for p in source.pieces if source.topic_of(p) in retired_headings()])


def _move_back(site: Site, draft: Draft, source: Overflow, leaving: list[Piece]) -> list[str]:
    if not leaving:
        return []
    path = site.layout.content_file
    content, index = rewritable(path, draft[path]), rewritable(INDEX_FILE, draft[INDEX_FILE])
    for piece in leaving:
        source.take(piece)
    loose_topic = phrases(site.layout.settings.language)["loose_text"]
    draft[INDEX_FILE] = index.encode(move_into(source, path, index.text, INDEX_FILE, loose_topic))
    left = "".join(source.remaining())
    is_empty = any(left.strip() == template(language, CONTENT_NAME).strip() for language in LANGUAGES)
    draft[path] = None if is_empty else content.encode(left)
    return list(map(source.topic_of, leaving))
