"""Combining versions of a file, line by line."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher

_MOST_PAIRS = 300 * 300  # Of lines for difflib to compare at once. Its time is quadratic when edits are scattered.


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Each range that differs: its start and end in `old`, then in `new`. Git and editors convert line ends at will."""
    left, right = [line.rstrip("\r\n") for line in old], [line.rstrip("\r\n") for line in new]
    shorter = min(len(left), len(right))
    head = next((n for n in range(shorter) if left[n] != right[n]), shorter)
    tail = next((n for n in range(shorter - head) if left[-1 - n] != right[-1 - n]), shorter - head)
    left, right = left[head : len(left) - tail], right[head : len(right) - tail]
    anchors = _anchors(left, right) if len(left) * len(right) > _MOST_PAIRS else []
    old_at = new_at = 0
    for old_stop, new_stop in [*anchors, (len(left), len(right))]:
        if left[old_at:old_stop] != right[new_at:new_stop]:
            matcher = SequenceMatcher(None, left[old_at:old_stop], right[new_at:new_stop])
            old_base, new_base = head + old_at, head + new_at
            for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
                if tag != "equal":
                    yield old_base + old_start, old_base + old_end, new_base + new_start, new_base + new_end
        old_at, new_at = old_stop + 1, new_stop + 1


def _anchors(left: list[str], right: list[str]) -> list[tuple[int, int]]:
    """Pairs of equal lines, as in patience diff: of those that each side has once, the most that keep their order."""
    in_left = Counter(left)
    in_right = defaultdict(list)
    for place, line in enumerate(right):
        in_right[line].append(place)
    pairs = [(n, in_right[line][0]) for n, line in enumerate(left) if in_left[line] == len(in_right[line]) == 1]
    ends: list[tuple[int, int]] = []  # For each length, the last pair of the chain that ends soonest.
    previous = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        if length:
            previous[pair] = ends[length - 1]
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and chain[-1] in previous:
        chain.append(previous[chain[-1]])
    return chain[::-1]


def revert(before: list[str], after: list[str], current: list[str]) -> list[str] | None:
    """Take back the step from `before` to `after`, keeping later edits. None if they touch a line that it added."""
    edited: set[int] = set()
    written: dict[int, list[str]] = {}
    for start, end, new_start, new_end in _differences(after, current):
        edited.update(range(start, end))
        written[end] = current[new_start:new_end]
    added: set[int] = set()
    removed: dict[int, list[str]] = {}
    for start, end, old_start, old_end in _differences(after, before):
        added.update(range(start, end))
        removed[start] = before[old_start:old_end]
    if any(after[number].strip() for number in edited & added):
        return None
    # An agent may have written the old text back itself.
    back_already = Counter(line.strip() for lines in written.values() for line in lines)
    surviving = iter(_surviving(after, current))
    merged: list[str] = []
    dropped_heading: list[str] = []
    for number in range(len(after) + 1):
        missing = [line for line in removed.get(number, []) if not (line.strip() and _take(back_already, line))]
        if any(map(str.strip, missing)) or missing == removed.get(number):
            merged += missing
        later = written.get(number, [])
        first_written = next(filter(str.strip, later), "")
        if first_written and not first_written.startswith("#"):
            merged += dropped_heading  # What was added under a heading must not end up under the one before.
            dropped_heading = []
        merged += later
        if number < len(after) and number not in edited:
            line = next(surviving)
            if line.startswith("#"):
                dropped_heading = [line] if number in added else []
            if number not in added:
                merged.append(line)
    return merged


def _take(stock: Counter[str], line: str) -> bool:
    """Use up one copy of a line, and return whether there was one left."""
    stock[line.strip()] -= 1
    return stock[line.strip()] >= 0


def _surviving(old: list[str], new: list[str]) -> list[str]:
    """The lines of `new` that `old` has too, with the line ends of `new`."""
    fresh = {number for _, _, start, end in _differences(old, new) for number in range(start, end)}
    return [line for number, line in enumerate(new) if number not in fresh]


def bring_back(old: list[str], current: list[str], vanished: list[str]) -> list[str]:
    """Put vanished lines back where they stood. Every current line stays."""
    merged: list[str] = []
    position, lost = 0, Counter(map(str.strip, vanished))
    for old_start, old_end, start, end in _differences(old, current):
        merged += current[position:start]
        missing = old[old_start:old_end]
        if any(lost[line.strip()] > 0 for line in missing):
            # Headings, fences and blank lines come back with the text that they framed.
            merged += [line for line in missing if _take(lost, line) or not _is_prose(line)]
        merged += current[start:end]
        position = end
    return merged + current[position:]


def _is_prose(line: str) -> bool:
    return any(map(str.isalnum, line)) and not line.lstrip().startswith(("#", "```", "~~~"))
