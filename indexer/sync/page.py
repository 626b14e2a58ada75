"""MEMORY.md taken apart into what people wrote and what we generated, and put together again."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from indexer.notes import region
from indexer.notes.front_matter import read_front_matter
from indexer.notes.model import short_hash
from indexer.notes.outline import conflicts
from indexer.notes.parse import bare_lines
from indexer.text.size import line_end, paragraph_gap, split_lines, terminated

_CONTINUATION = re.compile(r"(?![-*+](?:\s|$))\s*\S")
_MOST_WRAPS = 16


@dataclass
class Page:
    lines: list[str]  # Hand-written, with their line ends.
    newline: str
    slot: int | None = None  # Where among them the index stands.
    summary: list[str] = field(default_factory=list)  # Inside the summary region.
    as_found: dict[str, list[str]] = field(default_factory=dict)  # Each intact region, with its markers.
    rescued: list[str] = field(default_factory=list)  # Hand-written lines that were found inside a region.

    def text(self, index: list[str] | None, summary: list[str]) -> str:
        """The file with these regions. An index of None is left out."""
        newline = self.newline
        header = read_front_matter(self.lines).length
        slot = len(self.lines) if self.slot is None else max(header, self.slot)
        above = "".join(self.lines[:header])
        if summary:
            above = terminated(above, newline) + newline.join([*self._region(region.SUMMARY, summary), ""])
        above += "".join(self.lines[header:slot])
        if index is not None:
            if self.slot is None:
                above += paragraph_gap(above, newline)
            above = terminated(above, newline) + newline.join([*self._region(region.INDEX, index), ""])
        return above + "".join(self.lines[slot:])

    def _region(self, name: str, lines: list[str]) -> list[str]:
        """A region's lines. A formatter's restyling is kept, or the two would undo each other for ever."""
        found = self.as_found.get(name)
        if found and region.squeezed(found[1:-1]) == region.squeezed(lines):
            return found
        return region.wrap(name, lines)


def line_key(*lines: str) -> str:
    """The hash by which a generated line is known again, even after a formatter restyled it or made several of it."""
    return short_hash(region.squeezed(lines))


def _known_lines(lines: list[str], keys: set[str]) -> set[int]:
    """The numbers of the lines that are generated ones, or together make up one."""
    known: set[int] = set()
    for start, line in enumerate(lines):
        if start in known or not line.strip():
            continue
        run = [line, *takewhile(_CONTINUATION.match, lines[start + 1 : start + _MOST_WRAPS])]
        for length in range(len(run), 0, -1):
            spaced = region.unstyled(" ".join(run[:length]))  # Version 0.1 hashed a line with its spaces.
            if line_key(*run[:length]) in keys or short_hash(spaced) in keys:
                known.update(range(start, start + length))
                break
    return known


def index_region(text: str) -> list[str] | None:
    """The lines of the index, if nobody has edited it."""
    lines = bare_lines(text)
    intact = (found for found in region.find_regions(lines) if found.name == region.INDEX and found.intact)
    return next((list(found.generated) for found in intact), None)


def generated_lines(text: str) -> Iterator[str]:
    """The lines of every region in a text that its checksum vouches for, on either side of a conflict too."""
    lines = bare_lines(text)
    ours: set[int] = set()
    theirs: set[int] = set()
    for markers in conflicts(lines):
        theirs.update(range(markers[1], markers[-1] + 1), markers)
        ours.update(range(markers[0], markers[-2] + 1), markers)
    for dropped in [theirs, ours] if ours else [theirs]:  # Without a conflict, nothing is dropped.
        side = [line for number, line in enumerate(lines) if number not in dropped]
        for found in region.find_regions(side):
            yield from found.generated


def take_apart(text: str, known: Callable[[], set[str]]) -> Page:
    """MEMORY.md as a page. `known` gives the keys of generated lines, and is asked if a region was edited or lost."""
    lines = split_lines(text)
    bare = [line.rstrip("\r\n") for line in lines]
    regions = region.find_regions(bare)
    page = Page([], line_end(text))
    indexes = [found for found in regions if found.name == region.INDEX]
    in_doubt = not indexes or not all(found.intact for found in regions)
    ours = known() | set(map(line_key, generated_lines(text))) if in_doubt else set()
    # An agent that rewrites the file often keeps our lines and drops the markers, which its host hid from it.
    unfenced = not indexes or any(found.end - found.start == 1 for found in indexes)
    markers = {number for conflict in conflicts(bare) for number in conflict}

    def keep_outside(start: int, end: int) -> None:
        generated = _known_lines(bare[start:end], ours) if unfenced and ours else set()
        page.lines += [line for number, line in enumerate(lines[start:end]) if number not in generated]

    position = 0
    for found in regions:
        keep_outside(position, found.start)
        position = found.end
        if found.intact:
            page.as_found[found.name] = bare[found.start : found.end]
        else:
            generated = _known_lines(bare[found.start : found.end], ours)
            inside = [
                lines[number]
                for number in range(found.start, found.end)
                if number not in markers
                and not region.is_marker(bare[number])
                and number - found.start not in generated
            ]
            _rescue(page, inside)
        if found.intact and found.name == region.SUMMARY:
            page.summary = list(found.generated)
        if found.name == region.INDEX and page.slot is None and found.end - found.start > 1:
            page.slot = len(page.lines)
    keep_outside(position, len(lines))
    return page


def _rescue(page: Page, inside: list[str]) -> None:
    """Keep the lines that somebody wrote inside a region, as a paragraph of the hand-written text."""
    written = [number for number, line in enumerate(inside) if line.strip()]
    if written:
        kept = [terminated(line, page.newline) for line in inside[written[0] : written[-1] + 1]]
        page.lines += [*kept, page.newline]
        page.rescued += [line.rstrip("\r\n") for line in kept if line.strip()]
