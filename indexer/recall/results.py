"""What a turn returns."""

from dataclasses import dataclass, field

from indexer.search.hits import Hit


@dataclass(frozen=True)
class RecalledBlock(Hit):
    """A passage as it is shown in the recalled text."""

    reason: str = ""
    excerpt: bool = False  # Only the matching part fitted the budget.


@dataclass(frozen=True)
class Verdict:
    """Why one block came in or stayed out."""

    id: str
    topic: str
    path: str
    start_line: int
    score: float
    signals: dict[str, float]
    included: bool
    reason: str


@dataclass(frozen=True)
class Recall:
    text: str = ""  # Ready for a prompt. Empty when nothing is needed.
    tokens: int = 0
    topic: str | None = None  # The session's current topic, after this turn.
    blocks: list[RecalledBlock] = field(default_factory=list)
    dominant: str | None = None
    shares: dict[str, dict[str, float]] = field(default_factory=dict)  # By window: "3", "5" and "10".
    hits: list[str] = field(default_factory=list)  # The topics that the message clearly matched.
    counted: bool = False  # Whether it was recorded as a turn.
    silence: str | None = None  # Why nothing was recalled.
    explanation: list[Verdict] = field(default_factory=list)


@dataclass(frozen=True)
class Observation:
    hits: list[str] = field(default_factory=list)  # The topics that the reply drew on.
    topic: str | None = None
    counted: bool = False


@dataclass(frozen=True)
class CurrentTopic:
    topic: str | None = None
    summary: str = ""
