"""The one secret screen. It errs towards masking: the file itself always keeps the text."""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import Any

from indexer.text.encoding import UNREADABLE

MASK = "[secret]"

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:\s|\\n|>)++(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=(?:\s|\\n|>)*+-----END)|[\w-]++: \S++))*+"
    r"(?:(?:\s|\\n|>)*+-----END [A-Z ]{0,40}-----)?"
)
_LONG_TOKEN = re.compile(r"[A-Za-z0-9_+/=.:-]{16,}")
_VENDOR_TOKEN = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?:sk|rk|pk)[-_](?=[\w-]{0,60}[0-9A-Z])[\w-]{16,}|(?:gh[pousr]|hf|npm|gsk|whsec|shpat)_[A-Za-z0-9]{16,}"
    r"|github_pat_\w{20,}|(?:glpat|xox[abeprs]|xapp|xai|tvly)-(?=[\w-]{0,60}\d)[\w-]{10,}|pypi-Ag[\w-]{20,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*|\d{8,10}:AA[\w-]{30,}"
    r")"
)
_RANDOM_LOOKING = re.compile(r"[A-Za-z0-9+]{24,}={0,2}")
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)")
_WEBHOOK = re.compile(r"((?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/)[\w/-]{16,}")
_LABEL_HINTS = (
    *("pass", "pw", "secret", "token", "key", "bearer", "basic", "pin", "log", "credential", " code", "cvv"),
    *("mysql", "curl", "密", "口令", "令牌", "金鑰", "權杖", "帳號", "账号", UNREADABLE),
)
_PASSWORD = (
    r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd|cvv|(?:door|gate|alarm|safe|pin) code)|密[碼码]|口令"
    r"|(?<![a-z])(?:pin|pw|(?<=_)pass)(?=\W{0,3}[:=：]| is )"
)
_LABELLED = re.compile(
    rf"(?:(?P<strong>{_PASSWORD})"
    r"|secret|token|(?:api|access|secret|private|licen[cs]e|auth)[ -]?key|_key|密[鑰钥]|金鑰|令牌|權杖)"
    r"(?:(?: (?:for|of|to|on)(?: [\w.'-]{1,30}){1,4}?| ?[(（][^)）\n]{1,30}[)）])?[\"'*`]{0,3}[ \t]{0,3}"
    r"(?:(?P<sign>[:=：])(?:\n[ \t])?|(?:is|was)(?: now)?:? |[-–—|] |是|為|为|改成)|[ \t]|(?<=[碼码令]))"
    r"[ \t*「『“]{0,6}"
    r"(?P<value>\"[^\"\n]{3,200}\"|'[^'\n]{3,200}'|`[^`\n]{3,200}`|[!-~]{3,})"
    r"|(?:(?:bearer|authorization: basic) (?=[\w.~+/=-]{16})"
    r"|(?:login|credentials?|帳號|账号|帳密|账密)\**[:：]\**\s{0,2}[\w.@-]{2,40} ?/ ?(?=\S{0,200}[\d!@#$%^&*])"
    r"|log(?:s|ged)? ?in\b[^\n]{0,40}? (?:with|as|using) [\w.@-]{2,40} ?/ ?(?=\S{0,200}[\d!@#$%^&*])"
    r"|mysql\w{0,40} [^\n]{0,80}?-p(?=[^\s-])|sshpass -p ?|curl [^\n]{0,120}?(?:-u|--user) ['\"]?[\w.@-]{1,40}:)"
    r"(?P<credential>[!-~]{4,})",
    re.IGNORECASE,
)
_SENSITIVE_NAME = re.compile(
    r"(?:^|_)(?:pass(?:word|wd|phrase)|secret|(?<!page_)(?<!next_)token|(?:api|private|access|secret)_?key"
    r"|authorization|cookie|credentials?|ssn|cvv|card_number)$|密[码碼钥鑰]|金鑰"
)
_SECRET_COLUMN = re.compile(r"[\s*]*(?:pass(?:word|phrase|code)?|pwd?|pin|secret|api[ _]?key|密[碼码])[\s*]*", re.I)
# Compiled on first use, since few texts need them. A value may also stand indented on the line below its label.
_AFTER_UNREADABLE = rf"{UNREADABLE}.*(?:\n[ \t].*)*"
_AFTER_NON_ASCII = r"[^\0-\x7f].*(?:\n[ \t|].*)*"
_PROSE_OR_VALUE = (
    r"(?P<prose><!-- memidx [^<]*?-->|\]\([^()\s]*\)"  # An entry's fields, and a link's target.
    r"|[A-Za-z']++,?(?= [a-z])"  # A word before another, or after one that is not the "is" of a label.
    r"|(?<=[a-z]{2} )(?:(?<! is )|(?<=[a-z]{2} is ))[A-Za-z']++[.,;:!?]?(?![!-~]))"
    r"|\"[^\"\n]{3,200}\"|`[^`\n]{3,200}`|[!-~]{3,}"
)
_MENTION = re.compile(rf"{_PASSWORD}|\b(?:log ?in|credentials?)\W{{0,3}}[:：]|帳密|账密", re.IGNORECASE)
# Placeholders, and places where the secret is kept.
_NOT_A_VALUE = re.compile(
    r"$|\$[{(]|\$[A-Z_]+$|(?i:required|optional|none|true|false|yes|unknown|same|see)$|[<{\[(/]|[.~]/|https?:|os\.|process\.|[A-Z]+(?:_[A-Z]+)+$|1[Pp]assword$"
)
_FULL_WIDTH = re.compile("[０-９Ａ-Ｚａ-ｚ]")  # As a Chinese input method may type them.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()}
# What people say of a password, where a lone word would otherwise be the password.
_A_STATE = re.compile(
    r"\w+(?:ed|ing|ly|ble)|wrong|weak|strong|long|short|old|new|set|unset|empty|blank|secret|private|safe|lost|fine|here"
    r"|there|correct|incorrect|valid|invalid|random|unique|different|mandatory|hidden|forgotten|written|kept|simple",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"\d[\d .-]{7,}")
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9./_-])(?:(?P<resident>\d{6}(?:19|20)\d{9}[\dXx])|(?P<taiwan>[A-Z][12]\d{8})|\d{3}-\d\d-\d{4}"
    r"|(?i:(?<=ssn )|(?<=ssn is )|(?<=ssn: ))\d{3} ?\d\d ?\d{4}"
    r"|(?P<card>(?:[3-6]\d|2[2-7])(?:\d{13,17}|\d\d(?:[ .-]\d{4}){3})|3\d{3}[ -]\d{6}[ -]\d{5}))(?![A-Za-z0-9_-])"
)


def mask_private_keys(text: str) -> str:
    """Mask PEM private keys, keeping the line numbers. A key spans lines, so this comes before a file is cut up."""
    if "PRIVATE KEY" not in text:
        return text
    return _PRIVATE_KEY.sub(lambda key: MASK + re.sub(r"[^\r\n]", "", key[0]), text)


def mask(text: str) -> str:
    """Replace keys, tokens, passwords, and card and national ID numbers."""
    if not text.isascii() and _FULL_WIDTH.search(text):
        narrow = text.translate(_NARROW)
        masked = mask(narrow)
        return text if masked == narrow else masked
    text = _LONG_TOKEN.sub(_mask_token, mask_private_keys(text))
    if "://" in text:
        text = _WEBHOOK.sub(rf"\1{MASK}", _URL_PASSWORD.sub(rf"\1{MASK}", text))
    lower = text.lower()
    if any(hint in lower for hint in _LABEL_HINTS):
        text = _LABELLED.sub(_mask_labelled, _mask_columns(text) if "|" in text else text)
    if _DIGITS.search(text):
        text = _NUMBER.sub(_mask_number, text)
    if UNREADABLE in text:
        text = re.sub(_AFTER_UNREADABLE, _mask_after_unreadable, text)
    return text


def mask_misread(text: str) -> str:
    """Mask the values in a text whose encoding is in doubt. Any word that is not ASCII may have said "password"."""
    return re.sub(_AFTER_NON_ASCII, _mask_after_unreadable, mask_private_keys(text))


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
    return MASK in line or bool(_MENTION.search(line))


def _mask_after_unreadable(rest_of_line: re.Match[str]) -> str:
    """Mask all but running prose after bytes that could not be read, since they may have said "password"."""

    def masked(found: re.Match[str]) -> str:
        return found[0] if found["prose"] or not any(map(str.isalnum, found[0])) else MASK

    return re.sub(_PROSE_OR_VALUE, masked, rest_of_line[0])


def _mask_columns(text: str) -> str:
    """Mask the cells of a table under a heading such as "Password"."""
    lines = text.split("\n")
    secret_columns: set[int] = set()
    for number, line in enumerate(lines):
        cells = line.split("|")
        if len(cells) == 1:
            secret_columns = set()
        elif number and not line.strip("|:- \t\r"):
            headings = enumerate(lines[number - 1].split("|"))
            secret_columns = {n for n, name in headings if _SECRET_COLUMN.fullmatch(name) or UNREADABLE in name}
        elif secret_columns:
            lines[number] = "|".join(
                f" {MASK} " if column in secret_columns and cell.strip() else cell for column, cell in enumerate(cells)
            )
    return "\n".join(lines)


def _mask_token(found: re.Match[str]) -> str:
    token = _VENDOR_TOKEN.sub(MASK, found[0])
    return _RANDOM_LOOKING.sub(lambda run: MASK if _is_random(run[0]) else run[0], token)


def _is_random(run: str) -> bool:
    """Whether a run of letters and digits looks like a generated key.

    Random base 62 changes character class at most steps. Names change once a word, and hashes have one case.
    """
    classes = [(char.islower(), char.isupper()) for char in run]
    changes = sum(left != right for left, right in pairwise(classes))
    return len(set(classes)) == 3 and changes > 0.45 * len(run)


def _mask_labelled(found: re.Match[str]) -> str:
    group = "value" if found["value"] else "credential"
    written = found[group].rstrip(".,;)")
    value = written.strip("\"'`*")
    if _NOT_A_VALUE.match(value):
        is_secret = False
    elif group == "credential":
        is_secret = True
    elif found["strong"]:
        is_secret = _is_password(found, written, value)
    else:
        is_secret = _is_token(value)
    if not is_secret:
        return found[0]
    return found.string[found.start() : found.start(group)] + MASK + found[group][len(written) :]


def _is_password(found: re.Match[str], written: str, value: str) -> bool:
    """Whether what follows a word such as "password" is the password, and not the rest of a sentence about it."""
    if any(map(str.isdigit, value)) or written[0] in "\"'`" or re.search(r"[!@#%^&*]\w|\w-\w+-\w", value):
        return True
    following = found.string[found.end() : found.end() + 2]
    if found["sign"] and not re.match(r" [a-z]", following):
        return True
    ends_sentence = following[:1] in ("", "\n", "。", "，") or written != found["value"]
    label = found.string[found.start() : found.start("value")]
    is_stated = bool(re.search(r"(?:is|was|是|為|为)\W*$", label))
    return ends_sentence and is_stated and len(value) > 3 and not _A_STATE.fullmatch(value)


def _is_token(value: str) -> bool:
    """Whether what follows a word such as "token" or "key" is one. Those words also label budgets and sort keys."""
    is_number = value.replace(",", "").isdigit()
    return len(value) >= 20 or (len(value) >= 8 and any(map(str.isdigit, value)) and not is_number)


def _mask_number(found: re.Match[str]) -> str:
    return MASK if _has_right_check_digit(found) else found[0]


def _has_right_check_digit(found: re.Match[str]) -> bool:
    """Whether a card or ID number is valid. Order and ticket numbers look like these too, but seldom are."""
    digits = [int(char) for char in found[0] if char.isdigit()]
    if found["resident"]:
        total = sum(digit * pow(2, 17 - place, 11) for place, digit in enumerate(digits[:17]))
        return "10X98765432"[total % 11] == found[0][-1].upper()
    if found["taiwan"]:
        tens, ones = divmod("ABCDEFGHJKLMNPQRSTUVXYWZIO".index(found[0][0]) + 10, 10)
        return (tens + 9 * ones + sum(digit * max(1, 8 - place) for place, digit in enumerate(digits))) % 10 == 0
    if found["card"]:  # Luhn's check.
        return sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits[::-1])) % 10 == 0
    return True  # A US social security number has no check digit.
