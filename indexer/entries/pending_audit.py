"""Keeps the audit log in step with the entries, even if a process dies between writing the one and the other."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from indexer.call import Call
from indexer.entries import audit
from indexer.notes.model import short_hash
from indexer.storage import own_files
from indexer.workspace_files import WorkspaceFiles


class AuditLog:
    """Writes to the audit log. Use it only under the write lock."""

    def __init__(self, call: Call, files: WorkspaceFiles) -> None:
        self._call, self._files = call, files
        self._pending = files.history.folder / "pending_audit.json"

    @contextmanager
    def recording(self, command: str, events: list[audit.AuditEvent]) -> Iterator[None]:
        """Log events once the writes inside are made. Until then each line waits, with its entry's earlier hash."""
        lines = audit.lines_of(self._call.scope, command, events)
        before = self._hashes({event.id for event in events})
        waiting = [[event.id, before[event.id], line] for event, line in zip(events, lines, strict=True)]
        own_files.save_record(self._pending, {"lines": waiting})
        yield
        audit.append(self._files.layout, lines)
        self._pending.unlink()

    def catch_up(self) -> None:
        """Log as much of an interrupted change as was made."""
        waiting = own_files.load_record(self._pending, lambda saved: saved.get("lines"), self._call.warn)
        if waiting:
            now = self._hashes({name for name, _, _ in waiting})
            audit.append(self._files.layout, [line for name, before, line in waiting if now[name] != before])
            self._pending.unlink()

    def _hashes(self, names: Collection[str]) -> dict[str, str]:
        """A hash of each entry's lines, and of the marks on it."""
        view = self._call.main_view()
        lines = defaultdict(list)
        for number, record in view.records.items():
            row = view.catalog.rows[number]
            assert row is not None
            for name in (row.id, record.marked_id):
                if name in names:
                    lines[name].append(f"{row.topic}{row.record}")
        return {name: short_hash("".join(sorted(lines[name]))) for name in names}
