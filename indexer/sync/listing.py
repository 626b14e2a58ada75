"""The lines of the index: a pure function of the notes, the settings and the room there is."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from indexer.config.decisions import DEMOTE, HIDE, MERGE, Decided, decided
from indexer.config.templates import phrases
from indexer.notes import links
from indexer.notes.host_text import prose
from indexer.notes.layout import INDEX_FILE, Layout
from indexer.notes.model import CONTENT_KINDS, POINTER, WRITTEN, Block, Note, is_bare_date, short_hash, unshared_blocks
from indexer.search.view import loose_name
from indexer.text.secrets import mask
from indexer.text.size import utf16_units

PINNED, CURATED, DAILY, PROMOTED, LOW = range(5)  # The order in which topics keep a line of their own.

_SHORT_LINE_KEYWORDS = 3
_LONGEST_NAME = 80
_READ_FOR_KEYWORDS = 12_000  # Characters of a topic, half from each end.
_MONTHS_LISTED = 12


@dataclass
class Topic:
    name: str
    path: str
    anchor: str
    daily: bool
    description: str
    blocks: list[Block] = field(default_factory=list)
    decided_rank: int | None = None
    added: list[str] = field(default_factory=list)  # Aliases, and the names of topics merged into it.
    dropped: set[str] = field(default_factory=set)

    @property
    def date(self) -> str:
        return max(block.date for block in self.blocks)

    @property
    def rank(self) -> int:
        if self.decided_rank is not None:
            return self.decided_rank
        if not any(block.kind == WRITTEN for block in self.blocks):
            return PROMOTED
        return DAILY if self.daily else CURATED


def listed_topics(layout: Layout, notes: dict[str, Note]) -> list[Topic]:
    """The topics that no hand-written line points to, so that the index must list them, in its order."""
    topics: dict[str, Topic] = {}
    in_file: dict[str, set[str]] = defaultdict(set)
    unshared = unshared_blocks(notes.values())
    for note in _in_index_order(layout, notes.values()):
        if note.path == INDEX_FILE or mask(note.path) != note.path:
            continue
        for block in note.blocks:
            if block.kind in CONTENT_KINDS and (note.path, block.start_line) not in unshared:
                if block.topic not in topics:
                    anchor = note.anchors.get(block.topic, "")
                    description = "" if anchor else note.description
                    topics[block.topic] = Topic(block.topic, note.path, anchor, bool(note.date), description)
                topics[block.topic].blocks.append(block)
                in_file[note.path].add(block.topic)
    by_hand = _pointed_to(notes[INDEX_FILE], topics, in_file) if INDEX_FILE in notes else set()
    return [topic for topic in topics.values() if topic.name not in by_hand]


def _in_index_order(layout: Layout, notes: Collection[Note]) -> list[Note]:
    """The content file, then topic notes by path, then daily notes from the newest."""
    undated = [note for note in notes if not note.date]
    undated.sort(key=lambda note: (note.path != layout.content_file, note.path))
    daily = [note for note in notes if note.date]
    daily.sort(key=lambda note: (note.date, note.path), reverse=True)
    return undated + daily


def _pointed_to(index: Note, topics: Collection[str], in_file: dict[str, set[str]]) -> set[str | None]:
    """The topics that the hand-written lines of MEMORY.md lead to."""
    targets = [block.target for block in index.blocks if block.kind == POINTER]
    if not targets:
        return set()
    by_loose_name = {loose_name(name): name for name in sorted(topics)}

    def topics_in(path: str) -> list[str]:
        return sorted(in_file.get(path, ()))

    def named(name: str) -> str | None:
        return name if name in topics else by_loose_name.get(loose_name(name))

    return {links.follow(target, topics_in, named) for target in targets}


def _as_decided(topics: list[Topic], decisions: Decided, all_names: Collection[str]) -> list[Topic]:
    """The topics as reviews left them: without the hidden and merged ones, and with their ranks and keywords."""
    # A merge lapses when the topic that was to stand for both has no line, as when two clones merged opposite ways.
    with_lines = set(all_names) - decisions.pruned.keys()
    merged = {
        name: decision.detail
        for name, decision in decisions.pruned.items()
        if decision.action == MERGE and decision.detail in with_lines
    }
    kept, concerned = [], decisions.topics()
    for topic in topics:
        if topic.name not in concerned:
            kept.append(topic)
            continue
        action = decisions.pruned[topic.name].action if topic.name in decisions.pruned else ""
        if action == HIDE or topic.name in merged:
            continue
        rank = None
        if topic.name in decisions.pinned:
            rank = PINNED
        elif action == DEMOTE:
            rank = LOW
        joined = [name for name, home in merged.items() if home == topic.name and name in all_names]
        added = list(map(shown_name, dict.fromkeys([*decisions.aliases.get(topic.name, ()), *joined])))
        dropped = decisions.dropped.get(topic.name, set())
        kept.append(replace(topic, decided_rank=rank, added=added, dropped=dropped))
    return kept


def line_of(listing: list[str], name: str) -> str:
    return next((line for line in listing if line.startswith(f"- [{shown_name(name)}](")), "")


class Room:
    """The characters and lines that are left for the index."""

    def __init__(self, chars: int, lines: int) -> None:
        self.chars, self.lines = chars, lines

    def take(self, *lines: str) -> bool:
        """Use up the room for these lines. Returns False, with nothing used, if they do not fit."""
        # Two for each line end, so that clones with LF and with CRLF list the same topics.
        chars = sum(utf16_units(line) + 2 for line in lines)
        if chars > self.chars or len(lines) > self.lines:
            return False
        self.chars -= chars
        self.lines -= len(lines)
        return True


class Keywords:
    """Chooses topics' keywords. That is slow, so those of a topic whose text is unchanged are taken from `earlier`."""

    def __init__(self, most: int, earlier: dict[str, list[str]]) -> None:
        self.most, self._earlier = most, earlier
        self.chosen: dict[str, list[str]] = {}

    def of(self, topic: Topic) -> list[str]:
        text = "\n".join(dict.fromkeys(prose(block.text) for block in topic.blocks))
        if len(text) > _READ_FOR_KEYWORDS:
            head, tail = text[: _READ_FOR_KEYWORDS // 2], text[-_READ_FOR_KEYWORDS // 2 :]
            # Without the words that the cuts went through.
            text = re.sub(r"\S{0,30}$", "", head) + "\n" + re.sub(r"^\S{0,30}", "", tail)
        subheadings = list(dict.fromkeys(block.subheadings for block in topic.blocks))[:50]
        headings = "\n".join([*subheadings, topic.description])
        key = short_hash(f"{topic.name}\0{headings}\0{text}\0{self.most}")
        if key in self._earlier:
            self.chosen[key] = self._earlier[key]
        elif key not in self.chosen:
            from indexer.text.keywords import keywords

            self.chosen[key] = keywords(topic.name, headings, text, self.most)
        return self.chosen[key]


def index_lines(
    layout: Layout, topics: list[Topic], all_names: Collection[str], keywords: Keywords, room: Room
) -> list[str]:
    """The index in the room that there is. Topics lose keywords first, and then their own lines."""
    words = phrases(layout.settings.language)
    if not topics:
        return [words["index_empty"].format(content=layout.content_file)]
    most = keywords.most
    topics = _as_decided(topics, decided(layout.settings.review), all_names)
    own = [topic for topic in topics if topic.rank != LOW]
    low = [shown_name(topic.name) for topic in topics if topic.rank == LOW]
    also = [_also_line(low, words)] if low else []
    if len(own) < room.lines:
        for count in (most, min(most, _SHORT_LINE_KEYWORDS), min(most, 2)):
            listed = [words["index_intro"], *(_line(topic, count, keywords) for topic in own), *also]
            if room.take(*listed):
                return listed
    return _rolled_up(topics, words, keywords, room)


def _also_line(names: list[str], words: dict[str, str]) -> str:
    return f"- {words['index_also']}: {', '.join(names)}"


def _rolled_up(topics: list[Topic], words: dict[str, str], keywords: Keywords, room: Room) -> list[str]:
    """The index of too many topics: lines for the foremost, then months of daily notes, bare names and a count."""
    if not room.take(words["index_intro"], words["index_rest"].format(count=len(topics))):
        return [words["index_rest"].format(count=len(topics))]
    months = {topic.date[:7] for topic in topics if topic.rank == DAILY}
    spare_lines = min(min(len(months), _MONTHS_LISTED) + 1, room.lines // 3)
    spare = Room(min(room.chars // 4, 110 * spare_lines + 300), spare_lines)
    room.chars, room.lines = room.chars - spare.chars, room.lines - spare.lines
    # Among curated topics without dates, those further down their file are the newer.
    newest_first = sorted(topics[::-1], key=lambda topic: topic.date, reverse=True)
    by_claim = sorted(newest_first, key=lambda topic: topic.rank)
    own: dict[str, str] = {}
    for topic in by_claim:
        line = _line(topic, min(keywords.most, _SHORT_LINE_KEYWORDS), keywords)
        if topic.rank == LOW or not room.take(line):
            break
        own[topic.name] = line
    room.chars, room.lines = room.chars + spare.chars, room.lines + spare.lines
    rest = [topic for topic in by_claim if topic.name not in own]
    listed = [words["index_intro"], *(own[topic.name] for topic in topics if topic.name in own)]
    listed += _month_lines([topic for topic in rest if topic.rank == DAILY], words, room)
    named: list[str] = []
    for topic in rest:
        if topic.rank not in (PINNED, CURATED, LOW):
            continue
        longer = [*named, shown_name(topic.name)]
        if not Room(room.chars, room.lines).take(_also_line(longer, words)):
            break
        named = longer
    if named:
        listed.append(_also_line(named, words))
    left = len(rest) - len(named)
    return [*listed, words["index_rest"].format(count=left)] if left else listed


def _month_lines(topics: list[Topic], words: dict[str, str], room: Room) -> list[str]:
    months: dict[str, Counter[str]] = defaultdict(Counter)
    for topic in topics:
        months[topic.date[:7]][topic.name] = len(topic.blocks)
    lines = []
    for month in sorted(months, reverse=True)[:_MONTHS_LISTED]:
        names = [shown_name(name)[:24] for name, _ in months[month].most_common() if not is_bare_date(name)][:3]
        line = f"- {words['index_month'].format(month=month, count=len(months[month]))}"
        if names:
            line += f" — {', '.join(names)}"
        if not room.take(line):
            break
        lines.append(line)
    return lines


def shown_name(name: str) -> str:
    """A topic's name as the index shows it: short, on one line, and escaped for Markdown."""
    short = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
    return re.sub(r"[\\\[\]<`]", r"\\\g<0>", " ".join(short.split()))


def _line(topic: Topic, count: int, keywords: Keywords) -> str:
    """A topic's line, with `count` keywords."""
    link = f"- [{shown_name(topic.name)}]({links.href(topic.path, topic.anchor)})"
    chosen = keywords.of(topic)[:count] if count else []
    chosen = [word for word in chosen if word not in topic.dropped] + topic.added
    return f"{link} — {', '.join(chosen)}" if chosen else link
