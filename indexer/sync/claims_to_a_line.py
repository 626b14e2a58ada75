"""The order in which topics get an index line of their own, and which never do."""

import posixpath
from collections import Counter
from collections.abc import Collection
from datetime import date

from indexer.notes.model import is_bare_date
from indexer.sync.listed_topics import DAILY, Topic
from indexer.text.size import width

_FEW_DAYS = 5
_SAYS_SOMETHING = 40  # Width.
_WEEKS_A_DAY, _MOST_WEEKS = 2, 8


def empty_days(topics: list[Topic]) -> set[Topic]:
    """Of many days without a subject, those that say next to nothing, or only what a later day says."""
    days = [topic for topic in topics if topic.rank == DAILY and is_bare_date(topic.name)]
    if len(days) <= _FEW_DAYS:
        return set()
    latest_by_text: dict[str, Topic] = {}
    for day in days:
        latest_by_text.setdefault("".join(block.text for block in day.blocks), day)
    return set(days) - {day for text, day in latest_by_text.items() if width(text) >= _SAYS_SOMETHING}


def by_claim(topics: list[Topic], content_file: str, last: Collection[Topic]) -> list[Topic]:
    """Topics that are in the order of the index, in the order of their claim to a line. Those in `last` have none."""
    sections = [topic for topic in reversed(topics) if topic.note.path == content_file]  # Further down is newer.
    others = [topic for topic in topics if topic.note.path != content_file]
    notes = _folders_taking_turns([topic for topic in others if not topic.note.date])
    days = sorted((topic for topic in others if topic.note.date), key=_age)
    ordered = sorted([*sections, *notes, *days], key=lambda topic: topic.rank)
    with_claim = _survivors_first([topic for topic in ordered if topic not in last])
    return with_claim + [topic for topic in ordered if topic in last]


def _survivors_first(ordered: list[Topic]) -> list[Topic]:
    """Where a review has pruned all that was unused, the others are new or in use, and take the first turns."""
    reviewed = {topic.place for topic in ordered if topic.is_in_group}
    queues = {
        place: iter(sorted((topic for topic in ordered if topic.place == place), key=lambda topic: bool(topic.pruned)))
        for place in reviewed
    }
    return [next(queues[topic.place]) if topic.place in queues else topic for topic in ordered]


def _folders_taking_turns(topics: list[Topic]) -> list[Topic]:
    """The described and the large first. A folder has the more turns the nearer it is to the top."""
    taken: Counter[str] = Counter()
    turns = {}
    for topic in sorted(topics, key=lambda topic: (not topic.description, -_rough_size(topic))):
        folder = posixpath.dirname(topic.note.path)
        taken[folder] += 1
        turns[topic] = taken[folder] * (1 + folder.count("/"))
    return sorted(turns, key=turns.__getitem__)


def _rough_size(topic: Topic) -> int:
    """Rough, so that an edit seldom changes which notes have lines."""
    return sum(len(block.text) for block in topic.blocks).bit_length()


def _age(topic: Topic) -> int:
    """In days, from any origin. A subject that came up again lasts longer, and a day without one less long."""
    weeks = -_MOST_WEEKS if is_bare_date(topic.name) else min(_WEEKS_A_DAY * (len(topic.paths) - 1), _MOST_WEEKS)
    return -date.fromisoformat(topic.note.date).toordinal() - 7 * weeks
