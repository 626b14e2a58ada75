"""Messages that came near a topic while recall stayed silent. Such a topic is not unused: it lacks cues."""

from collections import defaultdict
from typing import NamedTuple

from indexer.notes.model import CONTENT_KINDS
from indexer.recall.working_words import zipf_in_prompts
from indexer.review.turn_log import LoggedTurn
from indexer.search.query import query_terms
from indexer.search.view import View
from indexer.text.focus import said_and_pasted

_TURNS_READ = 400
_COMMONEST = 5.2  # Zipf frequency among prompts.
_MOST_TOPICS = 2  # That have a word, for it to point to one of them.
_LEAST_SHARE = 0.15  # Of the weight of the message's telling words.


class NearMiss(NamedTuple):
    number: int  # Of the block.
    turn: LoggedTurn


def near_misses(view: View, turns: list[LoggedTurn]) -> dict[str, list[NearMiss]]:
    found = defaultdict(list)
    for turn in [turn for turn in turns if not turn.offered][-_TURNS_READ:]:
        if (number := _nearest_block(view, turn.text)) is not None:
            found[view.live[number].topic].append(NearMiss(number, turn))
    return dict(found)


def _nearest_block(view: View, message: str) -> int | None:
    """The best block for a message's telling words, if it has one that hardly another topic has."""
    terms = query_terms(said_and_pasted(message)[0], or_function_words=False)
    weights = view.weigh(
        {
            text: term
            for text, term in terms.items()
            if term.weight >= 1 and zipf_in_prompts(text, term.zipf) < _COMMONEST
        }
    )
    best = [number for number in view.best(view.scores(weights), 3) if view.live[number].kind in CONTENT_KINDS]
    if not best:
        return None
    shared = [term for term in weights if view.strength(term, best[0])]
    if sum(weights[term] for term in shared) < _LEAST_SHARE * sum(weights.values()):
        return None
    topics_with = ({view.live[number].topic for number in view.holders(term)} for term in shared)
    return best[0] if any(len(topics) <= _MOST_TOPICS for topics in topics_with) else None
