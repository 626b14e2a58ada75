"""Whether a turn needs any note at all, and so each block's chance of being needed."""

import math
from collections import Counter
from dataclasses import dataclass, field

from indexer.notes.model import CONTENT_KINDS
from indexer.recall.context import Context, subject_of
from indexer.recall.matching import Match
from indexer.recall.message import Message
from indexer.recall.ranking import Candidate, Ranking
from indexer.recall.small_talk import SMALL_TALK
from indexer.recall.weights import NEED, WEIGHTS
from indexer.recall.wording import has_chinese, wording_of
from indexer.recall.working_words import is_chore, is_instruction
from indexer.search.dating import is_date
from indexer.text.size import estimate_tokens

UNLIKELY = "no note is likely to be needed"
_LEADING = 3  # The best blocks, which speak for the turn.
_SHORT_MESSAGE = 20  # Tokens. A longer one is half as likely to lean on the turn before.
_MOST_SUBJECTS = 3


@dataclass
class Need:
    chance: float = 0.0
    silence: str = ""  # Why a rule says that there is none.
    signs: dict[str, float] = field(default_factory=dict)  # Before they are weighted.
    further_subjects: list[Candidate] = field(default_factory=list)  # The best block for each, after the first.


def judge_need(ranking: Ranking, context: Context, message: Message) -> Need:
    """How likely the turn is to need any note. It also gives each candidate its chance."""
    silence = _silence_by_rule(ranking, message)
    if silence:
        return Need(silence=silence)
    signs = _signs(ranking, context, message)
    chance = 1 / (1 + math.exp(-sum(NEED[name] * value for name, value in signs.items())))
    match, candidates = ranking.match, ranking.candidates
    is_plain = any(_answers_plainly(match, message, candidate.number) for candidate in candidates[:_LEADING])
    if is_plain:
        chance = max(chance, WEIGHTS.plain_need)
    is_firm = is_plain and match.best_relevance >= WEIGHTS.firm_answer
    _give_chances(ranking, chance, is_firm)
    further = further_subjects(ranking)
    for candidate in further:
        candidate.chance = max(candidate.chance, chance / (1 + len(further)))
    _leave_out_the_last_subject(ranking, context, is_firm or _names_another_subject(ranking, message))
    return Need(chance, "", signs, further)


def _give_chances(ranking: Ranking, need: float, is_firm: bool) -> None:
    """Set each candidate's chance. A block is needed less where a better one does the same job."""
    match = ranking.match
    is_answered = is_firm and match.coverage(ranking.candidates[0].number) >= WEIGHTS.whole_message
    sections: Counter[str] = Counter()
    for candidate in ranking.candidates:
        section = wording_of(match.view, candidate.number).section
        candidate.chance = need * candidate.share * WEIGHTS.same_section ** sections[section]
        sections[section] += 1
        if is_answered and match.coverage(candidate.number) < WEIGHTS.most_of_message:
            candidate.chance *= WEIGHTS.beside_an_answer
    best = ranking.candidates[0]
    if update := _latest_under_the_same_heading(ranking):
        update.chance = max(update.chance, best.chance * WEIGHTS.possible_update)


def _latest_under_the_same_heading(ranking: Ranking) -> Candidate | None:
    """A later day's block that may update the best one. "Moved to Friday" repeats few of the question's words."""
    match, best = ranking.match, ranking.candidates[0]
    live, section = match.view.live, wording_of(match.view, best.number).section
    if not live[best.number].date or any(map(is_date, match.terms)):
        return None
    later = [
        candidate
        for candidate in ranking.candidates
        if live[candidate.number].date > live[best.number].date
        and wording_of(match.view, candidate.number).section == section
        and match.coverage(candidate.number) >= WEIGHTS.update_coverage * match.coverage(best.number) > 0
    ]
    return max(later, key=lambda candidate: live[candidate.number].date, default=None)


def _silence_by_rule(ranking: Ranking, message: Message) -> str:
    """Why the turn needs no note, where a rule can tell. "" leaves it to the fitted weights."""
    match, leading = ranking.match, [candidate.number for candidate in ranking.candidates[:_LEADING]]
    if message.is_courtesy and match.best_relevance < WEIGHTS.despite_courtesy:
        return SMALL_TALK
    if any(_answers_plainly(match, message, number) for number in leading):
        return ""
    if ranking.leader_is_muted and (not leading or ranking.candidates[0].share < WEIGHTS.beside_a_muted_note):
        return "the note that matches is muted"
    if not leading:
        return "nothing matches the message"
    if message.means_earlier:
        return ""
    matched = {term for number in leading for term in match.evidence(number).terms}
    held = match.evidence_in(matched)
    if any(candidate.values["heading"] >= WEIGHTS.names_a_heading for candidate in ranking.candidates[:_LEADING]):
        return ""
    if held < WEIGHTS.remark_match and not (message.asks or message.answers):
        return "the message is a remark or a chore, with no telling word of any note"
    # Everyday words, such as "three" and "week", meet some note by chance.
    is_stray = all(match.terms[term].zipf > WEIGHTS.telling_zipf or not match.terms[term].words for term in matched)
    has_own_subject = match.all_evidence - held > WEIGHTS.own_subject + WEIGHTS.stray_match_offset * held
    if is_stray and has_own_subject and not message.refers_back:
        return "the message is on a subject that no note covers"
    return ""


def _answers_plainly(match: Match, message: Message, number: int) -> bool:
    """Whether the message is a look-up that this block answers, however little else speaks for it."""
    if number in match.meaning.sure:
        return True
    # An entry about a chore, such as how to commit, was stored for this very moment, and is short.
    if number in match.view.records and any(map(is_chore, match.evidence(number).terms)):
        return True
    # Its words are too common to be evidence, but a question about a chore is answered under that heading.
    if message.asks and any(map(is_chore, wording_of(match.view, number).heading.intersection(match.terms))):
        return True
    is_order = not message.asks and any(map(is_instruction, match.terms))
    bar = WEIGHTS.plain_order_relevance if is_order else 0
    return match.coverage(number) >= WEIGHTS.plain_coverage and match.relevance([number]) > bar


def _signs(ranking: Ranking, context: Context, message: Message) -> dict[str, float]:
    match, thread, leading = ranking.match, context.thread, ranking.candidates[:_LEADING]
    best = leading[0]
    newly_matched = (
        [term for term in match.evidence(candidate.number).terms if term in ranking.new_terms] for candidate in leading
    )
    shortness = 1 / (1 + estimate_tokens(message.said) / _SHORT_MESSAGE)
    followed = max(max(candidate.values["carried topic"], candidate.values["carried block"]) for candidate in leading)
    return {
        "base": 1,
        "matched words": math.log1p(match.evidence(best.number).words),
        "new matched words": math.log1p(max(map(match.evidence_in, newly_matched))),
        "unknown words": math.log1p(_unknown_evidence(match, best)),
        "heading": max(candidate.values["heading"] for candidate in leading),
        "cues": max(candidate.values["cues"] for candidate in leading),
        # Cues give a block more words to match by chance, and a message that meets none of them is less likely for it.
        "cues at hand": math.sqrt(ranking.cued_share),
        "follow-up": followed * shortness,
        "pointed question": best.share if message.asks else 0,
        "response to a reply from notes": thread.replies_from_notes if message.asks or message.answers else 0,
        "footing": thread.footing,
        # Later on, the agent has found out for itself much of what the notes say.
        "opening": 1 / (1 + thread.replies),
    }


def _unknown_evidence(match: Match, best: Candidate) -> float:
    """The evidence in the words that no note holds. Chinese ones are not held against a block without Chinese."""
    unknown = (term for term in match.terms if not match.view.holds(term))
    if not wording_of(match.view, best.number).has_chinese:
        unknown = (term for term in unknown if not has_chinese(term))
    return match.evidence_in(unknown)


def further_subjects(ranking: Ranking) -> list[Candidate]:
    """For a text on several subjects: the blocks of other topics that its remaining words are clearly about."""
    match = ranking.match
    content = [candidate for candidate in ranking.candidates if match.view.live[candidate.number].kind in CONTENT_KINDS]
    found = content[:1]
    while found and len(found) < _MOST_SUBJECTS:
        remaining = match.without(candidate.number for candidate in content if candidate.topic == found[-1].topic)
        others = {
            candidate.number: candidate
            for candidate in content
            if all(candidate.topic != subject.topic for subject in found)
        }
        if not remaining or not others:
            break
        match = Match(match.view, remaining, among=list(others))
        if not match.best or match.relevance(match.best[:1]) < WEIGHTS.second_subject:
            break
        found.append(others[match.best[0]])
    return found[1:]


def _names_another_subject(ranking: Ranking, message: Message) -> bool:
    """Whether the message's own words put a block first that the conversation was not about."""
    best = ranking.candidates[0]
    subject = subject_of(ranking.match.view.live[best.number])
    return not message.refers_back and subject != next(iter(ranking.carried.subjects), None)


def _leave_out_the_last_subject(ranking: Ranking, context: Context, has_turned: bool) -> None:
    """Leave out the blocks that share no word with the message, except those of the topic in hand."""
    match, best = ranking.match, ranking.candidates[0]
    for candidate in ranking.candidates[1:]:
        subject = subject_of(match.view.live[candidate.number])
        is_matched = match.scores[candidate.number] or candidate.values["meaning"]
        if is_matched or subject == subject_of(match.view.live[best.number]):
            continue
        if ranking.carried.subjects.get(subject, 0) < WEIGHTS.in_hand:
            candidate.left_out = "the conversation only touched on it"
        elif has_turned:
            candidate.left_out = "the message has turned to another topic"
        elif context.dominant == best.topic and candidate.topic not in context.not_minor:
            candidate.left_out = "another topic dominates, and the message does not match this one"
