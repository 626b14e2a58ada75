"""Search by words, and look-up by id or topic."""

from itertools import islice

from indexer.errors import MemidxError
from indexer.search.hits import Hit
from indexer.search.query import query_terms
from indexer.search.view import View, loose

_SHORTEST_ID = 4


def search(view: View, query: str, limit: int) -> list[Hit]:
    scores = view.scores(view.weigh(query_terms(query)))
    wanted = 2 * limit
    while True:  # Copies are dropped before the list is cut.
        best = view.best(scores, wanted)
        found = list(islice(view.distinct(best), limit))
        if len(found) == limit or len(best) < wanted:
            return [view.hit(number, scores[number]) for number in found]
        wanted *= 8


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
    path, _, anchor = unquote(name).removeprefix("./").partition("#")
    if path in view.catalog.notes:  # A link from the index.
        from indexer.notes.links import slug

        in_file = sorted((row.start_line, number, row.topic) for number, row in view.live.items() if row.path == path)
        wanted = (anchor, anchor.rstrip("0123456789").removesuffix("-"))
        if hits := [view.hit(number, 0) for _, number, topic in in_file if not anchor or slug(topic) in wanted]:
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
    return [view.hit(number, 0) for _, _, number in rows]
