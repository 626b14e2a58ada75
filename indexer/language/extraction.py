"""Finds what is worth remembering in a message. In doubt it finds nothing: junk costs more than a miss."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from indexer import clock
from indexer.language.chinese import CHINESE
from indexer.language.cues import FACT, PREFERENCE, PROCEDURE, PRODUCT, PRODUCT_GOES_ON, Cue, Cues
from indexer.language.english import ENGLISH
from indexer.language.lexicon import Member, lexicon
from indexer.language.own_words import QUOTED, is_unreal, own_sentences
from indexer.language.words import normalised, words_of
from indexer.text.chinese import simplify
from indexer.text.terms import HAN

REQUEST, CORRECTION = "request", "correction"

_HAS_HAN = re.compile(f"[{HAN}]").search
_DISLIKE = re.compile(r"\b(?:hates?|dislikes?|can't stand)\b|讨厌|不喜欢|受不了", re.IGNORECASE)
_NAMES_THE_MISTAKE = re.compile(r"[,，] ?(?:not|而?不是)|\binstead of\b|而不是", re.IGNORECASE)
_STATES_A_VALUE = re.compile(
    r"^(?!it\b|that|this|there|you|i\b|[这那你我])[^,，]{2,40}?"
    r"(?: (?:is|are|uses?|[a-z]+s(?= (?:on|in|at|to|after)\b)|runs?) |是|为|用|在|改)",
    re.I,
)
# "Remember" is also how people stress a point about the task at hand.
_FOR_NOW = re.compile(
    r"(?i)\bfor now\b|\bthis (?:time|once|function|file|method|test|line|task|pr)\b|这次|暂时|这个(?:函数|文件)"
)
_TOPICS_OF_WORK = {
    "workflow.testing": r"\btest|\btdd\b|测试",
    "workflow.git": r"\b(?:merg|commit|branch|rebas|push|prs?\b)|合并|提交|分支",
}
_SUBJECTS = {
    "style.tone": r"\b(?:answer|repl|respon|explain|explanation)|回答|回[复覆]|解释",
    "style.code": r"\b(?:code|function|semicolon|export|comment|variable|type|return)|代码|程式|函[数式]|分号|注[释解]",
    "code.patterns": r"\b(?:function|export|early return|pattern)|函[数式]|导出",
}


class Finding(NamedTuple):
    content: str
    type: str
    tags: tuple[str, ...]
    explicit: bool
    intent: str = ""  # REQUEST if the person asked us to remember it, CORRECTION if they put us right.

    @property
    def names_the_mistake(self) -> bool:
        return self.type == PREFERENCE or bool(_NAMES_THE_MISTAKE.search(simplify(self.content)))


class Product(NamedTuple):
    member: Member
    start: int
    end: int


def _cues(text: str) -> Cues:
    return CHINESE if _HAS_HAN(text) else ENGLISH


@cache
def _spelled(spelling: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z]){re.escape(spelling)}(?![a-z])", re.IGNORECASE)


def _products(text: str) -> list[Product]:
    simple, found, position = simplify(text), [], 0
    for word in words_of(normalised(text)):
        if word.tag and (place := _spelled(word.text).search(simple, position)):
            found.append(Product(Member(word.key, word.group, word.tag), *place.span()))
            position = place.end()
    return found


def _as_matched(text: str) -> str:
    """What the patterns see. It is as long as the text, so a group's place is its place there."""
    simple = simplify(text)
    for member, start, end in _products(text):
        if not member.tag.startswith("style"):
            simple = simple[:start] + PRODUCT.ljust(end - start, PRODUCT_GOES_ON) + simple[end:]
    return simple


def _without(pattern: re.Pattern[str], text: str) -> str:
    for found in reversed(list(pattern.finditer(simplify(text)))):
        text = text[: found.start()] + text[found.end() :]
    return text.strip()


def findings(message: str) -> list[Finding]:
    sentences = list(own_sentences(message))
    reader = _Reader(traditional=any(simplify(sentence) != sentence for sentence in sentences))
    found = {finding.content: finding for sentence in sentences for finding in reader.read(sentence)}
    named = [(s[p.start : p.end], p.member) for s in sentences for p in _products(s)] if found else []
    return [_with_alternative(finding, named) for finding in found.values()]


def choices(message: str) -> list[tuple[str, Member]]:
    """The products that a message picks for the task at hand, as typed."""
    return [
        (sentence[start:end], member)
        for sentence in own_sentences(message)
        if not is_unreal(sentence)
        and not re.search(r"n't|\b(?:not|never|or|why|how)\b|不|别|还是|怎", simplify(sentence), re.I)
        for member, start, end in _products(sentence)
        if _cues(sentence).choice.search(simplify(sentence[:start]))
    ]


class _Reader:
    def __init__(self, traditional: bool) -> None:
        self._traditional = traditional
        self._earlier = ""
        self._correcting = False  # "That's wrong." can be a sentence of its own.

    def read(self, sentence: str) -> Iterator[Finding]:
        cues = _cues(sentence)
        intent, self._correcting = CORRECTION * self._correcting, False
        while (shorter := _without(cues.correction, sentence)) != sentence:
            sentence, intent, self._correcting = shorter, CORRECTION, not shorter
        earlier, self._earlier = self._earlier, sentence
        if asked := cues.remember.search(simplify(sentence)):
            said = earlier if asked["earlier"] else sentence[slice(*asked.span("what" if asked["what"] else "before"))]
            what = _without(cues.padding, said)
            if (
                what
                and not _FOR_NOW.search(simplify(what))
                and QUOTED not in what
                and (not what.endswith(("?", "？")) or sentence.lower().startswith(("can", "could")))
            ):
                yield self._requested(cues, what.rstrip("?"))
        elif not is_unreal(sentence):
            yield from self._volunteered(cues, _without(cues.padding, sentence), intent)

    def _requested(self, cues: Cues, what: str) -> Finding:
        seen = _as_matched(what)
        cue = next((cue for cue in (*cues.of_sentences, *cues.of_clauses) if cue.pattern.search(seen)), None)
        return self._finding(cues, what, cue.type if cue else FACT, cue.tags if cue else "", True, REQUEST)

    def _volunteered(self, cues: Cues, sentence: str, intent: str) -> Iterator[Finding]:
        simple = simplify(sentence)
        if whole := self._first(cues, cues.of_sentences, sentence, intent):
            if not cues.passing.search(simplify(whole.content)):
                is_stop = whole.content.startswith(("Avoid", "避免")) and len(whole.tags) > 1
                yield whole._replace(intent=CORRECTION) if is_stop else whole
            return
        if (
            (rule := cues.standing.search(simple))
            and not cues.question.search(simple[rule.start() :])
            and QUOTED not in sentence
        ):
            said = sentence[rule.end() :] if len(sentence) - rule.end() > 3 else sentence[: rule.start()]
            if len(said := _without(cues.padding, said)) > 3 and not re.match(
                r"(?:I|we)(?:'ll| will| might| want to)|\w+ (?:them|it|that|those)\b", said
            ):
                is_steps = re.search(r"\b(?:before|after)\b|先.+再|之前", simplify(said))
                yield self._finding(
                    cues, said, *((PROCEDURE, "workflow,process") if is_steps else (PREFERENCE, "style")), True, ""
                )
                if len(sentence) - rule.end() <= 3:
                    return
                sentence, simple = sentence[: rule.start()], simple[: rule.start()]
        earlier, position = "", 0
        for end in [*cues.clause_end.finditer(simple), None]:
            written = sentence[position : end.start() if end else None]
            position = end.end() if end else 0
            earlier = clause = cues.with_subject(_without(cues.padding, written), earlier)
            if clause and QUOTED not in clause and (finding := self._of_clause(cues, clause, intent)):
                yield finding

    def _of_clause(self, cues: Cues, clause: str, intent: str) -> Finding | None:
        simple = simplify(clause)
        if cues.question.search(simple) or cues.passing.search(simple):  # It may still give something away.
            return self._first(cues, [cue for cue in cues.of_clauses if not cue.explicit], clause, "")
        found = self._first(cues, cues.of_clauses, clause, intent)
        if found is None and _names_its_purpose(clause):
            return self._finding(cues, clause, FACT, "project", True, intent)
        if found is None and intent and _STATES_A_VALUE.match(simple):
            has_value = any(word.role in ("value", "name") for word in words_of(normalised(clause))[1:])
            return self._finding(cues, clause, FACT, "project", True, intent) if has_value else None
        return found

    def _first(self, cues: Cues, among: list[Cue], text: str, intent: str) -> Finding | None:
        seen = _as_matched(text)
        for cue in among:
            if (found := cue.pattern.search(seen)) and (QUOTED not in text or cue.wording != "{0}"):
                groups = (text[slice(*found.span(n + 1))] for n in range(cue.pattern.groups))
                if QUOTED not in (said := cue.wording.format(text, *groups)):
                    return self._finding(cues, said, cue.type, cue.tags, cue.explicit, intent * cue.explicit)
        return None

    def _finding(self, cues: Cues, said: str, kind: str, tags: str, explicit: bool, intent: str) -> Finding:
        content = cues.third_person(said, self._traditional)
        if cues.relative_time.search(simplify(content)):
            content += f" ({clock.stamp()[:10]})"  # "Next month" needs the day on which it was said.
        return Finding(content, kind, _tags(content, kind, tags), explicit, intent)


def _names_its_purpose(clause: str) -> bool:
    """ "Monitoring is Datadog": a purpose, a linking verb and a product for that purpose, with nothing else."""
    words = [word for word in words_of(normalised(clause)) if word.role not in ("empty", "fillers", "team")]
    if not 3 <= len(words) <= 5 or not words[-1].tag or words[-2].role not in ("links", "uses"):
        return False
    return (
        all(word.key in lexicon().implied[words[-1].group] or word.role in ("links", "uses") for word in words[:-2])
        and words[0].role == "plain"
    )


def _tags(content: str, kind: str, given: str) -> tuple[str, ...]:
    tags = [] if "identity" in given else [product.member.tag for product in _products(content)]
    subjects = {PROCEDURE: _TOPICS_OF_WORK, PREFERENCE: _SUBJECTS}.get(kind, {})
    tags += [tag for tag, words in subjects.items() if re.search(words, simplify(content), re.IGNORECASE)]
    if kind == PREFERENCE and any(tag.startswith("code") for tag in tags):
        tags.append("style.code")
    return tuple(dict.fromkeys([*tags, *filter(None, given.split(","))]))


def _with_alternative(finding: Finding, named: list[tuple[str, Member]]) -> Finding:
    """To ask for one thing and curse its rival is to prefer the one."""
    own = _products(finding.content)
    if finding.type != PREFERENCE or len(own) != 1 or not _DISLIKE.search(simplify(finding.content)):
        return finding
    rivals = {written for written, member in named if member.group == own[0].member.group and member != own[0].member}
    if len(rivals) != 1:
        return finding
    wording = "{}，偏好 {}" if _HAS_HAN(finding.content) else "{}, and prefers {}"
    return finding._replace(content=wording.format(finding.content, *rivals))
