"""From a folder to its project's memory: the one rule, for the hook and the commands alike.

Going up from the folder, as far as the top of its repository, the first of these that the user has adopted wins:

1. the nearest workspace or, in a linked worktree, the same folder in the main checkout;
2. a workspace that was connected to the folder;
3. Claude Code's own memory folder for it.

Only the user's own state says what belongs to what. No file in a project can name another project's memory.
"""

import os

from indexer import checkouts, places, relocation, whereabouts
from indexer.host_rows import ROWS
from indexer.whereabouts import Whereabouts, Witnesses

TYPE_CHECKING = False  # Spelled out, as `typing` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Iterator

HOOK_SETTINGS = tuple(row.project_hooks for row in ROWS.values() if row.has_projects)
_SKILLS = (".claude/skills/memidx/SKILL.md", ".agents/skills/memidx/SKILL.md")
_NAMED = r"""(?s)memidx.{0,60}?-w(?:",\s*| )(?:"([^"\0]+)"|'([^'\0]+)'|([^\s"`\0]+))"""


def _levels(folder: str) -> "Iterator[tuple[list[str], bool]]":
    """Each folder of a project from this one up, with its twin in the main checkout, and whether it can be a top."""
    top = checkouts.top_of(folder)
    main = checkouts.main_of(top) if top else None
    for here in places.upward(folder):
        if top is None or main is None:
            yield [here], True
            continue
        yield list(dict.fromkeys([here, main + here[len(top) :]])), here == top
        if here == top:
            if checkouts.is_submodule(top):
                yield from _levels(os.path.dirname(top))
            return


def _candidates(folder: str, is_asked_for: bool = False) -> "Iterator[str]":
    """The folders that may hold the memory for this one, the best first. Some may not exist."""
    home = os.path.realpath(os.path.expanduser("~"))
    has_met_workspace = False
    records: list[Whereabouts] | None = None
    for twins, is_top in _levels(folder):
        if not has_met_workspace:
            for workspace in filter(places.is_workspace, twins):
                has_met_workspace = True
                yield relocation.settled(workspace)
        is_above = twins[0] != folder
        if is_above and places.is_within(home, twins[0]):
            continue  # What was once said in the home folder is not about every folder below it.
        # Outside git, nothing tells a project's sub-folder from another project, so Claude Code keeps them apart.
        is_claudes_project = is_asked_for or not is_above or checkouts.top_of(twins[0]) is not None
        if records is None:
            records = [record for record in whereabouts.all_records() if record.projects and not record.is_set_aside]
        for here in twins:
            for record in records:
                is_served = record.serves(here) or (is_top and relocation.follow_project(record, here))
                if is_served and (is_claudes_project or not places.is_claude_folder(record.root)):
                    yield record.root
        if is_top and is_claudes_project and (hosts_own := _claude_folder_for(twins[-1])):
            yield hosts_own


def _claude_folder_for(project: str) -> str:
    """Claude Code's folder for a project, unless that is known to be another's. Many paths give the same name."""
    hosts_own = places.claude_memory_of(project)
    if not os.path.isdir(hosts_own):
        return ""
    root = relocation.settled(os.path.realpath(hosts_own))
    record = whereabouts.record_of(root)
    return "" if record and record.projects and not record.serves(project) else root


def adopted_memory(folder: str, is_asked_for: bool = False) -> str | None:
    """The memory that hooks use in a folder, which is given by its real path."""
    candidates = _candidates(folder, is_asked_for)
    return next((root for root in candidates if os.path.isdir(root) and whereabouts.is_adopted(root)), None)


def any_memory(folder: str) -> str | None:
    """The memory that commands use in a folder. Unlike hooks, they also read one that has not been adopted."""
    if found := adopted_memory(folder):
        return found
    _note_connected_workspaces(folder)
    return (
        adopted_memory(folder, is_asked_for=True)
        or next(filter(places.is_workspace, _candidates(folder, is_asked_for=True)), None)
        or places.nearest_workspace(folder)
    )


def memories_behind(root: str, folder: str) -> list[str]:
    """The other memories of a project, which are not recalled there because this one comes first."""
    others = dict.fromkeys(other for other in _candidates(folder) if other != root)
    return [other for other in others if places.is_claude_folder(other) and places.is_workspace(other)]


def paths_named_in(text: str) -> set[str]:
    """The workspaces that our commands name with -w, in a skill or in JSON or TOML settings."""
    if "-w" not in text:
        return set()
    import re

    return {path for path in map("".join, re.findall(_NAMED, text)) if os.path.isabs(path)}


def note_workspaces_named_in(file: str) -> None:
    """Release 0.1.0 kept no record of where a workspace is. Its hooks say which ones to make a record for."""
    for path in paths_named_in(places.start_of(file, 1 << 20)):
        try:  # noqa: SIM105 (contextlib is slow to import)
            relocation.take_note(path)
        except OSError:
            pass


def _note_connected_workspaces(folder: str) -> None:
    for name in HOOK_SETTINGS:
        for project in dict.fromkeys([folder, checkouts.project_of(folder)]):
            note_workspaces_named_in(os.path.join(project, name))


def memory_to_adopt(folder: str) -> str:
    """What `init` in a folder means: the memory that its project has already, if any, so that it gets no second one."""
    if whereabouts.is_adopted(relocation.settled(folder)):
        return folder
    _note_connected_workspaces(folder)
    project, twin = checkouts.project_of(folder), checkouts.in_main_checkout(folder)
    if twin != folder and checkouts.is_bare(project):
        return adopted_memory(folder) or folder
    folder = twin if os.path.isdir(twin) else folder
    if places.is_workspace(folder) or os.path.isdir(os.path.join(folder, "memory")):
        return folder
    # Outside git, the memory of a folder above may be another project's.
    around = [places.nearest_workspace(folder)] if project == folder else []
    candidates = [root for root in _candidates(folder) if root not in around and os.path.isdir(root)]
    adopted = filter(whereabouts.is_adopted, candidates)
    hosts_own = (root for root in candidates if places.is_claude_folder(root) and places.is_workspace(root))
    return next(adopted, None) or next(hosts_own, folder)


def named_memory(root: str, folder: str) -> str | None:
    """The memory that is meant by a host's settings that name `root`, for an agent that works in `folder`.

    Settings are moved and copied with their project, and then name a path that is gone, or another project's memory.
    """
    record = whereabouts.record_of(root)
    if folder and record and record.is_in_place() and any(places.is_within(folder, p) for p in record.projects):
        return root
    own = adopted_memory(folder) if folder and not places.is_within(folder, root) else None
    if own and own != root and _was_at(whereabouts.record_of(own), root):
        return own
    meant = relocation.settled(root) if os.path.isdir(root) else moved_to(root) or root
    record = whereabouts.record_of(meant)
    if folder and record and own != meant and _is_in_a_copy(folder, root, record):
        return own
    return meant


def is_original_of(root: str, folder: str) -> bool:
    """Whether a folder is in a copy of a project, whose settings still name the original's memory."""
    record = whereabouts.record_of(root)
    return record is not None and _is_in_a_copy(folder, root, record)


def moved_to(root: str) -> str | None:
    """Where the workspace that was at a path is known to be now."""
    return next((one.root for one in whereabouts.all_records() if _was_at(one, root) and one.is_in_place()), None)


def _was_at(record: Whereabouts | None, path: str) -> bool:
    return record is not None and any(old == path for old, _ in record.moves) and record.now_at(path) == record.root


def _names(folder: str, files: tuple[str, ...], root: str) -> bool:
    texts = (places.start_of(os.path.join(folder, name)) for name in files)
    return any(root in text and root in paths_named_in(text) for text in texts)


def _is_in_a_copy(folder: str, named: str, record: Whereabouts) -> bool:
    """Whether a folder is in a copy of a connected project. A hook that was written by hand does not make it one."""
    for twins, _ in _levels(folder):
        for here in twins:
            if here in record.projects:
                return False
            if record.projects and _names(here, HOOK_SETTINGS, named):
                has_settings = record.root in record.projects and os.path.exists(os.path.join(here, places.MARKS[0]))
                is_as_old = any(map(Witnesses.of_folder(here).are_copies, record.projects.values()))
                return has_settings or is_as_old or _names(here, _SKILLS, named)
    return False
