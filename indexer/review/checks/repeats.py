"""Passages that say what another says. Sharing words is not enough: each sentence needs its counterpart."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from indexer.language.contradiction import contradiction
from indexer.review.checks.sayings import Saying, Sayings
from indexer.review.checks.subjects import are_of_one_thing

_TERMS_SOUGHT, _RIVALS = 12, 3
_FEWEST_TERMS = 4
_COVERED = 0.75  # The share of a sentence's words, by weight, that its counterparts have.
_TO_THE_POINT = 0.5  # The share of a counterpart's words that the passage has.
_OF_A_TOPIC = 0.8
_FEWEST_TERMS_OF_A_COPY = 6
_BOILERPLATE = 3  # Copies.
_QUOTED = 240  # Characters.
_VALUE = re.compile(
    r"\d+|\b(?:not|never|no|without|only|except|unless|before|after)\b|n['’]t\b|[<>不別别沒没勿只除]", re.IGNORECASE
)


class Repeat(NamedTuple):
    number: int
    of: int  # The block that says all that this one does.
    is_copy: bool  # Word for word, so nothing is lost if it is struck out.


class Cover(NamedTuple):
    topic: str
    passages: list[str]  # One of each topic, the covered one first.


class Repeats:
    def __init__(self, sayings: Sayings) -> None:
        self._sayings, self._view = sayings, sayings.view

    @cached_property
    def by_block(self) -> dict[int, Repeat]:
        numbers = self._sayings.compared_blocks
        allowed = set(numbers)
        twins = Counter(self._view.live[number].twin for number in numbers)
        found = {}
        for number in numbers:
            text = self._sayings.text_of(number)
            terms, words = self._sayings.terms(text), self._sayings.prose_words(text)
            if words < _FEWEST_TERMS or twins[self._view.live[number].twin] >= _BOILERPLATE:
                continue
            rarest = sorted(terms, key=lambda term: -terms[term])[:_TERMS_SOUGHT]
            rivals = [rival for rival in self._view.alike(rarest, _RIVALS + 1) if rival != number and rival in allowed]
            shares = {rival: self._least_share(number, rival) for rival in sorted(rivals, key=self._view.tie_break)}
            if shares and max(shares.values()) >= _COVERED:
                rival = max(shares, key=shares.__getitem__)
                own, theirs = self._sayings.of(number), self._sayings.of(rival)
                if are_of_one_thing(self._sayings, own[0], self._counterparts(number, rival)[0]):
                    is_copy = {_wording(one) for one in own} <= {_wording(one) for one in theirs}
                    found[number] = Repeat(number, rival, is_copy and words >= _FEWEST_TERMS_OF_A_COPY)
        return found

    def _counterparts(self, number: int, rival: int) -> list[Saying]:
        """The rival's sentences that are mostly about what a block says."""
        sayings = self._sayings
        words = sayings.terms(sayings.text_of(number))
        return [one for one in sayings.of(rival) if _share(sayings.terms(one.text), words) >= _TO_THE_POINT]

    def _least_share(self, number: int, rival: int) -> float:
        """How much the rival says of that sentence of a block of which it says least."""
        sayings = self._sayings
        text, rival_text = sayings.text_of(number), sayings.text_of(rival)
        words, rival_words = sayings.terms(text), sayings.terms(rival_text)
        least = _share(words, rival_words)  # With code, headers and secrets, which no sentence has.
        to_the_point = self._counterparts(number, rival) if least >= _COVERED else []
        if not (to_the_point and sayings.of(number)):
            return 0
        for saying in sayings.of(number):
            least = min(least, self._share_said(saying, to_the_point))
            if least < _COVERED:
                return 0
        return least

    def _share_said(self, saying: Saying, others: list[Saying]) -> float:
        terms = self._sayings.terms
        own = terms(saying.text)
        closest = sorted(others, key=lambda other: -_share(own, terms(other.text)))[:2]
        if closest and _share(own, terms(closest[0].text)) == 1:
            closest = closest[:1]
        said = " ".join(other.text for other in closest)
        values, other_values = ({value.lower() for value in _VALUE.findall(text)} for text in (saying.text, said))
        if (
            not values <= other_values
            or (len(closest) == 1 and _words(other_values) != _words(values))
            or any(contradiction(saying.text, other.text) for other in closest)
        ):
            return 0
        return _share(own, terms(said))

    def covering_topic(self, topic: str) -> Cover | None:
        """Another topic that says nearly all that this one does."""
        view, numbers = self._view, self._view.by_topic[topic]
        repeats = [self.by_block[n] for n in sorted(numbers, key=view.tie_break) if n in self.by_block]
        sizes: Counter[str] = Counter()
        for repeat in repeats:
            sizes[view.live[repeat.of].topic] += view.live[repeat.number].body_length
        for other, size in sizes.most_common(1):
            if other != topic and size >= _OF_A_TOPIC * sum(view.live[number].body_length for number in numbers):
                example = next(repeat for repeat in repeats if view.live[repeat.of].topic == other)
                return Cover(other, self.quoted(example))
        return None

    def quoted(self, repeat: Repeat) -> list[str]:
        """A passage, and the sentences of the other that say the same."""
        return [_quoted(self._sayings.of(repeat.number)), _quoted(self._counterparts(repeat.number, repeat.of))]


def _wording(saying: Saying) -> str:
    return re.sub(r"[\s*_`]+|[.。!！]+$", "", saying.text.lower())


def _words(values: set[str]) -> set[str]:
    return {value for value in values if not value.isdigit()}


def _share(own: dict[str, float], other: dict[str, float]) -> float:
    return sum(weight for term, weight in own.items() if term in other) / sum(own.values()) if own else 1


def _quoted(sayings: list[Saying]) -> str:
    text = " ".join(saying.text for saying in sayings)
    return f"{sayings[0].place} {text[:_QUOTED]}{'…' if len(text) > _QUOTED else ''}"
