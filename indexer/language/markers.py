"""The types in which `english` and `chinese` list their markers: the wordings that show what is worth remembering."""

import re
from collections.abc import Callable
from typing import NamedTuple

FACT, PREFERENCE, PROCEDURE = "fact", "preference", "procedure"


class Marker(NamedTuple):
    """One way of saying something lasting. Its pattern sees Simplified characters, and a product as PRODUCT."""

    pattern: re.Pattern[str]
    type: str
    tags: str
    wording: str  # With {0} for the clause, in the third person, and {1} on for the pattern's groups.
    explicit: bool  # False where the person only gives it away in passing.


class Markers(NamedTuple):
    """All that extraction knows of one language."""

    remember: re.Pattern[str]  # Group `what` is to be kept.
    stress: re.Pattern[str]  # The wordings of `remember` by which people also only stress a point.
    reminder: re.Pattern[str]  # Of something to do, or of this one task.
    correction: re.Pattern[str]
    from_now_on: re.Pattern[str]
    padding: re.Pattern[str]  # At either end of a clause.
    clause_end: re.Pattern[str]
    question: re.Pattern[str]
    passing: re.Pattern[str]  # About this task or this moment.
    choice: re.Pattern[str]  # Comes right before a product that is picked for one task.
    relative_time: re.Pattern[str]
    of_sentences: list[Marker]  # Tried on a whole sentence, even a question.
    of_clauses: list[Marker]
    with_subject: Callable[[str, str], str]  # A clause, given the one before it.
    third_person: Callable[[str, str], str]  # A clause, given the message's Chinese script if that can be told.


PRODUCT, PRODUCT_GOES_ON = "\ue000", "\ue001"  # Replace a known product's characters, so that positions stay the same.


def pattern(source: str) -> re.Pattern[str]:
    """A pattern that ignores case, and in which the word PRODUCT matches any known product."""
    return re.compile(source.replace("PRODUCT", f"{PRODUCT}(?>{PRODUCT_GOES_ON}*)"), re.IGNORECASE)


def marker(source: str, kind: str, tags: str, wording: str = "{0}", explicit: bool = True) -> Marker:
    return Marker(pattern(source), kind, tags, wording, explicit)
