"""Python 3.11.2, which Debian 12 has, can loop for ever on a possessive group, past every deadline of the hook."""

import re

from helpers import PROJECT


def test_no_pattern_has_a_possessive_group():
    """Write `(?>(?:…)+)` in its place. On one character or a set, as in `\\w++`, the mark is safe."""
    possessive = re.compile(r"(?<!\\)(?:\)|\{[A-Za-z_]+\})(?:[*+?]|\{[\d,]+\})\+")
    assert possessive.search("(?:a|bc)++") and possessive.search("{WORD}*+")
    found = [
        f"{path.name}:{number}"
        for path in (PROJECT / "indexer").rglob("*.py")
        for number, line in enumerate(path.read_text("utf-8").split("\n"), 1)
        if possessive.search(line)
    ]
    assert found == []
