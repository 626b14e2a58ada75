"""The `status` command: the state of a workspace at a glance."""

import json
from dataclasses import dataclass

from indexer import clock
from indexer.adoption import has_left, has_settings
from indexer.call import Call, read_only
from indexer.config import settings
from indexer.config.decisions import DISMISS
from indexer.config.folders import state_folder
from indexer.cues.model import CueCoverage
from indexer.cues.pending import coverage
from indexer.notes.host_loading import Cost
from indexer.notes.layout import INDEX_FILE
from indexer.notes.record import MARK, UNTRUSTED
from indexer.places import WATCHER_LOCK
from indexer.recall import windows
from indexer.recall.ledger import Ledger
from indexer.recall.recording import latest_ledger
from indexer.review import mutes
from indexer.review.cost import session_cost
from indexer.review.open_review import last_published_at
from indexer.search.view import View
from indexer.semantic import service
from indexer.semantic.service import SemanticStatus
from indexer.storage.locks import is_locked
from indexer.sync.cue_files import misplaced_cues
from indexer.sync.pointers import is_missing
from indexer.sync.profile import muted_entries
from indexer.sync.run import check
from indexer.sync.undo import Step, steps
from indexer.sync.unindexed import unindexed_text
from indexer.text.encoding import decode
from indexer.text.size import estimate_tokens, split_lines, utf16_units
from indexer.whereabouts import is_adopted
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
class HeldBack:
    """The entries that one open fork keeps out of the index. Search and recall still find them where they hold."""

    branch: str
    entries: int
    own: int  # Those of them that it has and the oldest open branch lacks. With the rest it is the other way round.
    fix: str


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
    semantic: SemanticStatus
    problems: list[str]
    muted: int  # Blocks, topics and notes, as `mute` lists them.
    cost: Cost
    cues: CueCoverage
    held_back: list[HeldBack]


@read_only
def status(call: Call) -> Status:
    semantic = service.status(call.root, call.workspace.model_service)
    ledger = latest_ledger(call)
    view = ledger.view
    files = call.files()
    layout = call.layout
    report = check(files, muted_entries(call))
    budget = _budget(files)
    problems = [
        *call.workspace.warnings,
        *report.warnings,
        *_index_lines_to_missing_files(files, view),
        *_orphaned_decisions(files, view),
        *mutes.lapsed(files, view),
        *misplaced_cues(call),
    ]
    if untrusted := sum(record.status == UNTRUSTED and record.type != MARK for record in view.seen.values()):
        problems.append(f"Untrusted imports: {untrusted}. Trust or drop them in `memidx review`.")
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
    return Status(
        path=str(layout.root),
        layout=layout.kind,
        in_sync=report.in_sync,
        watcher=is_locked(state_folder(layout.root) / WATCHER_LOCK),
        topics=len(view.by_topic),
        blocks=view.block_count,
        budget=budget,
        topic=ledger.current.topic,
        dominant=windows.dominant(hits, layout.settings.dominant_share),
        shares=windows.all_shares(hits),
        coldest=_coldest(ledger.shared.miss_count),
        moves=[step for step in steps(files) if step.moved][:_MOVES_SHOWN],
        semantic=semantic,
        review_due=is_review_due(files, ledger),
        problems=list(dict.fromkeys(problems)),
        muted=len(mutes.muted(files, view)),
        cost=session_cost(files, ledger.store, unindexed_text(files, view.catalog.renames)),
        cues=coverage(view),
        held_back=_held_back(view),
    )


def _held_back(view: View) -> list[HeldBack]:
    """The index lists only what holds on every open branch, so each fork keeps out all in which it differs."""
    branches = view.branches
    oldest, *forks = branches.open
    if not forks:
        return []
    records = {number: record for number, record in view.records.items() if number not in view.outranked}
    on_oldest = branches.holding(records, oldest)
    found = []
    for name in forks:
        on_fork = branches.holding(records, name)
        if differing := on_fork ^ on_oldest:
            forked_from = branches.makers[name].branch
            into = forked_from if forked_from != name and forked_from in branches.open else oldest
            fix = (
                "When its work is done, `forget` any of its entries that you do not want, and run "
                f"`memidx timeline merge {name} --into {into} --reason TEXT`."
            )
            found.append(HeldBack(name, len(differing), len(on_fork - on_oldest), fix))
    return found


def _budget(files: WorkspaceFiles) -> Budget:
    text = decode(files.writer.read(INDEX_FILE) or b"").text
    return Budget(
        chars=utf16_units(text),
        max_chars=files.layout.settings.index_chars,
        lines=len(split_lines(text)),
        max_lines=files.layout.settings.index_lines,
        tokens=estimate_tokens(text),
    )


def _coldest(misses: dict[str, int]) -> dict[str, int]:
    """The few topics that have gone the most turns without a hit, with those counts."""
    missed = [topic for topic, count in misses.items() if count]
    missed.sort(key=lambda topic: (-misses[topic], topic))
    return {topic: misses[topic] for topic in missed[:_COLDEST_SHOWN]}


def _index_lines_to_missing_files(files: WorkspaceFiles, view: View) -> list[str]:
    """A warning for each hand-written index line whose file is missing. `doctor` checks the links of every note."""
    targets = sorted((row.end_line, row.target.partition("#")[0]) for row in view.live.values() if row.target)
    return [
        f"{INDEX_FILE}:{line}: links to {path}, which does not exist. Mend or remove the line."
        for line, path in targets
        if is_missing(files, path)
    ]


def _orphaned_decisions(files: WorkspaceFiles, view: View) -> list[str]:
    """A warning for each decision whose topic is gone. The topic is not named, as it may have been made private."""
    gone = view.decided(files.layout.settings.review).topics() - view.by_topic.keys()
    if not gone:
        return []
    lines = split_lines(decode(files.writer.read(settings.FILE_NAME) or b"").text)
    as_written = [f"= {json.dumps(topic, ensure_ascii=False)}" for topic in gone]
    return [
        f"{settings.FILE_NAME}:{number}: this decision's topic is gone, or spelled otherwise. Delete the line, or "
        "write the exact name in it."
        for number, line in enumerate(lines, 1)
        if line.startswith("review") and DISMISS not in line and any(value in line for value in as_written)
    ]


def is_review_due(files: WorkspaceFiles, ledger: Ledger) -> bool:
    since = max(last_published_at(files), ledger.shared.counting_since)
    return bool(since) and clock.now() - clock.seconds(since) >= files.layout.settings.review_days * 86400
