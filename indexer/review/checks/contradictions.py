"""Pairs of hand-written statements that cannot both hold."""

import re
from collections.abc import Iterator

from indexer.language.contradiction import contradiction
from indexer.language.lexicon import lexicon
from indexer.notes.headings import is_shape
from indexer.review.checks.pairs import Alike
from indexer.review.checks.sayings import Saying, Sayings

_LEAST_LIKENESS = 0.7
_LEAST_BETWEEN_DAYS = 0.85  # Two days often tell of two like events.
_FEWEST_WORDS = 2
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
        if contradiction(first.text, second.text) and not _are_of_two_things(sayings, first, second):
            yield first, second


def _is_a_claim(sayings: Sayings, saying: Saying) -> bool:
    """Whether a statement stands by itself. Entries do, but have a check of their own."""
    if saying.row.record or saying.text.startswith(("[ ]", "[x]", "[X]", "❌")):
        return False
    above = f"{sayings.view.document(saying.number).subheadings} {saying.lead_in}"
    return sayings.prose_words(saying.text) >= _FEWEST_WORDS and not _TURNS_A_LIST_ROUND.search(above)


def _are_of_two_things(sayings: Sayings, first: Saying, second: Saying) -> bool:
    """Whether their headings make the difference, as those of "Staging" and "Production" do for "The port is 80"."""
    one, other = (set(sayings.terms(" ".join(_headings(sayings, saying)))) for saying in (first, second))
    if not (one - other and other - one):
        return False
    if (first.row.path, first.row.topic) == (second.row.path, second.row.topic):
        return True  # Two parts of one topic.
    are_siblings = len(one & other) >= max(len(one - other), len(other - one))
    qualifiers = lexicon().qualifiers
    return are_siblings or bool((one - other) & qualifiers and (other - one) & qualifiers)


def _headings(sayings: Sayings, saying: Saying) -> list[str]:
    topic = "" if saying.row.topic[:1].isdigit() and saying.row.date else saying.row.topic
    headings = (topic, sayings.view.document(saying.number).subheadings, saying.lead_in)
    return [heading for heading in headings if heading and not is_shape(heading)]
