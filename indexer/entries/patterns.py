"""Three similar entries of one type suggest a pattern."""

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
        """It quotes no member, since the quotation would outlive that one's correction."""
        return phrases(language)["pattern"].format(words=", ".join(self.words), type=self.members[0].type)

    @property
    def tags(self) -> list[str]:
        counts = Counter(tag for member in self.members for tag in member.items("tags"))
        return [tag for tag, count in counts.items() if count > 1]


def pattern(reader: EntryReader, record: Record) -> Pattern | None:
    if record.type in ("pattern", "anti-pattern"):
        return None
    alike = [
        stored.record for stored, _ in similar(reader, record.content, _ALIKE, _COMPARED) if stored.id != record.id
    ]
    others = [other for other in alike if other.type == record.type and not contradicts(record, other)]
    own = [term for term in vector(reader.view, record.content) if term not in _FILLER and not term.isdigit()]
    terms = {other.id: count_terms(other.content)[0] for other in others}
    counts = Counter({term: sum(term in stored for stored in terms.values()) for term in own})
    if not counts or counts.most_common(1)[0][1] < _PATTERN_OF - 1:
        return None
    members = [other for other in others if counts.most_common(1)[0][0] in terms[other.id]]
    common = {term for term in own if all(term in terms[member.id] for member in members)}
    if any(other.type == "pattern" and common <= count_terms(other.content)[0].keys() for other in alike):
        return None
    return Pattern(_as_written(record.content, common), [*members, record])


def _as_written(content: str, terms: set[str]) -> list[str]:
    simple = simplify(content)
    marked = {
        n + k for n in range(len(simple) - 1) if simple[n : n + 2] in terms and not simple[n].isascii() for k in (0, 1)
    }
    runs = "".join(character if n in marked else " " for n, character in enumerate(content)).split()
    return list(
        dict.fromkeys(
            [
                *(
                    word
                    for word in re.findall(r"[A-Za-z][\w+#-]*", content, re.ASCII)
                    if term_of(word.lower()) in terms
                ),
                *runs,
            ]
        )
    )
