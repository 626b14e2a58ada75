"""Shows, line by line, that the old MEMORY.md is still there and can be found."""

from collections import Counter, defaultdict

from indexer.notes.front_matter import FrontMatter
from indexer.notes.host_text import prose
from indexer.notes.parse import bare_lines, visible_lines
from indexer.search.view import View
from indexer.sync.moving import line_identity
from indexer.text.secrets import mask, mask_private_keys
from indexer.text.terms import count_terms


def worded_lines(text: str) -> list[str]:
    return [line for line in bare_lines(text) if any(map(str.isalnum, line))]


def places(texts: dict[str, str]) -> dict[str, list[tuple[str, int]]]:
    """Where each line of these files stands."""
    found = defaultdict(list)
    for path, text in texts.items():
        for number, line in enumerate(bare_lines(text), 1):
            found[line_identity(line)].append((path, number))
    return found


def count_kept(old_text: str, texts: dict[str, str]) -> int:
    """How many of the old text's lines with words are in these files."""
    held = places(texts)
    return sum(line_identity(line) in held for line in worded_lines(old_text))


def count_searchable(old_text: str, texts: dict[str, str], view: View) -> int:
    """How many old lines can be found: a word of the line gives a block at or below the line's new place."""
    held = places(texts)
    last_line: dict[str, dict[str, int]] = {}

    def reaches(term: str, path: str, number: int) -> bool:
        if term not in last_line:
            ends = last_line[term] = defaultdict(int)
            for document in view.postings(term)[0]:
                row = view.live[document]
                ends[row.path] = max(ends[row.path], row.end_line)
        return last_line[term][path] >= number

    found = 0
    shown = visible_lines(mask_private_keys(old_text), FrontMatter(), is_index=False)
    for (line, visible), times in Counter(zip(bare_lines(old_text), shown, strict=False)).items():
        if any(map(str.isalnum, line)):
            # Conflict markers and a host's bookkeeping have no words to be found by.
            terms = sorted(count_terms(prose(mask(visible)))[0], key=len, reverse=True)[:3]
            now = held.get(line_identity(line), [])
            if now and (not terms or any(reaches(term, *place) for term in terms for place in now)):
                found += times
    return found
