"""Recognises text that a host's background jobs wrote, and takes such bookkeeping out of a block."""

import re

from indexer.notes.retired_words import may_hold_retired
from indexer.text.frames import OPEN, without_frames

HINTS = ("HEARTBEAT", "eartbeat", "心跳", "openclaw", "[score=", "relevant-memories")

_REPORT_LINE = re.compile(
    r"HEARTBEAT_OK|<!-- openclaw:dreaming|<relevant-memories>"
    r"|^[-*\s\[]{0,8}[\d:TZ -]{4,25}[\]*\s:—–-]{0,6}(?:[Hh]eartbeat|HEARTBEAT|心跳)"
    r"|^[-*\s]{0,6}(?:[Hh]eartbeat|HEARTBEAT|心跳)(?: check| poll|檢查|检查)?[\s*]{0,3}(?:[:：#(]|\d|ok|OK)",
    re.MULTILINE,
)
_PROMOTION = re.compile(r"<!-- openclaw-memory-|\[score=\d")
_MARKUP = re.compile(
    r"<!-- (?:openclaw|memidx|importance:|project:)[^\n]{0,500}?-->\n?| ?\[score=\d[^\]\n]{0,500}\]|<!-- trigger:(?= )"
)
_REPORT_HEADING = re.compile(r"(?:Light|REM|Deep) Sleep$|Dream Diary$|Session: \d{4}-|Heartbeats?(?: log)?$", re.I)
_PROMOTED_HEADING = re.compile(r"Promoted From Short-Term Memory|Consolidated Memory \(", re.IGNORECASE)


def is_report(text: str) -> bool:
    return bool(_REPORT_LINE.search(text))


def is_promotion(text: str) -> bool:
    return bool(_PROMOTION.search(text))


def is_report_heading(heading: str) -> bool:
    return bool(_REPORT_HEADING.match(heading))


def is_promoted_heading(heading: str) -> bool:
    return bool(_PROMOTED_HEADING.match(heading))


def is_report_path(path: str) -> bool:
    return "/dreaming/" in f"/{path}" or path == "DREAMS.md"


def prose(text: str) -> str:
    """What a block says that still holds. A line that was retired is left empty, so the others keep their numbers."""
    text = without_bookkeeping(text)
    if not may_hold_retired(text):
        return text
    from indexer.notes.retired import split_retired

    return split_retired(text)[0]


def without_bookkeeping(text: str) -> str:
    """A block without markers, score tails and recalled text that was pasted back."""
    if OPEN in text:
        text = without_frames(text)
    if "<!--" not in text and "[score=" not in text:
        return text
    return _MARKUP.sub(_in_place_of_markup, text).strip("\n")


def _in_place_of_markup(found: re.Match[str]) -> str:
    # Of "<!-- trigger: words -->" only the label goes, since the words describe the text.
    return "<!--" if found[0].endswith(":") else ""
