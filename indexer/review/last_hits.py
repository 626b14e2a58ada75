"""The format of the tracked file through which clones share the day on which each topic was last hit."""

import re
from collections.abc import Callable

from indexer.errors import MemidxError, NewerFormat
from indexer.notes.layout import LAST_HITS_NAME
from indexer.notes.model import find_date
from indexer.notes.outline import CONFLICT_STARTS
from indexer.text.encoding import decode
from indexer.text.size import split_lines

_VERSION = 1
_HEADER = f"# memidx {_VERSION}: the day on which each topic was last hit, in any clone\n"


def parse_last_hits(data: bytes | None, topics_called: Callable[[str], list[str]]) -> dict[str, str]:
    """The day of each topic's last hit. Where a git merge has left a topic two lines, the later day counts."""
    days: dict[str, str] = {}
    for line in map(str.strip, split_lines(decode(data or b"").text)):
        header = re.match(r"# memidx (\d{1,9}):", line)
        if header and int(header[1]) > _VERSION:
            raise NewerFormat(LAST_HITS_NAME, header[1])
        if not line or line.startswith(("#", *CONFLICT_STARTS)):
            continue
        day, name = _day_and_name(line)
        for topic in topics_called(name) or [name]:
            days[topic] = max(day, days.get(topic, ""))
    return days


def _day_and_name(line: str) -> tuple[str, str]:
    for length in (1, 3):  # A date is one word, or three if it names its month.
        words = line.split(None, length)
        if day := find_date(" ".join(words[:length])):
            return day, "".join(words[length:])
    raise MemidxError(f"{LAST_HITS_NAME}: a line starts with no clear date. Write 2026-12-25, or delete it.")


def encode_last_hits(days: dict[str, str]) -> bytes:
    return (_HEADER + "".join(f"{day} {topic}\n" for topic, day in sorted(days.items()))).encode()
