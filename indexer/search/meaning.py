"""Nearness in meaning as a signal beside the words' own. The vectors behind it are optional, and live elsewhere."""

import re
from collections.abc import Callable
from typing import NamedTuple

from indexer.notes.model import CONTENT_KINDS
from indexer.search.view import View
from indexer.search.weights import MEANING
from indexer.text.terms import HAN, KANA

_CJK = re.compile(f"[{HAN}{KANA}\uac00-\ud7a3]")
_CONSIDERED = 50


class Near(NamedTuple):
    key: str  # A block's, as in the catalog.
    cosine: float
    crosses: bool  # It is in another script than the text, so no word could have matched.


class Nearness(NamedTuple):
    blocks: list[Near]  # Nearest first.
    usual: float  # The mean cosine of all blocks.


Ask = Callable[[str], Nearness | None]


class Meaning(NamedTuple):
    signals: dict[int, float]  # By document number. 1 is as much as the best match of words.
    sure: frozenset[int] = frozenset()  # Near enough to be recalled with no word in common.
    across: frozenset[int] = frozenset()  # Those of them that are in another script.


NO_MEANING = Meaning({})


def is_cjk(text: str) -> bool:
    return 6 * len(_CJK.findall(text)) > len(text)


def meaning_of(view: View, ask: Ask | None, text: str) -> Meaning:
    """How near in meaning each block is to a text.

    Only the view's blocks take part, so an outdated or private vector, or another branch's, counts for nothing.
    """
    nearness = ask(text) if ask and text.strip() else None
    if nearness is None:
        return NO_MEANING
    found = [
        (number, near)
        for near in nearness.blocks
        for number in view.by_key.get(near.key, ())
        if view.live[number].kind in CONTENT_KINDS
    ][:_CONSIDERED]
    if not found:
        return NO_MEANING
    best = found[0][1].cosine
    floor = min(max(nearness.usual, best - MEANING.spread), best - MEANING.spread / 2)
    trust = min(1, max(0, (best - MEANING.unrelated) / (MEANING.related - MEANING.unrelated)))
    signals, sure = {}, set()
    for number, near in found:
        if near.cosine > floor and trust:
            weight = MEANING.across_scripts if near.crosses else MEANING.within_a_script
            signals[number] = weight * trust * (near.cosine - floor) / (best - floor)
        if near.cosine >= max(MEANING.sure_across if near.crosses else MEANING.sure_within, best - MEANING.spread / 2):
            sure.add(number)
    sure &= signals.keys()
    across = frozenset(number for number, near in found if near.crosses and number in sure)
    return Meaning(signals, frozenset(sure), across)
