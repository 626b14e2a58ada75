"""Secrets that are known by a label. The nearer a value stands to its label, the less it need look like a secret.

After "password:" a plain word counts. Further on in the sentence only something like `Tulip99` does.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from indexer.text import function_words
from indexer.text.secrets import values
from indexer.text.secrets.labels import CODE, KEY, LOCK, LOGIN, MAYBE_KEY, PASSWORD, PHRASE, Label, labels_in
from indexer.text.secrets.values import Span

_REACH = 120  # Characters, from a label to a value in the same sentence.
_LONGEST_LINE = 2000  # Of a table's head.

_CHARACTER = r"[!-_a-~À-ɏЀ-ӿ]"
_VALUE = re.compile(
    r"\"([^\"\n]{1,200})\"|'([^'\n]{1,200})'(?!\w)|`([^`\n]{1,200})`|[「『“‘«]([^」』”’»\n]{1,200})[」』”’»]"
    rf"|\*\*([^*\s]{{1,200}})\*\*|({_CHARACTER}+)"
)
_SPACE = r"[^\S\n]{0,40}+"
_WHOSE = r"(?: (?:for|of|to|on|at|für|vom|von|des?|del|du|d[oa]|para|pour|voor|di|do|от|для)(?: [^\s:=]{1,30}){1,5}?)?"
_ASIDE = r"(?: ?[(（][^)）\n]{1,40}[)）])?"
_SIGN = re.compile(
    rf"{_WHOSE}{_ASIDE}[\"'*_`\]]{{0,3}}{_SPACE}(?:=>|:=|->|[:=：＝→>|]|(?<=\s)[-–—](?=\s))(?:\*\*(?=\s))?{_SPACE}",
    re.IGNORECASE,
)
_VERB = re.compile(
    rf"{_WHOSE}{_ASIDE}[*`]{{0,2}}(?:(?:'s|\s{{1,9}}(?:is|was|remains|ist|lautet|es|est|é|è|är|er|jest|это))"
    r"(?:\s{1,9}(?:now|still|just|jetzt|ahora))?:?\s{1,9}"
    rf"|{_SPACE}[^\W\da-zA-Z]{{0,4}}?(?:[是為为成係]|は|는|은)[:：]?{_SPACE})",
    re.IGNORECASE,
)
_NO_LINK = re.compile(rf"{_WHOSE}{_ASIDE}(?: (?:\w+ )?to )|[碼码鎖锁]?{_SPACE}")
_REST_OF_NAME = re.compile(r"\w*+=|[!-~]*")  # As in PASSWORD_PROD=X, or in a path.
_END_OF_SENTENCE = re.compile(r"[.!?;](?:\s|$)|[。！？；|]|\n(?![a-z是為为])")
_SAYS_WHOSE = re.compile(
    r"(?:\b(?:for|of|on|in|at|by|via|user|username|host|ssid|commit|ticket)\W{1,3}|[帳账][號号]\W?)\Z", re.I
)
_VALUE_FIRST = re.compile(
    rf"(?<!{_CHARACTER})(\S{{4,60}}) ?(?:(?:is|as) (?:the|my|our|its)|[當当作]|是)[\w' -]{{0,24}}\Z"
)
_END_OF_LINE = re.compile(rf"{_WHOSE}{_ASIDE}\**{_SPACE}(?P<colon>[:：]\**|is:?)?{_SPACE}\r?\n", re.IGNORECASE)
_LINE_OPENING = re.compile(r"[\s>]*(?:(?:[-*+]|\d+\.) +)?")
_ANSWER = re.compile(r"[\s>*-]{1,20}(?:(?:A|答)[:：] ?)?(\S{1,200})[ \t\r]*(?:\n|$)")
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
_COMMANDS = ("mysql", "mariadb", "sshpass", "docker login", "mongo", "redis-cli", "identified by", "curl", "bearer")
_IN_CODE = re.compile(r"(?i:pass|pw)|[,)]$")  # As in `connect(password=db_password)`.
_TABLE_RULE = re.compile(r"\n(?=[^\n]*\|)(?=[^\n]*-)[-|: \t]+\r?(?:\n|$)")
_DIGIT = re.compile(r"\d")
_UNIT = re.compile(r" ?(?:[元塊块円圓號号室年]|(?:euros?|dollars?|ms|mah|mm)\b)", re.IGNORECASE)
_DIGITS = re.compile(r"[#*]?\d(?:-?\d){2,11}[#*]?")
_WORDS = re.compile(r"[a-z]{2,12}(?: [a-z]{2,12}){3,23}(?=[.`\"']?[ \t]*(?:[\n，。]|$))")


class Value(NamedTuple):
    text: str
    start: int
    end: int
    is_quoted: bool


def secrets_by_label(text: str) -> Iterator[Span]:
    read_up_to = 0  # Tables and lists are read once, however many labels they have.
    for label in labels_in(text):
        if label.kind == LOGIN:
            yield from _in_a_pair(text, label)
            yield from _on_either_side(text, label)
        elif label.kind == LOCK:
            yield from _on_either_side(text, label)
        elif not _is_in_table_head(text, label):
            yield from _right_after(text, label)
            if not label.is_weak:
                yield from _in_the_sentence(text, label)
        if label.start >= read_up_to:
            rows, read_up_to = _under(text, label)
            yield from rows
    lower = text.lower()
    if any(name in lower for name in (*_COMMANDS, "authorization", "sudo -s")):
        for command in _IN_A_COMMAND.finditer(text):
            value = _value_at(text, command.end())
            if value and len(value.text) > 3 and not values.is_no_value(value.text):
                yield value.start, value.end


def is_label_of_section(heading: str) -> bool:
    """Whether a heading such as "Router password" says that what stands under it may be a secret."""
    return any(not label.is_weak for label in labels_in(heading))


def _value_at(text: str, place: int) -> Value | None:
    found = _VALUE.match(text, place, place + 4000)
    if not found or found.lastindex is None:
        return None
    if found[3] and text[max(0, place - _REACH) : place].rpartition("\n")[2].count("`") % 2:
        return None  # That backtick closes a code span.
    start, end = found.span(found.lastindex)
    if found[6] is None:
        return Value(text[start:end], start, end, True)
    # The markup and punctuation around a bare value are not part of it.
    word = re.split(r"</|\||&(?=\w+=)|;(?=\w[\w ]*=)|,(?=\w+[:=]|\")", found[6], maxsplit=1)[0].rstrip(".,;:)]}\"'`")
    return Value(word, start, start + len(word), False)


def _right_after(text: str, label: Label) -> Iterator[Span]:
    for pattern in (_SIGN, _VERB, _NO_LINK):
        link = pattern.match(text, label.end)
        value = _value_at(text, link.end()) if link else None
        if not link or not value or (not link[0] and text[label.start].isascii()):
            continue
        is_option = text.endswith("--", 0, label.start)
        is_stated = pattern is not _NO_LINK or is_option
        words = _WORDS.match(text, value.start) if label.kind == PHRASE else None
        if words and function_words.ENGLISH.isdisjoint(words[0].split()[:4]):
            yield words.span()
        elif _is_secret(label, value, is_stated or _is_last_digits(text, label, value)) or (
            is_stated and _is_plain_password(text, label, link[0], value)
        ):
            yield value.start, value.end
        if pattern is not _NO_LINK:
            return


def _is_last_digits(text: str, label: Label, value: Value) -> bool:
    """Whether digits end their clause, as in "my pin 4821." and not in "pin 1234 is the ground"."""
    return label.kind == CODE and len(value.text) > 3 and text[value.end : value.end + 1] in ("", "\n", ".", ",", ")")


def _is_secret(label: Label, value: Value, is_stated: bool) -> bool:
    """Whether a value right after its label is a secret. `is_stated` if a sign or a verb joins the two."""
    word = value.text
    if label.kind == CODE:
        if label.is_weak:
            return is_stated and bool(_DIGITS.fullmatch(word)) and not _is_date(word)
        return values.is_a_code(word)
    if label.kind == MAYBE_KEY:
        return values.looks_generated(word) or (is_stated and len(word) > 9 and values.looks_like_a_password(word))
    if label.kind == PASSWORD and not label.is_weak and is_stated and word.isdigit():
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


def _is_plain_password(text: str, label: Label, link: str, value: Value) -> bool:
    """Whether a word with nothing odd about it is the secret, and not the start of a sentence about it."""
    if values.is_no_value(value.text) or values.is_description(value.text) or len(value.text) < 4 or "|" in link:
        return False
    if label.kind == KEY:
        return link == "=" and len(value.text) > 7 and text[label.start : label.end].isupper()
    if label.kind not in (PASSWORD, PHRASE):
        return False
    if label.is_weak and not re.search(r"user|login|admin|root", text[max(0, label.start - 40) : label.start], re.I):
        return False
    if value.is_quoted:
        return value.text.isascii() and (value.text.count(" ") < 2 or ":" not in link or label.kind == PHRASE)
    if "=" in link and _IN_CODE.search(text, value.start, value.end + 1):
        return False
    goes_on = re.match(r" (?![(-])[a-zà-ÿA-Zа-я\d]", text[value.end : value.end + 2])
    return link.strip() in ("=", "") or not goes_on


def _is_secret_from_afar(label: Label, value: Value) -> bool:
    if label.kind in (CODE, LOCK):
        is_year = len(value.text) == 4 and value.text.startswith(("19", "20"))
        return len(value.text) > 3 and bool(_DIGITS.fullmatch(value.text)) and not (is_year or _is_date(value.text))
    if label.kind in (KEY, MAYBE_KEY):
        return len(value.text) >= 16 and " " not in value.text and values.looks_generated(value.text)
    if label.kind == PASSWORD and value.text.isdigit():
        return 5 < len(value.text) < 12 and not value.text.endswith("000")
    return " " not in value.text and values.looks_like_a_password(value.text)


def _values_between(text: str, start: int, end: int) -> Iterator[Value]:
    """The words of a stretch, without those that say whose a secret is or where it is."""
    place = start
    while found := _VALUE.search(text, place, end + 1):
        value = _value_at(text, found.start() + found[0].startswith("("))
        place = max(found.end(), value.end + value.is_quoted) if value else found.end()
        if (
            value
            and len(value.text) > 3
            and not _SAYS_WHOSE.search(text, max(start, found.start() - 12), found.start())
        ):
            yield value


def _values_after(text: str, label: Label) -> Iterator[Value]:
    end = _END_OF_SENTENCE.search(text, label.end, label.end + _REACH)
    limit = end.start() if end else label.end + _REACH
    rest_of_name = _REST_OF_NAME.match(text, label.end, limit) if text[label.start].isascii() else None
    return _values_between(text, rest_of_name.end() if rest_of_name else label.end, limit)


def _on_either_side(text: str, label: Label) -> Iterator[Span]:
    """The digits in a sentence about a lock, or what is plainly a password in one about logging in."""
    start = max(0, label.start - _REACH // 2)
    if not _DIGIT.search(text, start, label.end + _REACH):
        return
    start = max((end.end() for end in _END_OF_SENTENCE.finditer(text, start, label.start)), default=start)
    for value in (*_values_between(text, start, label.start - 1), *_values_after(text, label)):
        if label.kind == LOGIN:
            is_secret = values.is_plainly_a_password(value.text)
        else:
            is_secret = _is_secret_from_afar(label, value) and not _UNIT.match(text, value.end)
        if is_secret:
            yield value.start, value.end


def _in_the_sentence(text: str, label: Label) -> Iterator[Span]:
    """The values further on in a label's sentence, and one that stands before it: "X is the password"."""
    for value in _values_after(text, label):
        if _is_secret_from_afar(label, value):
            yield value.start, value.end
    first = _VALUE_FIRST.search(text, max(0, label.start - _REACH), label.start)
    if first and (value := _value_at(text[: first.end(1)][first.start(1) :], 0)) and _is_secret_from_afar(label, value):
        yield first.start(1) + value.start, first.start(1) + value.end


def _in_a_pair(text: str, label: Label) -> Iterator[Span]:
    """The second of "login admin / X"."""
    pair = _PAIR.match(text, label.end)
    value = _value_at(text, pair.end()) if pair else None
    if value and not text.startswith("/", label.end):
        is_digits = value.text.isdigit() and len(value.text) > 5
        if is_digits or (values.looks_like_a_password(value.text) and "/" not in value.text):
            yield value.start, value.end


def _line_around(text: str, label: Label) -> Span | None:
    """The label's line, unless that is the last one or too long for a table's head."""
    start = text.rfind("\n", max(0, label.start - _LONGEST_LINE), label.start) + 1
    end = text.find("\n", label.end, label.end + _LONGEST_LINE)
    return (start, end) if end >= 0 and label.start - start <= _LONGEST_LINE else None


def _is_in_table_head(text: str, label: Label) -> bool:
    line = _line_around(text, label)
    return line is not None and bool(_TABLE_RULE.match(text, line[1], line[1] + _LONGEST_LINE))


def _under(text: str, label: Label) -> tuple[list[Span], int]:
    """The secrets in the table or the lines that a label heads, and the end of what needs no second reading."""
    line = _line_around(text, label)
    if line is None:
        return [], 0
    head = text[line[0] : line[1]]
    if _is_in_table_head(text, label):
        return _in_columns(text, head, line[1] + 1, "|")
    for separator in "\t,;":
        if separator in head and f"{separator} " not in head and head.count(" ") <= head.count(separator):
            return _in_columns(text, head, line[1] + 1, separator)
    end = _END_OF_LINE.match(text, label.end)
    is_heading = head.startswith("#")
    if label.is_weak:
        return [], 0
    if end and (end["colon"] or is_heading or len(head) < 40):
        return _in_lines(text, label, end.end(), is_heading)
    if is_heading or head.rstrip().endswith((":", "：", "?", "？")):  # The label is somewhere in a heading or question.
        answer = _ANSWER.match(text, line[1])
        value = _value_at(text, answer.start(1)) if answer else None
        if value and (_is_secret_from_afar(label, value) or (label.kind == PASSWORD and _is_odd(value.text))):
            return [(value.start, value.end)], 0
    return [], 0


def _is_odd(word: str) -> bool:
    return len(word) > 7 and any(map(str.isdigit, word)) and not values.is_no_value(word)


def _lines_from(text: str, place: int) -> Iterator[tuple[int, str]]:
    while place < len(text):
        end = text.find("\n", place)
        end = len(text) if end < 0 else end
        yield place, text[place:end]
        place = end + 1


def _in_columns(text: str, head: str, start: int, separator: str) -> tuple[list[Span], int]:
    columns = {}
    for column, name in enumerate(head.split(separator)):
        for label in labels_in(name):
            if _END_OF_LINE.match(f"{name.rstrip('` ')}\n", label.end):
                columns[column] = label._replace(is_weak=False)
    found = []
    for place, line in _lines_from(text, start):
        if separator not in line:
            return found, place
        for column, cell in enumerate(line.split(separator)):
            if column in columns and (span := _alone_in(cell, columns[column], may_be_plain=True)):
                found.append((place + span[0], place + span[1]))
            place += len(cell) + 1
    return found, len(text)


def _in_lines(text: str, label: Label, start: int, is_heading: bool) -> tuple[list[Span], int]:
    """The secrets in a heading's section, or in the list or paragraph after "Passwords:"."""
    found = []
    has_begun = False
    for place, line in _lines_from(text, start):
        if line.startswith("#") or (has_begun and not is_heading and not line.strip()):
            return found, place
        if not line.strip() or line.lstrip().startswith(("```", "~~~", "|")):
            continue
        opening = _LINE_OPENING.match(line)
        assert opening
        # Either the line is the value, or it is "router: X" or "admin / X".
        named = re.match(r".{1,60}(?:[:=] |：|\s[-–—/→]\s)\s*", line)
        is_only_line = not has_begun and not opening[0].strip() and line.lstrip()[0].islower()
        for offset, may_be_plain in ((opening.end(), is_only_line), (named.end() if named else len(line), False)):
            if offset > opening.end() and _SAYS_WHOSE.search(line, 0, offset):
                continue
            if span := _alone_in(line[offset:], label, may_be_plain):
                found.append((place + offset + span[0], place + offset + span[1]))
        has_begun = True
    return found, 0 if not is_heading and not has_begun else len(text)


def _alone_in(cell: str, label: Label, may_be_plain: bool) -> Span | None:
    """The place of the secret that a cell or a line opens with."""
    value = _value_at(cell, len(cell) - len(cell.lstrip()))
    if value is None:
        return None
    is_alone = not re.sub(r"[(（].*|\W", "", cell[value.end :])
    if label.kind == LOGIN:
        pair = re.match(r"\s*`?[\w.@-]+`? ?[/:] ?", cell)
        value = _value_at(cell, pair.end()) if pair else None
        is_secret = value is not None and _is_secret_from_afar(label, value)
    elif not is_alone or label.kind == LOCK:
        is_secret = _is_secret_from_afar(label, value)
    elif may_be_plain and label.kind in (PASSWORD, PHRASE):
        is_secret = len(value.text) > 3 and not (values.is_no_value(value.text) or values.is_description(value.text))
    else:
        is_secret = _is_secret(label, value, is_stated=True)
    return (value.start, value.end) if value and is_secret else None
