"""Reads a workspace's entries from a view of the search index: by id, as a list, and as callers are shown them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from indexer import clock
from indexer.call import Call
from indexer.entries.confidence import lowered, stated_confidence
from indexer.entries.freshness import Freshness
from indexer.entries.model import CLAIM, CLASSES, HAND_WRITTEN, USER, Entry
from indexer.entries.uses import Use, Uses, fading
from indexer.errors import MemidxError
from indexer.notes.branches import Scope
from indexer.notes.layout import Layout
from indexer.notes.model import CONTENT_KINDS, POINTER
from indexer.notes.parse import retired_headings
from indexer.notes.record import FORGOTTEN, NODES, Record, precedence
from indexer.notes.statements import statements
from indexer.search.catalog import Row
from indexer.search.hits import Hit
from indexer.search.view import View
from indexer.text.secrets import mask

_IDS_NAMED = 8
_SHORTEST_START_OF_BLOCK_ID = 4  # Fewer letters that name one entry must not be spoiled by the many blocks.
_LONGEST_IN_LABEL = 120


class StoredEntry(NamedTuple):
    """An entry, or one hand-written statement as if it were one."""

    record: Record
    row: Row
    number: int  # Its block's, in the view.
    written: Record  # As it stands in the file. `record` is as the branch in use sees it.
    statement: int | None = None  # Which of the block's statements, if it is hand-written.

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def is_hand_written(self) -> bool:
        return self.statement is not None


class EntryReader:
    """The entries as one branch and namespace see them. Like its view, it holds until the next write."""

    def __init__(self, layout: Layout, view: View, uses: Uses, scope: Scope) -> None:
        self.layout, self.view, self.uses, self.scope = layout, view, uses, scope

    def stored(self, number: int) -> StoredEntry:
        """The entry in the block with this number."""
        row = self.view.catalog.rows[number]
        assert row is not None
        written = self.view.records[number]
        return StoredEntry(self.view.seen.get(number, written), row, number, written)

    def as_written(self, number: int) -> StoredEntry:
        """Like `stored`, without what this branch's marks and merges make of the entry."""
        stored = self.stored(number)
        return stored._replace(record=stored.written)

    def on(self, branch: str, namespace: str) -> "EntryReader":
        scope = Scope(branch, (), self.scope.agent, namespace)
        return EntryReader(self.layout, self.view.on(scope), self.uses, scope)

    @cached_property
    def versions(self) -> dict[str, list[int]]:
        """Each id's blocks, the one that counts first. There are several only after a git merge or a paste."""
        found = defaultdict(list)
        for number, record in self.view.records.items():
            found[record.id].append(number)
        for numbers in found.values():
            if len(numbers) > 1:
                numbers.sort(key=self._rank_as_version, reverse=True)
        return dict(found)

    def _rank_as_version(self, number: int) -> tuple[bool, tuple[int, str, str]]:
        return number not in self.view.outranked, precedence(self.view.records[number])

    def versions_of(self, stored: StoredEntry) -> list[StoredEntry]:
        """Every line with an entry's id, the one that counts first. A hand-written statement has only itself."""
        if stored.is_hand_written:
            return [stored]
        return [self.stored(number) for number in self.versions[stored.id]]

    def find(self, name: str) -> StoredEntry | None:
        """The entry with this whole id, of any branch and namespace."""
        return self.stored(self.versions[name][0]) if name in self.versions else None

    def find_seen(self, name: str) -> Record | None:
        """The record with this whole id, if this branch and namespace see it."""
        stored = self.find(name)
        return stored.record if stored and stored.number in self.view.seen else None

    @cached_property
    def freshness(self) -> Freshness:
        return Freshness(self.layout, self.uses, self.find_seen)

    def all(self, nodes: bool = False) -> list[StoredEntry]:
        """The entries that this branch sees, the retired too, oldest first. `nodes` adds those of the timeline."""
        seen = (self.stored(number) for number, record in self.view.seen.items() if nodes or record.type not in NODES)
        return sorted(seen, key=lambda stored: stored.record.recorded_at)

    def live(self) -> list[StoredEntry]:
        return [stored for stored in self.all() if stored.number in self.view.live]

    def within(self, number: int, or_pruned: bool = False) -> list[StoredEntry]:
        """A block's entry, or its hand-written statements. Several are named by its id, a dot and their place."""
        row = self.view.live[number]
        if row.record:
            return [self.stored(number)]
        says_something = row.kind in (*CONTENT_KINDS, POINTER) or (or_pruned and row.topic in retired_headings())
        if not says_something:
            return []
        texts = [statement.text for statement in statements(self.view.hit(number, 0).text)]
        imported_from = self.view.second_hand_notes.get(row.path, "")
        found = []
        for place, text in enumerate(texts):
            name = row.id if len(texts) == 1 else f"{row.id}.{place + 1}"
            record = Record.new(text, id=name, type=HAND_WRITTEN, imported_from=imported_from, happened_at=row.date)
            found.append(StoredEntry(record, row, number, record, place))
        return found

    def resolve(self, name: str) -> StoredEntry:
        """An entry, by its id or the start of it."""
        found = self.resolve_any(name)[0]
        if found.is_hand_written:
            raise MemidxError(
                f"{name} is hand-written text, not an entry. Edit {found.row.path}, or use `memidx correct`."
            )
        return found

    def resolve_seen(self, name: str) -> StoredEntry:
        """Like `resolve`, for an entry that this branch and namespace must see."""
        return self.require_seen(self.resolve(name))

    def require_seen(self, stored: StoredEntry) -> StoredEntry:
        if stored.number not in self.view.seen:
            raise MemidxError(f"{stored.id} is of another branch or namespace. Name that with --branch or --namespace.")
        return stored

    def resolve_any(self, name: str) -> list[StoredEntry]:
        """What an id or its start names: an entry, or a passage's statements, or the one numbered after a dot."""
        wanted = name.strip().strip("[]").lower()
        start, _, place = (wanted, "", "") if wanted in self.versions else wanted.partition(".")
        found = self._starting_with(start)
        if place:
            found = [stored for stored in found if stored.statement is not None and str(stored.statement + 1) == place]
        if not found:
            # What was given in place of an id may be the user's text, or a secret.
            shown = repr(wanted) if len(wanted) < 16 and mask(name) == name else "that"
            raise MemidxError(
                f"Entry not found: no id starts with {shown}. `memidx list` and `memidx search` show ids."
            )
        return found

    def _starting_with(self, start: str) -> list[StoredEntry]:
        if start in self.versions:
            return [self.stored(self.versions[start][0])]
        ids = sorted(known for known in self.versions if known.startswith(start)) if start else []
        if len(start) >= _SHORTEST_START_OF_BLOCK_ID:
            ids += sorted(known for known in self.view.by_id.keys() - self.versions.keys() if known.startswith(start))
        if not ids:
            return []
        if len(ids) > 1 and start not in ids:
            raise MemidxError(f"{start!r} is the start of several ids: {', '.join(ids[:_IDS_NAMED])}. Give more of it.")
        stored = self.find(ids[0])
        return [stored] if stored else self.within(self.view.by_id[ids[0]], or_pruned=True)

    def successors(self, record: Record) -> Iterator[str]:
        """The id of what superseded a record, of what superseded that, and so on."""
        seen = set()
        while record.struck and record.superseded_by and record.superseded_by not in seen:
            seen.add(record.superseded_by)
            yield record.superseded_by
            successor = self.find(record.superseded_by)
            if successor is None:
                return
            record = successor.record

    def entries(self, found: Iterable[StoredEntry]) -> list[Entry]:
        """Entries as callers are shown them, with their counts of use and their freshness."""
        found = list(found)
        uses = self.uses.of([stored.id for stored in found])
        return [self._entry(stored, uses.get(stored.id, Use())) for stored in found]

    def entry(self, stored: StoredEntry) -> Entry:
        return self.entries([stored])[0]

    def _entry(self, stored: StoredEntry, use: Use) -> Entry:
        record = stored.record
        doubt = self.freshness.doubt(record)
        levels_lost = fading(record, use)
        if doubt:  # Being stale itself costs more than resting on what is stale.
            levels_lost += 2 if doubt.cause == record.id else 1
        expires = self.freshness.expires(record)
        return Entry(
            id=record.id,
            type=record.type,
            content="" if record.status == FORGOTTEN else record.content,
            tags=record.tags,
            context=record.context or None,
            source=record.source or USER,
            source_url=record.source_url or None,
            confidence=lowered(stated_confidence(record), levels_lost),
            status=record.status,
            superseded_by=record.superseded_by if record.struck and record.superseded_by else None,
            corrects=record.corrects or None,
            reason=record.reason or None,
            created=record.recorded_at or None,
            topic=stored.row.topic,
            path=stored.row.path,
            line=stored.row.start_line,
            memory_class=record.memory_class or CLASSES.get(record.type, "semantic"),
            access_count=use.accesses,
            success_count=use.successes,
            origin="imported" if record.is_second_hand else "self",
            imported_from=record.imported_from or None,
            agent=record.agent or record.branch,
            branch=record.branch,
            happened=clock.read_time(record.happened_at) or None,
            claim=dict(zip(CLAIM, record.claim, strict=True)) if record.subject else None,
            relates=record.relates,
            contradicts=record.contradicts,
            namespace=record.namespace or None,
            cites=record.cites,
            rests_on=record.rests_on or None,
            expires=None if expires is None else clock.stamp(expires),
            stale=doubt is not None,
            caveat=doubt.caveat if doubt else None,
            provenance=_provenance(record),
            last_accessed=clock.stamp(use.last) if use.last else None,
        )

    def labelled(self, hit: Hit) -> Hit:
        """A search hit, with a label that says how far it can be relied on."""
        number = self.view.by_id.get(hit.id)
        if number not in self.view.records:
            source = self.view.second_hand_notes.get(hit.path)
            return replace(hit, label=f"second-hand, from {source}") if source else hit
        entry = self.entry(self.stored(number))
        return replace(hit, label=_label(entry), stale=entry.stale)


def _provenance(record: Record) -> dict[str, str]:
    known = {
        "tool": record.tool,
        "run": record.run,
        "trace": record.trace,
        "node": record.node,
        "origin": record.origin,
        "fetched": record.fetched_at,
        "input_hash": record.input_hash,
        "output_hash": record.output_hash,
    }
    return {name: value for name, value in known.items() if value}


def _label(entry: Entry) -> str:
    parts = [entry.type, entry.confidence]
    if entry.imported_from:
        parts.append(f"second-hand, from {_shortened(entry.imported_from)}")
    if entry.happened:
        parts.append(f"as of {entry.happened[:10]}")
    if entry.context:
        parts.append(f"context: {_shortened(entry.context)}")
    if entry.caveat:
        parts.append(f"STALE: {entry.caveat}")
    return ", ".join(parts)


def _shortened(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_IN_LABEL]


def uses_of(call: Call) -> Uses:
    return Uses(call.state_folder, call.warn)


def reader_of(call: Call) -> EntryReader:
    view = call.view()
    return EntryReader(call.layout, view, uses_of(call), view.scope._replace(agent=call.scope.agent))


def count_access(call: Call, ids: Iterable[str]) -> None:
    """Count an access to each entry among these blocks."""
    view = call.view()
    numbers = (view.by_id.get(name) for name in ids)
    uses_of(call).access([view.records[number] for number in numbers if number in view.records])
