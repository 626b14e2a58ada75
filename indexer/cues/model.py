"""What the commands on cues return."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Passage:
    """A passage as a model may be sent it: without secrets or struck-out text."""

    id: str
    topic: str  # With the headings under it, joined by " › ".
    path: str
    start_line: int
    end_line: int
    text: str


@dataclass(frozen=True)
class PendingCues:
    passages: list[Passage]  # The most useful first.
    left: int  # How many more there are.
    languages: list[str]  # Those that the user types, by their English names.
    instructions: str  # For the model that is to write the cues.


@dataclass(frozen=True)
class PassageCues(Passage):
    cues: list[str]
    pending: bool  # It needs more: most of it was written after them, or they are only a few.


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
