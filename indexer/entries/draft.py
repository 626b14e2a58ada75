"""Changes to entries, collected first and then spliced into the files as they are at that moment."""

import re
from dataclasses import dataclass, field
from functools import partial

from indexer import clock
from indexer.config.templates import phrases, template
from indexer.entries import audit, gate
from indexer.entries.model import VERIFIED
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.entries.splicing import Change, Rewrite, Splicer
from indexer.errors import MemidxError
from indexer.notes.branches import DEFAULT_NAMESPACE, UNSET, VERDICTS
from indexer.notes.front_matter import read_front_matter
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE, Layout
from indexer.notes.outline import name_of
from indexer.notes.record import MAIN, MARK, NODES, ORIGIN, Record
from indexer.notes.scan import is_excluded
from indexer.storage.own_files import common_mode
from indexer.storage.writer import Writer
from indexer.text.encoding import rewritable
from indexer.text.secrets import mask


@dataclass
class Draft:
    reader: EntryReader
    added: list[tuple[Record, str]] = field(default_factory=list)  # Each with its topic.
    rewrites: list[Rewrite] = field(default_factory=list)
    events: list[audit.Event] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    verified: set[str] = field(default_factory=set)  # Ids that have passed the verifying gate.
    _heads: dict[str, str] = field(default_factory=dict)
    _latest: str = ""
    removed: list[str] = field(default_factory=list)  # Filled on writing: the text that rewrites replaced.

    def __bool__(self) -> bool:
        return bool(self.added or self.rewrites)

    def add(self, record: Record, topic: str) -> None:
        gate.admit(record)
        if record.type in VERIFIED and record.holds and record.id not in self.verified:
            raise gate.Refused(
                f"Not stored: only the gate stores a {record.type}. Use `memidx stage` and `memidx verify`."
            )
        self.added.append((record, topic))
        self.events += audit.added(record)
        if record.get("after"):
            self._heads[record.branch] = record.id

    def head(self, branch: str) -> str:
        """The entry that a new one on this branch comes after."""
        if branch not in self._heads:
            view = self.reader.view
            chain = [r for r in view.records.values() if "after" in r.fields and r.fields.get("branch", MAIN) == branch]
            followed = {record.fields["after"] for record in chain}
            ends = (record for record in chain if record.id not in followed)
            last = max(ends, key=lambda record: (record.get("at"), record.id), default=view.branches.makers.get(branch))
            self._heads[branch] = last.id if last else ORIGIN
        return self._heads[branch]

    def stamped(self, record: Record) -> Record:
        """With who records it, on which branch and when, and its place in the chain if it was lived.

        Times only ever rise, since they say what came before a fork.
        """
        scope, records = self.reader.scope, self.reader.view.records.values()
        self._latest = later_than(self._latest or max((other.fields.get("at", "") for other in records), default=""))
        is_lived = not record.get("from") and record.type != MARK
        return record.changed(
            agent=record.get("agent") or scope.agent,
            branch=scope.branch * (scope.branch != MAIN),
            ns=scope.namespace
            * (record.type in VERIFIED or (scope.namespace != DEFAULT_NAMESPACE and record.type not in NODES)),
            at=self._latest,
            after=self.head(scope.branch) if is_lived else "",
        )

    def is_foreign(self, stored: StoredEntry) -> bool:
        """Another branch's entry is never changed from this one."""
        return stored.statement is None and stored.written.branch != self.reader.scope.branch

    def mark(self, stored: StoredEntry, fields: dict[str, str]) -> None:
        if not fields.keys() <= {*VERDICTS}:
            raise MemidxError(
                f"{stored.id} belongs to the branch {stored.written.branch}. Change it there, or use `memidx correct`."
            )
        said = ", ".join(
            f"{name.replace('_', ' ')} {value or UNSET}" for name, value in fields.items() if name != "reason"
        )
        verdict = {name: value or UNSET for name, value in fields.items() if value or name != "reason"}
        record = Record(
            f"{stored.id} on {self.reader.scope.branch}: {said}",
            {"id": gate.new_id(), "type": MARK, "of": stored.id, **verdict},
        )
        self.add(self.stamped(record), phrases(self.reader.layout.settings.language)["topic_timeline"])

    def rewrite(self, stored: StoredEntry, change: Change) -> Record | None:
        """The function is applied again to what the file holds, as `held` has its secrets masked."""
        if (result := change(stored.written)) is not None:
            gate.admit(result, stored.written)
            is_reworded = (result.type, result.content) != (stored.written.type, stored.written.content)
            if result.type in VERIFIED and is_reworded:
                raise gate.Refused(
                    f"Not changed: a {result.type} stays as it was verified. Stage and verify a new one."
                )
        self.events.append(audit.changed(stored.written, result))
        self.rewrites.append(Rewrite(stored, change))
        return result

    def keep_together(self) -> None:
        """Put the entry that was just added under the line that was just rewritten, instead of in the content file."""
        self.rewrites[-1] = self.rewrites[-1]._replace(successor=self.added.pop()[0])

    def update(self, stored: StoredEntry, **fields: str) -> None:
        if self.is_foreign(stored):
            self.mark(stored, fields)
        else:
            edited = later_than(stored.written.changed_at)
            self.rewrite(stored, lambda record: record.changed(**fields, edited=edited))

    def write(self, layout: Layout, writer: Writer) -> list[str]:
        """The content file first, so that a new entry exists before an old one elsewhere points to it."""
        by_path: dict[str, list[Rewrite]] = {layout.content_file: []} if self.added else {}
        for rewrite in self.rewrites:
            by_path.setdefault(rewrite.stored.row.path, []).append(rewrite)
        for path, rewrites in by_path.items():  # A refusal comes before the first write.
            writer.require_writable(path)
            if len(by_path) > 1:
                self._edited(layout, path, rewrites, writer.read(path))
        mode = common_mode(layout.resolve(INDEX_FILE))
        return [
            path for path, own in by_path.items() if writer.edit(path, partial(self._edited, layout, path, own), mode)
        ]

    def _edited(self, layout: Layout, path: str, rewrites: list[Rewrite], data: bytes | None) -> bytes:
        decoded = rewritable(path, template(layout.settings.language, CONTENT_NAME).encode() if data is None else data)
        if layout.kind == "hermes" and path == INDEX_FILE:
            raise MemidxError(f"{path}: belongs to Hermes, so memidx never writes it. Edit it by hand.")
        page = Splicer(path, decoded.text)
        self.removed += page.rewrite(rewrites)
        if self.added and path == layout.content_file:
            if is_excluded(layout, path) or read_front_matter(page.lines).private:
                raise MemidxError(
                    f"{path}: is excluded or private, so an entry there would never be found. Include it."
                )
            page.append(self.added, phrases(layout.settings.language)["topic_timeline"])
        return decoded.encode("".join(page.lines))


def later_than(stamp: str) -> str:
    """Now, or just after a stamp from this same instant or from a clock that runs a little fast."""
    earlier = clock.seconds(stamp)
    return clock.fine_stamp(earlier + 0.001 if clock.now() - 0.001 <= earlier < clock.now() + 86400 else None)


def topic_heading(typed: str) -> str:
    """A name that reads back from its heading as it is."""
    name = " ".join(gate.clean(typed).split()).strip("# ")
    if mask(name) != name:
        raise gate.Refused("Refused: the topic looks like it holds a secret. Nothing was stored.")
    if not (name := name_of(re.sub("<!--|-->", "", name))):
        raise MemidxError("The topic has no words. Give it a name, or leave it out.")
    return name
