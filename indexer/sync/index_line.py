"""One topic's line in the index: a link, a dash, and then a description or keywords."""

import posixpath
import re
from typing import NamedTuple

from indexer.notes import links
from indexer.notes.headings import is_shape
from indexer.sync.listed_topics import Topic
from indexer.text.size import estimate_tokens, width

DASH = " — "

_WIDEST_NAME = 80
_WIDEST_NAME_FOR_A_WORD = (48, 24)  # A short name says little, so its line keeps a word or two whatever that costs.
_WORDS_WORTH_A_NAME = 4
_PLAIN_PATH = re.compile(r"(?:[^\W_]++(?:_+|[-./]))+md")  # No formatter takes any of it for markup.
_WORD = re.compile(r"[^\W_]+")
_LINKED_HEAD = re.compile(r"- \[(?:\\.|[^\\\]])*\]\(\S*\)")


class Fit(NamedTuple):
    """How much a line may say."""

    tokens: int
    description_width: int


def shown(text: str, widest: int = _WIDEST_NAME) -> str:
    """A user's words as the index shows them: short, on one line, and neither markup nor a host's `@` import."""
    short = _shortened(" ".join(text[: 4 * widest].split()), widest)
    return re.sub(r"[\\\[\]<`]|(?<!\S)@", r"\\\g<0>", short)


def _shortened(text: str, widest: int) -> str:
    if width(text) <= widest:
        return text
    kept = text[:widest]
    while width(kept) >= widest:
        kept = kept[:-1]
    whole_words = re.sub(r"[!-~]{1,24}$", "", kept) if text[len(kept)].isalnum() else kept
    return (whole_words or kept).rstrip(" ,;:，；：、(（—-") + "…"


def own_line(topic: Topic, keywords: list[str], fit: Fit, more_notes: str) -> tuple[str, list[str]]:
    """The head of a topic's line, and what follows the dash. `more_notes` is the phrase that counts further files."""
    count = more_notes.format(count=len(topic.paths) - 1) if len(topic.paths) > 1 else ""
    head = f"- [{shown(topic.name)}]({links.href(topic.note.path)}){count}"
    said = [shown(topic.description.replace("`", ""), fit.description_width)] if topic.description else keywords
    fewest = sum(width(topic.name) <= widest for widest in _WIDEST_NAME_FOR_A_WORD)
    is_crowded = estimate_tokens(joined(head, said[:_WORDS_WORTH_A_NAME])) > fit.tokens
    if (is_crowded or is_shape(topic.name)) and _path_says_name(topic):
        head, fewest = f"- {topic.note.path}{count}", 2
    while len(said) > fewest and not topic.description and estimate_tokens(joined(head, said)) > fit.tokens:
        said = said[:-1]
    return head, said


def _path_says_name(topic: Topic) -> bool:
    """Whether the path alone tells about as much as a link, which would say the same words twice."""
    note = topic.note
    if topic.name != note.name or not _PLAIN_PATH.fullmatch(note.path):
        return False
    in_path = set(_WORD.findall(posixpath.splitext(note.path)[0].lower()))
    in_name = _WORD.findall(topic.name.lower())
    shared = [word for word in in_name if word in in_path]
    if note.date or len(in_name) == len(shared):  # Only its title tells what a day was about.
        return len(in_name) == len(shared)
    return len({word for word in shared if width(word) > 2}) >= 2 or 2 * len(shared) > len(in_name)


def joined(head: str, said: list[str]) -> str:
    return f"{head}{DASH}{', '.join(said)}" if said else head


def taken_apart(line: str) -> tuple[str, list[str]]:
    """The head of a line and what follows its dash. A name may have a dash of its own."""
    link = _LINKED_HEAD.match(line)
    end = line.find(DASH, link.end() if link else 0)
    return (line, []) if end < 0 else (line[:end], line[end + len(DASH) :].split(", "))


def line_of(listing: list[str], topic: Topic) -> str:
    """A topic's own line, if it has one."""
    starts = [f"- [{shown(topic.name)}]("]
    if _path_says_name(topic):
        starts += [f"- {topic.note.path} ", f"- {topic.note.path}（"]
    return next((line for line in listing if f"{line} ".startswith(tuple(starts))), "")
