"""`connect` and `disconnect`: merges a host's setup into its files, and takes exactly that out again."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from indexer import clock
from indexer.adoption import adoption_of, record_adoption, require_not_left
from indexer.config import settings
from indexer.config.folders import make_private, state_folder
from indexer.errors import MemidxError, readable_errors
from indexer.hosts import json_edit, toml_edit
from indexer.hosts.setups import JsonValue, Setup, openclaw_config, project_for, setup_for
from indexer.notes.layout import confined, load_layout
from indexer.places import BY_CONNECT
from indexer.storage import own_files
from indexer.storage.git import Git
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
    """What was done for each host: the projects, and each file as it was found and as it was left."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.warnings: list[str] = []
        self._folder = state_folder(root) / "hosts"
        self.record: dict[str, Any] = own_files.load_record(self._folder / "connected.json", dict, self.warnings.append)
        self._history = History(self._folder, self.warnings.append)
        self._writer = Writer(lambda path: Path(os.path.realpath(path)), self._history)

    def setups(self, host: str) -> list[Setup]:
        language = load_layout(self.root).settings.language
        projects = self.record.get(host, {}).get("projects", [])
        return [setup_for(host, self.root, Path(project) if project else None, language) for project in projects]

    def outdated_files(self, setup: Setup) -> list[Path]:
        """The files that `connect` would change."""
        return [path for path, what in setup.files.items() if self._added(path, what) != self._writer.read(str(path))]

    def connect(self, host: str, project: Path | None, dry_run: bool) -> ConnectReport:
        setup = setup_for(host, self.root, project, load_layout(self.root).settings.language)
        for file in setup.files:
            if project and file.is_relative_to(project):
                confined(project, file.relative_to(project).as_posix())
        # Every file is worked out before the first is written, so that a refusal leaves nothing behind.
        planned = {
            str(path): (self._writer.read(str(path)), self._added(path, what)) for path, what in setup.files.items()
        }
        changed = [path for path, (before, after) in planned.items() if before != after]
        if not dry_run:
            self._writer.displaced.tidy()
            own = self.record.setdefault(host, {"projects": [], "files": {}, "folders": [], "since": clock.now()})
            own["projects"] = list(dict.fromkeys([*own["projects"], project and str(project)]))
            for path in changed:
                before, after = planned[path]
                # Going back to the first bytes is right only while nobody else has changed the file.
                known = own["files"].get(path)
                untouched = known is None or known["after"] == own_files.digest(before or b"")
                own["files"][path] = {
                    "before": known["before"] if known else self._history.keep(before),
                    "after": own_files.digest(after or b"") if untouched else None,
                }
                own["folders"] += [str(folder) for folder in Path(path).parents if not folder.exists()]
            self._save()
            for path in changed:
                self._writer.write(path, *planned[path], mode=0o644)
            if not adoption_of(self.root):
                record_adoption(self.root, BY_CONNECT)
        return ConnectReport(host, dry_run, changed, setup.steps, self.warnings)

    def disconnect(self, host: str, dry_run: bool) -> ConnectReport:
        own = self.record.get(host, {"files": {}, "folders": []})
        wanted = {str(path): what for setup in self.setups(host) for path, what in setup.files.items()}
        planned = {}
        for path, known in own["files"].items():
            now, original = self._writer.read(path), self._history.fetch(known["before"])
            untouched = now is not None and known["after"] == own_files.digest(now)
            planned[path] = now, original if untouched else self._removed(Path(path), wanted.get(path), now, original)
        changed = [path for path, (before, after) in planned.items() if before != after]
        if not dry_run and host in self.record:
            self._writer.displaced.tidy()
            for path in changed:
                self._writer.write(path, *planned[path])
            for folder in sorted(set(own["folders"]), key=len, reverse=True):
                with suppress(OSError):  # Only if it is empty.
                    os.rmdir(folder)
            del self.record[host]
            self._save()
        return ConnectReport(host, dry_run, changed, warnings=self.warnings)

    def _save(self) -> None:
        own_files.save_record(make_private(self._folder) / "connected.json", self.record, durable=True)

    def _added(self, path: Path, what: list[JsonValue] | str) -> bytes | None:
        data = self._writer.read(str(path))
        decoded = decode(data or b"")
        if decoded.doubt:
            raise MemidxError(f"{path}: {decoded.doubt}, so it was left alone. Save it as UTF-8.")
        try:
            if isinstance(what, list):
                if path != openclaw_config() and decoded.text.strip():
                    json.loads(decoded.text)  # Only OpenClaw allows comments. The others ignore such a file, unasked.
                return decoded.encode(self._with_values(path, decoded.text if decoded.text.strip() else "{}\n", what))
            if path.suffix == ".toml":
                return decoded.encode(self._with_server(path, decoded.text, what))
        except (ValueError, RecursionError) as error:
            raise MemidxError(f"{path}: {error}, so nothing was changed. Mend it and try again.") from None
        known = next((own["files"][str(path)] for own in self.record.values() if str(path) in own["files"]), None)
        if (
            data is None
            or (known and known["after"] == own_files.digest(data))
            or path.is_relative_to(self._folder.parent)
        ):
            return what.encode()
        return data  # The user's own, or ours with their edits.

    def _with_values(self, path: Path, text: str, values: list[JsonValue]) -> str:
        for wanted in values:
            present = json_edit.value_at(text, wanted.place)
            if wanted.in_list and isinstance(present, list) and any(map(wanted.rules_out, present)):
                raise MemidxError(f"{path}: has the memidx plugin of another workspace. Disconnect that one first.")
            if wanted.in_list and isinstance(present, list) and any(map(wanted.serves, present)):
                continue
            if wanted.in_list:
                if (wanted.only_if_present and not present) or (isinstance(present, list) and wanted.value in present):
                    continue
            elif present is not None and not wanted.is_ours(present):
                self.warnings.append(f"{path}: has another {'.'.join(wanted.place)}, which was left as it is.")
                continue
            elif present is wanted.value or (
                isinstance(present, dict) and all(present.get(key) == value for key, value in wanted.value.items())
            ):
                continue
            text = json_edit.remove(text, wanted.place, wanted.is_ours, wanted.in_list)
            text = json_edit.add(text, wanted.place, wanted.value, wanted.in_list)
        return text

    def _with_server(self, path: Path, text: str, table: str) -> str:
        added = toml_edit.with_server(text, table)
        if added is None:
            self.warnings.append(f"{path}: has another mcp_servers.memidx, which was left as it is.")
            return text
        return added

    def _removed(
        self, path: Path, what: list[JsonValue] | str | None, now: bytes | None, original: bytes | None
    ) -> bytes | None:
        """A file without our part, where it has been edited since `connect` and cannot just be put back."""
        decoded, before = decode(now or b""), decode(original or b"").text
        text = decoded.text
        if now is None:
            return None
        try:
            if isinstance(what, list) and not decoded.doubt:
                text = _without_values(text, what, before if before.strip() else "{}")
            elif path.suffix == ".toml" and not decoded.doubt:
                text = toml_edit.without_server(text)
            else:
                self.warnings.append(f"{path}: has been edited, so it stays. Delete it, or its memidx part, by hand.")
                return now
        except (ValueError, RecursionError) as error:
            raise MemidxError(f"{path}: {error}, so nothing was changed. Mend it and try again.") from None
        if isinstance(what, list) and any(_is_still_served(text, value) for value in what):
            self.warnings.append(f"{path}: our hook shares a group with one of yours, so it stays. Remove it by hand.")
        return None if original is None and "".join(text.split()) in ("", "{}") else decoded.encode(text)


def _is_still_served(text: str, ours: JsonValue) -> bool:
    present = json_edit.value_at(text, ours.place)
    return isinstance(present, list) and any(map(ours.serves, present))


def _without_values(text: str, values: list[JsonValue], original: str) -> str:
    for ours in values:
        had = json_edit.value_at(original, ours.place)
        was_there = bool(had) and (not ours.in_list or ours.value in had)
        if not was_there:
            text = json_edit.remove(text, ours.place, ours.is_ours, ours.in_list)
        for place in (ours.place[:depth] for depth in range(len(ours.place), 0, -1)):
            if json_edit.value_at(original, place) is None:
                text = json_edit.remove(text, place, lambda value: value in ([], {}), from_list=False)
    return text


def connect(root: Path, host: str, project: str | None, for_user: bool, dry_run: bool) -> ConnectReport:
    require_not_left(root)
    with readable_errors():
        folder = None
        if not for_user and host != "openclaw":
            folder = Path(os.path.realpath(project)) if project else project_for(host, root)
        if dry_run:
            report = Connections(root).connect(host, folder, dry_run)
        else:
            with locked(state_folder(root) / "hosts.lock", 10, "connecting a host"):
                report = Connections(root).connect(host, folder, dry_run)
    if folder and Git(folder).folder and report.changed:
        report.steps.append("These files hold this machine's paths. Keep them out of a shared repository.")
    if not (root / settings.FILE_NAME).exists():
        report.steps.insert(0, "Run `memidx init`. Until then recall works, but MEMORY.md is not kept as an index.")
    return report


def disconnect(root: Path, host: str, dry_run: bool) -> ConnectReport:
    with readable_errors(), locked(state_folder(root) / "hosts.lock", 10, "connecting a host"):
        return Connections(root).disconnect(host, dry_run)
