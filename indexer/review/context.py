"""All that a review reads from the workspace, and MEMORY.md as each proposed change would leave it."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from indexer.call import Call
from indexer.config.decisions import Decision
from indexer.config.settings import FILE_NAME
from indexer.config.templates import review_phrases
from indexer.entries.reader import reader_of
from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE
from indexer.notes.links import without_links
from indexer.notes.model import POINTER, Note, short_hash
from indexer.notes.scan import scan
from indexer.recall.recording import latest_ledger
from indexer.review.entry_proposals import EntryProposal, entry_proposals
from indexer.review.full_profile import profile_proposals
from indexer.review.near_misses import NearMiss, near_misses
from indexer.review.usage import Usage
from indexer.sync.listed_topics import listed_topics
from indexer.sync.overflow import KEPT, Overflow
from indexer.sync.page import Page
from indexer.sync.plan import listing_of, open_page, published_notes
from indexer.sync.pointers import leads_nowhere
from indexer.sync.profile import muted_entries, profile_of
from indexer.sync.standing_rules import is_rules_heading, is_standing_rule
from indexer.text.encoding import decode
from indexer.text.size import estimate_tokens, split_lines
from indexer.workspace_files import WorkspaceFiles


class ReviewContext:
    """One state of the workspace, as a review sees it. Make it inside a `read_only` function, under the write lock."""

    def __init__(self, call: Call) -> None:
        self.files = call.files()
        self.state_folder = call.state_folder
        ledger = latest_ledger(call)
        self._entry_reader = reader_of(call)
        self.store = ledger.store
        self.view = ledger.view
        self.settings = self.files.layout.settings
        self.current_topics = {ledger.current.topic, ledger.shared.current_topic}
        self.usage = Usage(ledger)
        self.decided = self.view.decided(self.settings.review)
        self.words = review_phrases(self.settings.language)
        self._notes = published_notes(self.files)
        self._muted = muted_entries(call)
        self.paths_read = set(self._notes)
        self.sources = {path for path, note in self._notes.items() if note.blocks and path != INDEX_FILE}
        index = decode(self.files.writer.read(INDEX_FILE) or b"")
        self.can_change_index = self.files.layout.kind != "hermes" and not index.doubt
        self._index_lines = split_lines(index.text)
        self._page = open_page(self.files, index.text)
        self._nameable_notes = _nameable(self.files, self._notes)
        listed = listed_topics(self.files.layout, self._nameable_notes)
        self.topics = {topic.name: topic for topic in listed if topic.name in self.view.by_topic}
        self.nameable_paths = set(self._nameable_notes)
        if self.files.git.ignored([INDEX_FILE, FILE_NAME]) != {INDEX_FILE}:
            self.nameable_paths.add(INDEX_FILE)
        self.listing, self.tokens = self.index_after([], [])

    @cached_property
    def entry_proposals(self) -> dict[str, EntryProposal]:
        """The open questions about entries, by the id of their proposal."""
        found = entry_proposals(self._entry_reader, self.words)
        profile = profile_of(self._notes.values(), self._muted)
        found += profile_proposals(self._entry_reader, profile, self.words, self.decided.dismissed)
        return {offer.proposal.id: offer for offer in found if offer.proposal.basis not in self.decided.dismissed}

    @cached_property
    def near_misses(self) -> dict[str, list[NearMiss]]:
        return near_misses(self.view, self.usage.turns)

    @cached_property
    def handwritten_lines(self) -> dict[str | None, list[str]]:
        """The hand-written index lines of each topic. Under None are those that lead to nothing."""
        lines: dict[str | None, list[str]] = {}
        for number in sorted(self.view.by_path.get(INDEX_FILE, ()), key=self.view.tie_break):
            row = self.view.live[number]
            if row.kind == POINTER and (number in self.view.pointers or leads_nowhere(self.files, row.target)):
                line = "".join(self._index_lines[row.end_line - 1 : row.end_line]).rstrip("\r\n")
                lines.setdefault(self.view.pointers.get(number), []).append(line)
        return lines

    @property
    def dead_lines(self) -> list[str]:
        """The hand-written index lines that lead to nothing."""
        return self.handwritten_lines.get(None, [])

    def must_stay(self, line: str) -> bool:
        """Whether a hand-written index line is a standing rule too, is in a section marked to be kept, or is wrapped.

        A review retires single lines, and would leave half of a wrapped one.
        """
        return line in self._protected_lines

    @cached_property
    def _protected_lines(self) -> set[str]:
        page = Overflow(self._page.lines)
        return {
            line
            for piece in page.pieces
            for line in page.bare[piece.start : piece.end]
            if piece.rank == KEPT
            or is_rules_heading(page.topic_of(piece))
            or is_standing_rule(without_links(line))
            or (line[:1].isspace() and line != page.bare[piece.start])
        }

    @cached_property
    def withheld_text(self) -> str:
        """The paths and text of private, excluded and git-ignored notes, in lower case.

        No word that is found in it may appear in a review.
        """
        found = scan(self.files.layout)
        private = {path for path, note in self._notes.items() if note.private}
        unnameable = found.files.keys() - self._nameable_notes.keys() - {INDEX_FILE}
        texts = []
        for path in {*found.excluded, *private, *unnameable}:
            with suppress(OSError, MemidxError):
                if self.files.layout.resolve(path).is_file():
                    texts += [path, decode(self.files.writer.read(path) or b"").text]
        return "\n".join(texts).lower()

    def index_after(self, decisions: list[Decision], retired_lines: list[str]) -> tuple[list[str], int]:
        """The generated lines and the tokens of MEMORY.md, were these decisions made and these lines taken out."""
        settings = replace(self.settings, review=(*self.settings.review, *decisions))
        files = replace(self.files, layout=replace(self.files.layout, settings=settings))
        kept_lines = [line for line in self._page.lines if line.rstrip("\r\n") not in retired_lines]
        page = Page(kept_lines, self._page.newline)
        listing = listing_of(files, page, self._notes, self._muted)
        return listing, estimate_tokens(page.text(listing, []).replace("\r\n", "\n"))

    def fingerprint(self, *topics: str) -> str:
        """A hash that changes with the text of these topics, or with their hand-written index lines."""
        ids = sorted(self.view.live[number].id for topic in topics for number in self.view.by_topic.get(topic, ()))
        lines = [line for topic in topics for line in self.handwritten_lines.get(topic, ())]
        return short_hash("\0".join([*topics, *ids, *lines]))[:8]


def _nameable(files: WorkspaceFiles, notes: dict[str, Note]) -> dict[str, Note]:
    """The notes whose topics a decision may name. If git tracks memidx.toml, the ignored ones are not among them."""
    others = {path: note for path, note in notes.items() if path != INDEX_FILE}
    ignored = files.git.ignored([FILE_NAME, *others])
    if FILE_NAME in ignored:
        return others
    return {path: note for path, note in others.items() if path not in ignored}
