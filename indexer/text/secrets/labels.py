"""The words that announce a secret, and the kind of secret that each announces."""

import re
from collections.abc import Iterator
from typing import NamedTuple

PASSWORD = "password"  # Anything may be one.
PHRASE = "phrase"  # A password that may be several words.
CODE = "code"  # Digits.
KEY = "key"  # An API key or the like, by the words before it.
MAYBE_KEY = "maybe key"  # "Key", "token" and "secret" also name columns, budgets and colours.
LOGIN = "login"  # A user's name and a password, as a pair.

# All are matched in lower case. Each starts with a letter, so that the search can skip along quickly.
_PASSWORDS = (
    r"pass(?:word|wd|code|wort|ord)s?|passwörter|kennwort|wachtwoord|lösenord|adgangskode|salasana|contraseñas?"
    r"|contrasena|senhas?|palavra-passe|mots? de passe|hasło|haslo|heslo|jelszó|şifre(?:si)?|parola|пароль|пароля"
    r"|mật khẩu|kata sandi|パスワード|비밀번호|비번|密[碼码]|口令|pwd|pw|psk|mdp|clave|pass"
)
_LABEL = re.compile(
    rf"passphrase|phrase|mnemonic|助[記记][詞词]|{_PASSWORDS}"
    r"|pin|code|cv[vc]|combination|combo|geheimzahl|暗証番号|[門门]禁|解[鎖锁][碼码]|安全[碼码]|提取[碼码]"
    r"|secrets?|tokens?|keys?|schlüssel|clé|chave|密[鑰钥]|秘钥|金鑰|令牌|權杖|トークン|キー"
    r"|log(?:s|ged)?[ -]?in|sign(?:s|ed)?[ -]?in|credentials?|creds|account|zugang(?:sdaten)?|[帳账][密號号]|登[入录錄]"
)
_IS_PASSWORD = re.compile(_PASSWORDS)
_IS_CODE = re.compile(r"pin|code|cv[vc]|comb.*|geheimzahl|暗証番号|.禁|.*[碼码]")
_IS_LOGIN = re.compile(r"log.*|sign.*|cred.*|account|zugang.*|[帳账登].")
_ENDS_A_COMPOUND = ("passw", "kennwort", "wachtwoord", "lösenord", "schlüssel")  # As in PGPASSWORD and Gastpasswort.
_LOCKS = re.compile(
    r"(?:door|gate|alarm|safe|lock|unlock|lockbox|locker|padlock|access|entry|entrance|building|garage|keypad|voicemail"
    r"|security|pin|backup|recovery|disarm)['’s]{0,2}[ _-]?\Z"
)
_SECRET_KINDS = re.compile(
    r"(?:api|access|secret|private|licen[cs]e|auth|client|app|signing|encryption|master|bot|admin|refresh|session|jwt"
    r"|webhook|deploy|recovery|product|bearer|account|service|shared|totp|2fa)[ _-]?\Z"
)
_NETWORKS = re.compile(r"(?:wi-?fi|wlan|wpa\d?|network|wireless)[ _-]?\Z")
_OPEN_KINDS = re.compile(
    r"(?:primary|foreign|sort|partition|cache|idempotency|public|pub|publishable|design|page|next|project|issue|row"
    r"|unique|object|gpg|pgp|host|site)[ _-]?\Z"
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
    is_variable = text[start:end].isupper() and before.endswith("_")
    if word in ("phrase", "passphrase", "mnemonic") or word.startswith("助"):
        if word == "phrase" and not before.endswith(("seed ", "recovery ", "pass ", "secret ")):
            return None
        return Label(PHRASE, start, end, False)
    if _IS_PASSWORD.fullmatch(word):
        is_weak = word in ("pass", "clave", "parola") and not before.endswith(("_", "/", "."))
        return Label(PASSWORD, start, end, is_weak)
    if _IS_CODE.fullmatch(word):
        is_of_a_lock = bool(_LOCKS.search(before))
        if word == "code" and not is_of_a_lock:
            return None
        is_weak = word in ("pin", "combination", "combo") and text[start:end] != "PIN" and not is_of_a_lock
        return Label(CODE, start, end, is_weak)
    if _IS_LOGIN.fullmatch(word):
        return Label(LOGIN, start, end, False)
    if _NETWORKS.search(before):
        return Label(PASSWORD, start, end, False)
    if _OPEN_KINDS.search(before):
        return None
    if is_variable or _SECRET_KINDS.search(before) or not word[0].islower():
        return Label(KEY, start, end, False)
    return Label(MAYBE_KEY, start, end, False)
