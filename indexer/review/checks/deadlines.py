"""Statements that give an expiry or a deadline."""

import re

from indexer.notes.model import find_date

_DATE_FOLLOWS = re.compile(
    r"\b(?:expir(?:es?|y|ation|ing)|until|till|(?:valid|good|paid) (?:through|thru|to)|due(?! to)|deadline|ends|lapses"
    r"|runs out|(?:must|needs? to|has to|have to|should|renew|submit|pay|file|send)\b"
    r"(?:(?!\bif\b).){0,60}?\b(?:by|before))\b"
    r"|到期|截止|期限|有效期?[至到]|效期|死[线線]",
    re.IGNORECASE,
)
_DATE_PRECEDES = re.compile(r"到期|截止|[过過]期|失效|[之以]?前(?:要|必[须須]|完成|提交|[缴繳]|[续續]|送)")
# What is told as past stays true.
_IS_PAST = re.compile(
    r"^\[[xX]\]|\b(?:was|were|had|expired|ended|lapsed|done|met|missed|passed|(?:[Ww]e|I|[Tt]hey) \w+ed)\b"
    r"|已[经經过過]|已[完缴繳交续續]|[✅✓]|原[本定]"
)
_BETWEEN = 24  # The most characters from the word to its date.
_DATE = 20  # The most that a date takes.
_LONGEST = 500


def deadline_in(statement: str, table_head: str = "") -> str:
    """The last day that a statement says something holds or is due, or "". It needs a date with its year."""
    if len(statement) > _LONGEST or not find_date(statement) or _IS_PAST.search(statement):
        return ""
    near = [statement[found.end() : found.end() + _BETWEEN + _DATE] for found in _DATE_FOLLOWS.finditer(statement)]
    near = [re.split(r"[;；。(（]|, (?!\d)", text)[0] for text in near]
    for found in _DATE_PRECEDES.finditer(statement):
        near.append(re.split("[;；。，]", statement[max(0, found.start() - _DATE) : found.start()])[-1])
    if not (any(map(find_date, near)) or (table_head.startswith("|") and _DATE_FOLLOWS.search(table_head))):
        return ""
    # "Due 1 May, extended to 1 June" holds until the later day.
    starts = (start for start in range(len(statement)) if _starts_a_word(statement, start))
    return max(find_date(statement[start:]) for start in starts)


def _starts_a_word(text: str, place: int) -> bool:
    return place == 0 or not (text[place - 1].isascii() and (text[place - 1].isalnum() or text[place - 1] in "-/."))
