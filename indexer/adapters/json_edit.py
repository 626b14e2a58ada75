"""Adds and removes values in a JSON or JSON5 file by splicing, so that its layout and comments stay as they are."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from indexer.text.size import line_end

Place = tuple[str, ...]  # The keys that lead to a value.

_SKIPPED = re.compile(r"(?>(?:\s+|//[^\n]*|/\*.*?\*/)*)", re.DOTALL)
_COMMENT = re.compile(r"//[^\n]*?(?=\r?\n)|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMENT = re.compile(r"[ \t]*//[^\r\n]*")
_INDENT = re.compile(r"\n([ \t]+)[\"'\w]")
_TOKEN = re.compile(r"""[\[\]{}:,]|"(?>(?:[^"\\\n]|\\.)*)"|'(?>(?:[^'\\\n]|\\.)*)'|[\w$.+-]+""", re.DOTALL)


@dataclass
class _Node:
    """A value, with its offsets in the text."""

    start: int  # Where its key starts, if it has one.
    value_start: int
    end: int = 0
    key: str | None = None
    value: Any = None
    children: list["_Node"] = field(default_factory=list)
    comma: int | None = None  # The offset of the comma after it.


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def peek(self) -> str:
        """The next token, or "" if there is none. It moves past spaces and comments, but not past the token."""
        if skipped := _SKIPPED.match(self.text, self.position):
            self.position = skipped.end()
        token = _TOKEN.match(self.text, self.position)
        return token[0] if token else ""

    def take_any_but(self, punctuation: str) -> str:
        token = self.peek()
        if not token or token in punctuation:
            raise self.error()
        self.position += len(token)
        return token

    def expect(self, token: str) -> None:
        if self.peek() != token:
            raise self.error()
        self.position += len(token)

    def error(self) -> ValueError:
        line = self.text.count("\n", 0, self.position) + 1
        return ValueError(f"line {line} is not valid JSON")

    def node(self, with_key: bool = False) -> _Node:
        self.peek()
        start = self.position
        key = None
        if with_key:
            key = str(_scalar(self.take_any_but("[]{}:,")))
            self.expect(":")
            self.peek()
        node = _Node(start, self.position, key=key)
        token = self.take_any_but("]}:,")
        if token in "[{":
            closing = "]" if token == "[" else "}"
            while self.peek() != closing:
                child = self.node(with_key=token == "{")
                node.children.append(child)
                if self.peek() != closing:
                    child.comma = self.position
                    self.expect(",")
            self.expect(closing)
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


def _trail(text: str, place: Place) -> list[_Node]:
    """The nodes from the top towards a place, as far as they exist."""
    trail = [_parse(text)]
    for key in place:
        parent = trail[-1]
        if not isinstance(parent.value, dict):
            raise ValueError(f"{parent.key!r} should be an object")
        matches = [child for child in parent.children if child.key == key]
        if not matches:
            break
        trail.append(matches[-1])  # Of a key that is written twice, the last counts.
    return trail


def value_at(text: str, place: Place) -> Any:
    trail = _trail(text, place)
    return trail[-1].value if len(trail) > len(place) else None


def add(text: str, place: Place, value: Any, to_list: bool) -> str:
    """Append to the list at a place, or set a place that is empty. Objects on the way are made."""
    trail = _trail(text, place)
    parent = trail[-1]
    missing_keys = place[len(trail) - 1 :]
    if not missing_keys and not isinstance(parent.value, list):
        raise ValueError(f"{place[-1]!r} should be a list")
    label = ""
    if missing_keys:
        label = f"{json.dumps(missing_keys[0])}: "
        if to_list:
            value = [value]
        for key in reversed(missing_keys[1:]):
            value = {key: value}
    first_indent = _INDENT.search(text)
    step = first_indent[1] if first_indent else "  "
    line_break = line_end(text) + step * len(trail)
    item = label + json.dumps(value, indent=step, ensure_ascii=False)
    item = line_break + item.replace("\n", line_break)
    if parent.children:
        return _inserted_after(text, parent.children[-1], item)
    if "\n" not in text[parent.value_start : parent.end]:
        item += line_break.removesuffix(step)  # The closing bracket gets a line of its own.
    inside = parent.value_start + 1
    return text[:inside] + item + text[inside:]


def _inserted_after(text: str, last: _Node, item: str) -> str:
    """The text with an item after the last of a list or an object. It gets a trailing comma if that one had one."""
    end = last.end if last.comma is None else last.comma + 1
    # A comment at the end of the line stays with the value that it describes.
    found = _TRAILING_COMMENT.match(text, end)
    comment = found[0] if found else ""
    inserted = f",{comment}{item}" if last.comma is None else f"{comment}{item},"
    return text[:end] + inserted + text[end + len(comment) :]


def _end_of_previous(text: str, parent: _Node, node: _Node) -> tuple[int, bool]:
    """Where the space before a node starts, and whether a comment that runs to the end of its line ends there."""
    commas = (child.comma for child in parent.children if child.comma is not None and child.comma < node.start)
    start = max(commas, default=parent.value_start) + 1
    comments = list(_COMMENT.finditer(text, start, node.start))
    if not comments:
        return start, False
    return comments[-1].end(), comments[-1][0].startswith("//")


def remove(text: str, place: Place, is_ours: Callable[[Any], bool], from_list: bool) -> str:
    """Remove the matching items of the list at a place, or the place itself."""
    while True:  # Each removal shifts the offsets, so the text is parsed anew.
        trail = _trail(text, place)
        if len(trail) <= len(place):
            return text
        if from_list:
            parent = trail[-1]
            candidates = parent.children
        else:
            parent = trail[-2]
            candidates = [trail[-1]]
        node = next((node for node in candidates if is_ours(node.value)), None)
        if node is None:
            return text
        text = _without(text, parent, node)


def _without(text: str, parent: _Node, node: _Node) -> str:
    """The text without a node, the space before it and one comma. Comments before it stay."""
    start, is_after_line_comment = _end_of_previous(text, parent, node)
    if is_after_line_comment and not re.match(r",?\r?\n", text[node.end :]):
        start = node.start  # What follows on this line would join the comment above.
    if node.comma is not None:
        return text[:start] + text[node.comma + 1 :]
    text = text[:start] + text[node.end :]
    comma_before = parent.children[-2].comma if len(parent.children) > 1 else None
    return text if comma_before is None else text[:comma_before] + text[comma_before + 1 :]
