"""The other ways to write a word: solid or hyphenated, singular or plural, in another form, or with a slip."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from indexer.text.terms import count_split, fold, split_scripts, term_of, word_parts

_ACRONYM_PLURAL = re.compile(r"(?<![A-Z])([A-Z][A-Z\d]{1,7})s(?![a-z])")
_COMPOUND = re.compile(r"[^\W_]+(?:[-_.][^\W_]+){1,2}")
_JOINED_NUMBERS = re.compile(r"\d[-_.]\d")
_VERSION = re.compile(r"(?<![\d.])\d{1,4}(?:\.\d{1,4}){1,3}(?!\d)")
_UMLAUTS_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_SPELLED_OUT_UMLAUT = re.compile(r"(?<=[aou])(?<!qu)e|(?<=a)a")
_LISTED_LENGTHS = range(3, 41)

# Singular and plural endings, folded, that the language's stemmer does not bring together.
_ENDINGS = {
    "de": (("in", "innen"), ("um", "en")),
    "es": (("z", "ces"),),
    "fr": (("al", "aux"), ("ail", "aux"), ("eu", "eux"), ("ou", "oux")),
    "it": (("co", "chi"), ("ca", "che"), ("go", "ghi"), ("ga", "ghe"), ("io", "i")),
    "nl": (("f", "ven"), ("s", "zen"), ("heid", "heden")),
    "pt": (("ao", "oes"), ("ao", "aes"), ("al", "ais"), ("el", "eis"), ("ol", "ois"), ("m", "ns")),
    "sv": (),
}
INFLECTED_LANGUAGES = tuple(_ENDINGS)


def singular_acronyms(word: str) -> list[str]:
    """The singular of each plural acronym in a word. The stemmer leaves "GPUs" and "PRs" as they are."""
    return [acronym.lower() for acronym in _ACRONYM_PLURAL.findall(word)]


def solid(word: str) -> str:
    """A folded compound without its hyphens, underscores or dots. Empty for any other word."""
    if not _COMPOUND.fullmatch(word) or _JOINED_NUMBERS.search(word):
        return ""
    return re.sub(r"[-_.]", "", word)


def versions(word: str) -> list[str]:
    """The dotted number in a word, and then each shorter one that includes it: 3.11.9 and 3.11."""
    found = _VERSION.search(word)
    numbers = found[0].split(".") if found else []
    return [".".join(numbers[:count]) for count in range(len(numbers), 1, -1)]


def umlaut_spellings(word: str) -> list[str]:
    """A word's folded spellings on another keyboard: "mueller" for "Müller", and "muller" for "Mueller"."""
    spellings = (fold(word.lower().translate(_UMLAUTS_SPELLED_OUT)), _SPELLED_OUT_UMLAUT.sub("", fold(word)))
    return [spelling for spelling in spellings if spelling != fold(word)]


def irregular_forms(word: str, language: str) -> list[str]:
    """The singulars and plurals that a folded word could have, and that the language's stemmer would miss."""
    pairs = (pair for endings in _ENDINGS[language] for pair in (endings, endings[::-1]))
    return [word.removesuffix(own) + other for own, other in pairs if word.endswith(own) and len(word) > len(own) + 1]


def one_slip_away(word: str, letters: Iterable[str]) -> set[str]:
    """Every spelling that one dropped, added, changed or swapped letter could have turned into this word."""
    cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    found = {head + tail[1:] for head, tail in cuts}
    found.update(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2])
    for letter in letters:
        found.update(head + letter + tail for head, tail in cuts)
        found.update(head + letter + tail[1:] for head, tail in cuts)
    return found - {word}


@lru_cache(maxsize=1 << 16)
def _further_terms(word: str) -> tuple[str, ...]:
    parts = word_parts(word)
    further = (*singular_acronyms(word), solid(parts[0]) if parts else "", *versions(word))
    return tuple({term_of(spelling) for spelling in further if spelling} - set(map(term_of, parts)))


def indexed_terms(text: str, vocabulary: set[str] | None = None) -> tuple[Counter[str], int]:
    """A text's term counts, other spellings included, and its length. Its words are added to `vocabulary`."""
    words, runs = split_scripts(text)
    counts, length = count_split(words, runs)
    unusual = [word for word in words if not (word.isalpha() and word[1:].islower())]
    counts.update(chain.from_iterable(map(_further_terms, unusual)))
    if vocabulary is not None:
        vocabulary.update(words)
    return counts, length


def plain_words(vocabulary: Iterable[str]) -> list[str]:
    """The folded words and parts of words, in order, that a typed word could be a slip or a form of."""
    parts = {part for word in vocabulary for part in word_parts(word)}
    return sorted(part for part in parts if part.isalpha() and len(part) in _LISTED_LENGTHS)
