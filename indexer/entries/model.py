"""What the entry commands take and return."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

SURE, LIKELY, UNCERTAIN = CONFIDENCES = ("sure", "likely", "uncertain")
USER, INFERRED, INGESTED = SOURCES = ("user", "inferred", "ingested")
STARTING_CONFIDENCE = {USER: SURE, INGESTED: LIKELY, INFERRED: UNCERTAIN}
CLAIM = ("subject", "attribute", "value")
EVIDENCE, COUNTERCLAIM = "evidence", "counterclaim"
NEEDS_SOURCES, CONCLUSIONS = ("claim", COUNTERCLAIM), ("summary", "decision")
VERIFIED = (EVIDENCE, *NEEDS_SOURCES, "model-result", *CONCLUSIONS)  # Types that only `verify/` stores.
PROVENANCE = ("tool", "run", "trace", "node")
HAND_WRITTEN = "note"  # The type shown for text that is no entry.

# Each type, with the class that Agent Brain's output and its --stores give it.
CLASSES = {
    "fact": "semantic",
    "preference": "preference",
    "procedure": "procedural",
    "pattern": "procedural",
    "anti-pattern": "procedural",
    "correction": "episodic",
    "event": "episodic",
    "policy": "policy",
    "ingested": "semantic",
    **dict.fromkeys(VERIFIED, "semantic"),
}


@dataclass(frozen=True)
class NewEntry:
    """The arguments of `Workspace.add`, not yet checked."""

    type: str
    content: str
    source: str
    tags: str | Iterable[str]
    source_url: str | None
    context: str | None
    topic: str | None
    confidence: str | None
    imported_from: str | None
    happened: str | None
    claim: Sequence[str]
    rests_on: str | None
    cites: Iterable[str]  # Ids, or one string with commas between them.
    cues: str | Iterable[str] = ()  # Likewise.


@dataclass(frozen=True)
class Entry:
    """One typed memory. `confidence` is what it is now, after any disuse."""

    id: str
    type: str
    content: str
    tags: list[str] = field(default_factory=list)
    context: str | None = None
    source: str = USER
    source_url: str | None = None
    confidence: str = SURE
    status: str = "live"
    superseded_by: str | None = None
    corrects: str | None = None
    reason: str | None = None  # Why it was superseded.
    created: str | None = None
    topic: str = ""
    path: str = ""
    line: int = 0
    memory_class: str = "semantic"
    access_count: int = 0
    success_count: int = 0
    last_accessed: str | None = None
    origin: str = "self"  # Or "imported", for the branch in use.
    imported_from: str | None = None
    agent: str = "main"
    branch: str = "main"
    happened: str | None = None
    claim: dict[str, str] | None = None
    relates: list[str] = field(default_factory=list)
    contradicts: list[str] = field(default_factory=list)  # Why an import is untrusted.
    namespace: str | None = None  # None for one that every namespace sees.
    cites: list[str] = field(default_factory=list)
    rests_on: str | None = None
    expires: str | None = None
    stale: bool = False
    caveat: str | None = None  # Why it is stale.
    provenance: dict[str, str] = field(default_factory=dict)
    score: float | None = None  # From `get`, `similar` and `conflicts`.
    why: str | None = None  # What the score is made of, or what kind of conflict it is.


@dataclass(frozen=True)
class Added(Entry):
    """An entry as a change has left it, with what the change came across."""

    duplicate: bool = False  # It was there already.
    conflicts: list[Entry] = field(default_factory=list)
    pattern: str | None = None  # A pattern that it completes, or a tag that keeps being corrected.
    replaced: Entry | None = None  # What a correction struck out.
    in_profile: bool | None = None  # From `add`: whether it is in every prompt. None if it is not of that kind.
    dropped: list[str] = field(default_factory=list)  # Parts of `replaced` that went with it, and may still be true.


def dropped_line(dropped: Sequence[str]) -> str:
    """What a person or a model is told of the parts that a correction has dropped."""
    parts = "; ".join(f"“{' '.join(part.split())}”" for part in dropped)
    return f"No longer in memory: {parts}. Add again whatever of that is still true."


@dataclass(frozen=True)
class Forgotten:
    """What `forget` has changed, and where the text may still be."""

    id: str
    changed: list[str]
    in_git: bool  # The history of a git repository may still hold the text.
    also_in: list[str]  # Other places, as PATH:LINE, that say the same. They are the user's to remove.


@dataclass(frozen=True)
class Imported:
    """How many of an import's entries went which way."""

    added: int = 0
    known: int = 0  # There already, by id or by text.
    retired: int = 0  # Live here, and superseded in the import.
    skipped: list[str] = field(default_factory=list)  # Ids of those that may not be stored.
    untrusted: int = 0  # Of those added.
