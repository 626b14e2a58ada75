"""The one secret screen. It only hides text from what memidx shows or keeps: the file itself is never changed."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from indexer.text.encoding import UNREADABLE
from indexer.text.secrets import unreadable
from indexer.text.secrets.labels import CODE, COMMANDS, LOGIN, PASSWORD, PHRASE, Label, labels_in
from indexer.text.secrets.shapes import PRIVATE_KEY, Span, secrets_by_shape

MASK = "[secret]"

_SENSITIVE_NAME = re.compile(
    r"(?:^|_)(?:pass(?:word|wd|phrase)|secret|(?<!page_)(?<!next_)token|(?:api|private|access|secret)_?key"
    r"|authorization|cookie|credentials?|ssn|cvv|card_number)$|密[码碼钥鑰]|金鑰"
)
_FULL_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ\u3000\xa0]")  # As a Chinese input method or a web page gives them.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()} | {0x3000: 32, 0xA0: 32}

# Text is masked in dozens of places, and all must agree. So the workspace's list is not handed down to each.
_allowed: ContextVar[tuple[str, ...]] = ContextVar("allowed", default=())


@contextmanager
def allowing(not_secrets: tuple[str, ...]) -> Iterator[None]:
    """Inside this, the values that the user has declared harmless are not masked."""
    token = _allowed.set(not_secrets)
    try:
        yield
    finally:
        _allowed.reset(token)


def allowed() -> tuple[str, ...]:
    return _allowed.get()


def mask_private_keys(text: str) -> str:
    """Mask PEM private keys, keeping the line numbers. A key spans lines, so this comes before a file is cut up."""
    if "PRIVATE KEY" not in text:
        return text
    return PRIVATE_KEY.sub(lambda key: MASK + re.sub(r"[^\r\n]", "", key[0]), text)


def mask(text: str) -> str:
    """Replace keys, tokens, passwords, and card and national ID numbers."""
    text = mask_private_keys(text)
    narrow = text.translate(_NARROW) if not text.isascii() and _FULL_WIDTH.search(text) else text
    spans = list(secrets_by_shape(narrow))
    if labels := list(labels_in(narrow)):
        spans += _secrets_by_label(narrow, labels)
    if any(map(narrow.lower().__contains__, COMMANDS)):
        from indexer.text.secrets.beside_labels import secrets_in_commands

        spans += secrets_in_commands(narrow)
    if UNREADABLE in text:
        spans += unreadable.values_in(text, unreadable.AFTER_UNREADABLE)
    return _replaced(text, spans)


def _secrets_by_label(text: str, labels: list[Label]) -> Iterator[Span]:
    # Their patterns are slow to compile, and few prompts need them.
    from indexer.text.secrets.beside_labels import secrets_beside
    from indexer.text.secrets.under_labels import is_in_table_head, secrets_under

    read_up_to = 0  # A table or a list is read once, however many labels it has.
    for label in labels:
        if not is_in_table_head(text, label):
            yield from secrets_beside(text, label)
        if label.start >= read_up_to:
            spans, read_up_to = secrets_under(text, label)
            yield from spans


def mask_misread(text: str) -> str:
    """Mask the values in a text whose encoding is in doubt. Any word that is not ASCII may have said "password"."""
    text = mask_private_keys(text)
    return _replaced(text, list(unreadable.values_in(text, unreadable.AFTER_NON_ASCII)))


def _replaced(text: str, spans: list[Span]) -> str:
    if not spans:
        return text
    pieces, position = [], 0
    for start, end in sorted(_not_allowed(text, spans)):
        if start >= position:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _not_allowed(text: str, spans: Iterable[Span]) -> Iterable[Span]:
    """The spans that do not lie inside an allowed value."""
    for value in allowed():
        starts = [found.start() for found in re.finditer(re.escape(value), text)]
        if starts:
            spans = [
                (start, end)
                for start, end in spans
                if start < starts[0] or end > starts[bisect_right(starts, start) - 1] + len(value)
            ]
    return spans


def mask_data(value: Any, sensitive: Collection[str] = ()) -> Any:
    """Mask JSON data, including whole values whose field has a telling name or is one of `sensitive`."""

    def is_sensitive(name: str) -> bool:
        return name in sensitive or bool(_SENSITIVE_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name).lower()))

    if isinstance(value, dict):
        return {
            mask(name): MASK if inner and is_sensitive(name) else mask_data(inner, sensitive)
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [mask_data(inner, sensitive) for inner in value]
    return mask(value) if isinstance(value, str) else value


def mentions_a_secret(line: str) -> bool:
    """Whether a line speaks of a secret. It may hold one that no pattern knows, so it must give no keywords."""
    if MASK in line:
        return True
    for label in labels_in(line):
        is_stated = line[label.end : label.end + 4].lstrip("*` ").startswith((":", "：", "=", "is "))
        if label.kind in (PASSWORD, PHRASE, CODE) and (is_stated or not label.is_weak):
            return True
        if label.kind == LOGIN and is_stated:
            return True
    return False
