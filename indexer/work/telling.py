"""How much a word of a command, a path or an error says, when a lesson has it too."""

import re

from indexer.recall.working_words import zipf_in_prompts
from indexer.search.query import word_zipf
from indexer.text import function_words
from indexer.text.frequency import RAREST
from indexer.work.lessons import whole_term

_EVERYDAY_ZIPF = 6.0
_COMPOUND = re.compile(r"[^\W_][-_./:][^\W_]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z]\d{2}")


def is_name(word: str) -> bool:
    """Whether a word is spelled as only a name in code is, like `clear_cache`, `TypeError` or `E0502`."""
    return bool(_COMPOUND.search(word))


def worth(word: str) -> float:
    """From 0 for an everyday word to 3.5 for one that no dictionary has."""
    folded = word.lower()
    if folded in function_words.ENGLISH:
        return 0
    return max(0, _EVERYDAY_ZIPF - zipf_in_prompts(whole_term(word), RAREST if is_name(word) else word_zipf(folded)))
