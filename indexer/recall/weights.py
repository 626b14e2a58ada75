"""Every number that decides what a turn recalls. `indexer.search.weights` has how a text is matched against blocks."""

from dataclasses import dataclass

# The three weights of cues are steeper than their fit, which wastes more. docs/benchmarks.md has both.
# A block's signals, in log-odds against the other blocks. `benchmarks/fit.py` fits these.
FITTED_SIGNALS = {
    "message": 1.25,
    "coverage": 0.78,
    "heading": 4.03,
    "cues": 1.0,
    "phrase": 1.19,
    "new words": 0.36,
    "singled out": 2.74,
    "carried block": 0.89,
    "carried topic": 3.79,
}
# These are set by judgement, as no labelled set has enough of their cases.
CHOSEN_SIGNALS = {
    "meaning": 3.5,
    "share": 0.3,
    "current topic": 0.6,
    "low priority": -0.6,
}
# The signs that a turn needs any note at all, in log-odds. `benchmarks/fit.py` fits these.
NEED = {
    "base": -5.8,
    "matched words": 1.51,
    "unknown words": -0.67,
    "new matched words": 1.56,
    "heading": 4.82,
    "cues": 1.4,
    "cues at hand": -2.2,
    "follow-up": 2.92,
    "pointed question": 1.25,
    "footing": 0.88,
    "opening": 1.39,
    "response to a reply from notes": 5.09,
}


@dataclass
class Bars:
    """What it takes to be added. A block's chance is the turn's need times the block's share of the odds."""

    need: float  # Under this, nothing is added.
    leftover: float  # The chance that it takes to add anything when the model has all likelier blocks already.
    whole: float  # The chance from which a passage is shown whole,
    excerpt: float  # from which its best lines are,
    pointer: float  # and from which it is named.
    most: int  # Passages, and as many pointers, in a turn that surely needs a note. A less sure one gets fewer.


# By the `recall` setting.
BARS = {
    "quiet": Bars(need=0.5, leftover=0.15, whole=0.6, excerpt=0.08, pointer=0.03, most=3),
    "balanced": Bars(need=0.22, leftover=0.08, whole=0.5, excerpt=0.008, pointer=0.004, most=6),
    "eager": Bars(need=0.08, leftover=0.01, whole=0.1, excerpt=0.004, pointer=0.001, most=10),
}


@dataclass
class Weights:
    # What is carried from turn to turn.
    decay: float = 0.5
    slow_decay: float = 0.85  # Of earlier subjects, which only a message that asks for one brings back.
    reply_carries: float = 2.5  # Against a message's 1.
    sure_at: float = 8.0  # The evidence at which a text carries half its weight.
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
    firm_at: float = 2.0  # The relevance from which a message singles a topic out in full.
    second_subject: float = 3.0  # The relevance of the words that the best blocks leave over.

    fewer_with_cues: float = 0.33  # With cues the right block ranks higher, so this share of a turn's places is spared.
    same_section: float = 0.5  # A block's chance, for each better one under its heading: one often does for both.
    whole_message: float = 0.95  # Where the best block holds this much of a firmly answered message,
    most_of_message: float = 0.7  # one that holds less than this
    beside_an_answer: float = 0.05  # keeps only this much of its chance.
    update_coverage: float = 0.4  # A later block under the best one's heading that holds this much of what that does
    possible_update: float = 0.5  # has at least this much of its chance.

    # Rules that go before the fitted need.
    plain_coverage: float = 0.6  # A block that holds this much of a message, and is relevant, answers it plainly.
    plain_order_relevance: float = 3.0  # An order to the agent is seldom a look-up, so it takes this much.
    plain_need: float = 0.9
    firm_answer: float = 3.0  # The relevance from which a plain answer shuts the last subject out.
    names_a_heading: float = 0.2  # Of a heading's words. A message with these is left to the fitted need.
    remark_match: float = 1.0  # The evidence that a message must match if it neither asks nor answers.
    own_subject: float = 1.5  # Unmatched evidence from which a message has a subject of its own,
    stray_match_offset: float = 2.0  # and so much more for each unit that it matches,
    telling_zipf: float = 4.5  # unless it matches a word this rare.
    in_hand: float = 0.2  # Of the strongest carried topic. A weaker one needs a word of the message.
    beside_a_muted_note: float = 0.2  # The share that another block must have where a muted one leads.
    despite_courtesy: float = 3.0  # The relevance at which "thanks, …" is more than small talk.

    # Hits.
    clear_match: float = 0.7  # Of the best block's match.
    hit_chance: float = 0.25  # Summed over a topic's blocks.
    reply_hit_share: float = 0.5
    hit_relevance: float = 0.5

    # Pasted logs and code.
    pasted: float = 0.3
    pasted_terms: int = 8


WEIGHTS = Weights()
