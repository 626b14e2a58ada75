"""The `doctor` command: checks the chain from the notes to the prompt, and names the fix for each fault."""

import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from indexer import clock, places, whereabouts
from indexer.adapters.table import all_hosts
from indexer.config.personal import personal_root
from indexer.errors import MemidxError, readable_errors
from indexer.health.checks import FAULT, NOTE, OK, Check, check_memory
from indexer.host_rows import ROWS
from indexer.hosts.connecting import Connections
from indexer.hosts.hook_checks import host_checks
from indexer.hosts.last_seen import last_seen
from indexer.hosts.server import ask
from indexer.notes.layout import INDEX_FILE, load_layout
from indexer.storage.locks import is_locked
from indexer.text.encoding import decode
from indexer.version import __version__
from indexer.workspace import Workspace, open_workspace_of

_RECENT = 7 * 86400  # Seconds.
_CAUSES_SHOWN = 3


def diagnose(workspace: Workspace, folder: str | None = None) -> list[Check]:
    """All checks on a workspace. With a `folder`, also that an agent which works there gets this memory."""
    try:
        with open_workspace_of(workspace).call() as call:
            checks = check_memory(call)
            index = decode(call.files().writer.read(INDEX_FILE) or b"").text
        with readable_errors():
            own, by_setup = Connections(workspace.path), Connections(None)
            checks += _size_checks(index, [*own.record, *by_setup.record])
            checks.append(_watcher_check(workspace.path))
            checks += host_checks(workspace.path, own, by_setup, folder)
            checks += _personal_checks(workspace.path)
            checks += _log_checks(workspace.path)
    except MemidxError as error:
        return [Check("workspace", FAULT, str(error))]
    return checks


def _size_checks(index: str, connected: list[str]) -> Iterator[Check]:
    cutting = [host for host in all_hosts() if host.index_cap and not host.index_fits(index)]
    if not cutting:
        yield Check("size", OK, "MEMORY.md is within every host's cap.")
    for host in cutting:
        may_be_in_use = host.name in connected or not connected
        detail = f"MEMORY.md is over the {host.index_cap} that {host.title} takes, and gets cut there."
        fix = "Run `memidx sync`; if it stays, lower index_chars."
        yield Check("size", FAULT if may_be_in_use else NOTE, detail, fix)


def _watcher_check(root: Path) -> Check:
    if not is_locked(Path(places.state_of(str(root)), places.WATCHER_LOCK)):
        return Check(
            "watcher", NOTE, "None is running, so hooks are slower.", "A hook starts one, or run `memidx watch`."
        )
    if not hasattr(socket, "AF_UNIX"):
        return Check("watcher", NOTE, "It is running. This system has no Unix sockets, so hooks answer by themselves.")
    version = ask(root, "ping")
    if version == __version__:
        return Check("watcher", OK, "It is running and answers.")
    if version is None:
        return Check(
            "watcher", FAULT, "It is running but does not answer.", "Unless it has just started: `memidx watch --stop`."
        )
    return Check(
        "watcher", NOTE, f"It is of version {version}, and this is {__version__}.", "Run `memidx watch --stop`."
    )


def _personal_checks(root: Path) -> Iterator[Check]:
    try:
        personal = personal_root()
        if personal is None or personal == root:
            return
        if not (personal.is_dir() and whereabouts.is_adopted(str(personal))):
            fix = (
                "Run `memidx -w DIR init --personal` with the folder that it is in now, or take it out of your config."
            )
            yield Check("personal", FAULT, f"{personal} is gone or not adopted, so it is recalled nowhere.", fix)
            return
        load_layout(personal)
    except MemidxError as error:
        yield Check("personal", FAULT, f"The personal memory is not recalled. {error}")
    else:
        yield Check("personal", OK, f"{personal} is recalled beside this memory.")


def _log_checks(root: Path) -> Iterator[Check]:
    seen_at = {host: last_seen(root, host) for host in ROWS}
    for folder in (places.state_of(str(root)), places.state_home()):
        yield from _hook_log_checks(Path(folder, places.HOOK_LOG), seen_at, is_own=folder != places.state_home())


def _hook_log_checks(path: Path, seen_at: dict[str, float | None], is_own: bool) -> Iterator[Check]:
    """A check for each of the latest failures in a hook log.

    One in the workspace's own log is a fault until that host's hook has worked again. One in the shared log is only a
    note, as it may be about another folder.
    """
    failed_at: dict[tuple[str, str], float] = {}
    with suppress(OSError):
        for line in path.read_text("utf-8", "replace").splitlines():
            with suppress(ValueError):
                seconds, host, cause = line.split("\t")
                failed_at[host, cause] = float(seconds)
    for (host, cause), time in sorted(failed_at.items(), key=lambda pair: -pair[1])[:_CAUSES_SHOWN]:
        if time > clock.now() - _RECENT:
            is_fault = is_own and time > (seen_at.get(host) or 0)
            yield Check("hook log", FAULT if is_fault else NOTE, f"{clock.stamp(time)} {host}: {cause}")
