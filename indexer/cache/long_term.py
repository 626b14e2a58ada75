"""What the cache needs of a workspace."""

from indexer.call import Core
from indexer.config.settings import Settings
from indexer.entries.model import EVIDENCE
from indexer.entries.reader import EntryReader
from indexer.notes.layout import load_layout
from indexer.search import lookup
from indexer.verify.artifacts import Artifact, Details, build, is_withdrawn

_WARMED_BY_SEARCH = 200


class CachedMemory:
    def __init__(self, core: Core) -> None:
        self._core, self.root, self.scope = core, core.root, core.scope

    def settings(self) -> Settings:
        return load_layout(self.root).settings

    def evidence(self, key: str = "", topic: str = "") -> list[tuple[Artifact, float]]:
        def fresh(reader: EntryReader) -> list[tuple[Artifact, float]]:
            view = reader.view
            numbers = [
                n
                for n, record in view.seen.items()
                if "in" in record.fields and key in ("", record.fields["in"]) and n in view.live
            ]
            if topic and (named := view.topic_named(topic)):
                numbers = [number for number in numbers if view.live[number].topic == named]
            elif topic:
                found = {hit.id for hit in lookup.search(view, topic, _WARMED_BY_SEARCH)}
                numbers = [number for number in numbers if view.live[number].id in found]
            records = (view.seen[number] for number in numbers)
            usable = [
                r
                for r in records
                if r.type == EVIDENCE and r.get("data") and r.get("expires") and not reader.freshness.doubt(r)
            ]
            return [
                (Artifact.of(r), reader.freshness.expires(r) or 0)
                for r in sorted(usable, key=lambda r: r.get("fetched"))
            ]

        with self._core.call() as layout:
            return self._core.reader(layout, fresh)

    def artifact(self, content: str, details: Details, key: str) -> tuple[Artifact, bool]:
        def built(reader: EntryReader) -> tuple[Artifact, bool]:
            artifact = build(reader, EVIDENCE, content, details, key)
            return artifact, is_withdrawn(reader, artifact.record)

        with self._core.call() as layout:
            return self._core.reader(layout, built)
