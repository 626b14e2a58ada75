"""Finds what is worth remembering in a message. In doubt it finds nothing: junk costs more than a miss."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from indexer import clock
from indexer.language.chinese import CHINESE
from indexer.language.english import ENGLISH
from indexer.language.lexicon import Member, lexicon
from indexer.language.markers import FACT, PREFERENCE, PROCEDURE, PRODUCT, PRODUCT_GOES_ON, Marker, Markers
from indexer.language.own_words import QUOTED, is_unreal, lasting_parts, own_sentences
from indexer.language.words import normalised, words_of
from indexer.text.chinese import script_of, simplify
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
# What is said of every time is no reminder, whatever else it has of one.
_EVERY_TIME = re.compile(
    r"(?i)\b(?:always|never|every|each|usually|from now on|birthday)\b|每|总是|一律|从不|以后|固定|生日"
)
_OF_THEMSELVES = re.compile(r"(?i)(?:I|we|my|our)\b|我")
_AFTERTHOUGHT = re.compile(r", (?!not\b)")
_PICKS_NOTHING = re.compile(r"n't|\b(?:not|never|or|why|how)\b|不|别|还是|怎", re.IGNORECASE)
# After "from now on", these begin a plan, or lean on something that was said before.
_IS_NO_RULE = re.compile(r"(?:I|we)(?:'ll| will| might| want to)|\w+ (?:them|it|that|those)\b")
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


def _markers_for(text: str) -> Markers:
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
    """A text as the patterns see it. It is as long as the text, so a group has the same place in both."""
    simple = simplify(text)
    for member, start, end in _products(text):
        if not member.tag.startswith("style"):
            simple = simple[:start] + PRODUCT.ljust(end - start, PRODUCT_GOES_ON) + simple[end:]
    return simple


def _without(pattern: re.Pattern[str], text: str) -> str:
    for found in reversed(list(pattern.finditer(simplify(text)))):
        text = text[: found.start()] + text[found.end() :]
    return text.strip()


def _lasting_sentences(message: str) -> list[str]:
    return [part for sentence in own_sentences(message) for part in lasting_parts(sentence)]


def findings(message: str) -> list[Finding]:
    sentences = _lasting_sentences(message)
    extractor = _Extractor(script_of("".join(sentences)))
    found = {finding.content: finding for sentence in sentences for finding in extractor.read(sentence)}
    if not found:
        return []
    named = [(sentence[start:end], member) for sentence in sentences for member, start, end in _products(sentence)]
    return [_with_alternative(finding, named) for finding in found.values()]


def statements_of_themselves(message: str) -> list[str]:
    """The clauses that start with "I" or "we" and are meant to last, whether or not a marker knows their wording."""
    found = []
    for sentence in _lasting_sentences(message):
        markers = _markers_for(sentence)
        if is_unreal(sentence) or QUOTED in sentence:
            continue
        for written in _clauses(markers, sentence):
            for part in _AFTERTHOUGHT.split(written):
                clause = _without(markers.padding, _without(markers.correction, part))
                if _OF_THEMSELVES.match(clause) and not (
                    markers.question.search(simplify(part)) or markers.passing.search(simplify(clause))
                ):
                    found.append(clause)
    return found


def choices(message: str) -> list[tuple[str, Member]]:
    """The products that a message picks for the task at hand, as typed."""
    picked = []
    for sentence in own_sentences(message):
        if is_unreal(sentence) or _PICKS_NOTHING.search(simplify(sentence)):
            continue
        for member, start, end in _products(sentence):
            if _markers_for(sentence).choice.search(simplify(sentence[:start])):
                picked.append((sentence[start:end], member))
    return picked


class _Extractor:
    """Reads the sentences of one message in order, as each may lean on the one before."""

    def __init__(self, script: str) -> None:
        self._script = script
        self._earlier = ""
        self._correcting = False  # "That's wrong." can be a sentence of its own.

    def read(self, sentence: str) -> Iterator[Finding]:
        markers = _markers_for(sentence)
        intent = CORRECTION if self._correcting else ""
        self._correcting = False
        while (shorter := _without(markers.correction, sentence)) != sentence:
            sentence, intent = shorter, CORRECTION
            self._correcting = not shorter
        earlier, self._earlier = self._earlier, sentence
        if request := markers.remember.search(simplify(sentence)):
            start, end = request.span("what" if request["what"] else "before")
            what = _without(markers.padding, earlier if request["earlier"] else sentence[start:end])
            is_question = what.endswith(("?", "？")) and not sentence.lower().startswith(("can", "could"))
            if what and not is_question and QUOTED not in what:
                is_stress = bool(markers.stress.search(simplify(sentence.replace(what, ""))))
                yield from self._requested(markers, what.rstrip("?"), is_stress)
        elif not is_unreal(sentence):
            yield from self._volunteered(markers, _without(markers.padding, sentence), intent)

    def _requested(self, markers: Markers, what: str, is_stress: bool) -> Iterator[Finding]:
        """What the person asked us to remember, if it lasts. It is kept whether or not a marker knows its type."""
        seen = _as_matched(what)
        known = next((one for one in (*markers.of_sentences, *markers.of_clauses) if one.pattern.search(seen)), None)
        is_of_them = known is not None and "identity" in known.tags
        if markers.reminder.search(seen) and not (is_of_them or _EVERY_TIME.search(seen)):
            return
        if known:
            yield self._finding(markers, what, known.type, known.tags, REQUEST)
        elif not is_stress:
            yield self._finding(markers, what, FACT, "", REQUEST)
        elif _OF_THEMSELVES.match(seen) and not markers.passing.search(seen):  # It may be meant for this task alone.
            yield self._finding(markers, what, FACT, "", intent="")

    def _volunteered(self, markers: Markers, sentence: str, intent: str) -> Iterator[Finding]:
        """What a sentence says that will last, though nobody asked us to remember it."""
        if whole := self._first_match(markers, markers.of_sentences, sentence, intent):
            if not markers.passing.search(simplify(whole.content)):
                is_stop = whole.content.startswith(("Avoid", "避免")) and len(whole.tags) > 1
                yield whole._replace(intent=CORRECTION) if is_stop else whole
            return
        rule, rest = self._rule_from_now_on(markers, sentence)
        if rule:
            yield rule
        if rest is not None:
            yield from self._of_clauses(markers, rest, intent)

    def _rule_from_now_on(self, markers: Markers, sentence: str) -> tuple[Finding | None, str | None]:
        """The rule that a sentence lays down, if any, and the part of the sentence that is left to read, if any."""
        simple = simplify(sentence)
        found = markers.from_now_on.search(simple)
        if not found or markers.question.search(simple[found.start() :]) or QUOTED in sentence:
            return None, sentence
        before, after = sentence[: found.start()], sentence[found.end() :]
        rule_follows = len(after) > 3
        said = _without(markers.padding, after if rule_follows else before)
        if len(said) <= 3 or _IS_NO_RULE.match(said):
            return None, sentence
        has_steps = re.search(r"\b(?:before|after)\b|先.+再|之前", simplify(said))
        kind, tags = (PROCEDURE, "workflow,process") if has_steps else (PREFERENCE, "style")
        return self._finding(markers, said, kind, tags, intent=""), before if rule_follows else None

    def _of_clauses(self, markers: Markers, sentence: str, intent: str) -> Iterator[Finding]:
        clause = ""
        for written in _clauses(markers, sentence):
            clause = markers.with_subject(_without(markers.padding, written), clause)
            if clause and QUOTED not in clause and (finding := self._of_clause(markers, clause, intent)):
                yield finding

    def _of_clause(self, markers: Markers, clause: str, intent: str) -> Finding | None:
        simple = simplify(clause)
        if markers.question.search(simple) or markers.passing.search(simple):  # It may still give something away.
            return self._first_match(
                markers, [marker for marker in markers.of_clauses if not marker.explicit], clause, ""
            )
        found = self._first_match(markers, markers.of_clauses, clause, intent)
        if found is None and _names_its_purpose(clause):
            return self._finding(markers, clause, FACT, "project", intent)
        if found is None and intent and _STATES_A_VALUE.match(simple):
            has_value = any(word.role in ("value", "name") for word in words_of(normalised(clause))[1:])
            return self._finding(markers, clause, FACT, "project", intent) if has_value else None
        return found

    def _first_match(self, markers: Markers, among: list[Marker], text: str, intent: str) -> Finding | None:
        seen = _as_matched(text)
        for marker in among:
            found = marker.pattern.search(seen)
            if not found or (QUOTED in text and marker.wording == "{0}"):
                continue
            groups = (text[found.start(n) : found.end(n)] for n in range(1, marker.pattern.groups + 1))
            said = marker.wording.format(text, *groups)
            if QUOTED not in said:
                own_intent = intent if marker.explicit else ""
                return self._finding(markers, said, marker.type, marker.tags, own_intent, marker.explicit)
        return None

    def _finding(
        self, markers: Markers, said: str, kind: str, tags: str, intent: str, explicit: bool = True
    ) -> Finding:
        content = markers.third_person(said, self._script)
        if markers.relative_time.search(simplify(content)):
            content += f" ({clock.stamp()[:10]})"  # "Next month" needs the day on which it was said.
        return Finding(content, kind, _tags(content, kind, tags), explicit, intent)


def _clauses(markers: Markers, sentence: str) -> Iterator[str]:
    start = 0
    for end in markers.clause_end.finditer(simplify(sentence)):
        yield sentence[start : end.start()]
        start = end.end()
    yield sentence[start:]


def _names_its_purpose(clause: str) -> bool:
    """Whether a clause is only a purpose, a linking verb and a product for it: "monitoring is Datadog"."""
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
    """A dislike of one product, with the preference added for its rival if the message names just one."""
    own = _products(finding.content)
    if finding.type != PREFERENCE or len(own) != 1 or not _DISLIKE.search(simplify(finding.content)):
        return finding
    rivals = {written for written, member in named if member.group == own[0].member.group and member != own[0].member}
    if len(rivals) != 1:
        return finding
    wording = "{}，偏好 {}" if _HAS_HAN(finding.content) else "{}, and prefers {}"
    return finding._replace(content=wording.format(finding.content, *rivals))
