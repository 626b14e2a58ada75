"""What a host's model still holds of the text that one session was given.

The file only grows until the host compacts its history, and each line is one of:

    KEY…       these reached the model as the conversation began
    ?          a prompt came. If the turn before it has not ended, the host may have dropped all that it was given
    + KEY…     the turn was given these, or the agent read them itself
    .          the turn ended
"""

from collections.abc import Collection
from pathlib import Path

from indexer.config.folders import make_private
from indexer.notes.model import short_hash
from indexer.reading import read_optional
from indexer.recall.store import remove_idle_sessions
from indexer.storage.own_files import open_with_mode

# A rewind takes turns out of the history, and no host reports one. So what a turn was given counts only this long.
_TURNS_HELD = 20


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

    def add_opening(self, keys: Collection[str]) -> None:
        self._append(*keys)

    def begin_turn(self) -> None:
        self._append("?")

    def add_to_turn(self, keys: Collection[str]) -> None:
        self._append("+", *keys)

    def end_turn(self) -> None:
        self._append(".")

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def _append(self, *words: str) -> None:
        if not self._path.exists():
            remove_idle_sessions(make_private(self._path.parent))
        with open_with_mode(self._path, "ab") as file:
            file.write(f"{' '.join(words)}\n".encode())
