"""Finds a pattern: three or more similar entries of one type."""

import re
from collections import Counter
from typing import NamedTuple

from indexer.config.templates import phrases
from indexer.entries.finding import contradicts, similar, vector
from indexer.entries.reader import EntryReader
from indexer.notes.record import Record
from indexer.text.chinese import simplify
from indexer.text.terms import count_terms, term_of

_ALIKE = 0.12
_COMPARED = 10
_PATTERN_OF = 3
_FILLER = frozenset(
    map(term_of, "user team project prefer use always like never 用户 使用 用者 团队 项目 偏好 喜欢".split())
)


class Pattern(NamedTuple):
    words: list[str]  # What its members have in common.
    members: list[Record]

    def content(self, language: str) -> str:
        """The text of an entry for it. That quotes no member, as the quotation would outlive a correction."""
        return phrases(language)["pattern"].format(words=", ".join(self.words), type=self.members[0].type)

    @property
    def tags(self) -> list[str]:
        """The tags that several members share."""
        counts = Counter(tag for member in self.members for tag in member.tags)
        return [tag for tag, count in counts.items() if count > 1]


def pattern(reader: EntryReader, record: Record) -> Pattern | None:
    """The pattern that a record completes, unless an entry already states it."""
    if record.type in ("pattern", "anti-pattern"):
        return None
    found = similar(reader, record.content, _ALIKE, _COMPARED)
    alike = [stored.record for stored, _ in found if stored.id != record.id]
    peers = [other for other in alike if other.type == record.type and not contradicts(record, other)]
    terms = [term for term in vector(reader.view, record.content) if term not in _FILLER and not term.isdigit()]
    if not terms:
        return None
    terms_by_peer = {peer.id: count_terms(peer.content)[0] for peer in peers}
    peer_counts = Counter({term: sum(term in theirs for theirs in terms_by_peer.values()) for term in terms})
    commonest, count = peer_counts.most_common(1)[0]
    if count + 1 < _PATTERN_OF:
        return None
    members = [peer for peer in peers if commonest in terms_by_peer[peer.id]]
    common = {term for term in terms if all(term in terms_by_peer[member.id] for member in members)}
    if any(other.type == "pattern" and common <= count_terms(other.content)[0].keys() for other in alike):
        return None
    return Pattern(_as_written(record.content, common), [*members, record])


def _as_written(content: str, terms: set[str]) -> list[str]:
    """The words of a text that these terms come from: the English ones, and then the Chinese."""
    words = re.findall(r"[A-Za-z][\w+#-]*", content, re.ASCII)
    english = [word for word in words if term_of(word.lower()) in terms]
    # A Chinese term is a pair of characters, and pairs that touch make one word.
    simple = simplify(content)
    covered: set[int] = set()
    for place in range(len(simple) - 1):
        if simple[place : place + 2] in terms and not simple[place].isascii():
            covered.update((place, place + 1))
    chinese = "".join(character if place in covered else " " for place, character in enumerate(content)).split()
    return list(dict.fromkeys([*english, *chinese]))
