"""What a search returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hit:
    """A passage. `path` is relative to the workspace; lines count from 1 and include the last."""

    id: str
    topic: str
    path: str
    start_line: int
    end_line: int
    text: str
    score: float
    subheadings: str
    date: str | None
    label: str = ""  # Any caveat, and an entry's type and confidence.
    stale: bool = False  # What it rests on has changed or expired, or a file that it names is gone.
