"""The cache's last tier: evidence that is stored as entries. Each method is one call to the workspace."""

from indexer.call import Call, OpenWorkspace, read_only
from indexer.config.settings import Settings
from indexer.entries.model import EVIDENCE
from indexer.entries.reader import reader_of
from indexer.notes.layout import load_layout
from indexer.search import lookup
from indexer.search.view import View
from indexer.verify.artifacts import Artifact, Details, build, is_withdrawn

_WARMED_BY_SEARCH = 200


class LongTermMemory:
    def __init__(self, workspace: OpenWorkspace) -> None:
        self._workspace = workspace
        self.root, self.scope = workspace.root, workspace.scope

    def settings(self) -> Settings:
        return load_layout(self.root).settings

    def evidence(self, key: str = "", topic: str = "") -> list[tuple[Artifact, float]]:
        """The fresh results of a call, or on a topic, oldest first. Each comes with the time when it expires."""
        with self._workspace.call() as call:
            return _fresh_evidence(call, key, topic)

    def artifact(self, content: str, details: Details, key: str) -> tuple[Artifact, bool]:
        """A result as evidence, and whether that has been withdrawn since it was fetched."""
        with self._workspace.call() as call:
            return _as_evidence(call, content, details, key)


@read_only
def _fresh_evidence(call: Call, key: str, topic: str) -> list[tuple[Artifact, float]]:
    reader = reader_of(call)
    view = reader.view
    numbers = [
        number
        for number, record in view.seen.items()
        if record.input_hash and key in ("", record.input_hash) and number in view.live
    ]
    if topic:
        numbers = _on_topic(view, numbers, topic)
    records = [view.seen[number] for number in numbers]
    results = [record for record in records if record.type == EVIDENCE and record.data_json and record.expires_at]
    usable = [record for record in results if not reader.freshness.doubt(record)]
    usable.sort(key=lambda record: record.fetched_at)
    return [(Artifact.of(record), reader.freshness.expires(record) or 0) for record in usable]


def _on_topic(view: View, numbers: list[int], topic: str) -> list[int]:
    """Those of the blocks that are in a topic, or that a search for it finds if no topic has that name."""
    if named := view.topics_called(topic):
        return [number for number in numbers if view.live[number].topic in named]
    found = {hit.id for hit in lookup.search(view, topic, _WARMED_BY_SEARCH)}
    return [number for number in numbers if view.live[number].id in found]


@read_only
def _as_evidence(call: Call, content: str, details: Details, key: str) -> tuple[Artifact, bool]:
    reader = reader_of(call)
    artifact = build(reader, EVIDENCE, content, details, key)
    return artifact, is_withdrawn(reader, artifact.record)
