"""`import` without `--from`: a store of the user's own, taken in with its ids, links and chains."""

from collections.abc import Callable

from indexer import clock
from indexer.entries import admission, trust
from indexer.entries.audit import bridged
from indexer.entries.changes import strike
from indexer.entries.draft import Draft
from indexer.entries.filing import default_topic, topic_heading
from indexer.entries.finding import conflicts
from indexer.entries.model import VERIFIED, Imported
from indexer.entries.reader import EntryReader, StoredEntry
from indexer.errors import MemidxError
from indexer.imports.formats import Incoming
from indexer.imports.refusals import refusals
from indexer.notes.record import FORGOTTEN, LIVE, MAIN, NODES, ORIGIN, SUPERSEDED, Record
from indexer.verify.short_term import ShortTermStore

_CHECKED_FOR_CONFLICTS = 200


def take_in(
    reader: EntryReader,
    draft: Draft,
    incoming: list[Incoming],
    is_ours: bool,
    skip_refused: bool,
    warn: Callable[[str], None],
    short_term: ShortTermStore,
) -> Imported:
    """Add a store's new entries, and strike out those that it has superseded. `is_ours` is false for Agent Brain's."""
    if reader.scope.apart:
        raise MemidxError("A store of your own keeps its branches and namespaces. Name neither, or use --from NAME.")
    unknown = [item for item in incoming if item.record.id not in reader.versions]
    refused = refusals(reader, draft, unknown, skip_refused, short_term)
    intake = _Intake(reader, draft, is_ours, warn)
    for item in incoming:
        if item.record.id not in refused:
            intake.sort(item)
    intake.add_new(followed={item.record.id: item.record.text(Record.after) for item in incoming})
    intake.retire()
    intake.warn_of_conflicts()
    added, retired = len(intake.new), len(intake.retiring)
    return Imported(added, len(incoming) - added - retired - len(refused), retired, list(refused))


class _Intake:
    """Sorts a store's entries into new, known and retired ones, and then puts them into a draft."""

    def __init__(self, reader: EntryReader, draft: Draft, is_ours: bool, warn: Callable[[str], None]) -> None:
        self.new: dict[str, Incoming] = {}
        self.retiring: list[tuple[StoredEntry, Record]] = []  # Each live entry, with its superseded copy.
        self._reader, self._draft, self._is_ours, self._warn = reader, draft, is_ours, warn
        self._twins: dict[str, str] = {}  # For each id that is left out as a duplicate, the id that says the same.
        records = [stored.record for stored in reader.all()]
        self._ids_by_sameness = {_sameness(record): record.id for record in records}
        self._successors = {record.id: record.superseded_by if record.struck else "" for record in records}

    def sort(self, item: Incoming) -> None:
        record = item.record
        if record.id in self.new:
            return
        if stored := self._reader.find(record.id):
            self._compare(stored, record)
        elif record.status == LIVE and _sameness(record) in self._ids_by_sameness:
            self._twins[record.id] = self._ids_by_sameness[_sameness(record)]
        else:
            self.new[record.id] = item
            if record.status == LIVE and not self._is_ours:  # Agent Brain may hold the same entry twice.
                self._ids_by_sameness[_sameness(record)] = record.id

    def _compare(self, stored: StoredEntry, imported: Record) -> None:
        """Deal with an imported copy of an entry that is here already."""
        if stored.record.status != LIVE:
            return
        if imported.status == SUPERSEDED:
            self.retiring.append((stored, imported))
        elif stored.record.content != imported.content:
            difference = "forgotten" if imported.status == FORGOTTEN else "worded otherwise"
            self._warn(f"{stored.id}: is {difference} in the import. Yours was kept.")

    def add_new(self, followed: dict[str, str]) -> None:
        """Add the new entries. `followed` has each imported id's `after`, to lead past those that are left out."""
        chained = {} if self._is_ours else _chained([item.record for item in self.new.values()])
        for record, topic, _ in self.new.values():
            record = chained.get(record.id, record)
            record = record.changed(after=bridged(record.after, self._will_be_stored, followed))
            if record.is_second_hand and record.holds and record.branch == MAIN:
                checked = trust.checked(self._reader, record)
                if checked.contradicts:
                    record = checked
            if record.struck:
                record = record.changed(superseded_by=self._link_to_successor(record))
            self._draft.add(record, topic_heading(topic) if topic else default_topic(self._reader, record))

    def retire(self) -> None:
        for stored, imported in self.retiring:
            strike(self._reader, self._draft, stored, self._link_to_successor(imported), imported.reason)
            self._warn(
                f"{stored.id}: is superseded in the import, and so here. If that was not yours, `undo` and use --from."
            )

    def warn_of_conflicts(self) -> None:
        if not self._reader.view.live:
            return
        live = [record for record, _, _ in self.new.values() if record.holds and record.branch == MAIN]
        retired_ids = {stored.id for stored, _ in self.retiring}
        for record in live[-_CHECKED_FOR_CONFLICTS:]:
            for stored, _ in conflicts(self._reader, record):
                if stored.id not in retired_ids:
                    place = f"{stored.row.path}:{stored.row.start_line}"
                    self._warn(f"{record.id}: contradicts {stored.id}, at {place}. `memidx review` offers the choice.")

    def _will_be_stored(self, name: str) -> bool:
        return name in self.new or name in self._reader.versions

    def _link_to_successor(self, record: Record) -> str:
        """The id to store as a struck record's successor. Empty if that would close a cycle.

        A link of Agent Brain's that leads nowhere is dropped too.
        """
        successor = self._twins.get(record.superseded_by, record.superseded_by)
        is_cycle = self._runs_into_cycle(record.id, successor)
        if successor and not self._is_ours and (is_cycle or not self._will_be_stored(successor)):
            self._warn(
                f"{record.id}: what superseded it is missing or leads back to it. It is struck out, without the link."
            )
            successor = ""
        self._successors[record.id] = "" if is_cycle else successor
        return self._successors[record.id]

    def _runs_into_cycle(self, name: str, successor: str) -> bool:
        seen = {name}
        while successor:
            if successor in seen:
                return True
            seen.add(successor)
            successor = self._successors.get(successor, "")
        return False


def _chained(records: list[Record]) -> dict[str, Record]:
    """Agent Brain's entries by id. The first-hand ones get a chain of their own, by the time when each was made."""
    dated = [record.changed(recorded_at=record.recorded_at or clock.fine_stamp()) for record in records]
    chained = {}
    last = ORIGIN
    for record in sorted(dated, key=lambda record: record.recorded_at):
        record = admission.with_origin(record, "", "", ())
        if not record.is_second_hand:
            record = record.changed(after=[last])
            last = record.id
        chained[record.id] = record
    return chained


def _sameness(record: Record) -> tuple[object, ...]:
    """A key for duplicates. A node or a verified entry is the same only as itself, since others link to its id."""
    identity = record.id if record.type in (*NODES, *VERIFIED) else ""
    return *admission.sameness(record), record.branch, record.namespace, record.is_second_hand, identity
