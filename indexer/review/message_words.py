"""Learns from the words of logged messages: aliases, idle keywords, and what was asked for in vain."""

from collections import Counter

from indexer.config.decisions import DROP_KEYWORD
from indexer.review.context import ReviewContext
from indexer.review.turn_log import LoggedTurn
from indexer.search.query import query_terms
from indexer.text.chinese import simplify
from indexer.text.keywords import keywords
from indexer.text.terms import count_terms

_WORDS_PER_MESSAGE = 6
_ABOUT_MEMORY = ("remember", "forget", "记住", "记得", "忘记")
_REPEATED = 2
_HITS_BEFORE_JUDGING_KEYWORDS = 5
_NOT_FOUND_LISTED = 10


def _word_counts(turns: list[LoggedTurn]) -> Counter[str]:
    return Counter(word.lower() for turn in turns for word in keywords("", "", turn.text, _WORDS_PER_MESSAGE))


def _main_terms(word: str) -> set[str]:
    return {text for text, term in query_terms(word).items() if term.weight == 1}


def missing_alias(context: ReviewContext, topic: str) -> tuple[str, list[LoggedTurn]] | None:
    """The word shared by messages that missed a topic which the agent then read, and those turns."""
    used = context.usage.turns_by_topic[topic]
    missed = [turn for turn in used if topic in turn.hits.get("read", ()) and topic not in turn.hits["message"]]
    blocks = set(context.view.by_topic[topic])
    for word, count in _word_counts(missed).most_common():
        is_known = all(not blocks.isdisjoint(context.view.postings(term)[0]) for term in _main_terms(word))
        if is_known or word in context.withheld_text:
            continue
        # A word that is as often said of other things would only misdirect.
        if count >= _REPEATED and 2 * count > sum(word in t.text.lower() for t in context.usage.turns):
            return word, [turn for turn in missed if word in turn.text.lower()]
    return None


def idle_keyword(context: ReviewContext, topic: str, listed: list[str]) -> str | None:
    """The longest keyword that no message for the topic has used, while they used its others."""
    # Each drop needs turns of its own, or one review after another would strip the line.
    since = max((d.time for d in context.settings.review if (d.action, d.topic) == (DROP_KEYWORD, topic)), default="")
    messages = [count_terms(turn.text)[0].keys() for turn in context.usage.turns_by_topic[topic] if turn.time > since]
    uses = {word: sum(_main_terms(word) <= terms for terms in messages) for word in listed}
    if len(messages) < _HITS_BEFORE_JUDGING_KEYWORDS or sum(uses.values()) < _HITS_BEFORE_JUDGING_KEYWORDS:
        return None
    return max((word for word in listed if not uses[word]), key=len, default=None)


def not_found(context: ReviewContext) -> dict[str, int]:
    counts = _word_counts([turn for turn in context.usage.turns if not turn.topics and not turn.injected])
    absent = [
        (word, count)
        for word, count in counts.most_common(20 * _NOT_FOUND_LISTED)
        if count >= _REPEATED
        and simplify(word) not in _ABOUT_MEMORY
        and not all(context.view.postings(term)[0] for term in _main_terms(word))
    ]
    return dict([pair for pair in absent if pair[0] not in context.withheld_text][:_NOT_FOUND_LISTED])
