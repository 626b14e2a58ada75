"""Notices that a message may correct a note or tell of something lasting. What it really says is for a model to read.

The signs are few and general on purpose: a false one costs a line that the agent ignores.
"""

import re
from typing import NamedTuple

from indexer.language.own_words import QUOTED, is_unreal, own_sentences
from indexer.notes.profile import is_about_health
from indexer.recall.intent import asks
from indexer.recall.working_words import zipf_in_prompts
from indexer.search.query import query_terms
from indexer.text.chinese import simplify
from indexer.text.size import estimate_tokens

_LONGEST_MESSAGE = 120  # Tokens. A longer one is the description of a task.
CLAUSE_END = re.compile(r"[,;] |[，；]| [-–—] ")
_SAYS_IT_CHANGED = re.compile(
    r"\b(?:no longer|any ?more|nowadays|these days|used to|ago|since|outdated|out of date|"
    r"moved|switched|migrated|replaced|renamed|dropped|retired|stopped|quit)\b|(?:'s|'re|\bis|\bare) now\b"
    r"|不再|已经|早就|现在[是在都用]|[记写搞弄]错|了$",  # 了 after a clause says that things are otherwise now.
    re.IGNORECASE,
)
_DENIES = re.compile(r"^(?:no|nope|wrong|actually)\b|, not \w|^(?:不对|不是|其实)|，而?不是", re.IGNORECASE)
_SAYS_IT_LASTS = re.compile(
    r"\b(?:always|never|usually|normally|generally|in general|as a rule|from now on|going forward|whenever|"
    r"every (?:time|\w*day|week|month)|all (?:of )?(?:my|our))\b"
    r"|一直都|一向|向来|从来|从不|一律|每[次天周月]|以后|习惯|规矩|通常|平[时常]",
    re.IGNORECASE,
)
_OF_THEMSELVES = re.compile(r"\b(?:I|we|my|our|us|you)\b|^(?:please )?(?:always|never)\b|[我咱你]|都", re.IGNORECASE)
_EVERYDAY_ZIPF = 6.0
_NO_SUBJECT = frozenset("user team 用户 使用 用者 团队".split())


class Remarks(NamedTuple):
    """What a message shows signs of."""

    statements: list[str]  # Its sentences, without the clauses that only ask.
    of_change: bool
    of_something_lasting: bool


def telling_words(text: str) -> dict[str, float]:
    """A text's words, each worth from 0 for one that is in every prompt to about 4 for a rare name."""
    return {
        word: term.weight * min(1, term.words) * worth
        for word, term in query_terms(text, or_function_words=False).items()
        if (worth := _EVERYDAY_ZIPF - zipf_in_prompts(word, term.zipf)) > 0 and term.words and word not in _NO_SUBJECT
    }


def remarks_in(message: str) -> Remarks:
    if estimate_tokens(message) > _LONGEST_MESSAGE:
        return Remarks([], False, False)
    statements = [told for sentence in own_sentences(message) if (told := _what_it_tells(sentence))]
    simple = list(map(simplify, statements))
    clauses = [clause for sentence in simple for clause in CLAUSE_END.split(sentence.rstrip(".。!！啦喔哦啊"))]
    return Remarks(
        statements,
        of_change=any(map(_SAYS_IT_CHANGED.search, clauses)) or any(map(_DENIES.search, simple)),
        of_something_lasting=any(map(_lasts, simple)),
    )


def _lasts(sentence: str) -> bool:
    return bool(_SAYS_IT_LASTS.search(sentence) and _OF_THEMSELVES.search(sentence)) or is_about_health(sentence)


def _what_it_tells(sentence: str) -> str:
    if QUOTED in sentence or is_unreal(sentence.replace("used to", "")):
        return ""
    if not asks(sentence):
        return sentence
    return ", ".join(clause for clause in CLAUSE_END.split(sentence)[:-1] if not asks(clause))
