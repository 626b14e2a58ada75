"""What a tool call adds: the few lessons that are surely about it, and that the model has not had in this session."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from heapq import nlargest
from itertools import takewhile
from typing import NamedTuple

from indexer.call import Call, read_only
from indexer.conversation.labels import labeller
from indexer.recall.excerpts import pieces_within
from indexer.recall.muting import muted_blocks
from indexer.recall.packing import FOLDER_KEY, Delivery, framed, is_among, key_of, quote_of
from indexer.search.hits import Hit
from indexer.search.view import View
from indexer.text.secrets import mask
from indexer.text.size import estimate_tokens
from indexer.transcripts.actions import Action, in_project
from indexer.work.by_command import about_command
from indexer.work.by_error import about_error
from indexer.work.by_file import about_file, covered_by_paths
from indexer.work.lessons import Lesson, is_past_or_planned, shown_text
from indexer.work.remedies import is_of_a_write_up, remedy, with_what_it_leads_to

_MOST_LESSONS = 3
_MOST_TOKENS = 200
_MOST_COMMANDS = 8
_MOST_READ, _MOST_WEIGHED = 10, 60  # Lessons.
_NEAR_THE_BEST = 0.5
_FOR_AN_ERROR = 2
ABOUT_FILE, ABOUT_COMMAND, ABOUT_ERROR = "is about a file that was opened", "is about a command", "is about an error"


class _Found(NamedTuple):
    lesson: Lesson
    score: float
    reason: str


@dataclass
class Advice:
    text: str = ""
    keys: list[str] = field(default_factory=list)  # Of what the model has once the text has reached it.
    added: list[tuple[Hit, str]] = field(default_factory=list)  # Each lesson as it is shown, and why.


@read_only
def advise(call: Call, action: Action, folder: str, delivery: Delivery) -> Advice:
    """The lessons for something that an agent has done in a folder."""
    view = call.view()
    folder_of_notes, plain = str(call.root), view.without_cues()
    # Who has a note open needs no line of it.
    files = [
        in_project(file, folder)
        for file in action.files
        if os.path.relpath(os.path.join(folder, file), folder_of_notes).replace(os.sep, "/") not in view.by_path
    ]
    matched = list(_matched(plain, action, files))
    declared = [lesson for file in files if not os.path.isabs(file) for lesson in covered_by_paths(plain, file)]
    if not (matched or declared):
        return Advice()
    muted = muted_blocks(view, call.layout.settings.review)
    # A note with `paths` is wanted whole, so what one call has no room for comes with the next.
    wanted = _best([one for one in matched if one.lesson.number not in muted])
    wanted += [_Found(lesson, 0, ABOUT_FILE) for lesson in declared if lesson.number not in muted]
    labelled, budget = labeller(call), min(_MOST_TOKENS, call.layout.settings.budget)
    advice, quotes = Advice(), list[str]()
    for lesson, score, reason in wanted[:_MOST_WEIGHED]:
        whole = labelled(replace(view.hit(lesson.number, score), text=shown_text(view, lesson.number)))
        keys = [f"{key_of(whole)}:{piece}" for piece in pieces_within(whole.text, lesson.start, lesson.end)]
        known: Collection[str] = {*delivery.known, *advice.keys}
        if not keys or key_of(whole) in known or keys[0] in known or is_among(lesson.text, delivery.loaded()):
            continue
        shown = _as_shown(whole, lesson)
        quote = quote_of(whole if lesson.is_cut else shown, shown.text, is_excerpt=lesson.is_cut)
        text = framed([*quotes, quote], [], delivery)
        if estimate_tokens(text) <= budget and delivery.fits(text):
            quotes.append(quote)
            advice.text = text
            advice.keys += [key_of(whole)] if lesson.text == whole.text.strip() else keys
            advice.added.append((shown, reason))
    if advice.text and delivery.folder:
        advice.keys.append(FOLDER_KEY)
    return advice


def _matched(view: View, action: Action, files: list[str]) -> Iterator[_Found]:
    by_error = about_error(view, mask(action.error)) if action.error else {}
    for lesson in nlargest(_MOST_READ, by_error, key=by_error.__getitem__):
        yield _Found(remedy(view, lesson), _FOR_AN_ERROR * by_error[lesson], ABOUT_ERROR)
    by_use = [(about_command(view, command), ABOUT_COMMAND) for command in action.commands[:_MOST_COMMANDS]]
    for scores, reason in [*by_use, *((about_file(view, file), ABOUT_FILE) for file in files)]:
        for lesson in nlargest(_MOST_READ, scores, key=scores.__getitem__):
            if not (is_past_or_planned(view, lesson) or is_of_a_write_up(view, lesson)):
                yield _Found(with_what_it_leads_to(view, lesson), scores[lesson], reason)


def _best(matched: list[_Found]) -> list[_Found]:
    """What the model has takes its place among these like any other, or lesser ones would trickle in, call by call."""
    # The lesson on an error is wanted before any on the command that gave it.
    in_order = sorted(matched, key=lambda one: (one.reason != ABOUT_ERROR, -one.score))
    best: dict[str, _Found] = {}
    for one in takewhile(lambda one: one.score >= _NEAR_THE_BEST * in_order[0].score, in_order):
        best.setdefault(one.lesson.text, one)
    return list(best.values())[:_MOST_LESSONS]


def _as_shown(whole: Hit, lesson: Lesson) -> Hit:
    """A block cut down to one lesson, with that lesson's own lines."""
    # A piece of a table starts with header lines that stand elsewhere in the file.
    header_lines = max(0, whole.text.count("\n") - (whole.end_line - whole.start_line))
    first = max(whole.start_line, whole.start_line + whole.text.count("\n", 0, lesson.start) - header_lines)
    return replace(whole, text=lesson.text, start_line=first, end_line=first + lesson.text.count("\n"))
