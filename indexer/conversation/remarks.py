"""Notices that a message may correct a note or tell of something lasting. What it really says is for a model to read.

The signs are few and general on purpose: a false one costs a line that the agent ignores.
"""

import re
from typing import NamedTuple

from indexer.language.own_words import QUOTED, is_unreal, lasting_parts, own_sentences
from indexer.notes.profile import is_about_health
from indexer.recall.intent import asks, refers_back
from indexer.recall.working_words import is_instruction, zipf_in_prompts
from indexer.search.query import query_terms
from indexer.text.chinese import simplify
from indexer.text.size import estimate_tokens

_LONGEST_MESSAGE = 120  # Tokens. A longer one is the description of a task.
CLAUSE_END = re.compile(r"[,;] |[，；]| [-–—] ")
_SAYS_IT_WAS_REPLACED = re.compile(
    r"\b(?:outdated|out of date|moved|switched|migrated|replaced|renamed|dropped|retired|quit)\b"
    r"|[记写搞弄]错|[改换搬迁][到成为用走去].*了$",
    re.IGNORECASE,
)
# These tell only that something is otherwise now, as a 了 after a clause does. It need not be what a note says.
_SAYS_IT_CHANGED = re.compile(
    r"\b(?:no longer|any ?more|nowadays|these days|used to|ago|since|stopped)\b|(?:'s|'re|\bis|\bare) now\b"
    r"|不再|已经|早就|现在[是在都用]|了$",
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
_HAS_OR_DOES_NOT = re.compile(
    r"I(?: have(?! to\b)|'ve got| don't| do not| no longer) (?!\w+(?:ing|ed)\b)"
    r"|我(?:有|不再?)(?=..)(?!.*了)",
    re.IGNORECASE,
)
_TELLING = 1.5
_EVERYDAY_ZIPF = 6.0
_NO_SUBJECT = frozenset("user team 用户 使用 用者 团队".split())


class Remarks(NamedTuple):
    """What a message shows signs of."""

    statements: list[str]  # Its sentences, without the clauses that only ask.
    of_change: bool
    of_replacement: bool  # Of such a change as makes a note on its subject wrong.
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
        return Remarks([], False, False, False)
    statements = [told for sentence in own_sentences(message) if (told := _what_it_tells(sentence))]
    simple = list(map(simplify, statements))
    clauses = [clause for sentence in simple for clause in CLAUSE_END.split(sentence.rstrip(".。!！啦喔哦啊"))]
    of_replacement = any(map(_SAYS_IT_WAS_REPLACED.search, clauses)) or any(map(_DENIES.search, simple))
    return Remarks(
        statements,
        of_change=of_replacement or any(map(_SAYS_IT_CHANGED.search, clauses)),
        of_replacement=of_replacement,
        of_something_lasting=any(_lasts(part) for sentence in simple for part in lasting_parts(sentence))
        or any(map(is_about_health, simple)),
    )


def _lasts(sentence: str) -> bool:
    return bool(_SAYS_IT_LASTS.search(sentence) and _OF_THEMSELVES.search(sentence)) or _tells_of_oneself(sentence)


def _tells_of_oneself(sentence: str) -> bool:
    """Whether a sentence opens with what the user has or does not do, in words that are not those of work."""
    clause = CLAUSE_END.split(sentence)[0]
    opening = _HAS_OR_DOES_NOT.match(clause)
    if not opening or refers_back(clause):
        return False
    from indexer.language.extraction import statements_of_themselves

    rest = clause[opening.end() :]
    is_of_work = any(map(is_instruction, query_terms(rest)))
    return not is_of_work and sum(telling_words(clause).values()) >= _TELLING and bool(statements_of_themselves(clause))


def _what_it_tells(sentence: str) -> str:
    if QUOTED in sentence or is_unreal(sentence.replace("used to", "")):
        return ""
    if not asks(sentence):
        return sentence
    return ", ".join(clause for clause in CLAUSE_END.split(sentence)[:-1] if not asks(clause))
