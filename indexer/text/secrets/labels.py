"""The words that announce a secret, and the kind of secret that each announces."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

PASSWORD = "password"  # Anything may be one.
PHRASE = "phrase"  # A password that may be several words.
CODE = "code"  # Digits.
KEY = "key"  # An API key or the like, by the words before it.
MAYBE_KEY = "maybe key"  # "Key", "token" and "secret" also name columns, budgets and colours.
LOGIN = "login"  # No label, but a sign that one may be near: in a pair with a user's name, or plain from its look.
LOCK = "lock"  # A thing that digits open.

# Patterns in lower case, with spaces between. Each starts with a plain character. Of two that match, the first counts.
_WORDS = {
    PHRASE: r"passphrase phrase mnemonic 助[記记][詞词] 密[語语]",
    LOCK: r"""padlock keypad lockbox key\s?safe bike\slock door\slock smart\slock suitcase\slock screen\slock
        密碼鎖 密码锁 門[禁鎖] 门[禁锁] 鎖屏 锁屏 保[險险][箱櫃柜]""",
    PASSWORD: r"""pass(?:word|wd|code|wort|ord)s? passwörter kennwort wachtwoord lösenord adgangskode salasana
        contrase[ñn]as? senhas? palavra-passe mots?\sde\spasse has[łl]o heslo jelszó şifre(?:si)? parola парол[ья]
        mật\skhẩu kata\ssandi パスワード 비밀번호 비번 密[碼码] 口令 授[權权][碼码] mima
        pwd pw p/w pass?wo?rd psk mdp clave pass opens?\swith unlocks?\swith""",
    CODE: r"""pin puk codes? código codice код cv[vc] combination combo geheimzahl 暗証番号
        解[鎖锁][碼码] 安全[碼码] 提取[碼码] 恢[復复][碼码] 備用碼 备用码""",
    MAYBE_KEY: r"secrets? tokens? keys? seed schlüssel clé chave chiave ключ 密[鑰钥] 秘钥 金鑰 令牌 權杖 トークン",
    LOGIN: r"""log(?:s|ged)?[\s-]?in sign(?:s|ed)?[\s-]?in credentials? creds account username admin wi-?fi wlan ssid
        unlock unzip decrypt zugang(?:sdaten)? 帳[密號] 账[密号] 登[入录錄陆] 解[壓压] 用[戶户]名""",
}
# What takes a secret as an argument, with no label.
COMMANDS = (
    *("mysql", "mariadb", "sshpass", "docker login", "mongo", "redis-cli", "identified by", "curl", "bearer"),
    *("authorization", "sudo -s"),
)


def _any_of(words: list[str]) -> str:
    """One pattern for them all, grouped by first character. Every text is searched, so few branches matter."""
    endings: dict[str, list[str]] = {}
    for word in words:
        endings.setdefault(word[0], []).append(word[1:])
    return "|".join(f"{first}(?:{'|'.join(rests)})" for first, rests in endings.items())


_LABEL = re.compile(_any_of(" ".join(_WORDS.values()).split()))
_ENDS_A_COMPOUND = ("passw", "kennwort", "wachtwoord", "lösenord", "schlüssel")  # As in PGPASSWORD and Gastpasswort.
_LOCKS = re.compile(
    r"(?:door|gate|alarm|safe|lock|unlock|lockbox|locker|padlock|access|entry|entrance|building|garage|keypad|voicemail"
    r"|security|pin|backup|recovery|disarm|tür|tresor|zahlen|zugangs|digi)['’s]{0,2}[ _-]?\Z"
)
_OF_A_LOCK = re.compile(r" (?:\w{1,3}[ '’]){0,2}(?:door|gate|safe|lock|acc[eè]s|entrée|port|puerta|alarm|домофон|двер)")
# After these, the word is not a label: "password field", 密碼長度.
_ABOUT_IT = re.compile(
    r" (?:field|column|hash|fingerprint|manager|policy|length)|[的]?(?:字段|欄位|栏位|[長长]度|策略|[規规][則则])"
)
_SECRET_KINDS = re.compile(
    r"(?:api|access|secret|private|licen[cs]e|auth|client|app|signing|encryption|master|bot|admin|refresh|session|jwt"
    r"|webhook|deploy|recovery|product|bearer|account|service|shared|totp|2fa|store)[ _-]?\Z"
)
_NETWORKS = re.compile(r"(?:wi-?fi|wlan|wpa\d?|network|wireless)[ _-]?\Z")
_OPEN_KINDS = re.compile(
    r"(?:primary|foreign|sort|partition|cache|idempotency|public|pub|publishable|design|page|next|project|issue|row"
    r"|unique|object|gpg|pgp|host|site|hot|palabra|palavra)[ _-]?\Z"
)


class Label(NamedTuple):
    kind: str
    start: int
    end: int
    is_weak: bool  # The word has other everyday meanings, so a value counts only right after it.


def labels_in(text: str) -> Iterator[Label]:
    lower = text.replace("İ", "I").lower()  # That letter alone grows in lower case, which would shift the places.
    for found in _LABEL.finditer(lower):
        if _is_whole_word(text, found) and (label := _label(text, found)):
            yield label


def is_label_of_section(heading: str) -> bool:
    """Whether a heading such as "Router password" says that what stands under it may be a secret."""
    return any(not label.is_weak for label in labels_in(heading))


def _is_whole_word(text: str, found: re.Match[str]) -> bool:
    """Whether a match is a word, or the end of a name such as `dbPassword` or `apikey`."""
    start, end = found.span()
    if not found[0][0].islower():  # Of a script without cases, and mostly without spaces.
        return True
    if found.string[end : end + 1].islower() or text[start - 1 : end + 1] == "[secret]":
        return False
    before = found.string[max(0, start - 12) : start]
    if not before[-1:].islower() or (text[start].isupper() and text[start - 1].islower()):
        return True
    return found[0].startswith(_ENDS_A_COMPOUND) or bool(_SECRET_KINDS.search(before) or _LOCKS.search(before))


def _label(text: str, found: re.Match[str]) -> Label | None:
    word, (start, end) = found[0], found.span()
    before = found.string[max(0, start - 16) : start]
    kind = _kind_of(word)
    if _ABOUT_IT.match(found.string, end) or _OPEN_KINDS.search(before):
        return None
    if word == "phrase" and not before.endswith(("seed ", "recovery ", "pass ", "secret ")):
        return None
    if kind == PASSWORD:
        is_weak = word in ("pass", "clave", "parola") and not before.endswith(("_", "/", "."))
        return Label(PASSWORD, start, end, is_weak)
    if kind == CODE:
        is_of_a_lock = bool(_LOCKS.search(before) or _OF_A_LOCK.match(found.string, end))
        if word.startswith(("cod", "cód", "код")) and not is_of_a_lock:
            return None
        is_weak = word in ("pin", "combination", "combo") and text[start:end] != "PIN" and not is_of_a_lock
        return Label(CODE, start, end, is_weak)
    if kind == MAYBE_KEY:
        is_variable = text[start:end].isupper() and before.endswith("_")
        if _NETWORKS.search(before):
            kind = PASSWORD
        elif is_variable or _SECRET_KINDS.search(before) or not word[0].islower():
            kind = KEY
    return Label(kind, start, end, False)


@cache
def _kind_of(word: str) -> str:
    return next(kind for kind, words in _WORDS.items() if re.fullmatch("|".join(words.split()), word))
