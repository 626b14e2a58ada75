"""Reads a statement as claims: about whom, in what setting, and which values it asserts or denies."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from indexer.language.lexicon import lexicon
from indexer.language.quantities import NUMBER
from indexer.language.words import EMPTY, NAME, PLAIN, VALUE, Word, normalised, words_of

PAST, PRESENT, FUTURE = "past", "present", "future"
LIKES, SEVERAL = "likes", "several"
_VERBS = ("links", "uses", "prefers", LIKES, "dislikes", SEVERAL)
_CONTENT_ROLES = (VALUE, NAME, PLAIN)
_LONGEST_READ = 600  # Characters of one statement.

# Ways of saying that an attribute has a value.
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"[,;]? ?\(?\b(?:because|since|so that|due to|which)\b[^.;]*|,? ?(?:因为|以免|以便)[^。;]*", ""),
        (r"^(?:no|actually|note|update|remember|correction)[,:] |^(?:不对|不|注意|记住)[,:]", ""),
        (r"\b(?:not stand|not a fan of)\b", "dislikes"),
        (r"\b(?:is|are|am) optional\b", "is not required"),
        (r"可选的?|选填", "不必须"),
        (r" last (?:week|month|year)\b|^user said: ", ""),
        (r"\b(?:has|have) to\b", "must"),
        (r"只有", "只用"),
        (r"(?<=[\d一二两三四五六七八九十]) ?个人", " 人"),
        (r" with no\b", "; no"),
        (r"^home is\b", "location is"),
        (r"\bvegetarian\b|\bvegan\b", "not eat meat"),
        (r"吃全?素|是?素食(?:主义)?者", "不吃肉"),
        (
            r"\b(?:(?:has|have) )?(?:moved|switched|migrated|changed|upgraded) from (.{1,40}?) to ([^,;]{1,40})",
            r"uses \2 instead of \1",
        ),
        (r"从(.{1,20}?)(?:迁移|迁|切换|换|改|升级)(?:到了?|成了?|为|用)([^,;。]{1,30})", r"用\2而不是\1"),
        (
            r"\b(?:(?:has|have) )?(?:switched|migrated|changed|upgraded|raised|lowered|increased|reduced"
            r"|postponed) to\b",
            "is",
        ),
        (r"(?:改|换|调整?|提高|降低?|升级|延后?|推迟)(?:到了?|成了?|为|在|至)", "是"),
        (r"改用了?", "用"),
        (
            r"\b(?:(?:is |are )?(?:lives?|living|resides?|based|located|stored|kept|saved) (?:in|at|under)"
            r"|(?:moved|relocated) to)\b(?! \d)",
            "location is",
        ),
        (r"(?:任职|就职|服务)于", "雇主是"),
        (r"从(.{2,16}?)(?:离职|辞职)", r"雇主不是\1"),
        (r"\b(?:has )?(?:left|quit|resigned from) (?=(?-i:[A-Z]))", "employer is not "),
        (r"\b(?:home|house|flat|apartment|office) is in\b", "location is"),
        (r"\bno (?:\w+ )?allergies\b", "not allergic"),
        (r"居?住在?(?!院|宿|房|处|址)|现居|位于|搬到了?|搬去了?|定居在?|存?放在|存在|储存在|保存在|存储在", "地点是"),
        (r"\b(?:works?|working|employed) (?:at|for|by)\b|\bjoined\b(?= (?-i:[A-Z]))", "employer is"),
        (r"\b(engineer|developer|manager|designer|scientist|analyst|lead) at\b", r"\1; employer is"),
        (r"在([^,;。在家]{2,16}?)(?:工作|上班|任职)", r"雇主是\1"),
        (r"(?<=branch )is (?:called|named)\b", "is"),
        (r"\b(?:is (?:called|named)|goes by|(?:prefers|wants) to be called)\b", "name is"),
        (r"(?:的?名字)?(?<!呼)叫做?", "名字是"),
        (r"\breports? to\b", "manager is"),
        (r"\b(?:is )?(?:owned|maintained|led) by\b", "owner is"),
        (r"^(\w+) (?:owns|leads|maintains|is in charge of) (.+?)\.?$", r"\2 owner is \1"),
        (r"由(.{1,12}?)(?:负责|维护)", r"负责人是\1"),
        (r"^((?-i:[A-Z])[\w.]*(?: (?-i:[A-Z])\w*)?) is (?:now )?((?:the|our|my) .+?)\.?$", r"\2 is \1"),
        (r"(?<=[a-z]): ", " is "),
        (r"(?<=\bis) on\b(?= in | for |\.?$)", " enabled"),
        (r"先(.{1,20}?),?(?:再|然后|之后才|后)(.+)", r"\1先于\2"),
        (r"^(\D{2,20}?)(?:之|以)?后,?(?:才|再)(.+)", r"\1先于\2"),
        (r"^(\D{2,12}?)之?前,?(?:要|必须|先|需要|务必|都要)+(.+)", r"\2先于\1"),
    )
]
_CLAUSE_END = re.compile(
    r"(?<![A-Z])[.!?](?: |$)|[;。]|,? but\b|, and\b|, (?=(?:keeps|uses|has|prefers|likes)\b)|\band "
    r"(?=(?:now )?(?:is|has|uses|prefers|location|employer|never|does)\b)| [-–—] "
    r"|(?<=[^\x00-\x7f时前后话里中上]),(?! ?(?:而|不是|不用|不要用|非))"
    r"|,(?=[^\x00-\x7f而非])(?!不是|不要?用)(?<![时前后话里中上],)"
)
_CONTRAST = re.compile(
    r"\b(?:instead of|rather than|over(?! \d)|in place of)\b|[,(] ?(?:not|never|no)\b|,? ?(?:而不是|而非|胜过|取代)"
    r"|, ?(?:不是|不要?用)",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"\b(?:used to|previously|formerly|originally|last (?:year|month|week)|ago|was(?! born)|were|until \d{4}|grew up"
    r"|worked|lived|as a (?:child|kid)|at university|in college|back in)\b"
    r"|^before\b.*\bused\b|\b(?:we|team|user|i|project) used\b|以前|曾|去年|原本|原来|过去|上个月|小时候|当年|大学时"
    r"|^之前|(?:我们?|团队|用户|使用者)之前",
    re.IGNORECASE,
)
_STILL_HOLDS = re.compile(r"\b(?:now|moved|switched|joined)\b|现在|搬到|改[用成为]")
_FUTURE = re.compile(
    r"\b(?:plans? to|planning|consider\w*|evaluating|might|maybe|would|wants to|next year)\b|打算|考虑|评估|可能|想要?"
    r"|明年|计划",
    re.I,
)
_ADDS = re.compile(
    r"\b(?:also|too|as well|sometimes|another|additionally|can)\b(?!'t)|也|还|另外|有时|偶尔", re.IGNORECASE
)
_ONLY = re.compile(r"\b(?:only|exclusively)\b|(?<![\d一二两三四五几])[只仅](?![要有])", re.IGNORECASE)
_HAS_EXCEPTION = re.compile(r"\b(?:unless|except|until|if|only)\b|除非|除了|如果|只有", re.IGNORECASE)
_HAPPENED = re.compile(
    r"(?<!is )(?<!are )(?<!be )\b(?:\w{2,}[^e\W]ed|went|met|had|bought|took|ran|saw|paid|sent)\b|[了过]"
)
_OPENS_A_SETTING = frozenset("for in on when during while at from within if inside with of 在 对 给".split())
_CLOSES_A_SETTING = frozenset("时 时候 里 中 上 的".split())
_NUMBERED_THINGS = frozenset(
    "valve room server worker floor phase step ticket issue task bug pr table chapter figure sprint tier gate".split()
)
_TAKE_A_NUMBER = frozenset(("port", "version", "limit", "timeout", "minimum"))


@dataclass
class Claim:
    who: str = ""  # "user", "team", or nothing where the sentence does not say.
    verb: str = ""
    negated: bool = False
    tense: str = PRESENT
    frame: set[str] = field(default_factory=set)  # The words that say what it is about.
    narrowing: set[str] = field(default_factory=set)  # Those of them that name the subject or a setting.
    subject: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # Those of them that are names, products or labels.
    values: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # By group.
    complement: list[Word] | None = None  # What follows "is".
    denied: set[str] = field(default_factory=set)  # "X, not Y".
    is_all: bool = False  # "only"
    adds: bool = False  # "also"
    has_exception: bool = False
    happened: bool = False
    order: list[str] = field(default_factory=list)  # All its keys, as they came.

    @property
    def keys(self) -> set[str]:
        return self.frame.union(*self.values.values())


@lru_cache(maxsize=4096)
def claims_of(statement: str) -> list[Claim]:
    text = normalised(statement[:_LONGEST_READ])
    tense = _tense(text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    claims: list[Claim] = []
    clauses = list(filter(None, map(str.strip, _CLAUSE_END.split(text))))
    for clause in clauses:
        claim = _claim(clause)
        claim.tense = PAST if len(clauses) > 1 and _PAST.search(clause) else tense
        if claims and not claim.who and not claim.subject - lexicon().attributes:  # It goes on about the same thing.
            inherited = claims[0].subject - lexicon().attributes
            claim.who = claims[0].who
            claim.names |= inherited & claims[0].names
            for words in (claim.frame, claim.narrowing, claim.subject):
                words.update(inherited)
        claims.append(claim)
    return claims


def keys_of(statement: str) -> set[str]:
    """The words that a statement's claims rest on, each in the form that its synonyms share."""
    return {key for claim in claims_of(statement) for key in claim.keys | claim.denied}


def subject_of(statement: str) -> set[str]:
    """Those of them that name whom or what it is about. "I" and "we" are none."""
    return next((claim.subject - lexicon().attributes for claim in claims_of(statement)), set())


def _tense(text: str) -> str:
    if _PAST.search(text) and not _STILL_HOLDS.search(text):
        return PAST
    return FUTURE if _FUTURE.search(text) else PRESENT


def _claim(clause: str) -> Claim:
    asserted, *denied = _CONTRAST.split(clause, maxsplit=1)
    claim = Claim(
        is_all=bool(_ONLY.search(clause)),
        adds=bool(_ADDS.search(clause)),
        has_exception=bool(_HAS_EXCEPTION.search(clause)),
        happened=bool(_HAPPENED.search(clause)),
    )
    words = words_of(asserted)
    if denied:
        rest = words_of(denied[0])
        end = next((n for n, word in enumerate(rest) if n and word.text in _OPENS_A_SETTING), len(rest))
        claim.denied = {word.key for word in rest[:end] if word.role in _CONTENT_ROLES}
        words += rest[end:]
    verb_at = next((n for n, word in enumerate(words) if word.role in _VERBS or word.text in ("was", "were")), -1)
    in_setting = False
    for place, word in enumerate(words):
        in_setting = (in_setting or word.text in _OPENS_A_SETTING) and word.role not in _VERBS
        if word.role in ("negations", "dislikes"):
            claim.negated = not claim.negated
        if word.role == "team" and place and words[place - 1].role in (PLAIN, NAME) and place < verb_at:
            claim.names.add(words[place - 1].key)  # The platform team is not the growth team.
        if word.role in ("user", "team") and not claim.who and place <= max(verb_at, 1):
            claim.who = word.role
        if word.role in _VERBS and claim.verb in ("", "links", "uses"):
            claim.verb = LIKES if word.role == "dislikes" else word.role
        if word.role in _CONTENT_ROLES:
            is_subject = place < verb_at or (verb_at < 0 and place < len(words) - 1 and not claim.keys)
            narrows = in_setting or any(later.text in _CLOSES_A_SETTING for later in words[place + 1 : place + 3])
            _add_word(claim, words, place, is_subject, narrows)
    if verb_at > 0 and words[verb_at].role == "links":
        claim.complement = _complement(words[verb_at + 1 :])
        is_a_job = claim.complement and claim.complement[-1].text.endswith(lexicon().occupations)
        if is_a_job and not claim.subject & lexicon().attributes:
            claim.subject.add("role")
    claim.denied -= claim.keys
    claim.order = [word.key for word in words if word.role in _CONTENT_ROLES]
    return claim


def _complement(after_verb: list[Word]) -> list[Word]:
    """The words that say what the subject is. If none has content, the Chinese ones are taken for a name."""
    with_content = [word for word in after_verb if word.role in _CONTENT_ROLES]
    return with_content or [word._replace(role=NAME) for word in after_verb if not word.text.isascii()]


def _add_word(claim: Claim, words: list[Word], place: int, is_subject: bool, narrows: bool) -> None:
    """Add a word to the claim's values, or else to the frame that says what the claim is about."""
    word = words[place]
    if group := _value_group(words, place, is_subject):
        claim.values[group].add(word.key)
        if narrows:
            claim.narrowing.add(word.key)
        if group == "distribution":
            claim.values["system"].add("linux")
        return
    claim.frame.add(word.key)
    if is_subject:
        claim.subject.add(word.key)
    if word.role != PLAIN:
        claim.names.add(word.key)
    if is_subject or narrows or word.key in lexicon().qualifiers:
        claim.narrowing.add(word.key)


def _value_group(words: list[Word], place: int, is_subject: bool) -> str:
    """The group of values that a word belongs to, or "" if it is no value where it stands."""
    word = words[place]
    group = word.group
    if not group and word.role == NAME:
        group = NAME
    if group == "quarter" and (is_subject or place == 0):
        return ""
    if group == NUMBER:
        if product := _product_of_version(words, place):
            return f"version of {product.key}"
        if _is_a_label(words, place, is_subject):
            return ""
    is_product = word.tag and not word.tag.startswith(("style", "workflow"))
    return "" if is_subject and (group == NAME or is_product) else group


def _product_of_version(words: list[Word], place: int) -> Word | None:
    """The product whose version the number at this place is, as in "Python 3.12", or None."""
    earlier = (word for word in reversed(words[:place]) if word.key != "version" and word.role not in ("links", EMPTY))
    product = next(earlier, None)
    if product is None or not (product.tag or (product.role == NAME and product.text not in _NUMBERED_THINGS)):
        return None
    says_version = any(word.key == "version" for word in words[max(0, place - 2) : place])
    return product if words[place - 1] is product or says_version else None


def _is_a_label(words: list[Word], place: int, is_subject: bool) -> bool:
    """Whether the number at this place says which one is meant, as in "valve 3" and "3 号"."""
    if place + 1 == len(words):
        return False
    if is_subject and re.fullmatch(r"(?:19|20)\d\d", words[place].text):
        return True
    if (place and words[place - 1].text in _NUMBERED_THINGS) or (is_subject and words[place + 1].text[0] in "号楼"):
        return True
    return is_subject and place > 0 and words[place - 1].role == PLAIN and words[place - 1].key not in _TAKE_A_NUMBER
