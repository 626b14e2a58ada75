"""Gives each section of a file its subject. It depends on that file alone, so that every clone agrees."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from indexer.notes import host_text
from indexer.notes.cutting import Passage
from indexer.notes.headings import is_about_any_day, is_diary_title, is_shape, subject_of
from indexer.notes.model import BETWEEN_HEADINGS, WRITTEN, is_bare_date
from indexer.notes.outline import Placed, name_of
from indexer.text import function_words
from indexer.text.size import width
from indexer.text.terms import count_terms

_HUGE = 5000  # Width from which a section is split at its subheadings.
_LONG_RUN = 24  # Bullets in a section.
_RELATED = 0.1  # The share of a run's bullets that must have a word of their heading.
_BULLETS_READ = 100
_BULLET = re.compile(r"^[-*+] .*", re.MULTILINE)
# A heading in the plural, or with one of these, collects many things, which need not repeat its words.
_COLLECTION = re.compile(
    r"[a-rt-z]s\b|\b(?:memory|list|log|todo|history|learned|people|backlog|about|profile|workflow|project|timeline)\b"
    r"|[記记紀纪][錄录憶忆]|清[單单]|偏好|[規规][則则]|教[訓训]|[經经][驗验]|事[項项件實实]|待[辦办]|[關关][於于]",
    re.IGNORECASE,
)


class Home(NamedTuple):
    topic: str
    subheadings: tuple[str, ...]


def name_of_note(path: str, stated: str) -> str:
    """The name of an undated note, given its title. One called Status or Notes is named by where it lies."""
    folder, file = posixpath.split(posixpath.splitext(path)[0])
    if stated and not is_shape(stated):
        return stated
    stem, folder = name_of(file), name_of(posixpath.basename(folder.removeprefix("memory")))
    is_stem_generic = is_shape(stem) or stem.lower() in ("readme", "index")
    if not is_stem_generic:
        return stem
    name = stated if any(map(str.isalnum, stated)) else stem
    return f"{folder}{BETWEEN_HEADINGS}{name}" if folder else name or "?"


def name_of_day(path: str, stated: str, date: str) -> tuple[str, bool]:
    """The name of a dated note, and whether that is a title of its own, which makes all of it one subject."""
    if stated and not is_diary_title(stated):
        return subject_of(stated), True
    stem = name_of(posixpath.splitext(posixpath.basename(path))[0])
    slug = subject_of(re.sub(r"[-_ ]+\d{4,6}$", "", subject_of(stem).replace("_", "-")))
    if not is_diary_title(slug):
        return slug, False
    return next((name for name in (stated, stem) if is_bare_date(name)), date), False


def homes_in_day(placed: list[Placed], lines: list[str], name: str, is_titled: bool) -> list[Home]:
    """The topics of a dated note. Headings without a subject, and all those of a titled note, belong to its name."""
    homes = []
    for run in _runs(placed):
        heading = run[0].topic
        is_under_title = is_titled and run[0].section.level != 1
        if not heading or _is_a_hosts(heading):
            homes += [Home(heading or name, spot.subheadings) for spot in run]
        elif is_under_title or (is_titled and is_about_any_day(heading)):
            homes += [Home(name, (heading, *spot.subheadings)) for spot in run]
        elif is_about_any_day(heading):
            homes += [_own_subject(spot, is_in_day=True) or Home(name, (heading, *spot.subheadings)) for spot in run]
        else:
            homes += _split_if_huge(run, lines, subject_of(heading))
    return homes


def homes_in_memory_file(placed: list[Placed], lines: list[str], name: str, other: str) -> list[Home]:
    """The topics of MEMORY.md or the content file. `other` is the topic of text that has no subject."""
    runs = list(_runs(placed))
    spellings = Counter(map(subject_of, {run[0].topic for run in runs}))
    homes = []
    for run in runs:
        heading = run[0].topic
        if not heading or _is_a_hosts(heading):
            homes += [Home(heading or name, spot.subheadings) for spot in run]
        elif is_bare_date(heading):
            homes += [_own_subject(spot, is_in_day=True) or Home(heading, spot.subheadings) for spot in run]
        elif is_shape(heading):
            homes += [_own_subject(spot, is_in_day=False) or Home(other, (heading, *spot.subheadings)) for spot in run]
        else:
            subject = subject_of(heading)
            homes += _split_if_huge(run, lines, subject if subject and spellings[subject] > 1 else heading)
    return homes


def _runs(placed: list[Placed]) -> Iterator[list[Placed]]:
    """The sections, cut at each heading that opens a topic of the outline."""
    run: list[Placed] = []
    for spot in placed:
        if spot.opens_topic and run:
            yield run
            run = []
        run.append(spot)
    yield run


def _is_a_hosts(heading: str) -> bool:
    return host_text.is_report_heading(heading) or host_text.is_promoted_heading(heading)


def _own_subject(spot: Placed, is_in_day: bool) -> Home | None:
    """The home of a section under a heading that has no subject, if its subheading has one."""
    if not spot.subheadings:
        return None
    heading, *below = spot.subheadings
    if is_about_any_day(heading) if is_in_day else is_shape(heading):
        return None
    return Home(subject_of(heading) if is_in_day else heading, tuple(below))


def _split_if_huge(run: list[Placed], lines: list[str], topic: str) -> list[Home]:
    whole = [Home(topic, spot.subheadings) for spot in run]
    if len(run) < 3 or width("".join(lines[run[0].section.start : run[-1].section.end])) < _HUGE:
        return whole
    parts = {spot.subheadings[0] for spot in run if spot.subheadings and not is_about_any_day(spot.subheadings[0])}
    if len(parts) < 2:
        return whole
    return [
        Home(f"{topic}{BETWEEN_HEADINGS}{home.subheadings[0]}", home.subheadings[1:])
        if home.subheadings and home.subheadings[0] in parts
        else home
        for home in whole
    ]


def strays(home: Home, passages: list[Passage]) -> set[int]:
    """The first lines of the passages that are a long run of bullets on other things than their heading.

    Agents append to the end of a file, under whichever heading is last. The first passage is taken to be its own.
    """
    later = [passage for passage in passages[1:] if passage.kind == WRITTEN and not passage.record]
    if not later or home.subheadings or BETWEEN_HEADINGS in home.topic:  # Who divides a section, files things.
        return set()
    if _COLLECTION.search(home.topic) or is_bare_date(home.topic):
        return set()
    bullets = {passage.start: _BULLET.findall(passage.text) for passage in later}
    lists = {p.start: bullets[p.start] for p in later if 2 * sum(map(len, bullets[p.start])) > len(p.text)}
    if len(_BULLET.findall(passages[0].text)) + sum(map(len, lists.values())) < _LONG_RUN:
        return set()
    subject = {term for term in count_terms(home.topic)[0] if len(term) > 1 and term not in function_words.ENGLISH}
    sample = [bullet for found in lists.values() for bullet in found][:_BULLETS_READ]
    related = sum(not subject.isdisjoint(count_terms(bullet)[0]) for bullet in sample)
    return set(lists) if subject and related < _RELATED * len(sample) else set()
