"""Search by words, and look-up by id or topic."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import CONTENT_KINDS, LABEL
from indexer.search.hits import Hit
from indexer.search.meaning import Ask, meaning_of
from indexer.search.question import question_terms
from indexer.search.recency import later_first
from indexer.search.view import View, loose_name

_MOST_LISTED = 60
_SHORTEST_ID = 4
_TOPICS_IN_A_READ = 3  # Reading a file of many topics says nothing about which was wanted.


def search(view: View, query: str, limit: int, ask: Ask | None = None) -> list[Hit]:
    terms = question_terms(view, query)
    scores, meaning = view.scores(view.weigh(terms)), meaning_of(view, ask, query)
    if meaning.signals:
        top = max(scores, default=0) or 1
        for number, signal in meaning.signals.items():
            if scores[number] or number in meaning.sure:
                scores[number] += top * signal
    later_first(view, scores, terms)
    wanted = 2 * limit
    while True:  # Copies are dropped before the list is cut.
        best = view.best(scores, wanted)
        found = list(islice(view.distinct(best), limit))
        if len(found) == limit or len(best) < wanted:
            return [view.hit(number, scores[number]) for number in found]
        wanted *= 8


def topics_read(view: View, root: Path, path: str, first_line: int, last_line: int | None) -> list[str]:
    """The topics that an agent was after when it read these lines of a file."""
    path = os.path.join(root, path)
    names = {Path(os.path.relpath(form, root)).as_posix() for form in (os.path.realpath(path), os.path.abspath(path))}
    rows = (view.live[number] for name in names - {INDEX_FILE} for number in view.by_path.get(name, ()))
    seen = (row for row in rows if row.end_line >= first_line and row.start_line <= (last_line or row.start_line))
    topics = sorted({row.topic for row in seen if row.kind in CONTENT_KINDS})
    return topics if len(topics) <= _TOPICS_IN_A_READ else []


def suggestion(view: View, name: str) -> str:
    """The sentence " Did you mean …?" with the topic nearest to a name, or "" if none is near."""
    from difflib import get_close_matches

    close = get_close_matches(name, view.by_topic, n=1, cutoff=0.7)
    return f" Did you mean {close[0]!r}?" if close else ""


def show(view: View, name: str) -> list[Hit]:
    """A block by its id or the start of it, or all of a topic by its name or a part of that, or a link's target."""
    name = name.strip()
    if name in view.by_id:
        return [view.hit(view.by_id[name], 0)]
    _refuse_unseen_entry(view, name)
    if hits := _linked_to(view, name):
        return hits
    topics = sorted({row.topic for row in view.live.values()})
    matches = [name] if name in topics else [topic for topic in topics if loose_name(topic) == loose_name(name)]
    if not matches and (block_id := _id_starting(view, name)):
        return [view.hit(view.by_id[block_id], 0)]
    if not matches:
        under_heading = (n for n, row in view.live.items() if row.former and loose_name(row.former) == loose_name(name))
        if hits := _in_file_order(view, under_heading):
            return hits
    if not matches and name:
        matches = [topic for topic in topics if loose_name(name) in loose_name(topic)]
        if len(matches) > 1:
            raise MemidxError(f"{name!r} is part of several topics: {', '.join(matches[:8])}. Name one in full.")
    if not matches and (inside := _topics_rolled_up_as(view, name)):
        raise MemidxError(f"{name!r} holds several topics: {', '.join(inside[:_MOST_LISTED])}. Name one of them.")
    if not matches:
        raise MemidxError(f"No block or topic is called {name!r}.{suggestion(view, name)} Try `memidx search`.")
    # A section that was split is still shown whole.
    numbers = (n for n, row in view.live.items() if row.topic in matches or row.former in matches)
    return _in_file_order(view, numbers)


def _topics_rolled_up_as(view: View, name: str) -> list[str]:
    """The topics in a folder or of a month, as the index names those."""
    folder, month = name.removeprefix("./").rstrip("/") + "/", re.search(r"\d{4}-\d\d", name)
    rows = (view.live[numbers[0]] for numbers in view.by_topic.values())
    return sorted(row.topic for row in rows if row.path.startswith(folder) or (month and row.date[:7] == month[0]))


def _in_file_order(view: View, numbers: Iterable[int]) -> list[Hit]:
    return _each_once(view, sorted(numbers, key=lambda n: (view.live[n].path, view.live[n].start_line, n)))


def _refuse_unseen_entry(view: View, name: str) -> None:
    """If this is the id of an entry that the view leaves out, raise an error that says why."""
    number = next((number for number, record in view.records.items() if record.id == name), None)
    if number is None:
        return
    record = view.seen.get(number, view.records[number])
    if record.namespace not in ("", view.scope.namespace):
        raise MemidxError(f"{name} is of another namespace. Name that with --namespace.")
    if record.holds:
        raise MemidxError(
            f"{name} belongs to the branch {record.branch}. Add `--also-branch {record.branch}` to see it."
        )
    raise MemidxError(
        f"{name} is {record.status} or no memory. `memidx list --all` and `memidx timeline show` list those."
    )


def _linked_to(view: View, link: str) -> list[Hit]:
    """The blocks that a link leads to, such as memory/MEMORY_FULL.md#backups."""
    from urllib.parse import unquote

    path, _, anchor = unquote(link).removeprefix("./").partition("#")
    if path not in view.catalog.notes:
        return []
    from indexer.notes.links import slug

    wanted = (anchor, anchor.rstrip("0123456789").removesuffix("-"))
    rows = ((number, view.live[number]) for number in view.by_path.get(path, ()))
    return _in_file_order(view, (n for n, row in rows if not anchor or slug(row.former or row.topic) in wanted))


def _id_starting(view: View, start: str) -> str | None:
    """The one block id that starts so, or None. It is an error if several do."""
    if len(start) < _SHORTEST_ID:
        return None
    ids = sorted(block for block in view.by_id if block.startswith(start.lower()))
    if len(ids) > 1:
        raise MemidxError(f"{start!r} is the start of several ids: {', '.join(ids[:8])}. Give more of it.")
    return ids[0] if ids else None


def _each_once(view: View, numbers: Iterable[int]) -> list[Hit]:
    """These documents as hits, without the second one, a label, that a block with retired words in it has.

    Other hits that are equal stay: they are pieces of a long line that repeats itself.
    """
    found = [(view.hit(number, 0), view.live[number].kind == LABEL) for number in numbers]
    given = {hit for hit, is_label in found if not is_label}
    hits = []
    for hit, is_label in found:
        if not (is_label and hit in given):
            hits.append(hit)
            given.add(hit)
    return hits
