"""The words that stand for a topic, chosen from its own text and from how common each is in its language."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from indexer.text import function_words
from indexer.text.calendar_words import MONTHS, SHORT_MONTHS, WEEKDAYS
from indexer.text.chinese import simplify
from indexer.text.frequency import RAREST, language_of, latin_language, zipf
from indexer.text.secrets import mentions_a_secret
from indexer.text.spans import FENCED, without_spans
from indexer.text.terms import HAN, KANA, count_terms, fold, split_scripts, word_terms

_NOT_PROSE = re.compile(r"https?://\S+|\]\([^)\n]{0,300}\)|~~[^~\n]+~~|<!--[^\n]{0,300}?-->")
_EMPHASISED = re.compile(r"\*\*([^*\n]{1,60})\*\*|`([^`\n]{1,40})`|(?<=[a-z,] )([A-Z]\w+)")  # Names too.
_AFTER_AN_ARTICLE = re.compile(r"\b(?:[Tt]he|[Aa]n?|[Mm]y|[Oo]ur|his|her|their|of|each) ([a-z]{3,24})\b")
_ELIDED = re.compile(r"^(?:[cjlmnstCJLMNST]|d|\w*qu)['’](?=\w)")  # As in French and Italian.
_DATE_WORDS = {*MONTHS, *SHORT_MONTHS, *WEEKDAYS, *(f"{day}s" for day in WEEKDAYS)}
_VERB_WITH_A_PARTICLE = re.compile("^[没不已未再先才就也都]|[到了去来过着在给成好完]$")
_LONGEST, _COMFORTABLE = 24, 12  # Letters.
# Tickets and products. Any other mix of letters and digits could be a password.
_CODE_NAME = re.compile(r"[A-Z]{2,8}[-:]\d{1,6}|(?:[A-Z]?[a-z]+|[A-Z]+)-?\d(?:\.\d)?[a-z]?")
_JAPANESE_WORD = re.compile(f"[{HAN}]{{2,}}|[\u30a1-\u30fa\u30fc]{{2,}}")
_KANA = re.compile(f"[{KANA}]")
_FEWEST_WORDS_OF_PROSE = 20
_EVERYDAY = 6.2  # Zipf frequency at which a word says nothing.
_LEAST_WORTH = 0.75
_RARE_ENOUGH = 3.0  # Rarer words are no better: many are typos.
_WEAK_CHINESE_TAGS = ("m", "q", "r", "d", "p", "c", "u", "f", "t", "y", "e")  # Numerals, pronouns, particles, times.


class _Use(NamedTuple):
    key: str
    word: str
    worth: float
    # If the segmenter only guessed that it is a word: the characters before and after it, or spaces.
    guessed_between: str = ""


def keywords(name: str, subheadings: str, text: str, count: int) -> list[str]:
    """A topic's best words, as written. Those of its name are left out, as the name is shown beside them."""
    safe_lines = filterfalse(mentions_a_secret, f"{subheadings}\n{text}".split("\n"))
    text = _NOT_PROSE.sub(" ", "\n".join(safe_lines))
    emphasised = " ".join([subheadings, *map("".join, _EMPHASISED.findall(text))])
    stressed = {use.key for use in _words(emphasised, "en")}
    nouns = {word_terms(word)[0] for word in _AFTER_AN_ARTICLE.findall(text)}
    latin = [word.lower() for word in split_scripts(text[:2000])[0] if word.isalpha() and language_of(word) == "en"]
    uses: dict[str, list[_Use]] = defaultdict(list)
    for use in _words(text, latin_language(latin)):
        uses[use.key].append(use)
    named, simple_name = count_terms(name)[0], simplify(name)
    scores = {}
    for key, found in uses.items():
        spellings = Counter(use.word for use in found)
        best = max(found, key=lambda use: (spellings[use.word], -len(use.word), use.word.islower()))
        is_in_name = key in named or (not key.isascii() and key in simple_name)
        if best.worth > _LEAST_WORTH and not is_in_name and _is_a_word(found):
            boost = (1.2 if key in stressed else 1) * (1.2 if key in nouns else 1)
            scores[best.word] = best.worth * (1 + 0.6 * math.log(len(found))) * boost
    return sorted(scores, key=lambda word: -round(scores[word], 6))[:count]


def _is_a_word(uses: list[_Use]) -> bool:
    """Whether it is known, or is used twice and not always after or before the same character, as a fragment is."""
    if not all(use.guessed_between for use in uses):
        return True
    before, after = ({use.guessed_between[side] for use in uses} for side in (0, 1))
    return len(uses) > 1 and all(len(neighbours) > 1 or " " in neighbours for neighbours in (before, after))


def _worth(word: str, language: str) -> float:
    return _EVERYDAY - max(_RARE_ENOUGH, zipf(word, language))


def _words(text: str, latin: str) -> Iterator[_Use]:
    """Each word that could be a keyword."""
    words, runs = split_scripts(text)
    for word in words:
        word = _ELIDED.sub("", word.removesuffix("'s").removesuffix("’s"))
        if worth := _worth_of_spaced(word, latin):
            yield _Use(word_terms(word)[0], word, worth)
    for run in runs:
        yield from _unspaced_words(run)


@lru_cache(maxsize=1 << 14)
def _worth_of_spaced(word: str, latin: str) -> float:
    if len(word) > _LONGEST or not _has_enough_letters(word):
        return 0
    has_digit, folded = any(map(str.isdigit, word)), fold(word)
    if folded in function_words.ENGLISH or (has_digit and not _CODE_NAME.fullmatch(word)):
        return 0
    if not word.isupper() and (folded in function_words.OF_OTHER_LANGUAGES or folded in _DATE_WORDS):
        return 0
    worth = _worth(word.lower(), language_of(word, latin))
    if re.search(r"[-/\\'’]", word) and not has_digit:
        worth = max(_worth(part, latin) for part in re.split(r"[-/\\'’]+", word.lower()))
    if has_digit or not word[1:].islower():  # Such as BAK-0142 or PostgreSQL.
        worth *= 1.1
    elif word.endswith(("ed", "ly")):
        worth *= 0.5
    elif word.endswith(("ing", "ize", "ise", "ous", "able", "ful", "al")):
        worth *= 0.75
    return worth * min(1, _COMFORTABLE / len(word))  # A long word takes the room of two.


def _has_enough_letters(word: str) -> bool:
    letters = sum(map(str.isalpha, word))
    if word[-1] in "+#":  # C++ and C#.
        return letters >= 1
    if re.fullmatch(r"(?:\w[-./])+\w", word):  # Such as "e.g" and "y/n".
        return False
    return letters >= (2 if word.isupper() else 3)


def _unspaced_words(run: str) -> Iterator[_Use]:
    if _KANA.search(run):
        yield from (_Use(word, word, _worth(word, "ja")) for word in _JAPANESE_WORD.findall(run) if len(word) <= 12)
    elif language_of(run) == "zh":
        yield from _chinese_words(run)
    elif 2 <= len(run) <= 12:
        yield _Use(run, run, _worth(run, language_of(run)))


def _chinese_words(run: str) -> Iterator[_Use]:
    import rjieba

    simple, position = simplify(run), 0
    in_dictionary = set(rjieba.cut(simple, False))
    # The segmenter's dictionary is Simplified. Folding keeps positions, so the spelling can be read back.
    for word, tag in rjieba.tag(simple):
        is_weak = word in function_words.CHINESE or tag.startswith(_WEAK_CHINESE_TAGS)
        if 2 <= len(word) <= 8 and not is_weak and ("n" in tag or not _VERB_WITH_A_PARTICLE.search(word)):
            is_doubtful = word not in in_dictionary and zipf(word, "zh") == RAREST
            worth = _worth(word, "zh") * (1 if "n" in tag else 0.6)
            neighbours = f" {simple}"[position] + f"{simple} "[position + len(word)] if is_doubtful else ""
            yield _Use(word, run[position : position + len(word)], worth, neighbours)
        position += len(word)


def without_code(text: str) -> str:
    """A text without its fenced code, unless that is nearly all of it."""
    prose = without_spans(text, FENCED)
    return prose if len(prose.split()) >= _FEWEST_WORDS_OF_PROSE else text
