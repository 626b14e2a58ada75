"""The changes that an accepted proposal makes to a note. They take away no text, other than a wrong path."""

import re
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from indexer.notes import region
from indexer.notes.layout import INDEX_FILE
from indexer.notes.named_files import places_of
from indexer.notes.outline import find_verbatim
from indexer.notes.statements import statements
from indexer.review.checks.sayings import Saying
from indexer.search.catalog import Row
from indexer.text.size import line_end, paragraph_gap, split_lines, terminated

_CELL = re.compile(r"(?:\\.|[^|\\])+")
_LEAD = re.compile(r"[\s>]*(?:\[[ xX]\] )?")


class Splice(NamedTuple):
    """A change within one line. Lines count from 0."""

    line: int
    start: int
    end: int
    new: str


class Strike(NamedTuple):
    saying: Saying


class Append(NamedTuple):
    """A word after a statement, of which a part may still hold."""

    saying: Saying
    word: str


class Rename(NamedTuple):
    row: Row
    old: str
    new: str


class Remark(NamedTuple):
    """A word after a file's name, or a sentence after the code that has it."""

    row: Row
    name: str
    word: str
    sentence: str


class NewRule(NamedTuple):
    text: str
    heading: str


Mend = Strike | Append | Rename | Remark | NewRule


def row_of(mend: Mend) -> Row | None:
    if isinstance(mend, NewRule):
        return None
    return mend.saying.row if isinstance(mend, Strike | Append) else mend.row


def path_of(mend: Mend) -> str:
    return row.path if (row := row_of(mend)) else INDEX_FILE


def reworded(content: str, mend: Append | Rename | Remark) -> str:
    """An entry's content after a change."""
    if isinstance(mend, Append):
        return content + mend.word
    whole = mend.row._replace(start_line=1, end_line=len(split_lines(content)))
    return mended(content, [mend._replace(row=whole)]) or content


def mended(text: str, mends: list[Mend]) -> str | None:
    """A note's text with these changes, or None if it no longer has what one of them is about."""
    lines = split_lines(text)
    bare = [line.rstrip("\r\n") for line in lines]
    splices: set[Splice] = set()
    for mend in mends:
        if isinstance(mend, NewRule):
            continue
        own = set(
            _at_statement(bare, mend) if isinstance(mend, Strike | Append) else _at_name(bare, mend, line_end(text))
        )
        if not own:
            return None
        # Where one strike ends and the next begins, both marks go, and the two are one.
        splices = splices ^ own if isinstance(mend, Strike) else splices | own
    for number, start, end, new in sorted(splices, reverse=True):
        lines[number] = lines[number][:start] + new + lines[number][end:]
    return reduce(_with_rule, (mend for mend in mends if isinstance(mend, NewRule)), "".join(lines))


def _at_statement(lines: list[str], mend: Strike | Append) -> Iterator[Splice]:
    saying = mend.saying
    first = saying.row.start_line - 1
    passage = "\n".join(lines[first : saying.row.end_line])
    same = [statement for statement in statements(passage) if statement.text == saying.text]
    if not same:
        return
    statement = min(same, key=lambda one: abs(first + 1 + passage.count("\n", 0, one.start) - saying.line))
    is_row = passage[statement.unit_start :].lstrip().startswith("|")
    written = passage[statement.start : statement.end]
    # What is struck out or commented already stays outside the new marks, which do not nest.
    parts = re.finditer(r"~~.*?~~|<!--.*?-->|((?:(?!~~|<!--).)+)", written, re.DOTALL)
    spans = [part.span(1) for part in parts if part[1]]
    if is_row:
        spans = [cell.span() for start, end in spans for cell in _CELL.finditer(written, start, end)]
    marks = []
    for start, end in spans:
        lead = _LEAD.match(written, start, end)
        start, end = lead.end() if lead else start, start + len(written[start:end].rstrip())
        if any(map(str.isalnum, written[start:end])):
            marks += [statement.start + start, statement.start + end]
    for offset in marks[-1:] if isinstance(mend, Append) else marks:
        number, column = first + passage.count("\n", 0, offset), offset - passage.rfind("\n", 0, offset) - 1
        if isinstance(mend, Append):
            column -= lines[number].endswith((".", "。"), 0, column)
            yield Splice(number, column, column, mend.word)
        elif lines[number].endswith("~~", 0, column):  # It joins the strike before it, or the one after.
            yield Splice(number, column - 2, column, "")
        elif lines[number].startswith("~~", column):
            yield Splice(number, column, column + 2, "")
        else:
            yield Splice(number, column, column, "~~")


def _at_name(lines: list[str], mend: Rename | Remark, newline: str) -> Iterator[Splice]:
    in_code = find_verbatim(lines).lines
    for number in range(mend.row.start_line - 1, min(mend.row.end_line, len(lines))):
        line = lines[number]
        for start, end in places_of(mend.old if isinstance(mend, Rename) else mend.name, line):
            if isinstance(mend, Rename):
                yield Splice(number, start, end, mend.new)
            elif number in in_code:
                last = next(later for later in range(number, len(lines)) if later + 1 not in in_code)
                yield Splice(last, len(lines[last]), len(lines[last]), f"{newline * 2}{mend.sentence}{newline}")
            else:
                closer = "`" if line.count("`", 0, start) % 2 else ")" if line[:start].endswith("](") else ""
                after = line.find(closer, end) + 1 if closer and closer in line[end:] else end
                yield Splice(number, after, after, mend.word)


def _with_rule(text: str, rule: NewRule) -> str:
    """MEMORY.md with one more bullet under the heading for rules, which is made above the index if there is none."""
    lines, newline = split_lines(text), line_end(text)
    bare = [line.rstrip("\r\n") for line in lines]
    bullet, heading = f"- {rule.text}", f"## {rule.heading}"
    if bullet in bare:
        return text
    if heading in bare:
        place = bare.index(heading) + 1
        while place < len(bare) and not bare[place].strip():
            place += 1
        gap = "" if bare[place : place + 1] and bare[place].startswith("- ") else newline
        return terminated("".join(lines[:place]), newline) + bullet + newline + gap + "".join(lines[place:])
    place = next((found.start for found in region.find_regions(bare) if found.name == region.INDEX), len(lines))
    above = "".join(lines[:place])
    return above + paragraph_gap(above, newline) + newline.join([heading, "", bullet, "", ""]) + "".join(lines[place:])
