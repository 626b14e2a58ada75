"""What a review is made of."""

from dataclasses import dataclass, field

FIX = "fix"
REMEMBER, CONFLICT, PATTERN, RECONCILE = "remember", "conflict", "pattern", "reconcile"
TRUST, STALE = "trust", "stale"
ABOUT_ENTRIES = (REMEMBER, CONFLICT, PATTERN, RECONCILE, TRUST, STALE)


@dataclass
class Evidence:
    misses: int = 0
    last_hit: str | None = None
    injected: int = 0  # Logged turns that were given the topic.
    used: int = 0  # Logged turns that hit it.
    tokens_saved: int = 0  # Per prompt. Below 0 for a change that adds to the index.
    replayed: int = 0  # Of the turns that hit it, the latest few.
    still_found: int = 0  # Of those, the ones for which search gives the topic.
    still_pointed: int = 0  # The ones whose words an index line for it would still hold.
    examples: list[str] = field(default_factory=list)  # Messages, or for a merge the passages that overlap.
    thin: bool = False


@dataclass
class Proposal:
    id: str
    action: str
    topic: str
    why: str
    detail: str  # The keyword, the alias, the topic to merge into, or what to fix.
    fingerprint: str  # Of the text that it is about. If that changes, it is refused.
    basis: str  # Of its evidence too. Once dismissed, it stays away until this changes.
    evidence: Evidence


@dataclass
class Review:
    proposals: list[Proposal]
    more: int  # Proposals that wait for the next review.
    not_found: dict[str, int]  # Words that no note holds, and the turns that asked for them.
    turns: int
    days: int
    thin: bool
    file: str


@dataclass
class Applied:
    applied: list[Proposal] = field(default_factory=list)
    dismissed: list[Proposal] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)  # Ids, with the reason.
    changed: list[str] = field(default_factory=list)
    commit: str | None = None
    also_committed: list[str] = field(default_factory=list)  # Files in the commit that had edits of the user's too.
