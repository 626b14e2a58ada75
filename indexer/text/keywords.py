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
    """The best words, as written. Words of the topic's name are left out, as the name is shown beside them."""
    text = _NOT_PROSE.sub(" ", "\n".join(filterfalse(mentions_a_secret, f"{subheadings}\n{text}".split("\n"))))
    stressed = {key for key, _, _ in _words(" ".join([subheadings, *map("".join, _EMPHASISED.findall(text))]), "en")}
    latin = [word.lower() for word in split_scripts(text[:2000])[0] if word.isalpha() and language_of(word) == "en"]
    uses: Counter[str] = Counter()
    first: dict[str, tuple[str, float]] = {}
    for key, word, worth in _words(text, latin_language(latin)):
        uses[key] += 1
        first.setdefault(key, (word, worth))
    named, simple_name = count_terms(name)[0], simplify(name)
    scores = {
        key: first[key][1] * (1 + 0.4 * math.log(times)) * (1.2 if key in stressed else 1)
        for key, times in uses.items()
        if first[key][1] > 0 and key not in named and (key.isascii() or key not in simple_name)
    }
    return [first[key][0] for key in sorted(scores, key=lambda key: -round(scores[key], 6))[:count]]


def _worth(word: str, language: str) -> float:
    return _EVERYDAY - max(_RARE_ENOUGH, zipf(word, language))


def _words(text: str, latin: str) -> Iterator[tuple[str, str, float]]:
    """Each candidate's identity, spelling and worth."""
    words, runs = split_scripts(text)
    for word in words:
        word = word.removesuffix("'s").removesuffix("’s")
        letters = sum(map(str.isalpha, word))
        if letters < (1 if word[-1] in "+#" else 2 if word.isupper() else 3) or len(word) > 24:
            continue
        if fold(word) in function_words.ENGLISH or (any(map(str.isdigit, word)) and not _CODE_NAME.fullmatch(word)):
            continue
        worth = _worth(word.lower(), language_of(word, latin))
        if re.search(r"[-/\\'’]", word) and not any(map(str.isdigit, word)):
            worth = max(_worth(part, latin) for part in re.split(r"[-/\\'’]+", word.lower()))
        is_code = any(map(str.isdigit, word)) or not word[1:].islower()  # Such as BAK-0142 or PostgreSQL.
        yield word_terms(word)[0], word, worth * (1.25 if is_code else 0.5 if word.endswith(("ed", "ly")) else 1)
    for run in runs:
        yield from _unspaced_words(run)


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
