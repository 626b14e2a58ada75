"""How well one text, taken alone, matches the blocks."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from indexer.notes.model import may_recall
from indexer.recall.weights import WEIGHTS
from indexer.recall.working_words import zipf_in_prompts
from indexer.search.meaning import NO_MEANING, Meaning
from indexer.search.query import Term
from indexer.search.question import question_terms
from indexer.search.view import View
from indexer.search.weights import MATCHING

_BEST = 30
_TESTED_FOR_RELEVANCE = 3
_MOST_TERMS = 150
_PASTED_CHARACTERS = 6000  # Half from each end.


class WordMatch(NamedTuple):
    """What one block holds of a text."""

    terms: dict[str, float]  # Each term's part of the block's score.
    held: float  # The evidence in those terms.
    matched: float  # The same, with each counted by how strongly the block holds it.
    words: float  # How many of the text's words they make, those that are no evidence aside.


class Match:
    """One text's terms against the blocks, or against those in `among`."""

    def __init__(
        self,
        view: View,
        terms: dict[str, Term],
        among: list[int] | None = None,
        meaning: Meaning = NO_MEANING,
        muted: frozenset[int] = frozenset(),
    ) -> None:
        self.view, self.terms, self.meaning, self.muted = view, terms, meaning, muted
        self.weights = view.weigh(terms)
        self.scores = view.scores(self.weights, among)
        self.best = [number for number in view.best(self.scores, _BEST, among) if may_recall(view.live[number].kind)]
        self.top = self.scores[self.best[0]] if self.best else 0.0
        # A term's evidence is how surprising it is in a prompt, in powers of ten.
        self._evidence = {
            text: term.words * max(0, WEIGHTS.everyday_zipf - max(term.zipf, WEIGHTS.rarest_zipf))
            for text, term in terms.items()
        }
        self._known = [text for text in terms if view.holds(text)]
        self.all_evidence = sum(self._evidence.values())
        self.known_evidence = self.evidence_in(self._known)  # In terms that some block holds.
        self._weighed: dict[int, WordMatch] = {}
        self.best_relevance = self.relevance(self.best[:_TESTED_FOR_RELEVANCE])

    @property
    def firmness(self) -> float:
        """How firmly the text as a whole stands on its best block. It grows slowly past a few rare words."""
        return math.asinh(max(0, self.best_relevance)) * self.coverage(self.best[0]) if self.best else 0

    def signal(self, number: int) -> float:
        """A block's score as a share of the best one's."""
        return self.scores[number] / self.top if self.top else 0.0

    def signal_outside(self, topic: str | None) -> float:
        """The best signal of any other topic, or at least no less than that."""
        others = [number for number in self.best if self.view.live[number].section != topic]
        return max(map(self.signal, others or self.best[_BEST - 1 :]), default=0)

    def evidence(self, number: int) -> WordMatch:
        if number not in self._weighed:
            terms: dict[str, float] = {}
            held = matched = words = 0.0
            possible = self._known if self.scores[number] else ()
            for term in possible:
                if strength := self.view.strength(term, number):
                    terms[term] = strength * self.weights[term]
                    if evidence := self._evidence[term]:
                        held += evidence
                        matched += evidence * min(strength, WEIGHTS.strongest_match)
                        words += self.terms[term].words
            self._weighed[number] = WordMatch(terms, held, matched, words)
        return self._weighed[number]

    def cued_terms(self, number: int) -> list[str]:
        """The text's terms that a block's cues hold."""
        if not self.view.live[number].cues_length:
            return []
        return [term for term in self.evidence(number).terms if number in self.view.in_cues(term)]

    def evidence_in(self, terms: Iterable[str]) -> float:
        return sum(self._evidence[term] for term in terms)

    def coverage(self, number: int) -> float:
        """The share of the text's evidence that a block holds."""
        return self.evidence(number).held / self.all_evidence if self.all_evidence else 0.0

    def relevance(self, numbers: Iterable[int]) -> float:
        """The evidence that the text is about one of these blocks, less what chance explains. Above 0, it is.

        It rests on how rare the words are in the language, not in the workspace, so it means the same for five topics
        as for five thousand.
        """
        decades = math.log10(max(1, len(self.view.live)))
        cost = WEIGHTS.unmatched_cost + WEIGHTS.unmatched_cost_per_decade * decades

        def net_evidence(number: int) -> float:
            evidence = self.evidence(number)
            credit = WEIGHTS.entry_credit if number in self.view.records and evidence.matched > 1 else 0
            unmatched = max(0, self.all_evidence - evidence.held)
            return evidence.matched + credit - cost * math.pow(unmatched, WEIGHTS.unmatched_power)

        return max(map(net_evidence, numbers), default=0) - WEIGHTS.cost_per_decade * decades - WEIGHTS.base_cost

    def without(self, numbers: Iterable[int]) -> dict[str, Term]:
        """The terms that none of these blocks holds."""
        held = {term for number in numbers for term in self.evidence(number).terms}
        return {text: term for text, term in self.terms.items() if text not in held}


def terms_of(view: View, said: str, pasted: str = "", typed: bool = True) -> dict[str, Term]:
    """The terms of a message. Of pasted text, only the few rarest that the notes hold count, and for less."""
    terms = _rarest(question_terms(view, said, or_function_words=False, typed=typed), _MOST_TERMS)
    # Another region's word for something is no part of the message, unless a note has it.
    terms = {text: term for text, term in terms.items() if term.weight != MATCHING.regional_variant or view.holds(text)}
    if len(pasted) > _PASTED_CHARACTERS:
        pasted = f"{pasted[: _PASTED_CHARACTERS // 2]}\n{pasted[-_PASTED_CHARACTERS // 2 :]}"
    found = _rarest(question_terms(view, pasted, or_function_words=False, typed=False), _MOST_TERMS)
    known = {text: term for text, term in found.items() if not text.isdigit() and view.holds(text)}
    weight = WEIGHTS.pasted if terms else 1
    for text, term in _rarest(known, WEIGHTS.pasted_terms).items():
        terms.setdefault(text, Term(term.weight * weight, term.zipf, term.words * weight))
    return {text: term._replace(zipf=zipf_in_prompts(text, term.zipf)) for text, term in terms.items()}


def _rarest(terms: dict[str, Term], count: int) -> dict[str, Term]:
    if len(terms) <= count:
        return terms
    rarest_first = sorted(terms, key=lambda text: terms[text].weight * (terms[text].zipf - 8))
    return {text: terms[text] for text in rarest_first[:count]}
