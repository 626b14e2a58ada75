"""Lines that stand for many topics at once: those of a folder, of a month, or of repeated jobs."""

import posixpath
from collections import Counter, defaultdict
from dataclasses import dataclass

from indexer.config.decisions import DEMOTE
from indexer.notes import links
from indexer.notes.model import is_bare_date
from indexer.sync.index_line import joined, shown
from indexer.sync.line_words import Keywords
from indexer.sync.listed_topics import CURATED, Topic

_MOST_FOLDERS, _MOST_MONTHS = 4, 3  # Besides one line each for all the others.
_NAMED_FIRST = 2  # Topics of each line, so that none is a bare count while another is long.
_MOST_NAMED = 200  # In one line.
_WIDEST_NAME = 48


@dataclass
class _Group:
    title: str
    topics: list[Topic]
    counts_files: bool = False


class RollUps:
    """The lines for topics that have none of their own. They name as many as there is room for."""

    def __init__(
        self, topics: list[Topic], jobs: dict[Topic, str], content_file: str, words: dict[str, str], keywords: Keywords
    ) -> None:
        """Take the topics with the most deserving first."""
        self._jobs, self._words, self._keywords = jobs, words, keywords
        others = [topic for topic in topics if topic not in jobs]
        self._groups = _by_place([topic for topic in others if not topic.note.date], content_file)
        self._groups += _by_month([topic for topic in others if topic.note.date], words)
        nameable = [group.topics[:_MOST_NAMED] for group in self._groups]
        if runs := [topic for topic in topics if topic in jobs]:
            self._groups.append(_Group(words["index_jobs"], runs, counts_files=True))
            first_runs: dict[str, Topic] = {}
            for run in runs:
                first_runs.setdefault(jobs[run], run)
            nameable.append(list(first_runs.values()))
        # The groups take turns, but curated topics are named before those of days.
        turns = sorted(
            (place >= _NAMED_FIRST, topic.rank > CURATED, place, group)
            for group, members in enumerate(nameable)
            for place, topic in enumerate(members)
        )
        self._in_naming_order = [(group, nameable[group][place]) for *_, place, group in turns]
        self.most_names = len(turns)
        self.first_names = sum(not is_later for is_later, *_ in turns)

    def lines(self, names: int, as_pruned: bool = False) -> list[str]:
        """The lines with this many topics named. Pruned topics keep their place unless `as_pruned`."""
        labels: dict[int, list[str]] = defaultdict(list)
        for number, topic in self._in_naming_order[:names]:
            label = self._label(topic)
            if label and label not in labels[number] and not (as_pruned and _is_left_out(topic)):
                labels[number].append(label)
        lines = []
        for number, group in enumerate(self._groups):
            topics = [topic for topic in group.topics if not _is_left_out(topic)] if as_pruned else group.topics
            count = len({path for topic in topics for path in topic.paths}) if group.counts_files else len(topics)
            if count:
                head = self._words["index_group"].format(title=group.title, count=count)
                lines.append(joined(f"- {head}", labels[number]))
        return lines

    def _label(self, topic: Topic) -> str:
        if is_bare_date(topic.name):
            return next(iter(self._keywords.of(topic)), "")
        return shown(self._jobs.get(topic, topic.name), _WIDEST_NAME)


def _is_left_out(topic: Topic) -> bool:
    """A demoted topic is to have its name and no more, as it has here."""
    return topic.pruned not in ("", DEMOTE)


def _by_place(topics: list[Topic], content_file: str) -> list[_Group]:
    """A group for the content file and for each of the fullest folders. The small ones join a folder above them."""
    places = {topic: topic.place for topic in topics}
    sizes = Counter(places.values())
    fullest_first = sorted(sizes.keys() - {content_file}, key=lambda place: (-sizes[place], place))
    small = fullest_first[_MOST_FOLDERS:]
    moved = dict.fromkeys(small, f"{posixpath.commonpath(small or ['']) or '.'}/")
    groups: dict[str, list[Topic]] = defaultdict(list)
    for topic, place in places.items():
        groups[moved.get(place, place)].append(topic)
    in_order = sorted(groups, key=lambda place: (place != content_file, place))
    return [_Group(links.href(place), groups[place]) for place in in_order]


def _by_month(topics: list[Topic], words: dict[str, str]) -> list[_Group]:
    """A group for each of the latest months, and one for all before them."""
    by_month: dict[str, list[Topic]] = defaultdict(list)
    for topic in topics:
        by_month[topic.note.date[:7]].append(topic)
    months = sorted(by_month, reverse=True)
    if len(months) > _MOST_MONTHS + 1:
        older = months[_MOST_MONTHS:]
        months = [*months[:_MOST_MONTHS], f"{older[-1]}–{older[0]}"]
        by_month[months[-1]] = [topic for month in older for topic in by_month[month]]
    # What was written about on several days, or at length, is named first.
    return [
        _Group(
            words["index_month"].format(month=month),
            sorted(by_month[month], key=lambda topic: (topic.rank, -len(topic.paths), -len(topic.blocks))),
        )
        for month in months
    ]
