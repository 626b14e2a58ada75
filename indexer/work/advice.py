"""What a tool call adds: the few lessons that are surely about it, and that the model has not had in this session."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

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
from indexer.work.by_file import about_file
from indexer.work.lessons import Lesson, shown_text

_MOST_LESSONS = 3
_MOST_TOKENS = 200
_MOST_COMMANDS = 8
_NEAR_THE_BEST = 0.5
_FOR_AN_ERROR = 2
ABOUT_FILE, ABOUT_COMMAND, ABOUT_ERROR = "is about a file that was opened", "is about a command", "is about an error"


@dataclass
class Advice:
    text: str = ""
    keys: list[str] = field(default_factory=list)  # Of what the model has once the text has reached it.
    added: list[tuple[Hit, str]] = field(default_factory=list)  # Each lesson as it is shown, and why.


@read_only
def advise(call: Call, action: Action, folder: str, delivery: Delivery) -> Advice:
    """The lessons for something that an agent has done in a folder."""
    view = call.view()
    found = list(_found(view.without_cues(), action, folder, str(call.root)))
    # The lesson on an error is wanted before any on the command that gave it.
    found.sort(key=lambda one: (one[2] != ABOUT_ERROR, -one[1]))
    if not found:
        return Advice()
    muted = muted_blocks(view, call.layout.settings.review)
    labelled, budget = labeller(call), min(_MOST_TOKENS, call.layout.settings.budget)
    advice, quotes, weighed = Advice(), list[str](), set[str]()
    for lesson, score, reason in found:
        # What the model has takes its place like any other, or lesser ones would trickle in, call after call.
        if len(weighed) == _MOST_LESSONS or score < _NEAR_THE_BEST * found[0][1]:
            break
        if lesson.number in muted or lesson.text in weighed:
            continue
        weighed.add(lesson.text)
        whole = labelled(replace(view.hit(lesson.number, score), text=shown_text(view, lesson.number)))
        keys = [f"{key_of(whole)}:{piece}" for piece in pieces_within(whole.text, lesson.start, lesson.end)]
        known: Collection[str] = {*delivery.known, *advice.keys}
        if key_of(whole) in known or keys[0] in known or is_among(lesson.text, delivery.loaded()):
            continue
        shown = _as_shown(whole, lesson)
        text = framed([*quotes, quote_of(shown, shown.text, is_excerpt=False)], [], delivery)
        if estimate_tokens(text) <= budget and delivery.fits(text):
            quotes.append(quote_of(shown, shown.text, is_excerpt=False))
            advice.text = text
            advice.keys += [key_of(whole)] if lesson.text == whole.text.strip() else keys
            advice.added.append((shown, reason))
    if advice.text and delivery.folder:
        advice.keys.append(FOLDER_KEY)
    return advice


def _found(view: View, action: Action, folder: str, root: str) -> Iterator[tuple[Lesson, float, str]]:
    for lesson, score in about_error(view, mask(action.error)).items() if action.error else ():
        yield lesson, _FOR_AN_ERROR * score, ABOUT_ERROR
    for command in action.commands[:_MOST_COMMANDS]:
        yield from ((lesson, score, ABOUT_COMMAND) for lesson, score in about_command(view, command).items())
    for file in action.files:
        # Who has a note open needs no line of it.
        if os.path.relpath(os.path.join(folder, file), root).replace(os.sep, "/") not in view.by_path:
            for lesson, score in about_file(view, in_project(file, folder)).items():
                yield lesson, score, ABOUT_FILE


def _as_shown(whole: Hit, lesson: Lesson) -> Hit:
    """A block cut down to one lesson, with that lesson's own lines."""
    # A piece of a table starts with header lines that stand elsewhere in the file.
    header_lines = max(0, whole.text.count("\n") - (whole.end_line - whole.start_line))
    first = max(whole.start_line, whole.start_line + whole.text.count("\n", 0, lesson.start) - header_lines)
    return replace(whole, text=lesson.text, start_line=first, end_line=first + lesson.text.count("\n"))
