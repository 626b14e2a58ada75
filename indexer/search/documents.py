"""What is indexed for a block: its documents, and the hash by which its copies are known."""

import re
from collections.abc import Iterator

from indexer.notes.host_text import without_bookkeeping
from indexer.notes.model import LABEL, RETIRED, Block, short_hash
from indexer.notes.record import Record
from indexer.notes.retired import split_retired
from indexer.search.segments import Document
from indexer.text.size import width
from indexer.text.spans import STRUCK, without_spans

_SELF_CONTAINED = 40  # A shorter passage, such as "Status: done", means something else under each topic.
# Most entries start so.
_STOCK_SUBJECT = re.compile(r"^- (?:(?:The )?(?:[Uu]ser|Team)(?:'s)? |用[户戶]|使用者|团队|團隊)")


def documents_of(block: Block) -> Iterator[tuple[str, str, str, Document]]:
    """For each document of a block: its key, its kind, what the block says, and the document."""
    heading = f"{block.topic}\n{block.subheadings}\n{block.context}"
    if "~~" in heading:
        heading = without_spans(heading, STRUCK)
    if block.record:
        body = _body_of_entry(block)
        key = short_hash(f"{heading}\0{block.former}\0{block.text}\0{block.id}\0{body}")
        yield key, block.kind, block.text, Document(block.text, block.subheadings, body, heading)
        return
    key, whole = short_hash(f"{heading}\0{block.former}\0{block.text}"), without_bookkeeping(block.text)
    live, retired = split_retired(whole)
    if retired and not any(map(str.isalnum, live)):
        live, retired = whole, ""  # All of it is retired, so it is a label already.
    yield key, block.kind, live, Document(block.text, block.subheadings, live, heading)
    if retired:  # As a label, search finds these words and recall does not.
        yield short_hash(f"{key}\0retired"), LABEL, live, Document(block.text, block.subheadings, retired, "")


def _body_of_entry(block: Block) -> str:
    """The text that an entry is found by, which has its tags and context too."""
    if block.record is None or block.kind == RETIRED:
        return ""
    return "\n".join((_STOCK_SUBJECT.sub("", block.text), block.record.text(Record.tags), block.record.context))


def twin_of(block: Block, body: str) -> str:
    """A hash that is equal for blocks that say the same thing."""
    said = " ".join(body.lower().split()).lstrip("-*+ ")
    own_topic = len(said) < _SELF_CONTAINED and width(said) < _SELF_CONTAINED and not block.date
    return short_hash(said) + (short_hash(f"{block.topic}\0{block.subheadings}") if own_topic else "")
