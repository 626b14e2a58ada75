"""Checks the chain from the notes to the prompt, and names the fix for each fault."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from indexer import clock, places
from indexer.errors import MemidxError, readable_errors
from indexer.health.checks import FAULT, NOTE, OK, Check, check_memory
from indexer.hosts.connecting import Connections
from indexer.hosts.contracts import HOSTS
from indexer.hosts.last_seen import last_seen
from indexer.hosts.server import ask
from indexer.hosts.setups import openclaw_has_consent
from indexer.notes.layout import INDEX_FILE
from indexer.storage.locks import is_locked
from indexer.text.encoding import decode
from indexer.version import __version__
from indexer.workspace import Workspace, open_workspace_of

_RECENT = 7 * 86400
_CAUSES_SHOWN = 3


def diagnose(workspace: Workspace) -> list[Check]:
    try:
        with open_workspace_of(workspace).call() as call:
            checks = check_memory(call)
            index = decode(call.files().writer.read(INDEX_FILE) or b"").text
        with readable_errors():
            connections = Connections(workspace.path)
            checks += [*_caps(index, connections), _watcher(workspace.path), *_hooks(workspace, connections)]
    except MemidxError as error:
        return [Check("workspace", FAULT, str(error))]
    return checks


def _caps(index: str, connections: Connections) -> Iterator[Check]:
    cutting = [name for name, host in HOSTS.items() if not host.index_fits(index)]
    if not cutting:
        yield Check("size", OK, "MEMORY.md is within every host's cap.")
    for name in cutting:
        matters = name in connections.record or not connections.record
        detail = f"MEMORY.md is over the {HOSTS[name].index_cap} that {HOSTS[name].title} takes, and gets cut there."
        yield Check("size", FAULT if matters else NOTE, detail, "Run `memidx sync`; if it stays, lower index_chars.")


def _watcher(root: Path) -> Check:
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


def _hooks(workspace: Workspace, connections: Connections) -> Iterator[Check]:
    seen = {name: last_seen(workspace.path, name) for name in HOSTS}
    if not connections.record:
        yield Check("hooks", NOTE, "No host is connected.", f"Run `memidx connect {'|'.join(HOSTS)}`.")
    for name, last in seen.items():
        is_heard = (last or 0) > connections.record.get(name, {}).get("since", 0)
        if name in connections.record and not all(map(connections.is_in_place, connections.setups(name))):
            yield Check(
                name, FAULT, "Its settings lack our hook, or name another install.", f"Run `memidx connect {name}`."
            )
        elif name == "openclaw" and name in connections.record and not openclaw_has_consent():
            yield Check(name, FAULT, "The plugin may not see conversations.", connections.setups(name)[0].steps[0])
        elif name == "codex" and name in connections.record and not is_heard and not _codex_trusts_any_hook():
            yield Check(name, FAULT, "Codex trusts no hook, and skips ours.", connections.setups(name)[0].steps[0])
        elif is_heard and name in connections.record:
            yield Check(name, OK, f"Its hook was last seen at {clock.stamp(last)}.")
        elif last and name not in connections.record:
            yield Check(
                name, NOTE, f"It is not connected, or was by hand. A hook was last seen at {clock.stamp(last)}."
            )
        elif name in connections.record:
            yield Check(name, NOTE, "Its hook is installed but has never run.", connections.setups(name)[0].steps[-1])
    for folder in (places.state_of(str(workspace.path)), places.state_home()):
        yield from _logged(Path(folder, places.HOOK_LOG), seen, is_own=folder != places.state_home())


def _codex_trusts_any_hook() -> bool:
    with suppress(OSError, ValueError, AttributeError):
        config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
        return bool(tomllib.loads(config.read_text("utf-8")).get("hooks", {}).get("state"))
    return False


def _logged(path: Path, seen: dict[str, float | None], is_own: bool) -> Iterator[Check]:
    """A cause is a fault until that host's hook has worked again. The shared log may be about another folder."""
    latest: dict[tuple[str, str], float] = {}
    with suppress(OSError):
        for line in path.read_text("utf-8", "replace").splitlines():
            with suppress(ValueError):
                time, host, cause = line.split("\t")
                latest[host, cause] = float(time)
    for (host, cause), time_seen in sorted(latest.items(), key=lambda pair: -pair[1])[:_CAUSES_SHOWN]:
        if time_seen > clock.now() - _RECENT:
            stands = is_own and time_seen > (seen.get(host) or 0)
            yield Check("hook log", FAULT if stands else NOTE, f"{clock.stamp(time_seen)} {host}: {cause}")
