"""Keeps a workspace's state with its folder: follows a move, and notes where things are for the next one.

State folders are named by their workspace's path, so following a move is renaming them.
"""

import os

from indexer import places, whereabouts, wire
from indexer.whereabouts import Whereabouts, Witnesses

_WAIT_FOR_WATCHER = 0.3


def settled(root: str) -> str:
    """The path by which a folder's state is found, after fetching that state from where the folder used to be.

    It is another path than `root` if the folder has two, as in another letter case on a disk that ignores case.
    """
    own = whereabouts.record_of(root)
    if own and own.root == root and own.witnesses.are_still_in(root):
        return root
    now = Witnesses.of_folder(root)
    for record in whereabouts.all_records():
        if not record.witnesses.are_the_same_files(now):
            continue
        try:
            if record.root == root or not record.witnesses.are_still_in(record.root):
                _move_state(record, root)
                break
            if os.path.samefile(record.root, root) and not os.path.isdir(places.state_of(root)):
                return record.root
        except OSError:  # Another process was quicker, or the state cannot be written to.
            break
    return root


def before_adoption(root: str) -> None:
    """What only the user's own `init` or `connect` may conclude, as the evidence is weaker."""
    if whereabouts.is_replaced(root) and whereabouts.adoption_in(places.state_of(root)) != places.LEFT:
        aside = _set_aside(root)
        # Hosts' settings name the path, and `disconnect` must still find them.
        _move_if_there(aside, places.state_of(root), places.CONNECTIONS)
    if whereabouts.adoption_of(root):
        return
    now = Witnesses.of_folder(root)
    for record in whereabouts.all_records():
        if record.witnesses.may_have_changed_disks(now) and not record.is_in_place():
            _move_state(record, root)
            return


def _move_state(record: Whereabouts, root: str) -> None:
    old, new = record.folder, places.state_of(root)
    if old != new:
        if not record.is_set_aside:
            _dismiss_watcher(record.root)
        there = whereabouts.record_of(root)
        if there and there.witnesses.text == record.witnesses.text:
            return  # Another process has just done it.
        if os.path.isdir(new) and os.path.isdir(old):
            _set_aside(root)
        _rename(os.path.basename(old), places.own_name(root))
    if record.root != root:
        record.moves.append((record.root, root))
        record.projects = {record.now_at(project, -1): then for project, then in record.projects.items()}
    record.folder, record.root = new, root
    _save(record)


def _set_aside(root: str) -> str:
    """Free a path's state folder, and return where it went. Its own workspace can still fetch it from there."""
    _dismiss_watcher(root)
    name = os.urandom(8).hex()
    _rename(places.own_name(root), name)
    return os.path.join(places.state_home(), name)


def _rename(old: str, new: str) -> None:
    states, caches = places.state_home(), places.cache_home()
    if os.path.isdir(os.path.join(caches, old)):
        if os.path.isdir(os.path.join(caches, new)):
            import shutil

            shutil.rmtree(os.path.join(caches, new))
        os.rename(os.path.join(caches, old), os.path.join(caches, new))
    os.rename(os.path.join(states, old), os.path.join(states, new))
    # OpenClaw loads the plugin from that very path.
    _move_if_there(os.path.join(states, new), os.path.join(states, old), places.OPENCLAW_PLUGIN)


def _move_if_there(source: str, target: str, name: str) -> None:
    if os.path.isdir(os.path.join(source, name)):
        os.makedirs(target, 0o700, exist_ok=True)
        os.rename(os.path.join(source, name), os.path.join(target, name))


def _dismiss_watcher(root: str) -> None:
    """End the watcher of a path that is no longer this workspace's. Without its lock, even a hung one must go."""
    wire.ask(root, "stop", b"", _WAIT_FOR_WATCHER)
    for name in (places.SOCKET, places.WATCHER_LOCK):
        try:  # noqa: SIM105 (contextlib is slow to import)
            os.unlink(os.path.join(places.state_of(root), name))
        except OSError:
            pass


def follow_project(record: Whereabouts, project: str) -> bool:
    """Whether a folder is one of a memory's projects under a new name. If so, the record is brought up to date."""
    for old, then in record.projects.items():
        if old not in (record.root, project) and then.are_still_in(project) and not then.are_still_in(old):
            record.projects = {project if path == old else path: seen for path, seen in record.projects.items()}
            record.moves.append((old, project))
            try:  # noqa: SIM105 (contextlib is slow to import)
                _save(record)
            except OSError:
                pass
            return True
    return False


def take_note(root: str, *, serves: str = "", no_longer_serves: str = "", is_adopting: bool = False) -> None:
    """Bring the record up to date, if the workspace has any state. A folder that replaced it does not get it."""
    if not (os.path.isdir(places.state_of(root)) and os.path.isdir(root)):
        return
    record = whereabouts.record_of(root)
    if record and not (is_adopting or record.is_in_place()):
        return
    before = record.text() if record else ""
    record = record or Whereabouts(places.state_of(root), root, Witnesses(""))
    record.root, record.witnesses = root, Witnesses.of_folder(root)
    for project in filter(None, (serves, *(() if before else _connected_projects(root)))):
        record.projects[project] = Witnesses.of_folder(project)
    record.projects.pop(no_longer_serves, None)
    for project in record.projects:
        if os.path.isdir(project) and record.serves(project):
            record.projects[project] = Witnesses.of_folder(project)
    if record.text() != before:
        _save(record)


def _connected_projects(root: str) -> list[str]:
    """The projects that were connected before the record was first written."""
    text = places.start_of(os.path.join(places.state_of(root), places.CONNECTIONS, "connected.json"), 1 << 22)
    if not text:
        return []
    import json

    try:
        hosts = [host for host in json.loads(text).values() if isinstance(host, dict)]
        return [project for host in hosts for project in host.get("projects", ()) if isinstance(project, str)]
    except (ValueError, AttributeError, TypeError):
        return []


def _save(record: Whereabouts) -> None:
    path = os.path.join(record.folder, whereabouts.FILE_NAME)
    temporary = f"{path}.{os.urandom(4).hex()}.memidx-tmp"
    with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(os.fsencode(record.text()))
    os.replace(temporary, path)
