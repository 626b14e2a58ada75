"""What postings do not say of a block: the words of its heading, and which words stand side by side."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from indexer.search.view import View
from indexer.text import function_words
from indexer.text.terms import HAN, count_terms, split_scripts, word_terms

_HAN = re.compile(f"[{HAN}]")
_BLOCKS_CACHED = 2000


class Wording(NamedTuple):
    section: str  # Equal for blocks under the same headings.
    heading: frozenset[str]
    text: str
    has_chinese: bool


_cached: WeakKeyDictionary[View, dict[int, Wording]] = WeakKeyDictionary()


def wording_of(view: View, number: int) -> Wording:
    known = _cached.setdefault(view, {})
    if number not in known:
        if len(known) >= _BLOCKS_CACHED:
            known.clear()
        document = view.document(number)
        text = f"{document.heading}\n{document.body}"
        heading = frozenset(count_terms(document.heading)[0])
        section = f"{view.live[number].topic}\n{document.subheadings}"
        known[number] = Wording(section, heading, text, has_chinese(text))
    return known[number]


def has_chinese(text: str) -> bool:
    return bool(_HAN.search(text))


@lru_cache(maxsize=256)
def phrases_of(text: str) -> frozenset[tuple[str, str]]:
    """Each two terms that follow one another. Chinese needs none of this, as its terms are pairs already."""
    return frozenset(pairwise(_terms_in_order(text)))


def _terms_in_order(text: str) -> list[str]:
    words = (word for word in split_scripts(text)[0] if word.lower() not in function_words.ENGLISH)
    return [terms[0] for terms in map(word_terms, words) if terms]
