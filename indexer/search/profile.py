"""The profile that MEMORY.md has, held against the notes as they are now."""

from indexer.notes.profile import line_for, profile_in
from indexer.notes.region import unstyled
from indexer.search.view import View


def profile_in_force(view: View, index: str) -> list[str]:
    """Its heading, and each entry's text as recall would show it. An entry that no longer holds is left out."""
    written = profile_in(index.splitlines()) if view.records else []
    if len(written) < 2:
        return []
    wanted = set(map(unstyled, written[1:]))
    starts = {line[2:6] for line in wanted}
    numbers = (n for n, record in view.seen.items() if n in view.live and unstyled(record.content[:20])[:4] in starts)
    lines = [view.document(n).text for n in numbers if unstyled(line_for(view.records[n])) in wanted]
    return [written[0], *dict.fromkeys(lines)] if lines else []
