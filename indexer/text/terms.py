"""The one tokenizer: text to the terms that are indexed and searched."""

import re
import threading
import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import chain
from operator import add

from indexer.text.chinese import simplify
from indexer.text.frequency import language_of

HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
# Scripts that put no spaces between words or, like Korean, none before a particle.
_UNSPACED = f"{HAN}{KANA}\u3005\uac00-\ud7a3\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"
_RUN = re.compile(f"([{_UNSPACED}]+)")
# \w leaves out combining marks, which would cut Hebrew, Arabic and Indic words apart.
_LETTERS = r"(?>(?:[^\W_]++|[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c2\u064b-\u065f\u0900-\u0963\u0966-\u0dff])+)"
_WORD = re.compile(rf"{_LETTERS}(?>(?:[-_./\\:@'’]{{1,2}}{_LETTERS})*)(?:\+\+|#(?!\w))?")
_JOINER = re.compile(r"[-_./\\:@'’+#]+")
_CASE_OR_DIGIT_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\D\D)(?=\d)|(?<=\d)(?=\D\D)")
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_MANY_SIGNS = re.compile(r"[^\x00-\u02ff\u3400-\u9fff\w]{30}")
_UNMARKED = str.maketrans({"đ": "d", "ø": "o", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "\\": "/"})
_STEMMED_LANGUAGES = {"en", "ru", "ar", "el", "hi", "ta"}
_LONGEST_TERM = 80

_stemmers = threading.local()  # A Snowball stemmer keeps state between calls.


def split_scripts(text: str) -> tuple[list[str], list[str]]:
    """The spaced words and the unspaced runs of a text, as written. An identifier or a path is one word."""
    if text.isascii():
        return _WORD.findall(text), []
    pieces = _RUN.split(unicodedata.normalize("NFKC", _MANY_SIGNS.sub(_stream_safe, text)))
    return _WORD.findall(" ".join(pieces[::2])), pieces[1::2]


def _stream_safe(signs: re.Match[str]) -> str:
    """Break a long run of combining marks, which normalising sorts in quadratic time. `fold` drops the U+034F."""
    if all(map(unicodedata.combining, signs[0])):
        return signs[0] + "\u034f"
    return signs[0]


def fold(word: str) -> str:
    """A word in lower case, without the accents and vowel points that people leave out when they type."""
    if word.isascii():
        return word.lower().replace("\\", "/")
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_UNMARKED)


def _stem(word: str) -> str:
    language = language_of(word)
    if language not in _STEMMED_LANGUAGES or not word.isalpha():
        return word
    return stem_in(language, word)


def stem_in(language: str, word: str) -> str:
    if not hasattr(_stemmers, language):
        import Stemmer

        setattr(_stemmers, language, Stemmer.Stemmer(language, 0))
    return str(getattr(_stemmers, language).stemWord(word)) or word


def word_parts(word: str) -> list[str]:
    """The folded word, then the parts of it that someone might search for."""
    if word.isascii() and word.isalpha() and word[1:].islower():
        return [word.lower()]
    word = word.removesuffix("'s").removesuffix("’s")
    whole = fold(word)
    if whole.endswith("n't"):
        return [whole]
    parts = [whole]
    if re.match(r"v\d+\.\d", whole):
        parts.append(whole[1:])
    for piece in _JOINER.split(word):
        parts += map(fold, (piece, *_CASE_OR_DIGIT_CHANGE.split(piece)))
    return [part for part in dict.fromkeys(parts) if part]


def term_of(part: str) -> str:
    return _stem(part[:_LONGEST_TERM])


@lru_cache(maxsize=1 << 16)
def word_terms(word: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(term_of, word_parts(word))))


def bigrams(run: str) -> list[str]:
    return list(map(add, run, run[1:]))


def count_terms(text: str) -> tuple[Counter[str], int]:
    """How often each term occurs, and the text's length in words and unspaced characters."""
    return count_split(*split_scripts(text))


def count_split(words: list[str], runs: list[str]) -> tuple[Counter[str], int]:
    """`count_terms` for a text that `split_scripts` has split already."""
    counts = Counter(chain.from_iterable(map(word_terms, words)))
    if not runs:
        return counts, len(words)
    runs = simplify(" ".join(runs)).split(" ")
    characters = "".join(runs)
    counts.update(characters)
    counts.update(chain.from_iterable(map(bigrams, runs)))
    return counts, len(words) + len(characters)
