"""Lines, and the units in which hosts and models measure text."""

import math
import re

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def split_lines(text: str) -> list[str]:
    """Lines with their ends, as editors and git count them. `str.splitlines` also breaks at form feeds and U+2028."""
    lines = text.splitlines(keepends=True)
    if all(line[-1] in "\r\n" for line in lines[:-1]):
        return lines
    return _LINE.findall(text)


def line_end(text: str) -> str:
    """The line end that a text starts out with."""
    found = re.search(r"\r\n?|\n", text)
    return found[0] if found else "\n"


def terminated(text: str, newline: str) -> str:
    """The text with a line end, unless it is empty or has one."""
    return text if not text or text[-1] in "\r\n" else text + newline


def paragraph_gap(text: str, newline: str) -> str:
    """What must follow a text so that the next line starts a paragraph."""
    if not re.search(r"[^\r\n]", text):
        return ""
    tail = text[-4:]  # Room for two line ends. Callers ask again and again of a text that grows.
    ends = len(re.findall(r"\r\n?|\n", tail[len(tail.rstrip("\r\n")) :]))
    return newline * max(0, 2 - ends)


def utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def width(text: str) -> int:
    """A text's length with a CJK character counted as two, since it says about twice as much."""
    return (len(text) + len(text.encode("utf-8", "replace"))) // 2


def estimate_tokens(text: str) -> int:
    """A text's size in tokens: a quarter per ASCII character, one per CJK character, and other scripts between."""
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return math.ceil(len(text) / 4 + extra_bytes * 3 / 8)


def well_formed(text: str) -> str:
    """Replace lone surrogates, which bad arguments and JSON escapes produce and UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode("utf-8")
