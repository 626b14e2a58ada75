"""The smallest pieces of a section that make sense alone: list items, table rows, paragraphs and code."""

import re
from typing import NamedTuple

from indexer.notes.markdown import block_tokens
from indexer.notes.outline import find_verbatim

ITEM, ROW, PARAGRAPH, CODE, RULE = "item", "row", "paragraph", "code", "rule"

_KINDS = {"paragraph_open": PARAGRAPH, "fence": CODE, "code_block": CODE, "hr": RULE}
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->\s*")


class Unit(NamedTuple):
    kind: str
    start: int
    end: int  # Exclusive. Units follow each other without a gap, so blank lines belong to the one before.
    header: int = -1  # For a row, the first line of its table. The first row's unit starts there.


def units(lines: list[str]) -> list[Unit]:
    starts: list[tuple[int, str, int]] = []
    table = -1
    for token in block_tokens(_for_parser(lines)):
        if token.map is None or token.nesting < 0:
            continue
        line = token.map[0]
        if token.level == 0:
            table = line if token.type == "table_open" else -1
            if not token.type.endswith("list_open"):
                starts.append((line, ROW if table >= 0 else _KINDS.get(token.type, PARAGRAPH), table))
        elif token.type == "list_item_open" and token.level == 1:
            starts.append((line, ITEM, -1))
        elif token.type == "tr_open" and table >= 0 and line > table + 2:
            starts.append((line, ROW, table))
    if not starts:
        return [Unit(PARAGRAPH, 0, len(lines))] if any(map(str.strip, lines)) else []
    bounds = [0, *(_with_marker_above(lines, line) for line, _, _ in starts[1:]), len(lines)]
    return [Unit(kind, bounds[n], bounds[n + 1], header) for n, (_, kind, header) in enumerate(starts)]


def _for_parser(lines: list[str]) -> list[str]:
    """The lines, with stand-ins for those that CommonMark would read otherwise than people mean them."""
    verbatim, comments, unclosed = find_verbatim(lines)
    shown = list(lines)
    for number, line in enumerate(lines):
        if number in unclosed or number in comments:
            shown[number] = "text"
        elif number in verbatim:
            continue
        elif line.strip() == "§":
            shown[number] = "***"
        elif _COMMENT.fullmatch(line):
            shown[number] = ""
    return shown


def _with_marker_above(lines: list[str], start: int) -> int:
    """A unit's first line, counting the comments just above it. OpenClaw needs those to stay with what follows."""
    while start > 1 and _COMMENT.fullmatch(lines[start - 1]) and ":end" not in lines[start - 1]:
        start -= 1
    return start
