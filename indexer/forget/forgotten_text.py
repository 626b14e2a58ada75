"""Recognises a forgotten text in what memidx has kept, and gives that back without it. Nothing is written here."""

import re
from collections.abc import Callable
from typing import Any

from indexer.notes import region
from indexer.notes.links import without_links
from indexer.notes.parse import bare_lines
from indexer.notes.record import Record, find_records
from indexer.notes.statements import statements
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

_DECISION_WORDS = re.compile(r'^(review\.".*?), words = "((?:[^"\\\n]|\\.)*)"', re.MULTILINE)


class ForgottenText:
    def __init__(self, name: str, texts: list[str], without_mute_hashes: Callable[[str], str]) -> None:
        self.name, self._without_mute_hashes = name, without_mute_hashes
        self.texts = {form for text in texts if text.strip() for form in (text, mask(text), without_links(text))}

    def is_given_away_by(self, said: str) -> bool:
        """Whether a message gives the text away. An extracted entry is not worded as its message was."""
        held = count_terms(said)[0]
        for text in self.texts:
            if len(said) > 8 and said.rstrip("…") in text:
                return True
            terms = (
                term
                for term in count_terms(text)[0]
                if (term.isascii() or len(term) > 1) and term not in _OUR_OWN_WORDS
            )
            worth = {term: max(0.1, _EVERYDAY_ZIPF - zipf(term)) for term in terms}
            if worth and sum(worth[term] for term in worth.keys() & held.keys()) >= _ENOUGH_TO_TELL * sum(
                worth.values()
            ):
                return True
        return False

    def is_within(self, data: bytes) -> bool:
        """Whether some bytes of no known format give the text away, as UTF-8 or with JSON's escapes."""
        text = data.decode("utf-8", "replace")
        unescaped = re.sub(r"\\u([0-9a-f]{4})", lambda escape: chr(int(escape[1], 16)), text)
        return self.is_given_away_by(well_formed(unescaped.replace("\\n", " ")))

    def add_wordings_in(self, data: bytes) -> None:
        """Add the earlier wordings of the entry that a saved copy of a file holds."""
        text = decode(data).text
        if self.name in text:
            records = (found.record for found in find_records(bare_lines(text), ()))
            self.texts.update(record.content for record in records if record.id == self.name and record.content)

    def cleaned_copy(self, data: bytes) -> bytes:
        """A saved copy of a file without the text. All else stays, so that `undo` and `restore` go on working."""
        decoded = decode(data)
        lines, bare, newline = split_lines(decoded.text), bare_lines(decoded.text), line_end(decoded.text)

        def put(start: int, end: int, new: list[str]) -> None:
            lines[start:end] = ["".join(line + newline for line in new), *[""] * (end - start - 1)]

        for found in (found for found in region.find_regions(bare) if found.intact):
            inside = bare[found.start + 1 : found.end - 1]
            kept = [
                self._without_keywords(line)
                for line in inside
                if found.name == region.INDEX or not self.is_given_away_by(line)
            ]
            if kept != inside:
                put(found.start, found.end, region.wrap(found.name, kept))
        for located in find_records(bare, ()) if self.name in decoded.text else ():
            if located.record.id == self.name and located.record.content:
                put(
                    located.start, located.end, [Record("", {"id": self.name, "forgotten": "yes"}).line(located.bullet)]
                )
        text = self.without_decision_words(self._without_statements("".join(lines)))
        return data if text == decoded.text else text.encode() if decoded.doubt else decoded.encode(text)

    def without_decision_words(self, text: str) -> str:
        """A review's decision keeps the words of the index line that it took out, and a mute keeps hashes."""
        text = self._without_mute_hashes(text)
        return _DECISION_WORDS.sub(lambda found: found[1] if self.is_given_away_by(found[2]) else found[0], text)

    def _without_statements(self, text: str) -> str:
        """Only where it is a whole statement: "Use Docker" is no copy inside "Use Docker for the tests"."""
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
        link, dash, listed = line.partition(") — ")
        said = simplify(fold(" ".join(self.texts)))
        kept = [word for word in listed.split(", ") if simplify(fold(word)) not in said]
        return f"{link}{dash}{', '.join(kept)}" if kept else link + dash[:1]

    def cleaned_event(self, event: dict[str, Any]) -> dict[str, Any]:
        """A line of the turn log without what gives the text away."""
        added = event.get("added", [])
        blocks = [*(block for block, _ in event.get("injected", ())), *(item["id"] for item in added)]
        was_about_it = self.name in blocks or self.is_given_away_by(event.get("text", ""))
        clean = {**event, "text": ""} if was_about_it else dict(event)
        if added:
            # A forgotten sentence may have been part of a larger block, which was logged under another id.
            terms = count_terms(" ".join(self.texts))[0].keys()
            clean["added"] = [dict(item) for item in added if item["id"] != self.name]
            for item in clean["added"]:
                if was_about_it or terms & count_terms(" ".join(item.get("words", ())))[0].keys():
                    item["words"] = []
        return clean
