"""The commands that store, show and remove cues."""

from collections import defaultdict
from collections.abc import Iterable

from indexer.adoption import require_not_left
from indexer.call import Call, read_only
from indexer.cues.given import Given, Unusable, read_line
from indexer.cues.model import CuesChanged, PassageCues
from indexer.cues.pending import coverage, passage_at
from indexer.errors import MemidxError
from indexer.notes.cue_lines import MOST_CUES, tidied
from indexer.review.mutes import note_path
from indexer.search import lookup
from indexer.search.view import View
from indexer.sync.cue_files import change_cues
from indexer.sync.cue_plan import CueChange
from indexer.sync.cue_screen import MaskedWords, screened

IN_BATCHES = "cues write"  # The command of a step of `undo` that takes in the next one of its kind.
_SKIPS_NAMED = 10


def add(call: Call, lines: Iterable[Given], command: str = "cues add", is_partial: bool = False) -> CuesChanged:
    require_not_left(call.root)
    call.view()  # Before the lock: a first index can take long.
    with call.writing() as files:
        new, skipped = _sort_out(call, list(lines))
        if new:
            change_cues(call, CueChange(add=new, is_partial=is_partial), command)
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
        cues, reasons = screened(given[:MOST_CUES], masked_words.anywhere.union(*map(masked_words.of, numbers)))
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
    for path in (name, call.layout.notes_folder + name):
        if in_note := view.by_path.get(note_path(call.root, path)):
            return in_note
    ids = {hit.id for hit in lookup.show(view, name)}
    return [number for number, row in view.live.items() if row.id in ids]


def _with_cues(view: View, number: int) -> PassageCues:
    cues = view.document(number).cues.splitlines()
    return PassageCues(**vars(passage_at(view, number)), cues=cues, pending=view.live[number].wants_more_cues)


def clear(call: Call, name: str | None, only: list[str]) -> CuesChanged:
    require_not_left(call.root)
    unwanted = {tidied(cue).casefold() for cue in only}
    call.view()
    with call.writing():
        removed = {}
        for passage in show(call, name):
            cues = [cue for cue in passage.cues if not only or cue.casefold() in unwanted]
            if cues or not only:
                removed[passage.id] = cues
        if only and not removed:
            raise MemidxError("No such cue is there, so nothing was changed. `memidx cues show` lists them.")
        if name is None and not only:
            change = CueChange(remove_all=True)
        else:
            change = CueChange(remove=removed if only else dict.fromkeys(removed))
        change_cues(call, change, "cues clear")
    return CuesChanged(len(removed), sum(map(len, removed.values())), coverage(call.view()))
