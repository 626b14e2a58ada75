"""Chooses the topic that a new entry goes under."""

import re
from collections import Counter

from indexer.config.templates import phrases
from indexer.entries import admission
from indexer.entries.reader import EntryReader
from indexer.errors import MemidxError
from indexer.notes.model import WRITTEN, is_bare_date
from indexer.notes.outline import name_of
from indexer.notes.record import Record
from indexer.search.query import query_terms
from indexer.text.secrets import mask

_CONSIDERED = 10
_EVERYDAY_ZIPF = 5.2  # A commoner word says nothing of a subject.
_LEAST_SHARE = 0.3
_STOCK_WORDS = frozenset(
    "user prefer team project 用户 使用 用者 团队 项目 偏好 专案".split()
)  # Entries of any topic have these.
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
    """A record's topic: the one asked for, or one that shares its rarer words or its tag, or the one for its kind."""
    if asked:
        name = topic_heading(asked)
        return reader.view.topic_named(name) or name
    return _by_words(reader, record) or _by_tag(reader, record) or default_topic(reader, record)


def default_topic(reader: EntryReader, record: Record) -> str:
    """The stock topic for a record's type or tags, such as Preferences."""
    roots = [tag.partition(".")[0].lower() for tag in record.tags]
    kind = _BY_TYPE.get(record.type) or next((root for root in _BY_TAG if root in roots), "fact")
    return phrases(reader.layout.settings.language)[f"topic_{kind}"]


def topic_heading(typed: str) -> str:
    """A typed topic's name, cleaned so that it reads back from its heading as it is."""
    name = " ".join(admission.clean(typed).split()).strip("# ")
    if mask(name) != name:
        raise admission.Refused("Refused: the topic looks like it holds a secret. Nothing was stored.")
    name = name_of(re.sub("<!--|-->", "", name))
    if not name:
        raise MemidxError("The topic has no words. Give it a name, or leave it out.")
    return name


def _by_words(reader: EntryReader, record: Record) -> str:
    """The topic of a block in the content file that has enough of the record's rarer words, or empty."""
    view = reader.view.without_cues()
    terms = query_terms(record.content)
    weights = view.weigh(terms)
    rare = {text for text, term in terms.items() if term.weight >= 1 and term.zipf < _EVERYDAY_ZIPF} - _STOCK_WORDS
    needed = _LEAST_SHARE * sum(weights[term] for term in rare)
    in_content_file = view.by_path.get(reader.layout.content_file, ())
    candidates = (number for number in in_content_file if view.live[number].kind == WRITTEN)
    for number in view.best(view.scores({term: weights[term] for term in rare}), _CONSIDERED, candidates):
        topic = view.live[number].topic
        shared = sum(weights[term] for term in rare if view.strength(term, number))
        if topic in view.by_topic and not is_bare_date(topic) and shared >= needed:
            return topic
    return ""


def _by_tag(reader: EntryReader, record: Record) -> str:
    """The topic of the content file that has most entries of the same type and first tag, or empty."""
    first_tag = record.tags[:1]
    if not first_tag:
        return ""
    topics = Counter[str]()
    for number, other in reader.view.records.items():
        if other.type == record.type and other.tags[:1] == first_tag:
            row = reader.view.live.get(number)
            if row and row.path == reader.layout.content_file:
                topics[row.topic] += 1
    return max(topics, key=lambda topic: topics[topic], default="")
