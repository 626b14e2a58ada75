"""Which entries make up the profile. Like the index, it is a function of the notes and the settings."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from indexer.call import Call, read_only
from indexer.config.decisions import decided
from indexer.config.templates import phrases
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import WRITTEN, Block, Note, unshared_blocks
from indexer.notes.profile import OF_THE_USER, is_about_health, line_for
from indexer.notes.record import Record
from indexer.recall.muting import muted_blocks
from indexer.sync.standing_rules import is_standing_rule
from indexer.text.chinese import simplify
from indexer.text.secrets import MASK
from indexer.text.size import estimate_tokens

IN_PROFILE, RECALL_ONLY = "profile", "recall-only"  # Tags by which the user decides.
MOST_TOKENS = 150
_LONGEST = 50  # Tokens. A longer entry is a note, and is never cut to fit.
_ASKED_FOR, _HEALTH, _IDENTITY, _MANNER = range(4)  # The order in which entries get a place.
_HEALTH_TAGS = frozenset("health allergy allergies diet medical 健康 过敏 饮食".split())
_OF_A_PERSON = frozenset("user personal identity 身份".split())


class Profile(NamedTuple):
    entries: list[Record]  # The most important first.
    left_out: list[Record]  # Those that belong in it, and do not fit.

    def lines(self, language: str) -> list[str]:
        """With its heading, and a blank line that keeps what follows out of its list."""
        return [phrases(language)["profile"], *map(line_for, self.entries), ""] if self.entries else []


def _rank(record: Record) -> int | None:
    """How much an entry belongs in the profile, or None if it does not."""
    paths = [simplify(tag.lower()).split(".") for tag in record.tags]
    steps = {step for path in paths for step in path}
    tags = {step for path in paths for step in (path if path[0] in _OF_A_PERSON else path[:1])}  # Not `ops.health`.
    if RECALL_ONLY in steps:
        return None
    if IN_PROFILE in tags:
        return _ASKED_FOR
    if record.context or record.happened_at or record.type not in ("fact", "preference", "policy"):
        return None
    if tags & _HEALTH_TAGS or is_about_health(record.content):
        return _HEALTH
    if tags & {"identity", "身份"}:
        return _IDENTITY
    if record.type == "fact":
        return _IDENTITY if OF_THE_USER.match(simplify(record.content)) and is_standing_rule(record.content) else None
    return _MANNER if steps & {"style", "tone"} or is_standing_rule(record.content) else None


def belongs_in_profile(record: Record) -> bool:
    return _rank(record) is not None


def may_give_way(record: Record) -> bool:
    """Whether a review may propose to take an entry's place."""
    return _rank(record) not in (_ASKED_FOR, _HEALTH)


def _may_be_in_every_prompt(block: Block, record: Record) -> bool:
    """Only what the user has said, or confirmed, is put before the model unasked."""
    is_theirs = not record.is_second_hand and (record.confidence or ("" if record.source else "sure")) == "sure"
    is_plain = MASK not in block.text and estimate_tokens(record.content) <= _LONGEST and not record.rests_on
    return block.kind == WRITTEN and record.holds and not record.namespace and is_theirs and is_plain


@read_only
def muted_entries(call: Call) -> set[str]:
    """The ids of the entries that recall leaves out."""
    decisions = call.layout.settings.review
    if not decided(decisions).muted:  # Then a sync needs no search index.
        return set()
    view = call.main_view()
    return {view.records[number].id for number in muted_blocks(view, decisions) if number in view.records}


def profile_of(notes: Iterable[Note], muted: Collection[str]) -> Profile:
    notes = list(notes)
    ranked = [
        (rank, note.path, block, block.record)
        for note in notes
        if note.path != INDEX_FILE and not note.imported_from
        for block in note.blocks
        if block.record and (rank := _rank(block.record)) is not None
        if _may_be_in_every_prompt(block, block.record) and block.id not in muted
    ]
    unshared = unshared_blocks(notes) if ranked else set()
    ranked.sort(key=lambda one: (one[3].recorded_at, one[3].id), reverse=True)  # What was said last holds most surely.
    ranked.sort(key=lambda one: one[0])
    profile, room, lines = Profile([], []), MOST_TOKENS, set()
    for _, path, block, record in ranked:
        if (path, block.start_line) in unshared or line_for(record) in lines:
            continue
        lines.add(line_for(record))
        if tokens_of(record) <= room:
            profile.entries.append(record)
            room -= tokens_of(record)
        else:
            profile.left_out.append(record)
    return profile


def tokens_of(record: Record) -> int:
    return estimate_tokens(f"{line_for(record)}\n")
