"""The generated parts of MEMORY.md: finding them, and telling an untouched one from one that somebody edited."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from indexer.notes.outline import conflicts, find_verbatim

INDEX, SUMMARY = "", "topic:"  # What each region puts between "memidx:" and "begin".

_MARKER = re.compile(r"\s*<!--\s*memidx:(?P<name>topic:|)(?:(?P<begin>begin)|end\s*+(?P<checksum>\w*))\s*-->\s*")
_BULLET = re.compile(r"[-*+](?:\s|$)")
_ROLL_UP = re.compile(r"- (?:[^\[—][^—]{0,300}?[(（]\d+[)）](?: — |$)|(?:Also|其他): )(.*)")
_WITHIN_A_WORD = re.compile(r"\w-\n|[\u3000-\u9fff\uff00-\uffef]\n[\u3000-\u9fff\uff00-\uffef]")


class Region(NamedTuple):
    name: str
    start: int
    end: int  # Exclusive.
    intact: bool  # The checksum matches, so all of it is ours.
    generated: tuple[str, ...] = ()  # The lines inside an intact region, as they were before any wrapping.


def unstyled(line: str) -> str:
    """A line without what git, editors and Markdown formatters change unasked: spacing, the bullet, and escapes."""
    words = line.replace("\\", "").split()
    return " ".join(["-", *words[1:]] if words[:1] in (["*"], ["+"]) else words)


def squeezed(lines: Iterable[str]) -> str:
    """What some lines say, however they are styled and wherever they are wrapped."""
    return "".join(map(unstyled, lines)).replace(" ", "")


def _unwrapped(lines: list[str], is_always_spaced: bool) -> list[str]:
    """The lines, with each joined to the one before unless it starts a bullet or a paragraph.

    A formatter may break a line after a hyphen or between two Chinese characters. Nothing shows if a space stood there.
    """
    joined: list[str] = []
    for before, line in pairwise(["", *lines]):
        if not line.strip():
            continue
        if not before.strip() or _BULLET.match(line):
            joined.append(line.strip())
        else:
            is_within_word = _WITHIN_A_WORD.search(f"{joined[-1][-2:]}\n{line.strip()[0]}")
            joined[-1] += ("" if is_within_word and not is_always_spaced else " ") + line.strip()
    return joined


def checksum(lines: list[str]) -> str:
    return _Checksum().after(lines)


class _Checksum:
    """A running checksum of lines that come a few at a time."""

    def __init__(self) -> None:
        self._crc, self._joiner = 0, ""

    def after(self, lines: list[str]) -> str:
        if text := "\n".join(filter(None, map(unstyled, lines))):
            self._crc, self._joiner = crc32((self._joiner + text).encode("utf-8", "replace"), self._crc), "\n"
        return f"{self._crc:08x}"


def wrap(name: str, lines: list[str]) -> list[str]:
    """The lines between a region's two markers."""
    return [f"<!-- memidx:{name}begin -->", *lines, f"<!-- memidx:{name}end {checksum(lines)} -->"]


def is_marker(line: str) -> bool:
    return "memidx:" in line and bool(_MARKER.fullmatch(line))


def rolled_up_names(line: str) -> list[str] | None:
    """The names on a line that looks like one of ours for several topics, which has no links. None for any other."""
    found = _ROLL_UP.fullmatch(line)
    return [name.replace("\\", "").removesuffix("…") for name in found[1].split(", ")] if found else None


def find_regions(lines: list[str]) -> list[Region]:
    """The regions of a file, in its order. Lines are given without their ends."""
    markers = [(n, found) for n, line in enumerate(lines) if "memidx:" in line and (found := _MARKER.fullmatch(line))]
    if not markers:
        return []
    verbatim = find_verbatim(lines).lines
    regions = []
    for name in (INDEX, SUMMARY):
        own = [(number, found) for number, found in markers if found["name"] == name]
        outside = list(_pair(name, lines, [marker for marker in own if marker[0] not in verbatim]))
        # Markers in a fence are an example, unless a fence left open above has swallowed the real ones.
        regions += outside or [region for region in _pair(name, lines, own) if region.intact][-1:]
    return _widen_over_conflicts(regions, lines)


def _pair(name: str, lines: list[str], markers: list[tuple[int, re.Match[str]]]) -> Iterator[Region]:
    """The regions that the markers of one name enclose. A marker without a partner is a region of one line."""
    position = 0
    while position < len(markers):
        start, opening = markers[position]
        position += 1
        end, generated = start, None
        running, summed = _Checksum(), start + 1
        # Both sides of a conflict bring an end marker.
        while opening["begin"] and generated is None and position < len(markers):
            number, marker = markers[position]
            if marker["begin"]:
                break
            if marker["checksum"] == running.after(lines[summed:number]):
                generated = lines[start + 1 : number]
            elif end == start:
                readings = (_unwrapped(lines[start + 1 : number], is_spaced) for is_spaced in (True, False))
                generated = next((one for one in readings if checksum(one) == marker["checksum"]), None)
            end = summed = number
            position += 1
        yield Region(name, start, end + 1, generated is not None, tuple(generated or ()))


def _widen_over_conflicts(regions: list[Region], lines: list[str]) -> list[Region]:
    """The regions, each joined with the git conflicts and other regions that overlap it."""
    covered = {number for region in regions for number in range(region.start, region.end)}
    spans = (range(markers[0], markers[-1] + 1) for markers in conflicts(lines))
    # Of two names the lesser wins, so a conflict takes that of the region which it touches.
    touching = [Region(SUMMARY, span.start, span.stop, intact=False) for span in spans if not covered.isdisjoint(span)]
    merged: list[Region] = []
    for region in sorted(regions + touching, key=lambda region: region.start):
        if merged and region.start < merged[-1].end:
            outer = merged.pop()
            region = Region(min(outer.name, region.name), outer.start, max(outer.end, region.end), intact=False)
        merged.append(region)
    return merged
