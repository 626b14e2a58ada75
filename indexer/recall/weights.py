"""Every number that decides what a turn recalls. `indexer.search.weights` has how a text is matched against blocks."""

from dataclasses import dataclass


@dataclass
class Weights:
    # The signals. "message" is a block's match over the best block's, and has weight 1.
    carried_block: float = 0.8  # Earlier messages and replies matched this block.
    carried_topic: float = 1.0  # They matched the best block of its topic.
    share: float = 0.2  # Its topic's mean share of the three windows.
    current_topic: float = 0.2  # Multiplies the message signal, so it lifts only blocks that match.
    low_priority: float = 0.15  # Taken off the message signal of a demoted or hidden topic.
    coverage: float = 0.4  # The part of the message that the block accounts for.
    singled_out: float = 1.5  # The message matches its topic and no other.

    firm_at: float = 2.0  # The relevance from which a message singles a topic out in full.

    # What is carried from turn to turn.
    decay: float = 0.5
    message_carries: float = 1.0
    reply_carries: float = 2.5
    sure_at: float = 8.0  # The relevance at which a text carries half its weight.
    faded: float = 0.05  # Under this, what is carried counts for less and less.

    # How far the conversation is listened to.
    stands_alone_at: float = 8.0  # The relevance at which the message halves it.
    when_referring: float = 1.3  # For a message with "it", "that" or "那".
    first_cohesion: float = 0.8  # Cohesion is how often this session's clear messages have kept to the subject.
    cohesion_rate: float = 0.25
    least_cohesion: float = 0.15

    # Relevance: the evidence that a text is about a block and does not share its words by chance. 0 is the bar.
    everyday_zipf: float = 6.5  # A word this common is no evidence.
    rarest_zipf: float = 3.0
    strongest_match: float = 1.5
    unmatched_cost: float = 0.3
    unmatched_cost_per_decade: float = 0.15  # A decade is ten times as many blocks, with as many chances to match.
    unmatched_power: float = 0.7  # People wrap a question in many words, so each further one costs less.
    cost_per_decade: float = 0.3
    base_cost: float = 0.3
    entry_credit: float = 0.5  # An entry was stored on purpose, has few words to match, and costs few tokens.

    # Silence and the length of the list.
    foreign_subject: float = 3.0  # Unmatched evidence from which a message has left the conversation.
    foreign_match_offset: float = 3.0
    despite_courtesy: float = 3.0  # The relevance at which "thanks, …" is more than small talk.
    floor: float = 0.3  # Of the best score. Blocks under it are left out.

    # Hits.
    clear_match: float = 0.7  # Of the best block's match.
    hit_relevance: float = 0.5
    hit_lead: float = 0.13  # Over the best block of any other topic.
    decisive_coverage: float = 0.6  # With this, singling a topic out makes a hit whatever the conversation says.
    second_hit_relevance: float = 3.0

    # Pasted logs and code.
    pasted: float = 0.3
    pasted_terms: int = 8


WEIGHTS = Weights()
