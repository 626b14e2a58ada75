"""An entry as it stands in a file: one bullet, with its fields in a trailing comment.

    - Team uses Vitest <!-- memidx id=3fa2c1d4e5b6 type=fact tags=code.testing,tools at=2026-12-25T09:00:00.000Z -->

Fields are plain strings, and those that this release does not know are carried along unchanged.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from indexer import clock
from indexer.text.secrets import mask
from indexer.text.size import well_formed

LIVE, UNTRUSTED, SUPERSEDED, FORGOTTEN = "live", "untrusted", "superseded", "forgotten"
FORK, MERGE, JOIN, MARK = NODES = ("fork", "merge", "join", "mark")  # Types that shape the timeline and are no memory.
MAIN, ORIGIN = "main", "origin"  # The first branch, and what its first entry comes after.
LONGEST = 20_000  # Characters of content.
VERSION = "1"  # A record without a `v` field is of this version.

_PRECEDENCE = {FORGOTTEN: 2, SUPERSEDED: 1}
_COMMENT = re.compile(r"<!--\s*(?i:memidx):?\s(?=\s*\w+\s*=)((?:(?!<!--|-->).)*+)-->")
_FIELD = re.compile(
    r"(?<!\w)(\w++)\s*=\s*+(?!\w+=)"
    r'(?:("(?:[^"\\]|\\.)*+")|[“\']((?:[^”\'=]|=(?!“))*+)[”\']|((?:[^\s,]|, *+(?!\w+=))++))'
)
_BARE_VALUE = re.compile(r"[\w.:/+@#-]++(?:,[\w.:/+@#-]++)*+")
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])(?:\s+|$)")
_LOWER_CASE_FIELDS = ("id", "type", "source", "confidence", "superseded_by", "corrects", "after", "cites", "against")
_ONE_LINE_FIELDS = (*_LOWER_CASE_FIELDS, "tags", "branch", "agent", "ns", "untrusted", "into", "of")
TIME_FIELDS = ("at", "edited", "reworded", "happened", "fetched", "expires")
# What would end the comment, strike the text out, open a fence, or pass for a frame or a line break of ours.
_MARKUP = re.compile(
    r"&(?=#\d+;)|<(?=!--|br>|/?recalled-notes)|(?<=--)>|~(?=~)|(?<=~)~|^(?:`(?=``)|\[(?=untrusted))|^\s|\s$", re.I
)
_STRUCK = re.compile(r"~~(.+?)~~(.*)")
_WARNING = re.compile(r"^(~~)?\[untrusted: contradicts [\w,.-]*\]\s*")
_OPENING = re.compile(r"<!--\s*(?i:memidx):?(?:\s+\w+\s*=|\s*$)")
_LINES_OF_A_COMMENT = 20
_ESCAPE = re.compile(r"&#(\d{1,5});|<br>")


class Record(NamedTuple):
    content: str
    fields: dict[str, str]
    struck: bool = False

    def get(self, name: str) -> str:
        return self.fields.get(name, "")

    def items(self, name: str) -> list[str]:
        """A field that holds a list."""
        return [item for item in map(str.strip, self.get(name).replace("，", ",").split(",")) if item]

    @property
    def id(self) -> str:
        return self.fields["id"]

    @property
    def type(self) -> str:
        return self.get("type") or "fact"

    @property
    def status(self) -> str:
        if "forgotten" in self.fields:
            return FORGOTTEN
        return SUPERSEDED if self.struck else UNTRUSTED if "untrusted" in self.fields else LIVE

    @property
    def is_newer(self) -> bool:
        """Its fields may mean what this release does not know, so it is neither recalled nor rewritten."""
        return self.fields.get("v", VERSION) != VERSION

    @property
    def holds(self) -> bool:
        return bool(self.content) and self.status == LIVE and self.fields.get("type") not in NODES and not self.is_newer

    @property
    def branch(self) -> str:
        return self.fields.get("branch", MAIN)

    @property
    def changed_at(self) -> str:
        return max(self.get("at"), self.get("edited"))

    def changed(self, **fields: str) -> "Record":
        """An empty value removes its field."""
        return self._replace(fields={name: value for name, value in {**self.fields, **fields}.items() if value})

    def line(self, bullet: str = "- ") -> str:
        text = _MARKUP.sub(lambda found: f"&#{ord(found[0])};", self.content).replace("\n", "<br>")
        if self.status == SUPERSEDED:
            text = f"~~{text}~~"
        elif self.status == UNTRUSTED and self.type != MARK:
            rivals = re.sub(r"[^\w,.-]", "", self.get("untrusted"))
            text = f"[untrusted: contradicts {rivals}] {text}"
        fields = " ".join(f"{name}={_written(value)}" for name, value in self.fields.items())
        return f"{bullet}{text}{' ' * bool(text)}<!-- memidx {fields} -->"


class Located(NamedTuple):
    record: Record
    start: int
    end: int  # Lines count from 0, and the end is exclusive.
    bullet: str


def _written(value: str) -> str:
    if _BARE_VALUE.fullmatch(value) and "--" not in value:
        return value
    return json.dumps(value, ensure_ascii=False).replace("<", "\\u003c").replace(">", "\\u003e")


def _unescaped(found: re.Match[str]) -> str:
    if not found[1]:
        return "\n"
    character = chr(int(found[1]))
    return character if character in "&<>~`[" or character.isspace() else found[0]


def _fields(comment: str) -> dict[str, str]:
    fields = {}
    for name, quoted, typed, bare in _FIELD.findall(comment):
        try:
            fields[name.lower()] = well_formed(json.loads(quoted, strict=False)) if quoted else typed or bare
        except ValueError:  # A backslash that was typed by hand.
            fields[name.lower()] = quoted[1:-1]
    for name in fields.keys() & _LOWER_CASE_FIELDS:
        fields[name] = fields[name].lower()
    for name in fields.keys() & _ONE_LINE_FIELDS:  # These are printed bare, where a line break could fake a result.
        fields[name] = " ".join(fields[name].split())
    if fields.get("branch", "").lower() == MAIN:
        fields["branch"] = MAIN
    for name in fields.keys() & TIME_FIELDS:
        fields[name] = clock.read_time(fields[name]) or fields[name]
    return {name: value for name, value in fields.items() if value}


@lru_cache(maxsize=1 << 16)
def _read(text: str) -> tuple[Record, str] | None:
    """The record of an entry's lines, joined, and its bullet."""
    comment = _COMMENT.search(text)
    if comment is None or len(text) > 8 * LONGEST:
        return None
    marker = _BULLET.match(text)
    bullet = marker[0] if marker else ""
    written = f"{text[len(bullet) : comment.start()].strip()} {text[comment.end() :].strip()}".strip()
    fields = _fields(comment[1])
    written = _WARNING.sub(r"\1", written) if "[untrusted" in written else written
    crossed = _STRUCK.fullmatch(written)
    # What is seen decides. A remark may follow the struck text, but one struck word is an edit.
    struck = bool(
        crossed
        and (
            "superseded_by" in fields
            or not crossed[2]
            or crossed[2].lstrip()[0] in "(（"
            or len(crossed[1]) > len(crossed[2])
        )
    )
    content = _ESCAPE.sub(_unescaped, crossed[1] + crossed[2] if crossed and struck else written)
    if "id" not in fields:  # Typed by hand. It gets this id for good when it is next written.
        fields = {"id": blake2b(content.encode("utf-8", "replace"), digest_size=6).hexdigest(), **fields}
    return (Record(content, fields, struck), bullet) if len(content) <= LONGEST else None


def may_hold_entries(text: str) -> bool:
    return "memidx" in text or "Memidx" in text or "MEMIDX" in text


def find_records(lines: Sequence[str], verbatim: Collection[int]) -> Iterator[Located]:
    """Lines are given without their ends. A formatter may have wrapped an entry anywhere, even inside its comment."""
    previous_end = 0
    for number, line in enumerate(lines):
        if not may_hold_entries(line) or number in verbatim or number < previous_end:
            continue
        opening = _OPENING.search(line if "<!--" in line else f"{lines[number - 1][-4:]} {line}")
        if not opening or _is_example(line, opening.start()):
            continue
        start, end = number, number + 1
        while start > previous_end and not _BULLET.match(lines[start]) and _is_prose(lines[start - 1]):
            start -= 1
        start = start if _BULLET.match(lines[start]) else number
        is_open = "-->" not in line[opening.start() :]
        while end < min(len(lines), number + _LINES_OF_A_COMMENT) and _goes_on(lines[end], is_open):
            is_open, end = is_open and "-->" not in lines[end], end + 1
        text = line if end - start == 1 else " ".join([lines[start].rstrip(), *map(str.strip, lines[start + 1 : end])])
        if found := _read(text):
            previous_end = end
            yield Located(found[0], start, end, found[1])
        else:
            previous_end = number + 1  # A damaged entry is no part of the next.


def _goes_on(line: str, in_comment: bool) -> bool:
    if not _is_prose(line) or _BULLET.match(line) or "<!--" in line:
        return False
    return in_comment or (line[0].isspace() and line.lstrip()[0] not in "`~>|")


def _is_prose(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _is_example(line: str, opening: int) -> bool:
    """The comment stands in a code span, a quotation, a heading or a table."""
    return line.lstrip()[0] in "#>|" or (line.count("`", 0, opening) % 2 == 1 and "`" in line.rpartition("-->")[2])


@lru_cache(maxsize=1 << 16)
def _masked(text: str) -> str:
    return mask(text)


def masked(record: Record) -> Record:
    """The gate keeps secrets out, but a person can type one in."""
    fields = {name: value if name == "id" else _masked(value) for name, value in record.fields.items()}
    return Record(_masked(record.content), fields, record.struck)


def precedence(record: Record) -> tuple[int, str, str]:
    return _PRECEDENCE.get(record.status, 0), record.get("reworded"), record.changed_at


def outranked(records: Sequence[Record]) -> set[int]:
    """The places of those that lose to another version of their id, as a git merge leaves them.

    Forgotten beats superseded beats live, and then the later rewording wins. Other wordings that tie all stand.
    """
    if len({record.fields["id"] for record in records}) == len(records):
        return set()
    places = defaultdict(list)
    for place, record in enumerate(records):
        places[record.id].append(place)
    losers = set()
    for versions in (versions for versions in places.values() if len(versions) > 1):
        versions.sort(key=lambda place: precedence(records[place]), reverse=True)
        best, standing = precedence(records[versions[0]])[:2], set()
        for place in versions:
            if precedence(records[place])[:2] < best or records[place].content in standing:
                losers.add(place)
            standing.add(records[place].content)
    return losers
