"""Takes in a store of one's own, with its ids, links and chains."""

from collections.abc import Callable

from indexer import clock
from indexer.entries import gate, trust
from indexer.entries.audit import bridged
from indexer.entries.changes import strike
from indexer.entries.draft import Draft, topic_heading
from indexer.entries.filing import default_topic
from indexer.entries.finding import conflicts
from indexer.entries.model import VERIFIED, Imported
from indexer.entries.reader import EntryReader
from indexer.errors import MemidxError
from indexer.imports.formats import Incoming
from indexer.notes.record import FORGOTTEN, LIVE, MAIN, NODES, ORIGIN, SUPERSEDED, Record
from indexer.verify.judging import admit_imports
from indexer.verify.short_term import ShortTermStore

_CHECKED_FOR_CONFLICTS = 200


def refusals(incoming: list[Incoming], skip_refused: bool, unverified: dict[str, str]) -> dict[str, str]:
    refused = {**unverified, **{one.record.id: why for one in incoming if (why := _refusal(one))}}
    if refused and not skip_refused:
        name, why = next(iter(refused.items()))
        raise gate.Refused(
            f"Nothing was imported, as {len(refused)} of the entries cannot be stored: {', '.join(list(refused)[:8])}. "
            f"Of {name}: {why} Mend them, or leave them out with --skip-refused."
        )
    return refused


def _chained(records: list[Record]) -> dict[str, Record]:
    """Agent Brain's entries, in a chain of their own by the time at which each was made."""
    placed, last = {}, ORIGIN
    for record in sorted(
        (record.changed(at=record.get("at") or clock.fine_stamp()) for record in records),
        key=lambda record: record.get("at"),
    ):
        record = gate.with_origin(record, "", "", ())
        placed[record.id] = record if record.get("from") else record.changed(after=last)
        last = last if record.get("from") else record.id
    return placed


def take_in(
    reader: EntryReader,
    draft: Draft,
    incoming: list[Incoming],
    is_ours: bool,
    skip_refused: bool,
    warn: Callable[[str], None],
    short_term: ShortTermStore,
) -> Imported:
    if reader.scope.apart:
        raise MemidxError("A store of your own keeps its branches and namespaces. Name neither, or use --from NAME.")
    unknown = [one for one in incoming if one.record.id not in reader.versions]
    refused = refusals(unknown, skip_refused, admit_imports(short_term, reader, draft, [one.record for one in unknown]))
    known = {_sameness(stored.record): stored.id for stored in reader.all()}
    new: dict[str, Incoming] = {}
    renamed: dict[str, str] = {}
    retiring = []
    for one in (one for one in incoming if one.record.id not in refused and one.record.id not in new):
        record, own = one.record, reader.find(one.record.id)
        twin = known.get(_sameness(record)) if record.status == LIVE else None
        if own and own.record.status == LIVE and record.status == SUPERSEDED:
            retiring.append((own, record))
        elif own and own.record.status == LIVE and own.record.content != record.content:
            warn(
                f"{own.id}: is {'forgotten' if record.status == FORGOTTEN else 'worded otherwise'} in the import. "
                "Yours was kept."
            )
        elif not own and twin:
            renamed[record.id] = twin
        elif not own:
            new[record.id] = one
            if not is_ours and record.status == LIVE:
                known[_sameness(record)] = record.id
    links = {stored.id: stored.record.get("superseded_by") * stored.record.struck for stored in reader.all()}

    def successor(record: Record) -> str:
        """Without a link that leads nowhere or closes a cycle. The entry stays struck out."""
        name = step = renamed.get(record.get("superseded_by"), record.get("superseded_by"))
        seen = {record.id}
        while step and step not in seen:
            seen.add(step)
            step = links.get(step, "")
        if name and not is_ours and (step or not (name in new or name in reader.versions)):
            warn(f"{record.id}: what superseded it is missing or leads back to it. It is struck out, without the link.")
            name = ""
        links[record.id] = name * (not step)
        return links[record.id]

    placed = {} if is_ours else _chained([one.record for one in new.values()])
    earlier = {one.record.id: one.record.get("after") for one in incoming}
    for record, topic, _ in new.values():
        record = placed.get(record.id, record)
        after = bridged(record.items("after"), lambda name: name in new or name in reader.versions, earlier)
        record = record.changed(after=",".join(after))
        if (
            record.get("from")
            and record.holds
            and record.branch == MAIN
            and (rivals := trust.checked(reader, record)).get("untrusted")
        ):
            record = rivals
        linked = record.changed(superseded_by=successor(record)) if record.struck else record
        draft.add(linked, topic_heading(topic) if topic else default_topic(reader, record))
    for own, record in retiring:
        strike(reader, draft, own, own.id, successor(record), record.get("reason"))
        warn(f"{own.id}: is superseded in the import, and so here. If that was not yours, `undo` and use --from.")
    live = [one.record for one in new.values() if one.record.holds and one.record.branch == MAIN and reader.view.live][
        -_CHECKED_FOR_CONFLICTS:
    ]
    struck = {own.id for own, _ in retiring}
    for record in live:
        for stored in (stored for stored, _ in conflicts(reader, record) if stored.id not in struck):
            place = f"{stored.row.path}:{stored.row.start_line}"
            warn(f"{record.id}: contradicts {stored.id}, at {place}. `memidx review` offers the choice.")
    return Imported(len(new), len(incoming) - len(new) - len(retiring) - len(refused), len(retiring), list(refused))


def _sameness(record: Record) -> tuple[object, ...]:
    return (
        *gate.sameness(record),
        record.branch,
        record.get("ns"),
        bool(record.get("from")),
        record.id * (record.type in (*NODES, *VERIFIED)),
    )


def _refusal(one: Incoming) -> str:
    try:
        gate.admit(one.record)
        topic_heading(one.topic or "Topic")
    except MemidxError as error:
        return str(error).partition(": ")[2].partition(". ")[0] + "."
    return ""
