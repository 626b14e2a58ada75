"""`connect` and `disconnect`: merges a host's setup into its files, and takes exactly that out again."""

import os
import shutil
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from indexer import clock, places, relocation, resolving, whereabouts
from indexer.adapters import settings_edit
from indexer.adapters.setups import SKILL_FILE, Connection, Content, Lines, Setup
from indexer.adapters.table import all_hosts, host_named
from indexer.adoption import adoption_of, record_adoption, require_not_left
from indexer.config import settings
from indexer.config.folders import make_private, state_folder
from indexer.errors import MemidxError, readable_errors
from indexer.host_rows import ROWS
from indexer.notes.claude_folders import is_claude_folder
from indexer.notes.instruction_files import claude_state_file
from indexer.notes.layout import confined, load_layout
from indexer.storage import own_files
from indexer.storage.history import History
from indexer.storage.locks import locked
from indexer.storage.writer import Writer
from indexer.text.encoding import decode


@dataclass(frozen=True)
class ConnectReport:
    host: str
    dry_run: bool
    changed: list[str]
    steps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Connections:
    """What was done for each host: the projects, and each file as it was found and as it was left.

    Those without a root are `setup`'s, which serve each project with its own memory.
    """

    def __init__(self, root: Path | None, language: str = "") -> None:
        self.root = root
        self.warnings: list[str] = []
        self._language = language
        self._folder = _folder_of(root)
        self.record: dict[str, Any] = own_files.load_record(self._folder / "connected.json", dict, self.warnings.append)
        self._history = History(self._folder, self.warnings.append)
        self._writer = Writer(lambda path: Path(os.path.realpath(path)), self._history)
        self._moves = 0
        if root and (moved := whereabouts.record_of(str(root))):
            self._follow(moved)

    @property
    def changed_at(self) -> float:
        """When a host was last connected or disconnected."""
        path = self._folder / "connected.json"
        return path.stat().st_mtime if path.exists() else 0

    def _follow(self, moved: whereabouts.Whereabouts) -> None:
        """Bring the record's paths up to date with the moves since it was saved."""
        self._moves = len(moved.moves)
        for own in self.record.values():
            first = own.get("moves", 0)
            own["projects"] = [project and moved.now_at(project, first) for project in own["projects"]]
            own["files"] = {moved.now_at(path, first): known for path, known in own["files"].items()}
            own["folders"] = [moved.now_at(folder, first) for folder in own["folders"]]

    def connection(self, host: str, project: Path | None) -> Connection:
        if self.root:
            return Connection(self.root, project, load_layout(self.root).settings.language)
        return Connection(None, None, self._language or self.record.get(host, {}).get("language", "en"))

    def projects(self, host: str) -> list[Path | None]:
        return [Path(project) if project else None for project in self.record.get(host, {}).get("projects", [])]

    def outdated_files(self, connection: Connection, setup: Setup) -> list[Path]:
        """The files that `connect` would change."""
        planned = {path: self._added(connection, setup, path) for path in setup.files}
        return [path for path, data in planned.items() if data != self._writer.read(str(path))]

    def connect(self, host: str, project: Path | None, dry_run: bool) -> ConnectReport:
        connection = self.connection(host, project)
        setup = host_named(host).setup(connection)
        if setup.obstacle:
            raise MemidxError(setup.obstacle)
        for file, what in setup.files.items():
            if project and file.is_relative_to(project) and not isinstance(what, Lines):
                confined(project, file.relative_to(project).as_posix())
        # Every file is worked out before the first is written, so that a refusal leaves nothing behind.
        planned = {
            str(path): (self._writer.read(str(path)), self._added(connection, setup, path)) for path in setup.files
        }
        changed = [path for path, (before, after) in planned.items() if before != after]
        if not dry_run:
            self._writer.displaced.tidy()
            own = self.record.setdefault(host, {"projects": [], "files": {}, "folders": [], "since": clock.now()})
            own["projects"] = list(dict.fromkeys([*own["projects"], project and str(project)]))
            own["language"] = connection.language
            for path in changed:
                self._note_change(own, connection, Path(path), setup.files[Path(path)], *planned[path])
            if str(setup.hooks_file) in changed:
                own["since"] = clock.now()
                host_named(host).note_new_hooks(own, setup.hooks_file, *planned[str(setup.hooks_file)])
            self._save()
            # Git must ignore a file before that holds a path, and the list of what it ignores comes last in a setup.
            for path in sorted(changed, key=lambda path: not isinstance(setup.files[Path(path)], Lines)):
                self._write(path, *planned[path])
            if self.root:
                if not adoption_of(self.root):
                    record_adoption(self.root, places.BY_CONNECT)
                relocation.take_note(str(self.root), serves=str(project or ""))
        return ConnectReport(host, dry_run, changed, setup.steps, self.warnings)

    def _note_change(
        self,
        own: dict[str, Any],
        connection: Connection,
        path: Path,
        what: Content,
        before: bytes | None,
        after: bytes | None,
    ) -> None:
        # Going back to the first bytes is right only while nobody else has changed the file.
        known = own["files"].get(str(path))
        is_untouched = known is None or known["after"] == own_files.digest(before or b"")
        if known is None and before and path == claude_state_file():
            before, is_untouched = b"{}", False  # It can hold keys and prompts, so no copy is kept.
        elif known is None and connection.names_stale_memory(decode(before or b"").text):
            # What came along with a copy is ours to take away as well.
            is_skill = isinstance(what, str) and path.suffix != ".toml"
            before = None if is_skill else settings_edit.without_ours(path, what, before, None, lambda _: None)
        own["files"][str(path)] = {
            "before": known["before"] if known else self._history.keep(before),
            "after": own_files.digest(after or b"") if is_untouched else None,
        }
        own["folders"] += [str(folder) for folder in path.parents if not folder.exists()]

    def _write(self, path: str, before: bytes | None, after: bytes | None) -> None:
        if path != str(claude_state_file()):
            self._writer.write(path, before, after, mode=0o644)
            return
        self._writer.write(path, before, after, mode=0o600)
        self._writer.displaced.empty_all()
        for data in filter(None, (before, after)):
            if data != b"{}":
                self._history.discard(data)

    def disconnect(self, host: str, dry_run: bool) -> ConnectReport:
        own = self.record.get(host, {"files": {}, "folders": []})
        projects = self.projects(host)
        wanted = self._files_wanted(host)
        # Two hosts can share a skill. It stays, and is then the other's to remove.
        of_others = {other: self._files_wanted(other) for other in self.record if other != host}
        skills = [path for path in own["files"] if path.endswith(SKILL_FILE)]
        heirs = {path: other for other, files in of_others.items() for path in skills if path in files}
        planned: dict[str, tuple[bytes | None, bytes | None]] = {}
        for path, known in own["files"].items():
            if path in heirs:
                continue
            now, original = self._writer.read(path), self._history.fetch(known["before"])
            if now is not None and known["after"] == own_files.digest(now):
                planned[path] = now, original
            else:
                what = wanted.get(path)
                planned[path] = now, settings_edit.without_ours(Path(path), what, now, original, self.warnings.append)
        # Git must go on ignoring a skill that stays.
        for files in of_others.values():
            for path, what in files.items():
                if isinstance(what, Lines) and path in planned:
                    now, left = planned[path]
                    planned[path] = now, settings_edit.with_ours(Path(path), what, left, False, self.warnings.append)
        changed = [path for path, (before, after) in planned.items() if before != after]
        if not dry_run and host in self.record:
            self._writer.displaced.tidy()
            for path in changed:
                self._write(path, *planned[path])
            for path, other in heirs.items():
                self.record[other]["files"][path] = own["files"][path]
                self.record[other]["folders"] += [folder for folder in own["folders"] if places.is_within(path, folder)]
            for folder in sorted(set(own["folders"]), key=len, reverse=True):
                shutil.rmtree(os.path.join(folder, "__pycache__"), ignore_errors=True)  # Of a plugin in Python.
                with suppress(OSError):  # Only if it is empty.
                    os.rmdir(folder)
            del self.record[host]
            self._save()
            self._let_go_of(projects)
        return ConnectReport(host, dry_run, changed, warnings=self.warnings)

    def _files_wanted(self, host: str) -> dict[str, Content]:
        projects = (project for project in self.projects(host) if project is None or project.is_dir())
        setups = (host_named(host).setup(self.connection(host, project)) for project in projects)
        return {str(path): what for setup in setups for path, what in setup.files.items()}

    def _let_go_of(self, projects: list[Path | None]) -> None:
        still_connected = {project for host in self.record for project in self.projects(host)}
        for project in filter(None, set(projects) - still_connected):
            if self.root and not _is_a_hosts_own(self.root):  # That is its project's memory, connected or not.
                relocation.take_note(str(self.root), no_longer_serves=str(project))

    def _save(self) -> None:
        for own in self.record.values():
            own["moves"] = self._moves
        own_files.save_record(make_private(self._folder) / "connected.json", self.record, durable=True)

    def _added(self, connection: Connection, setup: Setup, path: Path) -> bytes | None:
        what, data = setup.files[path], self._writer.read(str(path))
        if not isinstance(what, str) or path.suffix == ".toml":
            allows_comments = setup.allows_comments and path == setup.hooks_file
            return settings_edit.with_ours(path, what, data, allows_comments, self.warnings.append)
        known = next((own["files"][str(path)] for own in self.record.values() if str(path) in own["files"]), None)
        if data is None or path.is_relative_to(places.state_home()) or path.parent == setup.own_folder:
            return what.encode()
        if known:
            is_as_we_left_it = known["after"] == own_files.digest(data)
        else:
            is_as_we_left_it = connection.names_stale_memory(decode(data).text)  # In the original of this copy.
        return what.encode() if is_as_we_left_it else data


def _is_a_hosts_own(root: Path) -> bool:
    memories = (memory for host in all_hosts() if host.has_projects for memory in host.own_memories())
    return is_claude_folder(root) or any(memory.folder == root for memory in memories)


def _project_for(name: str, root: Path) -> Path:
    """The folder that the agent is started in. A host's own memory folder lies far from that."""
    return next(filter(None, (host.project_for(root) for host in (host_named(name), *all_hosts()))), root)


def users_hooks_file(host: str) -> Path:
    return Path(os.path.realpath(host_named(host).setup(Connection(None, None, "en")).hooks_file))


def _folder_of(root: Path | None) -> Path:
    return state_folder(root) / places.CONNECTIONS if root else Path(places.state_home(), places.SETUP)


def lock_on_connections(root: Path | None, dry_run: bool) -> AbstractContextManager[None]:
    if dry_run:
        return nullcontext()
    return locked((state_folder(root) if root else _folder_of(None)) / "hosts.lock", 10, "connecting a host")


def connect(root: Path, host: str, project: str | None, for_user: bool, dry_run: bool) -> ConnectReport:
    require_not_left(root)
    with readable_errors():
        folder = None
        if not for_user and ROWS[host].has_projects:
            folder = Path(os.path.realpath(project)) if project else _project_for(host, root)
        if not dry_run:
            relocation.before_adoption(str(root))
        with lock_on_connections(root, dry_run):
            report = Connections(root).connect(host, folder, dry_run)
    # The settings of a project in the home folder are the user's own.
    if ROWS[host].has_projects and (not folder or folder / ROWS[host].project_hooks == users_hooks_file(host)):
        report.warnings.append(
            f"{'With --user' if for_user else 'From the home folder'}, these notes are recalled in every project. "
            "`memidx setup` gives each project its own, and `memidx init --personal` a memory beside those."
        )
    if not (root / settings.FILE_NAME).exists():
        report.steps.insert(0, "Run `memidx init`. Until then recall works, but MEMORY.md is not kept as an index.")
    return report


def disconnect(root: Path, host: str, dry_run: bool) -> ConnectReport:
    with readable_errors(), lock_on_connections(root, dry_run):
        report = Connections(root).disconnect(host, dry_run)
        if host in Connections(None).record:
            report.warnings.append("The hooks of `setup` still serve it. See `memidx eject` and `memidx setup --undo`.")
    return report


def mend_after_move_or_copy(root: Path) -> list[ConnectReport]:
    """Connect again wherever a project's hooks name a folder that is gone, or the original of which this is a copy."""
    record = whereabouts.record_of(str(root))
    reports = []
    for project in dict.fromkeys([str(root), *(record.projects if record else ())]):
        for host, row in ROWS.items():
            settings_text = places.start_of(os.path.join(project, row.project_hooks))
            named = resolving.paths_named_in(settings_text) - {str(root)}
            meant = {resolving.named_memory(path, project) for path in named}
            if any(path == str(root) or not os.path.isdir(path or "") for path in meant):
                reports.append(connect(root, host, project, for_user=False, dry_run=False))
    return reports
