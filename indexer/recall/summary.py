"""The one sentence that stands for a topic."""

import re

from indexer.notes.layout import INDEX_FILE
from indexer.notes.machine import prose
from indexer.recall.topic_file import one_line
from indexer.search.view import View
from indexer.text.size import width
from indexer.text.spans import COMMENT, FENCED, STRUCK, without_spans

_NARROWEST, _WIDEST = 16, 200
_SENTENCE = re.compile(r".+?(?:[.!?](?=\s|$)|[。！？]|$)")


def still_stands(view: View, source: str) -> bool:
    block, _, key = source.partition(" ")
    return block in view.by_id and key in ("", view.live[view.by_id[block]].key)


def summary_of(view: View, topic: str) -> tuple[str, str]:
    """The topic's first real sentence, and the id of its block. What is in MEMORY.md is known already."""
    numbers = sorted(view.by_topic.get(topic, ()), key=lambda n: (view.live[n].path == INDEX_FILE, view.tie_break(n)))
    sentences = []
    if view.branches.makers and not view.scope.apart:  # It may be copied into MEMORY.md, which every branch reads.
        shared = view.branches.shared({number: view.records[number] for number in numbers if number in view.records})
        numbers = [
            n
            for n in numbers
            if (n in shared or n not in view.records) and not view.catalog.notes[view.live[n].path].branch
        ]
    for number in numbers[:3]:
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
