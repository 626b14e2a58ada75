"""Chooses the topic that a new entry goes under."""

from collections import Counter

from indexer.config.templates import phrases
from indexer.entries.draft import topic_heading
from indexer.entries.reader import EntryReader
from indexer.notes.model import WRITTEN, is_bare_date
from indexer.notes.record import Record
from indexer.search.query import query_terms

_CONSIDERED = 10
_EVERYDAY_ZIPF = 5.2  # A commoner word says nothing of a subject.
_LEAST_SHARE = 0.3
_BY_TAG = ("identity", "project", "workflow")
_BY_TYPE = {
    "preference": "preference",
    "procedure": "workflow",
    "pattern": "workflow",
    "anti-pattern": "workflow",
    "policy": "workflow",
    "event": "event",
}


def topic_for(reader: EntryReader, record: Record, asked: str | None) -> str:
    """The one asked for; else one of the content file that shares its rarer words or its tag; else one for its kind."""
    if asked:
        name = topic_heading(asked)
        return reader.view.topic_named(name) or name
    return _by_words(reader, record) or _by_tag(reader, record) or default_topic(reader, record)


def default_topic(reader: EntryReader, record: Record) -> str:
    roots = [tag.partition(".")[0].lower() for tag in record.items("tags")]
    kind = _BY_TYPE.get(record.type) or next((root for root in _BY_TAG if root in roots), "fact")
    return phrases(reader.layout.settings.language)[f"topic_{kind}"]


def _by_words(reader: EntryReader, record: Record) -> str:
    view = reader.view
    weights = view.weigh(query_terms(record.content))
    telling = {
        text for text, term in query_terms(record.content).items() if term.weight >= 1 and term.zipf < _EVERYDAY_ZIPF
    }
    telling -= {"user", "prefer", "team", "project", "用户", "使用", "用者", "团队", "项目", "偏好", "专案"}
    own = (n for n in view.by_path.get(reader.layout.content_file, ()) if view.live[n].kind == WRITTEN)
    for number in view.best(view.scores({term: weights[term] for term in telling}), _CONSIDERED, own):
        row = view.live[number]
        shared = sum(weights[term] for term in telling if view.strength(term, number))
        is_topic = row.topic in reader.view.by_topic and not is_bare_date(row.topic)
        if is_topic and shared >= _LEAST_SHARE * sum(weights[term] for term in telling):
            return row.topic
    return ""


def _by_tag(reader: EntryReader, record: Record) -> str:
    tags = record.items("tags")[:1]
    rows = (
        reader.view.live.get(n)
        for n, other in reader.view.records.items()
        if tags and other.items("tags")[:1] == tags and other.type == record.type
    )
    topics = Counter(row.topic for row in rows if row and row.path == reader.layout.content_file)
    return max(topics, key=lambda topic: topics[topic], default="")
