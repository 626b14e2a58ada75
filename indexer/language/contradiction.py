"""The one conflict detector. Two statements conflict if they cannot both hold; sharing words is not enough."""

from itertools import product

from indexer.language.claims import LIKES, SEVERAL, Claim, claims_of
from indexer.language.lexicon import lexicon
from indexer.language.quantities import CLOCK, DATE, NUMBER, PERIOD
from indexer.language.words import NAME, PLAIN

NEGATION, OTHER_ORDER = "one denies the other", "the other way round"
OTHER_VALUE, OTHER_NUMBER = "another value", "another number"

_TIMES = {CLOCK, DATE, PERIOD, "weekday", "daytime"}
_LONGEST_VALUE = 4  # Words.
_ATTRIBUTE_WORDS = {
    "locat": "lives based located moved 住在 位于 定居 搬到",
    "employ": "works joined 工作 上班 任职",
    "name": "called 叫",
    "meat": "vegetarian vegan 吃素 素食",
}


def contradiction(first: str, second: str) -> str:
    """Why two statements conflict. Empty if they do not, as far as the rules can see."""
    for one, other in product(claims_of(first), claims_of(second)):
        if reason := _between(one, other):
            return reason
    return ""


def _between(first: Claim, second: Claim) -> str:
    if first.tense != second.tense or (first.who and second.who and first.who != second.who):
        return ""
    subjects = (first.subject ^ second.subject) - lexicon().general - lexicon().attributes
    if first.who == second.who == "user" and first.verb == second.verb == "links" and subjects:
        return ""  # One of them is about the user's parents, or their car.
    if first.negated != second.negated:
        negative, positive = (first, second) if first.negated else (second, first)
        return NEGATION if _denies(negative, positive) else ""
    if not first.negated and (_rejects(first, second) or _rejects(second, first)):
        return OTHER_VALUE
    if not (first.negated or first.adds or second.adds) and _is_reversed(first, second):
        return OTHER_ORDER
    if first.adds or second.adds or first.negated:
        return ""
    if reason := _other_value(first, second):
        return reason
    if _other_attribute(first, second) or _other_kind(first, second):
        return OTHER_VALUE
    return OTHER_VALUE if _exceeds(first, second) or _exceeds(second, first) else ""


def _implied(*claims: Claim) -> set[str]:
    """The words that the claims' values make redundant, as "Jest" does "tests"."""
    return set().union(*(lexicon().implied.get(group, ()) for claim in claims for group in claim.values))


def _denies(negative: Claim, positive: Claim) -> bool:
    """Whether the negative claim denies what the positive one says."""
    if negative.has_exception or positive.has_exception or (negative.verb == LIKES and positive.verb == "uses"):
        return False
    if not negative.keys:
        return False
    slack = _implied(negative, positive) | lexicon().general
    denied = (negative.keys - slack) or negative.keys
    said = (positive.keys - slack) or positive.keys
    wider = lexicon().kinds
    said = {wider[word] if wider.get(word) in denied else word for word in said}
    unmatched, more = _unshared(denied, said), _unshared(said, denied)
    if lexicon().key("main") in negative.frame - positive.frame:  # The main branch.
        return False
    if not unmatched:
        is_another_subject = (more & positive.subject and not denied & positive.subject) or more & positive.names
        return len(more) <= 2 + len(denied) and not is_another_subject
    # The denial says more. That matters only if it narrows what is denied.
    shared, known = len(denied - unmatched), lexicon()
    objects = set(negative.order[-1:]) if more & set(positive.order[-1:]) else set()
    specific = objects | negative.names | (negative.keys - negative.frame)
    if _distinguishing(negative, unmatched, said) or unmatched & specific or more & (positive.names | known.others):
        return False
    most_unmatched = 2 if shared > 2 else 1
    return shared >= 2 and len(unmatched) <= most_unmatched and len(more) < shared


def _rejects(first: Claim, second: Claim) -> bool:
    """Whether the first claim says "X, not Y" and the second says Y."""
    if not first.denied or not first.denied <= second.keys or second.adds:
        return False
    chosen = second.denied or (first.keys - first.narrowing)
    mine, theirs = (claim.frame - first.denied - chosen - _implied(first, second) for claim in (first, second))
    return not (first.keys - first.narrowing) <= second.keys and _same_setting(first, second, mine, theirs, given=1)


def _unshared(mine: set[str], theirs: set[str]) -> set[str]:
    """My words that they lack. Words that start alike are shared, and in Chinese so is a word inside another."""

    def alike(left: str, right: str) -> bool:
        if left.isascii():
            return min(len(left), len(right)) > 4 and (left.startswith(right) or right.startswith(left))
        return min(len(left), len(right)) > 1 and (left[:2] == right[:2] or left in right or right in left)

    return {word for word in mine - theirs if not any(alike(word, other) for other in theirs - mine)}


def _same_setting(first: Claim, second: Claim, mine: set[str], theirs: set[str], given: int = 0) -> bool:
    """Whether two claims speak of the same thing, going by the words around their values.

    The more they share, the more else they may say, so long as none of it makes them about different things.
    `given` is what they share besides: to name two test runners is to speak of the same thing.
    """
    known = lexicon()
    shared = len(mine - _unshared(mine, theirs)) + given
    only_mine, only_theirs = _unshared(mine, theirs) - known.general, _unshared(theirs, mine) - known.general
    more = only_mine | only_theirs
    are_qualified = only_mine & known.qualifiers and only_theirs & known.qualifiers
    if are_qualified or more & (known.others | first.names | second.names) or not shared:
        return False
    narrowed = _distinguishing(first, only_mine, theirs), _distinguishing(second, only_theirs, mine)
    if only_mine & first.subject and only_theirs & second.subject and not given:
        return False
    if only_mine and only_theirs:
        slack = 1 if any(narrowed) else 2
        return not all(narrowed) and shared >= 2 and len(more) <= shared + slack
    return len(more) <= 2 * shared + 1 and len(narrowed[0] | narrowed[1]) <= shared - given


def _distinguishing(claim: Claim, unshared: set[str], others: set[str]) -> set[str]:
    """Those of the unshared words that make a claim about something else.

    In a subject, what comes before the shared word does so ("access token"), and what follows seldom does.
    """
    head = next((place for place, key in enumerate(claim.order) if key in claim.subject & others), None)
    trailing = set() if head is None else set(claim.order[head:]) & claim.subject - lexicon().attributes
    return unshared & claim.narrowing - trailing


def _is_reversed(first: Claim, second: Claim) -> bool:
    """Whether two steps come in opposite orders: "tag before publishing" against "tag after publishing"."""
    steps = []
    for claim in (first, second):
        if len(claim.values.get("order", ())) != 1:
            return False
        (word,) = claim.values["order"]
        place = claim.order.index(word)
        left, right = (set(part) - lexicon().general for part in (claim.order[:place], claim.order[place + 1 :]))
        steps.append((left, right) if word == "before" else (right, left))
    (earlier, later), (other_earlier, other_later) = steps
    return _same_step(earlier, other_later) and _same_step(later, other_earlier) and not earlier & later


def _same_step(mine: set[str], theirs: set[str]) -> bool:
    return bool(mine and theirs) and (mine <= theirs or theirs <= mine)


def _differ(group: str, mine: set[str], theirs: set[str]) -> bool:
    def agree(value: str, other: str) -> bool:
        # Python 3 is no other version than Python 3.12, nor March another date than 3 March.
        return f"{value}.".startswith(f"{other}.") or other.startswith(f"{value}.")

    def unmatched(values: set[str], others: set[str]) -> set[str]:
        return {value for value in values if not any(agree(value, other) for other in others)}

    left, right = unmatched(mine, theirs), unmatched(theirs, mine)
    return bool(left and right) and (left == mine or group not in lexicon().implied)


def _other_value(first: Claim, second: Claim) -> str:
    """OTHER_VALUE or OTHER_NUMBER if two claims on the same thing differ in just one group of values, else ""."""
    differing = [
        group
        for group in first.values.keys() & second.values.keys()
        if _differ(group, first.values[group], second.values[group])
    ]
    if {CLOCK, "weekday"} & set(differing) and "daytime" in differing:
        differing.remove("daytime")
    if set(differing) == {CLOCK, "weekday"} and {first.verb, second.verb} <= {"links"}:
        differing.remove(CLOCK)
    if set(differing) == {DATE, NUMBER}:  # A month and a year.
        differing.remove(NUMBER)
    if len(differing) != 1:
        return ""  # "Opens at 9 on Monday" and "opens at 10 on Saturday" are two facts.
    group, known = differing[0], lexicon()
    is_choice = group in known.implied or group == NAME
    verbs = {first.verb, second.verb}
    if is_choice and (SEVERAL in verbs or (LIKES in verbs and group not in ("length", "theme", "indentation", "tone"))):
        return ""
    if group in _TIMES and (first.happened and second.happened):
        return ""
    implied = _implied(first, second)
    mine, theirs = (_setting(claim, group, other) - implied for claim, other in ((first, second), (second, first)))
    if group == NAME and not _names_conflict(first, second, mine, theirs):
        return ""
    says_what = group.startswith("version") or (
        is_choice and group not in (*_TIMES, "colour", "order", "country", NAME)
    )
    shares_more = says_what or first.frame & second.frame & implied or (first.who and second.who and not mine | theirs)
    if not _same_setting(first, second, mine, theirs, given=1 if shares_more else 0):
        return ""
    return OTHER_VALUE if is_choice else OTHER_NUMBER


def _names_conflict(first: Claim, second: Claim, mine: set[str], theirs: set[str]) -> bool:
    """Whether two claims, with these settings, give different names where only one can hold."""
    known = lexicon()
    if _may_be_the_same(first.values[NAME], second.values[NAME]) or first.values[NAME] & second.values[NAME]:
        return False
    if not (mine & theirs and _names_one(first) and _names_one(second)):
        return False
    if _unshared(mine, theirs) - known.general and _unshared(theirs, mine) - known.general:
        return False
    # Their name is not their manager's name.
    my_attributes, their_attributes = first.subject & known.attributes, second.subject & known.attributes
    return my_attributes == their_attributes or my_attributes.isdisjoint(their_attributes)


def _may_be_the_same(mine: set[str], theirs: set[str]) -> bool:
    """Whether two names may be one: Rob is Robert, and a name in another script may be the same name."""
    if "".join(mine).isascii() != "".join(theirs).isascii():
        return True
    return any(left in right or right in left for left in mine - theirs for right in theirs - mine)


def _names_one(claim: Claim) -> bool:
    """Whether a name is the only one that it can have: a host, but not someone whom it works with."""
    return claim.verb in ("uses", "prefers", "links") or bool(claim.frame & lexicon().attributes)


def _setting(claim: Claim, group: str, other: Claim) -> set[str]:
    """The frame, with the values that help to say what it is about. A time or amount that only one gives is detail."""
    setting = set(claim.frame)
    for name, values in claim.values.items():
        if name == group or (name, group) == ("distribution", "system"):
            continue
        if name in lexicon().implied or name == NAME:
            only_if_shared = name in ("daytime", "timezone", "order", "system")
            setting |= values & other.keys if only_if_shared else values
    return setting


def _other_attribute(first: Claim, second: Claim) -> bool:
    """Whether one attribute has two values: "the default branch is main" against "the default branch is trunk"."""
    known = lexicon()
    if not (first.complement and second.complement and first.subject & second.subject & known.attributes):
        return False
    if (first.subject ^ second.subject) - (known.general - known.attributes) - {"job", known.key("primary")}:
        return False
    mine, theirs = ({word.key for word in words} for words in (first.complement, second.complement))
    if max(len(mine), len(theirs)) > _LONGEST_VALUE or mine <= theirs or theirs <= mine:
        return False
    if _may_be_the_same(mine, theirs):
        return False
    kinds = [{word.group or word.role for word in words} for words in (first.complement, second.complement)]
    if ("country" in kinds[0]) != ("country" in kinds[1]):
        return False
    if "role" in first.subject:
        return first.complement[-1].key != second.complement[-1].key or kinds[0] == kinds[1]
    accounted_for = first.subject | second.subject | {first.complement[0].key, second.complement[0].key}
    if (first.narrowing ^ second.narrowing) - accounted_for:
        return False
    return bool(kinds[0] & kinds[1]) or (kinds[0] | kinds[1] <= {NAME, PLAIN} and not "".join(mine).isascii())


def _other_kind(first: Claim, second: Claim) -> bool:
    """Whether one subject is of two kinds that end in the same word: "sentence case" and "title case"."""
    general = lexicon().general
    if not (first.complement and second.complement and first.subject):
        return False
    if first.subject - general != second.subject - general:
        return False
    mine = [word.key for word in first.complement if word.key not in general]
    theirs = [word.key for word in second.complement if word.key not in general]
    if len(mine) != 2 or len(theirs) != 2 or first.values.keys() != second.values.keys():
        return False
    return mine[1] == theirs[1] and mine[0] != theirs[0] and not first.values.keys() - {NAME}


def _exceeds(first: Claim, second: Claim) -> bool:
    """Whether the second claim goes beyond an "only" in the first: "supports only X" against "supports X and Y"."""
    if not first.is_all or not first.subject or first.subject != second.subject or first.verb != second.verb:
        return False
    beyond = any(
        values and second.values[group] - values for group, values in first.values.items() if group in second.values
    )
    if beyond and first.frame == second.frame:
        return True
    if first.verb != SEVERAL or not _unshared(first.keys, second.keys):
        return False
    more = _unshared(second.keys, first.keys) - lexicon().general
    return bool(more) and not more & second.narrowing


def rival_words(statement: str) -> list[str]:
    """Words that a contradiction of this statement may have in place of its own."""
    known, claims = lexicon(), claims_of(statement)
    keys = set().union(*(claim.keys | claim.denied for claim in claims))
    keys |= {word for word, wider in known.kinds.items() if wider in keys} | {known.kinds.get(key, key) for key in keys}
    groups = {member.group for member in known.members.values() if member.name in keys}
    rivals = [spelling for spelling, member in known.members.items() if member.group in groups]
    said_otherwise = [_ATTRIBUTE_WORDS[key] for key in keys & _ATTRIBUTE_WORDS.keys()]
    return [*rivals, *keys, *(spelling for spelling, key in known.synonyms.items() if key in keys), *said_otherwise]
