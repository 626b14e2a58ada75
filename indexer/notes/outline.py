"""Headings and topics of a file.

People leave fences open, omit the space after `#` and commit conflict markers. A strict parser then hides every
later heading, so headings are found here, and markdown-it-py gets one section at a time.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from indexer.notes.markdown import plain
from indexer.text.frames import printable
from indexer.text.secrets import mask

_FENCE = re.compile(r"[ \t]*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})(.*)")
_HEADING = re.compile(r" ?(#{1,6})(?:[ \t\u3000\xa0]+(\S.*)|([^\W\d_].*))")
_UNDERLINE = re.compile(r" {0,3}(?:(={2,})|-{2,})[ \t]*")
_NOT_A_TITLE = re.compile(r"\s|[-*+] |\d+[.)] |[>|<§#`~]|[-*_=]{3}")
_LONGEST_NAME = 200
CONFLICT_STARTS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
CONFLICT_MARKER = re.compile(r"(?:<{7}|\|{7}|>{7})(?: .*)?|={7}")


class Section(NamedTuple):
    """A heading and the lines up to the next. Line numbers count from 0, and ends are exclusive."""

    level: int  # 0 for the text before any heading.
    heading: str
    start: int
    body: int
    end: int


class Placed(NamedTuple):
    """A section, with the topic and subheadings that it lies under."""

    section: Section
    topic: str  # Empty for the title and the text under it.
    opens_topic: bool
    subheadings: tuple[str, ...]


class Verbatim(NamedTuple):
    lines: set[int]  # Inside closed fences and comments.
    comments: set[int]  # Those of them in comments.
    unclosed: set[int]  # Fence openers that nothing closes.


def find_verbatim(lines: list[str]) -> Verbatim:
    """The lines in code fences and comments, where no heading, entry or link counts."""
    inside: set[int] = set()
    unclosed: set[int] = set()
    marks = [(n, found[1], found[2].strip()) for n, found in _fence_lines(lines)]
    closers = _closers([fence for _, fence, _ in marks])
    position = 0
    while position < len(marks):
        start, closer = marks[position][0], closers.get(position)
        # A closing fence names no language, so one that does is the start of the next.
        if closer is None or marks[closer][2]:
            unclosed.add(start)
            position += 1
        else:
            inside.update(range(start, marks[closer][0] + 1))
            position = closer + 1
    comments = _comment_lines(lines, inside)
    return Verbatim(inside | comments, comments, unclosed)


def _comment_lines(lines: list[str], fenced: set[int]) -> set[int]:
    """The lines of the comments that run over several."""
    comments: set[int] = set()
    opened = None
    for number, line in enumerate(lines):
        if line.startswith("<!--") and number not in fenced:
            opened = None if "-->" in line else number
        elif opened is not None and "-->" in line and "<!-- memidx" not in line:  # An entry closes only its own.
            comments.update(range(opened, number + 1))
            opened = None
    return comments


def _closers(fences: list[str]) -> dict[int, int]:
    """For each fence, the next that has its character and is at least as long."""
    closers = {}
    waiting: dict[str, list[int]] = {"`": [], "~": []}
    for number, fence in enumerate(fences):
        earlier = waiting[fence[0]]
        while earlier and len(fences[earlier[-1]]) <= len(fence):
            closers[earlier.pop()] = number
        earlier.append(number)
    return closers


def _fence_lines(lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    for number, line in enumerate(lines):
        if ("```" in line or "~~~" in line) and (found := _FENCE.match(line)):
            yield number, found


def conflicts(lines: list[str]) -> Iterator[list[int]]:
    """The marker lines of each complete git conflict."""
    markers: list[int] = []
    for number, line in enumerate(lines):
        if line[:1] in "<|=>" and CONFLICT_MARKER.fullmatch(line):
            if line[0] == "<":
                markers = [number]
            elif markers:
                markers.append(number)
            if markers and line[0] == ">":
                yield markers
                markers = []


def sections(lines: list[str]) -> list[Section]:
    """Cut lines, given without their ends, from heading to heading."""
    verbatim = find_verbatim(lines).lines
    headings = [(0, "", 0, 0)]
    for number, line in enumerate(lines):
        if not line or line[0] not in "#=- " or number in verbatim:
            continue
        if found := _HEADING.match(line):
            if found[2] or _is_tight_heading(found[1], found[3], number == 0 or not lines[number - 1].strip()):
                written = (found[2] or found[3]).rstrip()
                bare = written.rstrip("#")
                headings.append((len(found[1]), bare if bare.endswith(" ") else written, number, number + 1))
        elif number > headings[-1][3] and (found := _UNDERLINE.fullmatch(line)):
            alone = number - 1 == headings[-1][3] or not lines[number - 2].strip()
            if alone and _could_be_title(lines[number - 1]):
                headings.append((1 if found[1] else 2, lines[number - 1], number - 1, number + 1))
    ends = [start for _, _, start, _ in headings[1:]] + [len(lines)]
    return [
        Section(level, name_of(written), start, body, end)
        for (level, written, start, body), end in zip(headings, ends, strict=True)
    ]


def name_of(written: str) -> str:
    """A heading or title as a topic's name: plain, printable, short and with secrets masked."""
    return printable(mask(plain(written)))[:_LONGEST_NAME].strip()


def _is_tight_heading(hashes: str, text: str, after_blank: bool) -> bool:
    """Whether hashes without a space start a heading: `#Transmitter` and `#標題` do, `#tag #other` does not."""
    if "#" in text.rstrip("# ") or not _could_be_title(text):
        return False
    return len(hashes) > 1 or (after_blank and not text[0].islower())


def _could_be_title(line: str) -> bool:
    """Whether a line reads like a title. A sentence above `---` is a sentence and a rule, whatever CommonMark says."""
    return 0 < len(line) <= 80 and not _NOT_A_TITLE.match(line) and line.rstrip()[-1] not in ".。!！,，;；"


def place(found: list[Section], by_heading: bool) -> tuple[str, list[Placed]]:
    """The file's title, and each section's topic: every H2 under the title, and every later H1."""
    title, topic, top_level = "", "", 2
    trail: list[Section] = []
    placed = []
    for number, section in enumerate(found):
        is_title = number == 1 and section.level == 1
        opens = by_heading and not is_title and 0 < section.level <= top_level and bool(section.heading)
        if is_title:
            title = section.heading
        elif opens:
            topic, top_level, trail = section.heading, section.level, []
        elif section.level:
            trail = [*(outer for outer in trail if outer.level < section.level), section]
        placed.append(Placed(section, topic, opens, tuple(outer.heading for outer in trail)))
    return title, placed
