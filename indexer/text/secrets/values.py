"""What a value looks like, whatever its label says: a password, a generated key, a name, or no value at all."""

import re

from indexer.text.secrets.shapes import changes_of_kind

# A stand-in for a secret, or the place where it is kept.
_PLACEHOLDER = re.compile(
    r"$|\$[{(]|\$[A-Z_][A-Z_\d]*$|\$[a-z_]+$|%\w+%$|[<{\[(\])}]|\.{0,2}/(?:[\w.-]*/|[a-z.-]*$)|~/|[a-z+]+://|[A-Z]:\\|--?[a-z-]+$"
    r"|[A-Z][A-Z\d]*(?:_[A-Z][A-Z\d]*)+$"  # An environment variable.
    r"|[A-Za-z_][\w.:]*[(\[](?![^()\[\]]*[!@#])|[A-Za-z_]+(?:\.[A-Za-z_]+)+!?$"  # Code, a file or a host.
    r"|\w+(?:::|<\w)|.*\{\w+\}|(?i:ctrl|cmd|alt|shift)\+|[\w./-]+\.[a-z]{2,4}(?::\d+)?$"
    r"|[\w.+-]+@[\w-]+(?:\.[a-z]{2,})+$|[\w.-]+(?:/[a-z_.-]+)+/?$"
    r"|(?i:[\W_x]+$|.*(?:\.\.\.|xxxx|\*\*\*)|(?:\w+[-_])?(?:your|insert|replace)[-_ ]|.*[-_]here$|1password)"
)
# What stands near "password" in technical prose, and has digits without being one.
_TECHNICAL = re.compile(
    r"(?i:(?:sha|md|aes|rsa|argon|pbkdf|base|utf|wpa|oauth|auth|tls|ssl|hs|rs|es|ed|fido|ipv|iso|rfc|pkcs|u?int|x)"
    r"[-_]?\d[\d.]*+[a-z]{0,2}+(?>(?:[-_/][a-z]++\d*+)*)|\dfa)"
    r"|v?\d+(?:\.[\dx]+)+[\w+-]*|\d{4}[-/]\d\d?(?:[-/]\d\d?)?(?:T[\d:.]+Z?)?|\d\d?[-/:]\d\d?(?:[-/:]\d+)?"
    r"|\d{1,3}(?:[+%]|-?[a-z]{1,2}|-[a-z]+)?|[A-Z]{2,8}-\d{1,5}|#\d+"
)
# What people say of a password or its field, where a lone word would otherwise be the password.
_DESCRIPTION = re.compile(
    r"(?:\w+-)?(?:\w{2,}(?:ed|ing|ly|ble|ive|less|ory)|wrong|weak|strong|long|short|old|new|set|unset|reset|empty|blank"
    r"|private|safe|lost|fine|here|there|correct|incorrect|valid|invalid|random|unique|different|hidden|forgotten"
    r"|written|kept|simple|optional|none|null|nil|true|false|yes|not|off|unknown|same|see|ask|below|above|elsewhere|gone"
    r"|good|bad|okay|done|due|todo|tbd|n/a|only|protected|specific|time|use|secure|default|stale"
    r"|str|string|text|varchar|bytes|bcrypt|scrypt|hash|vault|keychain|keyring|bitwarden|lastpass|keepass(?:xc)?)",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?:[a-z]+\d{0,2}|[A-Z][a-z]+)(?:[-_.:/]+(?:[a-z]+\d{0,2}|[A-Z][a-z]+|\d{1,4}[a-z]?))+")
_CAMEL_CASE = re.compile(r"[A-Za-z][a-z]+(?:[A-Z][a-z]+)+(?:V?\d)?")
_COMMIT = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}")
_KEY_CHARACTERS = re.compile(r"[\w+/=.:~-]+", re.ASCII)
_ASSIGNMENT = re.compile(r"[?&-]*[a-z_-]+=\w")
_SYMBOL = re.compile(r"[!@#$%^&*~?+=]")


def is_no_value(value: str) -> bool:
    """Whether a word is a placeholder, a reference, a version, a date or the like."""
    return bool(_PLACEHOLDER.match(value) or _TECHNICAL.fullmatch(value))


def is_description(value: str) -> bool:
    return bool(_DESCRIPTION.fullmatch(value))


def is_name(value: str) -> bool:
    """Whether a value is words put together, as in `orders_2024`, `color-accent-600` or `resetForm`."""
    return bool(_NAME.fullmatch(value) or _CAMEL_CASE.fullmatch(value))


def is_no_word(value: str) -> bool:
    """Whether a value has a digit or a symbol, or is several words joined. Right after its label, that is enough."""
    return any(map(str.isdigit, value)) or bool(_SYMBOL.search(value)) or value.count("-") + value.count("_") > 1


def looks_like_a_password(value: str) -> bool:
    """Whether a value would be taken for a password some way off from its label."""
    if value.isalpha():
        return False
    letters, digits = sum(map(str.isalpha, value)), sum(map(str.isdigit, value))
    if len(value) < 6 or letters < 2 or is_no_value(value) or _COMMIT.fullmatch(value) or _ASSIGNMENT.match(value):
        return False
    if _SYMBOL.search(value.strip("@#!?*")) and "=" not in value:
        return True
    if is_name(value):
        return digits > 0 and not value.islower() and len(value) > 8
    return digits > 1 or (digits == 1 and len(value) > 6)


def is_plainly_a_password(value: str) -> bool:
    """Whether a value has letters, digits and a symbol, as a site's rules demand and hardly any other word does."""
    has_symbol = bool(re.search(r"[A-Za-z\d][!@#$%^&*+]", value)) and not re.search(
        r"[/=]|@v?\d+\.|^[a-z-]+[#@]\d+$", value
    )
    return has_symbol and 7 < len(value) < 33 and any(map(str.isdigit, value)) and looks_like_a_password(value)


def is_a_code(value: str) -> bool:
    """Whether a value could be typed on a keypad, or is a recovery code: digits, perhaps with a few letters."""
    if not re.fullmatch(r"[#*]?[^\W_]{1,12}(?:-[^\W_]{1,8}){0,7}[#*]?", value) or len(value) < 3:
        return False
    return value.strip("#*").isdigit() or (4 * sum(map(str.isdigit, value)) >= len(value) and not is_no_value(value))


def looks_generated(value: str) -> bool:
    """Whether a value of some length keeps changing between letters and digits, or between cases, as words do not."""
    if len(value) < 12 or not _KEY_CHARACTERS.fullmatch(value) or is_name(value) or is_no_value(value):
        return False
    return changes_of_kind(value) >= (0.2 if len(re.findall(r"\d+", value)) > 2 else 0.5) * len(value)
