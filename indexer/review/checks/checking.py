"""Runs the checks on the notes, and words what they find as proposals with their fixes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from indexer import clock
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import POINTER, find_date, short_hash
from indexer.notes.named_files import named_files, places_of
from indexer.review import model
from indexer.review.checks import corrections
from indexer.review.checks.contradictions import by_age, contradictions
from indexer.review.checks.deadlines import deadline_in
from indexer.review.checks.from_agents import suggestions
from indexer.review.checks.mending import Append, Mend, NewRule, Remark, Rename, Strike, path_of
from indexer.review.checks.pairs import Alike, alike_pairs
from indexer.review.checks.repeats import Repeats
from indexer.review.checks.sayings import Saying, Sayings
from indexer.review.context import ReviewContext
from indexer.review.model import Evidence, Pair, Proposal
from indexer.storage.git import Git
from indexer.storage.gone_files import THOROUGH, Gone, ProjectFiles
from indexer.text.frequency import RAREST, zipf
from indexer.text.keywords import keywords
from indexer.text.size import estimate_tokens, width

_EXAMPLES = 3
_NAMES_CHECKED = 10
_PAIRS_FOR_AN_AGENT = 20
_MOST_CONTRADICTIONS = 40  # Each costs two calls of git.
_DAYS_A_DIARY_IS_CHECKED = 60
_WIDEST_SIMPLE = 80  # Of a statement, besides the name of a file.
_FURTHER_CLAUSE = re.compile(r"[;；，：]|[,:] (?!\d)|\b(?:and|or|but|because|so|never|not|always)\b", re.IGNORECASE)
_HISTORY = re.compile(r"change-?log|history|release-?notes", re.IGNORECASE)


class Offer(NamedTuple):
    proposal: Proposal
    mends: list[Mend]
    quoted: tuple[Saying, ...]


def _offer(
    action: str, topic: str, why: str, examples: list[str], mends: list[Mend], about: Sequence[Saying | str]
) -> Offer:
    """`about` tells it from all others. Line numbers are no part of that, so an edit elsewhere leaves it the same."""
    parts = (one if isinstance(one, str) else f"{one.row.path}\0{one.text}" for one in about)
    digest = short_hash("\0".join([action, *parts]))
    evidence = Evidence(examples=examples)
    proposal = Proposal(digest[:6], action, topic, why, "", fingerprint=digest[:8], basis=digest, evidence=evidence)
    return Offer(proposal, mends, tuple(one for one in about if isinstance(one, Saying)))


class NoteChecks:
    def __init__(self, context: ReviewContext) -> None:
        self._context, self._words = context, context.words
        self.sayings = Sayings(context)
        self.repeats = Repeats(self.sayings)

    @cached_property
    def _alike(self) -> list[Alike]:
        return alike_pairs(self.sayings)

    @cached_property
    def _found(self) -> list[Offer]:
        checks = (self._from_agents, self._contradictions, self._corrections, self._missing_files, self._expired)
        return [offer for check in (*checks, self._duplicates) for offer in check()]

    @cached_property
    def offers(self) -> dict[str, Offer]:
        """By id. No two strike out the same statement."""
        offers, struck = {}, set[str]()
        for offer in self._found:
            own = {mend.saying.id for mend in offer.mends if isinstance(mend, Strike)}
            is_possible = self._context.can_change_index or INDEX_FILE not in map(path_of, offer.mends)
            if is_possible and offer.proposal.basis not in self._context.decided.dismissed and struck.isdisjoint(own):
                offers[offer.proposal.id] = offer
                struck |= own
        return offers

    def strike_all_of(self, topic: str) -> bool:
        """Whether nothing of a topic would be left after the fixes."""
        mends = (mend for offer in self.offers.values() for mend in offer.mends)
        struck = {mend.saying.id for mend in mends if isinstance(mend, Strike) and mend.saying.row.topic == topic}
        numbers = self.sayings.view.by_topic.get(topic, ()) if struck else ()
        return bool(struck) and all(one.id in struck for number in numbers for one in self.sayings.of(number))

    def pairs(self) -> list[Pair]:
        """The likeliest contradictions that no check has found, for an agent to judge."""
        used = {saying.id for offer in self._found for saying in offer.quoted}
        pairs = []
        for _, _, first, second in self._alike:
            if used.isdisjoint((first.id, second.id)):
                used.update((first.id, second.id))
                pairs.append(Pair(self.sayings.quoted(first), self.sayings.quoted(second)))
                if len(pairs) == _PAIRS_FOR_AN_AGENT:
                    break
        return pairs

    def _dated(self, saying: Saying) -> str:
        return self._words["dated"].format(text=saying.shown, day=self.sayings.age(saying).time[:10])

    def _from_agents(self) -> Iterator[Offer]:
        for one in suggestions(self._context.state_folder):
            wrong, right = self._saying(one.path, one.text_hash), self._saying(one.other_path, one.other_hash)
            if wrong and (right or not one.other_path):
                quoted = [right, wrong] if right else [wrong]
                why = self._words["why_agent_pair" if right else "why_agent"].format(why=one.why)
                examples = list(map(self._dated, quoted))
                yield _offer(model.OUTDATED, wrong.row.topic, why, examples, [Strike(wrong)], quoted)

    def _saying(self, path: str, text_hash: str) -> Saying | None:
        numbers = self.sayings.view.by_path.get(path, ()) if path in self._context.nameable_paths else ()
        return next((one for n in numbers for one in self.sayings.of(n) if short_hash(one.text) == text_hash), None)

    def _contradictions(self) -> list[Offer]:
        offers: list[tuple[bool, Offer]] = []
        for pair in contradictions(self.sayings, self._alike):
            newer, older, is_known = by_age(self.sayings, *pair)
            why = self._words["why_contradiction" if is_known else "why_contradiction_undated"].format(id=newer.id)
            examples = [self._dated(newer), self._dated(older)]
            offer = _offer(model.CONTRADICTION, older.row.topic, why, examples, [Strike(older)], [newer, older])
            offers.append((bool(older.row.date), offer))  # A diary misleads less than a note that is kept up.
            if len(offers) == _MOST_CONTRADICTIONS:
                break
        return [offer for _, offer in sorted(offers, key=lambda one: one[0])]

    def _corrections(self) -> Iterator[Offer]:
        view, words = self.sayings.view, self._words
        in_every_prompt = [one.text for number in view.by_path.get(INDEX_FILE, ()) for one in self.sayings.of(number)]
        for group in corrections.repeated_corrections(self.sayings, self._context.usage.turns):
            rule = max((one.rule for one in group), key=lambda text: len(self.sayings.terms(text)))
            names = (word for word in keywords("", "", rule, _NAMES_CHECKED) if zipf(word.lower()) == RAREST)
            is_private = any(name.lower() in self._context.withheld_text for name in names)
            if is_private or corrections.is_among(self.sayings, rule, in_every_prompt):
                continue
            why = words["why_repeated"].format(count=len(group), text=rule)
            examples = [f"{one.turn.time[:10]} {one.said}" for one in group[-_EXAMPLES:]]
            mend = NewRule(re.sub(r"<(?=!--)|(?<!\S)@", r"\\\g<0>", rule), words["rules"])
            offer = _offer(model.REPEATED, INDEX_FILE, why, examples, [mend], [rule])
            offer.proposal.evidence.tokens_saved = -estimate_tokens(f"- {rule}\n")
            yield offer

    def _missing_files(self) -> Iterator[Offer]:
        """One proposal for each file, for all the passages that name it. A diary or a changelog tells what was."""
        context, sayings = self._context, self.sayings
        project = ProjectFiles(context.files.layout.root, THOROUGH)
        named_in = defaultdict(list)
        for number in sayings.blocks:
            row = sayings.view.live[number]
            if row.kind != POINTER and not find_date(row.path) and not _HISTORY.search(row.path):
                for gone in project.gone(named_files(sayings.text_of(number)), row.path):
                    named_in[gone].append(number)
        for gone, numbers in named_in.items():
            yield self._missing_file(gone, numbers)

    def _missing_file(self, gone: Gone, numbers: list[int]) -> Offer:
        sayings, words = self.sayings, self._words
        mends: list[Mend] = []
        examples, about = [], [gone.name, gone.now]
        for number in numbers:
            row, text = sayings.view.live[number], sayings.text_of(number)
            lines = text.rstrip("\n").split("\n")
            place = next(place for place, line in enumerate(lines) if places_of(gone.name, line))
            line = min(row.end_line, row.start_line + place)
            examples.append(f"{row.path}:{line} {' '.join(lines[place].split())[:200]}")
            about.append(f"{row.path}\0{lines[place]}")
            naming = [one for one in sayings.of(number) if gone.name in named_files(one.text)]
            if gone.now:
                mends.append(Rename(row, gone.name, gone.now))
            elif len(naming) == text.count(gone.name) and all(_is_all_about(gone.name, one) for one in naming):
                mends += map(Strike, naming)
            else:
                mends.append(Remark(row, gone.name, words["deleted"], words["was_deleted"].format(name=gone.name)))
        kinds = {type(mend) for mend in mends}
        fix = "fix_rename" if gone.now else "fix_strike" if kinds == {Strike} else "fix_remark"
        seconds = Git(gone.top).time_of(gone.commit) if gone.commit else 0
        when = words["on_day"].format(day=clock.stamp(seconds)[:10]) if seconds else ""
        why = words["why_renamed" if gone.now else "why_deleted"].format(name=gone.name, now=gone.now, when=when)
        why += words[fix].format(count=len(numbers))
        topic = sayings.view.live[numbers[0]].topic
        return _offer(model.MISSING_FILE, topic, why, examples[:_EXAMPLES], mends, about)

    def _expired(self) -> Iterator[Offer]:
        # A day's grace, as the user's day may not be over.
        yesterday, lately = (clock.stamp(clock.now() - days * 86400)[:10] for days in (1, _DAYS_A_DIARY_IS_CHECKED))
        for number in self.sayings.blocks:
            if not re.search(r"\d{4}", self.sayings.text_of(number)):
                continue
            for saying in self.sayings.of(number):
                day, written = deadline_in(saying.text, saying.lead_in), find_date(saying.row.path)
                if not day or day >= yesterday or (written and (written >= day or day < lately)):
                    continue
                is_simple = saying.lead_in.startswith("|") or not _FURTHER_CLAUSE.search(saying.text)
                mend = Strike(saying) if is_simple else Append(saying, self._words["passed"])
                why = self._words["why_expired" if is_simple else "why_passed"].format(day=day)
                yield _offer(model.EXPIRED, saying.row.topic, why, [saying.shown], [mend], [saying])

    def _duplicates(self) -> Iterator[Offer]:
        """One proposal for all that one topic copies of another."""
        view, usage, going = self.sayings.view, self._context.usage, set[int]()
        copies = [repeat for repeat in self.repeats.by_block.values() if repeat.is_copy]
        by_topics = defaultdict(list)
        # Of two that copy each other, the one in the less used topic goes, or else the older or the later in its file.
        for repeat in sorted(copies[::-1], key=lambda one: len(usage.turns_by_topic[view.live[one.number].topic])):
            copy, kept = view.live[repeat.number], view.live[repeat.of]
            # MEMORY.md is in every prompt, and a note that is kept up takes its facts from the diary.
            if copy.path == INDEX_FILE or bool(copy.date) != bool(kept.date) or repeat.of in going:
                continue
            if "```" not in self.sayings.text_of(repeat.number):
                going.add(repeat.number)
                by_topics[copy.topic, kept.path].append(repeat)
        for (topic, kept_in), repeats in by_topics.items():
            own = [saying for repeat in repeats for saying in self.sayings.of(repeat.number)]
            why = self._words["why_duplicate" if len(repeats) == 1 else "why_duplicates"].format(count=len(repeats))
            examples = [quote for repeat in repeats[::-1][:_EXAMPLES] for quote in self.repeats.quoted(repeat)]
            yield _offer(model.DUPLICATE, topic, why, examples, list(map(Strike, own)), [*own, kept_in])


def _is_all_about(name: str, saying: Saying) -> bool:
    """Whether a statement says nothing that could outlast the file."""
    rest = saying.text.replace(name, "")
    return named_files(saying.text) == [name] and width(rest) <= _WIDEST_SIMPLE and not _FURTHER_CLAUSE.search(rest)
