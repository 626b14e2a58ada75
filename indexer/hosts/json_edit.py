"""Adds and removes values in a JSON or JSON5 file by splicing, so that its layout and comments stay as they are."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from indexer.text.size import line_end

Place = tuple[str, ...]  # The keys that lead to a value.

_SKIPPED = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_COMMENT = re.compile(r"//[^\n]*?(?=\r?\n)|/\*.*?\*/", re.DOTALL)
_TOKEN = re.compile(r"""[\[\]{}:,]|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w$.+-]+""", re.DOTALL)


@dataclass
class _Node:
    start: int  # Of its key, if it has one.
    opening: int
    end: int = 0
    key: str | None = None
    value: Any = None
    children: list["_Node"] = field(default_factory=list)
    comma: int | None = None  # Where the comma after it stands.


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0

    def peek(self) -> str:
        skipped = _SKIPPED.match(self.text, self.position)
        self.position = skipped.end() if skipped else self.position
        return token[0] if (token := _TOKEN.match(self.text, self.position)) else ""

    def take(self, allowed: Callable[[str], bool]) -> str:
        if not (token := self.peek()) or not allowed(token):
            raise self.error()
        self.position += len(token)
        return token

    def error(self) -> ValueError:
        return ValueError(f"line {self.text.count(chr(10), 0, self.position) + 1} is not valid JSON")

    def node(self, with_key: bool = False) -> _Node:
        self.peek()
        start, key = self.position, None
        if with_key:
            key = str(_scalar(self.take(lambda token: token not in "[]{}:,")))
            self.take(":".__eq__)
            self.peek()
        node = _Node(start, self.position, key=key)
        token = self.take(lambda token: token not in "]}:,")
        if token in "[{":
            closing = "]" if token == "[" else "}"
            while self.peek() != closing:
                node.children.append(self.node(with_key=token == "{"))
                if self.peek() != closing:
                    node.children[-1].comma = self.position
                    self.take(",".__eq__)
            self.position += 1
            values = [child.value for child in node.children]
            node.value = values if token == "[" else {child.key: child.value for child in node.children}
        else:
            node.value = _scalar(token)
        node.end = self.position
        return node


def _scalar(token: str) -> Any:
    try:
        return json.loads(token)
    except ValueError:
        return token.strip("'\"")


def _parse(text: str) -> _Node:
    parser = _Parser(text)
    try:
        root = parser.node()
    except RecursionError:
        raise ValueError("its brackets are nested too deeply") from None
    if parser.peek() or parser.position < len(text) or not isinstance(root.value, dict):
        raise parser.error()
    return root


def _trail(text: str, place: Place) -> Iterator[_Node]:
    """The nodes from the top towards a place, as far as they exist."""
    node: _Node | None = _parse(text)
    for key in place:
        assert node is not None
        yield node
        if not isinstance(node.value, dict):
            raise ValueError(f"{node.key!r} should be an object")
        if (node := next((child for child in reversed(node.children) if child.key == key), None)) is None:
            return
    assert node is not None
    yield node


def value_at(text: str, place: Place) -> Any:
    trail = list(_trail(text, place))
    return trail[-1].value if len(trail) > len(place) else None


def add(text: str, place: Place, value: Any, to_list: bool) -> str:
    """Append to the list at a place, or set a place that is empty. Objects on the way are made."""
    trail = list(_trail(text, place))
    missing = place[len(trail) - 1 :]
    if not missing and not isinstance(trail[-1].value, list):
        raise ValueError(f"{place[-1]!r} should be a list")
    if missing:
        value = [value] if to_list else value
        for key in reversed(missing[1:]):
            value = {key: value}
    parent, newline = trail[-1], line_end(text)
    step = found[1] if (found := re.search(r"\n([ \t]+)[\"'\w]", text)) else "  "
    indent = newline + step * len(trail)
    written = (f"{json.dumps(missing[0])}: " if missing else "") + json.dumps(value, indent=step, ensure_ascii=False)
    written = indent + written.replace("\n", indent)
    if not parent.children:
        closing = "" if "\n" in text[parent.opening : parent.end] else indent.removesuffix(step)
        return text[: parent.opening + 1] + written + closing + text[parent.opening + 1 :]
    last = parent.children[-1]
    after = last.end if last.comma is None else last.comma + 1
    # A comment at the end of the line stays with the value that it describes.
    remark = found[0] if (found := re.compile(r"[ \t]*//[^\r\n]*").match(text, after)) else ""
    before, behind = (",", "") if last.comma is None else ("", ",")
    return text[:after] + before + remark + written + behind + text[after + len(remark) :]


def _end_of_previous(text: str, parent: _Node, node: _Node) -> tuple[int, bool]:
    """Where the space before a node starts, and whether a comment that runs to the end of its line ends there."""
    commas = (child.comma for child in parent.children if child.comma is not None and child.comma < node.start)
    start = max(commas, default=parent.opening) + 1
    comments = list(_COMMENT.finditer(text, start, node.start))
    return (comments[-1].end(), comments[-1][0].startswith("//")) if comments else (start, False)


def remove(text: str, place: Place, is_ours: Callable[[Any], bool], from_list: bool) -> str:
    """Remove the matching items of the list at a place, or the place itself."""
    while len(trail := list(_trail(text, place))) > len(place):
        parent, nodes = (trail[-1], trail[-1].children) if from_list else (trail[-2], trail[-1:])
        node = next((node for node in nodes if is_ours(node.value)), None)
        if node is None:
            break
        start, after_remark = _end_of_previous(text, parent, node)
        if after_remark and not re.match(r",?\r?\n", text[node.end :]):
            start = node.start  # What follows on this line would join the comment above.
        text = text[:start] + text[node.end if node.comma is None else node.comma + 1 :]
        earlier = parent.children[-2].comma if node.comma is None and len(parent.children) > 1 else None
        if earlier is not None:
            text = text[:earlier] + text[earlier + 1 :]
    return text
