"""Turns the dates that a question names into terms."""

from datetime import date

from indexer import clock
from indexer.search.dating import date_term
from indexer.search.query import Term, query_terms
from indexer.search.view import View
from indexer.search.weights import MATCHING
from indexer.text.dates import Expression, Period, find_expressions, looks_back
from indexer.text.spans import blank_code

_MOST_DATES = 3  # A text with more is a log or a table, and asks about none of them.
_AROUND = 60  # Characters on each side of "today" that may show it to be about the past.


def take_dates(view: View, text: str, language: str) -> tuple[str, dict[str, Term]]:
    """The text without the dates that were understood, and their terms. A date that no note has gives none."""
    found = find_expressions(blank_code(text), date.fromisoformat(clock.local_day()), language)
    if len(found) > _MOST_DATES:
        return text, {}
    terms: dict[str, Term] = {}
    rest = text
    for expression in found:
        start, end = expression.start, expression.end
        period = _period_with_notes(view, expression) if _is_asked_about(expression, text) else None
        if period:
            terms[_term(period)] = Term(1, _zipf(period), 1)
            if not expression.is_relative:
                terms |= _word_terms(text[start:end], period)
        if period or expression.is_relative:  # A note's own "today" was another day.
            rest = f"{rest[:start]}{';' * (end - start)}{rest[end:]}"
    return rest, terms


def _is_asked_about(expression: Expression, text: str) -> bool:
    """Whether a date is what the text asks about. One such as "today" is so only in a text about the past."""
    if not expression.needs_the_past:
        return True
    around = f"{text[: expression.start][-_AROUND:]} ; {text[expression.end :][:_AROUND]}"
    return looks_back(around) or not query_terms(around, or_function_words=False)


def _term(period: Period) -> str:
    return date_term(period.first.isoformat(), period.last.isoformat())


def _period_with_notes(view: View, expression: Expression) -> Period | None:
    """The reading of a date that the notes know, or None. One with notes of its own beats one that is only named."""
    dated = (period for period in expression.readings if view.dated(period.first.isoformat(), period.last.isoformat()))
    named = (period for period in expression.readings if view.holds(_term(period)))
    return next(dated, None) or next(named, None)


def _zipf(period: Period) -> float:
    if period.first == period.last:
        return MATCHING.day_zipf
    return MATCHING.week_zipf if (period.last - period.first).days <= 7 else MATCHING.longer_zipf


def _word_terms(written: str, period: Period) -> dict[str, Term]:
    """A date's own words as optional terms, so that a question about March also finds "the audit is in March"."""
    if str(period.first.year) in written and period.first == period.last:
        return {}  # The notes that name this very day are among its postings.
    is_numbered_day = period.first == period.last and any(map(str.isdigit, written))
    share = MATCHING.words_of_a_day if is_numbered_day else 1
    terms = query_terms(written, or_function_words=False)
    return {text: Term(share * term.weight, term.zipf, 0) for text, term in terms.items()}
