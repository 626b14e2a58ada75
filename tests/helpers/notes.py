"""Notes that several tests use, and short ways to parse one."""

from helpers import FULL, sections
from indexer.notes.parse import parse_note

LONG = "# M\n\n" + sections(40)

KILN = "# Kiln\n\nThe kiln cools for two days before anyone may open its lid or unload the glazed stoneware.\n"


def blocks(text, path=FULL):
    return [block for block in parse_note(path, text, 1200).blocks if block.kind != "label"]


def texts_by_topic(text, path=FULL):
    return [(block.topic, block.text) for block in blocks(text, path)]


FILLER = "".join(f"- Shelf {n} holds ordinary crates that nobody has opened in a long while.\n" for n in range(12))


def kilns(count):
    return "".join(f"## Kiln {n}\n\n{FILLER}- The kiln's thermocouple reads {n} too low.\n\n" for n in range(count))
