"""What the commands on cues return."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class PendingPassage:
    """A passage that lacks cues, with its secrets masked."""

    id: str
    topic: str  # With the headings under it, joined by " › ".
    path: str
    start_line: int
    end_line: int
    text: str


@dataclass(frozen=True)
class PendingCues:
    passages: list[PendingPassage]  # The most useful first.
    left: int  # How many more there are.
    languages: list[str]  # Those that the user types, by their English names.
    instructions: str  # For the model that is to write the cues.


@dataclass(frozen=True)
class PassageCues:
    id: str
    topic: str
    path: str
    start_line: int
    end_line: int
    cues: list[str]
    outgrown: bool  # Most of the passage was written after its cues, so it is pending again.


@dataclass(frozen=True)
class CueCoverage:
    covered: int  # Passages that have cues, or were found to need none.
    passages: int
    share: float


@dataclass(frozen=True)
class CuesChanged:
    passages: int
    cues: int
    coverage: CueCoverage  # Afterwards.
    skipped: list[str] = field(default_factory=list)  # Each line or cue that was left out, with the reason.


@dataclass(frozen=True)
class CuesWritten:
    """What `write_cues` is about to send, and how far it has got."""

    command: list[str]
    languages: list[str]
    passages: int
    tokens: int  # Estimated, of all the requests.
    requests: int
    done: int = 0  # Requests, the failed ones too.
    stored: int = 0  # Passages.
    failures: list[str] = field(default_factory=list)
