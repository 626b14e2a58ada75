"""The state of a workspace at a glance."""

import os
from dataclasses import dataclass

from indexer.config import settings
from indexer.config.folders import state_folder
from indexer.notes.layout import INDEX_FILE
from indexer.places import WATCHER_LOCK
from indexer.recall import windows
from indexer.recall.ledger import Ledger
from indexer.search.view import View
from indexer.storage.locks import is_locked
from indexer.storage.standing import LEFT, standing
from indexer.sync.run import check
from indexer.sync.site import Site
from indexer.sync.undo import Step, steps
from indexer.text.encoding import decode
from indexer.text.size import estimate_tokens, split_lines, utf16_units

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
    problems: list[str]


def status(site: Site, ledger: Ledger, warnings: list[str]) -> Status:
    layout, view = site.layout, ledger.view
    report = check(site)
    text = decode(site.writer.read(INDEX_FILE) or b"").text
    limits = layout.settings
    budget = Budget(
        utf16_units(text), limits.index_chars, len(split_lines(text)), limits.index_lines, estimate_tokens(text)
    )
    problems = [*warnings, *report.warnings, *_dead_links(site, view)]
    if not (layout.root / settings.FILE_NAME).exists() or standing(layout.root) == LEFT:
        problems.append("This folder has not been adopted. Run `memidx init`.")
    elif not report.in_sync:
        problems.append(f"{INDEX_FILE}: is out of date. Run `memidx sync`.")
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
        moves=[step for step in steps(site) if step.moved][:_MOVES_SHOWN],
        problems=list(dict.fromkeys(problems)),
    )


def _dead_links(site: Site, view: View) -> list[str]:
    targets = {(row.start_line, row.target.partition("#")[0]) for row in view.live.values() if row.target}
    return [
        f"{INDEX_FILE}:{line}: links to {path}, which does not exist. Mend or remove the line."
        for line, path in sorted(targets)
        if not path.startswith(("|", "/", "..")) and not os.path.lexists(site.layout.root / path)
    ]
