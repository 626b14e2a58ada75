"""A text as the terms that one index can answer: in its own language, and respelled where the notes differ."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from indexer.search import respelling
from indexer.search.asked_dates import take_dates
from indexer.search.query import Term, query_terms, strongest, unspaced_terms, word_zipf
from indexer.search.view import View
from indexer.search.weights import MATCHING
from indexer.text import spellings
from indexer.text.european import function_words_of, language_of_message
from indexer.text.frequency import RAREST, language_of, zipf
from indexer.text.spans import blank_code
from indexer.text.terms import fold, split_scripts, term_of, word_parts

_MOST_RESPELLED = 12  # Unknown words of one text that are looked into. Each costs about a millisecond.
_MOST_JOINED = 60
_LONGEST_RESPELLED = 40
_PARTICLES = frozenset(("in", "on", "up", "out", "off", "over", "down"))
_ELISION = re.compile(r"(?:[cdjlmnst]|qu|un|[a-z]{1,3}ll)['’](?=\w\w)", re.IGNORECASE)

Terms = Iterator[tuple[str, Term]]


def question_terms(view: View, text: str, or_function_words: bool = True, typed: bool = True) -> dict[str, Term]:
    """The terms to search this view with. Function words count only in a text that has nothing else.

    `typed` is False for pasted text and replies, which have no slips, and whose dates ask for nothing.
    """
    words, runs = split_scripts(text)
    language = "en" if len("".join(runs)) > len(words) else language_of_message(words)
    rest, dates = take_dates(view, text, language) if typed else (text, {})
    if rest != text:
        words, runs = split_scripts(rest)
    prose = split_scripts(blank_code(rest))[0] if "`" in rest else words
    finder = _TermFinder(view, language, prose if typed else [])
    terms = strongest([*finder.terms(words), *unspaced_terms(runs)])
    finder.join_neighbours(rest, terms)
    if dates or terms:
        return dates | terms
    return query_terms(text) if or_function_words else {}


class _TermFinder:
    """Turns the words of one text into terms. Only those in `prose`, and so not code, may be respelled or joined."""

    def __init__(self, view: View, language: str, prose: list[str]) -> None:
        self.view, self.language, self.prose = view, language, prose
        self.function_words = function_words_of(language)
        self.uses = Counter(prose)
        self.respelled = 0

    def terms(self, words: list[str]) -> Terms:
        for word in dict.fromkeys(words):
            in_prose = word in self.uses
            if self.language in ("fr", "it") and (elided := _ELISION.match(word)):
                word = word[elided.end() :]
            parts = word_parts(word)
            if not parts:  # A lone accent, as in an emoticon, folds to nothing.
                continue
            if len(parts) == 1:
                yield from self._simple(word.removesuffix("'s").removesuffix("’s"), parts[0], in_prose)
            elif self.language == "en" or not self.function_words.issuperset(parts[1:]):
                yield from self._compound(word, parts)

    def _zipf(self, word: str) -> float:
        if self.language == "en" or not word.isalpha():
            return word_zipf(fold(word))
        return max(zipf(spelling, language_of(word, self.language)) for spelling in (word.casefold(), fold(word)))

    def _simple(self, word: str, folded: str, in_prose: bool) -> Terms:
        is_acronym = len(word) > 1 and word.isupper()
        if folded in (function_words_of("en") if is_acronym else self.function_words):
            return
        term = term_of(folded)
        if self._is_plural_acronym(word, term):
            yield term_of(term[:-1]), Term(1, self._zipf(term[:-1]), 1)
        elif in_prose and not self.view.holds(term) and (found := self._respelled(word)):
            weight, meant = found
            for spelling in meant:
                if spelling not in self.function_words:
                    usual = max(self._zipf(word), self._zipf(spelling) if len(meant) == 1 else RAREST)
                    yield term_of(spelling), Term(weight, usual, 1 / len(meant))
        else:
            yield term, Term(1, self._zipf(word), 1)

    def _is_plural_acronym(self, word: str, term: str) -> bool:
        """Whether a word is like "GPUs". In lower case it is, if every note that has it has the singular too."""
        if not term.endswith("s") or not 3 <= len(term) <= 9:
            return False
        if spellings.singular_acronyms(word) == [term[:-1]]:
            return self.view.holds(term_of(term[:-1])) or not self.view.holds(term)
        return (
            self.view.holds(term) and word.islower() and self._all_hold(term, term[:-1]) and self._writes_plural(term)
        )

    def _writes_plural(self, term: str) -> bool:
        document = self.view.document(min(self.view.holders(term), key=self.view.tie_break))
        return f"{term[:-1].upper()}s" in f"{document.heading} {document.body}"

    def _all_hold(self, term: str, other: str) -> bool:
        return all(self.view.strength(other, number) for number in self.view.holders(term))

    def _respelled(self, word: str) -> tuple[float, list[str]] | None:
        """The weight and the spellings that stand in for a word that no note has."""
        if not word.isalpha() or len(word) > _LONGEST_RESPELLED or self.respelled >= _MOST_RESPELLED:
            return None
        if self._zipf(word) == RAREST:
            self.respelled += 1
        if forms := respelling.other_forms(self.view, word, self.language):
            return MATCHING.other_form, forms
        if halves := respelling.written_apart(self.view, word):
            return MATCHING.other_form / 2, halves
        # What is typed twice is meant.
        if self.uses[word] <= 1 and (meant := respelling.corrected(self.view, word, self.language)):
            return MATCHING.slip, [meant]
        return None

    def _compound(self, word: str, parts: list[str]) -> Terms:
        """The terms of an identifier, a path, a version or a hyphenated word: the whole, and each part."""
        whole, share = parts[0], 1.5 / len(parts)
        stand_in, weight = self._stand_in(whole)
        if stand_in and not self.view.holds(term_of(whole)):
            # The notes write it otherwise, so the parts that they lack are no unmatched words.
            parts = [part for part in parts if self.view.holds(term_of(part))]
            share = min(1, 1.5 / (len(parts) + 1))
        if stand_in:
            yield term_of(stand_in), Term(weight, self._zipf(stand_in), share)
        singulars = {f"{acronym}s": acronym for acronym in spellings.singular_acronyms(word)}
        for part in parts:
            if part not in self.function_words and not (stand_in and part == whole):
                yield term_of(singulars.get(part, part)), Term(1, self._zipf(part), share)

    def _stand_in(self, whole: str) -> tuple[str, float]:
        """A spelling of a compound that finds more than it does, and that spelling's weight."""
        holders = len(self.view.holders(term_of(whole)))
        solid = spellings.solid(whole)
        if solid and solid not in self.function_words and len(self.view.holders(term_of(solid))) > holders:
            return solid, 1
        versions = [] if holders else spellings.versions(whole)
        if len(versions) <= 2:  # Four numbers are an address, and its neighbours are other machines.
            for version in versions:
                if self.view.holds(version):
                    return version, MATCHING.other_form
        return "", 0

    def join_neighbours(self, text: str, terms: dict[str, Term]) -> None:
        """Add "wifi" for "wi fi", where it finds a note that the two words would not."""
        pairs = dict.fromkeys(pair for pair in pairwise(self.prose) if self._may_join(*pair))
        for pair in list(pairs)[:_MOST_JOINED]:
            if " ".join(pair) not in text:
                continue
            joined = fold("".join(pair))
            term, own = term_of(joined), [term_of(fold(word)) for word in pair]
            if term in terms or joined in self.function_words or not self.view.holds(term):
                continue
            if all(self._all_hold(term, part) for part in own):
                continue
            lacking = [terms.pop(part) for part in own if part in terms and not self.view.holds(part)]
            usual = max(self._zipf(joined), min(map(self._zipf, pair)) - 1)
            terms[term] = Term(MATCHING.other_form, usual, 1 if lacking else 0.5)

    def _may_join(self, first: str, second: str) -> bool:
        if not (first.isalpha() and second.isalnum() and len(first) > 1) or fold(first) in self.function_words:
            return False
        if fold(second) in self.function_words:
            return second in _PARTICLES
        return len(second) > 1 or second.isdigit()
