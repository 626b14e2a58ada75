"""Which blocks the user has muted: automatic recall leaves them out, and search does not.

A mute is a decision in memidx.toml. Its `topic` is a name, and its `detail` is a kind followed by hashes, by which any
clone finds the same text again after a rename or a small edit:

    topic   the topic's name    topic ANCHOR…
    note    the note's path     note ANCHOR…
    entry   the entry's id      entry
    block   its topic's name    block ID TWIN LENGTH SKETCH REACH
    local   a random token      local

The last stands for a mute of git-ignored text, which is kept under that token in the user's state folder.
"""

import re
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from indexer import places
from indexer.config.decisions import Decision, Mute, decided
from indexer.notes.model import may_recall, short_hash
from indexer.search.catalog import Row
from indexer.search.view import View, loose_name
from indexer.storage.own_files import load_record

TOPIC, NOTE, ENTRY, BLOCK, LOCAL = "topic", "note", "entry", "block", "local"

ANCHOR_LENGTH = 8
_ANCHORS = 4
_MOST_GROWTH = 3  # Terms. A muted block that has gained more may hold a new fact, so it is recalled again.
_SKETCH_BITS = 128
_LONGEST_REACH = 40  # Bits. Texts that share half of their wording differ in about this many, unrelated ones in 60.
_SHINGLE = 3  # Characters, as Chinese has no spaces to find words by.

_known: WeakKeyDictionary[View, tuple[tuple[Decision, ...], frozenset[int]]] = WeakKeyDictionary()


class Target(NamedTuple):
    """What a mute stands for in the notes as they are now."""

    kind: str
    name: str  # A topic's name, a note's path, or the id of an entry or a block.
    numbers: list[int]


def muted_blocks(view: View, decisions: tuple[Decision, ...]) -> frozenset[int]:
    """The document numbers that automatic recall must leave out."""
    mutes = decided(decisions).muted
    if not mutes:
        return frozenset()
    known = _known.get(view)
    if known is None or known[0] != decisions:
        targets = filter(None, (target_of(view, mute) for mute in mutes))
        numbers = {number for target in targets for number in target.numbers}
        known = _known[view] = decisions, _with_index_lines(view, numbers)
    return known[1]


def _with_index_lines(view: View, numbers: set[int]) -> frozenset[int]:
    """These blocks, and each hand-written index line that would be recalled in place of a muted topic."""
    lines = [line for line, topic in view.pointers.items() if numbers.issuperset(view.by_topic[topic])]
    return frozenset(numbers.union(lines))


def local_file(token: str) -> Path:
    return Path(places.state_home(), "muted", f"{token}.json")


def spelled_out(mute: Mute) -> Mute | None:
    """The mute that a local one stands for, or None on another machine. Any other mute is returned as it is."""
    if mute.detail != LOCAL:
        return mute
    if not re.fullmatch("[0-9a-f]{12}", mute.name):  # A workspace must not name a path.
        return None
    return load_record(local_file(mute.name), lambda record: Mute(**record) if record else None, lambda _: None)


def target_of(view: View, mute: Mute) -> Target | None:
    """What a mute covers now, or None if its text is gone, private, excluded or rewritten."""
    own = spelled_out(mute)
    if own is None:
        return None
    kind, *marks = own.detail.split() or [TOPIC]
    if kind == ENTRY:
        return block_target(view, view.by_id[own.name]) if own.name in view.by_id else None
    if kind == BLOCK:
        number = _find_block(view, own.name, marks)
        return None if number is None else block_target(view, number)
    if kind == NOTE:
        path = own.name if own.name in view.by_path else _find_by_anchors(view, view.by_path, marks)
        return None if path is None else Target(NOTE, path, view.by_path[path])
    if own.name in view.lineage.heirs:
        return topic_target(view, own.name)
    topic = _topic_now(view, own.name) or _find_by_anchors(view, view.by_topic, marks) or own.name
    return topic_target(view, topic)


def topic_target(view: View, topic: str) -> Target | None:
    numbers = [number for number, row in view.live.items() if topic in (row.topic, row.former)]
    return Target(TOPIC, topic, numbers) if numbers else None


def block_target(view: View, number: int) -> Target:
    """A block, followed by its copies, of which recall would otherwise give the next."""
    row = view.live[number]
    copies = [n for n, other in view.live.items() if other.twin == row.twin and n != number]
    return Target(ENTRY if row.record else BLOCK, row.id, [number, *copies])


def mute_for(view: View, target: Target) -> Mute:
    """The mute that `target_of` turns back into this target."""
    if target.kind == ENTRY:
        return Mute(target.name, ENTRY)
    if target.kind == BLOCK:
        number = target.numbers[0]
        row, sketch = view.live[number], _sketch(view, number)
        distances = _distances(view, row.topic, row.body_length, sketch)
        # If it is deleted, its mute must not pass to a neighbour that is worded much like it.
        reach = min([_LONGEST_REACH, *(distances[n] * 3 // 4 for n in distances.keys() - set(target.numbers))])
        return Mute(row.topic, f"{BLOCK} {row.id} {row.twin} {row.body_length} {sketch:x} {reach}")
    content = view.by_topic.get(target.name, ()) if target.kind == TOPIC else target.numbers
    anchors = _anchors(view.live[number] for number in set(content).intersection(target.numbers))
    return Mute(target.name, " ".join([target.kind, *anchors]))


def _topic_now(view: View, name: str) -> str | None:
    named = view.topics_called(view.catalog.renames.get(name, name))
    return named[0] if len(named) == 1 else None


def _anchors(rows: Iterable[Row]) -> list[str]:
    """A few hashes that stand for some blocks, whatever their order and heading.

    An entry gives its id, so that no hash of its words outlives a `forget`.
    """
    hashes = {short_hash(row.id) if row.record else row.twin for row in rows if may_recall(row.kind)}
    return sorted({whole[:ANCHOR_LENGTH] for whole in hashes})[:_ANCHORS]


def _find_by_anchors(view: View, groups: Mapping[str, list[int]], anchors: list[str]) -> str | None:
    """The topic or note that is mostly made of the same blocks. Only the clone that saw a rename knows of it."""
    if not anchors:
        return None
    best, best_share = None, 0.0
    for name, numbers in sorted(groups.items()):
        own = _anchors(view.live[number] for number in numbers)
        share = len(set(own).intersection(anchors)) / max(len(own), len(anchors))
        if share >= 0.5 and share > best_share:
            best, best_share = name, share
    return best


def _find_block(view: View, topic: str, marks: list[str]) -> int | None:
    """The muted block: by its id, else by its text, else as the nearest wording in its topic."""
    try:
        block_id, twin = marks[:2]
        length, sketch, reach = int(marks[2]), int(marks[3], 16), int(marks[4])
    except (IndexError, ValueError):  # Edited by hand. `status` reports it as a mute of nothing.
        return None
    if block_id in view.by_id:
        return view.by_id[block_id]
    topic_now = _topic_now(view, topic)
    # A short block's twin ends in a hash of its heading, which counts only while that topic is still there.
    wanted = twin if topic_now else twin[:12]
    moved = [number for number, row in view.live.items() if row.twin.startswith(wanted)]
    if moved:
        return min(moved, key=view.tie_break)
    distances = _distances(view, topic_now or topic, length, sketch)
    near = [
        number
        for number, distance in distances.items()
        if distance <= reach and view.live[number].body_length <= length + _MOST_GROWTH
    ]
    return min(near, key=lambda number: (distances[number], view.tie_break(number)), default=None)


def _distances(view: View, topic: str, length: int, sketch: int) -> dict[int, int]:
    """The distance from a sketch to each block of a topic that has about this length, in terms.

    Entries are left out, as one may be the block's correction.
    """
    rows = {number: view.live[number] for number in view.by_topic.get(topic, ())}
    numbers = (n for n, row in rows.items() if not row.record and length / 2 <= row.body_length <= 2 * length)
    return {number: (sketch ^ _sketch(view, number)).bit_count() for number in numbers}


def _sketch(view: View, number: int) -> int:
    """A block's SimHash: the more wording two blocks share, the fewer of its bits differ."""
    text = loose_name(view.document(number).text)
    shingles = {text[start : start + _SHINGLE] for start in range(max(1, len(text) - _SHINGLE + 1))}
    hashes = (blake2b(shingle.encode(), digest_size=_SKETCH_BITS // 8).digest() for shingle in shingles)
    bits = "".join(f"{int.from_bytes(one):0{_SKETCH_BITS}b}" for one in hashes)
    ones = (bits[place::_SKETCH_BITS].count("1") for place in range(_SKETCH_BITS))
    return int("".join("1" if 2 * count > len(shingles) else "0" for count in ones), 2)
