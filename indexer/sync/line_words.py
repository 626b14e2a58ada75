"""The keywords of index lines: each topic's own, shared out so that they tell the lines apart."""

import re
from collections import Counter
from itertools import filterfalse

from indexer.notes.headings import is_about_any_day
from indexer.notes.host_text import prose
from indexer.notes.model import BETWEEN_HEADINGS, short_hash
from indexer.sync.listed_topics import Topic
from indexer.text.chinese import simplify
from indexer.text.terms import fold

_READ = 12_000  # Characters of a topic, half from each end.
_SPARE = 10  # Keywords to fall back on when other lines have taken the best.
_LINES_FOR_A_SECOND_USE = 9  # From here, two lines are under a quarter of all.
_FEWEST_FOR_COMMON = 3


class Keywords:
    """Chooses topics' keywords. That is slow, so those of a topic whose text is unchanged are taken from `earlier`."""

    def __init__(self, most: int, earlier: dict[str, list[str]]) -> None:
        self.most, self._earlier = most, earlier
        self.chosen: dict[str, list[str]] = {}
        self._by_topic: dict[Topic, list[str]] = {}

    def of(self, topic: Topic) -> list[str]:
        """A topic's best words and some spare ones, whatever the other topics have."""
        if topic not in self._by_topic:
            self._by_topic[topic] = self._choose(topic) if self.most else []
        return self._by_topic[topic]

    def _choose(self, topic: Topic) -> list[str]:
        text = "\n".join(dict.fromkeys(prose(block.text) for block in topic.blocks))
        trails = list(dict.fromkeys(block.subheadings for block in topic.blocks))[:50]
        subheadings = dict.fromkeys(heading for trail in trails for heading in trail.split(BETWEEN_HEADINGS))
        headings = "\n".join(
            [*filterfalse(is_about_any_day, subheadings), topic.note.tags if topic.name == topic.note.name else ""]
        )
        key = short_hash(f"{topic.name}\0{headings}\0{text}\0{self.most}")
        if key in self._earlier:
            self.chosen[key] = self._earlier[key]
        elif key not in self.chosen:
            from indexer.text.keywords import keywords, without_code

            self.chosen[key] = keywords(topic.name, headings, _both_ends(without_code(text)), self.most + _SPARE)
        return self.chosen[key]

    def shared_out(self, topics: list[Topic]) -> dict[Topic, list[str]]:
        """The words of each line that has no description. A word goes to the topics that rank it highest."""
        pools = {topic: self.of(topic) for topic in topics if not topic.description}
        offered = Counter(key for pool in pools.values() for key in set(map(_key, pool)))
        headlines = [simplify(fold(f"{topic.name} {topic.description} {topic.note.path}")) for topic in topics]
        in_headlines = Counter(key for text in headlines for key in set(map(_key, re.findall(r"[a-z0-9]+", text))))
        most_uses = 1 if len(topics) < _LINES_FOR_A_SECOND_USE else 2
        uses_left = {}
        for key, count in offered.items():
            used = in_headlines[key] if key.isascii() else sum(key in text for text in headlines)
            is_common = count >= max(_FEWEST_FOR_COMMON, len(pools) / 2)
            uses_left[key] = 0 if is_common else most_uses - used
        words: dict[Topic, list[str]] = {topic: [] for topic in pools}
        for place in range(self.most + _SPARE):
            for topic, pool in pools.items():
                if place < len(pool) and len(words[topic]) < self.most and uses_left[key := _key(pool[place])] > 0:
                    uses_left[key] -= 1
                    words[topic].append(pool[place])
        return words


def _key(word: str) -> str:
    """Equal for a word and its plural. The stemmer would be exact, but a sync that changes nothing need not load it."""
    return word.lower().removesuffix("s") if word.isascii() else simplify(fold(word))


def _both_ends(text: str) -> str:
    if len(text) <= _READ:
        return text
    head, tail = text[: _READ // 2], text[-_READ // 2 :]
    # Without the words that the cuts went through.
    return re.sub(r"\S{0,30}$", "", head) + "\n" + re.sub(r"^\S{0,30}", "", tail)
