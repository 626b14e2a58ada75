"""The one conflict detector. Two statements conflict if they cannot both hold; sharing words is not enough."""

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
    pairs = ((a, b) for a in claims_of(first) for b in claims_of(second))
    return next(filter(None, (_between(a, b) for a, b in pairs)), "")


def _between(a: Claim, b: Claim) -> str:
    if a.tense != b.tense or (a.who and b.who and a.who != b.who):
        return ""
    subjects = (a.subject ^ b.subject) - lexicon().general - lexicon().attributes
    if a.who == b.who == "user" and a.verb == b.verb == "links" and subjects:
        return ""  # One of them is about the user's parents, or their car.
    if a.negated != b.negated:
        return NEGATION * (_denies(a, b) if a.negated else _denies(b, a))
    if not a.negated and (_rejects(a, b) or _rejects(b, a)):
        return OTHER_VALUE
    if not (a.negated or a.adds or b.adds) and _is_reversed(a, b):
        return OTHER_ORDER
    if a.adds or b.adds or a.negated:
        return ""
    return _other_value(a, b) or OTHER_VALUE * (
        _other_attribute(a, b) or _other_kind(a, b) or _exceeds(a, b) or _exceeds(b, a)
    )


def _implied(*claims: Claim) -> set[str]:
    return set().union(*(lexicon().implied.get(group, ()) for claim in claims for group in claim.values))


def _denies(negative: Claim, positive: Claim) -> bool:
    if negative.has_exception or positive.has_exception or (negative.verb == LIKES and positive.verb == "uses"):
        return False
    if not negative.keys:
        return False
    slack = _implied(negative, positive) | lexicon().general
    denied, said = negative.keys - slack or negative.keys, positive.keys - slack or positive.keys
    said = {wider if (wider := lexicon().kinds.get(word)) in denied else word for word in said}
    unmatched, more = _unshared(denied, said), _unshared(said, denied)
    if lexicon().key("main") in negative.frame - positive.frame:  # The main branch.
        return False
    if not unmatched:
        is_another_subject = (more & positive.subject and not denied & positive.subject) or more & positive.names
        return len(more) <= 2 + len(denied) and not is_another_subject
    # The denial says more. That matters only if it narrows what is denied.
    shared, known = len(denied - unmatched), lexicon()
    objects = set(negative.order[-1:]) if more & set(positive.order[-1:]) else set()
    telling = _telling(negative, unmatched, said) | (
        unmatched & (objects | negative.names | (negative.keys - negative.frame))
    )
    if telling or more & (positive.names | known.others):
        return False
    return shared >= 2 and len(unmatched) <= 1 + (shared > 2) and len(more) < shared


def _rejects(a: Claim, b: Claim) -> bool:
    """Whether the one says "X, not Y" and the other says Y."""
    if not a.denied or not a.denied <= b.keys or b.adds:
        return False
    chosen = b.denied or a.keys - a.narrowing
    mine, theirs = (claim.frame - a.denied - chosen - _implied(a, b) for claim in (a, b))
    return not (a.keys - a.narrowing) <= b.keys and _same_setting(a, b, mine, theirs, given=1)


def _unshared(mine: set[str], theirs: set[str]) -> set[str]:
    """Words that start alike are shared, and in Chinese so is a word inside another."""

    def alike(left: str, right: str) -> bool:
        if left.isascii():
            return min(len(left), len(right)) > 4 and (left.startswith(right) or right.startswith(left))
        return min(len(left), len(right)) > 1 and (left[:2] == right[:2] or left in right or right in left)

    return {word for word in mine - theirs if not any(alike(word, other) for other in theirs - mine)}


def _same_setting(a: Claim, b: Claim, mine: set[str], theirs: set[str], given: int = 0) -> bool:
    """The more two claims share, the more else they may say, so long as none of it makes them about different things.

    `given` is what they share besides: to name two test runners is to speak of the same thing.
    """
    known = lexicon()
    shared = len(mine - _unshared(mine, theirs)) + given
    only_mine, only_theirs = _unshared(mine, theirs) - known.general, _unshared(theirs, mine) - known.general
    more = only_mine | only_theirs
    are_qualified = only_mine & known.qualifiers and only_theirs & known.qualifiers
    if are_qualified or more & (known.others | a.names | b.names) or not shared:
        return False
    narrowed = _telling(a, only_mine, theirs), _telling(b, only_theirs, mine)
    if only_mine & a.subject and only_theirs & b.subject and not given:
        return False
    if only_mine and only_theirs:
        return not all(narrowed) and shared >= 2 and len(more) <= shared + 2 - any(narrowed)
    return len(more) <= 2 * shared + 1 and len(narrowed[0] | narrowed[1]) <= shared - given


def _telling(claim: Claim, unshared: set[str], others: set[str]) -> set[str]:
    """In a subject, what comes before the shared word tells things apart ("access token"), and what follows seldom."""
    head = next((place for place, key in enumerate(claim.order) if key in claim.subject & others), None)
    trailing = set() if head is None else set(claim.order[head:]) & claim.subject - lexicon().attributes
    return unshared & claim.narrowing - trailing


def _is_reversed(a: Claim, b: Claim) -> bool:
    """ "Tag before publishing" against "publish before tagging", or "tag after publishing"."""
    steps = []
    for claim in (a, b):
        if len(claim.values.get("order", ())) != 1:
            return False
        (word,) = claim.values["order"]
        place = claim.order.index(word)
        left, right = (set(part) - lexicon().general for part in (claim.order[:place], claim.order[place + 1 :]))
        steps.append((left, right) if word == "before" else (right, left))
    (first, then), (other_first, other_then) = steps
    is_alike = all(x and y and (x <= y or y <= x) for x, y in ((first, other_then), (then, other_first)))
    return is_alike and not first & then


def _differ(group: str, mine: set[str], theirs: set[str]) -> bool:
    def unmatched(values: set[str], others: set[str]) -> set[str]:
        # Python 3 is no other version than Python 3.12, nor March another date than 3 March.
        return {v for v in values if not any(f"{v}.".startswith(f"{o}.") or o.startswith(f"{v}.") for o in others)}

    left, right = unmatched(mine, theirs), unmatched(theirs, mine)
    return bool(left and right) and (left == mine or group not in lexicon().implied)


def _other_value(a: Claim, b: Claim) -> str:
    differing = [
        group for group in a.values.keys() & b.values.keys() if _differ(group, a.values[group], b.values[group])
    ]
    if {CLOCK, "weekday"} & set(differing) and "daytime" in differing:
        differing.remove("daytime")
    if set(differing) == {CLOCK, "weekday"} and {a.verb, b.verb} <= {"links"}:
        differing.remove(CLOCK)
    if set(differing) == {DATE, NUMBER}:  # A month and a year.
        differing.remove(NUMBER)
    if len(differing) != 1:
        return ""  # "Opens at 9 on Monday" and "opens at 10 on Saturday" are two facts.
    group, known = differing[0], lexicon()
    is_choice = group in known.implied or group == NAME
    verbs = {a.verb, b.verb}
    if is_choice and (SEVERAL in verbs or (LIKES in verbs and group not in ("length", "theme", "indentation", "tone"))):
        return ""
    if group in _TIMES and (a.happened and b.happened):
        return ""
    implied = _implied(a, b)
    mine, theirs = (_setting(claim, group, other) - implied for claim, other in ((a, b), (b, a)))
    if group == NAME and _may_be_the_same(a.values[NAME], b.values[NAME]):
        return ""
    if group == NAME and not (
        mine & theirs and _names_one(a) and _names_one(b) and a.values[NAME].isdisjoint(b.values[NAME])
    ):
        return ""
    if group == NAME and _unshared(mine, theirs) - known.general and _unshared(theirs, mine) - known.general:
        return ""
    if group == NAME and (a.subject ^ b.subject) & known.attributes and a.subject & b.subject & known.attributes:
        return ""  # Their name is not their manager's name.
    says_what = group.startswith("version") or (
        is_choice and group not in (*_TIMES, "colour", "order", "country", NAME)
    )
    given = says_what or bool(a.frame & b.frame & implied) or bool(a.who and b.who and not mine | theirs)
    if not _same_setting(a, b, mine, theirs, given):
        return ""
    return OTHER_VALUE if is_choice else OTHER_NUMBER


def _may_be_the_same(mine: set[str], theirs: set[str]) -> bool:
    """Rob is Robert, and a name in another script may be the same name."""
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
        if (
            name != group
            and (name in lexicon().implied or name == NAME)
            and (name, group) != ("distribution", "system")
        ):
            setting |= values & other.keys if name in ("daytime", "timezone", "order", "system") else values
    return setting


def _other_attribute(a: Claim, b: Claim) -> bool:
    """ "The default branch is main" against "the default branch is trunk"."""
    known = lexicon()
    if not (a.complement and b.complement and a.subject & b.subject & known.attributes):
        return False
    if (a.subject ^ b.subject) - (known.general - known.attributes) - {"job", known.key("primary")}:
        return False
    mine, theirs = ({word.key for word in words} for words in (a.complement, b.complement))
    if max(len(mine), len(theirs)) > _LONGEST_VALUE or mine <= theirs or theirs <= mine:
        return False
    if _may_be_the_same(mine, theirs):
        return False
    kinds = [{word.group or word.role for word in words} for words in (a.complement, b.complement)]
    if ("country" in kinds[0]) != ("country" in kinds[1]):
        return False
    if "role" in a.subject:
        return a.complement[-1].key != b.complement[-1].key or kinds[0] == kinds[1]
    if (a.narrowing ^ b.narrowing) - a.subject - b.subject - {a.complement[0].key, b.complement[0].key}:
        return False
    return bool(kinds[0] & kinds[1]) or (kinds[0] | kinds[1] <= {NAME, PLAIN} and not "".join(mine).isascii())


def _other_kind(a: Claim, b: Claim) -> bool:
    """The same subject and the same last word, with another word before it: "sentence case" and "title case"."""
    if (
        not (a.complement and b.complement and a.subject)
        or a.subject - lexicon().general != b.subject - lexicon().general
    ):
        return False
    mine, theirs = (
        [word.key for word in claim.complement or () if word.key not in lexicon().general] for claim in (a, b)
    )
    if len(mine) != 2 or len(theirs) != 2 or a.values.keys() != b.values.keys():
        return False
    return mine[1] == theirs[1] and mine[0] != theirs[0] and not a.values.keys() - {NAME}


def _exceeds(a: Claim, b: Claim) -> bool:
    """ "Supports only X" against "supports Y", or "supports X and Y"."""
    if not a.is_all or not a.subject or a.subject != b.subject or a.verb != b.verb:
        return False
    beyond = any(values and b.values[group] - values for group, values in a.values.items() if group in b.values)
    if beyond and a.frame == b.frame:
        return True
    more = _unshared(b.keys, a.keys) - lexicon().general
    return a.verb == SEVERAL and bool(more) and bool(_unshared(a.keys, b.keys)) and not more & b.narrowing


def rival_words(statement: str) -> list[str]:
    """Words that a contradiction of this statement may have in place of its own."""
    known, claims = lexicon(), claims_of(statement)
    keys = set().union(*(claim.keys | claim.denied for claim in claims))
    keys |= {word for word, wider in known.kinds.items() if wider in keys} | {known.kinds.get(key, key) for key in keys}
    groups = {member.group for member in known.members.values() if member.name in keys}
    rivals = [spelling for spelling, member in known.members.items() if member.group in groups]
    said_otherwise = [_ATTRIBUTE_WORDS[key] for key in keys & _ATTRIBUTE_WORDS.keys()]
    return [*rivals, *keys, *(spelling for spelling, key in known.synonyms.items() if key in keys), *said_otherwise]
