"""Finds what the notes call a word that they do not hold as it was typed."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from indexer.search.view import View
from indexer.text import spellings
from indexer.text.european import function_words_of
from indexer.text.frequency import RAREST, language_of, rare_zipf, zipf, zipfs_among
from indexer.text.terms import fold, stem_in, term_of

_SHORTEST_FORM = 4
_MOST_FORMS = 3
_SHORTEST_SLIP = 5
_SHORTEST_WITH_A_CHANGED_LETTER = 6
_SHORTEST_NAME_OR_CHANGED_START = 7  # Marta is not Maria, and a linter is not a winter.
_MISSPELLING_GAP = 1.8  # In Zipf frequency. A common misspelling is this much rarer than its word.
_EVERYDAY = 4.5
_COMMON = 4.2
_UNUSUAL = 3.5
_LONG_STEM = 7  # Two words that share this much are related in any language.
_BLOCKS_READ = 3
_INFLECTIONS = (("s", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))


def other_forms(view: View, word: str, language: str) -> list[str]:
    """The word as the notes have it: with its umlauts written otherwise, as a plural, or inflected."""
    typed, is_english = fold(word), language == "en" and zipf(word.lower()) > RAREST
    may_be_acronym = word.isupper() or zipf(typed) < _UNUSUAL
    if may_be_acronym and (acronym := _acronym_form(view, typed)):
        return [acronym]
    if len(typed) < _SHORTEST_FORM or language_of(typed) != "en":
        return []
    umlauts = spellings.umlaut_spellings(word) if not is_english or word.istitle() else []
    if held := [spelling for spelling in umlauts if view.holds(term_of(spelling))]:
        return held[:1]
    if is_english:
        return []
    # A word or two do not show their language, and an English sentence may ask for a German word.
    languages = [language] if language in spellings.INFLECTED_LANGUAGES else spellings.INFLECTED_LANGUAGES
    forms = {form for spelling in (typed, *umlauts) for form in _inflected(view, word, spelling, languages)}
    by_term = {term_of(form): form for form in sorted(forms, reverse=True)}
    return [form for term, form in sorted(by_term.items()) if view.holds(term)][:_MOST_FORMS]


def _acronym_form(view: View, typed: str) -> str:
    """An acronym's plural or singular as the notes have it, or "". The stemmer takes "gpus" for a singular."""
    other = typed[:-1] if typed.endswith("s") else f"{typed}s"
    plural = max(typed, other, key=len)
    is_acronym = 3 <= len(plural) <= 5 and term_of(plural) == plural and not plural.endswith("ss")
    return other if is_acronym and zipf(other) < _EVERYDAY and view.holds(other) else ""


def _inflected(view: View, word: str, typed: str, languages: Sequence[str]) -> set[str]:
    forms = set()
    near = view.words_starting(typed[:3])
    for language in languages:
        stem = stem_in(language, typed)
        start = typed[: max(3, len(stem) - 2)]
        found = [form for form in near if form.startswith(start) and stem_in(language, form) == stem]
        found += [form for form in spellings.irregular_forms(typed, language) if view.holds(term_of(form))]
        if len(languages) == 1:
            forms.update(found)
        elif len(stem) >= _SHORTEST_FORM:
            forms.update(
                form for form in found if _are_words_of(language, word.casefold(), form, len(stem) >= _LONG_STEM)
            )
    return forms


def _are_words_of(language: str, typed: str, form: str, is_long: bool) -> bool:
    """Whether two forms are likely to be of this language. Some stemmer joins almost any two that start alike."""
    if zipf(form, "en") > RAREST and zipf(form, language) <= zipf(form, "en"):
        return False
    return is_long or zipf(typed, language) > RAREST or (len(form) > _SHORTEST_FORM and zipf(form, language) > RAREST)


def written_apart(view: View, word: str) -> list[str]:
    """The two words that a note writes side by side for this one."""
    typed = fold(word)
    if zipf(typed) >= _EVERYDAY:
        return []
    for place in range(2, len(typed) - 1):
        first, second = typed[:place], typed[place:]
        if first in function_words_of("en") or not (view.holds(term_of(first)) and view.holds(term_of(second))):
            continue
        both = set(view.holders(term_of(first))).intersection(view.holders(term_of(second)))
        for number in sorted(both, key=view.tie_break)[:_BLOCKS_READ]:
            document = view.document(number)
            if re.search(rf"\b{first} {second}", fold(f"{document.heading}\n{document.body}")):
                return [first, second]
    return []


def corrected(view: View, word: str, language: str) -> str:
    """The word of the notes, or the function word, that this is one slip away from. Empty if it may be meant."""
    typed = fold(word)
    language = language_of(typed, language)
    shortest = _SHORTEST_SLIP if word.islower() else _SHORTEST_NAME_OR_CHANGED_START - 1
    if len(typed) < shortest or not word[1:].islower() or max(zipf(word.casefold(), language), zipf(typed)) > RAREST:
        return ""
    # One slip leaves one end of a word as it was.
    middle = len(typed) // 2
    near = {*view.words_starting(typed[:middle]), *view.words_ending(typed[middle + 1 :])}
    near.update([f"{singular}s" for singular in near])
    possible = spellings.one_slip_away(typed, ascii_lowercase if typed.isascii() else set("".join(near)))
    ordinary = zipfs_among(possible, language)
    meant = [
        candidate
        for candidate in sorted(possible & near | ordinary.keys())
        if _is_likely_slip(word, candidate)
        and (candidate in function_words_of(language) or view.holds(term_of(candidate)))
    ]
    if not meant:
        return ""
    best = max(meant, key=lambda candidate: (zipf(candidate, language), len(view.holders(term_of(candidate)))))
    if max(ordinary.values(), default=0) > zipf(best, language) + 1:
        return ""  # More likely it is a slip for a word that no note has.
    if _changed_letters(typed, best) == 1 and _is_compound(typed, language):
        return ""
    return "" if _is_in_use(word.casefold(), best, language) else best


def _is_in_use(typed: str, meant: str, language: str) -> bool:
    """Whether what was typed is a rare word or a form of one. The lists hold misspellings too, such as "recieve"."""
    bases = [typed.removesuffix(ending) + added for ending, added in _INFLECTIONS if typed.endswith(ending)]
    known = [zipf(base, language) if zipf(base, language) > RAREST else rare_zipf(base, language) for base in bases]
    if term_of(typed) != term_of(meant) and _changed_letters(typed, meant) != 2 and any(known):
        return True
    own = rare_zipf(typed, language)
    if not own:
        return False
    changed = _changed_letters(typed, meant)
    may_be_misspelled = changed == 2 or (not changed and len(typed) >= _SHORTEST_NAME_OR_CHANGED_START)
    return not may_be_misspelled or zipf(meant, language) < own + _MISSPELLING_GAP


def _is_compound(typed: str, language: str) -> bool:
    """Whether a word is made of two common ones. People coin words such as "minimap", which no list has."""
    halves = ((typed[:place], typed[place:]) for place in range(3, len(typed) - 2))
    return any(min(zipf(first, language), zipf(second, language)) > _COMMON for first, second in halves)


def _changed_letters(typed: str, meant: str) -> int:
    """How many letters differ: 1 for a changed letter, 2 for a swap, and 0 for a dropped or added one."""
    return sum(map(str.__ne__, typed, meant)) if len(typed) == len(meant) else 0


def _is_likely_slip(word: str, meant: str) -> bool:
    typed = fold(word)
    changed = _changed_letters(typed, meant)
    if changed == 2:
        return True
    if typed[0] != meant[0] or (changed and not word.islower()):
        return min(len(typed), len(meant)) >= _SHORTEST_NAME_OR_CHANGED_START
    return len(meant) >= (_SHORTEST_WITH_A_CHANGED_LETTER if changed else _SHORTEST_SLIP)
