"""Where the last session left off: its subjects, its last request and the files that it changed."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from indexer import clock
from indexer.call import Call, read_only
from indexer.conversation.remarks import telling_words
from indexer.errors import MemidxError
from indexer.host_rows import ROWS
from indexer.notes.model import is_bare_date, short_hash
from indexer.recall.muting import muted_blocks
from indexer.recall.topic_file import one_line
from indexer.recall.turn import TurnPlan
from indexer.storage import own_files
from indexer.text.frames import printable
from indexer.text.secrets import mask
from indexer.text.size import estimate_tokens
from indexer.transcripts.actions import in_project

FOLDER = "last"
_DAYS_KEPT = 3
_MOST_TOKENS = 100
_LONGEST_REQUEST = 140  # Characters.
_TELLING = 1.0  # What the words of a request must be worth. "Looks good, commit it" says nothing by itself.
_SUBJECTS, _FILES = 3, 5


@dataclass
class LeftOff:
    """One session's record. Each list has the latest first."""

    time: float = 0
    request: str = ""
    subjects: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


def _is_on(call: Call) -> bool:
    settings = call.layout.settings
    return settings.last_session and settings.turn_log  # Who keeps no messages does not want this one kept.


def _files_of_scope(call: Call) -> str:
    return short_hash(call.scope.apart)


def _file_of(call: Call, session: str) -> Path:
    # A sub-agent's name ends in its own id, and what it changes is the session's work too.
    return call.state_folder / FOLDER / f"{_files_of_scope(call)}-{short_hash(session.rpartition('/')[0])}.json"


def _load(path: Path) -> LeftOff:
    return own_files.load_record(path, lambda record: LeftOff(**record), lambda _: None)


def _update(
    call: Call, session: str, request: str = "", subjects: Iterable[str] = (), files: Iterable[str] = ()
) -> None:
    with suppress(OSError, MemidxError):
        _drop_lapsed(call)
        if _is_on(call):
            path = _file_of(call, session)
            known = _load(path)
            subjects = list(dict.fromkeys([*subjects, *known.subjects]))[: 2 * _SUBJECTS]
            files = list(dict.fromkeys([*files, *known.files]))[:_FILES]
            own_files.save_record(path, vars(LeftOff(clock.now(), request or known.request, subjects, files)))


def _drop_lapsed(call: Call) -> None:
    for path in (call.state_folder / FOLDER).glob("*.json"):
        if not _is_on(call) or path.stat().st_mtime < time.time() - _DAYS_KEPT * 86400:
            path.unlink(missing_ok=True)


def note_request(call: Call, session: str, plan: TurnPlan) -> None:
    if plan.delivery.host and ROWS[plan.delivery.host].has_projects:  # The others carry their own sessions over.
        said = " ".join(plan.message.said.split())  # With secrets masked, and without what was pasted.
        request = _shortened(said, _LONGEST_REQUEST)
        if sum(telling_words(request).values()) < _TELLING:
            request = ""
        _update(call, session, request, plan.hits)


def _shortened(text: str, longest: int) -> str:
    return one_line(text, longest) + ("…" if len(text) > longest else "")


def note_changes(call: Call, session: str, files: Iterable[str], folder: str) -> None:
    paths = (in_project(file, folder or str(call.root)) for file in files)
    _update(call, session, files=[mask(path) for path in paths if not Path(path).is_absolute()])


@read_only
def described(call: Call, session: str, current_topic: str | None) -> str:
    """A line for a new session on the one before it, or nothing. The current topic has been named already."""
    if not _is_on(call):
        return ""
    others = (
        path
        for path in (call.state_folder / FOLDER).glob(f"{_files_of_scope(call)}-*.json")
        if path != _file_of(call, session)
    )
    with suppress(OSError, MemidxError, ValueError):
        last = max((one for one in map(_load, others) if one.request), key=lambda one: one.time)
        if clock.now() - last.time < _DAYS_KEPT * 86400:
            subjects = [name for name in _still_to_be_named(call, last.subjects) if name != current_topic]
            return _within_limit(last, subjects[:_SUBJECTS])
    return ""


def _still_to_be_named(call: Call, subjects: list[str]) -> Iterator[str]:
    """Topics under their present names, without those that are gone, private or muted."""
    view = call.view()
    muted = muted_blocks(view, call.layout.settings.review)
    for name in dict.fromkeys(name for stored in subjects for name in view.present_names(stored)[:1]):
        if not (muted.issuperset(view.by_topic.get(name, ())) or is_bare_date(name)):
            yield one_line(name, 40)


def _within_limit(last: LeftOff, subjects: list[str]) -> str:
    files, request = list(last.files), last.request
    while True:
        parts = [f"Last session ({clock.stamp(last.time)[5:10]}, not a task) ended with: “{request}”"]
        if subjects:
            parts.append(f"Subjects: {', '.join(subjects)}.")
        if files:
            parts.append(f"Changed: {', '.join(files)}")
        text = printable(" ".join(" ".join(parts).split()))
        if estimate_tokens(text) <= _MOST_TOKENS:
            return text
        if estimate_tokens(request) > _MOST_TOKENS / 2.5 or not (files or subjects):
            request = _shortened(request, len(request) * 3 // 4)
        elif len(files) >= len(subjects):
            files.pop()
        else:
            subjects = subjects[:-1]
