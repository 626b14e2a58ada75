"""Secrets in the same sentence as their label, or in a command that takes one."""

import re
from collections.abc import Iterator

from indexer.text.secrets import values
from indexer.text.secrets.judging import (
    ASIDE,
    CHARACTER,
    DIGITS,
    REACH,
    SAYS_WHOSE,
    SPACE,
    VALUE,
    WHOSE,
    Value,
    is_secret,
    is_secret_from_afar,
    value_at,
    words_at,
)
from indexer.text.secrets.labels import CODE, KEY, LOCK, LOGIN, PASSWORD, PHRASE, Label
from indexer.text.secrets.shapes import Span

_SIGN = re.compile(
    rf"{WHOSE}{ASIDE}[\"'*_`\]]{{0,3}}{SPACE}(?:=>|:=|->|[:=：＝→>|]|(?<=\s)[-–—](?=\s))(?:\*\*(?=\s))?{SPACE}",
    re.IGNORECASE,
)
_VERB = re.compile(
    rf"{WHOSE}{ASIDE}[*`]{{0,2}}(?:(?:'s|\s{{1,9}}(?:is|was|remains|ist|lautet|es|est|é|è|är|er|jest|это))"
    r"(?:\s{1,9}(?:now|still|just|jetzt|ahora))?:?\s{1,9}"
    rf"|{SPACE}[^\W\da-zA-Z]{{0,4}}?(?:[是為为成係]了?|は|는|은)[:：]?{SPACE})",
    re.IGNORECASE,
)
_NO_LINK = re.compile(rf"{WHOSE}{ASIDE}(?: (?:\w+ )?to )|[碼码]?{SPACE}")
_REST_OF_NAME = re.compile(r"\w*+=|[!-~]*")  # As in PASSWORD_PROD=X, or in a path.
_END_OF_SENTENCE = re.compile(r"[.!?](?! It(?:'s| is))(?:\s|$)|;(?! the new)(?:\s|$)|[。！？；|]|\n(?![a-z是為为])")
_VALUE_FIRST = re.compile(
    rf"(?<!{CHARACTER})(\S{{4,60}}) ?(?:(?:is|as) (?:the|my|our|its)|[當当作]|是)[\w' -]{{0,24}}\Z"
)
_PAIR = re.compile(
    r"[^\n。/]{0,60}?(?<![\w/.:-])[`\"']?[\w.@+-]{2,40}[`\"']?(?: ?[/／] ?|:(?![\s/])|(?<=[\w`]) (?:and|\+) )"
)
_IN_A_COMMAND = re.compile(
    r"(?:(?:mysql|mariadb)\w{0,20} (?:[^\n]{0,120}? )?-p(?=[^\s-])|sshpass -p ?"
    r"|(?:docker login|mongo\w{0,10}) (?:[^\n]{0,120}? )?-p |redis-cli (?:[^\n]{0,120}? )?-a |identified by (?=['\"])"
    r"|curl [^\n]{0,120}?(?:-u|--user) ['\"]?[\w.@-]{1,40}:|(?:bearer|authorization: basic) (?=[\w.~+/=-]{16})"
    r"|echo (?=\S{4,60} ?\| ?sudo -s))",
    re.IGNORECASE,
)
_ANOTHER_NOUN = re.compile("(?![是為为成係了改換换設设置就也都已經经現现在目前統统一還还])[一-鿿]")  # As in 密碼接口是.
_IN_CODE = re.compile(r"(?i:pass|pw)|[,)]$")  # As in `connect(password=db_password)`.
_GROUPS = re.compile(r"\b(?:[A-Za-z\d]{4} ){3,7}[A-Za-z\d]{4}\b")  # As an app password or a TOTP seed is shown.
_DIGIT = re.compile(r"\d")
_UNIT = re.compile(r" ?(?:[元塊块円圓號号室年]|(?:euros?|dollars?|ms|mah|mm)\b)", re.IGNORECASE)


def secrets_beside(text: str, label: Label) -> Iterator[Span]:
    if label.kind == LOGIN:
        yield from _in_a_pair(text, label)
    elif label.kind != LOCK:
        yield from _right_after(text, label)
        if not label.is_weak:
            yield from _in_the_sentence(text, label)
    if label.kind in (LOGIN, LOCK, PASSWORD) and not label.is_weak:
        yield from _on_either_side(text, label)


def secrets_in_commands(text: str) -> Iterator[Span]:
    for command in _IN_A_COMMAND.finditer(text):
        value = value_at(text, command.end())
        if value and len(value.text) > 3 and not values.is_no_value(value.text):
            yield value.start, value.end


def _right_after(text: str, label: Label) -> Iterator[Span]:
    for pattern in (_SIGN, _VERB, _NO_LINK):
        link = pattern.match(text, label.end)
        value = value_at(text, link.end()) if link else None
        if not link or not value or (not link[0] and text[label.start].isascii()):
            continue
        is_option = text.endswith("--", 0, label.start)
        is_stated = pattern is not _NO_LINK or is_option
        if words := words_at(text, label, value):
            yield words
        elif is_secret(label, value, is_stated or _are_last_digits(text, value)) or (
            (is_stated or _stands_out(value)) and _is_plain_password(text, label, link[0], value)
        ):
            yield value.start, value.end
        if pattern is not _NO_LINK:
            return


def _are_last_digits(text: str, value: Value) -> bool:
    """Whether digits end their clause, as in "my pin 4821." and not in "pin 1234 is the ground"."""
    return bool(DIGITS.fullmatch(value.text)) and text[value.end : value.end + 1] in ("", *"\n.,)，。")


def _stands_out(value: Value) -> bool:
    """Whether a word is plainly not the sentence going on: it is in quotes, or a long run of capitals or of words."""
    is_in_code_span = value.is_quoted and not re.search(r"[_.]|^[a-z]+[A-Z]", value.text)
    return is_in_code_span or bool(re.fullmatch(r"[A-Z]{14,}|(?:[A-Z][a-z]*){4,}", value.text))


def _is_plain_password(text: str, label: Label, link: str, value: Value) -> bool:
    """Whether a word with nothing odd about it is the secret, and not the start of a sentence about it."""
    if values.is_no_value(value.text) or values.is_description(value.text) or len(value.text) < 4 or "|" in link:
        return False
    if label.kind == KEY:
        return link == "=" and len(value.text) > 7 and text[label.start : label.end].isupper()
    if label.kind not in (PASSWORD, PHRASE) or _ANOTHER_NOUN.match(link.strip()):
        return False
    if label.is_weak and not re.search(r"user|login|admin|root", text[max(0, label.start - 40) : label.start], re.I):
        return False
    if value.is_quoted:
        return value.text.isascii() and (value.text.count(" ") < 2 or ":" not in link or label.kind == PHRASE)
    if "=" in link and _IN_CODE.search(text, value.start, value.end + 1):
        return False
    goes_on = re.match(r" (?![(-])[a-zà-ÿA-Zа-я\d]", text[value.end : value.end + 2])
    return link.strip() == "=" or text.endswith("--", 0, label.start) or not goes_on


def _values_between(text: str, start: int, end: int) -> Iterator[Value]:
    """The words of a stretch, without those that say whose a secret is or where it is."""
    place = start
    while found := VALUE.search(text, place, end + 1):
        value = value_at(text, found.start() + found[0].startswith("("))
        place = max(found.end(), value.end + value.is_quoted) if value else found.end()
        if value and len(value.text) > 3 and not SAYS_WHOSE.search(text, max(start, found.start() - 12), found.start()):
            yield value


def _end_of_sentence(text: str, label: Label) -> int:
    """Where the search for a label's values stops. If the same word comes again, that takes the search on."""
    again = text.find(text[label.start - 1 : label.end + 1], label.end, label.end + REACH) if label.start else -1
    limit = again if again >= 0 else label.end + REACH
    end = _END_OF_SENTENCE.search(text, label.end, limit)
    return end.start() if end else limit


def _values_after(text: str, label: Label) -> Iterator[Value]:
    limit = _end_of_sentence(text, label)
    rest_of_name = _REST_OF_NAME.match(text, label.end, limit) if text[label.start].isascii() else None
    return _values_between(text, rest_of_name.end() if rest_of_name else label.end, limit)


def _on_either_side(text: str, label: Label) -> Iterator[Span]:
    """The digits in a sentence about a lock, or what is plainly a password in one about logging in."""
    start = max(0, label.start - REACH // 2)
    if not _DIGIT.search(text, start, label.end + REACH):
        return
    start = max((end.end() for end in _END_OF_SENTENCE.finditer(text, start, label.start)), default=start)
    for value in (*_values_between(text, start, label.start - 1), *_values_after(text, label)):
        if label.kind != LOCK:
            is_found = values.is_plainly_a_password(value.text)
        else:
            is_found = is_secret_from_afar(label, value) and not _UNIT.match(text, value.end)
        if is_found:
            yield value.start, value.end


def _in_the_sentence(text: str, label: Label) -> Iterator[Span]:
    """The values further on in a label's sentence, and one that stands before it: "X is the password"."""
    for value in _values_after(text, label):
        is_another_number = label.kind == CODE and re.search(r", [^\W\d]", text[label.end : value.start])
        is_next_code = label.kind == CODE and text[label.end - 1] == "s" and values.is_a_code(value.text)
        if is_next_code or (is_secret_from_afar(label, value) and not is_another_number):
            yield value.start, value.end
    groups = _GROUPS.search(text, label.end, _end_of_sentence(text, label))
    if groups and label.kind != CODE and re.search(r"(?i)\b[b-df-hj-np-tv-xz]{4}\b|[a-z]\d", groups[0]):
        yield groups.span()
    first = _VALUE_FIRST.search(text, max(0, label.start - REACH), label.start)
    if first and (named := value_at(first[1], 0)) and is_secret_from_afar(label, named):
        yield first.start(1) + named.start, first.start(1) + named.end


def _in_a_pair(text: str, label: Label) -> Iterator[Span]:
    """The second of "login admin / X"."""
    pair = _PAIR.match(text, label.start if text[label.start : label.end] == "admin" else label.end)
    value = value_at(text, pair.end()) if pair else None
    if value and not text.startswith("/", label.end):
        is_digits = value.text.isdigit() and len(value.text) > 5
        if is_digits or (values.looks_like_a_password(value.text) and "/" not in value.text):
            yield value.start, value.end
