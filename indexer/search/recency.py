"""Puts a later note ahead of the earlier one that it may update."""

import re
from collections.abc import Iterable, Mapping

from indexer.notes.model import CONTENT_KINDS
from indexer.search.dating import is_date
from indexer.search.query import Term
from indexer.search.view import View
from indexer.search.weights import MATCHING
from indexer.text.spellings import indexed_terms

_COMPARED = 5
_LEAST_WEIGHT = 0.7  # Lighter terms are single characters, and pairs that span two words.
_STATEMENT_END = re.compile(r"\n(?![ \t]*[a-z])|[.!?] (?=[A-Z])|[。！？]")


def later_first(view: View, scores: list[float], terms: Mapping[str, Term], among: Iterable[int] | None = None) -> None:
    """Reorder the best few scores in place, so that a later block that speaks of the same comes first.

    The blocks only trade scores: none enters or leaves the best few, and the best score stays what it was.
    """
    if any(map(is_date, terms)):
        return
    best = view.best(scores, _COMPARED, among)
    dated = [number for number in best if view.live[number].date and view.live[number].kind in CONTENT_KINDS]
    if len({view.live[number].date for number in dated}) < 2:
        return
    words = {text: term for text, term in terms.items() if term.words and term.weight >= _LEAST_WEIGHT}
    weights = view.weigh({text: term for text, term in words.items() if view.holds(text)})
    order: list[int] = []
    for number in best:
        outdated = (
            place
            for place, earlier in enumerate(order)
            if number in dated and earlier in dated and _updates(view, number, earlier, scores, weights)
        )
        order.insert(next(outdated, len(order)), number)
    for number, score in zip(order, [scores[number] for number in best], strict=True):
        scores[number] = score


def _updates(view: View, later: int, earlier: int, scores: list[float], weights: dict[str, float]) -> bool:
    """Whether the later block may update the earlier: one statement of it has most of what that one matched."""
    if view.live[later].date <= view.live[earlier].date or scores[later] < MATCHING.update_score * scores[earlier]:
        return False
    asked = {term: weight for term, weight in weights.items() if view.strength(term, earlier)}
    needed = MATCHING.update_coverage * sum(asked.values())
    if 2 * sum(asked.values()) <= sum(weights.values()):
        return False  # Most of the question is about something else.
    if sum(weight for term, weight in asked.items() if view.strength(term, later)) < needed:
        return False
    # In a long block, the same words may lie far apart and have nothing to do with each other.
    document = view.document(later)
    heading = indexed_terms(document.heading)[0]
    statements = (indexed_terms(statement)[0] for statement in _STATEMENT_END.split(document.body))
    return any(
        sum(weight for term, weight in asked.items() if term in said or term in heading) >= needed
        for said in statements
    )
