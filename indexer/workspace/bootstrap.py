"""What a new conversation should start with."""

from dataclasses import dataclass

from indexer.config.templates import phrases
from indexer.notes import region
from indexer.notes.front_matter import read_front_matter
from indexer.notes.layout import INDEX_FILE
from indexer.notes.parse import bare_lines
from indexer.notes.scan import is_excluded
from indexer.recall.results import CurrentTopic
from indexer.recall.topic_file import summary_lines
from indexer.sync.plan import plan_sync
from indexer.sync.site import Site
from indexer.text.encoding import decode
from indexer.text.secrets import mask
from indexer.text.size import estimate_tokens

_MOVED_TOPICS_NAMED = 5


@dataclass(frozen=True)
class Bootstrap:
    text: str
    tokens: int
    topic: str | None
    summary: str


def index_text(site: Site, summary: list[str]) -> str:
    """MEMORY.md as a sync would leave it, so that it is fresh without a watcher."""
    lines = bare_lines(decode(plan_sync(site, "none", summary).index_after or b"").text)
    if is_excluded(site.layout, INDEX_FILE) or read_front_matter(lines).private:
        return ""
    return mask("\n".join(line for line in lines if not region.is_marker(line))).strip()


def unannounced_moves(site: Site) -> list[str]:
    """One line about the text that has moved since the last conversation began. Marks it as told."""
    journal = site.history.journal
    moves = [op for op in journal.operations if op.moved and not op.undone and op.id > journal.announced]
    if not moves:
        return []
    journal.announced = moves[-1].id
    topics = list(dict.fromkeys(topic for op in moves for topic in op.moved))
    more = len(topics) - _MOVED_TOPICS_NAMED
    named = ", ".join(topics[:_MOVED_TOPICS_NAMED]) + (f" (+{more})" if more > 0 else "")
    template = phrases(site.layout.settings.language)["moved"]
    return [template.format(content=site.layout.content_file, date=moves[-1].time[:10], topics=named)]


def bootstrap(site: Site, current: CurrentTopic, moves: list[str]) -> Bootstrap:
    summary = summary_lines(current, site.layout.settings.language)
    index = index_text(site, summary)
    told = "\n".join(summary)
    text = "\n\n".join(filter(None, [index, "" if told in index else told, *moves]))
    return Bootstrap(text, estimate_tokens(text), current.topic, current.summary)
