"""The one kind of event that every host's JSON is read into."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from indexer.transcripts.actions import Action
from indexer.transcripts.tool_calls import Read

START, PROMPT, TOOL, REPLY, COMPACTED = "start", "prompt", "tool", "reply", "compacted"


@dataclass
class Event:
    kind: str = ""  # Empty for one that needs nothing done.
    name: str = ""  # As the host calls it.
    session: str = ""
    turn_id: str = ""
    text: str = ""  # The reply, or the person's words in the prompt.
    cwd: str = ""
    transcript: str = ""
    automated: bool = False
    is_from_owner: bool = True  # Other people may be allowed to write to the agent, but not to its memory.
    starts_afresh: bool = False  # The model has none of what was injected before.
    is_new_session: bool = False
    is_of_subagent: bool = False
    action: Action = field(default_factory=Action)
    is_fork: bool = False  # A new session that starts with another's history.
    seconds_since_reply: float | None = None
    reads: list[Read] = field(default_factory=list)
    turn_of_reads: str = ""  # If given, the reads count only in the turn of this id.
    reads_whole_lines: bool = False  # A shell command may have filtered what it read.

    @property
    def needs_nothing(self) -> bool:
        """Whether it is a tool call that only looked around, as most do."""
        return self.kind == TOOL and not (self.action or self.reads)

    def works_in(self, folder: Path) -> bool:
        return os.path.isabs(self.cwd) and os.path.realpath(self.cwd) == str(folder)
