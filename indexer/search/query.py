"""A question or some keywords as weighted terms. It is never read as query syntax."""

from collections.abc import Iterator
from typing import NamedTuple

from indexer.text import function_words
from indexer.text.chinese import regional_variants, simplify
from indexer.text.frequency import zipf
from indexer.text.terms import bigrams, split_scripts, term_of, word_parts

SINGLE_CHARACTER = 0.3  # In a longer run, where pairs carry the meaning.
REGIONAL_VARIANT = 0.7
FUNCTION_WORD = 0.1


class Term(NamedTuple):
    weight: float
    zipf: float  # How common it is in its language.


def query_terms(text: str) -> dict[str, Term]:
    terms: dict[str, Term] = {}
    for term, word, weight in _weighted(text):
        if term not in terms or terms[term].weight < weight:
            terms[term] = Term(weight, zipf(word))
    return {text: term for text, term in terms.items() if term.weight > FUNCTION_WORD} or terms


def _weighted(text: str) -> Iterator[tuple[str, str, float]]:
    words, runs = split_scripts(text)
    for word in words:
        for part in word_parts(word):
            yield term_of(part), part, FUNCTION_WORD if part in function_words.ENGLISH else 1
    for run in map(simplify, runs):
        for term in (*bigrams(run), *run):
            weight = SINGLE_CHARACTER if len(term) == 1 < len(run) else 1
            yield term, term, FUNCTION_WORD if term in function_words.CHINESE else weight
        for _, other in regional_variants(run):
            yield from ((term, term, REGIONAL_VARIANT) for term in bigrams(other))
