"""How well one text, taken alone, matches the blocks."""

import math
from collections.abc import Iterable

from indexer.notes.model import may_recall
from indexer.recall.weights import WEIGHTS
from indexer.search.meaning import NO_MEANING, Meaning
from indexer.search.query import Term
from indexer.search.question import question_terms
from indexer.search.view import View
from indexer.search.weights import MATCHING

_BEST = 30
_MOST_TERMS = 150
_PASTED_CHARACTERS = 6000  # Half from each end.


class Match:
    def __init__(
        self, view: View, terms: dict[str, Term], among: list[int] | None = None, meaning: Meaning = NO_MEANING
    ) -> None:
        self.view, self.terms, self.meaning = view, terms, meaning
        self.weights = view.weigh(terms)
        self.scores = view.scores(self.weights, among)
        self.best = [number for number in view.best(self.scores, _BEST, among) if may_recall(view.live[number].kind)]
        self.top = self.scores[self.best[0]] if self.best else 0.0
        self._evidence = {
            text: term.words * max(0, WEIGHTS.everyday_zipf - max(term.zipf, WEIGHTS.rarest_zipf))
            for text, term in terms.items()
            if term.words
        }
        self._weighed: dict[int, tuple[float, float]] = {}

    def signal(self, number: int) -> float:
        return self.scores[number] / self.top if self.top else 0.0

    def signal_outside(self, topic: str | None) -> float:
        """The best signal of any other topic, or at least no less than that."""
        others = [number for number in self.best if self.view.live[number].topic != topic]
        return max(map(self.signal, others or self.best[_BEST - 1 :]), default=0)

    def evidence(self, number: int) -> tuple[float, float]:
        """How much the text says that a block holds, and how much that it does not."""
        if number not in self._weighed:
            matched = unmatched = 0.0
            for term, evidence in self._evidence.items():
                if strength := self.view.strength(term, number):
                    matched += evidence * min(strength, WEIGHTS.strongest_match)
                else:
                    unmatched += evidence
            self._weighed[number] = matched, unmatched
        return self._weighed[number]

    def coverage(self, number: int) -> float:
        whole = sum(self._evidence.values())
        return 1 - self.evidence(number)[1] / whole if whole else 0.0

    def relevance(self, numbers: Iterable[int]) -> float:
        """Above 0 if the text is about one of these blocks.

        It rests on how rare the words are in the language, not in the workspace, so it means the same for five topics
        as for five thousand.
        """
        decades = math.log10(max(1, len(self.view.live)))
        cost = WEIGHTS.unmatched_cost + WEIGHTS.unmatched_cost_per_decade * decades
        weighed = ((*self.evidence(number), number in self.view.records) for number in numbers)
        net = (
            matched + WEIGHTS.entry_credit * is_entry * (matched > 1) - cost * math.pow(rest, WEIGHTS.unmatched_power)
            for matched, rest, is_entry in weighed
        )
        return max(net, default=0) - WEIGHTS.cost_per_decade * decades - WEIGHTS.base_cost

    def without(self, numbers: Iterable[int]) -> dict[str, Term]:
        """The terms that none of these blocks holds."""
        held = list(numbers)
        return {text: term for text, term in self.terms.items() if not any(self.view.strength(text, n) for n in held)}


def terms_of(view: View, said: str, pasted: str = "") -> dict[str, Term]:
    """Of pasted text, only the few rarest words that the workspace knows take part, and at a lower weight."""
    terms = _rarest(question_terms(view, said, or_function_words=False), _MOST_TERMS)
    # Another region's word for something is no part of the message, unless a note has it.
    terms = {text: t for text, t in terms.items() if t.weight != MATCHING.regional_variant or view.postings(text)[0]}
    if len(pasted) > _PASTED_CHARACTERS:
        pasted = f"{pasted[: _PASTED_CHARACTERS // 2]}\n{pasted[-_PASTED_CHARACTERS // 2 :]}"
    found = _rarest(question_terms(view, pasted, or_function_words=False, typed=False), _MOST_TERMS)
    known = {text: term for text, term in found.items() if not text.isdigit() and view.postings(text)[0]}
    weight = WEIGHTS.pasted if terms else 1
    for text, term in _rarest(known, WEIGHTS.pasted_terms).items():
        terms.setdefault(text, Term(term.weight * weight, term.zipf, term.words * weight))
    return terms


def _rarest(terms: dict[str, Term], count: int) -> dict[str, Term]:
    if len(terms) <= count:
        return terms
    return dict(sorted(terms.items(), key=lambda pair: pair[1].weight * (pair[1].zipf - 8))[:count])
