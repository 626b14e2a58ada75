"""What a host's model still holds of the text that one session was given.

The file only grows until the host compacts its history, and each line is one of:

    KEY…       these reached the model as the conversation began. The key `began:TIME` says when
    ?          a prompt came. If the turn before it has not ended, the host may have dropped all that it was given
    + KEY…     the turn was given these, or the agent read them itself
    .          the turn ended
"""

import time
from collections.abc import Collection
from contextlib import suppress
from math import inf
from pathlib import Path

from indexer.config.folders import make_private
from indexer.notes.model import short_hash
from indexer.reading import read_optional
from indexer.recall.store import remove_idle_sessions
from indexer.storage.own_files import open_with_mode

# A rewind takes turns out of the history, and no host reports one. So what a turn was given counts only this long.
_TURNS_HELD = 20
_BEGAN = "began:"
_SLACK = 3  # Seconds.


class Sent:
    def __init__(self, state_folder: Path, session: str) -> None:
        self._path = state_folder / "sent" / short_hash(session)

    def held(self) -> dict[str, int]:
        """The key of each text that the model holds, with the turns that have ended since it was sent."""
        from_the_start: list[str] = []
        turns: list[list[str]] = []
        open_turn: list[str] = []
        for line in (read_optional(self._path) or b"").decode("ascii", "replace").splitlines():
            words = line.split()
            if line == "?":
                open_turn = []
            elif line.startswith("+"):
                open_turn += words[1:]
            elif line == ".":
                turns.append(open_turn)
                open_turn = []
            else:
                from_the_start += words
        recent = turns[-_TURNS_HELD:]
        ages = {key: len(recent) - place for place, keys in enumerate(recent, 1) for key in keys}
        return ages | dict.fromkeys(from_the_start, 0)

    def ever(self) -> dict[str, int]:
        """Like `held`, for all that was sent since the last compaction, in the turn that is under way too."""
        return dict.fromkeys((read_optional(self._path) or b"").decode("ascii", "replace").split(), 0)

    def has_ended_a_turn(self) -> bool:
        return "." in self.ever()

    def began_at(self) -> float:
        """When the host last read its own files, as far as is known. Until then it does not see an edit."""
        times = [key.removeprefix(_BEGAN) for key in self.held() if key.startswith(_BEGAN)]
        return max((int(one) / 1e9 + 1e-6 for one in times if one.isdecimal()), default=inf)

    def add_opening(self, keys: Collection[str]) -> None:
        # By the file system's clock, which can be a moment behind, as it is compared with the times of files.
        self._append(*keys)
        self._append(f"{_BEGAN}{self._path.stat().st_mtime_ns}")

    def begin_turn(self) -> None:
        self._append("?")

    def add_to_turn(self, keys: Collection[str]) -> None:
        self._append("+", *keys)

    def end_turn(self) -> None:
        self._append(".")

    def continue_from_fork(self, seconds_since_reply: float) -> None:
        """Start with what the forked session had. Only the time of its last reply tells which one that was."""
        replied_at = time.time() - seconds_since_reply
        with suppress(OSError):
            sessions = [path for path in self._path.parent.iterdir() if abs(path.stat().st_mtime - replied_at) < _SLACK]
            if len(sessions) == 1 and not self._path.exists():
                self._append(sessions[0].read_text("ascii", "replace").rstrip())

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def _append(self, *words: str) -> None:
        if not self._path.exists():
            remove_idle_sessions(make_private(self._path.parent))
        with open_with_mode(self._path, "ab") as file:
            file.write(f"{' '.join(words)}\n".encode())
