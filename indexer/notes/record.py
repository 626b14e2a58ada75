"""An entry as it stands in a file: one bullet, with its fields in a trailing comment.

    - Team uses Vitest <!-- memidx id=3fa2c1d4e5b6 type=fact tags=code.testing,tools at=2026-12-25T09:00:00.000Z -->

`Record` gives each field that memidx knows a name and a type. Other fields are carried along unchanged.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple, Self, TypedDict, Unpack, cast, overload

from indexer import clock
from indexer.text.secrets import allowed, mask
from indexer.text.size import well_formed

LIVE, UNTRUSTED, SUPERSEDED, FORGOTTEN = "live", "untrusted", "superseded", "forgotten"
FORK, MERGE, JOIN, MARK = NODES = ("fork", "merge", "join", "mark")  # Types that shape the timeline and are no memory.
MAIN, ORIGIN = "main", "origin"  # The first branch, and what its first entry comes after.
LONGEST = 20_000  # Characters of content.
VERSION = "1"  # A record without a `v` field is of this version.

_PRECEDENCE = {FORGOTTEN: 2, SUPERSEDED: 1}
_COMMENT = re.compile(r"<!--\s*(?i:memidx):?\s(?=\s*\w+\s*=)((?>(?:(?!<!--|-->).)*))-->")
_FIELD = re.compile(
    r"(?<!\w)(\w++)\s*=\s*+(?!\w+=)"
    r'(?:("(?>(?:[^"\\]|\\.)*)")|[“\']((?>(?:[^”\'=]|=(?!“))*))[”\']|((?>(?:[^\s,]|, *+(?!\w+=))+)))'
)
_BARE_VALUE = re.compile(r"[\w.:/+@#-]++(?>(?:,[\w.:/+@#-]++)*)")
BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])(?:\s+|$)")
# These three hold keys, as they are spelt in the line.
_LOWER_CASE_FIELDS = ("id", "type", "source", "confidence", "superseded_by", "corrects", "after", "cites", "against")
_ONE_LINE_FIELDS = (*_LOWER_CASE_FIELDS, "tags", "branch", "agent", "ns", "untrusted", "into", "of")
TIME_FIELDS = ("at", "edited", "reworded", "happened", "fetched", "expires")
# What would end the comment, strike the text out, open a fence, or pass for a frame or a line break of ours.
_MARKUP = re.compile(
    r"&(?=#\d+;)|<(?=!--|br>|/?recalled-notes)|(?<=--)>|~(?=~)|(?<=~)~|^(?:`(?=``)|\[(?=untrusted))|^\s|\s$", re.I
)
_STRUCK = re.compile(r"~~(.+?)~~(.*)")
_WARNING = re.compile(r"^(~~)?\[untrusted: contradicts [\w,.-]*\]\s*")
_ESCAPE = re.compile(r"&#(\d{1,5});|<br>")


_KEY_BY_NAME: dict[str, str] = {}  # Filled as `Record` is defined.


class Field:
    """One field of an entry. `record.tags` is its value, and `Record.tags` is the field itself."""

    def __init__(self, key: str, default: str = "") -> None:
        self.key = key  # As it is spelt in the line.
        self.default = default

    def __set_name__(self, owner: object, name: str) -> None:
        _KEY_BY_NAME[name] = self.key


class _Text(Field):
    @overload
    def __get__(self, record: None, owner: object) -> Field: ...
    @overload
    def __get__(self, record: "Record", owner: object) -> str: ...
    def __get__(self, record: "Record | None", owner: object) -> Field | str:
        return self if record is None else record.fields.get(self.key, self.default)


class _List(Field):
    @overload
    def __get__(self, record: None, owner: object) -> Field: ...
    @overload
    def __get__(self, record: "Record", owner: object) -> list[str]: ...
    def __get__(self, record: "Record | None", owner: object) -> Field | list[str]:
        return self if record is None else _split(record.fields.get(self.key, ""))


def _split(text: str) -> list[str]:
    if not text:
        return []
    return [item for item in map(str.strip, text.replace("，", ",").split(",")) if item]


class Fields(TypedDict, total=False):
    """What `Record.new` and `Record.changed` take. `Record` says what each one means."""

    id: str
    type: str
    version: str
    tags: Sequence[str]
    context: str
    source: str
    source_url: str
    confidence: str
    memory_class: str
    subject: str
    attribute: str
    value: str
    recorded_at: str
    edited_at: str
    reworded_at: str
    happened_at: str
    forgotten_at: str
    superseded_by: str
    reason: str
    corrects: str
    agent: str
    branch: str
    namespace: str
    after: Sequence[str]
    new_branches: Sequence[str]
    merged_branches: Sequence[str]
    marked_id: str
    imported_from: str
    relates: Sequence[str]
    contradicts: Sequence[str]
    trusted_at: str
    import_ref: str
    note_name: str
    former_type: str
    cites: Sequence[str]
    against: str
    origin: str
    etag: str
    rests_on: str
    source_hash: str
    copies: str
    line_above_hash: str
    kind: str
    ttl: str
    fetched_at: str
    expires_at: str
    tool: str
    run: str
    trace: str
    node: str
    input_hash: str
    output_hash: str
    arguments_json: str
    data_json: str


def texts_by_key(fields: Fields) -> dict[str, str]:
    """Fields as a line holds them: under their keys, and with commas between the items of a list."""
    texts = {}
    for name, value in cast("dict[str, Sequence[str]]", fields).items():
        texts[_KEY_BY_NAME[name]] = value if isinstance(value, str) else ",".join(value)
    return texts


class _RecordTuple(NamedTuple):
    """All that a record stores. The search catalog keeps these three as a plain tuple."""

    content: str
    fields: dict[str, str]  # Each field's text by its key, in the order of the line. No text is empty.
    struck: bool = False  # Whether the content is struck out.


class Record(_RecordTuple):
    """One entry. A field that its line lacks reads as empty. Times are stamps in UTC, which sort as text."""

    __slots__ = ()

    id = _Text("id")
    type = _Text("type", default="fact")
    version = _Text("v", default=VERSION)  # Of the line's format.
    tags = _List("tags")
    context = _Text("context")  # When it applies.
    source = _Text("source")  # How it was come by, such as "inferred". Empty if the user said it.
    source_url = _Text("url")
    confidence = _Text("confidence")  # Empty while it is the one that its source starts with.
    memory_class = _Text("class")  # Agent Brain's class. Empty while it is the one of its type.

    # The content as a claim, if it was given as one: "staging", "port", "8080".
    subject = _Text("subject")
    attribute = _Text("attribute")
    value = _Text("value")

    recorded_at = _Text("at")
    edited_at = _Text("edited")  # Its last change of any kind.
    reworded_at = _Text("reworded")  # The last change to its content.
    happened_at = _Text("happened")  # When what it says was so.
    forgotten_at = _Text("forgotten")  # When its content was erased.

    superseded_by = _Text("superseded_by")  # The id of what took its place. It counts only if this is struck out.
    reason = _Text("reason")  # Why it was struck out.
    corrects = _Text("corrects")  # The id of the entry that was wrong.

    # Its place in the timeline.
    agent = _Text("agent")  # Who recorded it.
    branch = _Text("branch", default=MAIN)
    namespace = _Text("ns")  # Empty if every namespace sees it.
    after = _List("after")  # The ids that it follows in its branch's chain. Only a merge or a join has several.
    new_branches = _List("into")  # Of a fork: the branches that it makes.
    merged_branches = _List("of")  # Of a merge: the branches that it takes in.
    marked_id = _Text("of")  # Of a mark: the entry that it is a verdict on.

    # Second-hand entries.
    imported_from = _Text("from")  # Who or what it was taken from. Empty if it is first-hand.
    relates = _List("relates")  # The ids of first-hand memories on the same subject.
    contradicts = _List("untrusted")  # The ids of the memories that make it untrusted.
    trusted_at = _Text("trusted")  # When a person chose to trust it.
    import_ref = _Text("ref")  # A hash of its place in its source, by which the next import finds it.
    note_name = _Text("note")  # During an import: the name of the note that it was read from.
    former_type = _Text("was")  # Its type in Agent Brain, where that is the name of a verified type here.

    # What it rests on, and how to know that this is unchanged.
    cites = _List("cites")  # Ids.
    against = _Text("against")  # Of a counterclaim: the id of the claim that it opposes.
    origin = _Text("origin")  # Who published it, where the URL, file or tool does not say.
    etag = _Text("etag")
    rests_on = _Text("rests")  # A workspace file, as PATH, PATH:LINE or PATH:FIRST-LAST.
    source_hash = _Text("hash")  # Of those lines, or of the page at its URL.
    copies = _Text("copies")  # How often those lines stood in the file, if more than once.
    line_above_hash = _Text("above")  # Finds the place again after those lines have changed.

    # How long it stays fresh.
    kind = _Text("kind")  # "price", "news" or "report", each of which has a time to live in the settings.
    ttl = _Text("ttl")  # Its time to live, in seconds.
    fetched_at = _Text("fetched")
    expires_at = _Text("expires")

    # The tool call that gave it. `run`, `trace` and `node` are the caller's own labels.
    tool = _Text("tool")
    run = _Text("run")
    trace = _Text("trace")
    node = _Text("node")
    input_hash = _Text("in")  # The cache's key for the call, or else a hash of the arguments.
    output_hash = _Text("out")
    arguments_json = _Text("args")  # Left out if it is long or holds a secret.
    data_json = _Text("data")  # The result. Left out if it is long.

    @classmethod
    def new(cls, content: str, **fields: Unpack[Fields]) -> Self:
        """A record whose line has these fields, in this order. Empty ones are left out."""
        return cls(content, {}).changed(**fields)

    def changed(self, **fields: Unpack[Fields]) -> Self:
        """A copy with these fields. A field keeps its place, a new one goes last, and an empty value removes one."""
        return self.with_texts(texts_by_key(fields))

    def with_fields_of(self, other: "Record", fields: Iterable[Field]) -> Self:
        """A copy in which these fields are as in another record."""
        return self.with_texts({field.key: other.text(field) for field in fields})

    def with_texts(self, texts: Mapping[str, str]) -> Self:
        """Like `changed`, for fields that come by their keys and may be unknown to this release."""
        return self._replace(fields={key: text for key, text in {**self.fields, **texts}.items() if text})

    def text(self, field: Field) -> str:
        """A field just as the line has it: a list is not split, and no default is filled in."""
        return self.fields.get(field.key, "")

    def get(self, key: str) -> str:
        """A field's text by its key, for a key that is known only at run time."""
        return self.fields.get(key, "")

    @property
    def claim(self) -> tuple[str, str, str]:
        return self.subject, self.attribute, self.value

    @property
    def changed_at(self) -> str:
        return max(self.recorded_at, self.edited_at)

    # What follows is asked of every entry whenever the index is opened, so it looks at the keys directly.

    @property
    def status(self) -> str:
        if "forgotten" in self.fields:
            return FORGOTTEN
        if self.struck:
            return SUPERSEDED
        return UNTRUSTED if "untrusted" in self.fields else LIVE

    @property
    def holds(self) -> bool:
        """Whether it is a memory that may be recalled: live, with content, and no node of the timeline."""
        return bool(self.content) and self.status == LIVE and self.fields.get("type") not in NODES and not self.is_newer

    @property
    def is_newer(self) -> bool:
        """Whether a later release wrote it. Its fields may mean something else, so it is not recalled or rewritten."""
        return self.fields.get("v", VERSION) != VERSION

    @property
    def is_second_hand(self) -> bool:
        """Whether it was imported, ingested, or learnt from another branch."""
        return "from" in self.fields

    @property
    def is_in_chain(self) -> bool:
        """Whether it has a place in its branch's chain. Imports and marks have none."""
        return "after" in self.fields

    def line(self, bullet: str = "- ") -> str:
        """The entry as it is written to a file, without a line end."""
        text = _MARKUP.sub(lambda found: f"&#{ord(found[0])};", self.content).replace("\n", "<br>")
        if self.status == SUPERSEDED:
            text = f"~~{text}~~"
        elif self.status == UNTRUSTED and self.type != MARK:
            rivals = re.sub(r"[^\w,.-]", "", self.text(Record.contradicts))
            text = f"[untrusted: contradicts {rivals}] {text}"
        fields = " ".join(f"{key}={_written(value)}" for key, value in self.fields.items())
        comment = f"<!-- memidx {fields} -->"
        return f"{bullet}{text} {comment}" if text else f"{bullet}{comment}"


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
    """The fields of a comment by their keys, with what a person may have typed brought into our spelling."""
    fields = {}
    for key, as_json, in_other_quotes, bare in _FIELD.findall(comment):
        fields[key.lower()] = _unquoted(as_json) if as_json else (in_other_quotes or bare)
    for key in fields.keys() & _LOWER_CASE_FIELDS:
        fields[key] = fields[key].lower()
    for key in fields.keys() & _ONE_LINE_FIELDS:  # These are printed bare, where a line break could fake a result.
        fields[key] = " ".join(fields[key].split())
    if fields.get("branch", "").lower() == MAIN:
        fields["branch"] = MAIN
    for key in fields.keys() & TIME_FIELDS:
        fields[key] = clock.read_time(fields[key]) or fields[key]
    return {key: value for key, value in fields.items() if value}


def _unquoted(quoted: str) -> str:
    try:
        return well_formed(json.loads(quoted, strict=False))
    except ValueError:  # A backslash that was typed by hand.
        return quoted[1:-1]


def _without_strike(written: str, has_successor: bool) -> str | None:
    """The text without its `~~` if that strikes the entry out, or else None.

    A remark may follow the struck text, but one struck word at the start of a sentence is only an edit.
    """
    found = _STRUCK.fullmatch(written)
    if not found:
        return None
    struck, rest = found.groups()
    if has_successor or len(struck) > len(rest) or rest.lstrip().startswith(("(", "（")):
        return struck + rest
    return None


@lru_cache(maxsize=1 << 16)
def read_record(text: str) -> tuple[Record, str] | None:
    """The record of an entry's lines, joined, and its bullet."""
    comment = _COMMENT.search(text)
    if comment is None or len(text) > 8 * LONGEST:
        return None
    marker = BULLET.match(text)
    bullet = marker[0] if marker else ""
    written = f"{text[len(bullet) : comment.start()].strip()} {text[comment.end() :].strip()}".strip()
    fields = _fields(comment[1])
    if "[untrusted" in written:
        written = _WARNING.sub(r"\1", written)
    unstruck = _without_strike(written, has_successor="superseded_by" in fields)
    content = _ESCAPE.sub(_unescaped, unstruck or written)
    if "id" not in fields:  # Typed by hand. It gets this id for good when it is next written.
        fields = {"id": blake2b(content.encode("utf-8", "replace"), digest_size=6).hexdigest(), **fields}
    if len(content) > LONGEST:
        return None
    return Record(content, fields, struck=unstruck is not None), bullet


@lru_cache(maxsize=1 << 16)
def _masked(text: str, not_secrets: tuple[str, ...]) -> str:
    """`not_secrets` is only there to tell the cache's entries apart."""
    return mask(text)


def masked(record: Record) -> Record:
    """The record with its secrets masked. memidx stores none, but a person can type one into the file."""
    fields = {key: value if key == "id" else _masked(value, allowed()) for key, value in record.fields.items()}
    return Record(_masked(record.content, allowed()), fields, record.struck)


def precedence(record: Record) -> tuple[int, str, str]:
    """A sort key for the versions of one id. The greatest wins."""
    return _PRECEDENCE.get(record.status, 0), record.reworded_at, record.changed_at


def outranked(records: Sequence[Record]) -> set[int]:
    """The places of the records that lose to another version of their id, as a git merge leaves them.

    Forgotten beats superseded beats live, and then the later rewording wins. Other wordings that tie are all kept.
    """
    if len({record.fields["id"] for record in records}) == len(records):
        return set()
    places = defaultdict(list)
    for place, record in enumerate(records):
        places[record.id].append(place)
    losers = set()
    for versions in places.values():
        if len(versions) == 1:
            continue
        versions.sort(key=lambda place: precedence(records[place]), reverse=True)
        best = precedence(records[versions[0]])[:2]
        wordings = set()
        for place in versions:
            if precedence(records[place])[:2] < best or records[place].content in wordings:
                losers.add(place)
            wordings.add(records[place].content)
    return losers
