"""Passages as MCP answers that no host cuts short."""

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from indexer.errors import MemidxError
from indexer.search.hits import Hit

# Some versions of Codex cut the middle out of a result over 10 KiB. Claude Code takes 25,000 tokens.
_MOST_BYTES = 10_000
_LONGEST_LABEL = 300  # Characters, beside a text that is cut. A longer one could leave it no room.
_NO_SUCH_PAGE = (
    "No page begins at that `start`. The text may have changed since the last page. Call show without `start`."
)


def _fits(answer: dict[str, Any]) -> bool:
    return len(json.dumps(answer, ensure_ascii=False).encode("utf-8", "replace")) <= _MOST_BYTES


def _filled(hits: list[Hit], how_to_go_on: Callable[[int, int], str]) -> dict[str, Any]:
    """As many of the first hits as fit, or else as much as fits of the first one's text.

    `how_to_go_on` gets the numbers of whole hits and of further characters that an answer holds.
    """

    def answer(shown: list[Hit], following: str) -> dict[str, Any]:
        given = {"hits": list(map(asdict, shown)), "left_out": len(hits) - len(shown)}
        return {**given, "next": following} if following else given

    def whole(count: int) -> dict[str, Any]:
        return answer(hits[:count], how_to_go_on(count, 0) if count < len(hits) else "")

    def cut(length: int) -> dict[str, Any]:
        first = hits[0]
        subheadings, label = first.subheadings[:_LONGEST_LABEL], first.label[:_LONGEST_LABEL]
        shown = replace(first, text=first.text[:length], subheadings=subheadings, label=label)
        if length < len(first.text):
            return answer([shown], how_to_go_on(0, length))
        return answer([shown], how_to_go_on(1, 0) if len(hits) > 1 else "")

    count = 0
    while count < len(hits) and _fits(whole(count + 1)):
        count += 1
    if count or not hits:
        return whole(count)
    lengths = range(1, min(len(hits[0].text), _MOST_BYTES) + 1)
    return cut(max(1, bisect_left(lengths, True, key=lambda length: not _fits(cut(length)))))


def best_hits(hits: list[Hit]) -> dict[str, Any]:
    """A search's first hits, and the number of those left out for size."""

    def how_to_go_on(count: int, length: int) -> str:
        return f'Call show with id_or_topic="{hits[0].id}" and start="{hits[0].id}+{length}".' if length else ""

    return _filled(hits, how_to_go_on)


def _names(hits: list[Hit]) -> list[str]:
    """Each hit's id. Passages with the same text share one, so the later of them get a number too."""
    met: Counter[str] = Counter()
    names = []
    for hit in hits:
        met[hit.id] += 1
        names.append(hit.id if met[hit.id] == 1 else f"{hit.id}~{met[hit.id]}")
    return names


def page(hits: list[Hit], start: str | None) -> dict[str, Any]:
    """The page that begins at `start`: a passage's name, and after a plus sign how much of it has been given.

    With pages that had numbers, an edit between two calls could move unread text onto one that has been read.
    """
    names, place, offset = _names(hits), 0, 0
    if start:
        parts = re.fullmatch(r"([^+]+)(?:\+(\d{1,9}))?", start)
        if parts is None or parts[1] not in names:
            raise MemidxError(_NO_SUCH_PAGE)
        place, offset = names.index(parts[1]), int(parts[2] or 0)
        if offset and offset >= len(hits[place].text):
            raise MemidxError(_NO_SUCH_PAGE)
        hits = [replace(hits[place], text=hits[place].text[offset:]), *hits[place + 1 :]]

    def how_to_go_on(count: int, length: int) -> str:
        following = f"{names[place]}+{offset + length}" if length else names[place + count]
        return f'Call show again with start="{following}".'

    return _filled(hits, how_to_go_on)
