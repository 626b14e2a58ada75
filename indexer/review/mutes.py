"""Makes, removes and lists mutes. `recall/muting.py` says what a mute is, and which blocks it covers."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from indexer import clock
from indexer.config import settings
from indexer.config.decisions import MUTE, UNMUTE, Decision, Mute, decided
from indexer.errors import MemidxError
from indexer.notes.model import may_recall
from indexer.recall.muting import (
    BLOCK,
    ENTRY,
    LOCAL,
    NOTE,
    TOPIC,
    Target,
    block_target,
    local_file,
    mute_for,
    spelled_out,
    target_of,
    topic_target,
)
from indexer.review.decision_log import record_decisions
from indexer.search import lookup
from indexer.search.view import View
from indexer.storage import own_files
from indexer.text.encoding import decode
from indexer.text.size import split_lines
from indexer.workspace_files import WorkspaceFiles

_LINES = re.compile(r":(\d{1,9})(?:-(\d{1,9}))?$")


@dataclass(frozen=True)
class Muted:
    kind: str  # "topic", "note" or "block".
    name: str  # What `mute --remove` takes: the topic's name, the note's path or the block's id.
    blocks: int
    topic: str | None = None  # This and the fields below are set only for a block.
    path: str | None = None
    start_line: int | None = None
    end_line: int | None = None


class NewMute(NamedTuple):
    mute: Mute
    stays_local: bool = False  # It is kept in the state folder, and memidx.toml gets only a token for it.


def _in_force(files: WorkspaceFiles, view: View) -> dict[Mute, Target | None]:
    """Each mute that has not been taken back, with what it covers now."""
    return {mute: target_of(view, mute) for mute in sorted(decided(files.layout.settings.review).muted)}


def muted(files: WorkspaceFiles, view: View) -> list[Muted]:
    """All that is muted, under its present name. What has become private or excluded is left out."""
    found = set()
    for target in _in_force(files, view).values():
        if target is None:
            continue
        if target.kind in (BLOCK, ENTRY):
            row = view.live[target.numbers[0]]
            found.add(Muted(BLOCK, target.name, 1, row.topic, row.path, row.start_line, row.end_line))
        else:
            blocks = sum(may_recall(view.live[number].kind) for number in target.numbers)
            found.add(Muted(target.kind, target.name, blocks))
    return sorted(found, key=lambda one: (one.kind, one.name))


def lapsed(files: WorkspaceFiles, view: View) -> list[str]:
    """A warning for each mute that covers nothing any more. The mute is not named, as its note may be private."""
    entries_on_any_branch = {entry.id for entry in view.records.values() if entry.holds}
    gone = [
        mute
        for mute, target in _in_force(files, view).items()
        if target is None and (spelled := spelled_out(mute)) and spelled.name not in entries_on_any_branch
    ]
    if not gone:
        return []
    lines = split_lines(decode(files.writer.read(settings.FILE_NAME) or b"").text)
    return [
        f"{settings.FILE_NAME}:{number}: what this line mutes is gone, or was rewritten and is recalled again. Delete "
        "the line, and mute the new text if need be."
        for number, line in enumerate(lines, 1)
        if f'"{MUTE}"' in line and not line.startswith("#") and any(_is_line_of(mute, line) for mute in gone)
    ]


def _is_line_of(mute: Mute, line: str) -> bool:
    return all(json.dumps(value, ensure_ascii=False) in line for value in mute if value)


def to_mute(files: WorkspaceFiles, view: View, name: str) -> list[NewMute]:
    """The mutes for a block, a topic, a note, or the blocks in some lines of a note, unless they are in force."""
    already_muted = {_identity(target) for target in _in_force(files, view).values() if target}
    targets = _targets_named(files, view, name)
    return [_safe_for_git(files, view, target) for target in targets if _identity(target) not in already_muted]


def to_mute_topic(files: WorkspaceFiles, view: View, topic: str) -> list[NewMute]:
    """Like `to_mute`, for a topic whose name could also be read as a path or an id."""
    target = topic_target(view, topic)
    already_muted = {_identity(target) for target in _in_force(files, view).values() if target}
    return [_safe_for_git(files, view, target)] if target and _identity(target) not in already_muted else []


def _identity(target: Target) -> tuple[str, str]:
    return target.kind, target.name


def add_mutes(files: WorkspaceFiles, new: list[NewMute]) -> None:
    decisions = []
    for mute, stays_local in new:
        if stays_local:
            token = os.urandom(6).hex()
            own_files.save_record(local_file(token), mute._asdict(), durable=True)
            mute = Mute(token, LOCAL)
        decisions.append(Decision(clock.stamp(), MUTE, *mute))
    save_as_step(files, decisions)


def to_unmute(files: WorkspaceFiles, view: View, name: str) -> list[Decision]:
    """The decisions that take back each mute of a name, be that its present name or the one that it was muted by."""
    in_force = _in_force(files, view)
    mutes = [mute for mute in in_force if name.strip() == _name_when_muted(mute)]
    try:
        targets = _targets_named(files, view, name)
    except MemidxError:
        if not mutes:
            raise
        targets = []
    wanted = {_identity(target) for target in targets}
    mutes += [mute for mute, target in in_force.items() if target and _identity(target) in wanted and mute not in mutes]
    if not mutes:
        numbers = {number for target in targets for number in target.numbers}
        overlapping = [target for target in in_force.values() if target and not numbers.isdisjoint(target.numbers)]
        hint = "`memidx mute` lists what is."
        if overlapping:
            hint = f"The {overlapping[0].kind} {overlapping[0].name!r} is. Name that."
        raise MemidxError(f"{name!r} is not muted as such. {hint}")
    return [Decision(clock.stamp(), UNMUTE, *mute) for mute in mutes]


def _name_when_muted(mute: Mute) -> str:
    """The block's id, the topic's name or the note's path, as it was when the mute was made."""
    spelled = spelled_out(mute) or mute
    words = spelled.detail.split()
    return words[1] if len(words) > 1 and words[0] == BLOCK else spelled.name


def save_as_step(files: WorkspaceFiles, decisions: list[Decision]) -> None:
    """Write the decisions as one step of `undo`."""
    if decisions:
        with files.history.operation(decisions[0].action, decisions[0].topic):
            record_decisions(files, [(decision, "") for decision in decisions])


def _targets_named(files: WorkspaceFiles, view: View, name: str) -> list[Target]:
    """What the user means by a name: anything that `show` takes, or a path with lines as `why` prints it."""
    name = name.strip()
    lines = _LINES.search(name)
    path = note_path(files.layout.root, name[: lines.start()] if lines else name)
    if path in view.by_path:
        if lines:
            return _blocks_in_lines(view, path, first=int(lines[1]), last=int(lines[2] or lines[1]))
        return [Target(NOTE, path, view.by_path[path])]
    hit = lookup.show(view, name)[0]
    if hit.id == name or (hit.id.startswith(name.lower()) and not view.topic_named(name)):
        return [block_target(view, view.by_id[hit.id])]
    topic = topic_target(view, hit.topic)
    return [topic] if topic else []


def _blocks_in_lines(view: View, path: str, first: int, last: int) -> list[Target]:
    targets = []
    for number in view.by_path[path]:
        row = view.live[number]
        if may_recall(row.kind) and row.start_line <= last and first <= row.end_line:
            targets.append(block_target(view, number))
    if not targets:
        raise MemidxError(f"{path}: has no passage in those lines. Give the path alone, or an id from `memidx why`.")
    return targets


def note_path(root: Path, written: str) -> str:
    """A path as the index spells it: from the workspace, with forward slashes."""
    if os.path.isabs(written) and "\0" not in written:
        written = os.path.realpath(written)
    return os.path.normpath(os.path.join(root, written)).removeprefix(f"{root}{os.sep}").replace(os.sep, "/")


def _safe_for_git(files: WorkspaceFiles, view: View, target: Target) -> NewMute:
    """A mute that gives git nothing of an ignored note, not even a hash that a guess could be checked against."""
    # A block's other numbers are its copies, of which the mute holds nothing.
    numbers = target.numbers[:1] if target.kind in (BLOCK, ENTRY) else target.numbers
    ignored = files.git.ignored([settings.FILE_NAME, *{view.live[number].path for number in numbers}])
    tracked = [number for number in numbers if view.live[number].path not in ignored]
    if settings.FILE_NAME in ignored or tracked == numbers:
        return NewMute(mute_for(view, target))
    if tracked and target.kind == TOPIC:
        return NewMute(mute_for(view, target._replace(numbers=tracked)))
    return NewMute(mute_for(view, target), stays_local=True)
