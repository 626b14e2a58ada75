"""What is shown for a lesson that matched. A write-up quotes the error in one place, and says what to do in another."""

import re
from collections.abc import Iterator

from indexer.notes.model import BETWEEN_HEADINGS
from indexer.search.view import View
from indexer.text.chinese import simplify
from indexer.text.size import estimate_tokens
from indexer.work.lessons import Lesson, lessons_of, shown_text

LONGEST = 130  # Tokens, so that one fits a call with its frame.
_FARTHEST_BLOCK, _FARTHEST_LESSON = 4, 5
_FIX = r"(?:the )?(?:fix|solution|workaround|resolution|remedy|what to do)\b|解决|解法|修复|修法|处理|办法|对策|规避"
_PROBLEM = r"(?:symptoms?|problem|error|issue)\b|症状|现象|问题|报错|错误"
_OPENER = r"[\s*_>+\d.-]*"
_REST_OF_LABEL = r"[^\n:：]{0,20}?(?:[:：]|\*\*)"
_FIX_HEADING = re.compile(rf"(?i){_OPENER}(?:{_FIX})(?:方\w|[^\w\n].{{0,40}})?$")
_FIX_LABEL = re.compile(rf"(?im)^{_OPENER}(?:{_FIX})(?:方\w| \([^()\n]{{0,30}}\))?\s?(?:[:：]|\.?\*\*)")
_PROBLEM_LABEL = re.compile(rf"(?i){_OPENER}(?:{_PROBLEM}){_REST_OF_LABEL}")
_SYMPTOM_HEADING = re.compile(rf"(?i){_OPENER}(?:{_PROBLEM})\W*")
_OTHER_PART = re.compile(
    rf"(?i){_OPENER}(?:(?:root )?cause|why|what|how|diagnos|investigat|repro|impact|prevent|caveat|related|notes?\b"
    r"|根本|根因|原因|排查|分析|复现|影响|预防|注意|相关)"
)
_LED_TO = re.compile(r"\s*?\n[ \t]*(?:(```|~~~).*?\n[ \t]*\1|(?:[-*+]|\d+[.)]) .*?(?=\n\n[^\s\d*+-]|\Z))", re.DOTALL)


def with_what_it_leads_to(view: View, lesson: Lesson) -> Lesson:
    """A lesson such as "Then do this:" with the code or the list that follows. Any other stays as it is."""
    text = shown_text(view, lesson.number)
    is_bare_label = bool(_FIX_LABEL.fullmatch(simplify(lesson.text)))
    if not (lesson.only_leads_in or is_bare_label):
        return lesson
    led_to = _LED_TO.match(text, lesson.end)
    end = led_to.end() if led_to else lesson.end
    if is_bare_label or (not led_to and _FIX_LABEL.match(simplify(lesson.text))):
        end = len(text)
    elif lesson.text[:1] in "-*+" and lesson.text[1:2] == " ":  # A bullet leads only to what is indented under it.
        sibling = re.compile(rf"\n {{0,{_indent(text, lesson.start)}}}[-*+] ").search(text, lesson.end, end)
        end = sibling.start() if sibling else end
    return _as_far_as_fits(lesson.number, text, lesson.start, end)


def _indent(text: str, start: int) -> int:
    return len(text[start:]) - len(text[start:].lstrip(" "))


def _as_far_as_fits(number: int, text: str, start: int, end: int) -> Lesson:
    """A stretch of a block, less as many of its last lines or sentences as it must."""
    whole_end = end
    while estimate_tokens(text[start:end]) > LONGEST:
        last_break = max(text.rfind(mark, start, end - 1) for mark in ("\n", ". ", "。"))
        end = last_break + 1 if last_break > start else (start + end) // 2
    return Lesson(number, text, start, end, is_cut=end < whole_end)


def is_of_a_write_up(view: View, lesson: Lesson) -> bool:
    """Whether a lesson belongs to the story of an error, which is nothing to a call that did not have that."""
    return _is_the_fix(view, lesson) or written_fix(view, lesson) is not None


def _is_the_fix(view: View, lesson: Lesson) -> bool:
    return bool(_FIX_LABEL.search(simplify(lesson.text))) or _is_a_fix(view, lesson.number)


def written_fix(view: View, lesson: Lesson) -> Lesson | None:
    """The part called Fix, or the like, of the write-up that a lesson is another part of."""
    if _is_the_fix(view, lesson):
        return None
    later = [one for one in lessons_of(view, lesson.number) if one.start >= lesson.end][:_FARTHEST_LESSON]
    for one in later:
        if _FIX_LABEL.search(simplify(one.text)):
            fix = with_what_it_leads_to(view, one)
            both = Lesson(lesson.number, shown_text(view, lesson.number), lesson.start, fix.end, fix.is_cut)
            return both if estimate_tokens(both.text) <= LONGEST else fix
        if _PROBLEM_LABEL.match(simplify(one.text)) and lesson.start:  # The next write-up has begun.
            break
    return next((_start_of(view, number) for number in _fixes_beside(view, lesson.number)), None)


def _start_of(view: View, number: int) -> Lesson:
    text = shown_text(view, number)
    return _as_far_as_fits(number, text, 0, len(text))


def _headings(view: View, number: int) -> list[str]:
    return [view.live[number].topic, *filter(None, view.document(number).subheadings.split(BETWEEN_HEADINGS))]


def _is_a_fix(view: View, number: int) -> bool:
    return bool(_FIX_HEADING.match(simplify(_headings(view, number)[-1])))


def _fixes_beside(view: View, number: int) -> Iterator[int]:
    """The blocks near one that begin a section called Fix of the same write-up: the later ones first."""
    in_order = sorted(view.by_path[view.live[number].path], key=lambda one: view.live[one].start_line)
    place, own = in_order.index(number), _headings(view, number)
    follows_its_fix = _OTHER_PART.match(simplify(own[-1]))
    for others in (in_order[place + 1 :], in_order[:place][::-1] if follows_its_fix else []):
        for other in others[:_FARTHEST_BLOCK]:
            *above, last = headings = _headings(view, other)
            if above and own[: len(above)] == above and _is_a_fix(view, other):
                yield other
            # The text under a title may be followed by its Symptom. Any other heading may name the next problem.
            opens_own = above == own and _SYMPTOM_HEADING.fullmatch(simplify(last))
            if not (headings == own or opens_own or _is_a_fix(view, other) or _OTHER_PART.match(simplify(last))):
                break


def remedy(view: View, lesson: Lesson) -> Lesson:
    """What to show of the write-up that quotes an error."""
    if fix := written_fix(view, lesson):
        return fix
    if not lesson.only_quotes:
        return with_what_it_leads_to(view, lesson)
    text = shown_text(view, lesson.number)
    if text[lesson.end :].strip():
        return _as_far_as_fits(lesson.number, text, len(text) - len(text[lesson.end :].lstrip()), len(text))
    return _start_of(view, lesson.number)
