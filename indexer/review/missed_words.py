"""Cues that use has shown: the words of messages that came near a passage, or missed one that the agent then read."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from indexer.notes.cue_lines import fit_cues
from indexer.recall.small_talk import has_courtesy, social_kind
from indexer.recall.wording import has_chinese
from indexer.recall.working_words import zipf_in_prompts
from indexer.review.context import ReviewContext
from indexer.review.message_words import main_terms
from indexer.review.turn_log import LoggedTurn
from indexer.search.query import query_terms
from indexer.search.view import View
from indexer.text.chinese import simplify
from indexer.text.focus import said_and_pasted
from indexer.text.frequency import RAREST, zipf
from indexer.text.keywords import keywords
from indexer.text.size import estimate_tokens

_WORDS_PER_MESSAGE = 6
_WORDS_PROPOSED = 4
_SHORT_MESSAGE = 30  # Tokens. Of a longer one, most words are about something else than what the agent read.
_COMMONEST = 5.2  # Zipf frequency among prompts.


class MissedWords(NamedTuple):
    number: int  # Of the block.
    words: list[str]
    turns: list[LoggedTurn]


def missed_words(context: ReviewContext, topic: str) -> Iterator[MissedWords]:
    """For each block of a topic that recall failed to find, the words that would have led to it."""
    missed = defaultdict(list)
    certain = []  # The turns in which it is known which block the agent was after.
    for turn in context.usage.turns_by_topic[topic]:
        if topic in turn.hits.get("read", ()) and topic not in {*turn.hits["message"], *turn.injected}:
            numbers = _blocks_read(context.view, topic, turn)
            missed[numbers[0]].append(turn)
            certain += [turn] if len(numbers) == 1 else []
        elif _was_answered_unaided(turn, topic) and (number := context.view.by_id.get(turn.quoted_block)) is not None:
            missed[number] += [turn] if context.view.live[number].topic == topic else []
    # Most long messages come near a large note in some way, and a topic that recall does find needs no such help.
    near = [miss for miss in context.near_misses.get(topic, ()) if estimate_tokens(miss.turn.text) <= _SHORT_MESSAGE]
    if len(near) > len(context.usage.recalled_in[topic]):
        times_near = Counter(number for number, _ in {(number, turn.text) for number, turn in near})
        for number, turn in near:
            if turn not in missed[number]:
                missed[number].append(turn)
                certain += [turn] if times_near[number] > 1 else []
    for number, turns in missed.items():
        said = [(turn, _telling_words(turn)) for turn in turns]
        words = []
        for word, count in Counter(word for _, own in said for word in own).most_common():
            is_shown = count > 1 or any(word in own and turn in certain and _stands_alone(turn) for turn, own in said)
            if is_shown and _would_lead_to(context, number, word, count):
                words.append(word)
        if words := fit_cues(words)[:_WORDS_PROPOSED]:
            yield MissedWords(number, words, [turn for turn, own in said if not set(words).isdisjoint(own)])


def _was_answered_unaided(turn: LoggedTurn, topic: str) -> bool:
    """Whether recall had nothing for a short message, and yet the reply drew on a topic."""
    return topic in turn.hits.get("reply", ()) and not turn.offered and estimate_tokens(turn.text) <= _SHORT_MESSAGE


def _blocks_read(view: View, topic: str, turn: LoggedTurn) -> list[int]:
    """Of the topic's blocks that the agent read, the one that it answered from, or else all, the best match first."""
    numbers = [
        number
        for number in view.by_topic[topic]
        for read in turn.reads
        if (row := view.live[number]).path == read.path
        and read.first_line <= row.end_line
        and row.start_line <= (read.last_line or row.start_line)
    ] or view.by_topic[topic]
    if view.by_id.get(turn.quoted_block) in numbers:
        return [view.by_id[turn.quoted_block]]
    return view.in_order(numbers, view.scores(view.weigh(query_terms(turn.text)), numbers))


def _telling_words(turn: LoggedTurn) -> list[str]:
    said = said_and_pasted(turn.text)[0]
    words = (word.lower() for word in keywords("", "", said, _WORDS_PER_MESSAGE))
    return [word for word in words if _is_telling(word)]


def _is_telling(word: str) -> bool:
    # Where a Chinese word is not in the list, the sentence was more likely cut in the wrong place.
    if social_kind(word) or (has_chinese(word) and zipf(simplify(word)) == RAREST):
        return False
    return any(zipf_in_prompts(text, term.zipf) < _COMMONEST for text, term in query_terms(word).items() if term.words)


def _stands_alone(turn: LoggedTurn) -> bool:
    """Whether one turn is evidence enough: a short message that is no thanks, and led to one topic."""
    return (
        estimate_tokens(turn.text) <= _SHORT_MESSAGE
        and not has_courtesy(turn.text)
        and len(set(turn.hits.get("read", ()))) <= 1
    )


def _would_lead_to(context: ReviewContext, number: int, word: str, times_missed: int) -> bool:
    is_held = all(context.view.strength(term, number) for term in main_terms(word))
    if is_held or word in context.withheld_text:
        return False
    # A word that is as often said of other things would only misdirect.
    return 2 * times_missed > sum(word in turn.text.lower() for turn in context.usage.turns)
