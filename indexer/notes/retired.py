"""Recognises hand-written text that its author has withdrawn: struck out, or labelled as superseded."""

import re
from collections.abc import Iterator, Mapping

from indexer.notes.outline import find_verbatim
from indexer.notes.retired_words import WITHDRAWN, WORDS, may_hold_retired

_WORDS = f"已?(?:{'|'.join(WORDS)})"
_WITHDRAWN = f"已?(?:{'|'.join(WITHDRAWN)})"
# What may follow the word in a label: what replaced it, or when.
_DETAIL = r"(?:(?: (?:by|on|as of|since|in|see)\b| ?[,:;，：—–-]| \d)[^\n\[\]()（）【】]{0,80})?"
# "`open()` (deprecated)" is a fact about open(), so that word counts only in square brackets.
_BRACKETED = rf"(?:[(（](?:{_WORDS}){_DETAIL}[)）]|[\[【](?:{_WORDS}|deprecated){_DETAIL}[\]】](?![(\[]))"
_LEADING = re.compile(
    rf"[^\w\[(（【`]{{0,6}}(?:{_BRACKETED}|(?:{_WORDS})[*_]{{0,2}}(?: ?[:：]| [—–-] ))", re.IGNORECASE
)
# Straight after a name in code, the label is about that name.
_TRAILING = re.compile(rf"(?<!`)(?<!` ){_BRACKETED}[*_.。 ]{{0,4}}$", re.IGNORECASE)
_HEADING_LABEL = re.compile(rf"(?:^|[:：—–] ?| - )(?:{_WITHDRAWN})$|\(deprecated\)$", re.IGNORECASE)
_STATUS = re.compile(
    rf"[\W_]{{0,6}}(?:{_WITHDRAWN}|deprecated|replaced(?= by))(?:[*_.。 ]*+$| by\b| ?[(（,，]| \d| on\b)", re.IGNORECASE
)
_STATUS_LINE = re.compile(r"(?:[-*>] )?[*_]{0,2}(?:status|狀態|状态)[*_]{0,2} ?[:：][*_ ]{0,4}(.*)", re.IGNORECASE)
_BULLET = re.compile(r"([ \t]*+)(?:[-*+]|\d{1,9}[.)])[ \t]+(?:\[[ xX]\] )?")
_EMPTY_BULLET = re.compile(rf"{_BULLET.pattern}[\W_]*+")
_MARK = re.compile(r"`++|(?<!\\)~++|</?(?:del|s|strike)(?: [^<>\n]{0,200})?>|\n[ \t]*+(?=\n|[-*+] |#)", re.IGNORECASE)
_REPLACED_KEYS = ("superseded_by", "replaced_by", "obsoleted_by")
_FLAG_KEYS = ("superseded", "obsolete", "deprecated", "outdated")
_NO = ("", "false", "no", "none", "null", "~", "n/a", "-", "0")
_LABEL_LENGTH = 120
_STATUS_WITHIN = 5  # Lines of text, from the start of a section.

Span = tuple[int, int]


def is_retired_note(header: Mapping[str, str]) -> bool:
    if any(header.get(key, "").strip().lower() not in _NO for key in _REPLACED_KEYS):
        return True
    if any(header.get(key, "").lower() in ("true", "yes") for key in _FLAG_KEYS):
        return True
    statuses = (header.get(key, "") for key in ("status", "狀態", "状态"))
    return any(_STATUS.match(status) or status.strip().lower() in WORDS for status in statuses)


def is_retired_heading(line: str) -> bool:
    written = line.strip("# \t")
    if not may_hold_retired(written):
        return False
    return _is_labelled(written) or bool(_HEADING_LABEL.search(written[-_LABEL_LENGTH:])) or is_wholly_retired(written)


def states_retirement(body: list[str]) -> bool:
    """Whether a section opens with "Status: superseded", as decision records do. Several such lines are a list."""
    lines = [line for line in body if line.strip()]
    stated = [(number, found[1]) for number, line in enumerate(lines) if (found := _STATUS_LINE.match(line))]
    return len(stated) == 1 and stated[0][0] < _STATUS_WITHIN and bool(_STATUS.match(stated[0][1]))


def is_retired_status(heading: str, body: list[str]) -> bool:
    """Whether this is a decision record's "Status" section, and says that the record no longer holds."""
    return heading.lower() in ("status", "狀態", "状态") and bool(_STATUS.match("\n".join(body).strip().split("\n")[0]))


def split_retired(text: str) -> tuple[str, str]:
    """A text in two parts: what still holds, on the lines where it stood, and what its author withdrew."""
    if not may_hold_retired(text):
        return text, ""
    lines = text.split("\n")
    verbatim = find_verbatim(lines).lines
    taken = []
    for number in list(_labelled_lines(lines, verbatim)):
        taken.append(lines[number])
        lines[number] = ""
    text = "\n".join(lines)
    outside_code = "\n".join(" " * len(line) if number in verbatim else line for number, line in enumerate(lines))
    kept, position = [], 0
    for start, end in _struck(outside_code):
        if end > position:
            start = max(start, position)
            kept += [text[position:start], "\n" * text.count("\n", start, end)]
            taken.append(text[start:end])
            position = end
    left = "".join([*kept, text[position:]]).split("\n")
    tidied = (new if new == old else _tidied(new) for new, old in zip(left, lines, strict=True))
    return "\n".join(tidied), "\n".join(taken)


def is_wholly_retired(text: str) -> bool:
    live, retired = split_retired(text)
    return bool(retired) and not any(map(str.isalnum, live))


def _tidied(line: str) -> str:
    return "" if _EMPTY_BULLET.fullmatch(line) else re.sub(r"(?<=\S) {2}(?=\S)", " ", line).rstrip()


def _is_labelled(text: str) -> bool:
    return bool(_LEADING.match(text) or _TRAILING.search(text.rstrip()[-_LABEL_LENGTH:]))


def _labelled_lines(lines: list[str], verbatim: set[int]) -> Iterator[int]:
    """The lines of each labelled bullet and all indented under it, and of each paragraph that starts with a label."""
    depth: int | None = None  # Of the labelled bullet or paragraph that is open.
    after_blank = True
    for number, line in enumerate(lines):
        if not line.strip():
            after_blank = True
            continue
        bullet, indent = _BULLET.match(line), len(line) - len(line.lstrip())
        starts_anew = bullet or after_blank or line.lstrip().startswith(("#", "|", "```", "<!--"))
        if depth is not None and indent <= depth and starts_anew:
            depth = None
        is_labelled = _is_labelled(line[bullet.end() :]) if bullet else (after_blank and _LEADING.match(line))
        if is_labelled and depth is None and number not in verbatim:
            depth = indent
        if depth is not None:
            yield number
        after_blank = False


def _struck(text: str) -> list[Span]:
    """The struck-out spans. Tildes pair up within a paragraph, tags anywhere, and neither counts between backticks."""
    marks = list(_MARK.finditer(text))
    code_ends = _code_ends(marks)
    spans = []
    opened: dict[str, int] = {}
    place = 0
    while place < len(marks):
        found, mark = marks[place], marks[place][0].lower()
        if mark.startswith("\n"):
            opened.pop("~~", None)
        elif mark == "~~":
            if mark in opened and not text[found.start() - 1].isspace():
                spans.append((opened.pop(mark), found.end()))
            elif text[found.end() : found.end() + 1].strip():
                opened[mark] = found.start()
        elif mark.startswith("</"):
            if mark[2:-1] in opened:
                spans.append((opened.pop(mark[2:-1]), found.end()))
        elif mark.startswith("<") and (mark != "<s>" or text[found.end() : found.end() + 1].isalnum()):
            # Before a space or a sign, <s> is more often a language model's start token.
            opened[mark[1:-1].split()[0]] = found.start()
        place = code_ends.get(place, place) + 1
    return sorted(spans)


def _code_ends(marks: list[re.Match[str]]) -> dict[int, int]:
    """For each run of backticks, the next one of its length in the same paragraph."""
    ends = {}
    previous: dict[str, int] = {}
    for place, found in enumerate(marks):
        if found[0].startswith("\n"):
            previous = {}
        elif found[0].startswith("`"):
            if found[0] in previous:
                ends[previous[found[0]]] = place
            previous[found[0]] = place
    return ends
