"""The text that asks a model for cues, and the cues in its answer."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from indexer.cues.model import Passage
from indexer.text.secrets import mask
from indexer.text.size import estimate_tokens

_MOST_PASSAGES = 25
_MOST_TOKENS = 6000  # Of the passages in one request.
_LONGEST_PASSAGE = 4000  # Characters. Only an entry, or a block under a large `block_chars`, is longer.
_FORM = 'Answer with one line of JSON for each passage, and nothing else: {"id": "…", "cues": ["…", "…"]}'
_OBJECT_START = re.compile(r'\{\s*"(?:id|cues)"')
_LONGEST_OBJECT = 20_000  # Characters.
_MOST_OBJECTS = 1000


def for_a_model(passage: Passage) -> dict[str, str]:
    text = passage.text[:_LONGEST_PASSAGE]
    return {"id": passage.id, "note": mask(passage.path), "under": passage.topic, "text": text}


def _line(passage: Passage) -> str:
    line = json.dumps(for_a_model(passage), ensure_ascii=False)
    # Even with no tools, Claude Code attaches the file that "@path" names, and Codex the skill that "$name" does.
    return line.replace("@", "\\u0040").replace("$", "\\u0024")


def request_for(instructions: str, passages: list[Passage]) -> str:
    return "\n".join([instructions, "", *map(_line, passages), "", _FORM, ""])


def batches(passages: list[Passage]) -> Iterator[list[Passage]]:
    batch: list[Passage] = []
    tokens = 0
    for passage in passages:
        size = estimate_tokens(_line(passage))
        if batch and (len(batch) == _MOST_PASSAGES or tokens + size > _MOST_TOKENS):
            yield batch
            batch, tokens = [], 0
        batch.append(passage)
        tokens += size
    if batch:
        yield batch


def cues_in(answer: str, ids: Collection[str]) -> dict[str, object]:
    """By id, what an answer gives as the cues of these passages, whatever prose, fence or array stands around that."""
    found = {}
    decoder = json.JSONDecoder()
    for _, start in zip(range(_MOST_OBJECTS), _OBJECT_START.finditer(answer), strict=False):
        with suppress(ValueError, RecursionError, KeyError, TypeError):
            fields, _ = decoder.raw_decode(answer[start.start() : start.start() + _LONGEST_OBJECT])
            if fields["id"] in ids:
                found[fields["id"]] = fields["cues"]
    return found
