"""A file's hand-written text as ranked pieces that can be taken out. `staying.py` chooses which are."""

import re
from collections import defaultdict
from dataclasses import dataclass

from indexer.notes import host_text
from indexer.notes.cutting import pointer_of
from indexer.notes.front_matter import read_front_matter
from indexer.notes.outline import Placed, Section, place, sections
from indexer.notes.units import CODE, PARAGRAPH, ROW, Unit, units
from indexer.sync.standing_rules import is_order, is_rules_heading, is_standing_rule, may_be_rule
from indexer.text.spans import COMMENT, without_spans

_KEEP_MARK = re.compile(r"(?<!`)<!--\s*memidx:keep\s*-->", re.IGNORECASE)

# From the least claim to stay to the greatest.
PROMOTED, ORDINARY, INSTRUCTION, POINTER, STANDING, KEPT = range(6)
REASONS = {
    PROMOTED: "machine-promoted text goes first",
    ORDINARY: "hand-written text is over its allowance",
    INSTRUCTION: "it reads like instructions, but hand-written text is still over its allowance",
    POINTER: "hand-written index lines would break the budget",
    STANDING: "standing rules would break the budget",
}

Holder = tuple[str, int]  # "section" and its number, or "table" and its first line.


@dataclass
class Piece:
    """A bullet, paragraph, table or fence; or, with no lines, an empty section."""

    section: int
    start: int
    end: int
    rank: int
    kind: str = PARAGRAPH
    header: int = -1  # Where the two head lines of a row's table are.
    moving: bool = False
    left_as: int = ORDINARY  # The rank of the whole thought that it moves with.


class Overflow:
    """A file's hand-written lines as ranked pieces, and what is left of it as pieces are taken out."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.bare = [line.rstrip("\r\n") for line in lines]
        header = read_front_matter(lines).length
        self.title, self.placed = place(sections([""] * header + self.bare[header:]), by_heading=True)
        self.parents = _parents(self.placed)
        self._marked = set(filter(self._is_marked, range(len(self.placed))))
        self.pieces = [piece for number in range(len(self.placed)) for piece in self._pieces(number, header)]
        self.removed: set[int] = set()
        self._staying: dict[Holder, int] = defaultdict(int)
        for piece in self.pieces:
            for holder in self.holders(piece):
                self._staying[holder] += 1

    def ancestry(self, section: int) -> list[int]:
        """A section and those around it, outermost first, without the title."""
        chain = []
        while section >= 0 and (self.placed[section].topic or self.placed[section].subheadings):
            chain.append(section)
            section = self.parents[section]
        return chain[::-1]

    def topic_of(self, piece: Piece) -> str:
        return self.placed[piece.section].topic

    def said(self, piece: Piece) -> str:
        """A piece's text, in a form that can be compared across files."""
        return trimmed_text(self.bare[piece.start : piece.end])

    def remaining(self, end: int | None = None) -> list[str]:
        """The lines that stay, up to a line."""
        underlined = {spot.section.start for spot in self.placed if spot.section.body - spot.section.start == 2}
        kept: list[str] = []
        for number, line in enumerate(self.lines[:end]):
            if number not in self.removed:
                if number in underlined and number - 1 in self.removed and kept and kept[-1].strip():
                    kept.append(line[len(self.bare[number]) :])  # Or it would stop being a heading.
                kept.append(line)
        return kept

    def lines_of(self, holder: Holder) -> range:
        """The lines of a heading or a table's head, with the blank ones below."""
        kind, number = holder
        if kind == "table":
            return range(number, number + 2)
        section = self.placed[number].section
        end = next((line for line in range(section.body, section.end) if self.bare[line].strip()), section.end)
        return range(section.start, end)

    def holders(self, piece: Piece) -> list[Holder]:
        """The headings and table head that must stay for as long as this piece does."""
        table = [("table", piece.header)] if piece.header >= 0 else []
        return table + [("section", number) for number in self.ancestry(piece.section)]

    def take(self, piece: Piece) -> None:
        """Mark a piece as moving, with the headings and table head that nothing else needs."""
        piece.moving = True
        leaving = set(range(piece.start, before_blanks(self.bare, piece.end, piece.start)))
        # A blank line after a piece also parts what is left around it.
        if piece.start == 0 or not self.bare[piece.start - 1].strip():
            leaving.update(range(piece.start, piece.end))
        for holder in self.holders(piece):
            self._staying[holder] -= 1
            if not self._staying[holder]:
                kind, number = holder
                if kind == "table":
                    leaving.update((number, number + 1))
                else:
                    leaving.update(range(self.placed[number].section.start, self.placed[number].section.end))
        self.removed |= {number for number in leaving if not _KEEP_MARK.search(self.bare[number])}

    def _pieces(self, number: int, header: int) -> list[Piece]:
        spot = self.placed[number]
        first = max(spot.section.body, header)
        body = self.bare[first : self._own_end(spot.section)]
        is_kept = not self._marked.isdisjoint(self.ancestry(number) or [number])
        pieces, led_by = [], PROMOTED
        for unit in units(body):
            start = max(unit.start, unit.header + 2) if unit.kind == ROW else unit.start
            start = next((n for n in range(start, unit.end) if body[n].strip()), unit.end)
            text = "\n".join(body[start : unit.end])
            rank = KEPT if is_kept else _rank(spot, body, unit, text)
            # "Never run these:" and its list are one rule.
            if unit.kind == PARAGRAPH:
                introduces = text.rstrip("* \n").endswith((":", "：")) or is_rules_heading(text.strip())
                led_by = rank if introduces and rank in (INSTRUCTION, STANDING) else PROMOTED
            else:
                rank = max(rank, led_by)
            table = first + unit.header if unit.kind == ROW else -1
            if table >= 0 and start > unit.start and any(map(str.strip, body[unit.start : unit.header])):
                pieces.append(Piece(number, first + unit.start, table, rank))  # A comment above the table.
            pieces.append(Piece(number, first + start, first + unit.end, rank, unit.kind, table))
        is_leaf = self.parents[number + 1 : number + 2] != [number]
        if not pieces and self.ancestry(number) and (is_leaf or is_kept):
            rank = STANDING if is_standing_rule(spot.section.heading) else ORDINARY
            pieces.append(Piece(number, spot.section.end, spot.section.end, KEPT if is_kept else rank))
        return pieces

    def _is_marked(self, number: int) -> bool:
        """Whether a section is marked to be kept: in its text, on its heading, or on the line above that."""
        section = self.placed[number].section
        above = section.start - 1 if section.level and section.start else section.start
        return any(map(_KEEP_MARK.search, self.bare[above : self._own_end(section)]))

    def _own_end(self, section: Section) -> int:
        """A section's end, without a last line that is a mark set apart from it. That belongs to the heading below."""
        last = section.end - 1
        if 0 < last < len(self.bare) - 1 and _KEEP_MARK.search(self.bare[last]) and not self.bare[last - 1].strip():
            return last
        return section.end


def _rank(spot: Placed, body: list[str], unit: Unit, text: str) -> int:
    if host_text.is_promoted_heading(spot.topic) or host_text.is_promotion(text):
        return PROMOTED
    if pointer_of(body, unit):
        return POINTER
    if any(map(is_rules_heading, (spot.topic, *spot.subheadings, text.strip()))) or is_order(spot.section.heading):
        return STANDING
    said = "" if unit.kind == CODE else without_spans(text, COMMENT)
    if is_standing_rule(said):
        return STANDING
    return INSTRUCTION if may_be_rule(said) else ORDINARY


def trimmed_text(lines: list[str]) -> str:
    """Lines as one text, without the spaces at their ends and the blank lines around them."""
    return "\n".join(line.rstrip() for line in lines).strip()


def before_blanks(lines: list[str], end: int, start: int = 0) -> int:
    """The end of a range of lines, moved up over any blank ones."""
    while end > start and not lines[end - 1].strip():
        end -= 1
    return end


def _parents(placed: list[Placed]) -> list[int]:
    """For each section, the number of the one that it lies directly under, or -1."""
    parents: list[int] = []
    open_sections: list[int] = []
    for number, spot in enumerate(placed):
        while open_sections and (spot.opens_topic or placed[open_sections[-1]].section.level >= spot.section.level):
            open_sections.pop()
        parents.append(open_sections[-1] if open_sections else -1)
        if spot.topic or spot.subheadings:
            open_sections.append(number)
    return parents
