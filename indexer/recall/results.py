"""What a turn returns."""

from dataclasses import dataclass, field

from indexer.search.hits import Hit


@dataclass(frozen=True)
class RecalledBlock(Hit):
    """A passage as it is shown in the recalled text."""

    reason: str = ""
    excerpt: bool = False  # Only the lines that matter are shown.


@dataclass(frozen=True)
class Pointer:
    """A passage that may help, named in the recalled text for the model to open."""

    id: str
    topic: str
    path: str
    start_line: int
    end_line: int
    about: str  # A few words on what is there.
    reason: str


@dataclass(frozen=True)
class Verdict:
    """Why one block came in or stayed out."""

    id: str
    topic: str
    path: str
    start_line: int
    score: float
    signals: dict[str, float]
    included: bool  # As a passage.
    reason: str
    chance: float = 0.0  # That the turn needs it.
    pointed_to: bool = False
    cues: list[str] = field(default_factory=list)  # Those of its cues that the message matched best.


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
    pointers: list[Pointer] = field(default_factory=list)
    need: float = 0.0  # The chance that the turn needs any note.


@dataclass(frozen=True)
class Observation:
    hits: list[str] = field(default_factory=list)  # The topics that the reply drew on.
    topic: str | None = None
    counted: bool = False


@dataclass(frozen=True)
class CurrentTopic:
    topic: str | None = None
    summary: str = ""
