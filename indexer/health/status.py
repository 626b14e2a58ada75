"""The state of a workspace at a glance."""

import json
from dataclasses import dataclass

from indexer import clock
from indexer.adoption import has_left, has_settings
from indexer.call import Call, read_only
from indexer.config import settings
from indexer.config.decisions import DISMISS, decided
from indexer.config.folders import state_folder
from indexer.notes.host_loading import Cost
from indexer.notes.layout import INDEX_FILE
from indexer.notes.record import MARK, UNTRUSTED
from indexer.places import WATCHER_LOCK, is_adopted
from indexer.recall import windows
from indexer.recall.ledger import Ledger
from indexer.recall.recording import latest_ledger
from indexer.review import mutes
from indexer.review.cost import session_cost
from indexer.review.open_review import RECORD
from indexer.search.view import View
from indexer.semantic import service
from indexer.semantic.service import Semantic
from indexer.storage.locks import is_locked
from indexer.storage.own_files import load_record
from indexer.sync.pointers import is_missing
from indexer.sync.run import check
from indexer.sync.undo import Step, steps
from indexer.sync.unindexed import unindexed_text
from indexer.text.encoding import decode
from indexer.text.size import estimate_tokens, split_lines, utf16_units
from indexer.workspace_files import WorkspaceFiles

_COLDEST_SHOWN = 5
_MOVES_SHOWN = 3


@dataclass(frozen=True)
class Budget:
    """MEMORY.md against its limits. Characters are UTF-16 units, as hosts count them."""

    chars: int
    max_chars: int
    lines: int
    max_lines: int
    tokens: int


@dataclass(frozen=True)
class Status:
    path: str
    layout: str
    in_sync: bool
    watcher: bool
    topics: int
    blocks: int
    budget: Budget
    topic: str | None
    dominant: str | None
    shares: dict[str, dict[str, float]]
    coldest: dict[str, int]  # Turns since each was last hit.
    moves: list[Step]
    review_due: bool
    semantic: Semantic
    problems: list[str]
    muted: int  # Blocks, topics and notes, as `mute` lists them.
    cost: Cost


@read_only
def status(call: Call) -> Status:
    semantic = service.status(call.root, call.workspace.model_service)
    ledger, files = latest_ledger(call), call.files()
    layout, view = call.layout, ledger.view
    report = check(files)
    text = decode(files.writer.read(INDEX_FILE) or b"").text
    limits = layout.settings
    budget = Budget(
        utf16_units(text), limits.index_chars, len(split_lines(text)), limits.index_lines, estimate_tokens(text)
    )
    problems = [
        *call.workspace.warnings,
        *report.warnings,
        *_dead_links(files, view),
        *_orphaned_decisions(files, view),
    ]
    problems += mutes.lapsed(files, view)
    if doubted := sum(record.status == UNTRUSTED and record.type != MARK for record in view.seen.values()):
        problems.append(f"Untrusted imports: {doubted}. Trust or drop them in `memidx review`.")
    if not is_adopted(str(call.root)):
        problems.append("This folder has not been adopted, so hooks recall nothing here. Run `memidx init`.")
    elif not has_settings(call.root):
        problems.append(
            f"{settings.FILE_NAME}: is missing, so {INDEX_FILE} is not kept as an index. Run `memidx init`."
        )
    if has_settings(call.root) and not has_left(call.root) and not report.in_sync:
        problems.append(f"{INDEX_FILE}: is out of date. Run `memidx sync`.")
    if semantic.detail:
        problems.append(f"Recall by meaning: {semantic.state}. {semantic.detail}")
    hits = [turn.sections_hit for turn in ledger.shared.turns]
    cold = sorted((pair for pair in ledger.shared.miss_count.items() if pair[1]), key=lambda pair: (-pair[1], pair[0]))
    return Status(
        path=str(layout.root),
        layout=layout.kind,
        in_sync=report.in_sync,
        watcher=is_locked(state_folder(layout.root) / WATCHER_LOCK),
        topics=len(view.by_topic),
        blocks=view.block_count,
        budget=budget,
        topic=ledger.current.topic,
        dominant=windows.dominant(hits, limits.dominant_share),
        shares=windows.all_shares(hits),
        coldest=dict(cold[:_COLDEST_SHOWN]),
        moves=[step for step in steps(files) if step.moved][:_MOVES_SHOWN],
        semantic=semantic,
        review_due=_is_review_due(files, ledger),
        problems=list(dict.fromkeys(problems)),
        muted=len(mutes.muted(files, view)),
        cost=session_cost(files, ledger.store, unindexed_text(files, view.catalog.renames)),
    )


def _dead_links(files: WorkspaceFiles, view: View) -> list[str]:
    targets = sorted((row.end_line, row.target.partition("#")[0]) for row in view.live.values() if row.target)
    return [
        f"{INDEX_FILE}:{line}: links to {path}, which does not exist. Mend or remove the line."
        for line, path in targets
        if is_missing(files, path)
    ]


def _orphaned_decisions(files: WorkspaceFiles, view: View) -> list[str]:
    """They are not named, as the topic may have been made private."""
    gone = decided(files.layout.settings.review).topics() - view.by_topic.keys()
    lines = split_lines(decode(files.writer.read(settings.FILE_NAME) or b"").text) if gone else []
    names = tuple(f"= {json.dumps(topic, ensure_ascii=False)}" for topic in gone)
    return [
        f"{settings.FILE_NAME}:{number}: this decision's topic is gone, or spelled otherwise. Delete the line, or "
        "write the exact name in it."
        for number, line in enumerate(lines, 1)
        if line.startswith("review") and DISMISS not in line and any(name in line for name in names)
    ]


def _is_review_due(files: WorkspaceFiles, ledger: Ledger) -> bool:
    reviewed = load_record(files.history.folder / RECORD, lambda record: str(record.get("time", "")), lambda _: None)
    since = max(reviewed, ledger.shared.counting_since)
    return bool(since) and clock.now() - clock.seconds(since) >= files.layout.settings.review_days * 86400
