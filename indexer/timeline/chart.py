"""The graph of all branches as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from indexer.notes.branches import UNSET
from indexer.notes.record import FORGOTTEN, FORK, MARK, MERGE, NODES, ORIGIN, Record
from indexer.timeline.graph import Graph

_LABEL_CHARACTERS = 60
_CONFLICTS = "conflicts"


def mermaid(graph: Graph) -> str:
    chart = _Chart(graph)
    lines = [
        "flowchart TD",
        f"  {ORIGIN}((origin))",
        *chart.branches(),
        *chart.chain_arrows(),
        *chart.other_arrows(),
        *chart.styles(),
    ]
    return "\n".join(lines)


class _Chart:
    """Makes the chart's lines, part by part."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._view = graph, graph.reader.view
        records = sorted((stored.record for stored in graph.entries.values()), key=lambda record: record.recorded_at)
        namespaces = ("", graph.reader.scope.namespace)
        self._drawn = [record for record in records if record.type != MARK and record.namespace in namespaces]
        # The chart's own name for each id, since an id may have been typed by hand.
        self._keys = {ORIGIN: ORIGIN} | {record.id: f"n{number}" for number, record in enumerate(self._drawn)}
        # Each id, with a record that says something of it: its own, and then the marks on it.
        self._verdicts = [(record.id, record) for record in self._drawn]
        self._verdicts += [(mark.marked_id, mark) for mark in self._view.branches.marks]

    def branches(self) -> Iterator[str]:
        for number, branch in enumerate(dict.fromkeys(record.branch for record in self._drawn)):
            yield f"  subgraph b{number} [{_label(branch)}]"
            for record in self._drawn:
                if record.branch == branch:
                    yield f"    {self._keys[record.id]}{_shape(record)}"
            yield "  end"

    def chain_arrows(self) -> Iterator[str]:
        for name, followed in self._graph.before.items():
            for earlier in followed:
                if earlier in self._keys and name in self._keys:
                    yield f"  {self._keys[earlier]} --> {self._keys[name]}"

    def other_arrows(self) -> Iterator[str]:
        """The arrows for relations, conflicts and successors, and a box for each hand-written text that one ends at."""
        keys, view = self._keys, self._view
        links = dict.fromkeys(link for name, record in self._verdicts if name in keys for link in _links(name, record))
        conflicts: set[tuple[str, str]] = set()
        for source, target, kind in links:
            if target not in keys and target in view.by_id:
                keys[target] = f"n{len(keys)}"
                row = view.live[view.by_id[target]]
                yield f"  {keys[target]}[/{_label(f'{row.topic}, {row.path}')}/]"
            if target not in keys:
                continue
            if kind != _CONFLICTS:
                yield f"  {keys[source]} -.->|{kind}| {keys[target]}"
            elif (target, source) not in conflicts:  # One line stands for both directions.
                conflicts.add((source, target))
                yield f"  {keys[source]} x--x|{kind}| {keys[target]}"

    def styles(self) -> Iterator[str]:
        untrusted = [
            self._keys[name]
            for name, last_verdict in dict(self._verdicts).items()
            if name in self._keys and last_verdict.text(Record.contradicts).strip(UNSET)
        ]
        retired = [self._keys[record.id] for record in self._drawn if record.struck or record.status == FORGOTTEN]
        if untrusted:
            yield f"  class {','.join(untrusted)} untrusted"
        if retired:
            yield f"  class {','.join(retired)} retired"
        yield "  classDef untrusted stroke:#c00,stroke-width:2px"
        yield "  classDef retired color:#888,stroke-dasharray:4"


def _links(name: str, record: Record) -> Iterator[tuple[str, str, str]]:
    """The source, target and kind of each link that a record gives the entry with this id."""
    for target in record.relates:
        yield name, target, "relates"
    for target in record.contradicts:
        yield name, target, _CONFLICTS
    if record.superseded_by:
        yield name, record.superseded_by, "superseded by"


def _shape(record: Record) -> str:
    """A record's box: a hexagon for a node of the timeline, rounded if it is second-hand, and else square."""
    if record.type in NODES:
        return "{{" + _label(f"{_node_title(record)} - {record.content}") + "}}"
    if record.status == FORGOTTEN:
        text = "forgotten"
    elif record.is_second_hand:
        text = f"from {record.imported_from} - {record.content}"
    else:
        text = record.content
    return f"([{_label(text)}])" if record.is_second_hand else f"[{_label(text)}]"


def _node_title(node: Record) -> str:
    if node.type == FORK:
        return f"fork into {node.text(Record.new_branches)}"
    if node.type == MERGE:
        return f"merge of {node.text(Record.merged_branches)}"
    return node.type


def _label(text: str) -> str:
    """A text as a short, quoted label. All but letters, digits and a little punctuation becomes an entity."""
    short = " ".join(text.split())
    if len(short) > _LABEL_CHARACTERS:
        short = short[: _LABEL_CHARACTERS - 1] + "…"
    return '"' + re.sub(r"[^\w ,.…'，。、-]", lambda found: f"#{ord(found[0])};", short) + '"'
