"""The words that stand for a topic, chosen from its own text and from how common each is in its language."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse

from indexer.text import function_words
from indexer.text.chinese import simplify
from indexer.text.frequency import language_of, latin_language, zipf
from indexer.text.secrets import mentions_a_secret
from indexer.text.terms import HAN, KANA, count_terms, fold, split_scripts, word_terms

_NOT_PROSE = re.compile(r"https?://\S+|\]\([^)\n]{0,300}\)|~~[^~\n]+~~|<!--[^\n]{0,300}?-->")
_EMPHASISED = re.compile(r"\*\*([^*\n]{1,60})\*\*|`([^`\n]{1,40})`|(?<=[a-z,] )([A-Z]\w+)")  # Names too.
# Tickets and products. Any other mix of letters and digits could be a password.
_CODE_NAME = re.compile(r"[A-Z]{2,8}[-:]\d{1,6}|(?:[A-Z]?[a-z]+|[A-Z]+)-?\d(?:\.\d)?[a-z]?")
_JAPANESE_WORD = re.compile(f"[{HAN}]{{2,}}|[\u30a1-\u30fa\u30fc]{{2,}}")
_KANA = re.compile(f"[{KANA}]")
_EVERYDAY = 6.2  # Zipf frequency at which a word says nothing.
_RARE_ENOUGH = 3.0  # Rarer words are no better: many are typos.
_WEAK_CHINESE_TAGS = ("m", "q", "r", "d", "p", "c", "u", "f", "t", "y", "e")  # Numerals, pronouns, particles, times.


def keywords(name: str, subheadings: str, text: str, count: int) -> list[str]:
    """A topic's best words, as written. Those of its name are left out, as the name is shown beside them."""
    safe_lines = filterfalse(mentions_a_secret, f"{subheadings}\n{text}".split("\n"))
    text = _NOT_PROSE.sub(" ", "\n".join(safe_lines))
    emphasised = " ".join([subheadings, *map("".join, _EMPHASISED.findall(text))])
    stressed = {key for key, _, _ in _words(emphasised, "en")}
    latin = [word.lower() for word in split_scripts(text[:2000])[0] if word.isalpha() and language_of(word) == "en"]
    uses: Counter[str] = Counter()
    first: dict[str, tuple[str, float]] = {}
    for key, word, worth in _words(text, latin_language(latin)):
        uses[key] += 1
        first.setdefault(key, (word, worth))
    named, simple_name = count_terms(name)[0], simplify(name)
    scores = {}
    for key, (_, worth) in first.items():
        is_in_name = key in named or (not key.isascii() and key in simple_name)
        if worth > 0 and not is_in_name:
            scores[key] = worth * (1 + 0.4 * math.log(uses[key])) * (1.2 if key in stressed else 1)
    return [first[key][0] for key in sorted(scores, key=lambda key: -round(scores[key], 6))[:count]]


def _worth(word: str, language: str) -> float:
    return _EVERYDAY - max(_RARE_ENOUGH, zipf(word, language))


def _words(text: str, latin: str) -> Iterator[tuple[str, str, float]]:
    """Each word that could be a keyword: its term, its spelling and its worth."""
    words, runs = split_scripts(text)
    for word in words:
        word = word.removesuffix("'s").removesuffix("’s")
        if sum(map(str.isalpha, word)) < _fewest_letters(word) or len(word) > 24:
            continue
        has_digit = any(map(str.isdigit, word))
        if fold(word) in function_words.ENGLISH or (has_digit and not _CODE_NAME.fullmatch(word)):
            continue
        worth = _worth(word.lower(), language_of(word, latin))
        if re.search(r"[-/\\'’]", word) and not has_digit:
            worth = max(_worth(part, latin) for part in re.split(r"[-/\\'’]+", word.lower()))
        if has_digit or not word[1:].islower():  # Such as BAK-0142 or PostgreSQL.
            worth *= 1.25
        elif word.endswith(("ed", "ly")):
            worth *= 0.5
        yield word_terms(word)[0], word, worth
    for run in runs:
        yield from _unspaced_words(run)


def _fewest_letters(word: str) -> int:
    if word[-1] in "+#":  # C++ and C#.
        return 1
    return 2 if word.isupper() else 3


def _unspaced_words(run: str) -> Iterator[tuple[str, str, float]]:
    if _KANA.search(run):
        yield from ((word, word, _worth(word, "ja")) for word in _JAPANESE_WORD.findall(run) if len(word) <= 12)
    elif language_of(run) == "zh":
        import rjieba

        position = 0
        # The segmenter's dictionary is Simplified. Folding keeps positions, so the spelling can be read back.
        for word, tag in rjieba.tag(simplify(run)):
            if 2 <= len(word) <= 8 and word not in function_words.CHINESE and not tag.startswith(_WEAK_CHINESE_TAGS):
                yield word, run[position : position + len(word)], _worth(word, "zh") * (1 if "n" in tag else 0.75)
            position += len(word)
    elif 2 <= len(run) <= 12:
        yield run, run, _worth(run, language_of(run))
