"""What a turn adds: a passage where it is likely to be needed, a pointer where it may be, and nothing otherwise."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from indexer.notes.host_text import prose
from indexer.notes.model import is_bare_date, short_hash
from indexer.recall.excerpts import Pieces
from indexer.recall.ranking import Candidate, Ranking
from indexer.recall.results import Pointer, RecalledBlock
from indexer.recall.weights import WEIGHTS, Bars
from indexer.search.hits import Hit
from indexer.text import frames
from indexer.text.secrets import MASK
from indexer.text.size import estimate_tokens, width

PASSAGE, POINTER, HELD = "passage", "pointer", "held"
NO_ROOM, ALREADY_HELD = "no room left in the budget", "the model has it already"

_EXCERPT = 90  # Tokens.
_WIDEST_LABEL, _WIDEST_ABOUT = 90, 48
_LONGEST_POINTER = 60  # Lines.
_BETWEEN_NEIGHBOURS = 3  # Lines from the end of one block to the start of the next.
# A rewind takes text out of the model's context, and no host reports one. So after this many turns, a passage that is
# surely needed again is at least pointed to.
_TURNS_BEFORE_REMINDER = 3
FOLDER_KEY = "folder"


class Delivery(NamedTuple):
    """What a host says about a turn."""

    turn_id: str = ""  # The same again when it retries.
    known: Mapping[str, int] = {}  # Keys of what the model has already, with the turns that have ended since.
    fits: Callable[[str], bool] = lambda text: True
    host: str = ""
    folder: str = ""  # The workspace, if the model works somewhere else.
    loaded: Callable[[], str] = str  # Text that the model has by other ways, such as the files that its host loads.
    is_personal: bool = False  # The workspace is the personal one, and the turn is some project's.
    is_for_owner: bool = True  # Others who may write to the agent get the notes, and nothing that was only said.


class Choice(NamedTuple):
    candidate: Candidate
    form: str
    shown: Hit
    tokens: int = 0


@dataclass
class Packed:
    text: str = ""
    blocks: list[RecalledBlock] = field(default_factory=list)
    pointers: list[Pointer] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)  # Also what was wanted and is held already.
    keys: list[str] = field(default_factory=list)  # Of what the model has once the text has reached it.


def pack(
    ranking: Ranking, bars: Bars, budget: int, delivery: Delivery, labelled: Callable[[Hit], Hit] | None = None
) -> Packed:
    """Fit the likeliest candidates into the budget. Each one that is left out is given the reason."""
    packer = _Packer(ranking, bars, budget, delivery, labelled)
    for candidate in sorted(ranking.candidates, key=lambda candidate: -candidate.chance):
        if not candidate.left_out:
            candidate.left_out = packer.offer(candidate)
    return packer.packed


class _Packer:
    def __init__(
        self, ranking: Ranking, bars: Bars, budget: int, delivery: Delivery, labelled: Callable[[Hit], Hit] | None
    ) -> None:
        self.view, self.terms = ranking.match.view, ranking.match.weights
        self.bars, self.budget, self.delivery, self.labelled = bars, budget, delivery, labelled
        self.packed = Packed()
        # What is held takes its place like any other, or worse blocks would trickle in, turn after turn.
        need = sum(candidate.chance for candidate in ranking.candidates)
        places = bars.most * min(1, need)
        # With cues the right block ranks higher, so the last few are only pointed to.
        spared = WEIGHTS.fewer_with_cues * ranking.cued_share
        self.passages_left, self.pointers_left = math.ceil(places * (1 - spared)), math.ceil(places * (1 + spared))
        self._quotes: list[str] = []
        self._twins: set[str] = set()

    def offer(self, candidate: Candidate) -> str:
        """Add a block in the form that it has earned. Returns why not, if it adds nothing."""
        row = self.view.live[candidate.number]
        likelier_ones_are_held = bool(self.packed.choices) and not self.packed.text
        if candidate.chance < (self.bars.leftover if likelier_ones_are_held else self.bars.pointer):
            return "too unlikely to be needed"
        if row.twin in self._twins:
            return "says the same as a block above"
        self._twins.add(row.twin)
        as_passage = candidate.chance >= self.bars.excerpt and self.passages_left > 0
        if not (as_passage or self.pointers_left):
            return "enough likelier blocks came first"
        hit = self.view.hit(candidate.number, candidate.score)
        if self.labelled:
            hit = self.labelled(hit)
        hit = replace(hit, text=frames.printable(hit.text if row.record else prose(hit.text)))
        if not hit.text.strip():
            return "holds nothing to show"
        if is_among(hit.text, self.delivery.loaded()) or short_hash(hit.text) in self.delivery.known:
            return self._held(candidate, hit)
        if as_passage:
            self.passages_left -= 1
            why_not = self._offer_passage(candidate, hit)
            if why_not != NO_ROOM or not self.pointers_left:
                return why_not
        self.pointers_left -= 1
        if key_of(hit) in self.delivery.known:
            return self._held(candidate, hit)
        return self._offer_pointer(candidate, hit)

    def _offer_passage(self, candidate: Candidate, hit: Hit) -> str:
        key, known = key_of(hit), self.delivery.known
        is_sure = candidate.chance >= self.bars.whole
        if key in known:
            if is_sure and known[key] >= _TURNS_BEFORE_REMINDER:
                return self._offer_pointer(candidate, hit)
            return self._held(candidate, hit)
        # An entry is one statement, and half of it could mislead.
        is_entry = candidate.number in self.view.records
        is_short = estimate_tokens(hit.text) <= _EXCERPT
        if (is_sure or is_short or is_entry) and self._add_passage(candidate, hit, hit, [key]):
            return ""
        pieces = Pieces(hit, self.terms)
        if f"{key}:{pieces.best}" in known:
            return self._held(candidate, hit)
        around_it = framed([*self._quotes, quote_of(hit, "", is_excerpt=True)], self.packed.pointers, self.delivery)
        room = self.budget - estimate_tokens(around_it)
        chosen = pieces.around_best(room if is_sure else min(room, _EXCERPT))
        if chosen and self._add_passage(candidate, hit, pieces.excerpt(chosen), [f"{key}:{n}" for n in chosen]):
            return ""
        return NO_ROOM

    def _add_passage(self, candidate: Candidate, whole: Hit, shown: Hit, keys: list[str]) -> bool:
        is_excerpt = shown.text != whole.text
        is_topic_named = any((block.path, block.topic) == (whole.path, whole.topic) for block in self.packed.blocks)
        quote = quote_of(whole, shown.text, is_excerpt, is_topic_named)
        if not self._take([*self._quotes, quote], self.packed.pointers):
            return False
        self.packed.blocks.append(RecalledBlock(**vars(shown), reason=candidate.reason, excerpt=is_excerpt))
        self.packed.choices.append(Choice(candidate, PASSAGE, shown, estimate_tokens(quote)))
        self.packed.keys += [*keys, _pointer_key(whole)] if is_excerpt else keys
        return True

    def _offer_pointer(self, candidate: Candidate, hit: Hit) -> str:
        if _pointer_key(hit) in self.delivery.known:
            return self._held(candidate, hit)
        about = _about(hit, self.terms)
        pointer = Pointer(hit.id, hit.topic, hit.path, hit.start_line, hit.end_line, about, candidate.reason)
        before = estimate_tokens(self.packed.text or frames.frame([""]))
        if not self._take(self._quotes, _joined(self.packed.pointers, pointer)):
            return NO_ROOM
        self.packed.choices.append(Choice(candidate, POINTER, hit, estimate_tokens(self.packed.text) - before))
        self.packed.keys.append(_pointer_key(hit))
        return ""

    def _held(self, candidate: Candidate, hit: Hit) -> str:
        self.packed.choices.append(Choice(candidate, HELD, hit))
        return ALREADY_HELD

    def _take(self, quotes: list[str], pointers: list[Pointer]) -> bool:
        """Make this the turn's text, if the budget and the host have room for it."""
        text = framed(quotes, pointers, self.delivery)
        if estimate_tokens(text) > self.budget or not self.delivery.fits(text):
            return False
        if self.delivery.folder and not self.packed.text and FOLDER_KEY not in self.delivery.known:
            self.packed.keys.append(FOLDER_KEY)
        self._quotes, self.packed.pointers, self.packed.text = quotes, pointers, text
        return True


def framed(quotes: list[str], pointers: list[Pointer], delivery: Delivery) -> str:
    lines = [*quotes, frames.POINTERS_FOLLOW, *map(_line, pointers)] if pointers else list(quotes)
    folder = "" if FOLDER_KEY in delivery.known else delivery.folder
    if delivery.is_personal:
        lines.insert(0, frames.personal_line(folder))
    elif folder:
        lines.append(frames.folder_line(folder))
    return frames.frame(lines)


def is_among(passage: str, loaded: str) -> bool:
    """Whether some text has a passage word for word, apart from its secrets. So a copy of a loaded file counts too."""
    if not loaded:
        return False
    position = 0
    for part in filter(None, map(str.strip, passage.replace(MASK, "\n").split("\n"))):
        position = loaded.find(part, position)
        if position < 0:
            return False
    return True


def key_of(hit: Hit) -> str:
    """What a sent passage is known by. An entry keeps its id when it changes, so it is known by its text."""
    return short_hash(hit.text + hit.label) if hit.label else hit.id


def _pointer_key(hit: Hit) -> str:
    return f"{hit.id}@"


def _line(pointer: Pointer) -> str:
    return frames.pointer(pointer.path, pointer.start_line, pointer.end_line, pointer.about)


def _joined(pointers: list[Pointer], new: Pointer) -> list[Pointer]:
    """The pointers with one more. Neighbouring blocks of one section share a line."""
    for place, old in enumerate(pointers):
        start, end = min(old.start_line, new.start_line), max(old.end_line, new.end_line)
        gap = max(old.start_line, new.start_line) - min(old.end_line, new.end_line)
        is_same_section = (old.path, old.about) == (new.path, new.about)
        if is_same_section and gap <= _BETWEEN_NEIGHBOURS and end - start < _LONGEST_POINTER:
            return [*pointers[:place], replace(old, start_line=start, end_line=end), *pointers[place + 1 :]]
    return [*pointers, new]


def quote_of(whole: Hit, text: str, is_excerpt: bool, is_topic_named: bool = False) -> str:
    """A passage under its source. An excerpt names the lines of its whole block, so the model can open the rest."""
    label = _headings(whole, _WIDEST_LABEL, is_topic_named)
    remarks = []
    if whole.date and whole.date not in f"{label} {whole.path}":
        remarks.append(whole.date)
    if whole.label:
        remarks.append(f"{whole.label}; id {whole.id[:8]}")
    if is_excerpt:
        remarks.append("excerpt")
    described = " ".join([label, *(f"({remark})" for remark in remarks)])
    return frames.quote(whole.path, whole.start_line, whole.end_line, described, text)


def _about(hit: Hit, terms: dict[str, float]) -> str:
    """A pointer's few words: the block's headings, or its best sentence if the only heading is a date."""
    if hit.subheadings or not is_bare_date(hit.topic):
        return _headings(hit, _WIDEST_ABOUT)
    pieces = Pieces(hit, terms)
    return _shortened(pieces.excerpt(range(pieces.best, pieces.best + 1)).text.lstrip("-*+ "), _WIDEST_ABOUT)


def _headings(hit: Hit, widest: int, is_topic_named: bool = False) -> str:
    """The headings above a block. Where they are long the outer ones go, as the path says much the same."""
    headings = [hit.topic, *filter(None, hit.subheadings.split(" › "))]
    if len(headings) > 1 and (is_topic_named or (is_bare_date(hit.topic) and hit.topic in hit.path)):
        del headings[0]
    while len(headings) > 1 and width(" › ".join(headings)) > widest:
        del headings[0]
    return _shortened(" › ".join(headings), widest)


def _shortened(text: str, widest: int) -> str:
    if width(text) <= widest:
        return text
    text = text[:widest]
    while width(text) > widest:
        text = text[:-1]
    whole_words = text.rpartition(" ")[0]
    return f"{whole_words if 2 * len(whole_words) > len(text) else text}…"
