"""Keeps the audit log in step with the entries, even if a process dies between writing the one and the other."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from indexer.call import Core
from indexer.entries import audit
from indexer.notes.model import short_hash
from indexer.search.view import View
from indexer.storage import own_files
from indexer.workspace_files import WorkspaceFiles


class AuditLog:
    def __init__(self, core: Core, files: WorkspaceFiles) -> None:
        self._core, self._files = core, files
        self._pending = files.history.folder / "pending_audit.json"

    @contextmanager
    def recording(self, command: str, events: list[audit.Event]) -> Iterator[None]:
        """For the writes inside. The lines wait in the state folder, each with how its entry stood before."""
        lines = audit.lines_of(self._core.scope, command, events)
        before = self._standing({event.id for event in events})
        waiting = [[event.id, before[event.id], line] for event, line in zip(events, lines, strict=True)]
        own_files.save_record(self._pending, {"lines": waiting})
        yield
        audit.append(self._files.layout, lines)
        self._pending.unlink()

    def catch_up(self) -> None:
        """Log as much of an interrupted change as was made."""
        if waiting := own_files.load_record(self._pending, lambda saved: saved.get("lines"), self._core.warn):
            now = self._standing({name for name, _, _ in waiting})
            audit.append(self._files.layout, [line for name, before, line in waiting if now[name] != before])
            self._pending.unlink()

    def _standing(self, names: Collection[str]) -> dict[str, str]:
        """A hash of each entry's lines, and of the marks on it."""

        def hashes(view: View) -> dict[str, str]:
            lines = defaultdict(list)
            for row in (row for row in view.catalog.rows if row and row.record):
                for name in (name for name in (row.id, row.record and row.record[1].get("of")) if name in names):
                    lines[name].append(f"{row.topic}{row.record}")
            return {name: short_hash("".join(sorted(lines[name]))) for name in names}

        return self._core.index.read(self._files.layout, hashes)
