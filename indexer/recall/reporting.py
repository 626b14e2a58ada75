"""What a turn says of itself: to `--explain`, to the turn log, and to the user in one line."""

from zlib import crc32

from indexer.recall.matching import Match
from indexer.recall.packing import ALREADY_HELD, HELD, PASSAGE, POINTER, Choice, Packed
from indexer.recall.ranking import Ranking
from indexer.recall.results import Recall, Verdict
from indexer.text.frames import printable
from indexer.text.spellings import indexed_terms
from indexer.text.terms import count_terms, split_scripts, word_terms

_WORDS_NAMED = 5
_NOTES_NAMED = 3
_CUES_NAMED = 3
_TELLING_SHARE = 0.15  # Of what all of a block's cues did.
_PART_OF_A_WORD = 0.4  # The most that a stray Chinese character weighs. A cue is not named for one.
_LONGEST_NAME = 40


def verdicts(ranking: Ranking, packed: Packed, with_meaning: bool) -> list[Verdict]:
    forms = {choice.candidate.number: choice.form for choice in packed.choices}
    found = []
    for candidate in ranking.candidates:
        row, form = ranking.match.view.live[candidate.number], forms.get(candidate.number)
        signals = {name: round(value, 3) for name, value in candidate.signals.items()}
        if not with_meaning:
            del signals["meaning"]
        if not (ranking.cued_share or signals["cues"]):
            del signals["cues"]
        found.append(
            Verdict(
                *(row.id, row.topic, row.path, row.start_line),
                score=round(candidate.score, 3),
                signals=signals,
                included=form == PASSAGE,
                reason=candidate.left_out or candidate.reason,
                chance=round(candidate.chance, 3),
                pointed_to=form == POINTER,
                cues=matched_cues(ranking.match, candidate.number),
            )
        )
    return found


def logged_choices(ranking: Ranking, packed: Packed, said: str) -> list[dict[str, object]]:
    if not packed.choices:
        return []
    typed = _as_typed(said)
    return [
        {
            "id": choice.shown.id,
            "topic": choice.shown.topic,
            "path": choice.shown.path,
            "start_line": choice.shown.start_line,
            "end_line": choice.shown.end_line,
            "form": choice.form,
            "chance": round(choice.candidate.chance, 3),
            "reason": choice.candidate.reason,
            "words": _matched_words(ranking, choice, typed),
            # As hashes, so that the log keeps no cue that was cleared or forgotten.
            "cues": [cue_mark(cue) for cue in matched_cues(ranking.match, choice.candidate.number)],
            "tokens": choice.tokens,
        }
        for choice in packed.choices
    ]


def matched_cues(match: Match, number: int) -> list[str]:
    """The few cues of a block that did most for it, each with a term that those before it lack."""
    words = (term for term in match.cued_terms(number) if match.terms[term].weight > _PART_OF_A_WORD)
    scores = {term: match.evidence(number).terms[term] for term in words}
    if not scores:
        return []
    terms_of = {cue: indexed_terms(cue)[0].keys() for cue in match.view.document(number).cues.splitlines()}
    least = _TELLING_SHARE * sum(scores.values())
    named: list[str] = []
    while len(named) < _CUES_NAMED:
        worth = {cue: sum(scores.get(term, 0) for term in terms) for cue, terms in terms_of.items()}
        best = max(worth, key=lambda cue: (worth[cue], -len(cue)))
        if not worth[best] or (named and worth[best] < least):
            break
        named.append(best)
        scores = {term: score for term, score in scores.items() if term not in terms_of[best]}
    return named


def cue_mark(cue: str) -> int:
    """A hash of a cue that tells it from the block's others, and is too short to tell which words it had."""
    return crc32(cue.encode()) & 0xFFFF


def _as_typed(said: str) -> dict[str, str]:
    """By term, the word of the message that it came from."""
    words, runs = split_scripts(said)
    typed = {term: word for word in words for term in word_terms(word)}
    for run in runs:
        pairs = (run[start : start + 2] for start in range(max(1, len(run) - 1)))
        typed.update({max(count_terms(pair)[0], key=len): pair for pair in pairs})
    return typed


def _matched_words(ranking: Ranking, choice: Choice, typed: dict[str, str]) -> list[str]:
    scores = ranking.match.evidence(choice.candidate.number).terms
    words = (typed[term] for term in sorted(scores, key=lambda term: -scores[term]) if term in typed)
    return list(dict.fromkeys(words))[:_WORDS_NAMED]


def why_silent(packed: Packed) -> str:
    """Why a turn that might have needed a note got none."""
    if any(choice.form == HELD for choice in packed.choices):
        return ALREADY_HELD
    return "nothing fits the budget"


def notice(result: Recall) -> str:
    """One line on what was recalled, for a host that can show it to the user beside the prompt."""
    parts = []
    if result.blocks:
        parts.append(f"added {_names([block.topic for block in result.blocks])}")
    if result.pointers:
        parts.append(f"pointed to {_names([pointer.topic for pointer in result.pointers])}")
    return f"memidx {'; '.join(parts)} ({result.tokens:,} tokens)" if parts else ""


def _names(topics: list[str]) -> str:
    names = [name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…" for name in dict.fromkeys(topics)]
    more = f" and {len(names) - _NOTES_NAMED} more" if len(names) > _NOTES_NAMED else ""
    return printable(", ".join(names[:_NOTES_NAMED])) + more
