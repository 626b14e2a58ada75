"""Writes the pieces that leave one file into another: verbatim, under the same headings, and only once."""

import re
from collections import Counter, defaultdict
from functools import cache, partial
from itertools import groupby

from indexer.notes.links import rebase
from indexer.sync.overflow import Overflow, Piece, before_blanks, trimmed_text
from indexer.text.size import line_end, paragraph_gap, split_lines, terminated

_Place = tuple[str, tuple[str, ...]]  # A topic and the subheadings within it.


def move_into(source: Overflow, source_path: str, text: str, path: str, loose_topic: str) -> str:
    """The destination's text with the moving pieces in it. Those from under no heading go under `loose_topic`."""
    return _Move(source, rebase(source.lines, source_path, path), text, loose_topic).text()


def missing_lines(lines: list[str], text: str) -> list[str]:
    """The lines that a text does not hold. Links may have been rebased, and headings may have joined their namesake."""
    held = set(map(line_identity, split_lines(text)))
    return [line for line in lines if any(map(str.isalnum, line)) and line_identity(line) not in held]


def line_identity(line: str) -> str:
    """A line without what a move may change: its indent, a heading's level, and the folders in its links."""
    line = line.strip()
    if line.startswith("#"):
        line = line.strip("# \t")
    return re.sub(r"(?:\.\.?/|memory/)+", "", line) if "/" in line else line


class _Move:
    """One move, worked out as additions to the destination, which is `home`."""

    def __init__(self, source: Overflow, lines: list[str], text: str, loose_topic: str) -> None:
        self.source, self.loose_topic = source, loose_topic
        self.newline = line_end(text) if text else line_end("".join(lines[:1]))
        self.lines = [line.rstrip("\r\n") + self.newline for line in lines]
        self.home = Overflow(split_lines(text))
        self.sections: dict[_Place, int] = {
            (spot.topic, spot.subheadings): number for number, spot in enumerate(self.home.placed) if spot.topic
        }
        self.held: Counter[tuple[_Place, str]] = Counter()
        for piece in self.home.pieces:
            spot = self.home.placed[piece.section]
            self.held[(spot.topic, spot.subheadings), self.home.said(piece)] += 1
        # By line of the destination, then by order there: a section's own text comes before new subsections.
        self.additions: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        self.opened: dict[int, tuple[int, int]] = {}  # Source sections whose heading is written, and where.
        # Each section of the destination with the last one under it, or with itself.
        self.last_under = {
            outer: inner for inner in range(len(self.home.placed)) for outer in self.home.ancestry(inner)
        }
        chapters = (spot.section.start for spot in self.home.placed if spot.opens_topic and spot.section.level == 1)
        self.first_chapter = next(chapters, len(self.home.lines))
        self._before_blanks = cache(partial(before_blanks, self.home.bare))

    def text(self) -> str:
        moving = (piece for piece in self.source.pieces if piece.moving)
        for section, pieces in groupby(moving, key=lambda piece: piece.section):
            self._add(section, list(pieces))
        text, position = "", 0
        for line in sorted(self.additions):
            text += "".join(self.home.lines[position:line])
            for _, parts in sorted(self.additions[line].items()):
                addition = "".join(parts)
                text = terminated(text, self.newline)
                continues_list = addition.startswith(("- ", "* ")) and self.home.bare[line - 1].startswith(addition[:2])
                if not continues_list:
                    text += paragraph_gap(text, self.newline)
                text += addition
            if line < len(self.home.lines) and self.home.bare[line].strip():
                text += self.newline
            position = line
        return text + "".join(self.home.lines[position:])

    def _place(self, section: int) -> _Place:
        spot = self.source.placed[section]
        return spot.topic or self.loose_topic, spot.subheadings

    def _add(self, section: int, pieces: list[Piece]) -> None:
        body, table, previous_end = "", -1, -1
        for piece in pieces:
            lines = self.lines[piece.start : piece.end]
            key = self._place(section), trimmed_text(lines)
            if self.held[key] > 0:  # The destination has it already, as after a move that was cut short.
                self.held[key] -= 1
                continue
            if piece.header != table or (piece.start != previous_end and piece.header < 0 and not _is_item(lines)):
                body += paragraph_gap(body, self.newline)
            if piece.header not in (-1, table):
                body += "".join(self.lines[piece.header : piece.header + 2])
            body += "".join(lines)
            table, previous_end = piece.header, piece.end
        chain = self.source.ancestry(section)
        if not self.source.placed[section].topic:
            chain.insert(0, -1)
        self._append(self._open(chain), body)

    def _append(self, where: tuple[int, int], text: str) -> None:
        if text.strip():
            so_far = self.additions[where[0]][where[1]]
            gap = paragraph_gap(so_far[-1], self.newline) if so_far else ""
            so_far.append(gap + text.rstrip("\r\n") + self.newline)

    def _open(self, chain: list[int]) -> tuple[int, int]:
        """Where a section's text goes, after writing those of its headings that the destination lacks."""
        where, joined = None, None
        for depth, section in enumerate(chain):
            if section in self.opened:
                where = self.opened[section]
                continue
            place, heading, level = self._heading(section)
            namesake = None if where else self.sections.get(place)
            if namesake is not None and self._can_join(namesake, heading, level):
                joined = namesake
                continue
            if where is None:
                where = (self._end_of(joined), 100 - depth) if joined is not None else self._new_topic(level)
            self._append(where, heading)
            self.opened[section] = where
        if where is None:
            assert joined is not None
            return self._before_blanks(self.home.placed[joined].section.end), 0
        return where

    def _heading(self, number: int) -> tuple[_Place, str, int]:
        if number < 0:
            return (self.loose_topic, ()), f"## {self.loose_topic}{self.newline}", 2
        section = self.source.placed[number].section
        return self._place(number), "".join(self.lines[section.start : section.body]), section.level

    def _can_join(self, namesake: int, heading: str, level: int) -> bool:
        """Whether a section can go under the destination's heading of the same name.

        It cannot if its own heading has a link or comment that would be lost, or its subsections would become topics.
        """
        section = self.home.placed[namesake].section
        written = line_identity(self.home.bare[section.start])
        return section.level <= level and line_identity(split_lines(heading)[0]) == written

    def _end_of(self, section: int) -> int:
        return self._before_blanks(self.home.placed[self.last_under[section]].section.end)

    def _new_topic(self, level: int) -> tuple[int, int]:
        """Where a new topic goes. An H2 after a later H1 would be a part of that topic, so it goes before the first."""
        return self._before_blanks(len(self.home.lines) if level == 1 else self.first_chapter), 103 - level


def _is_item(lines: list[str]) -> bool:
    return bool(lines) and bool(re.match(r"[-*+] ", lines[0]))
