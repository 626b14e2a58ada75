"""Inputs for the parsers: text made of the marks that they look for, and JSON with wrong values.

Seeded and small by default. `make test-fuzz` tries many random examples of each.

Most random input is refused, or holds nothing to check. So a property ends by assuming that its input reached the
asserts. Other inputs still run but do not count as examples, and the test fails if none is left.
"""

import json
import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "0"))
fuzz = settings(
    max_examples=EXAMPLES or 25,
    derandomize=not EXAMPLES,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

ODD = [
    *" \n\t\r\0\x0c\x1b\x85\xa0\u2028\u3000\ufeff\u0301İſ²٣３水😀\"'\\",
    " ",
    " ",
    "\n",
    "\n",
    "\r\n",
    "kiln",
    "9" * 20,
]


def text_of(marks, most=30):
    """Random text from these marks, which are parted by "¦", and from odd characters."""
    piece = st.sampled_from(marks.split("¦") * 2 + ODD)
    return st.lists(st.one_of(piece, piece.map("{} ".format), st.characters(codec="utf-8")), max_size=most).map("".join)


def around(core, filler):
    """Something that the parser should find, in the midst of random text."""
    return st.tuples(filler, core, filler).map("".join)


WORDS = text_of(
    "user¦assistant¦2026-01-02T03:04:05Z¦0001-01-01¦cat ¦cd ~¦~¦/¦.md¦&&¦superseded¦forgotten¦\ud800¦cat ~\0.md", 4
)
SCALARS = WORDS | st.sampled_from([None, True, 0, -1, 2, 1.5, 1e10, 1e300, 10**30, float("nan"), float("inf"), ""])
OBJECTS = st.dictionaries(st.sampled_from(["text", "type", "role", "content", "id"]), SCALARS, max_size=2)
VALUES = st.one_of(SCALARS, OBJECTS, st.lists(SCALARS | OBJECTS, max_size=2))


@st.composite
def damaged(draw, samples):
    """One of the samples, with other values in a few of its places."""
    sample = json.loads(json.dumps(draw(st.sampled_from(samples))))

    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    found = list(places(sample))
    for number in draw(st.lists(st.integers(0, len(found) - 1), min_size=1, max_size=3)):
        holder, key = found[number]
        holder[key] = draw(VALUES)
    return sample


markdown = text_of(
    "# ¦\n## ¦\n### ¦\n- ¦\n  - ¦\n1. ¦\n> ¦\n    ¦\n```¦\n~~~¦`¦~~¦\n---\n¦\n===\n¦§¦|¦\n| a | b |\n¦|---|---|\n¦:"
    "¦. ¦。¦<!--¦-->¦<!-- memidx ¦id=1¦ at=¦<!-- memidx id=a type=fact -->¦\n<!-- memidx:begin -->\n"
    "¦\n<!-- memidx:end 00000000 -->\n¦\n<!-- memidx:topic:begin -->\n¦\n<<<<<<< a\n¦\n=======\n¦\n>>>>>>> b\n"
    "¦[¦](¦)¦[[¦]: ¦a.md¦../¦#¦%¦&#60;¦[untrusted: contradicts a]¦password: ¦<recalled-notes>¦HEARTBEAT_OK¦2026-01-02"
    f"¦<!-- memidx:keep -->¦{'glaze ' * 30}"
)


TOOL_CALL = {"command": "cd a && head -n 3 ~/a.md", "file_path": "a.md", "offset": 1, "limit": 2}
