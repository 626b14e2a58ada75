"""Finds statements that are alike but for a word or two, which is where contradictions are."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from indexer.language.lexicon import lexicon
from indexer.review.checks.sayings import Saying, Sayings
from indexer.text.size import width
from indexer.text.terms import term_of

_WIDEST = 240
_MOST_SHARING = 25  # Statements with one word. A commoner word brings none together.
_LEAST_LIKENESS = 0.35
_LOG_LINE = 3  # So many statements that differ in their numbers alone are readings, of which each held in its turn.
_MOST_PAIRS = 1500
_VALUE = re.compile(r"\d+|\b(?:not|never|no)\b|n['’]t\b|[不沒没]", re.IGNORECASE)
_TELLS_OF_A_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|moved|moves|changed|switched|replaced|new|from now on|since)\b"
    r"|改[为為成用到]|[换換][成到]|不再|[现現]在|搬到|[延提][到前]",
    re.IGNORECASE,
)


class Alike(NamedTuple):
    likeness: float
    suspicion: float  # 0 where one only repeats the other.
    first: Saying
    second: Saying


def alike_pairs(sayings: Sayings) -> list[Alike]:
    """Pairs from different passages, the most suspicious first."""
    found = [one for number in sayings.compared_blocks for one in sayings.of(number) if width(one.text) <= _WIDEST]
    shapes = Counter(_shape(one) for one in found)
    found = [one for one in found if shapes[_shape(one)] < _LOG_LINE and not one.text.endswith((":", "：", "?", "？"))]
    group_of = {term_of(spelling): f"<{member.group}>" for spelling, member in lexicon().members.items()}
    terms = [_generalised(sayings.terms(one.text), group_of) for one in found]
    totals = [sum(own.values()) for own in terms]
    holders = defaultdict(list)
    for place, own in enumerate(terms):
        for word in own:
            holders[word].append(place)
    pairs = []
    for place, own in enumerate(terms):
        near = {
            other for word in own if len(holders[word]) <= _MOST_SHARING for other in holders[word] if other > place
        }
        for other in sorted(near):
            first, second = found[place], found[other]
            shared = [min(own[word], terms[other][word]) for word in own if word in terms[other]]
            likeness = 2 * sum(shared) / (totals[place] + totals[other])
            # Neighbours were written together.
            if len(shared) > 1 and likeness >= _LEAST_LIKENESS and first.number != second.number:
                pairs.append(Alike(likeness, likeness * _suspicion(sayings, first, second, group_of), first, second))
    return sorted((pair for pair in pairs if pair.suspicion), key=lambda pair: -round(pair.suspicion, 6))[:_MOST_PAIRS]


def _generalised(terms: dict[str, float], group_of: dict[str, str]) -> dict[str, float]:
    """With "a test runner" for both Jest and Vitest, and "a number" for any."""
    return {"<number>" if word[0].isdigit() else group_of.get(word, word): weight for word, weight in terms.items()}


def _shape(saying: Saying) -> str:
    return re.sub(r"\d+", "0", saying.text)


def _suspicion(sayings: Sayings, first: Saying, second: Saying, group_of: dict[str, str]) -> float:
    """How much two like statements differ in a way that matters: in a value, or by one's telling of a change."""
    words, other_words = sayings.terms(first.text).keys(), sayings.terms(second.text).keys()
    own, others = words - other_words, other_words - words
    values, other_values = ({value.lower() for value in _VALUE.findall(one.text)} for one in (first, second))
    # One has Jest and the other Vitest, or only one of them has a negation.
    are_rivals = not {group_of.get(word, word) for word in own}.isdisjoint(group_of.get(word) for word in others)
    is_denied = all(map(str.isdigit, values)) != all(map(str.isdigit, other_values))
    differ = are_rivals or is_denied or bool(values - other_values and other_values - values)
    if not (differ or (own and others)):
        return 0
    changed = bool(_TELLS_OF_A_CHANGE.search(first.text)) != bool(_TELLS_OF_A_CHANGE.search(second.text))
    return (1 + differ + changed) * (0.5 if first.row.topic == second.row.topic and not first.row.date else 1)
