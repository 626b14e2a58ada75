"""Changes to entries, collected first and then spliced into the files as they are at that moment."""

from dataclasses import dataclass, field
from functools import partial
from typing import Unpack

from indexer import clock
from indexer.config.templates import phrases, template
from indexer.entries import admission, audit
from indexer.entries.model import VERIFIED
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.entries.splicing import RecordEdit, Rewrite, Splicer
from indexer.errors import MemidxError
from indexer.notes.branches import DEFAULT_NAMESPACE, UNSET, VERDICTS
from indexer.notes.front_matter import read_front_matter
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE, Layout
from indexer.notes.record import MAIN, MARK, NODES, ORIGIN, Fields, Record, texts_by_key
from indexer.notes.scan import is_excluded
from indexer.storage.own_files import common_mode
from indexer.storage.writer import Writer
from indexer.text.encoding import rewritable

_CHANGE_OR_CORRECT = "Change it there, or use `memidx correct`."
_MILLISECOND, _DAY = 0.001, 86400


@dataclass
class Draft:
    """What one rule wants added and rewritten. It is false while it holds nothing."""

    reader: EntryReader
    added: list[tuple[Record, str]] = field(default_factory=list)  # Each with its topic.
    rewrites: list[Rewrite] = field(default_factory=list)
    events: list[audit.AuditEvent] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    verified: set[str] = field(default_factory=set)  # Ids that may be added with one of the verified types.
    struck_cues: list[str] = field(default_factory=list)  # The lines of cues of blocks that lose a statement.
    said: list[Record] = field(default_factory=list)  # What it states, even if an entry did so already.
    _heads: dict[str, str] = field(default_factory=dict)
    _latest_stamp: str = ""
    removed: list[str] = field(default_factory=list)  # Filled on writing: the text that rewrites replaced.

    def __bool__(self) -> bool:
        return bool(self.added or self.rewrites)

    @property
    def timeline_topic(self) -> str:
        """The topic that forks, merges, joins and marks go under."""
        return phrases(self.reader.layout.settings.language)["topic_timeline"]

    def add(self, record: Record, topic: str) -> None:
        admission.admit(record)
        if record.type in VERIFIED and record.holds and record.id not in self.verified:
            raise admission.Refused(
                f"Not stored: only the gate stores a {record.type}. Use `memidx stage` and `memidx verify`."
            )
        self.added.append((record, topic))
        self.events += audit.added(record)
        if record.is_in_chain:
            self._heads[record.branch] = record.id

    def head(self, branch: str) -> str:
        """The id of the entry that a new one on this branch comes after."""
        if branch not in self._heads:
            self._heads[branch] = self._stored_head(branch)
        return self._heads[branch]

    def _stored_head(self, branch: str) -> str:
        view = self.reader.view
        chain = [record for record in view.records.values() if record.is_in_chain and record.branch == branch]
        followed = {record.text(Record.after) for record in chain}
        ends = [record for record in chain if record.id not in followed]
        if ends:
            return max(ends, key=lambda record: (record.recorded_at, record.id)).id
        maker = view.branches.makers.get(branch)
        return maker.id if maker else ORIGIN

    def stamped(self, record: Record) -> Record:
        """The record with who records it, where and when, and with its place in the chain if it is first-hand."""
        scope = self.reader.scope
        is_namespaced = record.type in VERIFIED or (scope.namespace != DEFAULT_NAMESPACE and record.type not in NODES)
        joins_chain = not record.is_second_hand and record.type != MARK
        return record.changed(
            agent=record.agent or scope.agent,
            branch=branch_field(scope.branch),
            namespace=scope.namespace if is_namespaced else "",
            recorded_at=self._next_stamp(),
            after=[self.head(scope.branch)] if joins_chain else [],
        )

    def _next_stamp(self) -> str:
        """A time after that of every entry. Times must only ever rise, since they say what came before a fork."""
        if not self._latest_stamp:
            self._latest_stamp = max((record.recorded_at for record in self.reader.view.records.values()), default="")
        self._latest_stamp = later_than(self._latest_stamp)
        return self._latest_stamp

    def is_of_another_branch(self, stored: StoredEntry) -> bool:
        """Whether an entry's line belongs to another branch, and so is never changed from this one."""
        return not stored.is_hand_written and stored.written.branch != self.reader.scope.branch

    def require_of_this_branch(self, stored: StoredEntry, advice: str = _CHANGE_OR_CORRECT) -> None:
        if self.is_of_another_branch(stored):
            raise _belongs_elsewhere(stored, advice)

    def mark(self, stored: StoredEntry, **fields: Unpack[Fields]) -> None:
        """Add a mark: this branch's verdict on another branch's entry. It can set only the fields in `VERDICTS`."""
        texts = texts_by_key(fields)
        if not texts.keys() <= {verdict.key for verdict in VERDICTS}:
            raise _belongs_elsewhere(stored)
        reason = texts.pop(Record.reason.key, "")
        verdict = {key: text or UNSET for key, text in texts.items()}
        summary = ", ".join(f"{key.replace('_', ' ')} {text}" for key, text in verdict.items())
        content = f"{stored.id} on {self.reader.scope.branch}: {summary}"
        mark = Record.new(content, id=admission.new_id(), type=MARK, marked_id=stored.id)
        self.add(self.stamped(mark.with_texts(verdict).changed(reason=reason)), self.timeline_topic)

    def rewrite(self, stored: StoredEntry, edit: RecordEdit) -> None:
        """Rewrite an entry's line. `edit` is applied again to what the file holds, as `stored` has secrets masked."""
        before = stored.written
        after = edit(before)
        if after is not None:
            admission.admit(after, before)
            if after.type in VERIFIED and (after.type, after.content) != (before.type, before.content):
                raise admission.Refused(
                    f"Not changed: a {after.type} stays as it was verified. Stage and verify a new one."
                )
        self.events.append(audit.changed(before, after))
        self.rewrites.append(Rewrite(stored, edit))

    def remove(self, stored: StoredEntry) -> None:
        """Take an entry's line out of its file."""
        self.rewrite(stored, lambda _: None)

    def keep_together(self, in_chain: bool) -> None:
        """Put the entry that was just added under the line that was just rewritten, instead of in the content file.

        One that other clones will not get must stay out of the chain, or theirs would have a gap.
        """
        record, _ = self.added.pop()
        if not in_chain:
            record = record.changed(after=[])
            self.events = [event._replace(after="") if event.id == record.id else event for event in self.events]
        self.rewrites[-1] = self.rewrites[-1]._replace(successor=record)

    def update(self, stored: StoredEntry, **fields: Unpack[Fields]) -> None:
        """Set an entry's fields: in its line, or by a mark if that is another branch's."""
        if self.is_of_another_branch(stored):
            self.mark(stored, **fields)
        else:
            now = later_than(stored.written.changed_at)
            self.rewrite(stored, lambda record: record.changed(**fields).changed(edited_at=now))

    def write(self, layout: Layout, writer: Writer) -> list[str]:
        """Write the draft, and return the paths of the files that have changed."""
        # The content file goes first, so that a new entry exists before an old one elsewhere points to it.
        by_path: dict[str, list[Rewrite]] = {layout.content_file: []} if self.added else {}
        for rewrite in self.rewrites:
            by_path.setdefault(rewrite.stored.row.path, []).append(rewrite)
        for path, rewrites in by_path.items():  # A trial, so that any refusal comes before the first write.
            writer.require_writable(path)
            if len(by_path) > 1:
                self._edited(layout, path, rewrites, writer.read(path))
        mode = common_mode(layout.resolve(INDEX_FILE))
        changed = []
        for path, rewrites in by_path.items():
            if writer.edit(path, partial(self._edited, layout, path, rewrites), mode):
                changed.append(path)
        return changed

    def _edited(self, layout: Layout, path: str, rewrites: list[Rewrite], data: bytes | None) -> bytes:
        if data is None:
            data = template(layout.settings.language, CONTENT_NAME).encode()
        decoded = rewritable(path, data)
        if layout.kind == "hermes" and path == INDEX_FILE:
            raise MemidxError(f"{path}: belongs to Hermes, so memidx never writes it. Edit it by hand.")
        page = Splicer(path, decoded.text)
        self.removed += page.rewrite(rewrites)
        if self.added and path == layout.content_file:
            if is_excluded(layout, path) or read_front_matter(page.lines).private:
                raise MemidxError(
                    f"{path}: is excluded or private, so an entry there would never be found. Include it."
                )
            page.append(self.added, self.timeline_topic)
        return decoded.encode("".join(page.lines))


def _belongs_elsewhere(stored: StoredEntry, advice: str = _CHANGE_OR_CORRECT) -> MemidxError:
    return MemidxError(f"{stored.id} belongs to the branch {stored.written.branch}. {advice}")


def branch_field(branch: str) -> str:
    """A branch as a line names it. The main branch is left out."""
    return "" if branch == MAIN else branch


def later_than(stamp: str) -> str:
    """A stamp for now. If the given one is of this instant, or of a clock that runs a little fast, just after it."""
    earlier = clock.seconds(stamp)
    if clock.now() - _MILLISECOND <= earlier < clock.now() + _DAY:
        return clock.fine_stamp(earlier + _MILLISECOND)
    return clock.fine_stamp()
