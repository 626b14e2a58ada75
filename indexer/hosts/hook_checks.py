"""The checks that `doctor` makes on the way from a memory to each host's prompt."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from indexer import clock, places, resolving, whereabouts
from indexer.adoption import hidden_memory
from indexer.errors import MemidxError
from indexer.health.checks import FAULT, NOTE, OK, Check
from indexer.hosts import codex_trust, openclaw_settings
from indexer.hosts.command_lines import Found, hook_in
from indexer.hosts.connecting import Connections
from indexer.hosts.host_table import HOSTS
from indexer.hosts.installed import has_settings_folder
from indexer.hosts.last_seen import last_seen
from indexer.hosts.setups import EVENTS, Connection, Setup, handlers_in, setup_for
from indexer.notes.claude_folders import is_claude_folder
from indexer.notes.host_loading import CLAUDE_CODE, CODEX, OPENCLAW, claude_settings
from indexer.reading import read_optional
from indexer.transcripts import openclaw_privacy
from indexer.transcripts.tool_calls import record_in


def host_checks(root: Path, own: Connections, by_setup: Connections, folder: str | None) -> Iterator[Check]:
    seen_at = {host: last_seen(root, host) for host in HOSTS}
    is_connected = bool(own.record or by_setup.record)
    # With no host on the machine, as in a CI job, there is no prompt to reach.
    severity = FAULT if is_connected or any(map(has_settings_folder, HOSTS)) else NOTE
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
        yield from dict.fromkeys(checks)
        if checks and host == OPENCLAW:
            yield from _openclaw_settings_checks()
        elif time and not checks:
            yield Check(
                host, NOTE, f"It is not connected, or was by hand. A hook was last seen at {clock.stamp(time)}."
            )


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
    setup = setup_for(host, connection)
    has_run = (seen_at or 0) > record.get("since", 0)
    try:
        if host == OPENCLAW:
            fault = _openclaw_fault(setup, again)
        else:
            fault = _command_hook_fault(root, host, connection, setup, record.get("voided", []), again)
        outdated = [] if fault else connections.outdated_files(connection, setup)
    except MemidxError as error:
        return Check(host, FAULT, str(error))
    if fault:
        return Check(host, FAULT, *fault)
    if outdated:
        state = "works" if has_run else "is installed"
        names = ", ".join(dict.fromkeys(path.name for path in outdated))
        return Check(host, NOTE, f"Its hook {state}, but these are out of date: {names}.", again)
    if has_run:
        return Check(host, OK, f"Its hook was last seen at {clock.stamp(seen_at)}.")
    return Check(host, NOTE, "Its hook is installed but has never run here.", setup.steps[-1])


def _arguments(root: Path, host: str, project: Path | None) -> str:
    if host == OPENCLAW or project == root:
        return ""
    return f" --project {project}" if project else " --user"


def _json_in(path: Path) -> Any:
    try:
        return json.loads(read_optional(path) or b"{}")
    except (ValueError, RecursionError) as error:
        raise MemidxError(f"{path}: is not valid JSON ({error}), so the host ignores it. Mend it.") from None


def _cannot_start(program: str) -> bool:
    """Whether a program is gone, or the Python that its first line names. A command in settings is never run here."""
    path = shutil.which(program)
    first_line = places.start_of(path, 300).partition("\n")[0] if path else ""
    return path is None or (first_line.startswith("#!/") and not os.path.exists(first_line[2:].split()[0]))


def _our_hooks(host: str, connection: Connection, file: Path) -> dict[tuple[str, int, int], Found]:
    """Each of a connection's hooks in a file, by its event, its group and its place in that."""
    events, found = record_in(_json_in(file), "hooks"), {}
    for event, groups in events.items():
        for group_number, group in enumerate(groups if isinstance(groups, list) else ()):
            for number, handler in enumerate(handlers_in(group)):
                if (hook := hook_in(handler, host)) and connection.owns(hook):
                    found[event, group_number, number] = hook
    return found


def _command_hook_fault(
    root: Path, host: str, connection: Connection, setup: Setup, voided: list[str], again: str
) -> tuple[str, str] | None:
    """What keeps the hooks of Claude Code or Codex from running, and the fix."""
    hooks = _our_hooks(host, connection, setup.hooks_file)
    if missing := set(EVENTS) - {event for event, _, _ in hooks}:
        return f"{setup.hooks_file} lacks our hook for {', '.join(sorted(missing))}.", again
    for program in {hook.program for hook in hooks.values()}:
        if _cannot_start(program):
            return f"Its hook runs {program}, which cannot be started.", again if os.path.isabs(
                program
            ) else "Put it on PATH."
    if host == CLAUDE_CODE:
        for project in [connection.project] if connection.project else [*map(Path, _projects_of(root))] or [root]:
            settings = claude_settings(project)
            if settings.get("disableAllHooks") is True:
                return f"disableAllHooks is set for {project}.", "Take that out of Claude Code's settings."
            if record_in(settings, "env").get(places.HOOKS_SWITCH) == "off":
                return f"{places.HOOKS_SWITCH}=off is set for {project}.", "Take that out of Claude Code's settings."
    if host == CODEX:
        if codex_trust.has_hooks_switched_off():
            return "Codex has hooks switched off.", "Take features.hooks out of its config.toml."
        if not all(codex_trust.is_trusted(setup.hooks_file, *place, voided) for place in hooks):
            return "Codex does not trust our hooks as they now read, and skips them.", setup.steps[-1]
    return None


def _openclaw_fault(setup: Setup, again: str) -> tuple[str, str] | None:
    values = setup.files[setup.hooks_file]
    assert isinstance(values, list)
    paths = record_in(record_in(openclaw_settings.on_disk(), "plugins"), "load").get("paths")
    plugins = list(filter(values[0].is_ours, paths)) if isinstance(paths, list) else []
    command = _json_in(Path(plugins[0], "command.json")) if plugins else None
    if not (isinstance(command, list) and command and os.path.exists(Path(plugins[0], "index.js"))):
        return f"{setup.hooks_file} lacks our plugin, or the plugin is gone.", again
    if _cannot_start(str(command[0])):
        return f"Its plugin runs {command[0]}, which cannot be started.", again
    if setting := openclaw_settings.setting_against_us():
        return f"{setting} keeps the plugin's text from the prompt.", f"Change that in {setup.hooks_file}."
    if not openclaw_settings.has_consent():
        return "The plugin may not see conversations.", openclaw_settings.HOW_TO_CONSENT
    return None


def _openclaw_settings_checks() -> Iterator[Check]:
    if fix := openclaw_settings.how_to_allow_tools():
        yield Check(OPENCLAW, NOTE, "Its tool policy keeps our tools from the agent. Recall does not need them.", fix)
    settings = openclaw_settings.on_disk()
    if openclaw_privacy.routes_rooms_into_main(settings):
        detail = "Rooms share the main session, so a chat there gets no recall unless it is known to be a direct one."
        yield Check(OPENCLAW, NOTE, detail, "Give direct chats their own sessions, with session.dmScope.")
    if settings.get("channels") and not openclaw_privacy.named_owners(settings):
        detail = "No owner is named, so a channel's messages are remembered only if one person alone may write there."
        yield Check(OPENCLAW, NOTE, detail, "Set commands.ownerAllowFrom in openclaw.json.")
