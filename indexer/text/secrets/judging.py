"""Judges a label and a value together. The nearer the two stand, the less the value need look like a secret.

After "password:" a plain word counts. Further on in the sentence only something like `Tulip99` does.
"""

import re
from typing import NamedTuple

from indexer.text import function_words
from indexer.text.secrets import values
from indexer.text.secrets.labels import CODE, KEY, LOCK, MAYBE_KEY, PASSWORD, PHRASE, Label
from indexer.text.secrets.shapes import Span

REACH = 120  # Characters, from a label to a value in the same sentence.
_JUDGED, _LONGEST = 210, 4000  # Of a value's characters. A long one is judged by its beginning.
CHARACTER = r"[!-_a-~À-ɏЀ-ӿ]"
VALUE = re.compile(
    r"\"([^\"\n]{1,200})\"|'([^'\n]{1,200})'(?!\w)|`([^`\n]{1,200})`|[「『“‘«]([^」』”’»\n]{1,200})[」』”’»]"
    rf"|\*\*([^*\s]{{1,200}})\*\*|({CHARACTER}+)"
)
SPACE = r"[^\S\n]{0,40}+"
WHOSE = r"(?: (?:for|of|to|on|at|für|vom|von|des?|del|du|d[oa]|para|pour|voor|di|do|от|для)(?: [^\s:=(]{1,30}){1,5}?)?"
ASIDE = r"(?: ?[(（][^)）\n]{1,40}[)）])?"
SAYS_WHOSE = re.compile(
    r"(?:\b(?:for|of|on|in|at|by|via|user|username|host|ssid|commit|ticket)\W{1,3}|[帳账][號号]\W?)\Z", re.I
)
DIGITS = re.compile(r"[#*]?\d(?:-?\d){2,11}[#*]?")
_WORDS = re.compile(r"[a-z]{2,12}(?: [a-z]{2,12}){3,23}(?=[.`\"']?[ \t]*(?:[\n，。]|$))")


class Value(NamedTuple):
    text: str
    start: int
    end: int
    is_quoted: bool


def value_at(text: str, place: int) -> Value | None:
    found = VALUE.match(text, place, place + _JUDGED)
    if not found or found.lastindex is None:
        return None
    if found[3] and text[max(0, place - 10 * REACH) : place].rpartition("\n")[2].count("`") % 2:
        return None  # That backtick closes a code span.
    start, end = found.span(found.lastindex)
    if found[6] is None:
        return Value(text[start:end], start, end, True)
    if end - place == _JUDGED and (whole := VALUE.match(text, place, place + _LONGEST)):
        return Value(found[6][:REACH], start, whole.end(), False)
    # The markup and punctuation around a bare value are not part of it.
    word = re.split(r"</|\||&(?=\w+=)|;(?=\w[\w ]*=)|,(?=\w+[:=]|\")", found[6], maxsplit=1)[0].rstrip(".,;:)]}\"'`")
    return Value(word, start, start + len(word), False)


def words_at(text: str, label: Label, value: Value) -> Span | None:
    """The place of a passphrase that starts with this value."""
    words = _WORDS.match(text, value.start) if label.kind == PHRASE else None
    if words and (value.is_quoted or function_words.ENGLISH.isdisjoint(words[0].split()[:3])):
        return words.span()
    return None


def is_secret(label: Label, value: Value, is_stated: bool) -> bool:
    """Whether a value right after its label is a secret. `is_stated` if a sign or a verb joins the two."""
    word = value.text
    if label.kind == CODE:
        if label.is_weak:
            return is_stated and len(word) > 3 and bool(DIGITS.fullmatch(word)) and not _is_date(word)
        return values.is_a_code(word)
    if label.kind == MAYBE_KEY:
        return values.looks_generated(word) or (is_stated and len(word) > 9 and values.looks_like_a_password(word))
    if label.kind == PASSWORD and not label.is_weak and is_stated and word.strip("#*").isdigit():
        return len(word) > 2
    if values.is_no_value(word) or len(word) < 4:
        return False
    if label.kind == KEY:
        is_long_number = word.replace("-", "").isdigit() and len(word) > 11
        return values.looks_generated(word) or is_long_number or (len(word) > 7 and values.looks_like_a_password(word))
    if values.looks_like_a_password(word) or values.looks_generated(word):
        return True
    if label.is_weak:
        return is_stated and len(word) > 7 and values.is_no_word(word) and " " not in word
    if is_stated:
        return values.is_no_word(word) and not values.is_description(word)
    return (word.isdigit() and len(word) > 4) or (values.is_no_word(word) and (value.is_quoted or len(word) > 11))


def _is_date(word: str) -> bool:
    return bool(re.match(r"(?:19|20)\d\d-", word))


def is_secret_from_afar(label: Label, value: Value) -> bool:
    if label.kind in (CODE, LOCK):
        is_year = len(value.text) == 4 and value.text.startswith(("19", "20"))
        return len(value.text) > 3 and bool(DIGITS.fullmatch(value.text)) and not (is_year or _is_date(value.text))
    if label.kind in (KEY, MAYBE_KEY):
        return len(value.text) >= 16 and " " not in value.text and values.looks_generated(value.text)
    if label.kind == PASSWORD and DIGITS.fullmatch(value.text) and not _is_date(value.text):
        return 5 < len(value.text) < 12 and not value.text.endswith("000")
    return " " not in value.text and values.looks_like_a_password(value.text)
