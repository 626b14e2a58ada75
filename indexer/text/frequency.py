"""How common a word is in its language, from wordfreq's lists."""

import unicodedata
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache

from indexer.text.package_data import data_file

RAREST = 2.5  # The lists stop at 3.0, once in a million words.

_LANGUAGE_OF_SCRIPT = {
    "ARABIC": "ar",
    "BENGALI": "bn",
    "CJK": "zh",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GREEK": "el",
    "HANGUL": "ko",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "TAMIL": "ta",
}
_BANDS = 1000  # More than any list has.
_RARE_BANDS = range(600, 700)  # Zipf frequencies from 3 down to 2. Below that, most are misspellings.
_OTHER_LATIN_LANGUAGES = ("fr", "de", "es", "pt", "it", "nl", "vi", "id", "pl", "tr", "sv")


def _bands(language: str) -> Iterator[list[str]]:
    """List N holds the words whose frequency is N hundredths of a power of ten below 1."""
    import msgpack

    packed = data_file("wordfreq", f"small_{language}.msgpack.gz").read_bytes()
    lists = msgpack.Unpacker()
    lists.feed(zlib.decompress(packed, wbits=31))
    lists.read_array_header()
    lists.skip()  # A header.
    yield from lists


@cache
def _table(language: str) -> dict[str, float]:
    table: dict[str, float] = {}
    for band, words in enumerate(_bands(language)):
        table.update(dict.fromkeys(words, 9 - band / 100))
    return table


def _checksum(word: str) -> int:
    return zlib.crc32(word.encode("utf-8", "replace"))


@cache
def _compact_table(language: str) -> "array[int]":
    """Each word's checksum with its band, sorted. As tables, the lists that only tell a language would take 38 MB."""
    entries = (_checksum(word) * _BANDS + band for band, words in enumerate(_bands(language)) for word in words)
    return array("Q", sorted(entries))


def _compact_zipf(word: str, language: str) -> float:
    table, first = _compact_table(language), _checksum(word) * _BANDS
    place = bisect_left(table, first)
    band = table[place] - first if place < len(table) else _BANDS
    return 9 - band / 100 if band < _BANDS else RAREST


def language_of(word: str, latin: str = "en") -> str:
    """The language that a word's script suggests, or `latin` if it suggests none."""
    if word[0].isascii():
        return latin
    return _LANGUAGE_OF_SCRIPT.get(unicodedata.name(word[0], "").partition(" ")[0], latin)


def zipf(word: str, language: str | None = None) -> float:
    """log10 of a lower-case word's uses per billion words: "the" is 7.7, "server" 4.6."""
    return _table(language or language_of(word)).get(word, RAREST)


def zipfs_among(words: Iterable[str], language: str) -> dict[str, float]:
    """The frequency of each of the words that the language's list has."""
    table = _table(language)
    return {word: table[word] for word in words if word in table}


@cache
def _rare_words(language: str) -> list[str]:
    """The words of each of `_RARE_BANDS` as one spaced string, which takes a tenth of the memory of a table."""
    import gzip

    import msgpack

    path = data_file("wordfreq", f"large_{language}.msgpack.gz")
    if not path.exists():
        return []
    with gzip.open(path) as file:
        bands = msgpack.Unpacker(file, read_size=1 << 16)
        bands.read_array_header()
        for _ in range(1 + _RARE_BANDS.start):
            bands.skip()
        return [f" {' '.join(bands.unpack())} " for _ in _RARE_BANDS]


def rare_zipf(word: str, language: str) -> float | None:
    """The frequency of a word that is too rare for `zipf`, but still in use. The first call reads a long list."""
    bands = zip(_RARE_BANDS, _rare_words(language), strict=False)
    return next((9 - band / 100 for band, words in bands if f" {word} " in words), None)


def latin_language(words: list[str]) -> str:
    """The language that some Latin-script words are in. English, unless another fits clearly better."""

    def fit(language: str) -> float:
        look_up = zipf if language == "en" else _compact_zipf
        return sum(look_up(word, language) for word in words) / len(words)

    if len(words) < 4 or fit("en") >= 4.3:
        return "en"
    best = max(_OTHER_LATIN_LANGUAGES, key=fit)
    return best if fit(best) > fit("en") + 0.5 else "en"
