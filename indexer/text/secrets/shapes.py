"""Secrets that are known by their own shape: private keys, vendors' tokens, and card and national ID numbers."""

import re
from collections.abc import Iterator
from itertools import pairwise

Span = tuple[int, int]

PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?>(?:(?>(?:\s|\\n|>)+)(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=(?>(?:\s|\\n|>)*)-----END)|[\w-]++: \S++))*)"
    r"(?:(?>(?:\s|\\n|>)*)-----END [A-Z ]{0,40}-----)?"
)
_LONG_TOKEN = re.compile(r"[\w+/=.:-]{16,}", re.ASCII)
_VENDOR_TOKEN = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?:sk|rk|pk)[-_](?=[\w-]{0,60}(?:\d[A-Za-z]|[a-z][A-Z]|[A-Z]{8}|\d{8}))(?=[\w-]{0,60}[A-Za-z0-9]{12})[\w-]{16,}"
    r"|(?:gh[pousr]|hf|npm|gsk|whsec|shpat)_[A-Za-z0-9]{16,}"
    r"|github_pat_\w{20,}|(?:glpat|xox[abeprs]|xapp|xai|tvly)-(?=[\w-]{0,60}\d)[\w-]{10,}|pypi-Ag[\w-]{20,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*|\d{8,10}:AA[\w-]{30,}"
    r")"
)
_RANDOM_LOOKING = re.compile(r"[A-Za-z0-9+]{24,}={0,2}")
# What comes just before a random-looking value that is meant to be seen.
_SAID_TO_BE_PUBLIC = re.compile(
    r"(?:(?:(?<![a-z])(?i:ids?|public|pubkey|fingerprint|address|wallet|channel|playlist|checksum|hash|digest|sha\d*)"
    r"|(?<=[a-z])I[dD]|公[鑰钥]|地址|[頻频]道|[編编][號号]).{0,24}|ssh-\w+ |ecdsa-[\w-]+ |base64,)\Z"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,100}:([^\s/]{1,200})(?=@[\w\[])")
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook|hooks\.zapier\.com/hooks)/([\w/-]{16,})"
)
_DIGITS = re.compile(r"\d[\d .-]{7,}")
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9./_-])(?:(?P<resident>\d{6}(?:19|20)\d{9}[\dXx])|(?P<taiwan>[A-Z][12]\d{8})|\d{3}-\d\d-\d{4}"
    r"|(?i:(?<=ssn )|(?<=ssn is )|(?<=ssn: ))\d{3} ?\d\d ?\d{4}"
    r"|(?P<card>(?:[3-6]\d|2[2-7])(?:\d{13,17}|\d\d(?:[ .-]\d{4}){3})|3\d{3}[ -]\d{6}[ -]\d{5}))(?![A-Za-z0-9_-])"
)


def secrets_by_shape(text: str) -> Iterator[Span]:
    for token in _LONG_TOKEN.finditer(text):
        yield from (found.span() for found in _VENDOR_TOKEN.finditer(text, *token.span()))
        for run in _RANDOM_LOOKING.finditer(text, *token.span()):
            if _is_random(run[0]) and not _is_public(token):
                yield run.span()
    if "://" in text:
        yield from (found.span(1) for found in _WEBHOOK.finditer(text))
        for found in _URL_PASSWORD.finditer(text):
            if not re.fullmatch(r"\$[{(A-Z].*|[<{\[].*|[*x.]+|(?i:pass(?:word)?)", found[1]):  # A placeholder.
                yield found.span(1)
    if _DIGITS.search(text):
        yield from (found.span() for found in _NUMBER.finditer(text) if _has_right_check_digit(found))


def _is_random(run: str) -> bool:
    """Whether a run of letters and digits is a key even with no label.

    Random base 62 changes the kind of character at most steps. Names change once a word, and hashes have one case.
    """
    return len(set(_kinds_of(run))) == 3 and changes_of_kind(run) > 0.45 * len(run)


def changes_of_kind(value: str) -> int:
    """How often a value changes between digits, lower case and upper case."""
    return sum(left != right for left, right in pairwise(_kinds_of(value)))


def _kinds_of(value: str) -> list[tuple[bool, bool]]:
    """For each letter or digit, whether it is in lower case and whether in upper."""
    return [(char.islower(), char.isupper()) for char in value if char.isalnum()]


def _is_public(token: re.Match[str]) -> bool:
    """Whether a token is a link's path, such as a shared document's, or is called an id or a public key."""
    beginning = token[0][:200]
    if re.match(r"(?:[a-z]+://)?[a-z\d-]+(?:\.[a-z\d-]+)+/|sha\d+[-:]|SHA256:|UC[\w-]{22}\.?$", beginning):
        return "hook" not in beginning
    name = beginning.partition("=")[0] if "=" in beginning.rstrip("=") else ""
    return bool(_SAID_TO_BE_PUBLIC.search(token.string[max(0, token.start() - 40) : token.start()] + name))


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
