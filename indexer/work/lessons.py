"""The notes as single lessons: a bullet, a paragraph or a table's row. A tool call gets those, and no whole blocks."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby, pairwise
from weakref import WeakKeyDictionary

from indexer.notes.host_text import prose
from indexer.notes.model import BETWEEN_HEADINGS, CONTENT_KINDS
from indexer.notes.named_files import all_names
from indexer.notes.statements import statements
from indexer.search.view import View
from indexer.text.chinese import simplify
from indexer.text.frames import printable
from indexer.text.size import estimate_tokens
from indexer.text.terms import split_scripts, term_of, word_parts, word_terms

_LONGEST = 110  # Tokens. Of a longer bullet or paragraph, each sentence and the next are a lesson.
_BLOCKS_CACHED = 2000
_MOST_BLOCKS = 30  # That one term leads to. A commoner one names nothing in particular.
_FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
_FEWEST_PROSE_TOKENS = 10
_NAME_AND_GLOSS = re.compile(
    r"\||[\s*+\d.-]*(?:[^`:：\n]{0,30}[:：]\W*)?\[?(?:`[^`]+`|\S*[./]\S+)\S*\s*(?:[-–—:：(（]|$)"
)
_CODE = re.compile(r"`[^`]*`|\([^()\s]*/[^()\s]*\)")
_QUOTED = re.compile(r"`[^`]+`|\"[^\"]+\"|“[^“”]+”|「[^「」]+」")
_FENCE = re.compile(r"^[ \t]*(```|~~~).*?^[ \t]*\1", re.DOTALL | re.MULTILINE)
# A long code fence is cut into blocks, which then lack its marks.
_PIECE_OF_A_SCRIPT = re.compile(r"[a-z$>./][^`]*[^.!?:`]|.* {2}# .*", re.DOTALL)
_PAST_OR_PLANNED = re.compile(
    r"(?i)\b(?:backlog|changelog|roadmap|done|completed|progress|related|see also)\b"
    r"|待[办辦]|[进進]度|已完成|更新日[志誌]|相[关關]$"
)
_TICKED = re.compile(r"\s*[-*+] (?:\[[ xX]\]|[✅✔✓])")
_NOT_CHINESE = re.compile(r"[ -~]+")
# What sets a lesson apart from a description: it forbids, demands, or tells of harm.
_CAUTION = re.compile(
    r"\b(?:not|no|never|don['’]?t|do not|can['’]?t|cannot|won['’]t|must|ha(?:ve|s) to|needs?|requires?|always|only|"
    r"unless|instead|first|before|otherwise|avoid|keep|leave|stays?|careful|beware|warning|important|ask|"
    r"breaks?|fails?|broke)\b"
    r"|不[要能可准会得用然]|别|勿|必须|一定|务必|记得|只能|先|要|否则|注意|小心|禁止",
    re.IGNORECASE,
)


class Lesson:
    only_quotes = False  # It is a heading or some output, which may name an error and cannot say what to do.

    def __init__(self, number: int, block_text: str, start: int, end: int, is_cut: bool = False) -> None:
        self.is_cut = is_cut
        self.number = number  # Of its block.
        self.start, self.end = start, end  # In the block's text as it is shown.
        self.text = block_text[start:end].strip()

    @cached_property
    def words(self) -> list[str]:
        """Its spaced words as written, in their order. An identifier or a path is one word."""
        return split_scripts(self.text)[0]

    @cached_property
    def in_order(self) -> list[str]:
        return list(map(whole_term, self.words))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.in_order)

    @cached_property
    def parts(self) -> frozenset[str]:
        """Its terms, and those of the parts of its identifiers and paths."""
        return frozenset(term for word in self.words for term in word_terms(word))

    @cached_property
    def quotations(self) -> list[list[str]]:
        """The terms of each run of words that is set apart: by quotation marks, or by being English amid Chinese."""
        runs = _QUOTED.findall(self.text) + (_NOT_CHINESE.findall(self.text) if split_scripts(self.text)[1] else [])
        return [list(map(whole_term, split_scripts(run)[0])) for run in runs]

    @cached_property
    def chinese(self) -> str:
        """Its unspaced runs, in one script, with a space between."""
        return simplify(" ".join(split_scripts(self.text)[1]))

    @cached_property
    def chinese_quotations(self) -> list[str]:
        quoted = [self.text] if self.only_quotes else _QUOTED.findall(self.text)
        return [simplify(run) for text in quoted for run in split_scripts(text)[1]]

    @cached_property
    def pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(pairwise(self.in_order))

    @cached_property
    def flags(self) -> frozenset[str]:
        return frozenset(_FLAG.findall(self.text))

    @cached_property
    def code(self) -> list[str]:
        return [span.strip("`") for span in _CODE.findall(self.text) if span[0] == "`"]

    @cached_property
    def files(self) -> list[str]:
        return all_names(self.text)

    @cached_property
    def cautions(self) -> bool:
        return bool(_CAUTION.search(simplify(_CODE.sub(" ", self.text))))

    @property
    def only_leads_in(self) -> bool:
        return self.text.rstrip("*_ ").endswith((":", "："))

    @cached_property
    def count_of_names(self) -> int:
        return len({*self.files, *self.code})

    @cached_property
    def only_lists(self) -> bool:
        """Whether it is an entry in a list of commands or files. Who has just used one of those knows as much."""
        if _PIECE_OF_A_SCRIPT.fullmatch(self.text) and not self.chinese:
            return True
        is_terse = estimate_tokens(_CODE.sub("", self.text)) < _FEWEST_PROSE_TOKENS
        return not self.cautions and (is_terse or bool(_NAME_AND_GLOSS.match(self.text)))


def whole_term(word: str) -> str:
    """The term under which a word is indexed as a whole."""
    folded = next(iter(word_parts(word)), word)
    return term_of(folded) if folded else ""


def shown_text(view: View, number: int) -> str:
    """A block's text as a turn would show it, so that offsets into it mean the same in both."""
    text = view.document(number).text
    return printable(text if view.live[number].record else prose(text))


_cached: WeakKeyDictionary[View, dict[int, list[Lesson]]] = WeakKeyDictionary()


def lessons_of(view: View, number: int) -> list[Lesson]:
    known = _cached.setdefault(view, {})
    if number not in known:
        if len(known) >= _BLOCKS_CACHED:
            known.clear()
        text = shown_text(view, number)
        spans = [(0, len(text))] if view.live[number].record else _spans(text)
        known[number] = [Lesson(number, text, start, end) for start, end in spans]
    return known[number]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for (start, end), group in groupby(statements(text), key=lambda one: (one.unit_start, one.unit_end)):
        sentences = list(group)
        if estimate_tokens(text[start:end]) <= _LONGEST:
            yield start, end
            continue
        for first, second in zip(sentences, [*sentences[1:], sentences[-1]], strict=True):
            both_fit = estimate_tokens(text[first.start : second.end]) <= _LONGEST
            if both_fit or estimate_tokens(first.text) <= _LONGEST:
                yield first.start, second.end if both_fit else first.end


def _quoting_parts(view: View, number: int) -> Iterator[Lesson]:
    """A block's own heading, as an empty stretch at its start, and each of its code fences."""
    text, row = shown_text(view, number), view.live[number]
    heading = Lesson(number, text, 0, 0)
    heading.text = view.document(number).subheadings.rpartition(BETWEEN_HEADINGS)[2] or row.topic
    fences = (Lesson(number, text, *fence.span()) for fence in _FENCE.finditer(text))
    for part in (heading, *fences):
        part.only_quotes = True
        yield part


def _blocks_with(view: View, terms: Iterable[str]) -> list[int]:
    holders = (view.holders(term) for term in set(terms))
    numbers = {number for found in holders if len(found) <= _MOST_BLOCKS for number in found}
    return [number for number in sorted(numbers, key=view.tie_break) if view.live[number].kind in CONTENT_KINDS]


def lessons_and_quotes_with(view: View, terms: Iterable[str]) -> list[Lesson]:
    """Like `lessons_with`, and with the other places where a note may quote an error."""
    found, headings = [], set()
    for number in _blocks_with(view, terms):
        heading, *fences = _quoting_parts(view, number)
        if (view.live[number].path, heading.text) not in headings:  # It stands above a section's first block alone.
            headings.add((view.live[number].path, heading.text))
            found.append(heading)
        found += [*fences, *lessons_of(view, number)]
    return found


def lessons_with(view: View, terms: Iterable[str]) -> list[Lesson]:
    """The lessons of the blocks that hold any of these terms, where few enough do."""
    return [lesson for number in _blocks_with(view, terms) for lesson in lessons_of(view, number)]


def is_past_or_planned(view: View, lesson: Lesson) -> bool:
    """Whether it only tracks work, or refers to other notes. Those name many files and commands, and rule on none."""
    row = view.live[lesson.number]
    places = (row.path.replace("_", " "), row.topic, view.document(lesson.number).subheadings)
    return bool(_TICKED.match(lesson.text)) or any(map(_PAST_OR_PLANNED.search, places))
