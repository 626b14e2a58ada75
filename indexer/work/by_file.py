"""The lessons about a file: those that name it or its folder, and the notes whose `paths` cover it."""

import re
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from indexer.notes.front_matter import read_front_matter
from indexer.notes.model import CONTENT_KINDS
from indexer.search.view import View
from indexer.text.size import estimate_tokens
from indexer.work.lessons import Lesson, lessons_of, lessons_with, shown_text, whole_term
from indexer.work.remedies import LONGEST
from indexer.work.telling import is_name

_BY_NAME, _BY_FOLDER, _BY_KIND = 4.0, 3.0, 2.0
_FOR_CAUTION = 1.5
_MOST_ON_A_FOLDER = 4  # Lessons. A folder that more of them name is where all the code is.
_MOST_DESCRIPTIONS, _MOST_CAUTIONS = 1, 5  # Lessons that may name a file, for one of that kind to be added.
_MOST_NAMES = 4  # A lesson with more names from the code is a survey, and about none of them.
# Every project has many files of these names, so one means nothing without its folder.
_COMMON_NAME = re.compile(r"(?i)(?:index|main|mod|lib|utils?|types|models|views|page|route|readme|__init__)\.\w+")
_OF_ITS_FILES = re.compile(
    r"(?i)\b(?:edit|chang|modif|touch|generat|vendor|frozen|files?\b|anything|everything|nothing|under\b|inside)|改|[动動]|生成|下"
)
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")
_MOST_PATTERNS = 50
_FRONT_MATTER_LINE = 2


def about_file(view: View, path: str) -> dict[Lesson, float]:
    """The lessons about a file, each with how surely. The path has forward slashes, and may be whole or relative."""
    steps = [step for step in path.split("/") if step not in ("", ".", "..")]
    if not steps:
        return {}
    stem, _, extension = steps[-1].rpartition(".")
    lessons = lessons_with(view, map(whole_term, filter(None, [*steps[-6:], stem, extension])))
    found: dict[Lesson, float] = {}
    on_folders: dict[str, list[Lesson]] = {}
    naming: list[Lesson] = []
    for lesson in lessons:
        if lesson.only_lists or (lesson.only_leads_in and not lesson.cautions) or lesson.count_of_names > _MOST_NAMES:
            continue
        if _names_the_file(lesson, steps):
            naming.append(lesson)
        elif folder := _folder_named(lesson, steps):
            on_folders.setdefault(folder, []).append(lesson)
        elif stem and re.search(rf"(?:\*|(?<!\S))\.{re.escape(extension)}\b", lesson.text):
            on_folders.setdefault(f"*.{extension}", []).append(lesson)
    for lesson in naming:
        # What a file does can be read in it. And one that is named everywhere is seldom what a lesson is about.
        if len(naming) <= (_MOST_CAUTIONS if lesson.cautions else _MOST_DESCRIPTIONS):
            found[lesson] = _BY_NAME + _FOR_CAUTION * lesson.cautions
    for folder, on_it in on_folders.items():
        if len(on_it) <= _MOST_ON_A_FOLDER:
            wanted = (lesson for lesson in on_it if lesson.cautions or len(on_it) == 1)
            found.update(
                dict.fromkeys(wanted, _BY_KIND if folder.startswith("*") else _BY_FOLDER + folder.count("/") / 4)
            )
    return found


def _names_the_file(lesson: Lesson, steps: list[str]) -> bool:
    name, stem = steps[-1], steps[-1].rpartition(".")[0]
    for written in lesson.files:
        named = written.split("/")
        if named == steps[-len(named) :] and (len(named) > 1 or not _COMMON_NAME.fullmatch(name)):
            return True
    if stem:  # A class is known without its extension, and a hidden file has no stem.
        return is_name(stem) and stem != stem.lower() and "." not in stem and stem in lesson.words
    return bool(re.search(rf"(?<![\w./-]){re.escape(name)}(?![\w/-]|\.\w)", lesson.text))


def _folder_named(lesson: Lesson, steps: list[str]) -> str:
    """The folder above a file that a lesson names, or nothing."""
    folders = "/".join(["", *steps[:-1], ""])
    named = [written.strip("/") for written in lesson.files if "/" in written]
    named += re.findall(r"(?<![\w./-])((?:[\w.-]+/)*[\w.-]+)/\*", lesson.text)
    named += re.findall(r"\b(?:under|inside) `?([\w.-]+)(?![\w/])", lesson.text)
    # A folder at the top holds a whole part of the project, and is named for many reasons.
    if len(steps) > 2 and not _OF_ITS_FILES.search(lesson.text):
        named = [folder for folder in named if folder != steps[0]]
    named += re.findall(
        r"([\w.-]+)`? ?(?:(?:module|package|role|crate|folder|directory)\b|模[块組]|目[录錄])", lesson.text
    )
    return max((folder for folder in named if f"/{folder}/" in folders), key=len, default="")


_patterns: WeakKeyDictionary[View, dict[str, tuple[str, ...]]] = WeakKeyDictionary()


def covered_by_paths(view: View, path: str) -> Iterator[Lesson]:
    """All of each note whose `paths` cover a file of the project: block by block, or a long one lesson by lesson."""
    from indexer.notes.scan import matcher

    if view not in _patterns:
        _patterns[view] = dict(_paths_of_notes(view))
    for note, patterns in _patterns[view].items():
        if matcher(patterns)(path):
            for number in sorted(view.by_path[note], key=view.tie_break):
                if view.live[number].kind in CONTENT_KINDS and view.live[number].start_line > _FRONT_MATTER_LINE:
                    text = shown_text(view, number)
                    is_short = estimate_tokens(text) <= LONGEST
                    yield from [Lesson(number, text, 0, len(text))] if is_short else lessons_of(view, number)


def _paths_of_notes(view: View) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each note that has `paths` in its front matter, which is indexed as its first block, with those patterns."""
    for number in view.holders("path"):
        row = view.live[number]
        if row.start_line == _FRONT_MATTER_LINE:
            header = read_front_matter(["---", *view.document(number).text.split("\n"), "---"])
            written = re.split(r",(?![^{]*\})", header.values.get("paths", ""))
            patterns = [one for pattern in written for one in _expanded(pattern.strip(" []\"'"))]
            if patterns := [pattern.removeprefix("./") for pattern in patterns if re.fullmatch(r"[^!\\[\]]+", pattern)]:
                yield row.path, tuple(patterns[:_MOST_PATTERNS])


def _expanded(pattern: str) -> list[str]:
    """A pattern such as `*.{ts,tsx}` as one for each alternative."""
    patterns = [pattern]
    while len(patterns) < _MOST_PATTERNS and (found := _ALTERNATIVES.search(patterns[0])):
        first = patterns.pop(0)
        patterns += [first.replace(found[0], choice.strip(), 1) for choice in found[1].split(",")]
    return patterns
