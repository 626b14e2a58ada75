"""The file of cues: JSON Lines, each with the cues of one passage and the hashes by which that passage is known.

A line stands alone and holds none of the passage's words, so git can merge two clones' files by keeping both sides.
"""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from indexer.notes.model import short_hash
from indexer.text.encoding import decode
from indexer.text.frames import printable
from indexer.text.secrets import MASK, mask
from indexer.text.size import split_lines, well_formed, width

VERSION = 1
MOST_CUES = 30  # Of one passage.
WIDEST_CUE = 80  # A Chinese character counts as two.
_CONFLICT_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_MARKS = re.compile("(?:[0-9a-f]{6}){0,64}")


class CueLine(NamedTuple):
    passage: str  # The hash of the passage's text.
    cues: tuple[str, ...]  # Empty for a passage that was looked at and needs none.
    entry: str = ""  # Its id, if it is an entry.
    # These four find the passage again after an edit. `search/cue_marks.py` explains the last two.
    note: str = ""  # A hash of its path.
    topic: str = ""  # A hash of its topic's name.
    size: int = 0
    marks: str = ""
    # Only on a line that is kept out of git: since which day, and what was checked out then.
    since: str = ""
    checkout: str = ""

    @property
    def id(self) -> str:
        return short_hash("\0".join((self.passage, self.entry, self.marks, *self.cues)))

    def as_json(self) -> str:
        fields = {name: value for name, value in self._asdict().items() if value or name in ("passage", "cues")}
        return json.dumps({"v": VERSION, **fields}, ensure_ascii=False, separators=(",", ":"))


class CueFile(NamedTuple):
    lines: dict[str, CueLine]  # By id.
    unread: tuple[str, ...] = ()  # Lines that are damaged or of a newer version. A rewrite keeps them.
    fault: str = ""  # What is wrong with the first of those, after its line number.
    is_untidy: bool = False  # A git merge has left conflict markers, or a line twice.


@lru_cache(maxsize=2)
def parse_cue_file(data: bytes) -> CueFile:
    """A file's lines. The result is shared between callers, who must not change it."""
    lines: dict[str, CueLine] = {}
    unread, fault, is_untidy = [], "", False
    for number, written in enumerate(split_lines(decode(data).text if data else ""), 1):
        if not written.strip() or written.startswith(_CONFLICT_MARKERS):
            is_untidy = is_untidy or bool(written.strip())
            continue
        try:
            line = _line_of(json.loads(written))
            is_untidy = lines.setdefault(line.id, line) is not line or is_untidy
        except _NewerLine:
            unread.append(written.rstrip("\r\n"))
            fault = fault or f"{number}: is from a newer memidx, and such lines are skipped. Upgrade memory-indexer."
        except (ValueError, TypeError, KeyError, RecursionError):
            unread.append(written.rstrip("\r\n"))
            fault = fault or f"{number}: is damaged, and is skipped. Delete that line, and use `memidx cues add`."
    return CueFile(lines, tuple(unread), fault, is_untidy)


class _NewerLine(Exception):
    pass


def _line_of(fields: Any) -> CueLine:
    if fields["v"] > VERSION:
        raise _NewerLine
    del fields["v"]
    if not isinstance(fields["cues"], list):
        raise TypeError
    line = CueLine(**{**fields, "cues": tuple(fields["cues"][:MOST_CUES])})
    # Joining raises a TypeError for anything but text, and encoding a ValueError for half a character.
    "".join((line.passage, line.entry, line.note, line.topic, line.since, line.checkout, *line.cues)).encode()
    if not isinstance(line.size, int) or not 0 <= line.size < 1 << 24 or not _MARKS.fullmatch(line.marks):
        raise ValueError
    return line


def cue_file_text(lines: Iterable[CueLine], unread: Iterable[str], newline: str) -> str:
    """The lines in the order of their hashes. Two clones' new lines then seldom touch, and so merge in any tool."""
    return "".join(written + newline for written in (*sorted({line.as_json() for line in lines}), *unread))


def tidied(cue: str) -> str:
    return " ".join(filter(None, map(printable, well_formed(cue).split())))


def why_unfit(cue: str) -> str:
    """Why a tidied cue may not be stored or matched, or "" if it may."""
    if width(cue) > WIDEST_CUE:
        return f"is over {WIDEST_CUE} characters, or {WIDEST_CUE // 2} Chinese ones"
    if not any(map(str.isalnum, cue)):
        return "has no word"
    if MASK in mask(cue):
        return "looks like a secret"
    return ""


def fit_cues(cues: Iterable[str]) -> list[str]:
    """The first cues that one passage may have, each once. The file may be a stranger's, so reading screens it too."""
    kept: dict[str, str] = {}
    for cue in cues:
        cue = tidied(cue[: 4 * WIDEST_CUE])
        if not why_unfit(cue):
            kept.setdefault(cue.casefold(), cue)
        if len(kept) == MOST_CUES:
            break
    return list(kept.values())
