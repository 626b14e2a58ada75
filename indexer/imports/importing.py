"""The `import` and `export` commands."""

from pathlib import Path
from typing import Any

from indexer.call import Call, read_only
from indexer.entries import admission
from indexer.entries.model import Imported
from indexer.entries.reader import reader_of, uses_of
from indexer.entries.transaction import transaction
from indexer.errors import MemidxError
from indexer.imports import foreign, formats, own
from indexer.notes.scan import scan
from indexer.storage.git import Git
from indexer.storage.openness import is_more_open
from indexer.timeline.graph import Graph
from indexer.timeline.operations import mend_within
from indexer.verify.staging import short_term_of


@read_only
def export(call: Call) -> dict[str, Any]:
    reader = reader_of(call)
    git, content_file = Git(call.root), call.layout.content_file
    for path in sorted({row.path for row in reader.view.catalog.rows if row and row.record}):
        if is_more_open(git, content_file, path):
            call.warn(
                f"{path}: is git-ignored or has few readers, and the export holds its entries. Keep it as closed."
            )
    return formats.export(reader, Graph(reader, call.warn).before)


def import_entries(call: Call, path: Path, imported_from: str | None, skip_refused: bool) -> Imported:
    if imported_from is None:
        return _import_own(call, path, skip_refused)
    source = " ".join(admission.clean(imported_from).split())
    if not source:
        raise MemidxError("The source has no name. Say whose memories these are.")
    _require_no_closed_note(call, path)
    incoming = foreign.read_source(path, call.warn)
    with transaction(call) as tx:
        return tx.change("import", str(path), foreign.take_in, incoming, source, skip_refused, short_term_of(call))


def _require_no_closed_note(call: Call, path: Path) -> None:
    """Refuse to copy this workspace's own notes into a file that is more open than they are."""
    found, content_file, git = scan(call.layout), call.layout.content_file, Git(call.root)
    for note in (*found.files, *found.excluded):
        is_imported = (call.root / note).resolve().is_relative_to(path.resolve())
        if is_imported and (note in found.excluded or is_more_open(git, content_file, note)):
            raise MemidxError(
                f"{note}: is excluded, git-ignored or has fewer readers than {content_file}, so nothing was imported. "
                "To publish its text, copy it out of the workspace and import the copy."
            )


def _import_own(call: Call, path: Path, skip_refused: bool) -> Imported:
    incoming, is_ours = formats.read_store(path)
    with transaction(call) as tx, tx.step("import", str(path)):
        result = tx.change("import", None, own.take_in, incoming, is_ours, skip_refused, call.warn, short_term_of(call))
        uses = {record.id: use for record, _, use in incoming if any(use)}
        has_other_entries = reader_of(call).versions.keys() - {item.record.id for item in incoming}
        if has_other_entries:  # Their chain and the imported one are now two ends of one branch.
            mend_within(tx, "import")
        stored_ids = reader_of(call).versions.keys()
        uses_of(call).take_in({name: use for name, use in uses.items() if name in stored_ids})
        return result
