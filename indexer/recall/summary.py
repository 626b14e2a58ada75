"""The one sentence that stands for a topic."""

import re

from indexer.notes.host_text import prose
from indexer.notes.layout import INDEX_FILE
from indexer.recall.topic_file import one_line
from indexer.search.view import View
from indexer.text.size import width
from indexer.text.spans import COMMENT, FENCED, STRUCK, without_spans

_NARROWEST, _WIDEST = 16, 200
_SENTENCE = re.compile(r".+?(?:[.!?](?=\s|$)|[。！？]|$)")


def source_exists(view: View, source: str) -> bool:
    """Whether the block that a summary was taken from is still there, unchanged."""
    block, _, key = source.partition(" ")
    return block in view.by_id and key in ("", view.live[view.by_id[block]].key)


def summary_of(view: View, topic: str) -> tuple[str, str]:
    """The topic's first real sentence, and its source for `source_exists`."""
    sentences = []
    for number in _blocks_to_quote(view, topic)[:3]:
        hit, row = view.hit(number, 0), view.live[number]
        source = f"{row.id} {row.key}" if row.record else row.id  # An entry keeps its id through edits.
        text = without_spans(prose(hit.text), FENCED, STRUCK, COMMENT, filler="\n\n")
        for paragraph in re.split(r"\n\s*\n|\n(?=\s*(?:[-*+|>]|\d+[.)]) )", text):
            words = re.sub(r"^[-*+>\s]*(?:\[.\] |\d+[.)] )?|\*\*", "", " ".join(paragraph.replace("|", " ").split()))
            sentences += [(sentence.strip(), source) for sentence in _SENTENCE.findall(words)]
    chosen, source = min(sentences, key=lambda pair: width(pair[0]) < _NARROWEST, default=("", ""))
    while width(chosen) > _WIDEST:
        chosen = chosen[: min(len(chosen) - 2, _WIDEST)].rstrip() + "…"
    return one_line(chosen, _WIDEST), source


def _blocks_to_quote(view: View, topic: str) -> list[int]:
    """The blocks that a summary may come from, best first. Those in MEMORY.md come last, as the agent has them."""
    numbers = sorted(view.by_topic.get(topic, ()), key=lambda n: (view.live[n].path == INDEX_FILE, view.tie_break(n)))
    if not view.branches.makers or view.scope.apart:
        return numbers
    # The summary may be copied into MEMORY.md, which every branch reads.
    shared = view.branches.shared({number: view.records[number] for number in numbers if number in view.records})
    return [
        number
        for number in numbers
        if (number in shared or number not in view.records) and not view.catalog.notes[view.live[number].path].branch
    ]
