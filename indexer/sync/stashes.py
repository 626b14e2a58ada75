"""Keeps MEMORY.md as it is while `git stash pop` needs that. Git refuses to pop onto a file that has changed."""

from indexer.call import Call
from indexer.notes import links
from indexer.notes.layout import INDEX_FILE
from indexer.notes.scan import scan
from indexer.sync import losses, saved_notes
from indexer.text.encoding import decode
from indexer.workspace_files import WorkspaceFiles


def hold_index_for_stash(call: Call, files: WorkspaceFiles) -> bool:
    """Whether a sync that nobody asked for must be left out. If so, this takes its snapshots and warns."""
    if not files.git.would_block_a_stash(INDEX_FILE) or _lists_a_withdrawn_note(files):
        return False
    files.writer.save_late_writes()
    losses.take_snapshots(files)
    call.warn(f"{INDEX_FILE}: is left as it is for up to a day, so that `git stash pop` works.")
    return True


def _lists_a_withdrawn_note(files: WorkspaceFiles) -> bool:
    found = scan(files.layout)
    private = (path for path, note in saved_notes.parsed(files, found).items() if note.private)
    index = decode(files.writer.read(INDEX_FILE) or b"").text
    return any(f"]({links.href(path)}" in index or f"- {path}" in index for path in (*found.excluded, *private))
