"""The `projects` command: every memory that this user has adopted."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from indexer import clock, places, whereabouts
from indexer.call import Call, OpenWorkspace, read_only
from indexer.config.personal import personal_root
from indexer.errors import MemidxError, readable_errors
from indexer.health.status import is_review_due
from indexer.notes.branches import Scope
from indexer.notes.scan import scan
from indexer.recall.recording import latest_ledger
from indexer.whereabouts import Whereabouts

_GONE = "It is gone. If it has moved, run `memidx init` there; if not, `memidx projects --prune {}`."


@dataclass
class KnownMemory:
    path: str
    projects: list[str]  # The folders that it serves. Empty if that is only its own.
    personal: bool
    topics: int = 0
    bytes: int = 0  # Of its notes.
    last_used: str | None = None  # When a turn was last counted.
    review_due: bool = False
    problem: str = ""  # Why the figures are missing.


def known_memories() -> list[KnownMemory]:
    """The adopted memories, the one that was used last first."""
    personal = personal_root()
    memories = []
    for record in whereabouts.all_records():
        if whereabouts.adoption_in(record.folder) in (places.BY_INIT, places.BY_CONNECT):
            memories.append(_described(record, is_personal=Path(record.root) == personal))
    memories.sort(key=lambda memory: memory.path)
    return sorted(memories, key=lambda memory: memory.last_used or "", reverse=True)


def _described(record: Whereabouts, is_personal: bool) -> KnownMemory:
    memory = KnownMemory(record.root, list(record.projects), is_personal)
    if not record.is_in_place():
        memory.problem = _GONE.format(record.root)
        return memory
    try:
        with OpenWorkspace(Path(record.root), Scope()).call() as call:
            _measure(call, memory)
    except MemidxError as error:
        memory.problem = str(error)
    return memory


@read_only
def _measure(call: Call, memory: KnownMemory) -> None:
    ledger = latest_ledger(call)
    memory.topics = len(ledger.view.by_topic)
    memory.bytes = sum(size for _, _, size, _ in scan(call.layout).files.values())
    memory.review_due = is_review_due(call.files(), ledger)
    times = [path.stat().st_mtime for path in call.state_folder.glob("sessions/*.json")]
    memory.last_used = clock.stamp(max(times)) if times else None


def prune_missing(path: str) -> list[str]:
    """Delete the state and cache of each workspace that was at a path and is gone from there. Returns its path."""
    root = os.path.realpath(os.path.expanduser(path))
    gone = [record for record in whereabouts.all_records() if record.root == root and not record.is_in_place()]
    if not gone:
        raise MemidxError(f"{root}: no memory is gone from there. `memidx projects` names those that are.")
    with readable_errors():
        for record in gone:
            if os.path.isdir(os.path.join(record.folder, places.OPENCLAW_PLUGIN)):
                raise MemidxError(
                    f"{record.folder}: holds OpenClaw's plugin. Take that out of its settings, and delete it."
                )
            shutil.rmtree(os.path.join(places.cache_home(), os.path.basename(record.folder)), ignore_errors=True)
            shutil.rmtree(record.folder)
    return [root]
