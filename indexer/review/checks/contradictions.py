"""Pairs of hand-written statements that cannot both hold."""

import re
from collections.abc import Iterator

from indexer.language.contradiction import contradiction
from indexer.review.checks.pairs import Alike
from indexer.review.checks.sayings import Saying, Sayings
from indexer.review.checks.subjects import are_of_one_thing

_LEAST_LIKENESS = 0.7
_LEAST_BETWEEN_DAYS = 0.85  # Two days often tell of two like events.
_FEWEST_WORDS, _WORDS_OF_A_READING = 2, 3
_OF_ITS_DAY = re.compile(
    r"^\W*(?:I )?(?:\w+ed|ran|slept|ate|drank|spent|paid|went|took|got|had|did|read|wrote|sold|bought)\b"
    r"|\b(?:today|tonight|this (?:morning|afternoon|evening)|last night)\b|今[天日早晚]|昨[天晚]|了\s*\d",
    re.IGNORECASE,
)
# A list under such words tells what is not so, or not to be done.
_TURNS_A_LIST_ROUND = re.compile(
    r"\b(?:never|not|don['’]?ts?|avoid|no|bad|wrong|anti|mistakes?|pitfalls?|forbidden|rejected|flags|before|old"
    r"|alternatives?|options?|examples?|if|when)\b|[❌🚫⛔]|不要|禁止|避免|[错錯][误誤]|[范範]例|示例|例如|方案",
    re.IGNORECASE,
)


def contradictions(sayings: Sayings, pairs: list[Alike]) -> Iterator[tuple[Saying, Saying]]:
    """The rules err now and then, and most pairs in a workspace agree. So they judge only the closest."""
    for likeness, _, first, second in pairs:
        least = _LEAST_BETWEEN_DAYS if first.row.date and second.row.date else _LEAST_LIKENESS
        if likeness < least or not (_is_a_claim(sayings, first) and _is_a_claim(sayings, second)):
            continue
        if first.row.date and second.row.date and sayings.prose_words(first.text) <= _WORDS_OF_A_READING:
            continue  # Such as "Weight is 81 kg".
        if contradiction(first.text, second.text) and are_of_one_thing(sayings, first, second):
            yield first, second


def _is_a_claim(sayings: Sayings, saying: Saying) -> bool:
    """Whether a statement stands by itself. Entries do, but have a check of their own."""
    if saying.row.record or saying.text.startswith(("[ ]", "[x]", "[X]", "❌")):
        return False
    if saying.row.date and _OF_ITS_DAY.search(saying.text):
        return False
    above = f"{sayings.view.document(saying.number).subheadings} {saying.lead_in}"
    return sayings.prose_words(saying.text) >= _FEWEST_WORDS and not _TURNS_A_LIST_ROUND.search(above)


def by_age(sayings: Sayings, first: Saying, second: Saying) -> tuple[Saying, Saying, bool]:
    """The newer and the older, and whether that is known. If it is not, the order is the likelier one."""
    one, other = sayings.age(first), sayings.age(second)
    if bool(one.stated) != bool(other.stated):
        dated, undated = (first, second) if one.stated else (second, first)
        stated, committed, _ = sayings.age(dated)
        written = sayings.age(undated).committed
        # Notes that were committed together, as at the start, may have been written in any order.
        if written and _is_later(written, stated) and _is_later(written, committed or stated):
            return undated, dated, True
        return dated, undated, bool(written) and _is_later(stated, written)
    # Within a file, what stands further down is the later.
    older, newer = sorted((first, second), key=lambda said: (sayings.age(said).time, said.row.path, said.line))
    has_times = bool(one.stated or (one.committed and other.committed))
    return newer, older, has_times and _is_later(sayings.age(newer).time, sayings.age(older).time)


def _is_later(time: str, than: str) -> bool:
    length = min(len(time), len(than))  # A bare day says nothing of the hour.
    return time[:length] > than[:length]
