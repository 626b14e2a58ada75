"""The part of `Workspace` that deals with entries."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from indexer.call import Core
from indexer.errors import LONGEST_MESSAGE, MemidxError, as_list, require_positive, within_length

if TYPE_CHECKING:
    from indexer.entries.changes import Outcome
    from indexer.entries.draft import Draft
    from indexer.entries.model import Added, Entry, Forgotten, Imported
    from indexer.entries.reader import EntryReader

T = TypeVar("T")
Tags = str | Iterable[str]
_SIMILAR_SHOWN = 10


def _added(reader: "EntryReader", outcome: "Outcome") -> "Added":
    from indexer.entries.finding import as_conflicts
    from indexer.entries.model import Added

    stored, old = reader.find(outcome.id), reader.find(outcome.replaced or "")
    if stored is None:
        raise MemidxError(
            f"{outcome.id} was written but cannot be read back. Look for an open code fence or comment above it."
        )
    return Added(
        **vars(reader.entry(stored)),
        duplicate=outcome.duplicate,
        conflicts=as_conflicts(reader, stored.record.content, list(outcome.conflicts)),
        pattern=outcome.pattern,
        replaced=old and reader.entry(old),
    )


class EntryCalls:
    _core: Core

    def _read(self, use: "Callable[[EntryReader], T]") -> T:
        with self._core.call() as layout:
            return self._core.reader(layout, use)

    def _find(self, use: "Callable[[EntryReader], list[Entry]]") -> "list[Entry]":
        with self._core.call() as layout:
            if not (entries := self._core.reader(layout, use)):
                self._core.warn_of_losses(layout)
            return entries

    def _change(
        self, command: str, about: object, plan: "Callable[[EntryReader, Draft], Outcome]", confirms: bool = False
    ) -> "Added":
        from indexer.entries import transaction

        with self._core.call() as layout, transaction.opened(self._core, layout) as at:
            outcome = at.change(command, plan, about)
            if confirms and (command == "update" or outcome.duplicate):
                at.read(lambda reader: reader.uses.confirm(outcome.id))
            return at.read(lambda reader: _added(reader, outcome))

    def add(
        self,
        type: str,
        content: str,
        source: str = "user",
        tags: Tags = (),
        source_url: str | None = None,
        context: str | None = None,
        *,
        topic: str | None = None,
        confidence: str | None = None,
        imported_from: str | None = None,
        happened: str | None = None,
        claim: Sequence[str] = (),
        rests_on: str | None = None,
        cites: Iterable[str] = (),
    ) -> "Added":
        """Store an entry. A duplicate gives the one that is there. What it contradicts is in `conflicts`."""
        from indexer.entries import changes, gate
        from indexer.entries.anchors import anchored
        from indexer.entries.model import VERIFIED

        record = gate.new_record(
            type, content, source, tags, confidence or "", url=source_url or "", context=context or ""
        )
        record = gate.with_origin(record, imported_from or "", happened or "", claim)
        confirms = not (record.get("source") or record.get("from"))
        cited = list(filter(None, cites.split(",") if isinstance(cites, str) else cites))
        if record.type in VERIFIED:
            from indexer.verify.staging import add_verified

            if imported_from or happened or context:
                raise MemidxError(
                    f"A {record.type} has sources in place of a teller, date or context. Leave those out."
                )
            given = {
                "tags": tags,
                "url": source_url,
                "topic": topic,
                "claim": claim,
                "rests_on": rests_on,
                "cites": cited,
            }
            with self._core.call() as layout:
                ruling = add_verified(self._core, layout, record.type, content, given)
                return self._core.reader(
                    layout, lambda reader: _added(reader, changes.Outcome(ruling.id, ruling.duplicate))
                )

        def plan(reader: "EntryReader", draft: "Draft") -> "Outcome":
            resting = anchored(reader.layout, record, rests_on or "")
            return changes.add(
                reader, draft, resting.changed(cites=",".join(reader.resolve_seen(name).id for name in cited)), topic
            )

        return self._change("add", content, plan, confirms)

    def get(self, query: str, limit: int = 12, *, classes: Iterable[str] = ()) -> "list[Entry]":
        """The entries that match some words or tags, best first. They count as accessed."""
        from indexer.entries import finding, gate
        from indexer.entries.model import CLASSES

        require_positive("limit", limit)
        wanted = [gate.one_of("class", name, dict.fromkeys(CLASSES.values())) for name in as_list(classes)]

        def found(reader: "EntryReader") -> "list[Entry]":
            entries = finding.get(reader, gate.clean(query), limit, wanted)
            try:
                reader.access(entry.id for entry in entries)
            except (OSError, MemidxError) as error:
                self._core.warn(f"{error} The access was not counted.")
            return entries

        return self._find(found)

    def list_entries(self, type: str | None = None, *, tag: str | None = None, retired: bool = False) -> "list[Entry]":
        """Oldest first. With `retired`, also those that no longer hold."""
        from indexer.entries.finding import listed

        return self._find(lambda reader: reader.entries(listed(reader, type, tag, retired)))

    def update(self, id: str, field: str, value: str) -> "Added":
        from indexer.entries import changes

        is_confirmation = field.lower() in ("confidence", "content")
        return self._change(
            "update",
            (id, field, value),
            lambda reader, draft: changes.update(reader, draft, id, field, value),
            is_confirmation,
        )

    def touch(self, id: str) -> "Entry":
        """Count an access."""
        from indexer.entries.changes import require_live

        def touched(reader: "EntryReader") -> "Entry":
            stored = require_live(reader, reader.resolve(id))
            reader.uses.access([stored.record])
            return reader.entry(stored)

        return self._read(touched)

    def success(self, id: str) -> "Added":
        """Note that an entry was applied with success. The third time makes it sure, and `replaced` is how it was."""
        from indexer.entries import changes, transaction

        with self._core.call() as layout, transaction.opened(self._core, layout) as at:
            before = at.read(lambda reader: reader.entry(reader.resolve(id)))
            stored = at.change("success", lambda reader, draft: changes.succeed(reader, draft, id), id)
            at.read(lambda reader: reader.uses.access([stored.record], success=True))
            after = at.read(lambda reader: _added(reader, changes.Outcome(stored.id)))
            return replace(after, replaced=before) if after.confidence != before.confidence else after

    def supersede(self, old_id: str, new_id: str, reason: str = "") -> "Added":
        """Strike out an entry or a hand-written statement in favour of an entry. Returns that one."""
        from indexer.entries import changes

        return self._change(
            "supersede",
            (old_id, new_id),
            lambda reader, draft: changes.supersede(reader, draft, old_id, new_id, reason),
        )

    def correct(self, id: str, right: str, reason: str = "", tags: Tags | None = None) -> "Added":
        """Store what is right, with the type and tags of what was wrong, and strike that out."""
        from indexer.entries import changes

        return self._change(
            "correct", (id, right), lambda reader, draft: changes.correct(reader, draft, id, right, reason, tags)
        )

    def forget(self, id: str) -> "Forgotten":
        """Leave only the id, and purge every copy that memidx made. This cannot be undone."""
        from indexer.entries import transaction
        from indexer.forget.forgetting import forget
        from indexer.learn import inbox

        with inbox.paused(self._core.root), self._core.call() as layout, transaction.opened(self._core, layout) as at:
            return forget(at, id)

    def conflicts(self, content: str) -> "list[Entry]":
        """The entries and hand-written statements that this would contradict."""
        from indexer.entries import finding, gate
        from indexer.notes.record import Record

        record = Record(gate.clean(content), {"id": ""})
        return self._read(
            lambda reader: finding.as_conflicts(reader, record.content, finding.conflicts(reader, record))
        )

    def similar(self, content: str, threshold: float = 0.1) -> "list[Entry]":
        from indexer.entries import finding, gate

        def alike(reader: "EntryReader") -> "list[Entry]":
            found = finding.similar(reader, gate.clean(content), threshold)[:_SIMILAR_SHOWN]
            return [replace(reader.entry(stored), score=score) for stored, score in found]

        return self._read(alike)

    def extract(self, message: str, *, store: bool = False) -> "list[Added]":
        """What a message says that is worth remembering. Unless they are stored, the entries have no id."""
        from indexer.language.extraction import findings
        from indexer.learn.extracting import store_all
        from indexer.learn.remembering import preview
        from indexer.text.size import well_formed

        found = findings(well_formed(within_length("message", message, LONGEST_MESSAGE)))
        with self._core.call() as layout:
            if not store:
                return self._core.reader(layout, lambda reader: [preview(reader, one) for one in found])
            outcomes = store_all(self._core, layout, found)
            return self._core.reader(layout, lambda reader: [_added(reader, outcome) for outcome in outcomes])

    def export(self) -> dict[str, Any]:
        """Every entry, the retired too, as data for `json.dump` and `import_entries`."""
        from indexer.imports.formats import export
        from indexer.timeline.graph import Graph

        return self._read(lambda reader: export(reader, Graph(reader, self._core.warn).before))

    def import_entries(
        self, path: str | os.PathLike[str], *, imported_from: str | None = None, skip_refused: bool = False
    ) -> "Imported":
        """From an export, or Agent Brain's memory.db or memory.json. All or nothing, and twice equals once.

        With `imported_from` they are somebody else's, may be Markdown notes too, and are checked against your own.
        """
        from indexer.entries import gate, transaction
        from indexer.imports import foreign, formats, own
        from indexer.verify.judging import admit_imports
        from indexer.verify.staging import short_term_of

        with self._core.call() as layout:
            verify = partial(admit_imports, short_term_of(self._core, layout))
            if imported_from is not None:
                if not (name := " ".join(gate.clean(imported_from).split())):
                    raise MemidxError("The source has no name. Say whose memories these are.")
                theirs = foreign.read_source(Path(path), self._core.warn)
                with transaction.opened(self._core, layout) as at:
                    return at.change(
                        "import",
                        lambda reader, draft: foreign.take_in(reader, draft, theirs, name, skip_refused, verify),
                        str(path),
                    )
            incoming, is_ours = formats.read_store(Path(path))
            with transaction.opened(self._core, layout) as at, at.step("import", str(path)):
                result = at.change(
                    "import",
                    lambda reader, draft: own.take_in(
                        reader, draft, incoming, is_ours, skip_refused, self._core.warn, verify
                    ),
                )
                if at.read(lambda reader: bool(reader.versions.keys() - {one.record.id for one in incoming})):
                    at.mend("import")
                uses = {one.record.id: one.use for one in incoming if any(one.use)}
                at.read(
                    lambda reader: reader.uses.adopt(
                        {name: uses[name] for name in uses.keys() & reader.versions.keys()}
                    )
                )
                return result
