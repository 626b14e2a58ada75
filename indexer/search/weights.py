"""How a text is matched against blocks. `indexer.recall.weights` has how the conversation is added."""

from dataclasses import dataclass


@dataclass
class Matching:
    saturation: float = 0.9  # BM25's k1.
    body_length_effect: float = 0.5  # BM25's b.
    heading_length_effect: float = 0.5
    heading: float = 4.0  # One use in a heading, against one in the body.
    everyday_blocks: float = 300  # Blocks of ordinary language that are imagined beside the workspace's own.
    alias: float = 0.9  # Of a hand-written index line's match, for the topic that it points to.

    # Terms of Chinese and other unspaced text. A pair of characters inside a word counts 1.
    pair_across_words: float = 0.4
    pair_with_function_word: float = 0.15
    character_as_word: float = 0.4
    character_in_word: float = 0.2
    commonest_character: float = 4.5  # Zipf frequency above which a character inside a word is skipped.
    regional_variant: float = 0.7


MATCHING = Matching()
