"""Corrections that the user has had to make more than once, from the turn log."""

import re
from typing import NamedTuple

from indexer.language.contradiction import contradiction
from indexer.notes.statements import statements
from indexer.review.checks.sayings import Sayings
from indexer.review.turn_log import NEW_CONVERSATION_AFTER, LoggedTurn, days_between
from indexer.text.focus import said_and_pasted
from indexer.text.secrets import MASK
from indexer.text.size import width

_WIDEST = 200
_MOST_READ = 500
_LEAST_LIKENESS = 0.66  # The share of the shorter one's words that the other has.
_FEWEST_TERMS = 2
_TURNS_APART = 3  # Closer than this in one conversation, the user is still putting one thing right.
_PROTEST = (
    r"(?:as |like )?I(?:['’]ve| have| already)? (?:told you|said|keep (?:telling you|saying))"
    r"(?: (?:before|already|that|to))*|how many times\b[^,:]*|for the \w+ time"
    r"|[错錯]了|又[错錯来來]了|再[说說][一1][次遍]|(?:我|都|跟你|不是)*[说說講讲][过過了]+(?:了|[很好]多次了?|[吗嗎])?|[记記]住"
)
_OPENER = r"no|nope|wrong|again|actually|remember|please|不[对對]|不是(?=[，。！,])"
_OPENING = re.compile(rf"^(?:(?:{_OPENER}|{_PROTEST})(?![a-z])[\s,:!.，：！。？—–-]*)+", re.IGNORECASE)
_CLOSING = re.compile(rf"[,，—–-]\s*(?:{_PROTEST})\W*$", re.IGNORECASE)
_CORRECTS = re.compile(
    rf"^(?:no|nope|wrong|again|actually)\s*[,:!.—–-]|{_PROTEST}|, not \w"
    r"|\b(?!(?:is|are|was|were|do|does|did|will|can|should|or)\b)\w+ not \w+\W*$"
    r"|^(?:please )?(?:stop \w+ing|never|always|don['’]t|do not) "
    r"|^(?:不[对對要]|[别別])|不要再?用|[别別]再|[^\W是]，?而?不是|一律",
    re.IGNORECASE,
)
# The next sentence then says what is right.
_REPROACH = re.compile(r"^you\b.*\bagain\W*$|怎[么麼]又", re.IGNORECASE)
# Of this one task, and so no rule.
_OF_THE_MOMENT = re.compile(
    r"\b(?:that|this|these|those|other|yet|still|again|now)\b|[还還]是|[这這那][个個里裡次]|先[别別不]|[暂暫][时時]",
    re.IGNORECASE,
)


class Correction(NamedTuple):
    said: str
    rule: str  # Without the protest that it opens with.
    turn: LoggedTurn
    place: int  # Of the turn.


def repeated_corrections(sayings: Sayings, turns: list[LoggedTurn]) -> list[list[Correction]]:
    """Each correction that was made on several occasions, with all of them, the most frequent first."""
    groups: list[list[Correction]] = []
    for correction in _corrections(sayings, turns)[-_MOST_READ:]:
        group = next((group for group in groups if _say_the_same(sayings, group[-1].rule, correction.rule)), None)
        if group is None:
            groups.append([correction])
        elif _is_another_occasion(group[-1], correction):
            group.append(correction)
    return sorted((group for group in groups if len(group) > 1), key=lambda group: -len(group))


def _corrections(sayings: Sayings, turns: list[LoggedTurn]) -> list[Correction]:
    found, seen = [], set()
    for place, turn in enumerate(turns):
        if width(turn.text) > 2 * _WIDEST and turn.text in seen:
            continue  # A stored prompt that is sent again.
        seen.add(turn.text)
        protested = False
        for statement in statements(said_and_pasted(turn.text)[0]):
            said, rule = statement.text, _CLOSING.sub("", _OPENING.sub("", statement.text))
            is_correction = protested or bool(_CORRECTS.search(said))
            protested = (is_correction and not rule) or bool(_REPROACH.search(said))  # As in "No. Use pnpm."
            is_a_rule = width(said) <= _WIDEST and MASK not in said and not said.endswith(("?", "？", ":", "："))
            if (
                is_correction
                and is_a_rule
                and not _OF_THE_MOMENT.search(rule)
                and len(sayings.terms(rule)) >= _FEWEST_TERMS
            ):
                found.append(Correction(said, rule[0].upper() + rule[1:], turn, place))
    return found


def _likeness(sayings: Sayings, first: str, second: str) -> float:
    one, other = sayings.terms(first), sayings.terms(second)
    shared = [weight for term, weight in one.items() if term in other]
    return sum(shared) / min(sum(one.values()), sum(other.values())) if len(shared) >= _FEWEST_TERMS else 0


def _say_the_same(sayings: Sayings, first: str, second: str) -> bool:
    if _likeness(sayings, first, second) < _LEAST_LIKENESS:
        return False
    # People leave out the comma of "X, not Y", and the rules would then take it for a denial of X.
    return not contradiction(*(re.sub(r"(?<=\w)(?=不是| not \w+\W*$)", ",", text) for text in (first, second)))


def is_among(sayings: Sayings, rule: str, others: list[str]) -> bool:
    return any(_say_the_same(sayings, rule, other) for other in others)


def _is_another_occasion(earlier: Correction, later: Correction) -> bool:
    return (
        earlier.turn.session != later.turn.session
        or later.place - earlier.place >= _TURNS_APART
        or days_between(earlier.turn.time, later.turn.time) > NEW_CONVERSATION_AFTER
    )
