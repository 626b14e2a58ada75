"""Takes a forgotten text out of every copy that memidx has made. The workspace's own files are rewritten elsewhere."""

import json
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from indexer.notes import region
from indexer.notes.links import without_links
from indexer.notes.parse import bare_lines
from indexer.notes.record import Record, find_records
from indexer.notes.statements import statements
from indexer.storage import own_files
from indexer.storage.history import History
from indexer.sync.moving import line_identity
from indexer.text.chinese import simplify
from indexer.text.encoding import decode
from indexer.text.frequency import zipf
from indexer.text.secrets import mask
from indexer.text.size import line_end, split_lines
from indexer.text.terms import count_terms, fold

_ENOUGH_TO_TELL = 0.6  # Of a text's words, weighed by rarity.
_EVERYDAY_ZIPF = 6.0
_OUR_OWN_WORDS = frozenset(("user", "team", "project", "prefer", "用户", "使用", "用者", "团队", "项目", "偏好"))

_DECISION_WORDS = re.compile(r'^(review\.".*?), words = "((?:[^"\\\n]|\\.)*)"', re.MULTILINE)


class Purge:
    def __init__(self, name: str, texts: list[str], without_mute_hashes: Callable[[str], str]) -> None:
        self.name, self._without_mute_hashes = name, without_mute_hashes
        self.texts = {form for text in texts if text.strip() for form in (text, mask(text), without_links(text))}

    def tells(self, said: str) -> bool:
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

    def copies(self, history: History) -> None:
        """Saved copies keep all else, so `undo` and `restore` go on working."""
        copies = {}
        for path in (history.folder / "copies").glob("*"):
            try:
                copies[path] = zlib.decompress(path.read_bytes())
            except zlib.error:  # Cut short by a crash. It is of no use, and a part of it could still be read.
                path.unlink()
        for data in copies.values():  # Earlier wordings of the entry.
            text = decode(data).text
            lines = bare_lines(text) if self.name in text else []
            self.texts.update(
                found.record.content
                for found in find_records(lines, ())
                if found.record.id == self.name and found.record.content
            )
        renamed = {
            path.name: history.keep(clean) for path, data in copies.items() if (clean := self._cleaned(data)) != data
        }
        for snapshot in history.journal.snapshots:
            snapshot.copy = renamed.get(snapshot.copy) or snapshot.copy
        for change in (change for operation in history.journal.operations for change in operation.changes):
            change.before, change.after = (renamed.get(name or "", name) for name in (change.before, change.after))
        history.save()
        for name in renamed:
            (history.folder / "copies" / name).unlink()

    def _cleaned(self, data: bytes) -> bytes:
        decoded = decode(data)
        lines, bare, newline = split_lines(decoded.text), bare_lines(decoded.text), line_end(decoded.text)

        def put(start: int, end: int, new: list[str]) -> None:
            lines[start:end] = ["".join(line + newline for line in new), *[""] * (end - start - 1)]

        for found in (found for found in region.find_regions(bare) if found.intact):
            inside = bare[found.start + 1 : found.end - 1]
            kept = [
                self._without_keywords(line) for line in inside if found.name == region.INDEX or not self.tells(line)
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
        return _DECISION_WORDS.sub(lambda found: found[1] if self.tells(found[2]) else found[0], text)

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

    def _cleaned_event(self, event: dict[str, Any]) -> dict[str, Any]:
        """A line of the turn log without what it tells of the text."""
        added = event.get("added", [])
        blocks = [*(block for block, _ in event.get("injected", ())), *(item["id"] for item in added)]
        was_about_it = self.name in blocks or self.tells(event.get("text", ""))
        clean = {**event, "text": ""} if was_about_it else dict(event)
        if added:
            # A forgotten sentence may have been part of a larger block, which was logged under another id.
            terms = count_terms(" ".join(self.texts))[0].keys()
            clean["added"] = [dict(item) for item in added if item["id"] != self.name]
            for item in clean["added"]:
                if was_about_it or terms & count_terms(" ".join(item.get("words", ())))[0].keys():
                    item["words"] = []
        return clean

    def conversations(self, state: Path) -> None:
        """The turn still counts; only its words go."""

        def cleaned(line: bytes) -> bytes:
            try:
                event = json.loads(line)
            except ValueError:
                return b""
            clean = self._cleaned_event(event)
            return line if clean == event else json.dumps(clean).encode() + b"\n"

        for path in state.glob("turns/*.jsonl"):
            data = path.read_bytes()
            if (clean := b"".join(map(cleaned, data.splitlines(keepends=True)))) != data:
                own_files.replace(path, clean)
        for path in state.glob("apart/*/MEMORY_TOPIC.md"):
            if self.tells(decode(path.read_bytes()).text):
                for own in path.parent.iterdir():
                    own.unlink()
        for path in state.glob("sessions/*.json"):
            with suppress(ValueError, AttributeError):
                if self.tells((session := json.loads(path.read_bytes())).get("summary", "")):
                    own_files.save_record(path, {**session, "summary": ""})
