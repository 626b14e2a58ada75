"""Adds to a turn what the user has said in passing, and no review has yet confirmed."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from indexer.call import Call
from indexer.config.decisions import decided
from indexer.conversation.remarks import telling_words
from indexer.errors import MemidxError
from indexer.notes.model import short_hash
from indexer.notes.profile import is_about_health
from indexer.recall.turn import TurnPlan
from indexer.text import frames
from indexer.text.size import estimate_tokens

_MOST = 2  # Besides those on health, which only the budget limits.
_TELLING = 1.5  # What the words that a finding shares with a message must be worth: one that is not everyday.
_SHARE = 0.25  # Of all that its words are worth.

_words_of = lru_cache(maxsize=256)(telling_words)


def add_unconfirmed(call: Call, plan: TurnPlan, budget: int) -> None:
    """Put the waiting findings that a planned turn needs into its text, as far as there is room."""
    if plan.ranking is None or plan.automated or call.layout.settings.remember == "off":
        return
    if plan.delivery.is_personal or not plan.delivery.is_for_owner:
        return
    if not os.path.exists(call.state_folder / "entries.db"):  # Then the code for entries is not loaded either.
        return
    packed = plan.packed
    recalled, lines = packed.text, list[str]()
    with suppress(OSError, MemidxError):  # The notes are worth more than these.
        for key, content in _needed(call, plan):
            if not is_about_health(content) and sum(not is_about_health(line) for line in lines) == _MOST:
                continue
            text = frames.joined(recalled, frames.frame([frames.unconfirmed([*lines, content])]))
            if estimate_tokens(text) <= budget and plan.delivery.fits(text):
                lines.append(content)
                packed.text, plan.silence = text, ""
                packed.keys.append(short_hash(key))


def _needed(call: Call, plan: TurnPlan) -> Iterator[tuple[str, str]]:
    """The key and text of each finding that the model lacks and may need, the likeliest first."""
    from indexer.entries.reader import reader_of, uses_of

    waiting = uses_of(call).waiting()
    if not waiting:
        return
    said = telling_words(plan.message.said)
    fit = {
        key: _fit(json.loads(one.finding)[0], said)
        for key, one in waiting.items()
        if short_hash(key) not in plan.delivery.known
    }
    likeliest = sorted(filter(fit.__getitem__, fit), key=lambda key: -fit[key])
    if not likeliest:
        return
    from indexer.learn import remembering

    dismissed = decided(call.layout.settings.review).dismissed
    still_waiting = dict(remembering.waiting(reader_of(call), likeliest))
    for key in likeliest:
        if key in still_waiting and remembering.id_in_review(key) not in dismissed:
            yield key, still_waiting[key].content


def _fit(content: str, said: dict[str, float]) -> float:
    """How well a finding fits a message, or 0. One on health always does, as no question would share a word with it."""
    words = _words_of(content)
    shared = sum(worth for word, worth in words.items() if word in said)
    if shared >= max(_TELLING, _SHARE * sum(words.values())):
        return shared
    return _TELLING if is_about_health(content) else 0
