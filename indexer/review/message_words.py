"""What the words of logged messages show: what was asked for in vain."""

from collections import Counter

from indexer.review.context import ReviewContext
from indexer.review.turn_log import LoggedTurn
from indexer.search.query import query_terms
from indexer.text.chinese import simplify
from indexer.text.keywords import keywords

_WORDS_PER_MESSAGE = 6
_ABOUT_MEMORY = ("remember", "forget", "记住", "记得", "忘记")
_REPEATED = 2
_NOT_FOUND_LISTED = 10


def _word_counts(turns: list[LoggedTurn]) -> Counter[str]:
    return Counter(word.lower() for turn in turns for word in keywords("", "", turn.text, _WORDS_PER_MESSAGE))


def main_terms(text: str) -> set[str]:
    """The terms of a text that a search gives full weight."""
    return {spelling for spelling, term in query_terms(text).items() if term.weight == 1}


def not_found(context: ReviewContext) -> dict[str, int]:
    """The words that no note holds and that came up again in turns that found nothing, each with its count."""
    counts = _word_counts([turn for turn in context.usage.turns if not turn.topics and not turn.injected])
    absent = [
        (word, count)
        for word, count in counts.most_common(20 * _NOT_FOUND_LISTED)
        if count >= _REPEATED
        and simplify(word) not in _ABOUT_MEMORY
        and not all(context.view.postings(term)[0] for term in main_terms(word))
        and word not in context.withheld_text
    ]
    return dict(absent[:_NOT_FOUND_LISTED])
