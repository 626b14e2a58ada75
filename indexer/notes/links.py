"""Links between notes: making them, following them, and keeping them right when text moves."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from urllib.parse import quote, unquote

from indexer.notes.model import BETWEEN_HEADINGS
from indexer.notes.outline import find_verbatim
from indexer.notes.units import CODE, units

_BULLET = r"\s*(?:[-*+]|\d+[.)])\s+"
_NOTE = r"\.(?:md|markdown)(?:#[^\s)>`]*)?"
_LINK_TO_NOTE = re.compile(
    r"\]\(<?((?![a-z]+:)[^)<>\n]{1,300}?\.(?:md|markdown)"
    r"(?:#(?>(?:[^\s)>`\]]|\](?!\())*))?)>?\)"  # A fragment ends where another link starts.
    r"|\[\[([^\]|\n]{1,200})",
    re.IGNORECASE,
)
_LINK_TARGET = re.compile(r"\]\([^)]{0,500}\)")
_LEADING_LINK = re.compile(rf"(?:{_BULLET}|\|)?[^\[\n]{{0,40}}\[")
_BARE_PATH = re.compile(
    rf"{_BULLET}(?:[`*]{{0,2}}([\w./-]{{1,200}}{_NOTE})[`*]{{0,2}}\s*[—–:：-]"
    rf"|.{{1,200}}(?:→|->|see |見|见)\s*`?([\w./-]{{1,200}}{_NOTE})`?\W{{0,3}}$)"
)
_KEYWORD_COLUMN = re.compile(r"\|\s*\**(?:key ?words?|triggers?|關鍵[字詞]|关键[字词])\**\s*\|", re.IGNORECASE)
_DESTINATION = re.compile(
    r"(`+[^`\n]*`+|[A-Za-z_]\[\w*\]\(\w*\))"  # Code, which is skipped.
    r"|(\]\(\s*<|\]\(\s*|^ {0,3}\[[^\]^\n]{1,200}\]:\s+(?=\S{0,1000}\.[a-zA-Z]\w*(?:#\S*)?\s*(?:$|[\"'(]))"
    r"|<(?:img|a) [^>\n]{0,200}?(?:src|href)=\")"
    r"([^\s)<>\"]+)"
)


def slug(heading: str) -> str:
    """The fragment that GitHub and most editors give a heading."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def href(path: str) -> str:
    return re.sub(r"[\s()<>#%?\\\[\]:]", lambda char: quote(char[0], safe=""), path)


def pointer_target(line: str, table_header: str = "") -> str:
    """What a hand-written index line points to. Empty for other text.

    That is "path#anchor", or "path#|text" for a link without an anchor, or "|name|name" for a row.
    """
    if "\n" in line.strip():
        return ""
    if (link := _LINK_TO_NOTE.search(line)) and (table_header or _LEADING_LINK.match(line)):
        if not link[1]:
            return f"|{link[2]}"
        text = line[: link.start()].rpartition("[")[2]
        return unquote(link[1]) if "#" in link[1] else f"{unquote(link[1])}#|{text}"
    if bare := _BARE_PATH.match(line):
        return bare[1] or bare[2]
    if _KEYWORD_COLUMN.search(f"|{table_header}|") and any(map(str.isalnum, line)):
        return "|" + line.strip().strip("|")
    return ""


def linked_notes(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The Markdown files that these lines link to outside code, each with its line."""
    code = find_verbatim(lines).lines
    for number, line in enumerate(lines):
        if number in code:
            continue
        for link in _LINK_TO_NOTE.finditer(re.sub(r"(?<!\[)`[^`]*`", "", line)):
            if link[1]:
                yield number, unquote(link[1].partition("#")[0])


class Follower:
    """Finds the topics that pointers mean."""

    def __init__(
        self, topics_in: Callable[[str], Collection[tuple[str, str]]], called: Callable[[str], list[str]]
    ) -> None:
        """`topics_in` gives the former names and topics of a file's blocks, and `called` the topics of a name."""
        self._topics_in, self._called = topics_in, called
        self._by_slug: dict[str, tuple[dict[str, str], set[str]]] = {}

    def follow(self, target: str) -> str | None:
        """The topic that a pointer means, if it means exactly one."""
        if target.startswith("|"):
            for cell in reversed(target[1:].split("|")):
                if len(named := self._called(cell.strip(" *`"))) == 1:
                    return named[0]
            return None
        path, _, anchor = target.partition("#")
        by_slug, topics = self._in_file(posixpath.normpath(path))
        is_link_text = anchor.startswith("|")
        for wanted in (slug(anchor[1:]),) if is_link_text else (anchor.lower(), re.sub(r"-\d+$", "", anchor.lower())):
            if wanted and wanted in by_slug:
                return by_slug[wanted]
        is_about_a_heading = posixpath.basename(path) == "MEMORY_FULL.md" and anchor and not is_link_text
        return next(iter(topics)) if len(topics) == 1 and not is_about_a_heading else None

    def _in_file(self, path: str) -> tuple[dict[str, str], set[str]]:
        """A file's topics by each anchor that leads to one, and all of them."""
        if path not in self._by_slug:
            pairs, by_slug = sorted(self._topics_in(path)), dict[str, str]()
            for former, topic in pairs:
                for name in (topic, topic.rpartition(BETWEEN_HEADINGS)[2], former):
                    by_slug.setdefault(slug(name), topic)
            self._by_slug[path] = by_slug, {topic for _, topic in pairs}
        return self._by_slug[path]


def rebase(lines: list[str], source: str, destination: str) -> list[str]:
    """Rewrite the relative links in lines that move from one file to another. Code is left as it is."""
    old, new = posixpath.dirname(source), posixpath.dirname(destination)
    if old == new:
        return lines

    def rebased(found: re.Match[str]) -> str:
        if found[1] or re.match(r"[a-zA-Z][\w+.-]*:|[/#~$]", found[3]):
            return found[0]
        path, hash_sign, anchor = found[3].partition("#")
        depth = "/root" * (path.count("..") + 1)  # Lets a link that climbs out of the workspace keep its way.
        moved = posixpath.relpath(posixpath.join(depth, old, path), posixpath.join(depth, new))
        return f"{found[2]}{moved}{'/' if path.endswith('/') else ''}{hash_sign}{anchor}"

    bare = [line.rstrip("\r\n") for line in lines]
    code = find_verbatim(bare).lines
    code.update(number for unit in units(bare) if unit.kind == CODE for number in range(unit.start, unit.end))
    return [line if number in code else _DESTINATION.sub(rebased, line) for number, line in enumerate(lines)]


def without_links(line: str) -> str:
    return _LINK_TARGET.sub(" ", line)
