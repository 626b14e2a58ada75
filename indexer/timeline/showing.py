"""A branch's chain as a list, the whole graph as a Mermaid chart, and the audit log with its reasons."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from indexer import clock
from indexer.entries import audit
from indexer.entries.model import Entry
from indexer.entries.reader import EntryReader
from indexer.notes.branches import UNSET
from indexer.notes.record import FORGOTTEN, FORK, MARK, MERGE, NODES, ORIGIN, Record
from indexer.timeline.graph import Graph

_LABEL_CHARACTERS = 60


@dataclass(frozen=True)
class Timeline:
    branch: str
    events: list[Entry]  # From the origin to now.
    count: int
    elapsed_seconds: float
    branches: list[str]
    merged: list[str]


@dataclass(frozen=True)
class Change:
    time: str
    action: str
    id: str
    command: str
    branch: str
    agent: str
    why: str


def timeline(reader: EntryReader) -> Timeline:
    branches = reader.view.branches
    lived = [stored for stored in reader.all(nodes=True) if stored.record.get("at") and not stored.record.get("from")]
    events = reader.entries(
        stored
        for stored in lived
        if stored.record.type != MARK and (stored.record.get("after") or stored.record.content)
    )
    times = [time for event in events if (time := clock.seconds(event.created or ""))] or [0]
    elapsed = round(max(times) - min(times), 3)
    return Timeline(reader.scope.branch, events, len(events), elapsed, list(branches.horizons), sorted(branches.merged))


def changes(reader: EntryReader, warn: Callable[[str], None]) -> list[Change]:
    """Reasons and sources are read from the entries, so one that is forgotten takes its own along."""
    marks = {(mark.get("of"), mark.branch): mark for mark in reader.view.branches.marks if mark.get("reason")}
    found = []
    for time, command, branch, agent, event in audit.read(reader.layout, warn):
        record = stored.written if (stored := reader.find(event.id)) else Record("", {})
        said = ""
        if event.action in NODES:
            said = record.content
        elif event.action in ("supersede", "drop"):
            said = marks.get((event.id, branch), record).get("reason")
        elif event.action == "import" and record.get("from"):
            said = f"from {record.get('from')}"
        elif event.action == "add" and record.content and not event.why:
            said = f"source: {record.get('source') or 'user'}"
        found.append(
            Change(
                time,
                event.action,
                event.id,
                command,
                branch,
                agent,
                ": ".join(filter(None, (event.why, said))) or command,
            )
        )
    return found


def _label(text: str) -> str:
    """Users' text stays text: all but letters, digits and a little punctuation becomes an entity."""
    short = " ".join(text.split())
    short = short if len(short) <= _LABEL_CHARACTERS else short[: _LABEL_CHARACTERS - 1] + "…"
    return '"' + re.sub(r"[^\w ,.…'，。、-]", lambda found: f"#{ord(found[0])};", short) + '"'


def _shape(record: Record) -> str:
    if record.type in NODES:
        what = {FORK: f"fork into {record.get('into')}", MERGE: f"merge of {record.get('of')}"}.get(
            record.type, record.type
        )
        return "{{" + _label(f"{what} - {record.content}") + "}}"
    label = _label(
        "forgotten"
        if record.status == FORGOTTEN
        else f"from {record.get('from')} - {record.content}"
        if record.get("from")
        else record.content
    )
    return f"([{label}])" if record.get("from") else f"[{label}]"


def mermaid(graph: Graph) -> str:
    view = graph.reader.view
    drawn = {
        name: stored.record
        for name, stored in sorted(graph.entries.items(), key=lambda pair: pair[1].record.get("at"))
        if stored.record.type != MARK and stored.record.get("ns") in ("", graph.reader.scope.namespace)
    }
    keys = {ORIGIN: ORIGIN, **{name: f"n{number}" for number, name in enumerate(drawn)}}
    lines = ["flowchart TD", f"  {ORIGIN}((origin))"]
    for number, branch in enumerate(dict.fromkeys(record.branch for record in drawn.values())):
        own = (f"    {keys[name]}{_shape(record)}" for name, record in drawn.items() if record.branch == branch)
        lines += [f"  subgraph b{number} [{_label(branch)}]", *own, "  end"]
    lines += [
        f"  {keys[earlier]} --> {keys[name]}"
        for name, names in graph.before.items()
        for earlier in names
        if earlier in keys and name in keys
    ]
    drawn_conflicts: set[tuple[str, str]] = set()
    verdicts = [
        *((record.id, record) for record in drawn.values()),
        *((mark.get("of"), mark) for mark in view.branches.marks),
    ]
    for source, target, kind in dict.fromkeys(
        edge for name, record in verdicts if name in keys for edge in _edges(name, record)
    ):
        if target not in keys and target in view.by_id:  # Hand-written text.
            keys[target] = f"n{len(keys)}"
            row = view.live[view.by_id[target]]
            lines.append(f"  {keys[target]}[/{_label(f'{row.topic}, {row.path}')}/]")
        if target in keys and (kind != "conflicts" or (target, source) not in drawn_conflicts):
            drawn_conflicts.update([(source, target)] * (kind == "conflicts"))
            lines.append(f"  {keys[source]} {'x--x' if kind == 'conflicts' else '-.->'}|{kind}| {keys[target]}")
    for style, names in (
        ("untrusted", [n for n, r in dict(verdicts).items() if n in keys and r.get("untrusted").strip(UNSET)]),
        ("retired", [n for n, r in drawn.items() if r.struck or r.status == FORGOTTEN]),
    ):
        lines += [f"  class {','.join(keys[name] for name in names)} {style}"] * bool(names)
    return "\n".join(
        [
            *lines,
            "  classDef untrusted stroke:#c00,stroke-width:2px",
            "  classDef retired color:#888,stroke-dasharray:4",
        ]
    )


def _edges(name: str, record: Record) -> Iterator[tuple[str, str, str]]:
    for field, kind in (("relates", "relates"), ("untrusted", "conflicts"), ("superseded_by", "superseded by")):
        yield from ((name, target, kind) for target in record.items(field))
