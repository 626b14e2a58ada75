"""The lessons about a command. One must name what sets this command apart, and not only its program."""

import re
from collections import Counter
from itertools import pairwise, takewhile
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
_RARE, _UNCOMMON = 3.0, 2.0
_SHORTEST_PART, _TELLING_PART = 4, 1.4
_MOST_WITH_A_PART = 3  # Lessons.
_MOST_WORDS = 40
# A rule on a program is seldom meant for these, which change nothing.
_LOOKS = frozenset("ps ls list logs info status show get describe inspect view top --list --describe --dry-run".split())
_MESSAGE_FLAGS = ("-m", "-am", "--message", "--title", "--body")  # What follows is prose about something else.
_FORBIDS = re.compile(r"(?i)(?:\b(?:no|not|never|avoid)\b|n['’]t|不要|[别別]|禁止)[^.。;；]*$")
_PRESCRIBES = re.compile(r"(?i)(?:\b(?:use|run|always|must|with|as|via|prefer)\b|[用要]|必[须須]|[执執运運]行)[^.。]*$")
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
    after_a_flag = {argument for before, argument in pairwise(command) if re.fullmatch(r"-[\w-]+", before)}
    has_subcommand = any(word.isalpha() and word not in after_a_flag for word in words[1:2])
    if flags & {"-f", "--force"}:
        words.append("force")
    words += [name for word in words if "/" in word and "." in (name := word.rpartition("/")[2])]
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


class _Match(NamedTuple):
    """What a lesson has of a command."""

    words: list[str]  # As terms.
    pairs: list[tuple[str, str]]
    flags: set[str]
    parts: set[str]
    places: set[str]


def _match(lesson: Lesson, command: _Command) -> _Match:
    pairs = [pair for pair in command.pairs if pair in lesson.pairs and _may_be_a_pair(command, pair)]
    paired = {term for pair in pairs for term in pair}
    words = [
        term
        for term, word in command.words.items()
        if term in lesson.terms and (worth(word) or term in paired or _is_early(command, term))
    ]
    flags = command.flags & lesson.flags
    # The parts of a word or flag that is shared whole say no more than it does.
    counted = {
        term for word in [*(command.words[term] for term in words), *flags] for term in word_terms(word.strip("-"))
    }
    parts = (command.parts.keys() & lesson.parts) - counted
    return _Match(words, pairs, flags, parts, _places_named(lesson, command) - set(words))


def _score(lesson: Lesson, command: _Command, naming: Counter[str]) -> float:
    """`naming` has the number of lessons that each of the command's words and flags is in."""
    match = _match(lesson, command)
    words, pairs, flags, parts, places = match
    runners = {term for pair in pairs for term in pair} - command.words.keys()
    signs = len(words) + len(flags) + len(parts) + len(places) + len(runners)
    if not signs or _is_about_another_use(lesson, command, match):
        return 0
    score = sum(max(_LEAST_FOR_A_WORD, worth(command.words[term])) for term in words) + _FOR_A_PAIR * len(pairs)
    score += sum(_FOR_A_FLAG for flag in flags if words or parts or is_name(flag[2:]))
    score += _RARE * len(places) + sum(command.parts[term] for term in parts)
    if signs > 1:
        return score if lesson.cautions or pairs or flags or signs > 2 else 0
    # One sign is enough if nothing else is called so, and it is the very thing that the command runs or works on.
    if words:
        is_singular = naming[words[0]] == 1 and score >= _RARE
        return _ENOUGH * (is_singular and (words[0] == command.program or len(words[0]) >= _SHORTEST_PART))
    if flags:
        (flag,) = flags
        is_rare = naming[flag] == 1 and len(flag) > _SHORTEST_PART and worth(flag[2:]) >= _UNCOMMON
        return _ENOUGH * (lesson.cautions and (is_rare or bool(score)))
    return _ENOUGH * (lesson.cautions and not parts)


def _may_be_a_pair(command: _Command, pair: tuple[str, str]) -> bool:
    """Whether two words can name something. "Compose down" does, though "down" alone says nothing."""
    first, second = pair
    return first not in function_words.ENGLISH and (second not in function_words.ENGLISH or _is_early(command, second))


def _is_early(command: _Command, term: str) -> bool:
    return term in list(command.words)[:3] and len(term) > 1


def _places_named(lesson: Lesson, command: _Command) -> set[str]:
    """The command's paths that lie in a folder which the lesson names, with the folder above that."""
    folders = [folder for written in lesson.files if "/" in (folder := written.strip("/"))]
    paths = (term for term, word in command.words.items() for folder in folders if f"/{folder}/" in f"/{word}/")
    return set(paths)


def _is_about_another_use(lesson: Lesson, command: _Command, match: _Match) -> bool:
    """Whether a lesson has only the tool in common with a command, and is about something else that it can do."""
    if match.parts or match.places or any(len(flag) > 2 for flag in match.flags):
        return False
    spelled = [code for code in lesson.code if whole_term(code.partition(" ")[0]) == command.program]
    if spelled and set(match.words) <= set(list(command.words)[:3]) and not match.flags:
        return not any(_is_this_use(lesson, code, command) for code in spelled) or _is_only_the_tool(command, match)
    leading = list(command.words)[:2]
    if not set(match.words) <= set(leading):
        return False
    if _is_only_the_tool(command, match):
        return True
    if match.flags or not match.words:
        return False
    # "Don't give pytest -n" is nothing to a command without that flag.
    with_flag = re.search(rf"{re.escape(command.words[match.words[-1]])} -", lesson.text, re.IGNORECASE)
    return bool(with_flag and (len(match.words) == 1 or _FORBIDS.search(lesson.text, 0, with_flag.start())))


def _is_only_the_tool(command: _Command, match: _Match) -> bool:
    leading = list(command.words)[:2]
    if match.pairs or not (command.has_subcommand and set(match.words) <= set(leading)):
        return False
    # The second word may be a tool too, which the first only starts.
    is_a_tool = len(command.words) > 2 and worth(command.words[leading[1]]) >= _UNCOMMON
    return leading[1] not in match.words or is_a_tool


def _is_this_use(lesson: Lesson, code: str, command: _Command) -> bool:
    """Whether a command that a lesson spells out is this one, or is how the lesson wants this one to be run."""
    written = re.sub(r"<[^<>]*>", "", code).split()
    words = _read(tuple(takewhile(lambda word: not word.startswith("-") and "=" not in word, written))).words
    own = list(command.words)
    if any(term != own[place] for place, term in enumerate(list(words)[: min(3, len(own))])):
        return False
    lacks_a_flag = not _read(tuple(written)).flags <= command.flags
    before = lesson.text.partition(f"`{code}`")[0]
    return not lacks_a_flag or bool(_PRESCRIBES.search(before) and not _FORBIDS.search(before))
