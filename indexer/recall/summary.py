"""The one sentence that stands for a topic."""

import re
from collections.abc import Iterator

from indexer.notes.host_text import prose
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import LABEL
from indexer.recall.topic_file import one_line
from indexer.search.view import View
from indexer.text.size import width
from indexer.text.spans import COMMENT, FENCED, STRUCK, without_spans
from indexer.text.terms import HAN, KANA

_WIDEST = 200
_FEWEST_WORDS = (4, 2)  # Of a good sentence, and of one that will do. Two Chinese characters count as one.
_BLOCKS_READ = 6
_ABBREVIATIONS = "Dr Mr Mrs Ms St Prof vs approx ca cf incl Inc Ltd Co No Nr".split()
_NO_ABBREVIATION = "".join(rf"(?<!\b{word})" for word in _ABBREVIATIONS)
# A full stop after an abbreviation or an initial, or before a small letter, ends no sentence.
_SENTENCE = re.compile(rf".+?(?:(?<!\b[A-Za-z]){_NO_ABBREVIATION}[.!?](?=\s+[^a-z]|$)|[。！？]|$)")
_LEAD_IN = re.compile(
    r"^here(?:['’]s| is| are)\b|\bas follows\b|\bthe following\b|\b(?:see|listed) below\b|^以下|如下", re.I
)
_TABLE_ROW = re.compile(r"^[ \t]*\|.*|^.* \| .* \| .*", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_PATH_OR_CODE = re.compile(r"`[^`]*`|(?<![!-~])[!-~]*\w[./\\_]\w[!-~]*", re.ASCII)
_WORD = re.compile(f"[{HAN}{KANA}]{{2}}|[\u0e00-\u0eff]{{4}}|[^\\W\\d_{HAN}{KANA}]+")
_DESCRIPTION = re.compile(r"""^description:[ \t]*["']?(\w.*?)["']?[ \t]*$(?!\n[ \t]+\S)""", re.MULTILINE)


def source_exists(view: View, source: str) -> bool:
    """Whether the block that a summary was taken from is still there, unchanged."""
    block, _, key = source.partition(" ")
    return block in view.by_id and key in ("", view.live[view.by_id[block]].key)


def summary_of(view: View, topic: str) -> tuple[str, str]:
    """The topic's description or its first telling sentence, and the source for `source_exists`.

    Both are empty for a topic of nothing but tables, code and paths.
    """
    numbers = _blocks_to_quote(view, topic)[:_BLOCKS_READ]
    header = _header_of(view, numbers[0]) if numbers else None
    if header is not None:
        described = _DESCRIPTION.search(view.document(header).text)
        if described and _is_telling(described[1], min(_FEWEST_WORDS)):
            return one_line(described[1], _WIDEST), view.live[header].id
    sentences = [(one, number) for number in numbers for one in _sentences(view.document(number).text)]
    for fewest_words in _FEWEST_WORDS:
        for sentence, number in sentences:
            if _is_telling(sentence, fewest_words):
                row = view.live[number]
                source = f"{row.id} {row.key}" if row.record else row.id  # An entry keeps its id through edits.
                return one_line(sentence, _WIDEST), source
    return "", ""


def _header_of(view: View, number: int) -> int | None:
    """The front matter of a block's note, if the whole note is that block's topic."""
    row = view.live[number]
    in_note = view.by_path[row.path]
    if any(view.live[other].topic != row.topic for other in in_note):
        return None
    return next(
        (other for other in in_note if view.live[other].start_line == 2 and view.live[other].kind == LABEL), None
    )


def _sentences(block: str) -> Iterator[str]:
    text = _TABLE_ROW.sub("", without_spans(prose(block), FENCED, STRUCK, COMMENT, filler="\n\n"))
    for paragraph in re.split(r"\n\s*\n|\n(?=\s*(?:[-*+>]|\d+[.)]) )", text):
        words = re.sub(r"^[-*+>\s]*(?:\[.\] |\d+[.)] )?|\*\*", "", _LINK.sub(r"\1", " ".join(paragraph.split())))
        for sentence in _SENTENCE.findall(words):
            is_too_wide = width(sentence) > _WIDEST
            yield re.split("[;；]", sentence)[0].strip() if is_too_wide else sentence.strip()


def _is_telling(sentence: str, fewest_words: int) -> bool:
    """Whether a sentence can stand alone: it has words besides paths and code, and leads into nothing."""
    if width(sentence) > _WIDEST or sentence.endswith((":", "：", "?", "？", ",", "，")) or _LEAD_IN.search(sentence):
        return False
    return len(_WORD.findall(_PATH_OR_CODE.sub(" ", sentence))) >= fewest_words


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
