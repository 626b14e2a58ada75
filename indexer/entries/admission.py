"""What may be stored: the checks on what a caller gives, and what counts as the same entry twice.

Every record passes `admit` before it is written. Whether a result is backed by its sources is for `verify/judging.py`.
"""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from indexer import clock
from indexer.entries.model import CLAIM, CLASSES, CONFIDENCES, INGESTED, LIKELY, SOURCES, STARTING_CONFIDENCE, USER
from indexer.errors import MemidxError, NewerFormat, within_length
from indexer.notes.record import LONGEST, NODES, Record, masked
from indexer.text.chinese import simplify
from indexer.text.frames import printable
from indexer.text.secrets import MASK
from indexer.text.size import well_formed

_LONGEST_FIELD = 4000
_UNSPOKEN = re.compile(r"(?:[\s`\"'“”‘’「」、。]|(?<!/)\*\*(?!/))+|\.++(?![\w=/\\])|[,;:!](?![\w=])|(?<!\d),")
# Here the case of a letter is part of the meaning: an option, a path, and a unit such as Mb or mW.
_CASED = re.compile(
    r"(?<![\w-])-[A-Z]\b|(?<![\w.~-])[\w.~-]*+/[\w./~-]+|(?<=\d) ?(?:[KMGT]i?[Bb](?:ps)?|[mM](?:[A-Z][a-z]?)?)\b",
    re.ASCII,
)
# And here is what looks like punctuation: the folders . and .., and the marks for feet and inches.
_DOTS_ALONE = re.compile(r"(?<=[ `])\.\.?(?=[ `]|$)")
_FEET_OR_INCHES = re.compile(r"(?<=\d)['\"]")
# Who a text starts with, and the stem of their verb: "I live in Rome" is "User lives in Rome".
_PERSON = re.compile(
    r"(?:the )?(?:(my|user's|我的|用户的|使用者的)|(?:i|user) (\w+?)(?:e?s|e)?\b|(我们|团队|our)"
    r"|(?:we|team) (\w+?)(?:e?s|e)?\b|我|用户|使用者)"
)

Tags = str | Iterable[str]


class Refused(MemidxError):
    """A record may not be stored. Trying again will not help."""


def clean(text: str) -> str:
    """A caller's text as it may be stored: trimmed, with plain line ends and only printable characters."""
    return printable(well_formed(within_length("text", text)).replace("\r\n", "\n").replace("\r", "\n")).strip()


def one_of(name: str, value: str, choices: Iterable[str]) -> str:
    """The choice that a value names, in any letter case. `name` says in the error what was being chosen."""
    wanted, known = value.strip().lower(), list(choices)
    if wanted in known:
        return wanted
    # The value is not echoed: with the arguments in the wrong order, it is the user's text.
    close = get_close_matches(wanted, known, n=1)
    advice = f"Did you mean {close[0]!r}?" if close else f"Give one of: {', '.join(known)}."
    raise MemidxError(f"That {name} is not known. {advice}")


def _word(name: str, value: str, usual: Iterable[str]) -> str:
    """Like `one_of`, but takes any other single word too, unless that looks like a slip for a usual one."""
    wanted, known = value.strip().lower(), list(usual)
    is_word = re.fullmatch(r"[^\W\d][\w-]{0,29}", wanted) and not get_close_matches(wanted, known, n=1, cutoff=0.8)
    return wanted if is_word else one_of(name, value, known)


def type_named(value: str) -> str:
    if value.strip().lower() in NODES:
        raise MemidxError(f"The types {', '.join(NODES)} are the timeline's own. Choose another.")
    return _word("type", value, CLASSES)


def time_of(typed: str) -> str:
    """The stamp for a typed date or time. Empty if nothing was typed."""
    if typed.strip() and not clock.read_time(typed):
        raise MemidxError(
            "That is no date, or could be two. Write it year first, like 2026-12-25 or 2026-12-25T09:00Z."
        )
    return clock.read_time(typed)


def with_origin(record: Record, imported_from: str, happened: str, claim: Sequence[str]) -> Record:
    """The record with where it is from, when it happened and its claim. An ingested one is second-hand too."""
    parts = list(map(clean, claim))
    if parts and (isinstance(claim, str) or len(parts) != len(CLAIM) or not all(parts)):
        raise MemidxError("A claim has a subject, an attribute and a value. Give all three, or none.")
    imported_from = clean(imported_from)
    if not imported_from and INGESTED in (record.type, record.source):
        imported_from = record.source_url or INGESTED
    record = record.changed(imported_from=imported_from)
    if imported_from and not (record.source or record.confidence):  # It would start as sure, like the user's own word.
        record = record.changed(confidence=LIKELY)
    record = record.changed(happened_at=time_of(happened))
    if parts:
        subject, attribute, value = parts
        record = record.changed(subject=subject, attribute=attribute, value=value)
    return record


def sameness(record: Record) -> tuple[str, ...]:
    """A key that is equal for two records if one is a duplicate of the other."""
    return gist(record.content), gist(record.context), record.happened_at[:10], gist(record.value)


def tag_list(tags: Tags) -> list[str]:
    """A caller's tags, split at commas, cleaned, and each only once."""
    pieces = re.split("[,，、]", clean(tags if isinstance(tags, str) else ",".join(tags)))
    return list(dict.fromkeys(" ".join(piece.split()) for piece in pieces if piece.strip()))


def new_id() -> str:
    return os.urandom(6).hex()


def new_record(
    kind: str,
    content: str,
    source: str,
    tags: Tags = (),
    confidence: str = "",
    *,
    source_url: str = "",
    context: str = "",
    corrects: str = "",
) -> Record:
    """A record with a new id, from what a caller gave. The usual source and its usual confidence are left out."""
    source = _word("source", source or USER, SOURCES)
    confidence = one_of("confidence", confidence, CONFIDENCES) if confidence else ""
    return Record.new(
        clean(content),
        id=new_id(),
        type=type_named(kind),
        tags=tag_list(tags),
        source="" if source == USER else source,
        confidence="" if confidence == STARTING_CONFIDENCE.get(source, LIKELY) else confidence,
        source_url=clean(source_url),
        context=clean(context),
        corrects=clean(corrects),
    )


def admit(record: Record, before: Record | None = None) -> None:
    """Refuse a record that is of a later release, is too long, holds a secret or has no words.

    What is unchanged since `before` passes: a secret that was typed into the file must not block its removal.
    """
    if record.is_newer:
        raise Refused(f"Refused: {NewerFormat(record.id, record.version[:10])}")
    without_secrets = masked(record)
    has_new_content = before is None or before.content != record.content
    if has_new_content:
        _admit_text("content", record.content, without_secrets.content, LONGEST)
    for key, text in record.fields.items():
        if before is None or before.get(key) != text:
            _admit_text(key, text, without_secrets.get(key), _LONGEST_FIELD)
    if has_new_content and not record.forgotten_at and not any(map(str.isalnum, record.content)):
        raise Refused("Not stored: the content has no words. Say what to remember.")


def _admit_text(name: str, text: str, without_secrets: str, limit: int) -> None:
    if len(text) > limit:
        raise Refused(f"Not stored: the {name} is over {limit:,} characters. Shorten it, or write a note instead.")
    if text != without_secrets:
        place = without_secrets.find(MASK) + 1
        raise Refused(
            f"Refused: the {name} looks like it holds a password, key, token, or card or ID number, from character "
            f"{place} on. Nothing was stored. Say where the secret is kept instead. If it is no secret, the user can "
            'add not_secrets = ["that value"] to memidx.toml.'
        )


def gist(content: str) -> str:
    """A key that is equal for two texts that differ only in case, spacing, punctuation, person or Chinese script.

    Those that differ in a path or a unit stay apart.
    """
    text = content if content.isascii() else simplify(unicodedata.normalize("NFKC", content))
    text = _CASED.sub(lambda word: re.sub("[A-Z]", r"\g<0>^", word[0]), text).casefold()
    text = _DOTS_ALONE.sub(r"\g<0>/", text)
    if text.count("'") + text.count('"') == 1:
        text = _FEET_OR_INCHES.sub(lambda mark: "ft" if mark[0] == "'" else "in", text)
    return _UNSPOKEN.sub(_needed_space, _in_third_person(text.removeprefix("user said: ")))


def _in_third_person(text: str) -> str:
    person = _PERSON.match(text)
    if not person:
        return text
    of_user, users_verb, of_team, teams_verb = person.groups()
    if of_user:
        who = "user’s"
    elif of_team or teams_verb:
        who = "team"
    else:
        who = "user"
    return f"{who}{users_verb or teams_verb or ''}{text[person.end() :]}"


def _needed_space(gap: re.Match[str]) -> str:
    """What is left of a gap: nothing, unless two numbers would run together, or a path with the next word."""
    before, after = gap.string[gap.start() - 1 : gap.start()], gap.string[gap.end() : gap.end() + 1]
    ends_a_path = before == "/" and " " in gap[0] and after.isascii() and after.isalnum()
    return " " if ends_a_path or (before.isdigit() and after.isdigit()) else ""
