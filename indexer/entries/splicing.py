"""Puts new and changed entries into one file's lines, leaving all else as it is."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from indexer.entries import gate
from indexer.entries.reader import StoredEntry
from indexer.errors import MemidxError
from indexer.notes.front_matter import read_front_matter
from indexer.notes.outline import find_verbatim, name_of, place, sections
from indexer.notes.record import Located, Record, find_records, masked
from indexer.notes.statements import Statement, statements
from indexer.text.secrets import mask
from indexer.text.size import line_end, split_lines, terminated

Change = Callable[[Record], Record | None]  # None takes the line out.


class Rewrite(NamedTuple):
    stored: StoredEntry
    change: Change
    successor: Record | None = None  # A new entry for the line below.


class Splicer:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.newline, self.lines = path, line_end(text), split_lines(text)

    def _bare(self) -> list[str]:
        return [line.rstrip("\r\n") for line in self.lines]

    def _put(self, start: int, end: int, lines: list[str]) -> None:
        if start and lines:
            self.lines[start - 1] = terminated(self.lines[start - 1], self.newline)
        self.lines[start:end] = [line + self.newline for line in lines]

    def _changed_meanwhile(self) -> MemidxError:
        return MemidxError(f"{self.path}: that text has just been changed, so nothing was written. Look it up again.")

    def rewrite(self, rewrites: list[Rewrite]) -> list[str]:
        removed = []
        by_hand = [rewrite for rewrite in rewrites if rewrite.stored.statement is not None]
        for stored, change, successor in sorted(
            by_hand, key=lambda rewrite: (rewrite.stored.row.start_line, rewrite.stored.statement), reverse=True
        ):
            removed.append(self._convert(stored, change, successor))
        if len(by_hand) == len(rewrites):
            return removed
        bare, found = self._bare(), defaultdict[str, list[Located]](list)
        for located in find_records(bare, find_verbatim(bare).lines):
            found[located.record.id].append(located)
        results: dict[int, tuple[Located, Record | None]] = {}
        successors: dict[int, Record] = {}
        for stored, change, successor in (rewrite for rewrite in rewrites if rewrite.stored.statement is None):
            same = [located for located in found[stored.id] if masked(located.record) == stored.written]
            if not same:
                raise self._changed_meanwhile()
            located = min(same, key=lambda located: abs(located.start + 1 - stored.row.start_line))
            current = results[located.start][1] if located.start in results else located.record
            results[located.start] = located, current and change(current)
            successors.update({located.start: successor} if successor else {})
            removed.append(located.record.content)
        for _, (located, record) in sorted(results.items(), reverse=True):
            self._put(located.start, located.end, _lines(located.bullet, record, successors.get(located.start)))
        return removed

    def _convert(self, stored: StoredEntry, change: Change, successor: Record | None) -> str:
        """Make an entry of a hand-written statement. One that shares its bullet or paragraph is taken out of it."""
        bare, first, last = self._bare(), stored.row.start_line - 1, stored.row.end_line
        while last < len(bare) and bare[last].lstrip().startswith("|"):  # A table may run on past this block.
            last += 1
        text = "\n".join(bare[first:last])
        statement = self._locate(stored, statements(text))
        record = change(Record(statement.verbatim, stored.record.fields))
        assert record is not None
        head, tail = text[statement.unit_start : statement.start], text[statement.end : statement.unit_end]
        is_first = not head.strip("> ") or head == statement.bullet
        rest = [] if statement.is_whole else (head + (tail.lstrip() if is_first else tail)).split("\n")
        above, below = text[: statement.unit_start].split("\n")[:-1], text[statement.unit_end :].split("\n")[1:]
        if statement.bullet:
            self._put(first, last, [*above, *_lines(statement.bullet, record, successor), *rest, *below])
            return statement.text
        rows = list(takewhile(lambda line: line.lstrip().startswith("|"), below))
        above, below = [*above, *rest, *rows], below[len(rows) :]
        gaps = ([""] * bool("".join(side).strip()) for side in (above[-1:], [*below, *bare[last:]][:1]))
        self._put(first, last, [*above, *next(gaps), *_lines("", record, successor), *next(gaps), *below])
        return statement.text

    def _locate(self, stored: StoredEntry, found: list[Statement]) -> Statement:
        wanted = gate.gist(stored.record.content)
        same = [(place, one) for place, one in enumerate(found) if gate.gist(mask(one.text)) == wanted]
        if not same:
            raise self._changed_meanwhile()
        return min(same, key=lambda pair: abs(pair[0] - (stored.statement or 0)))[1]

    def append(self, added: list[tuple[Record, str]], timeline: str) -> None:
        """Each at the end of its topic's own text, before any subsection."""
        header, bare = read_front_matter(self.lines[:2000]).length, self._bare()
        placed = place(sections([""] * header + bare[header:]), by_heading=True)[1]
        ends = {spot.topic: spot.section.end for spot in reversed(placed) if spot.opens_topic}
        # An H2 after a later H1 would be a part of that topic.
        last = next((spot.section.start for spot in placed if spot.opens_topic and spot.section.level == 1), len(bare))
        by_topic = defaultdict(list)
        for record, topic in added:
            by_topic[topic].append(record.line())
        additions = [(ends[topic], 0, lines) for topic, lines in by_topic.items() if topic in ends]
        # The timeline goes first. At the end, where two clones both append, a merge could slip entries under it.
        first = next((spot.section.start for spot in placed if spot.opens_topic), last)
        for rank, start, at_top in ((1, first, True), (2, last, False)):
            own = {t: lines for t, lines in by_topic.items() if t not in ends and (t == timeline) == at_top}
            new = [line for topic, lines in own.items() for line in ("", _heading(topic), "", *lines)]
            additions += [(start, rank, new[1:])] * bool(new)
        for end, _, lines in sorted(additions, reverse=True):
            while end and not bare[end - 1].strip():
                end -= 1
            continues = lines[0].startswith("- ") and end and bare[end - 1].startswith("- ")
            runs_on = end < len(self.lines) and self.lines[end].strip()
            self._put(end, end, [""] * bool(end and not continues) + lines + [""] * bool(runs_on))


def _lines(bullet: str, *records: Record | None) -> list[str]:
    return [record.line(bullet or "- ") for record in records if record]


def _heading(topic: str) -> str:
    return f"## {topic}" if name_of(topic) == topic else "## " + re.sub(r"[\\*`\[_~]", r"\\\g<0>", topic)
