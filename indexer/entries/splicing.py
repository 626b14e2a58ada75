"""Puts new and changed entries into one file's lines, leaving all else as it is."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from indexer.entries import admission
from indexer.entries.reader import StoredEntry
from indexer.errors import MemidxError
from indexer.notes.front_matter import read_front_matter
from indexer.notes.outline import find_verbatim, name_of, place, sections
from indexer.notes.record import Record, masked
from indexer.notes.record_finding import Located, find_records
from indexer.notes.statements import Statement, statements
from indexer.notes.topics import homes_in_memory_file
from indexer.text.secrets import MASK, mask
from indexer.text.size import line_end, split_lines, terminated

RecordEdit = Callable[[Record], Record | None]  # None takes the line out.


class Rewrite(NamedTuple):
    """An entry or a hand-written statement, and what is to become of its line."""

    stored: StoredEntry
    edit: RecordEdit
    successor: Record | None = None  # A new entry for the line below.


class Splicer:
    """One file's lines, while they are being changed."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.newline, self.lines = path, line_end(text), split_lines(text)

    def _bare(self) -> list[str]:
        return [line.rstrip("\r\n") for line in self.lines]

    def _put(self, start: int, end: int, lines: list[str]) -> None:
        """Replace a range of lines with others, which are given without their ends."""
        if start and lines:
            self.lines[start - 1] = terminated(self.lines[start - 1], self.newline)
        self.lines[start:end] = [line + self.newline for line in lines]

    def _changed_meanwhile(self) -> MemidxError:
        return MemidxError(f"{self.path}: that text has just been changed, so nothing was written. Look it up again.")

    def rewrite(self, rewrites: list[Rewrite]) -> list[str]:
        """Make the rewrites, and return the texts that they have replaced."""
        of_statements = [rewrite for rewrite in rewrites if rewrite.stored.is_hand_written]
        of_entries = [rewrite for rewrite in rewrites if not rewrite.stored.is_hand_written]
        # From the bottom up, so that the line numbers of the others still hold.
        of_statements.sort(key=lambda rewrite: (rewrite.stored.row.start_line, rewrite.stored.statement), reverse=True)
        removed = [self._convert(rewrite) for rewrite in of_statements]
        if of_entries:
            removed += self._rewrite_entries(of_entries)
        return removed

    def _rewrite_entries(self, rewrites: list[Rewrite]) -> list[str]:
        bare = self._bare()
        by_id = defaultdict(list)
        for located in find_records(bare, find_verbatim(bare).lines):
            by_id[located.record.id].append(located)
        removed = []
        results: dict[int, tuple[Located, Record | None]] = {}  # By first line, as one entry may be edited twice.
        successors: dict[int, Record] = {}
        for stored, edit, successor in rewrites:
            located = self._locate_entry(stored, by_id[stored.id])
            _, current = results.get(located.start, (located, located.record))
            results[located.start] = located, None if current is None else edit(current)
            if successor:
                successors[located.start] = successor
            removed.append(located.record.content)
        for start in sorted(results, reverse=True):
            located, record = results[start]
            self._put(start, located.end, _lines(located.bullet, record, successors.get(start)))
        return removed

    def _locate_entry(self, stored: StoredEntry, with_its_id: list[Located]) -> Located:
        """The lines that still say what the index has for an entry. Of several, those nearest to where it was."""
        same = [located for located in with_its_id if masked(located.record) == stored.written]
        if not same:
            raise self._changed_meanwhile()
        return min(same, key=lambda located: abs(located.start + 1 - stored.row.start_line))

    def _convert(self, rewrite: Rewrite) -> str:
        """Make an entry of a hand-written statement. One that shares its bullet or paragraph is taken out of it."""
        stored, edit, successor = rewrite
        bare = self._bare()
        start, end = stored.row.start_line - 1, stored.row.end_line
        while end < len(bare) and _is_table_row(bare[end]):  # A table may run on past this block.
            end += 1
        text = "\n".join(bare[start:end])
        statement = self._locate_statement(stored, statements(text))
        record = edit(Record(statement.verbatim, stored.record.fields))
        assert record is not None
        if record.content and mask(statement.text).count(MASK) < stored.record.content.count(MASK):
            # As an entry it would stand without the heading or column for which its secret is masked.
            raise MemidxError(
                f"{self.path}:{stored.row.start_line}: holds a secret, so nothing was changed. Edit it by hand, or "
                f"run `memidx forget {stored.id}`."
            )
        entries = _lines(statement.bullet, record, successor)
        above = text[: statement.unit_start].split("\n")[:-1]
        rest = _rest_of_unit(text, statement)
        below = text[statement.unit_end :].split("\n")[1:]
        if statement.bullet:
            self._put(start, end, [*above, *entries, *rest, *below])
            return statement.text
        # A bullet cannot stand inside a paragraph or a table, so it goes after it, between blank lines.
        rows = list(takewhile(_is_table_row, below))
        above = [*above, *rest, *rows]
        below = below[len(rows) :]
        following = below or bare[end:]
        if above and above[-1].strip():
            above.append("")
        if following and following[0].strip():
            entries.append("")
        self._put(start, end, [*above, *entries, *below])
        return statement.text

    def _locate_statement(self, stored: StoredEntry, found: list[Statement]) -> Statement:
        """The statement that still says what the index has. Of several, the nearest to where it was."""
        wanted = admission.gist(stored.record.content)
        gists = [admission.gist(mask(statement.text)) for statement in found]
        places = [number for number, gist in enumerate(gists) if gist == wanted]
        if not places and MASK in wanted:
            # A secret may have been masked for a label in another statement, so it is not found by masking this one.
            says_it = re.compile(".+?".join(map(re.escape, wanted.split(MASK))), re.DOTALL).fullmatch
            places = [number for number, gist in enumerate(gists) if number == stored.statement and says_it(gist)]
        if not places:
            raise self._changed_meanwhile()
        return found[min(places, key=lambda number: abs(number - (stored.statement or 0)))]

    def move(self, moving: list[tuple[Located, str]]) -> None:
        """Move entries, given from the top down, each to the end of a topic."""
        for located, _ in reversed(moving):
            self._put(located.start, located.end, [])
        self.append([(located.record, topic) for located, topic in moving], timeline_topic="")

    def append(self, added: list[tuple[Record, str]], timeline_topic: str) -> None:
        """Put each new entry at the end of its topic's own text, before any subsection. Makes the topic if need be."""
        bare = self._bare()
        header = read_front_matter(self.lines[:2000]).length
        _, placed = place(sections([""] * header + bare[header:]), by_heading=True)
        topics = [spot for spot in placed if spot.opens_topic]
        ends = {spot.topic: spot.section.end for spot in reversed(topics)}
        for spot, home in zip(placed, homes_in_memory_file(placed, bare, "", ""), strict=True):
            if len(spot.subheadings) == 1 and not home.subheadings:  # A subheading that is a topic of its own.
                ends.setdefault(home.topic, spot.section.end)
        # An H2 after a later H1 would be a part of that topic.
        bottom = next((spot.section.start for spot in topics if spot.section.level == 1), len(bare))
        top = topics[0].section.start if topics else bottom
        by_topic = defaultdict(list)
        for record, topic in added:
            by_topic[topic].append(record.line())
        # Each is a line number, a rank among those that go to the same line, and the lines.
        insertions = [(ends[topic], 0, lines) for topic, lines in by_topic.items() if topic in ends]
        new_topics = {topic: lines for topic, lines in by_topic.items() if topic not in ends}
        # The timeline goes first. At the end, where two clones both append, a merge could slip entries under it.
        if timeline_topic in new_topics:
            insertions.append((top, 1, _under_headings({timeline_topic: new_topics.pop(timeline_topic)})))
        if new_topics:
            insertions.append((bottom, 2, _under_headings(new_topics)))
        for number, _, lines in sorted(insertions, reverse=True):
            self._insert(number, lines, bare)

    def _insert(self, number: int, lines: list[str], bare: list[str]) -> None:
        """Insert lines after the last text above line `number`, with the blank lines that Markdown needs."""
        while number and not bare[number - 1].strip():
            number -= 1
        if number and not (lines[0].startswith("- ") and bare[number - 1].startswith("- ")):
            lines = ["", *lines]
        if number < len(self.lines) and self.lines[number].strip():
            lines = [*lines, ""]
        self._put(number, number, lines)


def _is_table_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def _rest_of_unit(text: str, statement: Statement) -> list[str]:
    """The lines that are left of a bullet or paragraph when one statement is taken out of it."""
    if statement.is_whole:
        return []
    head = text[statement.unit_start : statement.start]
    tail = text[statement.end : statement.unit_end]
    is_first = not head.strip("> ") or head == statement.bullet
    return (head + (tail.lstrip() if is_first else tail)).split("\n")


def _under_headings(lines_by_topic: dict[str, list[str]]) -> list[str]:
    lines = []
    for topic, entries in lines_by_topic.items():
        lines += ["", _heading(topic), "", *entries]
    return lines[1:]


def _lines(bullet: str, *records: Record | None) -> list[str]:
    return [record.line(bullet or "- ") for record in records if record]


def _heading(topic: str) -> str:
    """A topic's heading, escaped if Markdown would read it as another name."""
    return f"## {topic}" if name_of(topic) == topic else "## " + re.sub(r"[\\*`\[_~]", r"\\\g<0>", topic)
