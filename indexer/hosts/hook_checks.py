"""The checks that `doctor` makes on the way from a memory to each host's prompt."""

import os
from collections.abc import Iterator
from pathlib import Path

from indexer import clock, places, resolving, whereabouts
from indexer.adapters.table import all_hosts, host_named
from indexer.adoption import hidden_memory
from indexer.errors import MemidxError
from indexer.health.checks import FAULT, NOTE, OK, Check
from indexer.host_rows import ROWS
from indexer.hosts.connecting import Connections
from indexer.hosts.last_seen import last_seen
from indexer.notes.claude_folders import is_claude_folder


def host_checks(root: Path, own: Connections, by_setup: Connections, folder: str | None) -> Iterator[Check]:
    seen_at = {host: last_seen(root, host) for host in ROWS}
    first_project = Path(next(iter(_projects_of(root)), root))
    with_plugin = [host.name for host in all_hosts() if host.has_plugin(first_project)]
    is_connected = bool(own.record or by_setup.record or with_plugin)
    # With no host on the machine, as in a CI job, there is no prompt to reach.
    severity = FAULT if is_connected or any(host.settings_folder().is_dir() for host in all_hosts()) else NOTE
    if not whereabouts.is_adopted(str(root)):
        yield Check("hooks", severity, "This folder has not been adopted, so hooks skip it.", "Run `memidx init`.")
    elif folder and resolving.adopted_memory(folder) != str(root) and not places.is_within(folder, f"{root}/memory"):
        yield Check("hooks", severity, f"{folder} is a project of its own, and has no memory.", "Run `memidx init`.")
    if not is_connected:
        is_connected_by_hand = max(time or 0 for time in seen_at.values()) > max(own.changed_at, by_setup.changed_at)
        result = NOTE if is_connected_by_hand else severity
        yield Check("hooks", result, "No host is connected.", "Run `memidx setup`.")
    elif os.environ.get(places.HOOKS_SWITCH) == "off":
        yield Check("hooks", FAULT, f"{places.HOOKS_SWITCH}=off switches every hook off.", "Unset that variable.")
    yield from _project_checks(root, own)
    for host, time in seen_at.items():
        checks = [
            _connection_check(root, connections, host, project, time)
            for connections in (own, by_setup)
            for project in connections.projects(host)
        ]
        if host in with_plugin:
            checks.append(_plugin_check(host, first_project, time))
        yield from dict.fromkeys(checks)
        if checks:
            yield from (Check(host, NOTE, *remark) for remark in host_named(host).remarks())
        elif time:
            yield Check(
                host, NOTE, f"It is not connected, or was by hand. A hook was last seen at {clock.stamp(time)}."
            )


def _plugin_check(host: str, project: Path, seen_at: float | None) -> Check:
    if fault := host_named(host).plugin_fault(project):
        return Check(host, FAULT, *fault)
    if seen_at:
        return Check(host, OK, f"The plugin is enabled. A hook was last seen at {clock.stamp(seen_at)}.")
    return Check(host, NOTE, "The plugin is enabled but has never run here.", "Send a prompt.")


def _projects_of(root: Path) -> list[str]:
    record = whereabouts.record_of(str(root))
    return list(record.projects) if record else []


def _project_checks(root: Path, own: Connections) -> Iterator[Check]:
    """Whether an agent in each of the memory's projects is led to it."""
    connected = {str(project) for host in own.record for project in own.projects(host)}
    for other in () if is_claude_folder(root) else resolving.memories_behind(str(root), str(root)):
        yield Check("project", NOTE, hidden_memory(other, root))
    for project in _projects_of(root):
        if not os.path.isdir(project):
            yield Check("project", NOTE, f"{project} is gone.", "If it has moved, run `memidx doctor` there.")
        elif project not in connected and (first := resolving.adopted_memory(project)) not in (None, str(root)):
            detail = f"{project} has a memory of its own, {first}, so this one is not recalled there."
            yield Check("project", FAULT, detail, "Move these notes into that one.")
        elif is_claude_folder(root) and root.parent.name != places.claude_slug(project) and project not in connected:
            detail = f"Claude Code now writes the notes of {project} elsewhere, and those are not recalled."
            new_place = places.claude_memory_of(project)
            if os.path.isdir(new_place) and os.listdir(new_place):
                fix = f"Copy what is in {new_place} into {root}, joining the two MEMORY.md. Then put that in its place."
            else:
                fix = f"Rename {root} to {new_place}."
            yield Check("project", FAULT, detail, fix)


def _connection_check(
    root: Path, connections: Connections, host: str, project: Path | None, seen_at: float | None
) -> Check:
    if project and not project.is_dir():
        return Check(host, NOTE, f"It was connected in {project}, which is gone.", f"Run `memidx disconnect {host}`.")
    record = connections.record[host]
    again = (
        f"Run `memidx connect {host}{_arguments(root, host, project)}`." if connections.root else "Run `memidx setup`."
    )
    connection = connections.connection(host, project)
    setup = host_named(host).setup(connection)
    has_run = (seen_at or 0) > record.get("since", 0)
    try:
        projects = [project] if project else [*map(Path, _projects_of(root))] or [root]
        if setup.obstacle:
            raise MemidxError(setup.obstacle)
        fault = host_named(host).fault(connection, setup, record, projects)
        outdated = [] if fault else connections.outdated_files(connection, setup)
    except MemidxError as error:
        return Check(host, FAULT, str(error))
    if fault:
        return Check(host, FAULT, fault.detail, fault.fix or again)
    if outdated:
        state = "works" if has_run else "is installed"
        names = ", ".join(dict.fromkeys(path.name for path in outdated))
        return Check(host, NOTE, f"Its hook {state}, but these are out of date: {names}.", again)
    if has_run:
        return Check(host, OK, f"Its hook was last seen at {clock.stamp(seen_at)}.")
    return Check(host, NOTE, "Its hook is installed but has never run here.", setup.steps[-1])


def _arguments(root: Path, host: str, project: Path | None) -> str:
    if not ROWS[host].has_projects or project == root:
        return ""
    return f" --project {project}" if project else " --user"
