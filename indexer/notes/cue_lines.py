"""The file of cues: JSON Lines, each with the cues of one passage and the hashes by which that passage is known.

A line stands alone and holds none of the passage's words, so git can merge two clones' files by keeping both sides.
"""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from indexer.notes.model import short_hash
from indexer.text.encoding import decode
from indexer.text.frames import printable
from indexer.text.secrets import MASK, mask
from indexer.text.size import split_lines, well_formed, width

VERSION = 1
MOST_CUES = 30  # Of one passage.
WIDEST_CUE = 80  # A Chinese character counts as two.
_CONFLICT_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_REQUIRED = ("passage", "cues")
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_MARKS = re.compile("(?:[0-9a-f]{6}){0,64}")


class CueLine(NamedTuple):
    passage: str  # The hash of the passage's text.
    cues: tuple[str, ...]  # Empty for a passage that was looked at and needs none.
    entry: str = ""  # Its id, if it is an entry.
    partial: bool = False  # They are a few words from a review or a person, and the passage still wants the rest.
    # These find the passage again after an edit. `search/cue_marks.py` makes them.
    note: str = ""  # A hash of its path.
    topic: str = ""  # A hash of its topic's name.
    size: int = 0
    marks: str = ""
    struck: str = ""  # A hash of what is struck out in it.
    # A line with this has no passage. It is the id of a line that was withdrawn, which a merge must not bring back.
    void: str = ""
    # These are only on a line that is kept out of git.
    since: str = ""  # The day.
    checkout: str = ""  # What git had checked out then.
    confined: bool = False  # Its note is not for git, so it must not pass to a like passage in another.

    @property
    def id(self) -> str:
        return short_hash("\0".join((self.passage, self.entry, self.marks, self.void, str(self.partial), *self.cues)))


_FIELD_TYPES = [type(value) for value in CueLine("", ())]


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
        written = written.rstrip("\r\n")
        if not written.strip() or written.startswith(_CONFLICT_MARKERS):
            is_untidy = is_untidy or bool(written.strip())
            continue
        try:
            line_id, line = _read_line(written)
            is_untidy = is_untidy or line_id in lines
            lines.setdefault(line_id, line)
        except _NewerLine:
            unread.append(written)
            fault = fault or f"{number}: is from a newer memidx, and such lines are skipped. Upgrade memory-indexer."
        except (ValueError, TypeError, KeyError, RecursionError):
            unread.append(written)
            fault = fault or f"{number}: is damaged, and is skipped. Delete that line, and use `memidx cues add`."
    return CueFile(lines, tuple(unread), fault, is_untidy)


class _NewerLine(Exception):
    pass


@lru_cache(maxsize=1 << 15)  # A command that changes one line reads the file again.
def _read_line(written: str) -> tuple[str, CueLine]:
    fields = json.loads(written)
    if fields["v"] > VERSION:
        raise _NewerLine
    del fields["v"]
    if not isinstance(fields["cues"], list):
        raise TypeError
    fields["cues"] = tuple(fields["cues"][:MOST_CUES])
    line = CueLine(**fields)
    if list(map(type, line)) != _FIELD_TYPES or not 0 <= line.size < 1 << 24 or not _MARKS.fullmatch(line.marks):
        raise ValueError
    if "\\u" in written:
        _written(line).encode()  # Raises for half a character, which could not be written back.
    return line.id, line


def _written(line: CueLine) -> str:
    fields = {name: value for name, value in zip(line._fields, line, strict=True) if value or name in _REQUIRED}
    return _to_json({"v": VERSION, **fields})


def standing_lines(*files: CueFile) -> dict[str, CueLine]:
    """By id, the lines of these files that have not been withdrawn. A later file's version of a line counts."""
    lines = {line_id: line for file in files for line_id, line in file.lines.items()}
    for void in [line.void for line in lines.values() if line.void]:
        lines.pop(void, None)
    return lines


def cue_file_text(lines: Iterable[CueLine], unread: Iterable[str], newline: str) -> str:
    """The lines in the order of their hashes. Two clones' new lines then seldom touch, and so merge in any tool."""
    return "".join(written + newline for written in (*sorted(set(map(_written, lines))), *unread))


def split_cues(text: str) -> list[str]:
    """Cues that were given as one text."""
    return re.split("[,，、;；]", text)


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
