"""The `doctor` command: checks the chain from the notes to the prompt, and names the fix for each fault."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from indexer import clock, places
from indexer.errors import MemidxError, readable_errors
from indexer.health.checks import FAULT, NOTE, OK, Check, check_memory
from indexer.hosts import openclaw_privacy
from indexer.hosts.connecting import Connections
from indexer.hosts.host_table import HOSTS
from indexer.hosts.last_seen import last_seen
from indexer.hosts.server import ask
from indexer.hosts.setups import SKILL_FILE, openclaw_has_consent
from indexer.notes.host_loading import CODEX, OPENCLAW
from indexer.notes.layout import INDEX_FILE
from indexer.storage.locks import is_locked
from indexer.text.encoding import decode
from indexer.version import __version__
from indexer.workspace import Workspace, open_workspace_of

_RECENT = 7 * 86400  # Seconds.
_CAUSES_SHOWN = 3


def diagnose(workspace: Workspace) -> list[Check]:
    try:
        with open_workspace_of(workspace).call() as call:
            checks = check_memory(call)
            index = decode(call.files().writer.read(INDEX_FILE) or b"").text
        with readable_errors():
            connections = Connections(workspace.path)
            checks += _size_checks(index, connections)
            checks.append(_watcher_check(workspace.path))
            checks += _hook_checks(workspace.path, connections)
    except MemidxError as error:
        return [Check("workspace", FAULT, str(error))]
    return checks


def _size_checks(index: str, connections: Connections) -> Iterator[Check]:
    cutting = [name for name, host in HOSTS.items() if not host.index_fits(index)]
    if not cutting:
        yield Check("size", OK, "MEMORY.md is within every host's cap.")
    for name in cutting:
        may_be_in_use = name in connections.record or not connections.record
        detail = f"MEMORY.md is over the {HOSTS[name].index_cap} that {HOSTS[name].title} takes, and gets cut there."
        fix = "Run `memidx sync`; if it stays, lower index_chars."
        yield Check("size", FAULT if may_be_in_use else NOTE, detail, fix)


def _watcher_check(root: Path) -> Check:
    if not is_locked(Path(places.state_of(str(root)), places.WATCHER_LOCK)):
        return Check(
            "watcher", NOTE, "None is running, so hooks are slower.", "A hook starts one, or run `memidx watch`."
        )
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


def _hook_checks(root: Path, connections: Connections) -> Iterator[Check]:
    seen_at = {host: last_seen(root, host) for host in HOSTS}
    if not connections.record:
        yield Check("hooks", NOTE, "No host is connected.", f"Run `memidx connect {'|'.join(HOSTS)}`.")
    for host, time in seen_at.items():
        if host in connections.record:
            yield _connected_host_check(connections, host, time)
            if host == OPENCLAW:
                yield from _openclaw_privacy_checks()
        elif time:
            detail = f"It is not connected, or was by hand. A hook was last seen at {clock.stamp(time)}."
            yield Check(host, NOTE, detail)
    for folder in (places.state_of(str(root)), places.state_home()):
        yield from _hook_log_checks(Path(folder, places.HOOK_LOG), seen_at, is_own=folder != places.state_home())


def _connected_host_check(connections: Connections, host: str, seen_at: float | None) -> Check:
    has_run = (seen_at or 0) > connections.record[host].get("since", 0)
    setups = connections.setups(host)
    outdated = [path for setup in setups for path in connections.outdated_files(setup)]
    if any(path.name != SKILL_FILE for path in outdated):
        detail = "Its settings lack our hook, or name another install."
        return Check(host, FAULT, detail, f"Run `memidx connect {host}`.")
    if host == OPENCLAW and not openclaw_has_consent():
        return Check(host, FAULT, "The plugin may not see conversations.", setups[0].steps[0])
    if has_run and outdated:
        return Check(host, NOTE, "Its hook works, but its skills are out of date.", f"Run `memidx connect {host}`.")
    if has_run:
        return Check(host, OK, f"Its hook was last seen at {clock.stamp(seen_at)}.")
    if host == CODEX and not _codex_trusts_any_hook():
        return Check(host, FAULT, "Codex trusts no hook, and skips ours.", setups[0].steps[0])
    return Check(host, NOTE, "Its hook is installed but has never run.", setups[0].steps[-1])


def _openclaw_privacy_checks() -> Iterator[Check]:
    settings = openclaw_privacy.settings_on_disk()
    if openclaw_privacy.routes_rooms_into_main(settings):
        detail = "Rooms share the main session, so a chat there gets no recall unless it is known to be a direct one."
        yield Check(OPENCLAW, NOTE, detail, "Give direct chats their own sessions, with session.dmScope.")
    if settings.get("channels") and not openclaw_privacy.named_owners(settings):
        detail = "No owner is named, so a channel's messages are remembered only if one person alone may write there."
        yield Check(OPENCLAW, NOTE, detail, "Set commands.ownerAllowFrom in openclaw.json.")


def _codex_trusts_any_hook() -> bool:
    with suppress(OSError, ValueError, AttributeError):
        config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
        return bool(tomllib.loads(config.read_text("utf-8")).get("hooks", {}).get("state"))
    return False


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
