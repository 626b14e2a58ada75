"""`setup`: adopts the memory that the hosts already have, and gives each host one set of hooks for every project."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from indexer import places, relocation, resolving, whereabouts
from indexer.adapters.host import Host
from indexer.adapters.table import all_hosts, host_named
from indexer.adoption import record_adoption
from indexer.errors import MemidxError, readable_errors
from indexer.hosts import connecting
from indexer.hosts.connecting import Connections, ConnectReport, lock_on_connections
from indexer.hosts.server import stop_watcher
from indexer.notes.layout import load_layout
from indexer.storage import own_files
from indexer.sync.guess_language import with_language
from indexer.sync.move_plan import Move
from indexer.workspace import Workspace

ADOPT, ADOPTED_ALREADY, SKIP, EJECT, FAILED = "adopt", "adopted already", "skip", "eject", "failed"


@dataclass
class MemoryStep:
    """What is done with one memory, or would be."""

    path: str
    host: str
    project: str | None
    action: str
    reason: str = ""  # Why it is skipped, or has failed.
    moves: list[Move] = field(default_factory=list)


@dataclass
class SetupReport:
    dry_run: bool
    hosts: list[ConnectReport] = field(default_factory=list)
    memories: list[MemoryStep] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # One host or memory that fails does not hold up the others.

    @property
    def has_changes(self) -> bool:
        return any(host.changed for host in self.hosts) or any(one.action in (ADOPT, EJECT) for one in self.memories)


class _Done:
    """What `setup` has done beyond the hosts' own settings, so that it can take just that back."""

    def __init__(self) -> None:
        self._path = Path(places.state_home(), places.SETUP, "adopted.json")
        record: dict[str, Any] = own_files.load_record(self._path, dict, lambda _: None)
        self.adopted: dict[str, str] = record.get("adopted", {})  # The host of each memory.
        self.given_back: list[str] = record.get("given_back", [])
        self.connected: list[str] = record.get("connected", [])  # Those that `connect` had adopted before.
        self.agents: dict[str, str] = record.get("agents", {})  # For a host without projects, the memory that it got.

    def save(self) -> None:
        record = {name: value for name, value in vars(self).items() if name != "_path"}
        own_files.save_record(self._path, record, durable=True)


def set_up(dry_run: bool) -> SetupReport:
    hosts = [host for host in all_hosts() if host.is_installed()]
    if not hosts:
        titles = ", ".join(host.title for host in all_hosts())
        raise MemidxError(f"None of these is installed: {titles}. Start yours once, and run this again.")
    report = SetupReport(dry_run)
    with readable_errors(), lock_on_connections(None, dry_run):
        done = _Done()
        report.memories = list(_memories_of(hosts, done))
        for memory in report.memories:
            if memory.action == ADOPT:
                _adopt(memory, report, done)
        for host in hosts:
            try:
                _connect(host, report, done)
            except MemidxError as error:
                report.errors.append(f"{host.title} was not connected. {error}")
        report.warnings += _recalled_everywhere()
        here = places.nearest_workspace(os.getcwd())
        if here and not (resolving.adopted_memory(os.getcwd()) or any(here == one.path for one in report.memories)):
            report.warnings.append(f"{here} has notes, which are not recalled until you run `memidx init` there.")
    return report


def _memories_of(hosts: list[Host], done: _Done) -> Iterator[MemoryStep]:
    """The memory that the hosts have made for this user. What lies in a project may be a stranger's, so it is not."""
    taken: dict[Path, str] = {}  # By project, the memory that is about to be its own.
    found = [(host, memory) for host in hosts for memory in host.own_memories()]
    for host, (folder, project) in found:
        root = relocation.settled(os.path.realpath(folder))
        step = MemoryStep(root, host.name, str(project) if project else None, ADOPT)
        adoption = whereabouts.adoption_of(root)
        in_use = resolving.adopted_memory(str(project)) if project else None
        if adoption == places.BY_INIT:
            step.action = ADOPTED_ALREADY
        elif adoption == places.LEFT and root not in done.given_back:
            step.action, step.reason = SKIP, "You have ejected it. `memidx init` there adopts it again."
        elif in_use and in_use != root and project and places.is_within(in_use, str(project)):
            step.action, step.reason = SKIP, f"The project has a memory of its own, in {in_use}."
        elif project in taken:
            step.action, step.reason = SKIP, f"The project's memory is {taken[project]}."
        if project and step.action != SKIP:
            taken[project] = root
        yield step


def _adopt(memory: MemoryStep, report: SetupReport, done: _Done) -> None:
    if not report.dry_run:
        done.adopted[memory.path] = memory.host
        if whereabouts.adoption_of(memory.path) == places.BY_CONNECT:
            done.connected.append(memory.path)
        done.given_back = [root for root in done.given_back if root != memory.path]
        done.save()  # First, so that the way back knows of an adoption that is cut short.
    try:
        workspace = Workspace.init(memory.path, dry_run=report.dry_run)
    except MemidxError as error:
        memory.action, memory.reason = FAILED, str(error)
        report.errors.append(f"{memory.path} was not adopted. {error}")
        return
    if memory.project and not report.dry_run:
        relocation.take_note(memory.path, serves=memory.project)
    assert workspace.init_report
    memory.moves = workspace.init_report.moves
    report.warnings += [f"{memory.path}: {warning}" for warning in workspace.warnings]


def _connect(host: Host, report: SetupReport, done: _Done) -> None:
    if host.has_plugin(None) and not host.plugin_fault(None):
        report.hosts.append(Connections(None).disconnect(host.name, report.dry_run))
        report.hosts[-1].steps.append(f"Start a new {host.title} session. Its plugin brings the hooks and tools.")
        return
    usable = [memory for memory in report.memories if memory.action in (ADOPT, ADOPTED_ALREADY)]
    if host.has_projects:
        languages = Counter(with_language(load_layout(Path(memory.path))).settings.language for memory in usable)
        language = max(languages, key=languages.__getitem__, default="en")
        report.hosts.append(Connections(None, language).connect(host.name, None, report.dry_run))
        return
    root = next((Path(memory.path) for memory in usable if memory.host == host.name), None)
    if root is None:
        report.warnings.append(f"{host.title} was not connected, as it has no workspace that can be adopted.")
        return
    with lock_on_connections(root, report.dry_run):
        connections = Connections(root)
        if not report.dry_run and host.name not in connections.record:
            done.agents[host.name] = str(root)
            done.save()
        report.hosts.append(connections.connect(host.name, None, report.dry_run))


def _recalled_everywhere() -> Iterator[str]:
    for host in filter(lambda host: host.has_projects, all_hosts()):
        file = connecting.users_hooks_file(host.name)
        for root in sorted(resolving.paths_named_in(places.start_of(str(file), 1 << 20))):
            yield (
                f"{root} was connected with --user, so every project gets its notes. To end that: "
                f"memidx -w {root} disconnect {host.name}"
            )


def take_back(dry_run: bool) -> SetupReport:
    """Remove the hooks, and leave each memory that `setup` adopted. What was written there since stays."""
    report = SetupReport(dry_run)
    with readable_errors(), lock_on_connections(None, dry_run):
        done = _Done()
        try:
            report.hosts = [Connections(None).disconnect(host, dry_run) for host in Connections(None).record]
            for host, path in list(done.agents.items()):
                report.hosts.append(connecting.disconnect(_now_at(path), host, dry_run))
                del done.agents[host]
        except MemidxError as error:
            report.errors.append(str(error))
        for path, host in list(done.adopted.items()):
            root = _now_at(path)
            if root.is_dir() and whereabouts.adoption_of(str(root)) == places.BY_INIT:
                project = next((one.project for one in host_named(host).own_memories() if one.folder == root), None)
                report.memories.append(MemoryStep(str(root), host, str(project) if project else None, EJECT))
                if dry_run or not _eject(report.memories[-1], report):
                    continue
                done.given_back.append(str(root))
                if path in done.connected:
                    done.connected.remove(path)
                    record_adoption(root, places.BY_CONNECT)
            del done.adopted[path]
        if not dry_run:
            done.save()
    return report


def _now_at(path: str) -> Path:
    return Path(path if os.path.isdir(path) else resolving.moved_to(path) or path)


def _eject(memory: MemoryStep, report: SetupReport) -> bool:
    try:
        stop_watcher(Path(memory.path))
        report.warnings += [f"{memory.path}: {warning}" for warning in Workspace(memory.path).eject().warnings]
    except MemidxError as error:
        memory.action, memory.reason = FAILED, str(error)
        report.errors.append(f"{memory.path} was not left. {error}")
        return False
    return True
