"""The lessons about a command. One must name what sets this command apart, and not only its program."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from indexer.search.view import View
from indexer.text import function_words
from indexer.text.terms import split_scripts, term_of, word_parts, word_terms
from indexer.work.lessons import Lesson, lessons_with, whole_term
from indexer.work.telling import is_name, worth

_ENOUGH = 4.0
_FOR_A_PAIR = 2.0  # Two words that stand side by side in the lesson too.
_FOR_A_FLAG = 2.5
_LEAST_FOR_A_WORD = 1.0  # A subcommand such as "clean" is an everyday word, and still says what was done.
_RARE, _RARE_FLAG = 3.0, 2.0
_SHORTEST_PART, _TELLING_PART = 4, 1.4
_MOST_WITH_A_PART = 3  # Lessons.
_MOST_WORDS = 40
# A rule on a program is seldom meant for these, which change nothing.
_LOOKS = frozenset("ps ls list logs info status show get describe inspect view top --list --dry-run".split())
_MESSAGE_FLAGS = ("-m", "-am", "--message", "--title", "--body")  # What follows is prose about something else.
_RUNNERS = frozenset("python python3 node bash sh run exec manage.py".split())  # They say nothing of what is run.


class _Command(NamedTuple):
    program: str  # As a term.
    words: dict[str, str]  # By term, each word as written, in their order. The program's is the first.
    flags: set[str]
    has_subcommand: bool
    pairs: list[tuple[str, str]]  # Terms that stand side by side.
    parts: dict[str, float]  # The telling terms within its paths, names and flags, each with its worth.
    looks: set[str]  # The terms of subcommands by which it only shows something.


def _read(command: tuple[str, ...]) -> _Command:
    words: list[str] = []
    flags: set[str] = set()
    for before, argument in pairwise(["", *command]):
        if before in _MESSAGE_FLAGS and " " in argument:
            continue
        if argument.startswith("-"):
            flag, _, argument = argument.partition("=")
            flags.add(flag)
            if re.fullmatch(r"-[A-Za-z]{2,4}", flag):
                flags.update(f"-{letter}" for letter in flag[1:])
            if flag.startswith("--") and not argument:
                continue
        words += split_scripts(re.sub(r"[@=]=?[\d^~][\w.]*$|@latest$", "", argument))[0]
    pairs = list(pairwise(map(whole_term, words[:_MOST_WORDS])))
    words = [word for word in words[:_MOST_WORDS] if word.lower() not in _RUNNERS and not word.isdigit()]
    has_subcommand = any(word.isalpha() for word in words[1:2])
    if flags & {"-f", "--force"}:
        words.append("force")
    by_term = {whole_term(word): word for word in words}
    pieces = (piece for word in [*words, *(flag.lstrip("-") for flag in flags)] for piece in word_parts(word))
    parts = {term_of(piece): worth(piece) for piece in pieces if piece.isalpha() and len(piece) >= _SHORTEST_PART}
    parts = {term: value for term, value in parts.items() if value >= _TELLING_PART}
    looks = {whole_term(word.lstrip("-")) for word in _LOOKS.intersection([*map(str.lower, words[1:3]), *flags])}
    return _Command(next(iter(by_term), ""), by_term, flags, has_subcommand, pairs, parts, looks)


def about_command(view: View, words: tuple[str, ...]) -> dict[Lesson, float]:
    """The lessons about one simple command, each with how surely."""
    command = _read(words)
    long_flags = [whole_term(flag[2:]) for flag in command.flags if flag.startswith("--") and flag[2:]]
    first_steps = [whole_term(word.split("/")[0]) for word in command.words.values() if "/" in word]
    lessons = lessons_with(view, [*command.words, *command.parts, *long_flags, *first_steps])
    naming = Counter(term for lesson in lessons for term in command.words.keys() & lesson.terms)
    naming.update(flag for lesson in lessons for flag in command.flags & lesson.flags)
    # A part that many lessons have is the project's name, or one of its folders.
    common = {term for term in command.parts if sum(term in lesson.parts for lesson in lessons) > _MOST_WITH_A_PART}
    command = command._replace(parts={term: value for term, value in command.parts.items() if term not in common})
    likely = (lesson for lesson in lessons if not lesson.only_lists and command.looks <= lesson.parts)
    scores = {lesson: _score(lesson, command, naming) for lesson in likely}
    return {lesson: score for lesson, score in scores.items() if score >= _ENOUGH}


def _score(lesson: Lesson, command: _Command, naming: Counter[str]) -> float:
    """`naming` has the number of lessons that each of the command's words and flags is in."""
    pairs = [pair for pair in command.pairs if pair in lesson.pairs and function_words.ENGLISH.isdisjoint(pair)]
    paired = {term for pair in pairs for term in pair}
    shared = [
        term
        for term, word in command.words.items()
        if term in lesson.terms and (worth(word) or term in paired or _is_early(command, term))
    ]
    flags = command.flags & lesson.flags
    is_of_the_program = command.program in shared
    places = _places_named(lesson, command)
    # The parts of a word or flag that is shared whole say no more than it does.
    counted = {
        term for word in [*(command.words[term] for term in shared), *flags] for term in word_terms(word.lstrip("-"))
    }
    parts = (command.parts.keys() & lesson.parts) - counted if lesson.cautions else set()
    signs = len(parts) + len(shared) + len(flags) + len(places - set(shared)) + len(paired - command.words.keys())
    if not signs or (is_of_the_program and not parts and _is_about_another_use(lesson, command, shared, flags)):
        return 0
    score = sum(max(_LEAST_FOR_A_WORD, worth(command.words[term])) for term in shared) + _FOR_A_PAIR * len(pairs)
    score += sum(_FOR_A_FLAG for flag in flags if shared or parts or is_name(flag[2:]))
    score += _RARE * len(places - set(shared)) + sum(command.parts[term] for term in parts)
    if signs > 1:
        return score if lesson.cautions or pairs or flags or signs > 2 else 0
    # One word is enough if nothing else is called so, and it is the very thing that the command runs or works on.
    if shared:
        is_singular = naming[shared[0]] == 1 and score >= _RARE and not (is_of_the_program and command.has_subcommand)
        is_singular = is_singular and (is_of_the_program or len(shared[0]) >= _SHORTEST_PART)
    elif flags:
        (flag,) = flags
        is_singular = bool(score) or (
            naming[flag] == 1 and len(flag) > _SHORTEST_PART and worth(flag[2:]) >= _RARE_FLAG
        )
    else:
        is_singular = not parts
    return _ENOUGH if is_singular and lesson.cautions else 0


def _is_early(command: _Command, term: str) -> bool:
    return term in list(command.words)[:3] and len(term) > 1


def _places_named(lesson: Lesson, command: _Command) -> set[str]:
    """The command's paths that lie in a folder which the lesson names, with the folder above that."""
    folders = [folder for written in lesson.files if "/" in (folder := written.strip("/"))]
    paths = (term for term, word in command.words.items() for folder in folders if f"/{folder}/" in f"/{word}/")
    return set(paths)


def _is_about_another_use(lesson: Lesson, command: _Command, shared: list[str], flags: set[str]) -> bool:
    """Whether a lesson gives the program a flag that the command lacks, as "Don't give pytest -n" does."""
    if flags or len(shared) > 1:
        return False
    return bool(re.search(rf"{re.escape(command.words[command.program])} -", lesson.text, re.IGNORECASE))
