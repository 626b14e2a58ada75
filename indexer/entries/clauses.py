"""Splits a sentence into the clauses that each say something of their own, and puts a corrected one in its place."""

import re
from itertools import pairwise
from typing import NamedTuple

from indexer.language.claims import claims_of, keys_of, subject_of
from indexer.language.contradiction import NEGATION, contradiction
from indexer.language.words import EMPTY, NAME, normalised, words_of
from indexer.text.chinese import simplify

_LONGEST = 600  # Characters. More is a note, and is replaced whole.
_SET_APART = re.compile(r"`[^`]*`|\([^()]*\)|（[^（）]*）|\"[^\"]*\"|“[^“”]*”|「[^「」]*」")
_JOINT = re.compile(r"(?:[,;] |[，；。]|[,;](?=[^\x00-\x7f])|(?<![A-Z])\. )(?:(?:and|but) )?| (?:and|but|[-–—]) ")
_BETWEEN_ITEMS = re.compile(r",? and |, |[、和与及跟]")
_ASIDE = re.compile(r"[(（\n]")
# These only explain or limit a neighbour, and fall with it.
_LEANS = re.compile(
    r"(?i)(?:not|no|never|because|since|as|so|which|who|where|when|while|if|unless|until|before|after|or|then|that|"
    r"otherwise|e\.g)\b|而?不是|而非|因为|所以|如果|否则|或|以免|以便|也就是|再|然后|.*(?:时|的话|之[前后])$"
)
_VERB = re.compile(
    r"\b(?:has|have|must|should|can|will|was|were)\b|\b[a-z]+(?:s|ed) (?:in|on|at|to|by|from|with|via|the|an?|every|\d)"
    r"|^[a-z]+s \w+ (?:in|on|at|to)\b|\w[:：=] ?\S|[是在用有要放存跑住为需会能由每走叫]|[\u4e00-\u9fff]{4}"
)
_PURPOSE = re.compile(r"\S+(?: \S+)?( (?:for|in|on|at) )\S")
_VERB_ROLES = ("links", "uses", "prefers", "likes", "dislikes", "several")
_FIRST_WORD = re.compile(r"[A-Za-z]+|.", re.DOTALL)
_NO_NAMES = frozenset("the our my it its we they a an".split())


class Corrected(NamedTuple):
    content: str
    dropped: tuple[str, ...] = ()  # Parts of the old text that are gone, though the correction may not have meant them.


class _Clause(NamedTuple):
    start: int
    end: int
    text: str
    borrowed: str = ""  # Its subject and verb, if it leaves both out: "we use Jest for units and Cypress for e2e".

    @property
    def whole(self) -> str:
        return self.borrowed + self.text


def corrected(wrong: str, right: str, may_keep_parts: bool) -> Corrected:
    """A text with `right` for the one clause or item that it is about. If that is not clear, `right` alone."""
    if len(wrong) > _LONGEST or len(right) > _LONGEST:
        return Corrected(right, (wrong,) if _has_parts(wrong) and wrong not in right else ())
    clauses = _clauses(wrong)
    if may_keep_parts and (rest := without_denied_item(wrong, right)):
        return Corrected(f"{rest.rstrip('.。')}{'; ' if right.isascii() else '；'}{right}")
    meant = _meant(right, clauses) if may_keep_parts and len(_clauses(right)) < len(clauses) else None
    first = clauses[0].text
    gone = [meant] if meant else clauses
    dropped = tuple(clause.whole for clause in gone if _has_parts(wrong) and not _is_answered(clause, right, first))
    if not meant:
        return Corrected(right, dropped)
    return Corrected(wrong[: meant.start] + _in_place_of(meant, right, first) + wrong[meant.end :], dropped)


def without_denied_item(sentence: str, denial: str) -> str:
    """A sentence without the one item of its list that is denied: "allergic to nuts and eggs", "not to eggs". Or ""."""
    joints = list(_BETWEEN_ITEMS.finditer(_as_cut(sentence)))
    if not joints or not _is_negated(denial) or len(_clauses(sentence)) > 1:
        return ""
    edges = [_start_of_item(sentence[: joints[0].start()]), *(edge for joint in joints for edge in joint.span())]
    edges.append(edges[-1] + _length_of_item(sentence[edges[-1] :]))
    head, tail = sentence[: edges[0]], sentence[edges[-1] :]
    items = [sentence[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if not all(item and _length_of_item(item) == len(item) for item in items):
        return ""
    kept = [item for item in items if not _is_denied(head + item + tail, denial)]
    if len(kept) != len(items) - 1:
        return ""
    between, before_last = (sentence[joint.start() : joint.end()] for joint in (joints[0], joints[-1]))
    return head + before_last.join(filter(None, (between.join(kept[:-1]), kept[-1]))) + tail


def _is_denied(statement: str, denial: str) -> bool:
    return keys_of(statement) == keys_of(denial) and contradiction(denial, statement) == NEGATION


def _start_of_item(text: str) -> int:
    """Where the last item of a text starts: after a verb or a function word, or at the last word of Chinese."""
    start = len(text)
    for word in reversed(words_of(normalised(text))):
        if word.role in (EMPTY, *_VERB_ROLES):
            break
        start = max(0, simplify(text).lower().rfind(word.text, 0, start))
        if not word.text.isascii():
            break
    return start


def _length_of_item(text: str) -> int:
    """Where the first item of a text ends, by the same rule."""
    end = 0
    for word in words_of(normalised(text)):
        if word.role in (EMPTY, *_VERB_ROLES):
            break
        end = max(0, simplify(text).lower().find(word.text, end)) + len(word.text)
        if not word.text.isascii():
            break
    return end


def _as_cut(text: str) -> str:
    return _SET_APART.sub(lambda found: "X" * len(found[0]), simplify(text)).rstrip(".。 ")


def _has_parts(text: str) -> bool:
    return bool(_JOINT.search(_as_cut(text)) or _BETWEEN_ITEMS.search(_as_cut(text)) or _ASIDE.search(text))


def _is_answered(clause: _Clause, right: str, first: str) -> bool:
    """Whether a correction says all of a clause again, or contradicts the one thing that it says."""
    if keys_of(clause.whole) and keys_of(clause.whole) <= keys_of(right):
        return True
    if _has_parts(clause.text) or not _has_same_subject(right, clause.whole, first):
        return False
    return refutes(right, clause.whole) or refutes(_in_place_of(clause, right, first), clause.text)


def refutes(statement: str, other: str) -> bool:
    """Whether a statement surely contradicts another. "I can't have nuts" denies nothing of an allergy to them."""
    why, wanted = contradiction(statement, other), keys_of(other)
    return bool(why) and (why != NEGATION or len(wanted & keys_of(statement)) >= min(2, len(wanted)))


def _clauses(sentence: str) -> list[_Clause]:
    simple = _as_cut(sentence)
    edges = [(0, 0), *(joint.span() for joint in _JOINT.finditer(simple)), (len(simple), len(simple))]
    clauses: list[_Clause] = []
    has_a_clause = False
    for (_, start), (end, _) in pairwise(edges):
        piece = simple[start:end].strip()
        borrowed = _borrowed(piece, clauses[-1].whole) if clauses else ""
        stands_alone = not _LEANS.match(piece) and bool(borrowed or _VERB.search(piece) or _up_to_verb(piece))
        if clauses and not (stands_alone and has_a_clause):
            start, _, _, borrowed = clauses.pop()
        clauses.append(_Clause(start, end, sentence[start:end], borrowed))
        has_a_clause = has_a_clause or stands_alone
    return clauses


def _up_to_verb(text: str) -> str:
    """A text as far as its first known verb, or "" if it has none."""
    verb = next((word.text for word in words_of(normalised(text)) if word.role in _VERB_ROLES), "")
    found = re.search(rf"(?i)(?<![a-z]){re.escape(verb)}(?![a-z]) ?", text) if verb else None
    return text[: found.end()] if found else ""


def _borrowed(piece: str, before: str) -> str:
    """The subject and verb of the clause before, if a piece is built like the rest of that clause."""
    head = _up_to_verb(before)
    mine, theirs = _PURPOSE.match(piece), _PURPOSE.match(before[len(head) :])
    is_alike = mine and theirs and mine[1] == theirs[1]
    return head if is_alike and not (_up_to_verb(piece) or _VERB.match(piece)) else ""


def _meant(right: str, clauses: list[_Clause]) -> _Clause | None:
    """The only clause that a correction speaks of. To have the same subject is needed, and is not enough."""
    if any(not right.lower().startswith(clause.borrowed.lower()) for clause in clauses):
        return None  # Another verb would pass to the clauses that borrow it.
    first = clauses[0].text
    said = _signs(right) - subject_of(right) - subject_of(first)
    shared = [said & _signs(clause.whole) for clause in clauses]
    spoken_of = [
        clause
        for place, clause in enumerate(clauses)
        if _has_same_subject(right, clause.whole, first)
        and shared[place].difference(*shared[:place], *shared[place + 1 :])
    ]
    if len(spoken_of) != 1:
        spoken_of = [
            clause
            for clause in spoken_of or clauses
            if _has_same_subject(right, clause.whole, first) and refutes(right, clause.whole)
        ]
    if len(spoken_of) != 1:
        return None
    (meant,) = spoken_of
    repeats_it = keys_of(meant.whole) <= keys_of(right) <= keys_of(meant.whole) | subject_of(first)
    if repeats_it and _is_negated(right) == _is_negated(meant.whole):
        return None  # It is the whole sentence said anew.
    return meant


def _signs(text: str) -> set[str]:
    """What shows what a text speaks of: its words, the kinds of its products, and a verb that says more than "is"."""
    words = words_of(normalised(text))
    verbs = {word.text for word in words if word.role in _VERB_ROLES and word.role not in ("links", "several")}
    return keys_of(text) | verbs | {word.group for word in words if word.tag and word.group != NAME}


def _has_same_subject(right: str, clause: str, first: str) -> bool:
    """Whether a correction is about a clause's own subject, or about the one that it has from the first clause."""
    mine, theirs = _who(right), _who(clause) or _who(first)
    if mine != theirs and ((mine and theirs) or clause == first):
        return False
    return subject_of(right) <= keys_of(clause) | keys_of(first) and subject_of(clause) <= keys_of(right)


def _is_negated(text: str) -> bool:
    return any(claim.negated for claim in claims_of(text))


def _who(text: str) -> str:
    return next((claim.who for claim in claims_of(text)), "")


def _in_place_of(clause: _Clause, right: str, first: str) -> str:
    """A correction as it reads in the place of a clause."""
    said = right.rstrip(".。")
    if said.lower().startswith(clause.borrowed.lower()):
        said = said[len(clause.borrowed) :]
    # Where the clause leans on the first for its subject, so can its correction.
    subject, verb, rest = said.partition(_FIRST_WORD.findall(clause.text or " ")[0])
    if clause.start and subject and verb and first.lower().startswith(subject.lower()):
        said = verb + rest
    word = said.partition(" ")[0].lower()
    if clause.text[:1].islower() and (word in _NO_NAMES or clause.text.startswith(f"{word} ")):
        said = said[:1].lower() + said[1:]
    return said
