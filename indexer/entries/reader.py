"""The entries of a workspace, for reading. It is a view of the search index, so it is as fresh and as quick."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from indexer import clock
from indexer.call import Call
from indexer.entries.freshness import Freshness
from indexer.entries.model import CLAIM, CLASSES, HAND_WRITTEN, PROVENANCE, Entry
from indexer.entries.uses import Use, Uses, fading, lowered, stated_confidence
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
_PROVENANCE = {**{name: name for name in (*PROVENANCE, "origin", "fetched")}, "input_hash": "in", "output_hash": "out"}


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


class EntryReader:
    def __init__(self, layout: Layout, view: View, uses: Uses, scope: Scope) -> None:
        self.layout, self.view, self.uses, self.scope = layout, view, uses, scope

    def stored(self, number: int) -> StoredEntry:
        row = self.view.catalog.rows[number]
        assert row is not None
        written = self.view.records[number]
        return StoredEntry(self.view.seen.get(number, written), row, number, written)

    def as_written(self, number: int) -> StoredEntry:
        stored = self.stored(number)
        return stored._replace(record=stored.written)

    def on(self, branch: str, namespace: str) -> "EntryReader":
        scope = Scope(branch, (), self.scope.agent, namespace)
        return EntryReader(self.layout, self.view.on(scope), self.uses, scope)

    @cached_property
    def versions(self) -> dict[str, list[int]]:
        """Each id's blocks, the one that holds first. There are several only after a git merge or a paste."""
        found = defaultdict(list)
        for number, record in self.view.records.items():
            found[record.id].append(number)
        for numbers in (numbers for numbers in found.values() if len(numbers) > 1):
            numbers.sort(key=lambda n: (n not in self.view.outranked, precedence(self.view.records[n])), reverse=True)
        return dict(found)

    def find(self, name: str) -> StoredEntry | None:
        return self.stored(self.versions[name][0]) if name in self.versions else None

    @cached_property
    def freshness(self) -> Freshness:
        def seen(name: str) -> Record | None:
            return stored.record if (stored := self.find(name)) and stored.number in self.view.seen else None

        return Freshness(self.layout, self.uses, seen)

    def resolve_seen(self, name: str) -> StoredEntry:
        stored = self.resolve(name)
        if stored.number not in self.view.seen:
            raise MemidxError(f"{stored.id} is of another branch or namespace. Name that with --branch or --namespace.")
        return stored

    def all(self, nodes: bool = False) -> list[StoredEntry]:
        """What the branch in use sees, oldest first and the retired too."""
        seen = (self.stored(n) for n, record in self.view.seen.items() if nodes or record.type not in NODES)
        return sorted(seen, key=lambda stored: stored.record.get("at"))

    def live(self) -> list[StoredEntry]:
        return [stored for stored in self.all() if stored.number in self.view.live]

    def within(self, number: int, or_pruned: bool = False) -> list[StoredEntry]:
        """A block's entry, or its hand-written statements. Those are named by its id, a dot and their place."""
        row = self.view.live[number]
        if row.record:
            return [self.stored(number)]
        says_something = row.kind in (*CONTENT_KINDS, POINTER) or (or_pruned and row.topic in retired_headings())
        found = statements(self.view.hit(number, 0).text) if says_something else []
        ids = [row.id] if len(found) == 1 else [f"{row.id}.{place + 1}" for place in range(len(found))]
        fields = {"type": HAND_WRITTEN, "from": self.view.told_notes.get(row.path, ""), "happened": row.date}
        records = [Record(one.text, {"id": name}).changed(**fields) for name, one in zip(ids, found, strict=True)]
        return [StoredEntry(record, row, number, record, place) for place, record in enumerate(records)]

    def resolve(self, name: str) -> StoredEntry:
        """An entry, by its id or the start of it."""
        found = self.resolve_any(name)[0]
        if found.statement is not None:
            raise MemidxError(
                f"{name} is hand-written text, not an entry. Edit {found.row.path}, or use `memidx correct`."
            )
        return found

    def resolve_any(self, name: str) -> list[StoredEntry]:
        """An entry; or a search hit's statements, all of them or the one after the dot."""
        wanted = name.strip().strip("[]").lower()
        start, _, place = (wanted, "", "") if wanted in self.versions else wanted.partition(".")
        ids = (
            [start]
            if start in self.versions
            else sorted(known for known in self.versions if start and known.startswith(start))
        )
        # A few letters that name one entry must not be spoiled by the many blocks.
        if not ids or len(start) > 3:
            ids += sorted(
                known
                for known in self.view.by_id.keys() - self.versions.keys()
                if len(start) > 3 and known.startswith(start)
            )
        if len(ids) > 1 and start not in ids:
            raise MemidxError(f"{start!r} is the start of several ids: {', '.join(ids[:_IDS_NAMED])}. Give more of it.")
        found = []
        if ids:
            stored = self.find(ids[0])
            found = [stored] if stored else self.within(self.view.by_id[ids[0]], or_pruned=True)
        if place:
            found = [stored for stored in found if stored.statement is not None and str(stored.statement + 1) == place]
        if not found:
            shown = f" {wanted!r}" if len(wanted) < 16 and mask(name) == name else ""
            raise MemidxError(
                f"Entry not found: no id starts with{shown or ' that'}. `memidx list` and `memidx search` show ids."
            )
        return found

    def successors(self, record: Record) -> Iterator[str]:
        """What superseded it, what superseded that, and so on."""
        seen = set()
        while record.struck and (name := record.get("superseded_by")) and name not in seen:
            seen.add(name)
            yield name
            record = stored.record if (stored := self.find(name)) else Record("", {})

    def entries(self, found: Iterable[StoredEntry]) -> list[Entry]:
        found = list(found)
        uses = self.uses.of([stored.id for stored in found])
        return [self._entry(stored, uses.get(stored.id, Use())) for stored in found]

    def entry(self, stored: StoredEntry) -> Entry:
        return self.entries([stored])[0]

    def _entry(self, stored: StoredEntry, use: Use) -> Entry:
        record, doubt = stored.record, self.freshness.doubt(stored.record)
        lost = fading(record, use) + (0 if doubt is None else 2 if doubt.cause == record.id else 1)
        expires = self.freshness.expires(record)
        return Entry(
            id=record.id,
            type=record.type,
            content="" if record.status == FORGOTTEN else record.content,
            tags=record.items("tags"),
            context=record.get("context") or None,
            source=record.get("source") or "user",
            source_url=record.get("url") or None,
            confidence=lowered(stated_confidence(record), lost),
            status=record.status,
            superseded_by=record.get("superseded_by") * record.struck or None,
            corrects=record.get("corrects") or None,
            reason=record.get("reason") or None,
            created=record.get("at") or None,
            topic=stored.row.topic,
            path=stored.row.path,
            line=stored.row.start_line,
            memory_class=record.get("class") or CLASSES.get(record.type, "semantic"),
            access_count=use.accesses,
            success_count=use.successes,
            origin="imported" if record.get("from") else "self",
            imported_from=record.get("from") or None,
            agent=record.get("agent") or record.branch,
            branch=record.branch,
            happened=clock.read_time(record.get("happened")) or None,
            claim={name: record.get(name) for name in CLAIM} if record.get("subject") else None,
            relates=record.items("relates"),
            contradicts=record.items("untrusted"),
            namespace=record.get("ns") or None,
            cites=record.items("cites"),
            rests_on=record.get("rests") or None,
            expires=None if expires is None else clock.stamp(expires),
            stale=doubt is not None,
            caveat=doubt.caveat if doubt else None,
            provenance={name: record.get(field) for name, field in _PROVENANCE.items() if record.get(field)},
            last_accessed=clock.stamp(use.last) if use.last else None,
        )

    def labelled(self, hit: Hit) -> Hit:
        """With what a reader must know to weigh an entry."""
        number = self.view.by_id.get(hit.id)
        if number not in self.view.records:
            source = self.view.told_notes.get(hit.path)
            return replace(hit, label=f"second-hand, from {source}") if source else hit
        entry = self.entry(self.stored(number))
        told = entry.imported_from and f"second-hand, from {' '.join(entry.imported_from.split())[:120]}"
        caveat = entry.caveat and f"STALE: {entry.caveat}"
        happened = entry.happened and f"as of {entry.happened[:10]}"
        context = entry.context and f"context: {' '.join(entry.context.split())[:120]}"
        return replace(
            hit,
            label=", ".join(filter(None, (entry.type, entry.confidence, told, happened, context, caveat))),
            stale=entry.stale,
        )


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
