"""Keeps MEMORY.md as it is while `git stash pop` needs that. Git refuses to pop onto a file that has changed."""

from indexer.call import Call
from indexer.notes import links
from indexer.notes.layout import INDEX_FILE
from indexer.notes.parse import bare_lines
from indexer.notes.region import rolled_up_names
from indexer.notes.scan import scan
from indexer.sync import losses, saved_notes
from indexer.sync.page import index_region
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
    notes = saved_notes.parsed(files, found)
    withdrawn = [*found.excluded, *(path for path, note in notes.items() if note.private)]
    index = decode(files.writer.read(INDEX_FILE) or b"").text
    if any(f"]({links.href(path)}" in index or f"- {path}" in index for path in withdrawn):
        return True
    if not withdrawn:
        return False
    # A roll-up has no paths. What it names and no note has may be of a withdrawn one.
    said = "\n".join(f"{block.topic}\n{block.text}" for note in notes.values() for block in note.blocks)
    names = (name for line in index_region(index) or bare_lines(index) for name in rolled_up_names(line) or ())
    return any(name not in said for name in names)
