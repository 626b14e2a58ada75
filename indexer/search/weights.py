"""The weights by which a text is matched against blocks. `indexer.recall.weights` has those of the conversation."""

from dataclasses import dataclass


@dataclass
class MatchingWeights:
    saturation: float = 0.9  # BM25's k1.
    body_length_effect: float = 0.5  # BM25's b.
    heading_length_effect: float = 0.5
    heading: float = 4.0  # One use in a heading, against one in the body.
    cue: float = 3.0  # One use in a cue, against one in the body.
    cues_length_effect: float = 0.3
    everyday_blocks: float = 300  # Blocks of ordinary language that are imagined beside the workspace's own.
    alias: float = 0.9  # Of a hand-written index line's match, for the topic that it points to.

    # Terms that stand in for a word that no note has as it was typed. The word itself would count 1.
    other_form: float = 0.85
    slip: float = 0.75

    # Dates. A period counts like a word of this Zipf frequency.
    dated: float = 2.0  # Being of that period, against one use of a word in the body.
    day_zipf: float = 3.0
    week_zipf: float = 4.0
    longer_zipf: float = 5.0
    words_of_a_day: float = 0.3  # "17" and "April", beside the day itself.

    # A later block goes ahead of an earlier one if it has this much of the other's score and of its matched words.
    update_score: float = 0.4
    update_coverage: float = 0.85

    # Terms of Chinese and other unspaced text. A pair of characters inside a word counts 1.
    pair_across_words: float = 0.4
    pair_with_function_word: float = 0.15
    character_as_word: float = 0.4
    character_in_word: float = 0.2
    commonest_character: float = 4.5  # Zipf frequency above which a character inside a word is skipped.
    regional_variant: float = 0.7


MATCHING = MatchingWeights()


@dataclass
class MeaningWeights:
    """How nearness of vectors counts, where it is switched on. The cosines suit the default model."""

    within_a_script: float = 0.6  # The nearest block's signal, where the best match of words has 1.
    across_scripts: float = 2.5  # Where words cannot match, it has to outweigh the ones that match by chance.
    unrelated: float = 0.2  # With the nearest block under this cosine, nothing counts.
    related: float = 0.4  # From this, all does.
    spread: float = 0.4  # A block this much further off than the nearest gets nothing.
    sure_across: float = 0.3  # Near enough to break the silence.
    sure_within: float = 0.62


MEANING = MeaningWeights()
