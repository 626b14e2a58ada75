"""The lessons about an error. One must quote it: a few of its words in a row, or a name or a code that it alone has."""

import re
from collections import Counter
from collections.abc import Collection

from indexer.search.view import View
from indexer.text.chinese import simplify
from indexer.text.terms import bigrams, split_scripts, term_of, word_parts
from indexer.transcripts.actions import SAYS_IT_FAILED
from indexer.work.lessons import Lesson, is_past_or_planned, lessons_and_quotes_with, whole_term
from indexer.work.remedies import written_fix
from indexer.work.telling import worth

_ENOUGH, _ENOUGH_IN_ANY_ORDER = 4.0, 6.0
_MOST_WORDS = 400
_FOR_EACH_FURTHER_WORD = 0.7  # Of a run. Even everyday words seldom stand in the same order by chance.
_SHORTEST_RUN, _SHORTEST_QUOTATION = 2, 3
_SHORTEST_IN_CHINESE, _SURE_IN_CHINESE = 4, 6  # Characters.
_FOR_A_LINE, _MOST_OF_A_LINE = 3.0, 0.7
_MOST_RUNS = 20
_SHARE_FOR_LOOSE_WORDS = 0.35
_MOST_NAMING = 2  # Lessons. What more of them name is a part of the project, and not an error.
# Nearly every failure has these, so they say nothing of which one this is.
_OF_ANY_FAILURE = frozenset(
    map(
        whole_term,
        """error errors err exception fail failed failure fatal warning traceback recent call last exit exited code
        status command found line module stack caused expected got invalid unknown""".split(),
    )
)
_PLACE_IN_CODE = re.compile(r"\s*(?:File \"|at \S|-->|\d+ ?\||\S+:\d+:? in )")
_NAME_OF_AN_ERROR = re.compile(r"[A-Z][a-z]+[A-Z]\w+|[A-Z]{1,6}\d{3,5}|[A-Z]+(?:_[A-Z\d]+)+|E[A-Z]{4,}")
_SHOUTED = re.compile(r"[A-Z]{6,}")  # Shorter ones are acronyms, such as JSON.
_BUILT_IN_ERROR = re.compile(r"(?:Type|Value|Key|Runtime|Syntax|Assertion|Attribute|Name|Index|Reference)Error")
_STATUS = re.compile(r"[45]\d\d|13\d|14[0-3]")  # Of HTTP, or of a process that a signal has ended.
_ADDRESS = re.compile(r"(?:localhost|[\d.]{7,15}):(\d{4,5})")


def about_error(view: View, error: str) -> dict[Lesson, float]:
    """The lessons about what a command printed as it failed, each with how surely."""
    lines = [split_scripts(line)[0] for line in error.split("\n") if not _PLACE_IN_CODE.match(line)]
    lines = [[_as_people_write(word) for word in line] for line in lines]
    # Where a word is written in several ways, the one in capitals stays.
    written = {whole_term(word): word for word in sorted((word for line in lines for word in line), key=str.isupper)}
    worths = {term: 0 if term in _OF_ANY_FAILURE else worth(word) for term, word in written.items()}
    telling = sorted(filter(worths.get, worths), key=lambda term: -worths[term])[:_MOST_WORDS]
    lessons = [lesson for lesson in lessons_and_quotes_with(view, telling) if not lesson.terms.isdisjoint(telling)]
    # One write-up names its error several times.
    places = {(term, _place(view, lesson)) for lesson in lessons for term in lesson.terms & written.keys()}
    naming = Counter(term for term, _ in places)
    in_order = [list(map(whole_term, line)) for line in lines]
    parts_by_line = [_telling_parts(line) for line in lines]
    ports = {port for port in _ADDRESS.findall(error) if naming[port] <= _MOST_NAMING}
    found = {}
    for lesson in lessons:
        is_output = lesson.only_quotes and lesson.end > 0
        if is_output and not _has_a_line_of(written.keys(), lesson):
            continue
        shared = lesson.terms & written.keys()
        names = (term for term in shared if naming[term] <= _MOST_NAMING and _names_an_error(written[term], lesson))
        quoted = max((_best_run(lesson, line, worths) for line in in_order), default=0)
        is_quoted_whole = is_output or any(_is_run_of(terms, line) for terms in lesson.quotations for line in in_order)
        core = max(quoted, _ENOUGH * (any(names) or is_quoted_whole or not ports.isdisjoint(shared)))
        if max((_worth_in_any_order(lesson, line) for line in parts_by_line), default=0) >= _ENOUGH_IN_ANY_ORDER:
            core = max(core, _ENOUGH)
        if core:
            score = core + _SHARE_FOR_LOOSE_WORDS * max(0, sum(worths[term] for term in shared) - core)
            if score >= _ENOUGH:
                found[lesson] = score
    found = _quoting_in_chinese(view, error) | found
    return {lesson: score for lesson, score in found.items() if _may_be_about_an_error(view, lesson)}


def _may_be_about_an_error(view: View, lesson: Lesson) -> bool:
    """A code fence may be a listing or an example, and a heading may name any subject."""
    if lesson.only_quotes and not (SAYS_IT_FAILED.search(lesson.text) or written_fix(view, lesson)):
        return not lesson.end and lesson.text != view.live[lesson.number].topic
    return not is_past_or_planned(view, lesson)


def _has_a_line_of(error: Collection[str], output: Lesson) -> bool:
    """Whether an error has most of a line of some quoted output. The rest of that is printed for any failure."""
    for line in output.text.split("\n")[1:]:
        words = [word for word in map(_as_people_write, split_scripts(line)[0]) if "/" not in word]
        worths = {whole_term(word): worth(word) for word in words if whole_term(word) not in _OF_ANY_FAILURE}
        shared = sum(value for term, value in worths.items() if term in error)
        is_whole = shared and len(words) >= _SHORTEST_QUOTATION and all(whole_term(word) in error for word in words)
        is_most = shared >= max(_FOR_A_LINE, _MOST_OF_A_LINE * sum(worths.values()))
        if (is_whole or is_most) and not line.lstrip().startswith("$"):
            return True
    return False


def _place(view: View, lesson: Lesson) -> object:
    return lesson.number if lesson.only_quotes else lesson


def _quoting_in_chinese(view: View, error: str) -> dict[Lesson, float]:
    """The lessons that have a run of an error's characters. A short one counts only in quotation marks."""
    runs = [simplify(run) for run in split_scripts(error)[1] if len(run) >= _SHORTEST_IN_CHINESE][:_MOST_RUNS]
    said = " ".join(runs)
    long_enough = {run[n : n + _SURE_IN_CHINESE] for run in runs for n in range(len(run) - _SURE_IN_CHINESE + 1)}
    found = {}
    for lesson in lessons_and_quotes_with(view, (pair for run in runs for pair in bigrams(run[:40]))):
        is_quoted = any(len(run) >= _SHORTEST_IN_CHINESE and run in said for run in lesson.chinese_quotations)
        shared = sum(run in lesson.chinese for run in long_enough)
        if is_quoted or shared:
            found[lesson] = _ENOUGH + _FOR_EACH_FURTHER_WORD * shared / 2
    return found


def _as_people_write(word: str) -> str:
    """The last part alone of `requests.exceptions.ReadTimeout`, or of an address with a port."""
    if address := _ADDRESS.fullmatch(word):
        return address[1]
    last = word.rpartition(".")[2]
    return last if _NAME_OF_AN_ERROR.fullmatch(last) else word


def _names_an_error(word: str, lesson: Lesson) -> bool:
    if _BUILT_IN_ERROR.fullmatch(word) or whole_term(word) in _OF_ANY_FAILURE:
        return False
    if _SHOUTED.fullmatch(word):
        return word in lesson.words
    return bool(_STATUS.fullmatch(word) or _NAME_OF_AN_ERROR.fullmatch(word))


def _telling_parts(line: list[str]) -> dict[str, float]:
    """The worth of a line's words, and of the parts of its names. A path tells where, and not what."""
    parts = (part for word in line if "/" not in word for part in word_parts(word) if part.isalpha())
    return {term_of(part): worth(part) for part in parts if term_of(part) not in _OF_ANY_FAILURE and worth(part) >= 1}


def _worth_in_any_order(lesson: Lesson, line: dict[str, float]) -> float:
    shared = line.keys() & lesson.parts
    return sum(line[term] for term in shared) if len(shared) >= _SHORTEST_QUOTATION else 0


def _is_run_of(terms: list[str], line: list[str]) -> bool:
    return len(terms) >= _SHORTEST_QUOTATION and f" {' '.join(terms)} " in f" {' '.join(line)} "


def _best_run(lesson: Lesson, line: list[str], worths: dict[str, float]) -> float:
    """The worth of the best run of a line's words that the lesson has in the same order."""
    best, run = 0.0, list[str]()
    for term in line:
        run = [*run, term] if run and (run[-1], term) in lesson.pairs else [term]
        if len(run) >= _SHORTEST_RUN and (own := sum(worths[one] for one in set(run))):
            best = max(best, own + _FOR_EACH_FURTHER_WORD * (len(run) - _SHORTEST_RUN))
    return best
