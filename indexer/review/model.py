"""The types of a review: its proposals, their evidence, and the result of applying them."""

from dataclasses import dataclass, field

FIX, CUE = "fix", "cue"
REMEMBER, CONFLICT, PATTERN, RECONCILE = "remember", "conflict", "pattern", "reconcile"
TRUST, STALE, PROFILE = "trust", "stale", "profile"
ABOUT_ENTRIES = (REMEMBER, CONFLICT, PATTERN, RECONCILE, TRUST, STALE, PROFILE)
CONTRADICTION, EXPIRED, MISSING_FILE, DUPLICATE = "contradiction", "expired", "missing-file", "duplicate"
REPEATED, OUTDATED = "repeated", "outdated"
ABOUT_NOTES = (CONTRADICTION, EXPIRED, MISSING_FILE, DUPLICATE, REPEATED, OUTDATED)


@dataclass
class Evidence:
    misses: int = 0
    last_hit: str | None = None
    injected: int = 0  # Logged turns that were given the topic.
    used: int = 0  # Logged turns that hit it.
    tokens_saved: int = 0  # Per prompt, once the proposals above it are applied. Below 0 if it adds to the index.
    replayed: int = 0  # How many of the latest of those were searched for again.
    still_found: int = 0  # Replayed turns for which search gives the topic.
    still_pointed: int = 0  # Replayed turns that would still share a word with its index line.
    examples: list[str] = field(default_factory=list)  # Messages, or the passages that it is about.
    thin: bool = False  # Too few turns or days are logged to be sure.


@dataclass
class Proposal:
    id: str
    action: str
    topic: str
    why: str
    detail: str  # The cues with commas between, the topic to merge into, or what to fix.
    fingerprint: str  # A hash of the text that it is about. If that text changes, the proposal is refused.
    basis: str  # A hash of that and the evidence. A dismissed proposal stays away until this changes.
    evidence: Evidence
    passage: str = ""  # The id of the block that cues are for.
    topics: list[str] = field(default_factory=list)  # Those of a group. `topic` is then its label.


@dataclass
class Quoted:
    """A statement of a note, for an agent to judge. `propose` takes its id."""

    id: str
    text: str
    topic: str
    path: str
    line: int
    date: str | None


@dataclass
class Pair:
    """Two statements that are alike enough to contradict each other, though no rule says that they do."""

    first: Quoted
    second: Quoted


@dataclass
class Review:
    proposals: list[Proposal]
    more: int  # Proposals that wait for the next review.
    not_found: dict[str, int]  # Words that no note holds, and the turns that asked for them.
    turns: int
    days: int
    thin: bool
    file: str
    tokens_saved: int = 0  # By all the proposals together.
    language: str = "en"
    pairs: list[Pair] = field(default_factory=list)


@dataclass
class Applied:
    applied: list[Proposal] = field(default_factory=list)
    dismissed: list[Proposal] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)  # Ids, with the reason.
    changed: list[str] = field(default_factory=list)
    commit: str | None = None
    also_committed: list[str] = field(default_factory=list)  # Files in the commit that had edits of the user's too.
    language: str = "en"
