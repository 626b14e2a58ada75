"""The one gate: every record that is written passes here, whoever wrote it."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from indexer import clock
from indexer.entries.model import CLAIM, CLASSES, CONFIDENCES, INGESTED, LIKELY, SOURCES, STARTING_CONFIDENCE
from indexer.errors import MemidxError, NewerFormat, within_length
from indexer.notes.record import LONGEST, NODES, Record, masked
from indexer.text.chinese import simplify
from indexer.text.frames import printable
from indexer.text.size import well_formed

_LONGEST_FIELD = 4000
_UNSPOKEN = re.compile(r"(?:[\s`\"'“”‘’「」、。]|\*\*)+|[.,;:!](?![\w=])|(?<!\d),")
_FLAG = re.compile(r"(?<![\w-])-[A-Z]\b")
# "I live in Rome" and "User lives in Rome".
_PERSON = re.compile(
    r"(?:the )?(?:(my|user's|我的|用户的|使用者的)|(?:i|user) (\w+?)(?:e?s|e)?\b|(我们|团队|our)"
    r"|(?:we|team) (\w+?)(?:e?s|e)?\b|我|用户|使用者)"
)

Tags = str | Iterable[str]


class Refused(MemidxError):
    """The gate would not store this."""


def clean(text: str) -> str:
    return printable(well_formed(within_length("text", text)).replace("\r\n", "\n").replace("\r", "\n")).strip()


def one_of(name: str, value: str, choices: Iterable[str]) -> str:
    known = list(choices)
    if (wanted := value.strip().lower()) in known:
        return wanted
    # The value is not echoed: with the arguments in the wrong order, it is the user's text.
    close = get_close_matches(wanted, known, n=1)
    raise MemidxError(
        f"That {name} is not known. "
        + (f"Did you mean {close[0]!r}?" if close else f"Give one of: {', '.join(known)}.")
    )


def _word(name: str, value: str, usual: Iterable[str]) -> str:
    """Any one word will do, unless it looks like a slip for a usual one."""
    wanted, known = value.strip().lower(), list(usual)
    is_word = re.fullmatch(r"[^\W\d][\w-]{0,29}", wanted) and not get_close_matches(wanted, known, n=1, cutoff=0.8)
    return wanted if is_word else one_of(name, value, known)


def type_named(value: str) -> str:
    if value.strip().lower() in NODES:
        raise MemidxError(f"The types {', '.join(NODES)} are the timeline's own. Choose another.")
    return _word("type", value, CLASSES)


def time_of(typed: str) -> str:
    if typed.strip() and not clock.read_time(typed):
        raise MemidxError(
            "That is no date, or could be two. Write it year first, like 2026-12-25 or 2026-12-25T09:00Z."
        )
    return clock.read_time(typed)


def with_origin(record: Record, imported_from: str, happened: str, claim: Sequence[str]) -> Record:
    """What was ingested was not lived either."""
    parts = list(map(clean, claim))
    if parts and (isinstance(claim, str) or len(parts) != len(CLAIM) or not all(parts)):
        raise MemidxError("A claim has a subject, an attribute and a value. Give all three, or none.")
    is_ingested = INGESTED in (record.type, record.get("source"))
    source = clean(imported_from) or (record.get("url") or INGESTED) * is_ingested
    hearsay = LIKELY if source and not (record.get("source") or record.get("confidence")) else record.get("confidence")
    return record.changed(
        **{"from": source}, confidence=hearsay, happened=time_of(happened), **dict(zip(CLAIM, parts, strict=False))
    )


def sameness(record: Record) -> tuple[str, ...]:
    """Equal for duplicates."""
    return gist(record.content), gist(record.get("context")), record.get("happened")[:10], gist(record.get("value"))


def joined_tags(tags: Tags) -> str:
    pieces = re.split("[,，、]", clean(tags if isinstance(tags, str) else ",".join(tags)))
    return ",".join(dict.fromkeys(filter(None, (" ".join(piece.split()) for piece in pieces))))


def new_id() -> str:
    return os.urandom(6).hex()


def new_record(kind: str, content: str, source: str, tags: Tags = (), confidence: str = "", **fields: str) -> Record:
    source = _word("source", source or SOURCES[0], SOURCES)
    confidence = one_of("confidence", confidence, CONFIDENCES) if confidence else ""
    return Record(clean(content), {"id": new_id(), "type": type_named(kind)}).changed(
        tags=joined_tags(tags),
        source=source * (source != SOURCES[0]),
        confidence=confidence * (confidence != STARTING_CONFIDENCE.get(source, LIKELY)),
        **{name: clean(value) for name, value in fields.items()},
    )


def admit(record: Record, before: Record | None = None) -> None:
    """What is unchanged since `before` passes: a secret that was typed into the file must not block its removal."""
    if record.is_newer:
        raise Refused(f"Refused: {NewerFormat(record.id, record.get('v')[:10])}")
    shown = masked(record)
    old = {"content": before.content, **before.fields} if before else {}
    for name, value in {"content": record.content, **record.fields}.items():
        limit = LONGEST if name == "content" else _LONGEST_FIELD
        if old.get(name) == value:
            continue
        if len(value) > limit:
            raise Refused(f"Not stored: the {name} is over {limit:,} characters. Shorten it, or write a note instead.")
        if value != (shown.content if name == "content" else shown.fields[name]):
            raise Refused(
                f"Refused: the {name} looks like it holds a password, key, token, or card or ID number. "
                "Nothing was stored. Say where the secret is kept instead."
            )
    if (
        not any(map(str.isalnum, record.content))
        and old.get("content") != record.content
        and "forgotten" not in record.fields
    ):
        raise Refused("Not stored: the content has no words. Say what to remember.")


def gist(content: str) -> str:
    """Equal for two texts that differ only in case, spacing, punctuation, person or Chinese script."""
    text = content if content.isascii() else simplify(unicodedata.normalize("NFKC", content))
    text = _FLAG.sub(lambda flag: f"{flag[0]}^", text).casefold()
    if person := _PERSON.match(text):
        who = "user’s" if person[1] else "team" if person[3] or person[4] else "user"
        text = f"{who}{person[2] or person[4] or ''}{text[person.end() :]}"
    return _UNSPOKEN.sub(lambda gap: " " * _is_between_digits(gap), text)


def _is_between_digits(gap: re.Match[str]) -> bool:
    return gap.string[gap.start() - 1 : gap.start()].isdigit() and gap.string[gap.end() : gap.end() + 1].isdigit()
