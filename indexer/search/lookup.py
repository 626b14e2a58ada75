"""Search by words, and look-up by id or topic."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import CONTENT_KINDS
from indexer.search.hits import Hit
from indexer.search.meaning import Ask, meaning_of
from indexer.search.question import question_terms
from indexer.search.recency import later_first
from indexer.search.view import View, loose

_SHORTEST_ID = 4
_TOPICS_IN_A_READ = 3  # Reading a file of many topics says nothing about which was wanted.


def search(view: View, query: str, limit: int, ask: Ask | None = None) -> list[Hit]:
    terms = question_terms(view, query)
    scores, meaning = view.scores(view.weigh(terms)), meaning_of(view, ask, query)
    top = max(scores, default=0) or 1 if meaning.signals else 0
    for number, signal in meaning.signals.items():
        scores[number] += top * signal * bool(scores[number] or number in meaning.sure)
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
    from difflib import get_close_matches

    close = get_close_matches(name, view.by_topic, n=1, cutoff=0.7)
    return f" Did you mean {close[0]!r}?" if close else ""


def show(view: View, name: str) -> list[Hit]:
    """A block by its id or the start of it, or all of a topic by its name or a part of that, or a link's target."""
    from urllib.parse import unquote

    name = name.strip()
    if name in view.by_id:
        return [view.hit(view.by_id[name], 0)]
    if unseen := [number for number, record in view.records.items() if record.id == name]:
        record = view.seen.get(unseen[0], view.records[unseen[0]])
        if record.get("ns") not in ("", view.scope.namespace):
            raise MemidxError(f"{name} is of another namespace. Name that with --namespace.")
        if record.holds:
            raise MemidxError(
                f"{name} belongs to the branch {record.branch}. Add `--also-branch {record.branch}` to see it."
            )
        raise MemidxError(
            f"{name} is {record.status} or no memory. `memidx list --all` and `memidx timeline show` list those."
        )
    path, _, anchor = unquote(name).removeprefix("./").partition("#")
    if path in view.catalog.notes:  # A link from the index.
        from indexer.notes.links import slug

        in_file = sorted((row.start_line, number, row.topic) for number, row in view.live.items() if row.path == path)
        wanted = (anchor, anchor.rstrip("0123456789").removesuffix("-"))
        if hits := _each_once(view, (n for _, n, topic in in_file if not anchor or slug(topic) in wanted)):
            return hits
    topics = sorted({row.topic for row in view.live.values()})
    matches = [topic for topic in topics if topic == name] or [topic for topic in topics if loose(topic) == loose(name)]
    if not matches and len(name) >= _SHORTEST_ID:
        ids = sorted(block for block in view.by_id if block.startswith(name.lower()))
        if len(ids) > 1:
            raise MemidxError(f"{name!r} is the start of several ids: {', '.join(ids[:8])}. Give more of it.")
        if ids:
            return [view.hit(view.by_id[ids[0]], 0)]
    if not matches and name:
        matches = [topic for topic in topics if loose(name) in loose(topic)]
        if len(matches) > 1:
            raise MemidxError(f"{name!r} is part of several topics: {', '.join(matches[:8])}. Name one in full.")
    if not matches:
        raise MemidxError(f"No block or topic is called {name!r}.{suggestion(view, name)} Try `memidx search`.")
    rows = sorted((row.path, row.start_line, number) for number, row in view.live.items() if row.topic in matches)
    return _each_once(view, (number for _, _, number in rows))


def _each_once(view: View, numbers: Iterable[int]) -> list[Hit]:
    """A block with retired words in it is indexed twice."""
    return list(dict.fromkeys(view.hit(number, 0) for number in numbers))
