"""The commands that store, show and remove cues."""

from collections import defaultdict
from collections.abc import Iterable

from indexer.adoption import require_not_left
from indexer.call import Call, read_only
from indexer.cues.given import Given, Unusable, read_line
from indexer.cues.model import CuesChanged, PassageCues
from indexer.cues.pending import coverage
from indexer.notes.cue_lines import MOST_CUES
from indexer.review.mutes import note_path
from indexer.search import lookup
from indexer.search.view import View
from indexer.sync.cue_files import change_cues
from indexer.sync.cue_screen import MaskedWords, screened

IN_BATCHES = "cues write"  # The command of a step of `undo` that takes in the next one of its kind.
_SKIPS_NAMED = 10


def add(call: Call, lines: Iterable[Given], command: str = "cues add") -> CuesChanged:
    require_not_left(call.root)
    call.view()  # Before the lock: a first index can take long.
    with call.writing() as files:
        new, skipped = _sort_out(call, list(lines))
        if new:
            change_cues(call, new, command)
            if command == IN_BATCHES:
                files.history.join_last_steps(command)
    call.warn(*skipped[:_SKIPS_NAMED])
    if len(skipped) > _SKIPS_NAMED:
        call.warn(f"{len(skipped) - _SKIPS_NAMED:,} more were skipped. --json lists them all.")
    return CuesChanged(len(new), sum(map(len, new.values())), coverage(call.view()), skipped)


@read_only
def _sort_out(call: Call, lines: list[Given]) -> tuple[dict[str, list[str]], list[str]]:
    """The new cues by block, and what had to be left out."""
    view = call.view()
    masked_words = MaskedWords(call.layout, view)
    new: dict[str, list[str]] = defaultdict(list)
    skipped = []
    for place, value in lines:
        try:
            numbers, given = read_line(view, call.root, value)
        except Unusable as why:
            skipped.append(f"{place}: {why} It was skipped.")
            continue
        cues, reasons = screened(given[:MOST_CUES], set().union(*map(masked_words.of, numbers)))
        if len(given) > MOST_CUES:
            reasons.append(f"has over {MOST_CUES} cues, and the rest were left out.")
        skipped += [f"{place}: {reason}" for reason in reasons]
        if cues or not reasons:  # If all were refused, the block has not been found to need none.
            for number in numbers:
                block_id = view.live[number].id
                new[block_id] = list(dict.fromkeys([*new[block_id], *cues]))[:MOST_CUES]
    return dict(new), skipped


@read_only
def show(call: Call, name: str | None) -> list[PassageCues]:
    """The blocks that have been looked at for cues: all of them, or those of one id, topic or note."""
    view = call.view()
    numbers = view.live if name is None else _named(call, view, name)
    rows = sorted((row.path, row.start_line, number) for number in numbers if (row := view.live[number]).cue_lines)
    return [_with_cues(view, number) for _, _, number in rows]


def _named(call: Call, view: View, name: str) -> Iterable[int]:
    in_note = view.by_path.get(note_path(call.root, name))
    if in_note:
        return in_note
    ids = {hit.id for hit in lookup.show(view, name)}
    return [number for number, row in view.live.items() if row.id in ids]


def _with_cues(view: View, number: int) -> PassageCues:
    row, cues = view.live[number], view.document(number).cues.splitlines()
    return PassageCues(row.id, row.topic, row.path, row.start_line, row.end_line, cues, row.has_outgrown_cues)


def clear(call: Call, name: str | None) -> CuesChanged:
    require_not_left(call.root)
    call.view()
    with call.writing():
        cleared = show(call, name)
        changes = dict.fromkeys(passage.id for passage in cleared)
        change_cues(call, changes, "cues clear", drop_unplaced=name is None)
    return CuesChanged(len(cleared), sum(len(passage.cues) for passage in cleared), coverage(call.view()))
