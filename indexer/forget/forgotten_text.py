"""Recognises a forgotten text in what memidx has kept, and gives that back without it. Nothing is written here."""

import re
from typing import Any

from indexer.config.decision_lines import with_decisions_changed
from indexer.config.decisions import Decision
from indexer.entries.waiting import overlaps
from indexer.language.extraction import findings
from indexer.notes import region
from indexer.notes.links import without_links
from indexer.notes.parse import bare_lines
from indexer.notes.record import Record
from indexer.notes.record_finding import find_records
from indexer.notes.statements import statements
from indexer.review.mute_hashes import MuteHashes
from indexer.sync.index_line import joined, taken_apart
from indexer.sync.moving import line_identity
from indexer.text.chinese import simplify
from indexer.text.encoding import decode
from indexer.text.frequency import zipf
from indexer.text.secrets import mask
from indexer.text.size import line_end, split_lines, well_formed
from indexer.text.terms import count_terms, fold

_ENOUGH_TO_TELL = 0.6  # Of a text's words, weighed by rarity.
_EVERYDAY_ZIPF = 6.0
_OUR_OWN_WORDS = frozenset(("user", "team", "project", "prefer", "用户", "使用", "用者", "团队", "项目", "偏好"))


class ForgottenText:
    """All the wordings of one forgotten entry."""

    def __init__(self, entry_id: str, texts: list[str], mute_hashes: MuteHashes) -> None:
        self.entry_id, self._mute_hashes = entry_id, mute_hashes
        self.texts = {form for text in texts if text.strip() for form in (text, mask(text), without_links(text))}

    def is_given_away_by(self, said: str) -> bool:
        """Whether a message gives the text away. It goes by words, as an entry is not worded as its message was."""
        said_terms = count_terms(said)[0].keys()
        for text in self.texts:
            if len(said) > 8 and said.rstrip("…") in text:
                return True
            worth = _worth_of_terms(text)
            worth_said = sum(worth[term] for term in worth.keys() & said_terms)
            if worth and worth_said >= _ENOUGH_TO_TELL * sum(worth.values()):
                return True
        return False

    def overlaps(self, finding: str) -> bool:
        """Whether a finding tells of the text. It may tell less than an entry that was made of it, in other words."""
        return self.is_given_away_by(finding) or any(overlaps(text, finding) for text in self.texts)

    def is_told_in(self, message: str) -> bool:
        """Whether a message gives the text away, or has a finding that tells of it."""
        if self.is_given_away_by(message):
            return True
        if count_terms(message)[0].keys().isdisjoint(_worth_of_terms(" ".join(self.texts))):
            return False  # Reading every logged message for findings would take long.
        return any(self.overlaps(found.content) for found in findings(message))

    def is_within(self, data: bytes) -> bool:
        """Whether some bytes of no known format give the text away, as UTF-8 or with JSON's escapes."""
        text = data.decode("utf-8", "replace")
        unescaped = re.sub(r"\\u([0-9a-f]{4})", lambda escape: chr(int(escape[1], 16)), text)
        return self.is_given_away_by(well_formed(unescaped.replace("\\n", " ")))

    def add_wordings_in(self, data: bytes) -> None:
        """Add the earlier wordings of the entry that a saved copy of a file holds."""
        decoded = decode(data)
        text = f"{decoded.text}\n{data.decode(errors='replace')}" if decoded.doubt else decoded.text
        if self.entry_id in text:
            records = (found.record for found in find_records(bare_lines(text), ()))
            self.texts.update(one.content for one in records if one.id == self.entry_id and one.content)

    def cleaned_copy(self, data: bytes) -> bytes:
        """A saved copy of a file without the text. All else stays, so that `undo` and `restore` go on working."""
        decoded = decode(data)
        if decoded.doubt:
            # What stands in it as UTF-8 is cut out as bytes, so that the rest is not saved as it was misread.
            data = self._cleaned(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
            decoded = decode(data)
        text = self._cleaned(decoded.text)
        if text == decoded.text:
            return data
        return text.encode() if decoded.doubt else decoded.encode(text)

    def _cleaned(self, text: str) -> str:
        return self.with_cleaned_decisions(self._without_statements(self._with_cleaned_lines(text)))

    def _with_cleaned_lines(self, text: str) -> str:
        """A file's text with its generated regions cleaned, and with only the id left of the entry."""
        lines, bare, newline = split_lines(text), bare_lines(text), line_end(text)

        def put(start: int, end: int, new: list[str]) -> None:
            # The list keeps its length, so that the places found in `bare` still hold.
            lines[start:end] = ["".join(line + newline for line in new), *[""] * (end - start - 1)]

        for found in region.find_regions(bare):
            if not found.intact:
                continue
            inside = list(found.generated)
            kept = [
                self._without_keywords(line)
                for line in inside
                if found.name == region.INDEX or not self.is_given_away_by(line)
            ]
            if kept != inside:
                put(found.start, found.end, region.wrap(found.name, kept))
        if self.entry_id in text:
            for located in find_records(bare, ()):
                if located.record.id == self.entry_id and located.record.content:
                    only_id = Record.new("", id=self.entry_id, forgotten_at="yes")
                    put(located.start, located.end, [only_id.line(located.bullet)])
        return "".join(lines)

    def with_cleaned_decisions(self, text: str) -> str:
        """memidx.toml, or a copy of it, without the words and the hashes of the text that its decisions keep."""
        return with_decisions_changed(text, self._cleaned_decision)

    def _cleaned_decision(self, decision: Decision) -> Decision | None:
        if decision.words and self.is_given_away_by(decision.words):
            return decision._replace(words="")
        return self._mute_hashes.renewed_decision(decision)

    def _without_statements(self, text: str) -> str:
        """A file's text without whole statements of it. "Use Docker" is no copy in "Use Docker for the tests"."""
        wanted, plain = set(map(line_identity, self.texts)), line_identity(text)  # A move rebases links.
        if not any(max(said.split() or [""], key=len).strip(":") in plain for said in wanted):
            return text
        joined = "\n".join(bare_lines(text))
        copies = [
            one
            for one in statements(joined)
            if wanted & {line_identity(one.text), line_identity(one.verbatim)}
            and "<!-- memidx " not in joined[one.unit_start : one.unit_end]
        ]
        for one in reversed(copies):
            joined = joined[: one.start] + joined[one.end :]
        return (joined + "\n").replace("\n", line_end(text)) if copies else text

    def _without_keywords(self, line: str) -> str:
        head, listed = taken_apart(line)
        said = simplify(fold(" ".join(self.texts)))
        kept = [word for word in listed if simplify(fold(word)) not in said]
        return joined(head, kept)

    def cleaned_event(self, event: dict[str, Any]) -> dict[str, Any]:
        """A line of the turn log without what gives the text away."""
        added = event.get("added", [])
        blocks = [*(block for block, _ in event.get("injected", ())), *(item["id"] for item in added)]
        was_about_it = self.entry_id in blocks or self.is_told_in(event.get("text", ""))
        clean = {**event, "text": ""} if was_about_it else dict(event)
        if added:
            # A forgotten sentence may have been part of a larger block, which was logged under another id.
            terms = count_terms(" ".join(self.texts))[0].keys()
            clean["added"] = [dict(item) for item in added if item["id"] != self.entry_id]
            for item in clean["added"]:
                if was_about_it or terms & count_terms(" ".join(item.get("words", ())))[0].keys():
                    item["words"] = []
        return clean


def _worth_of_terms(text: str) -> dict[str, float]:
    """How much each word of a text tells of it: the rarer, the more."""
    terms = [term for term in count_terms(text)[0] if (term.isascii() or len(term) > 1) and term not in _OUR_OWN_WORDS]
    return {term: max(0.1, _EVERYDAY_ZIPF - zipf(term)) for term in terms}
