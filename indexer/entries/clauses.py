"""Splits a sentence into the clauses that each say something of their own, and puts a corrected one in its place."""

import re
from itertools import pairwise

from indexer.language.contradiction import contradiction
from indexer.language.words import normalised, words_of
from indexer.search.query import query_terms
from indexer.text.chinese import simplify

_LONGEST = 600  # Characters. More is a note, and is replaced whole.
_SET_APART = re.compile(r"`[^`]*`|\([^()]*\)|（[^（）]*）|\"[^\"]*\"|“[^“”]*”|「[^「」]*」")
_JOINT = re.compile(r"(?:[,;] |[，；。]|[,;](?=[^\x00-\x7f])|(?<![A-Z])\. )(?:(?:and|but) )?| (?:and|but|[-–—]) ")
# These only explain or limit a neighbour, and fall with it.
_LEANS = re.compile(
    r"(?i)(?:not|no|never|because|since|as|so|which|who|where|when|while|if|unless|until|before|after|or|then|that|"
    r"otherwise|e\.g)\b|而?不是|而非|因为|所以|如果|否则|或|以免|以便|也就是|再|然后|.*(?:时|的话|之[前后])$"
)
_VERB = re.compile(
    r"\b(?:has|have|must|should|can|will|was|were)\b|\b[a-z]+(?:s|ed) (?:in|on|at|to|by|from|with|via|the|an?|every|\d)"
    r"|^[a-z]+s \w+ (?:in|on|at|to)\b|\w[:：=] ?\S|[是在用有要放存跑住为需会能由每走叫]|[\u4e00-\u9fff]{4}"
)
_VERB_ROLES = ("links", "uses", "prefers", "likes", "dislikes", "several")
_FIRST_WORD = re.compile(r"[A-Za-z]+|.", re.DOTALL)
_NO_NAMES = frozenset("the our my it its we they a an".split())
_ALIKE = 0.5  # The share of a correction's words that the clause it is meant for has.


def with_clause_replaced(sentence: str, right: str) -> str:
    """The sentence with `right` for the one clause that it is about. If that is not clear, `right` alone."""
    spans = _spans(sentence) if len(sentence) <= _LONGEST else []
    if len(spans) < 2 or len(_spans(right[:_LONGEST])) >= len(spans):
        return right
    meant = _meant(right, [sentence[start:end] for start, end in spans])
    if meant is None:
        return right
    start, end = spans[meant]
    said = right.rstrip(".。")
    # Where the clause leans on the first for its subject, so can its correction.
    subject, verb, rest = said.partition(_FIRST_WORD.findall(sentence[start:])[0])
    if subject and verb and sentence[:start].lower().startswith(subject.lower()):
        said = verb + rest
    first = said.partition(" ")[0].lower()
    if sentence[start].islower() and (first in _NO_NAMES or sentence.startswith(f"{first} ", start)):
        said = said[0].lower() + said[1:]
    return sentence[:start] + said + sentence[end:]


def _spans(sentence: str) -> list[tuple[int, int]]:
    simple = _SET_APART.sub(lambda found: "X" * len(found[0]), simplify(sentence)).rstrip(".。 ")
    edges = [(0, 0), *(joint.span() for joint in _JOINT.finditer(simple)), (len(simple), len(simple))]
    spans: list[tuple[int, int]] = []
    has_a_clause = False
    for (_, start), (end, _) in pairwise(edges):
        stands_alone = _stands_alone(simple[start:end].strip())
        if not spans or (stands_alone and has_a_clause):
            spans.append((start, end))
        else:
            spans[-1] = (spans[-1][0], end)
        has_a_clause = has_a_clause or stands_alone
    return spans


def _stands_alone(piece: str) -> bool:
    if _LEANS.match(piece):
        return False
    return bool(_VERB.search(piece)) or any(word.role in _VERB_ROLES for word in words_of(normalised(piece)))


def _meant(right: str, clauses: list[str]) -> int | None:
    """The place of the only clause that a correction speaks of."""
    said = _words(right)
    shared = [said & _words(clause) for clause in clauses]
    contradicted = [place for place, clause in enumerate(clauses) if contradiction(right, clause)]
    if len(contradicted) > 1:
        return None
    # The first clause names the subject for those after it, so what it shares says the least.
    later = [place for place in range(1, len(clauses)) if shared[place] - shared[0]]
    if contradicted == [0] and later:  # It seems to be contradicted only because it names the same subject.
        contradicted = []
    if len(later) > 1 or (later and contradicted and later != contradicted):
        return None
    if contradicted:
        return contradicted[0]
    meant = later[0] if later else 0
    if later and len(shared[meant]) == len(_words(clauses[meant])):
        return None  # It repeats that clause, so it is the whole sentence said anew.
    return meant if len(shared[0] | shared[meant]) >= _ALIKE * len(said) > 0 else None


def _words(text: str) -> set[str]:
    return {word for word, term in query_terms(text).items() if term.weight >= 1}
