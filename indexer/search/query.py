"""A question or some keywords as weighted terms. It is never read as query syntax."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from indexer.search.weights import MATCHING
from indexer.text import function_words
from indexer.text.chinese import regional_variants, simplify
from indexer.text.frequency import RAREST, language_of, zipf
from indexer.text.terms import bigrams, split_scripts, term_of, word_parts

_SHORT_RUN = 4


class Term(NamedTuple):
    weight: float
    zipf: float  # How common it is in its language.
    words: float  # How much of a word of the text it stands for. Pairs of characters overlap, and so do a word's parts.


def query_terms(text: str, or_function_words: bool = True) -> dict[str, Term]:
    """The weighted terms of a text. Function words count only in a text that has nothing else."""
    found = list(_terms(text))
    meaningful = strongest(found)
    if meaningful or not or_function_words:
        return meaningful
    return strongest((text, term._replace(weight=1)) for text, term in found)


def strongest(found: Iterable[tuple[str, Term]]) -> dict[str, Term]:
    """Each term once, at its highest weight, without those that have none."""
    terms: dict[str, Term] = {}
    for text, term in found:
        if text not in terms or terms[text].weight < term.weight:
            terms[text] = term
    return {text: term for text, term in terms.items() if term.weight}


def _terms(text: str) -> Iterator[tuple[str, Term]]:
    words, runs = split_scripts(text)
    for word in words:
        parts = word_parts(word)
        for part in parts:
            weight = 0 if part in function_words.ENGLISH else 1
            yield term_of(part), Term(weight, word_zipf(part), 1 if len(parts) == 1 else 1.5 / len(parts))
    yield from unspaced_terms(runs)


def unspaced_terms(runs: list[str]) -> Iterator[tuple[str, Term]]:
    """The terms of Chinese and other text without spaces, with those of another region's words for it."""
    for run in map(simplify, runs):
        yield from _run_terms(run)
        for _, other in regional_variants(run):
            yield from ((pair, Term(MATCHING.regional_variant, zipf(other), 0.5)) for pair in bigrams(other))


def word_zipf(word: str) -> float:
    # wordfreq keeps numbers only by their count of digits.
    return max(RAREST, 7 - 0.7 * len(word)) if word.isdigit() else zipf(word)


def _run_terms(run: str) -> Iterator[tuple[str, Term]]:
    """Every pair and character of a run, since a name can start anywhere. Those that are words count for more."""
    language = language_of(run)
    words = _likely_words(run, language)
    word_at = [number for number, word in enumerate(words) for _ in word]
    for place, pair in enumerate(bigrams(run)):
        left, right = words[word_at[place]], words[word_at[place + 1]]
        if word_at[place] == word_at[place + 1]:
            weight: float = 0 if left in function_words.CHINESE else 1
            yield pair, Term(weight, max(zipf(left, language), zipf(pair, language)), 1 / (len(left) - 1))
        else:
            yield pair, _pair_across_words(pair, left, right, language)
    for place, character in enumerate(run):
        word = words[word_at[place]]
        if len(run) == 1:
            weight, share = 1, 1.0
        elif len(word) == 1:
            weight, share = MATCHING.character_as_word, 0.5
        elif len(run) > _SHORT_RUN and zipf(character, language) > MATCHING.commonest_character:
            continue  # It would add little to its word, and has the longest postings of all.
        else:
            weight, share = MATCHING.character_in_word, 0.0
        yield character, Term(0 if word in function_words.CHINESE else weight, zipf(character, language), share)


def _pair_across_words(pair: str, left: str, right: str, language: str) -> Term:
    """The term for the last character of one word with the first of the next."""
    by_chance = min(6, zipf(left, language)) + min(6, zipf(right, language)) - 8
    commonness = max(zipf(pair, language), by_chance)
    if left in function_words.CHINESE and right in function_words.CHINESE:
        return Term(0, commonness, 0)
    if left in function_words.CHINESE or right in function_words.CHINESE:
        return Term(MATCHING.pair_with_function_word, commonness, 0)
    if len(left) == len(right) == 1:  # Probably a word that the list lacks, such as a name.
        return Term(1, commonness, 0.5)
    return Term(MATCHING.pair_across_words, commonness, 0.15)


def _likely_words(run: str, language: str) -> list[str]:
    """The most probable cut by word frequency. A real segmenter takes longer to load than a whole recall."""
    best: list[tuple[float, int]] = [(0, 0)]
    for end in range(1, len(run) + 1):
        options = []
        for start in range(max(0, end - 4), end):
            word = run[start:end]
            commonness = 6.5 if word in function_words.CHINESE else zipf(word, language)
            if commonness > RAREST or len(word) == 1:
                options.append((best[start][0] + commonness - 9, start))
        best.append(max(options))
    words, end = [], len(run)
    while end:
        words.append(run[best[end][1] : end])
        end = best[end][1]
    return words[::-1]
