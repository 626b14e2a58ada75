"""From a folder to its project's memory: the one rule, for the hook and the commands alike.

Going up from the folder, as far as the top of its repository, the first of these that the user has adopted wins:

1. the nearest workspace or, in a linked worktree, the same folder in the main checkout;
2. a workspace that was connected to the folder;
3. Claude Code's own memory folder for it.

Only the user's own state says what belongs to what. No file in a project can name another project's memory.
"""

import os

from indexer import checkouts, places, relocation, whereabouts
from indexer.whereabouts import Whereabouts, Witnesses

TYPE_CHECKING = False  # Spelled out, as `typing` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Iterator

HOOK_SETTINGS = (".claude/settings.local.json", ".codex/hooks.json")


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


def _candidates(folder: str) -> "Iterator[str]":
    """The folders that may hold the memory for this one, the best first. Some may not exist."""
    home = os.path.realpath(os.path.expanduser("~"))
    has_met_workspace = False
    records: list[Whereabouts] | None = None
    for twins, is_top in _levels(folder):
        if not has_met_workspace:
            for workspace in filter(places.is_workspace, twins):
                has_met_workspace = True
                yield relocation.settled(workspace)
        # What was once said in the home folder is not about every folder below it.
        if twins[0] != folder and places.is_within(home, twins[0]):
            continue
        if records is None:
            records = [record for record in whereabouts.all_records() if record.projects and not record.is_set_aside]
        for here in twins:
            for record in records:
                if here in record.projects or (is_top and relocation.follow_project(record, here)):
                    yield record.root
        if is_top and os.path.isdir(hosts_own := places.claude_memory_of(twins[-1])):
            yield relocation.settled(os.path.realpath(hosts_own))


def adopted_memory(folder: str) -> str | None:
    """The memory that hooks use in a folder, which is given by its real path."""
    return next((root for root in _candidates(folder) if os.path.isdir(root) and whereabouts.is_adopted(root)), None)


def any_memory(folder: str) -> str | None:
    """The memory that commands use in a folder. Unlike hooks, they also read one that has not been adopted."""
    return (
        adopted_memory(folder)
        or next(filter(places.is_workspace, _candidates(folder)), None)
        or places.nearest_workspace(folder)
    )


def memory_to_adopt(folder: str) -> str:
    """What `init` in a folder means: the memory that it has already, if any, so that it gets no second one."""
    if whereabouts.is_adopted(relocation.settled(folder)):
        return folder
    twin = checkouts.in_main_checkout(folder)
    if twin != folder and os.path.exists(os.path.join(checkouts.project_of(folder), ".git")) and os.path.isdir(twin):
        folder = twin
    if places.is_workspace(folder) or os.path.isdir(os.path.join(folder, "memory")):
        return folder
    project = checkouts.project_of(folder)
    if folder not in (project, checkouts.top_of(folder)):
        return folder
    served = (record for record in whereabouts.all_records() if record.is_in_place())
    for record in served:
        if project in record.projects or relocation.follow_project(record, project):
            return record.root
    hosts_own = os.path.realpath(places.claude_memory_of(project))
    return hosts_own if places.is_workspace(hosts_own) else folder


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
    if not os.path.isdir(root):
        return moved_to(root) or root
    if folder and record and own != root and _is_named_by_a_copy(record, folder):
        return own
    return relocation.settled(root)


def moved_to(root: str) -> str | None:
    """Where the workspace that was at a path is known to be now."""
    return next((one.root for one in whereabouts.all_records() if _was_at(one, root) and one.is_in_place()), None)


def _was_at(record: Whereabouts | None, path: str) -> bool:
    return record is not None and any(old == path for old, _ in record.moves) and record.now_at(path) == record.root


def _is_named_by_a_copy(record: Whereabouts, folder: str) -> bool:
    """Whether a folder is in a copy of a connected project, whose settings came along with it."""
    for twins, _ in _levels(folder):
        for here in twins:
            if here in record.projects:
                return False
            if not any(record.root in places.start_of(os.path.join(here, name)) for name in HOOK_SETTINGS):
                continue
            if record.root in record.projects and os.path.exists(os.path.join(here, places.MARKS[0])):
                return True
            return any(map(Witnesses.of_folder(here).are_copies, record.projects.values()))
    return False
