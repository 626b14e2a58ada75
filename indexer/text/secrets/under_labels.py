"""Secrets below their label: in a table's column, a list, or a heading's section."""

import re
from collections.abc import Iterator

from indexer.text.secrets import values
from indexer.text.secrets.judging import (
    ASIDE,
    SAYS_WHOSE,
    SPACE,
    WHOSE,
    is_secret,
    is_secret_from_afar,
    value_at,
    words_at,
)
from indexer.text.secrets.labels import LOCK, LOGIN, PASSWORD, PHRASE, Label, labels_in
from indexer.text.secrets.shapes import Span

_LONGEST_LINE = 2000  # Of a table's head.
_END_OF_LINE = re.compile(rf"{WHOSE}{ASIDE}\**{SPACE}(?P<colon>[:：]\**|is:?)?{SPACE}\r?\n", re.IGNORECASE)
_LINE_OPENING = re.compile(r"[\s>]*(?:(?:[-*+]|\d+\.) +)?")
_ANSWER = re.compile(r"[\s>*-]{1,20}(?:(?:A|答)[:：] ?)?(\S{1,200})[ \t\r]*(?:\n|$)")
_TABLE_RULE = re.compile(r"\n(?=[^\n]*\|)(?=[^\n]*-)[-|: \t]+\r?(?:\n|$)")


def secrets_under(text: str, label: Label) -> tuple[list[Span], int]:
    """The secrets in the table or the lines that a label heads, and the end of what needs no second reading."""
    line = _line_around(text, label)
    if line is None:
        return [], 0
    head = text[line[0] : line[1]]
    if is_in_table_head(text, label):
        return _in_columns(text, head, line[1] + 1, "|")
    for separator in "\t,;":
        if separator in head and f"{separator} " not in head and head.count(" ") <= head.count(separator):
            return _in_columns(text, head, line[1] + 1, separator)
    end = _END_OF_LINE.match(text, label.end)
    is_heading = head.startswith("#")
    if label.is_weak:
        return [], 0
    if end and (end["colon"] or is_heading or len(head) < 40):
        return _in_lines(text, label, end.end(), is_heading)
    if is_heading or head.rstrip().endswith((":", "：", "?", "？")):  # The label is somewhere in a heading or question.
        answer = _ANSWER.match(text, line[1])
        value = value_at(text, answer.start(1)) if answer else None
        if value and (is_secret_from_afar(label, value) or (label.kind == PASSWORD and _is_odd(value.text))):
            return [(value.start, value.end)], 0
    return [], 0


def _line_around(text: str, label: Label) -> Span | None:
    """The label's line, unless that is the last one or too long for a table's head."""
    start = text.rfind("\n", max(0, label.start - _LONGEST_LINE), label.start) + 1
    end = text.find("\n", label.end, label.end + _LONGEST_LINE)
    return (start, end) if end >= 0 and label.start - start <= _LONGEST_LINE else None


def is_in_table_head(text: str, label: Label) -> bool:
    line = _line_around(text, label)
    return line is not None and bool(_TABLE_RULE.match(text, line[1], line[1] + _LONGEST_LINE))


def _is_odd(word: str) -> bool:
    return len(word) > 7 and any(map(str.isdigit, word)) and not values.is_no_value(word)


def _lines_from(text: str, place: int) -> Iterator[tuple[int, str]]:
    while place < len(text):
        end = text.find("\n", place)
        end = len(text) if end < 0 else end
        yield place, text[place:end]
        place = end + 1


def _in_columns(text: str, head: str, start: int, separator: str) -> tuple[list[Span], int]:
    columns = {}
    for column, name in enumerate(head.split(separator)):
        for label in labels_in(name):
            if _END_OF_LINE.match(f"{name.rstrip('` ')}\n", label.end):
                columns[column] = label._replace(is_weak=False)
    found: list[Span] = []
    for place, line in _lines_from(text, start):
        if separator not in line:
            return found, place
        for column, cell in enumerate(line.split(separator)):
            if column in columns and (span := _alone_in(cell, columns[column], may_be_plain=True)):
                found.append((place + span[0], place + span[1]))
            place += len(cell) + 1
    return found, len(text)


def _in_lines(text: str, label: Label, start: int, is_heading: bool) -> tuple[list[Span], int]:
    """The secrets in a heading's section, or in the list or paragraph after "Passwords:"."""
    found: list[Span] = []
    has_begun = False
    for place, line in _lines_from(text, start):
        if line.startswith("#") or (has_begun and not is_heading and not line.strip()):
            return found, place
        if not line.strip() or line.lstrip().startswith(("```", "~~~", "|")):
            continue
        opening = _LINE_OPENING.match(line)
        assert opening
        # Either the line is the value, or it is "router: X" or "admin / X".
        named = re.match(r".{1,60}(?:[:=] |：|\s[-–—/→]\s)\s*", line)
        is_only_line = not has_begun and not opening[0].strip() and line.lstrip()[0].islower()
        for offset, may_be_plain in ((opening.end(), is_only_line), (named.end() if named else len(line), False)):
            if offset > opening.end() and SAYS_WHOSE.search(line, 0, offset):
                continue
            if span := _alone_in(line[offset:], label, may_be_plain):
                found.append((place + offset + span[0], place + offset + span[1]))
        has_begun = True
    return found, 0 if not is_heading and not has_begun else len(text)


def _alone_in(cell: str, label: Label, may_be_plain: bool) -> Span | None:
    """The place of the secret that a cell or a line opens with."""
    value = value_at(cell, len(cell) - len(cell.lstrip()))
    if value is None:
        return None
    if words := words_at(cell, label, value):
        return words
    is_alone = not re.sub(r"[(（].*|\W", "", cell[value.end :])
    if label.kind == LOGIN:
        pair = re.match(r"\s*`?[\w.@-]+`? ?[/:] ?", cell)
        value = value_at(cell, pair.end()) if pair else None
        is_found = value is not None and is_secret_from_afar(label, value)
    elif not is_alone or label.kind == LOCK:
        is_found = is_secret_from_afar(label, value)
    elif may_be_plain and label.kind in (PASSWORD, PHRASE):
        is_found = len(value.text) > 3 and not (values.is_no_value(value.text) or values.is_description(value.text))
    else:
        is_found = is_secret(label, value, is_stated=True)
    return (value.start, value.end) if value and is_found else None
